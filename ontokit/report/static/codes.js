// The patient form's boxes for codes.
"use strict";

const MOST_OFFERS = 6;

/** The twin of `CodeSystem.normalise`. */
function normalise({ replaced, before, after }, raw) {
  const upper = raw.replace(/[a-z]+/g, (letters) => letters.toUpperCase());
  const text = [...Object.entries(replaced).reduce((text, pair) => text.replaceAll(...pair), upper)];
  while (text.length && before.includes(text[0])) text.shift();
  while (text.length && after.includes(text.at(-1))) text.pop();
  return text.join("");
}

/** One box for the codes of one system. `read` gives what was typed, and the nodes of each. */
function codesBox(attribute, system, model) {
  const members = new Map(system.members.map(([spelling, ...nodes]) => [spelling, nodes]));
  const [placed, rejected] = [new Set(system.placed), new Set(system.rejected)];
  const names = system.name === "text";
  const single = attribute.kind === "structured";
  const hint = single ? "One value" : names ? "Separate them with semicolons" : "Separate them with spaces";
  const input = element("input", { name: attribute.name, spellcheck: false, placeholder: `${hint}, or type words to search` });
  const readings = element("ul", { className: "readings" });
  const offers = element("div", { className: "offers" });
  const title = (node) => attribute.nodes[node].join(" ").trim();
  const told = (node, spelling) => (attribute.nodes[node][0] === spelling && attribute.nodes[node][1]) || title(node);
  const isPlaced = (spelling) => placed.has(spelling) || members.has(spelling) || (system.name === "cui" && /^[A-Z]+[:_]?\d+$/.test(spelling));

  const typed = () => {
    if (single) return [input.value.trim()];
    if (names) return input.value.split(/[;|]/).map((part) => part.trim());
    // A comma parts two codes, unless it is the decimal comma of one.
    const parted = (word) => (isPlaced(normalise(system, word)) ? [word.replace(/,$/, "")] : word.split(","));
    return input.value.split(/[\s;|]+/).flatMap(parted);
  };
  const meaning = (spelling) => {
    const own = members.get(spelling)?.every((node) => attribute.nodes[node][0].endsWith("?"));
    if (own) return ["used", "cannot be placed, but a rule names it as it is written"];
    if (members.has(spelling)) return ["used", members.get(spelling).map((node) => told(node, spelling)).join("; ")];
    if (rejected.has(spelling)) return ["", "rejected by a curator"];
    if (isPlaced(spelling)) return ["", "known, but in no rule"];
    return ["fault", "cannot be placed, so it counts under no concept"];
  };
  const search = (words) => {
    const found = new Map();
    for (const [spelling, nodes] of words.join("").length > 2 ? members : []) {
      const text = `${nodes.map(title).join("; ")} ${names ? spelling : ""}`.toLowerCase();
      const proper = !system.dotted || attribute.nodes[nodes[0]][0] === spelling;
      if (proper && words.every((word) => text.includes(word))) found.set(nodes.join(), [spelling, nodes]);
      if (found.size === MOST_OFFERS) break;
    }
    return [...found.values()];
  };
  const offer = (strays, others) => {
    const words = strays.join(" ").toLowerCase().split(" ").filter(Boolean);
    const found = [words, words.slice(-1)].map(search).find((each) => each.length) ?? [];
    const button = ([spelling, nodes]) => {
      const onclick = () => {
        input.value = single ? spelling : [...others, spelling, ""].join(names ? "; " : " ");
        input.dispatchEvent(new Event("input", { bubbles: true }));
        input.focus();
      };
      return element("button", { type: "button", onclick }, nodes.map(title).join("; "));
    };
    offers.replaceChildren(...found.map(button));
  };
  const read = () => {
    const values = typed().filter((raw) => !model.placeholders.includes(raw.toLowerCase()));
    const kinds = values.map((raw) => meaning(normalise(system, raw)));
    readings.replaceChildren(
      ...kinds.map(([className, text], i) => element("li", { className }, element("code", {}, values[i]), ` ${text}`)),
    );
    const isStray = (_, index) => kinds[index][0] === "fault";
    offer(values.filter(isStray), values.filter((value, index) => !isStray(value, index)));
    const spellings = values.map((raw) => normalise(system, raw)).filter((each) => !rejected.has(each));
    if (single && !spellings.length) return input.value.trim() === "*" ? IRRELEVANT : null;
    return spellings.flatMap((spelling) => members.get(spelling) ?? []);
  };
  const label = labelled(`${attribute.name} (${system.title})`, input);
  return { node: element("div", { className: "wide" }, label, offers, readings), read };
}

function codesField(attribute, model) {
  const boxes = attribute.systems.map((system) => codesBox(attribute, system, model));
  const read = () => {
    const found = boxes.map((box) => box.read());
    return Array.isArray(found[0]) ? { present: new Set(found.flat()), unsure: new Set() } : found[0];
  };
  return { node: element("div", { className: "wide" }, ...boxes.map((box) => box.node)), read };
}
