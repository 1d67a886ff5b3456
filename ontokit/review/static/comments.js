// Comments. One that is typed but not saved is a draft, which outlives a reload.
"use strict";

let filled = { id: null, text: "", replaces: "" }; // what the page last put in the field
let writing = null; // from a comment's first letter until the field is left

// A draft keeps the comment that it was typed over, so the server can tell if that has changed.
function fillComment() {
  if (writing) return;
  const row = state.current;
  const saved = row?.comment.replace(/\s+/g, " ") ?? "";
  const { comment = saved, replaces = saved } = state.drafts.get(row?.id) ?? {};
  filled = { id: row?.id, text: comment, replaces };
  if ($("comment").value !== comment) $("comment").value = comment;
}

function draft(row, text, from) {
  // Typed ahead of a save, the text follows the comment of the value before.
  const isAhead = from.id !== row.id;
  const comment = isAhead && text.startsWith(from.text) ? text.slice(from.text.length) : text;
  state.drafts.set(row.id, { value: row.value, comment, replaces: isAhead ? "" : from.replaces });
  keepPlace();
}

// A draft goes with any change to its row.
function changeOf({ id, version }, fields) {
  const { comment, replaces } = state.drafts.get(id) ?? {};
  return { id, version, comment, replaces, ...fields };
}

async function saveComment(row, byKey) {
  const typed = state.drafts.get(row?.id);
  if (!typed) return;
  if (typed.comment.trim() === row.comment) {
    state.drafts.delete(row.id);
    keepPlace();
    fillComment();
    return drawDrafts();
  }
  const decision = () => JSON.stringify([row.status, row.targets]);
  const before = decision();
  try {
    await save([changeOf(row, { action: "comment" })]);
  } catch (fault) {
    typed.isRefused = true;
    drawDrafts();
    if (fault.status !== 400) throw fault;
    if (byKey && row === state.current) $("comment").focus(); // mending it is typing, not commands
    return say(fault.message, true);
  }
  fillComment();
  drawTotals();
  const isMerged = row.comment !== typed.comment.trim().replace(/\s+/g, " ");
  say(`Saved the comment on ${row.value}${isMerged ? ", beside one that was saved meanwhile" : ""}.`);
  if (decision() !== before) await changedOutside(row, row);
}

// Name the drafts that were refused or left from before a reload, with their text.
function drawDrafts() {
  const item = ([id, { value, comment }]) => {
    const row = state.rows.get(id);
    const discard = () => (state.drafts.delete(id), keepPlace(), fillComment(), drawDrafts());
    return element(
      "div",
      {},
      element("p", {}, `The comment on ${value} is not saved: “${comment}”`),
      row && element("button", { onclick: () => inTurn(() => saveComment(row)) }, "Save"),
      element("button", { onclick: () => inTurn(discard) }, "Discard"),
    );
  };
  $("drafts").replaceChildren(...[...state.drafts].filter(([, typed]) => typed.isRefused).map(item));
}

// A comment is about the value that was current when its first letter was typed.
$("comment").addEventListener("input", () => {
  const about = Object.assign((writing ??= { from: filled }), { text: $("comment").value });
  const keep = () => (about.row ??= state.current) && draft(about.row, about.text, about.from);
  if (about.row) keep();
  else turn = turn.then(keep);
});
$("comment").addEventListener("blur", () => {
  const [about, byKey] = [writing, isLeavingByKey];
  [writing, filled] = [null, { ...filled, text: $("comment").value }];
  // It is saved even if the keys before it were dropped.
  turn = turn.then(() => saveComment(about?.row ?? state.current, byKey)).catch(report);
});

// The tab may be closing, so the request must outlive it.
addEventListener("pagehide", () => {
  for (const [id, { isRefused }] of state.drafts) {
    const row = state.rows.get(id);
    if (!row || isRefused) continue;
    const body = JSON.stringify([changeOf(row, { action: "comment" })]);
    ask("changes", { method: "POST", body, keepalive: true }).catch(() => {});
  }
});
addEventListener("beforeunload", (event) => {
  const cannotSave = (typed) => typed.isRefused || !$("trouble").hidden;
  const isWaiting = writing && !writing.row; // behind a slow save or search
  if (isWaiting || [...state.drafts.values()].some(cannotSave)) event.preventDefault();
});
