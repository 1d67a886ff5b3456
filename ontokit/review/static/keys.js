// Keys and clicks.
"use strict";

const FIELDS = { "/": "search", s: "search", c: "comment", f: "filter" };
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  arrowdown: () => move(1),
  arrowup: () => move(-1),
  a: approve,
  r: reject,
  u: undo,
  m: moreResults,
  x: () => (toggleMark(state.current), move(1)),
  "*": toggleAllMarks,
  t: () => showList({ open: "decided", decided: "mapped", mapped: "open" }[state.tab]),
  "?": () => $("keys").showModal(),
  escape: back,
};
const SHIFTED = { a: () => decideMarked("approve"), r: () => decideMarked("reject"), x: toggleAllMarks };
const REPEATING = ["j", "k", "arrowdown", "arrowup", "x"]; // a held key must not decide a whole list
const CLICKS = {
  undo,
  help: KEYS["?"],
  "close-keys": () => $("keys").close(),
  "mark-all": toggleAllMarks,
  "approve-marked": SHIFTED.a,
  "reject-marked": SHIFTED.r,
};

const PAUSE = 1000; // ms without a key, after which typing that has no field is over
let typingUntil = 0;
let isLeavingByKey = false;

// A digit key is known by its place, so Shift+8 is the eighth candidate though it types a star.
function actionFor(event) {
  const key = event.key.toLowerCase();
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code);
  if (digit && event.shiftKey && key.length === 1) return () => toggleTick(cardsShown()[digit[1] - 1]);
  return (event.shiftKey && SHIFTED[key]) || KEYS[key] || (digit && (() => replaceWith(digit[1] - 1)));
}

function keyInField(event) {
  const leaves = event.key === "Enter" || event.key === "Escape";
  typingUntil = leaves || event.key === "Tab" ? 0 : Date.now() + PAUSE;
  if (!leaves) return;
  event.preventDefault();
  isLeavingByKey = true;
  event.target.blur();
  isLeavingByKey = false;
  if (event.target.id === "search") flush(event.key === "Enter" ? searchNow() : back);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("keys").open) return;
  if (event.target.matches("input:not([type=checkbox]), select")) return keyInField(event);
  const key = event.key.toLowerCase();
  if (key === "escape") typingUntil = 0;
  const field = FIELDS[key];
  const action = !field && actionFor(event);
  // Words whose field has gone, or that never had one, are not commands.
  const isStray = /^\p{L}$/u.test(key) && !field && !action;
  if (key.length === 1 && (isStray || Date.now() < typingUntil)) {
    typingUntil = Date.now() + PAUSE;
    return say("That looks like typing, so it was ignored. Press ? for the keys.");
  }
  if (field || action || (event.repeat && key === "enter")) event.preventDefault();
  if (event.repeat && !REPEATING.includes(key)) return;
  if (action) inTurn(() => action());
  if (!field) return;
  typingUntil = Date.now() + PAUSE;
  $(field).focus();
  if (field !== "comment") $(field).select();
});

// The second click of a double click may land on the next value's button.
function admitClick(event) {
  const button = event.target.closest("button");
  if (!event.target.closest("input:not([type=checkbox]), select")) typingUntil = 0;
  if (button && event.detail > 0) button.blur(); // or Enter and Space would press it again
  if (button && event.detail > 1) event.stopPropagation();
}
document.addEventListener("click", admitClick, { capture: true });

let typing;
const searchNow = () => search.bind(null, $("search").value);
function flush(action) {
  clearTimeout(typing);
  inTurn(action);
}
$("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(flush, 250, searchNow());
});
$("filter").addEventListener("input", () => inTurn(() => showList()));
$("reason").addEventListener("change", () => inTurn(() => showList()));

// A comment is about the value that was current when its first letter was typed.
let comment = null;
const isCommenting = () => comment !== null;
$("comment").addEventListener("input", () => {
  const [about, text] = [(comment ??= {}), $("comment").value];
  turn = turn.then(() => (about.row ??= state.current) && state.drafts.set(about.row.id, text));
});
$("comment").addEventListener("blur", () => {
  const [about, byKey] = [comment, isLeavingByKey];
  comment = null;
  inTurn(() => saveComment(about?.row ?? state.current, byKey));
});

for (const [id, action] of Object.entries({ approve, reject, more: moreResults })) {
  $(id).onclick = onRow(action);
}
for (const [id, action] of Object.entries(CLICKS)) $(id).onclick = () => inTurn(() => action());
for (const tab of $("tabs").children) tab.onclick = () => inTurn(() => showList(tab.dataset.tab));

$("queue").addEventListener("click", ({ target }) => {
  const row = state.rows.get(target.closest("li")?.dataset.id);
  if (row) inTurn(() => (target.matches("input") ? toggleMark : show)(row));
});
$("queue").addEventListener("scroll", ({ target }) => {
  const nearEnd = target.scrollTop + 2 * target.clientHeight > target.scrollHeight;
  if (!nearEnd || state.drawn >= state.listed.length) return;
  state.drawn += PAGE;
  drawQueue();
});

followFile();
