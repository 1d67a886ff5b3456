// What a curator can do.
"use strict";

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

// More candidates for a name come from a search for the name itself.
const queryOf = (row) => (row?.system === "text" ? { text: row.value.slice(0, 200), start: 0 } : null);

async function show(row = null) {
  const { cards, precedents } = row ? await get("candidates", { id: row.id }) : { precedents: [] };
  Object.assign(state, { current: row, candidates: cards, precedents, found: null });
  Object.assign(state, { query: queryOf(row), ticks: new Map(), unseenUntil: 0 });
  // Whoever is typing already, ahead of a save, is typing about this row.
  if (document.activeElement !== $("search")) $("search").value = "";
  for (const draw of [fillComment, drawTotals, drawQueue, drawRow, drawCards, scrollToTop]) draw();
  keepPlace();
}

// Show a value, and remember the way back.
async function goTo(row) {
  if (state.current && row !== state.current) leaveTrail();
  await show(row);
}

function leaveTrail() {
  const { current, tab, found, query } = state;
  state.trail.push({ row: current, tab, found, query });
}

// Return to the last value, even if it is decided, or to the cards before a click on a relative.
async function goBack() {
  const { row, tab, found, query } = state.trail.pop() ?? {};
  if (!row) return say("There is nothing to go back to.");
  if (!state.rows.has(row.id)) return goBack();
  state.tab = tab;
  relist();
  if (row !== state.current) await show(row);
  Object.assign(state, { found, query });
  for (const draw of [drawTotals, drawQueue, drawCards, scrollToTop]) draw();
}

// Only the list itself scrolls to its row: in a narrow window, the page scrolls too.
function scrollToTop() {
  const [list, item] = [$("queue"), $("queue").querySelector("[aria-current]")];
  if (item) {
    const [top, room] = [item.offsetTop - item.offsetHeight, list.clientHeight - 3 * item.offsetHeight];
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top - room));
  }
  $("work").parentElement.scrollTop = 0;
  if (document.activeElement.matches("#filter, #reason")) return;
  scrollToCard(0);
  $("value").scrollIntoView({ block: "nearest" });
}

const scrollToCard = (place) => $("cards").children[place]?.scrollIntoView({ block: "nearest" });

async function showList(tab = state.tab) {
  Object.assign(state, { tab, drawn: PAGE });
  relist();
  await show(state.listed[0]);
}

// The listed values after the current one, or before it. It need not be listed itself.
function listedFrom(by) {
  const [rows, listed] = [[...state.rows.values()], new Set(state.listed)];
  if (by < 0) rows.reverse();
  return rows.slice(rows.indexOf(state.current) + 1).filter((row) => listed.has(row));
}

async function move(by) {
  const [next] = listedFrom(by);
  if (next) await goTo(next);
}

async function save(changes) {
  const saved = await post("changes", changes);
  state.steps.push(saved.step);
  for (const { id, comment } of changes) if (comment === state.drafts.get(id)?.comment) state.drafts.delete(id);
  keepPlace();
  return saved.rows;
}

async function decide(rows, change, summary) {
  if (Date.now() < state.unseenUntil && rows.includes(state.current)) {
    const stands = `This is how ${state.current.value} stands now.`;
    throw new Error(`The file was changed in another tab or program, so nothing was saved. ${stands}`);
  }
  const later = [state.current, ...listedFrom(1)];
  const decided = new Set((await save(rows.map((row) => changeOf(row, change)))).map((row) => row.id));
  const others = decided.size - rows.length;
  say(`${summary}${others > 0 ? ` So too for ${count(others, "other spelling")}.` : ""} Saved; U undoes it, B goes back.`);
  relist();
  const listed = new Set(state.listed);
  const next = later.find((row) => listed.has(row) && !decided.has(row.id)) ?? state.listed.at(-1);
  await goTo(next).catch(() => show()); // saved all the same; the next check names the trouble
}

async function restore(rows) {
  await save(rows.map((row) => changeOf(row, { action: "restore" })));
  say(`Restored ${count(rows.length, "value")}. Saved; U undoes it.`);
  relist();
  await goTo(state.listed.includes(state.current) ? state.current : state.listed[0]);
}

async function dismiss(rows) {
  await post("dismiss", rows.map((row) => row.id));
  await loadRows();
}

async function approve(targets = tickedTargets()) {
  if (!state.current) return;
  if (!targets.length) return say("Nothing is ticked. Press a candidate's digit, or / to search.");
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

async function undo() {
  if (!state.steps.length) return say("There is nothing to undo.");
  // A step that conflicts is spent. One that failed for another reason can be tried again.
  const { rows } = await post(`undo/${state.steps.at(-1)}`).catch((fault) => {
    if (fault.status === 409) state.steps.pop();
    throw fault;
  });
  state.steps.pop();
  await reveal(state.rows.get(rows[0].id));
  say(`Undid the change to ${rows.length === 1 ? rows[0].value : count(rows.length, "value")}.`);
}

async function search(text) {
  if (!state.current) return;
  if (text.trim()) await addResults([], { text, start: 0 });
  else endSearch();
  scrollToCard(0);
}

async function addResults(shown, query) {
  const { cards, more } = await get("search", { id: state.current.id, ...query });
  const keys = new Set(shown.map((card) => keyOf(card.target)));
  state.found = [...shown, ...cards.filter((card) => !keys.has(keyOf(card.target)))];
  state.query = more ? { ...query, start: query.start + cards.length } : null;
  drawCards();
}

async function moreResults() {
  const shown = cardsShown();
  while (state.query && cardsShown().length === shown.length) await addResults(shown, state.query);
  scrollToCard(shown.length);
}

function endSearch() {
  Object.assign(state, { found: null, query: queryOf(state.current) });
  drawCards();
}

async function browseTo([system, code, cui, name]) {
  const card = await get("card", { system, code, cui, name });
  const others = cardsShown().filter((other) => keyOf(other.target) !== keyOf(card.target));
  leaveTrail();
  state.found = [card, ...others];
  drawTotals();
  drawCards();
  scrollToCard(0);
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

function leaveSearch() {
  if (!state.found) state.marked.clear();
  $("search").value = "";
  drawQueue();
  endSearch();
}
