// Requests, the order in which actions run, and keeping up with the file.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const CHECK_EVERY = 1000; // ms
const TO_NOTICE = 1000; // ms that a curator needs to see that the value on the page has changed
const STOPPED = "The server has stopped. Run ontokit review again, and open its new link.";
const NOT_KNOWN = `It is not known whether that was saved. ${STOPPED} It shows what the file holds.`;

let turn = Promise.resolve();
let surprises = 0;

// Keys may come faster than saves. Each action waits, so that it meets the value it was meant for;
// those that were waiting behind a fault or an outside change are dropped, since they might not.
function inTurn(action) {
  const before = surprises;
  turn = turn.then(() => before === surprises && action()).catch(report);
}

async function report(fault) {
  if (fault.status === 409) await loadRows().catch(() => {});
  surprises += 1;
  state.unseenUntil = 0;
  say(fault.message, true);
}

// A click is meant for the value that was drawn under the pointer, and never for the next one.
function onRow(action) {
  return () => {
    const id = $("work").dataset.id;
    inTurn(() => id === state.current?.id && action());
  };
}

async function ask(path, options, ifUnanswered) {
  const headers = { "X-Token": TOKEN, "Content-Type": "application/json" };
  let response, text;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers });
    text = await response.text();
  } catch {
    throw new Error(ifUnanswered);
  }
  if (response.ok) return JSON.parse(text);
  throw Object.assign(new Error(text), { status: response.status });
}

const get = (path, query) => ask(`${path}?${new URLSearchParams(query)}`, {}, STOPPED);

async function post(path, body) {
  const saved = await ask(path, { method: "POST", body: JSON.stringify(body) }, NOT_KNOWN);
  for (const row of saved.rows ?? []) Object.assign(state.rows.get(row.id) ?? {}, row);
  if (saved.step) state.saves.push(saved.step);
  if (saved.revision === state.revision + 1) state.revision += 1; // else more has changed
  return saved;
}

// Take the file's rows if they have changed. The page stays on its value as long as there is one.
async function loadRows() {
  const { rows, meanings, revision } = await get("rows", { since: state.revision });
  if (!rows) return;
  // The last message may have said that something was saved which the file no longer holds.
  if (state.revision !== null) say("The file has changed. The page shows it as it stands now.");
  const [was, version] = [state.current, state.current?.version];
  rows.sort((a, b) => b.cells - a.cells);
  const kept = rows.map((row) => [row.id, Object.assign(state.rows.get(row.id) ?? {}, row)]);
  Object.assign(state, { meanings, revision, rows: new Map(kept) });
  const row = state.rows.get(was?.id);
  if (row && row.version === version) {
    relist();
    for (const draw of [drawTotals, drawQueue, drawRow]) draw();
    return;
  }
  if (was) await changedOutside(was, row);
  else await reveal();
}

async function changedOutside(was, row) {
  if (was === state.current) await reveal(row);
  // Whoever overrules another's decision must have been told of it.
  state.unseenUntil = Date.now() + (row && TABS.decided.includes(row.status) ? Infinity : TO_NOTICE);
  surprises += 1;
  say(`${was.value} was ${row ? "changed" : "removed"} in another tab or program.`);
}

async function checkFile() {
  try {
    await loadRows();
    $("trouble").hidden = true;
  } catch (fault) {
    if ($("trouble").textContent !== fault.message) $("trouble").textContent = fault.message;
    $("trouble").hidden = false;
  }
}

// The tab's own storage outlives a reload, and no other tab or later visitor can read it.
const PLACE = `review of ${document.body.dataset.file}`;

function keepPlace() {
  const { tab, current, steps, drafts } = state;
  sessionStorage.setItem(PLACE, JSON.stringify({ token: TOKEN, tab, id: current?.id, steps, drafts: [...drafts] }));
}

async function resume() {
  const { token, tab, id, steps, drafts = [] } = JSON.parse(sessionStorage.getItem(PLACE)) ?? {};
  state.drafts = new Map(drafts.map(([key, typed]) => [key, { ...typed, isRefused: true }]));
  await checkFile();
  if (token !== TOKEN) return drawDrafts(); // the file may now be another study's
  Object.assign(state, { tab, steps });
  relist();
  await show(state.rows.get(id) ?? state.listed[0]);
  for (const key of [...state.drafts.keys()]) await saveComment(state.rows.get(key));
  drawDrafts();
}

function followFile() {
  inTurn(checkFile);
  turn.then(() => setTimeout(followFile, CHECK_EVERY));
}
