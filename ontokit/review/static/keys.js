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
  x: () => (toggleMark(state.current), move(1)),
  "*": toggleAllMarks,
  t: () => showList({ open: "decided", decided: "mapped", mapped: "open" }[state.tab]),
  "?": () => $("keys").showModal(),
  escape: back,
};
const SHIFTED = { a: () => decideMarked("approve"), r: () => decideMarked("reject") };
const REPEATING = ["j", "k", "arrowdown", "arrowup", "x"]; // a held key must not decide a whole list
const CLICKS = {
  approve,
  reject,
  undo,
  help: KEYS["?"],
  "close-keys": () => $("keys").close(),
  "mark-all": toggleAllMarks,
  "approve-marked": SHIFTED.a,
  "reject-marked": SHIFTED.r,
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.repeat && !REPEATING.includes(key)) return null;
  const named = (event.shiftKey && SHIFTED[key]) || KEYS[key];
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code);
  if (named || !digit) return named;
  return () => (event.shiftKey ? toggleTick : replaceWith)(digit[1] - 1);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("keys").open) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.target.blur();
    if (event.target.id === "search") flush(event.key === "Enter" ? searchNow() : back);
    return;
  }
  const field = FIELDS[event.key.toLowerCase()];
  const action = !field && actionFor(event);
  if (field || action) event.preventDefault();
  if (field) $(field).focus();
  if (field && field !== "comment") $(field).select();
  if (action) inTurn(() => action());
});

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
$("reason").addEventListener("change", () => ($("reason").blur(), inTurn(() => showList())));
$("comment").addEventListener("change", () => {
  const text = $("comment").value;
  inTurn(() => saveComment(state.current, text));
});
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

inTurn(() => loadRows());
