// Keys and clicks.
"use strict";

const FIELDS = { "/": "search", c: "comment", f: "filter" };
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  arrowdown: () => move(1),
  arrowup: () => move(-1),
  a: approve,
  r: reject,
  u: undo,
  b: goBack,
  m: moreResults,
  x: () => (toggleMark(state.current), move(1)),
  "*": toggleAllMarks,
  t: () => showList({ open: "decided", decided: "mapped", mapped: "open" }[state.tab]),
  "?": () => $("keys").showModal(),
  escape: leaveSearch,
};
const SHIFTED = { a: () => decideMarked("approve"), r: () => decideMarked("reject"), x: toggleAllMarks };
const MOVES = ["j", "k", "x"];
const PAGES = { pagedown: 1, pageup: -1, " ": 1, end: 1e3, home: -1e3 };
const CLICKS = {
  undo,
  back: goBack,
  help: KEYS["?"],
  "close-keys": () => $("keys").close(),
  "mark-all": toggleAllMarks,
  "approve-marked": SHIFTED.a,
  "reject-marked": SHIFTED.r,
};

let typingUntil = 0; // a field went away in the middle of a word, whose rest is ignored
let isLeavingByKey = false;

// A digit is known by its place, so Shift+8 is the eighth candidate though it types a star.
// Without Num Lock, the keypad types no digits.
function digitOf({ code, key }) {
  const place = /^(?:Digit|Numpad)([1-9])$/.exec(code);
  return place && key.length === 1 ? Number(place[1]) : 0;
}

function keyInField(event) {
  if (event.key.startsWith("Page") && event.target.matches("input")) scrollCards(event, PAGES[event.key.toLowerCase()]);
  const leaves = event.key === "Enter" || event.key === "Escape";
  typingUntil = leaves || event.key === "Tab" ? 0 : Date.now() + PAUSE;
  if (!leaves) return;
  event.preventDefault();
  isLeavingByKey = true;
  event.target.blur();
  isLeavingByKey = false;
  if (event.target.id === "search") flush(event.key === "Enter" ? searchNow() : leaveSearch);
}

function openField(field) {
  endWord();
  typingUntil = Date.now() + PAUSE;
  $(field).focus();
  if (field !== "comment") $(field).select();
}

function characterKey(event) {
  const [key, digit] = [event.key.toLowerCase(), digitOf(event)];
  if (Date.now() < typingUntil) {
    typingUntil = Date.now() + PAUSE;
    return say("That looks like typing, so it was ignored. Press ? for the keys.");
  }
  if (event.repeat && !MOVES.includes(key)) return; // a held key must not decide a whole list
  if (key === "/" || (FIELDS[key] && !held)) return openField(FIELDS[key]);
  if (digit && event.shiftKey && !held) return command(event.key, () => toggleTick(cardsShown()[digit - 1]), true);
  const action = (event.shiftKey && SHIFTED[key]) || KEYS[key] || (digit && (() => replaceWith(digit - 1)));
  const isHarmless = [...MOVES, "*", "?"].includes(key);
  const name = digit && !KEYS[key] ? String(digit) : event.key;
  if (action && (isHarmless || canFollow(name))) return command(name, action, isHarmless);
  if (!held && !/[\p{L}\d]/u.test(key)) return endWord();
  typingUntil = Date.now() + PAUSE;
  typeWord(event.key);
}

// The cards scroll by themselves in a large window, and with the page in a small one.
function scrollCards(event, pages) {
  const main = $("work").parentElement;
  const scroller = main.scrollHeight > main.clientHeight ? main : document.scrollingElement;
  event.preventDefault();
  scroller.scrollBy(0, 0.85 * pages * scroller.clientHeight);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("keys").open) return;
  if (event.target.matches("input:not([type=checkbox]), select")) return keyInField(event);
  const key = event.key.toLowerCase();
  if (key === "shift" || key === "capslock") return;
  if (key.length === 1 && (key !== " " || held)) {
    event.preventDefault();
    return characterKey(event);
  }
  if (key === "escape" || key === "backspace") release(false);
  endWord();
  if (key === "escape") typingUntil = 0;
  if (key in PAGES && (key !== " " || !event.target.matches("button, input"))) scrollCards(event, PAGES[key]);
  if (KEYS[key] || (event.repeat && key === "enter")) event.preventDefault();
  if (KEYS[key]) inTurn(() => KEYS[key]());
});

// The second click of a double click may land on the next value's button.
function admitClick(event) {
  const button = event.target.closest("button");
  endWord();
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
function searchSoon() {
  clearTimeout(typing);
  typing = setTimeout(flush, 250, searchNow());
}
$("search").addEventListener("input", searchSoon);
$("filter").addEventListener("input", () => inTurn(() => showList()));
$("reason").addEventListener("change", () => inTurn(() => showList()));

for (const [id, action] of Object.entries({ approve, reject, more: moreResults })) {
  $(id).onclick = onRow(action);
}
for (const [id, action] of Object.entries(CLICKS)) $(id).onclick = () => inTurn(() => action());
for (const tab of $("tabs").children) tab.onclick = () => inTurn(() => showList(tab.dataset.tab));

$("queue").addEventListener("click", ({ target }) => {
  const row = state.rows.get(target.closest("li")?.dataset.id);
  if (row) inTurn(() => (target.matches("input") ? toggleMark : goTo)(row));
});
$("queue").addEventListener("scroll", ({ target }) => {
  const nearEnd = target.scrollTop + 2 * target.clientHeight > target.scrollHeight;
  if (!nearEnd || state.drawn >= state.listed.length) return;
  state.drawn += PAGE;
  drawQueue();
});

inTurn(resume);
followFile();
