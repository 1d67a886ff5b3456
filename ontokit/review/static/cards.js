// The candidates of the current value, and which of them are ticked.
"use strict";

// A card that the curator ticked stays on the page through any search, so no tick is hidden.
function cardsShown() {
  const cards = state.found ?? state.candidates ?? [];
  const keys = new Set(cards.map((card) => keyOf(card.target)));
  const kept = [...state.ticks].filter(([key, { on }]) => on && !keys.has(key));
  return [...cards, ...kept.map(([, { card }]) => card)];
}

const isTicked = (card) => state.ticks.get(keyOf(card.target))?.on ?? Boolean(card.chosen);
const tickedTargets = () => cardsShown().filter(isTicked).map((card) => card.target);

function toggleTick(card) {
  if (!card) return;
  const on = !isTicked(card);
  // The proposal was ticked by the page. It joins the curator's choice only if it is in sight.
  for (const proposal of on ? state.candidates.filter((other) => other.chosen) : []) {
    const key = keyOf(proposal.target);
    if (!state.ticks.has(key)) state.ticks.set(key, { card: proposal, on: isSeenTicked(key) });
  }
  state.ticks.set(keyOf(card.target), { card, on });
  drawCards();
}

function isSeenTicked(key) {
  const box = [...$("cards").querySelectorAll("input:checked")].find((tick) => tick.value === key);
  const { x, y, width, height } = box?.getBoundingClientRect() ?? {};
  return Boolean(box) && document.elementFromPoint(x + width / 2, y + height / 2) === box;
}

function drawCards() {
  const cards = cardsShown();
  const chosen = tickedTargets().map(labelOf).join(" + ");
  $("approve").firstElementChild.textContent = `Approve ${chosen}`.trim();
  $("approve").disabled = !chosen;
  $("cards-title").textContent = state.found ? "Found (Esc goes back)" : "Candidates";
  const none = state.found ? "Nothing matches." : "No candidates. Search for one, or reject the value.";
  $("more").hidden = !state.query;
  $("cards").replaceChildren(...cards.map(cardOf));
  if (!cards.length && state.candidates) $("cards").append(element("p", { className: "none" }, none));
}

function cardOf(card, place) {
  const [system, code, cui, name] = card.target;
  const ticked = isTicked(card);
  const tick = element("input", { type: "checkbox", checked: ticked, title: "Tick to approve several" });
  tick.value = keyOf(card.target);
  tick.setAttribute("aria-label", `Tick ${name}`);
  tick.onchange = onRow(() => toggleTick(card));
  const use = element("button", { onclick: onRow(() => approve([card.target])) }, "Use ");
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
    const link = { title: `Show ${name}`, onclick: onRow(() => browseTo(target)) };
    return element("li", {}, element("button", link, code && element("code", {}, code), name));
  };
  return element(
    "section",
    { className: title.toLowerCase() },
    element("h5", {}, targets.length ? title : `No ${title.toLowerCase()}`),
    element("ul", {}, ...targets.map(item), more > 0 && element("li", {}, `and ${more} more`)),
  );
}
