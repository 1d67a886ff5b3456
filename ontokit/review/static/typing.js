// Tell commands from words and codes that are typed outside a field, such as "arthritis" or "R51".
//
// A command waits a moment for the next key. If the keys make a word, none of them runs, and the
// word goes to the search. For a slow typist, what the first letters of a word did is undone.
"use strict";

const HOLD = 300; // ms that a command waits
const PAUSE = 1000; // ms without a key, after which a word is over
const MOST_UNDONE = 5; // a longer run of commands is work, and not the start of a word

let held = null; // {key, text, timer, isCommand, release}, of the commands that are waiting
let word = null; // {text, until, before}, of the keys since the last pause

// One command may be repeated, but not a digit: 555 is a code.
const canFollow = (key) => !held || (key === held.key && !/\d/.test(key));

// Run a key's action. One that changes only the view, and follows no waiting key, runs at once.
function command(key, action, isHarmless) {
  extendWord(key);
  if (!isHarmless) {
    if (!held) {
      held = { key, text: "" };
      held.isCommand = new Promise((resolve) => (held.release = resolve));
    }
    clearTimeout(held.timer);
    held.timer = setTimeout(release, HOLD, true);
  }
  if (held) held.text += key;
  const isCommand = held?.isCommand ?? true;
  inTurn(async () => (await isCommand) && action());
}

function release(isCommand) {
  clearTimeout(held?.timer);
  held?.release(isCommand);
  held = null;
}

function extendWord(key) {
  const isNew = !word || Date.now() > word.until || (!held && !/^\p{L}$/u.test(word.text.at(-1)));
  if (isNew || (!held && key === word.text.at(-1))) {
    const started = (word = { text: "" });
    turn = turn.then(() => (started.before = placeNow()));
  }
  Object.assign(word, { text: word.text + key, until: Date.now() + PAUSE });
}

// Any other key or a click shows that the waiting keys were commands.
function endWord() {
  release(true);
  word = null;
}

const placeNow = () => ({
  row: state.current,
  tab: state.tab,
  marked: new Set(state.marked),
  steps: [...state.steps],
  saves: state.saves.length,
});

// Put the word in the search field, which takes the rest of it.
function typeWord(key) {
  const waiting = held?.text ?? "";
  extendWord(key);
  const typed = word;
  const isOneWord = typed.text.length - waiting.length - 1 <= MOST_UNDONE;
  release(false);
  word = null;
  $("search").value = isOneWord ? typed.text : waiting + key;
  $("search").focus();
  inTurn(async () => {
    const undone = isOneWord && (await takeBack(typed.before));
    const effect = undone ? "What its first letters did is undone." : "Esc leaves the field.";
    say(`That looks like typing, so ${state.current ? `it went to the search. ${effect}` : "it was ignored."}`);
  });
  searchSoon();
}

// Go back to a place, and undo what was saved since. Return whether anything was.
async function takeBack({ row, tab, marked, steps, saves }) {
  const made = state.saves.slice(saves).reverse();
  for (const step of made) await post(`undo/${step}`);
  Object.assign(state, { tab, marked, steps });
  relist();
  if (made.length || row !== state.current) await show(row);
  drawQueue();
  return made.length > 0;
}
