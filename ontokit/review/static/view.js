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
  ticked: new Map(), // targets, by `keyOf`
  steps: [], // for undo
};

const $ = (id) => document.getElementById(id);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const keyOf = (target) => target.slice(0, 3).join("|");
const labelOf = ([, code, cui]) => code || cui;
const cardsShown = () => state.found ?? state.candidates ?? [];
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
  $("reason").replaceChildren(new Option("Any reason", ""), ...reasons.map((r) => new Option(r)));
  $("reason").value = reason;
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
  const reason = (title, text) => element("li", {}, element("b", {}, title), " ", text);
  const precedent = ({ status, name, curator, decided, study, comment }) =>
    `${status}${name && ` as ${name.replaceAll("|", " + ")}`} by ${curator} on ${dayOf(decided)}` +
    `, in ${study.split(/[\\/]/).slice(-2).join("/")}${comment && `: “${comment}”`}`;
  $("reasons").replaceChildren(
    ...row.flags.map((flag) => reason(flag, state.meanings[flag])),
    ...state.precedents.map((decision) => reason("another study", precedent(decision))),
  );
}

function drawCards() {
  const cards = cardsShown();
  const chosen = [...state.ticked.values()].map(labelOf).join(" + ");
  $("approve").firstElementChild.textContent = `Approve ${chosen}`.trim();
  $("approve").disabled = !chosen;
  $("cards-title").textContent = state.found ? "Found (Esc goes back)" : "Candidates";
  const none = state.found ? "Nothing matches." : "No candidates. Search for one, or reject the value.";
  $("cards").replaceChildren(...cards.map(cardOf));
  if (!cards.length && state.candidates) $("cards").append(element("p", { className: "none" }, none));
}

function cardOf(card, place) {
  const [system, code, cui, name] = card.target;
  const ticked = state.ticked.has(keyOf(card.target));
  const tick = element("input", { type: "checkbox", checked: ticked, title: "Tick to approve several" });
  tick.setAttribute("aria-label", `Tick ${name}`);
  tick.onchange = () => inTurn(() => toggleTick(place));
  const use = element("button", { onclick: () => inTurn(() => replaceWith(place)) }, "Use ");
  if (place < 9) use.append(element("kbd", {}, String(place + 1)));
  const badge = card.chosen ? (state.current.status === "flagged" ? "proposal" : "in use") : "";
  return element(
    "article",
    { className: ticked ? "ticked" : "" },
    element(
      "div",
      { className: "top" },
      element("label", {}, tick, element("code", {}, code || "concept")),
      badge && element("span", { className: "tag proposal" }, badge),
      card.precedent && element("span", { className: "tag" }, "used before"),
      use,
    ),
    element("h4", {}, name),
    element("p", { className: "ids" }, [system, cui].filter(Boolean).join(" · ")),
    neighboursOf(card.target),
    relativesOf("Parents", card.parents, 0),
    relativesOf("Children", card.children, card.more),
  );
}

// Codes that the data holds beside a candidate often show which reading is meant.
function neighboursOf([system, code]) {
  if (!system.startsWith("icd") || system !== state.current.system || code.includes("-")) return null;
  const category = code.split(".")[0];
  const isNeighbour = (target) => target[0] === system && target[1].split(".")[0] === category;
  const cells = rowsIn("mapped")
    .filter((row) => row !== state.current && row.group === state.current.group)
    .reduce((sum, row) => sum + (row.targets.some(isNeighbour) ? row.cells : 0), 0);
  return element("p", { className: "neighbours" }, `${count(cells, "other cell")} mapped under ${category}`);
}

function relativesOf(title, targets, more) {
  const item = (target) => {
    const [, code, , name] = target;
    const link = { title: `Show ${name}`, onclick: () => inTurn(() => browseTo(target)) };
    return element("li", {}, element("button", link, code && element("code", {}, code), name));
  };
  return element(
    "section",
    { className: title.toLowerCase() },
    element("h5", {}, targets.length ? title : `No ${title.toLowerCase()}`),
    element("ul", {}, ...targets.map(item), more > 0 && element("li", {}, `and ${more} more`)),
  );
}
