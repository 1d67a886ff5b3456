// Draw the hierarchy around each concept of a rule.
"use strict";

function setUpLevels(holder) {
  const { rules, names, headings } = embedded("levels");
  const picker = document.querySelector("#hierarchy select");
  const cell = (text) => element("span", { className: "number" }, text);

  const line = ([place, events, level, q], className, best, parent) => {
    const name = element("span", { className: "name" }, names[place]);
    if (names[place] === parent) name.append(element("span", { className: "faint" }, ", recorded as such"));
    const row = element("li", { className }, name);
    row.append(cell(events), cell(level));
    if (q !== null) {
      row.append(element("span", { className: "quality" }, q.toFixed(3)));
      row.lastChild.style.setProperty("--share", best ? q / best : 0);
    }
    return row;
  };
  const list = (title, lines) => {
    const cells = [...headings.slice(0, 2).map(cell), element("span", {}, headings[2])];
    const head = element("li", { className: "head" }, element("span", { className: "name" }, title), ...cells);
    return element("ul", { className: "tree" }, head, ...lines);
  };
  const tree = ({ condition, reason, up, own, down, carriers }) => {
    const best = Math.max(...[...up, own, ...down, ...carriers].map((level) => level[3] ?? 0));
    const card = element(
      "div",
      { className: "card" },
      element("h3", {}, element("code", {}, `[${condition}]`)),
      element("p", {}, element("b", {}, "In the counts: "), `${reason}.`),
      list("From wider to narrower", [
        ...up.map((level) => line(level, "up", best)),
        line(own, up.length ? "own" : "own top", best),
        ...down.map((level) => line(level, "down", best, names[own[0]])),
      ]),
    );
    if (carriers.length) {
      const summary = element("summary", {}, "The recorded codes that meet it most often");
      const lines = carriers.map((level) => line(level, "carrier", best));
      card.append(element("details", {}, summary, list("Code", lines)));
    }
    return card;
  };
  const show = () => {
    const [view, number] = location.hash.split("/");
    if (view === "#hierarchy" && rules.some((rule) => rule.number === Number(number))) {
      picker.value = number;
    }
    const rule = rules[picker.selectedIndex];
    holder.replaceChildren(element("p", { className: "notice" }, rule.sentence), ...rule.trees.map(tree));
  };
  for (const rule of rules) picker.add(new Option(`${rule.number}. ${rule.words}`, rule.number));
  picker.addEventListener("change", () => location.replace(`#hierarchy/${picker.value}`));
  addEventListener("hashchange", show);
  show();
}

document.querySelectorAll("#trees").forEach(setUpLevels);
