// What a curator can do, and the requests that save it.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
let turn = Promise.resolve();
let faults = 0;

// Keys may come faster than saves. Each action waits, so that it meets the value it was meant for;
// those that were waiting behind a fault are dropped, since they no longer would.
function inTurn(action) {
  const before = faults;
  turn = turn
    .then(() => before === faults && action())
    .catch(async (fault) => {
      if (fault.status === 409) await loadRows(state.current?.id).catch(() => {});
      faults += 1;
      say(fault.message, true);
    });
}

async function ask(path, options = {}) {
  const headers = { "X-Token": TOKEN, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("Not saved: the server has stopped. Run ontokit review again.");
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

const get = (path, query) => ask(`${path}?${new URLSearchParams(query)}`);
const post = (path, body) => ask(path, { method: "POST", body: JSON.stringify(body) });

async function loadRows(id) {
  const { rows, meanings } = await get("rows", {});
  rows.sort((a, b) => b.cells - a.cells);
  Object.assign(state, { meanings, rows: new Map(rows.map((row) => [row.id, row])) });
  await reveal(state.rows.get(id));
}

// Go to the list that holds this row, if there is one, and to the row.
async function reveal(row) {
  if (row) state.tab = Object.keys(TABS).find((tab) => TABS[tab].includes(row.status));
  relist();
  if (row && !state.listed.includes(row)) {
    $("filter").value = $("reason").value = "";
    relist();
  }
  await show(row ?? state.listed[0]);
}

async function show(row = null) {
  Object.assign(state, { current: row, candidates: null, found: null, precedents: [] });
  state.ticked.clear();
  // Whoever is typing already, ahead of a save, is typing about this row.
  if (document.activeElement !== $("search")) $("search").value = "";
  if (document.activeElement !== $("comment")) $("comment").value = row?.comment ?? "";
  drawTotals();
  drawQueue();
  $("queue").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (row) {
    const { cards, precedents } = await get("candidates", { id: row.id });
    Object.assign(state, { candidates: cards, precedents });
    for (const { target, chosen } of cards) if (chosen) state.ticked.set(keyOf(target), target);
  }
  drawRow();
  drawCards();
}

async function showList(tab = state.tab) {
  Object.assign(state, { tab, drawn: PAGE });
  relist();
  await show(state.listed[0]);
}

async function move(by) {
  const next = state.listed[state.listed.indexOf(state.current) + by];
  if (next) await show(next);
}

function merge(rows) {
  for (const row of rows) Object.assign(state.rows.get(row.id), row);
}

async function save(rows, change) {
  const changes = rows.map(({ id, version }) => ({ id, version, ...change }));
  const saved = await post("changes", changes);
  state.steps.push(saved.step);
  merge(saved.rows);
}

async function decide(rows, change, summary) {
  const later = state.listed.slice(state.listed.indexOf(state.current));
  await save(rows, change);
  relist();
  const [decided, listed] = [new Set(rows), new Set(state.listed)];
  await show(later.find((row) => listed.has(row) && !decided.has(row)) ?? state.listed.at(-1));
  say(`${summary} Saved; U undoes it.`);
}

async function approve(targets = [...state.ticked.values()]) {
  if (!state.current) return;
  if (!targets.length) return say("There is no proposal. Press a candidate's digit, or / to search.");
  const meaning = targets.map((target) => `${labelOf(target)} ${target[3]}`).join(" + ");
  await decide([state.current], { action: "approve", targets }, `${state.current.value} → ${meaning}.`);
}

async function replaceWith(place) {
  const card = cardsShown()[place];
  if (card) await approve([card.target]);
}

async function reject() {
  if (state.current) await decide([state.current], { action: "reject" }, `Rejected ${state.current.value}.`);
}

async function decideMarked(action) {
  const marked = state.listed.filter((row) => state.marked.has(row.id));
  const rows = marked.filter((row) => action === "reject" || row.targets.length);
  if (!rows.length) return say(marked.length ? "None of those has a proposal." : "Mark values with X first.");
  const left = marked.length - rows.length;
  const done = `${action === "reject" ? "Rejected" : "Approved"} ${count(rows.length, "value")}`;
  await decide(rows, { action }, `${done}${left ? `, leaving ${left} with no proposal` : ""}.`);
}

async function saveComment(row, comment) {
  if (!row || comment.trim() === row.comment) return;
  await save([row], { action: "comment", comment });
  $("comment").value = row.comment;
  drawTotals();
  say(`Saved the comment on ${row.value}.`);
}

async function undo() {
  if (!state.steps.length) return say("There is nothing to undo.");
  // A step that conflicts is spent. One that failed for another reason can be tried again.
  const { rows } = await post(`undo/${state.steps.at(-1)}`).catch((fault) => {
    if (fault.status === 409) state.steps.pop();
    throw fault;
  });
  state.steps.pop();
  merge(rows);
  await reveal(state.rows.get(rows[0].id));
  say(`Undid the change to ${rows.length === 1 ? rows[0].value : count(rows.length, "value")}.`);
}

async function search(text) {
  if (!state.current) return;
  state.found = text.trim() ? (await get("search", { id: state.current.id, text })).cards : null;
  drawCards();
}

async function browseTo([system, code, cui, name]) {
  const card = await get("card", { system, code, cui, name });
  const others = cardsShown().filter((other) => keyOf(other.target) !== keyOf(card.target));
  state.found = [card, ...others];
  drawCards();
}

function toggleTick(place) {
  const target = cardsShown()[place]?.target;
  if (target && !state.ticked.delete(keyOf(target))) state.ticked.set(keyOf(target), target);
  drawCards();
}

function toggleMark(row) {
  if (row && !state.marked.delete(row.id)) state.marked.add(row.id);
  drawQueue();
}

function toggleAllMarks() {
  const all = state.marked.size === state.listed.length;
  state.marked = new Set(all ? [] : state.listed.map((row) => row.id));
  drawQueue();
}

function back() {
  if (!state.found) state.marked.clear();
  state.found = null;
  $("search").value = "";
  drawQueue();
  drawCards();
}
