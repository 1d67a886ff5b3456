// What the page knows, and how it is drawn. Text only ever goes in as text nodes.
"use strict";

const TABS = { open: ["flagged", "unmapped"], decided: ["approved", "rejected"], mapped: ["mapped"] };
const PAGE = 200;

const state = {
  rows: new Map(), // by id, the most frequent first
  meanings: {}, // of the flags
  tab: "open",
  listed: [], // the rows that pass the tab and the filters
  drawn: PAGE,
  current: null,
  marked: new Set(),
  candidates: null, // the current row's cards; null while they load
  found: null, // cards that a search, or a click on a relative, put in their place
  precedents: [],
  query: null, // the text that `found` is for, and where its next page starts; null at the end
  ticks: new Map(), // {card, on} by `keyOf`, where the curator has ticked or unticked one
  drafts: new Map(), // {value, comment, replaces, isRefused} by the row's id: typed but not saved
  revision: null, // of the server's rows
  unseenUntil: 0, // the current row was changed from outside: no decision on it until this time
  steps: [], // for undo
  saves: [], // every step, undoing included
  trail: [], // the values and cards that were left, for going back
};

const $ = (id) => document.getElementById(id);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const keyOf = (target) => target.slice(0, 3).join("|");
const labelOf = ([, code, cui]) => code || cui;
const rowsIn = (tab) => [...state.rows.values()].filter((row) => TABS[tab].includes(row.status));
const dayOf = (time) => time.slice(0, 10);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function say(text, isFault = false) {
  $("message").textContent = text;
  $("message").classList.toggle("fault", isFault);
}

function relist() {
  const rows = rowsIn(state.tab);
  const reasons = [...new Set(rows.flatMap((row) => row.flags))].sort();
  const reason = reasons.includes($("reason").value) ? $("reason").value : "";
  const options = ["", ...reasons];
  // New options would interrupt whoever is choosing one by typing its name.
  if (options.join() !== [...$("reason").options].map((option) => option.value).join()) {
    $("reason").replaceChildren(...options.map((name) => new Option(name || "Any reason", name)));
    $("reason").value = reason;
  }
  const wanted = $("filter").value.trim().toLowerCase();
  const text = (row) => [row.value, row.group, row.comment, ...row.targets.flat()].join(" ");
  state.listed = rows.filter(
    (row) => (!reason || row.flags.includes(reason)) && text(row).toLowerCase().includes(wanted),
  );
  // A bulk action must never reach a row that is out of sight.
  state.marked = new Set(state.listed.map((row) => row.id).filter((id) => state.marked.has(id)));
}

function drawTotals() {
  const open = rowsIn("open");
  const decided = rowsIn("decided").length;
  const cells = open.reduce((sum, row) => sum + row.cells, 0);
  $("progress").value = open.length ? decided / (decided + open.length) : 1;
  $("remaining").textContent = open.length
    ? `${count(open.length, "value")} left, in ${count(cells, "cell")}`
    : "Nothing left to review";
  for (const button of $("tabs").children) {
    button.setAttribute("aria-pressed", button.dataset.tab === state.tab);
    button.lastElementChild.textContent = rowsIn(button.dataset.tab).length.toLocaleString("en");
  }
  $("undo").disabled = !state.steps.length;
  $("back").disabled = !state.trail.length;
  drawLost();
  drawDrafts();
}

// A decision that was typed into the file is overruled only on its own page.
const isOverruled = (row) => row.lost.decision && TABS.decided.includes(row.status) && !row.decided;

function drawLost() {
  const rows = [...state.rows.values()].filter((row) => row.lost);
  const part = (name) => {
    const values = rows.filter((row) => row.lost[name]).map((row) => row.value);
    const named = values.slice(0, 5).join(", ") + (values.length > 5 ? ", …" : "");
    return values.length > 0 && `the ${name} on ${count(values.length, "value")} (${named})`;
  };
  const plain = rows.filter((row) => !isOverruled(row));
  $("lost").hidden = !rows.length;
  $("lost").firstElementChild.textContent =
    `The file has lost ${["decision", "comment"].map(part).filter(Boolean).join(" and ")}, ` +
    "perhaps because an older copy was saved over it." +
    (plain.length < rows.length ? " A value that was decided in that copy is restored on its own page." : "");
  $("restore").hidden = !plain.length;
  $("restore").onclick = () => inTurn(() => restore(plain));
  $("dismiss").onclick = () => inTurn(() => dismiss(rows));
}

function lostText({ decision, comment }) {
  const { status, targets, curator, decided } = decision ?? {};
  const meaning = status === "approved" ? ` as ${targets.map((t) => `${labelOf(t)} ${t[3]}`).join(" + ")}` : "";
  const text = decision && `${status}${meaning}${decided && ` by ${curator} on ${dayOf(decided)}`}`;
  return [text, comment && `“${comment}”`].filter(Boolean).join(": ");
}

function drawQueue() {
  state.drawn = Math.max(state.drawn, state.listed.indexOf(state.current) + PAGE / 2);
  $("queue").replaceChildren(...state.listed.slice(0, state.drawn).map(queueItem));
  $("bulk").hidden = !state.marked.size;
  $("marked").textContent = `${state.marked.size.toLocaleString("en")} marked`;
  $("mark-all").checked = state.marked.size > 0 && state.marked.size === state.listed.length;
}

function queueItem(row) {
  const meaning = row.targets.map((target) => `${target[1]} ${target[3]}`.trim()).join(" + ");
  const reason = TABS.open.includes(row.status) ? row.flags[0] : meaning ? "" : row.status;
  const mark = element("input", { type: "checkbox", checked: state.marked.has(row.id), tabIndex: -1 });
  mark.setAttribute("aria-label", `Mark ${row.value}`);
  const item = element(
    "li",
    { className: row.status },
    mark,
    element("b", { title: row.value }, row.value),
    element("span", { className: "cells", title: "Cells" }, row.cells.toLocaleString("en")),
    element("small", {}, reason && element("em", {}, reason), meaning && ` → ${meaning}`),
  );
  item.dataset.id = row.id;
  if (row === state.current) item.setAttribute("aria-current", "true");
  return item;
}

function drawRow() {
  const row = state.current;
  $("work").hidden = !row;
  $("work").dataset.id = row?.id ?? "";
  $("empty").hidden = Boolean(row);
  if (!row) {
    const done = state.tab === "open" && !rowsIn("open").length;
    $("empty").firstElementChild.textContent = done ? "Nothing left to review" : "No values here";
    $("empty").lastElementChild.textContent = done
      ? "Give this file to ontokit learn with --mapping. You can close the page."
      : "Try another list, or clear the filter.";
    return;
  }
  $("value").textContent = row.value;
  $("status").textContent = row.status;
  $("status").className = `tag ${row.status}`;
  const signature = row.decided && `by ${row.curator} on ${dayOf(row.decided)}`;
  const facts = [signature, count(row.cells, "cell"), row.group && `in ${row.group}`, row.system];
  $("facts").textContent = facts.filter(Boolean).join(" · ");
  const reason = (title, ...rest) => element("li", {}, element("b", {}, title), " ", ...rest);
  const again = element("button", { onclick: onRow(() => restore([row])) }, "Restore");
  const precedent = ({ status, name, curator, decided, study, comment }) =>
    `${status}${name && ` as ${name.replaceAll("|", " + ")}`} by ${curator} on ${dayOf(decided)}` +
    `, in ${study.split(/[\\/]/).slice(-2).join("/")}${comment && `: “${comment}”`}`;
  $("reasons").replaceChildren(
    ...(row.lost ? [reason("lost from the file", lostText(row.lost), " ", again)] : []),
    ...row.flags.map((flag) => reason(flag, state.meanings[flag])),
    ...state.precedents.map((decision) => reason("decided before", precedent(decision))),
  );
}
