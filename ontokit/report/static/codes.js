// The patient form's boxes for codes. `code_fields.py` gives their data.
"use strict";

const MOST_OFFERS = 6;

/** The twin of `CodeSystem.normalise`. */
function normalise({ replaced, before, after, folds_case }, raw) {
  const upper = folds_case ? raw.replace(/[a-z]+/g, (letters) => letters.toUpperCase()) : raw;
  const text = [...Object.entries(replaced).reduce((text, pair) => text.replaceAll(...pair), upper)];
  while (text.length && before.includes(text[0])) text.shift();
  while (text.length && after.includes(text.at(-1))) text.pop();
  return text.join("");
}

/** Restore what `code_fields.py` shortened. Each node becomes a code and a title. */
function unpack(attribute) {
  const numbers = (runs) => runs.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, step) => first + step));
  const texts = (coded) => {
    let text = "";
    return coded.map((each) => (text = [...text].slice(0, Number(each[0])).join("") + each.slice(1)));
  };
  let words = [];
  attribute.nodes = texts(attribute.codes).map((code, node) => {
    const [shared, ending] = attribute.titles.slice(2 * node, 2 * node + 2);
    words = [...words.slice(0, shared), ...attribute.endings[ending].split(" ")];
    return [code, words.join(" ")];
  });
  attribute.members = new Map(attribute.concepts.map(([concept, runs]) => [concept, new Set(numbers(runs))]));
  for (const system of attribute.systems) {
    const { members, placed, rejected } = system.headings;
    system.placed = texts(system.placed);
    system.headings = { members: numbers(members), placed: texts(placed), rejected: texts(rejected) };
  }
}

/** Return a function that finds the nearest known code at or above a spelling, as `heading_of` does. */
function headingFinder(attribute, { later, headings }) {
  const shape = later && new RegExp(`^(?:${later})$`);
  const known = new Map(headings.members.map((node) => [attribute.nodes[node][0].replace(".", ""), { named: [node] }]));
  for (const stem of headings.placed) known.set(stem, { named: [] });
  for (const stem of headings.rejected) known.set(stem, { named: [], left: true });
  return (spelling) => {
    const stem = shape && shape.test(spelling) ? spelling.replace(".", "") : "";
    for (let end = stem.length; end > 0; end--) {
      const heading = stem.slice(0, end);
      if (known.has(heading)) return { ...known.get(heading), later: heading === stem ? "" : heading };
    }
    return null;
  };
}

/** Return the twin of `CodeReader.nodes` for one system. It also says what a value counts as. */
function systemReader(attribute, system) {
  const members = new Map(system.members.map(([spelling, ...nodes]) => [spelling, nodes]));
  const [placed, rejected] = [new Set(system.placed), new Set(system.rejected)];
  const identities = new Map(system.identities);
  const shape = system.shape && new RegExp(`^(?:${system.shape})$`);
  const [unplaced, headingOf] = [new Set(system.unplaced), headingFinder(attribute, system)];
  // Two codes under one prefix or heading are two members of each concept that has that.
  const member = (above, code) => {
    for (const nodes of attribute.members.values()) if (nodes.has(above)) nodes.add(code);
    return code;
  };
  return (raw) => {
    const spelling = normalise(system, raw);
    const listed = members.has(spelling) || placed.has(spelling);
    const start = listed ? null : system.prefixes.find(([prefix]) => spelling.startsWith(prefix));
    const heading = listed || unplaced.has(spelling) ? null : headingOf(spelling);
    const named = members.get(spelling) ?? start?.slice(1) ?? heading?.named ?? [];
    const left = rejected.has(spelling) || start?.length === 1 || Boolean(heading?.left);
    const unfilled = system.name === "icd10cm" ? spelling.replace(/^(...)\.?X$/, "$1") : spelling;
    const bare = system.dotted ? unfilled.replace(/^(\d.{3,})\.0$/, "$1").replaceAll(".", "") : spelling;
    const identity = `${system.name}:${bare}`;
    return {
      spelling,
      named,
      nodes: start || heading?.later ? named.map((above) => member(above, identity)) : named,
      later: heading?.later,
      left,
      placed: listed || Boolean(heading || (shape && shape.test(spelling))),
      counted: left ? [] : (identities.get(spelling) ?? [identity]),
    };
  };
}

/** Return a function that reads a value typed for a system, or gives null if it is no code. */
function valueReader(attribute, model) {
  const readers = new Map(attribute.systems.map((system) => [system.name, systemReader(attribute, system)]));
  return (text, declared) => {
    const [, head, rest] = /^([^:]+): *(.*)$/.exec(text) ?? [];
    const named = attribute.named.find((name) => name === head?.toLowerCase());
    const raw = named ? rest : text;
    const negative = !attribute.negatives && /^-[\d.,]*$/.test(raw);
    if (negative || model.placeholders.includes(raw.toLowerCase()) || isMissing(raw, model.numbers)) return null;
    return readers.get(named ?? declared)?.(raw) ?? { named: [], nodes: [], counted: [text] };
  };
}

/** Buttons for the codes whose titles have these words. */
function offeredCodes(attribute, system, words, choose) {
  const titles = (nodes) => nodes.map((node) => attribute.nodes[node].join(" ").trim()).join("; ");
  const members = [...system.headings.members.map((node) => [attribute.nodes[node][0], node]), ...system.members];
  const search = (wanted) => {
    const found = new Map();
    for (const [spelling, ...nodes] of wanted.join("").length > 2 ? members : []) {
      const text = `${titles(nodes)} ${system.name === "text" ? spelling : ""}`.toLowerCase();
      const proper = !system.dotted || attribute.nodes[nodes[0]][0] === spelling;
      if (proper && wanted.every((word) => text.includes(word))) found.set(titles(nodes), spelling);
      if (found.size === MOST_OFFERS) break;
    }
    return [...found];
  };
  const found = [words, words.slice(-1)].map(search).find((each) => each.length) ?? [];
  return found.map(([title, spelling]) => element("button", { type: "button", onclick: () => choose(spelling) }, title));
}

/** Return the class and the words that say how a value was read. */
function readingWords(attribute, value) {
  const named = value.named.map((node) => attribute.nodes[node]);
  const told = ([code, title]) => (code === value.spelling && title) || `${code} ${title}`.trim();
  if (named.length && named.every(([code]) => code.endsWith("?"))) {
    return ["used", "cannot be placed, but a rule names it as it is written"];
  }
  const later = value.later ? "is not in the model's edition, so it counts under " : "";
  if (named.length) return ["used", later + named.map(told).join("; ")];
  if (value.left) return ["", "rejected by a curator, or excluded"];
  if (value.later) return ["", `${later}${value.later}, which is in no rule`];
  return value.placed ? ["", "known, but in no rule"] : ["fault", "cannot be placed, so it counts under no concept"];
}

/** One box for the codes of one system. `typed` gives its texts, and `read` their readings. */
function codesBox(attribute, system, readValue, first) {
  const [names, single] = [system.name === "text", attribute.kind === "structured"];
  const hint = single ? "One value" : `Separate them with ${names ? "semicolons" : "spaces"}`;
  const input = element("input", { name: attribute.name, spellcheck: false, placeholder: `${hint}, or type words to search` });
  const readings = element("ul", { className: "readings" });
  const offers = element("div", { className: "offers" });

  const typed = () => {
    // A comma parts two codes, unless it is the decimal comma of one.
    const parted = (word) => (system.dotted && readValue(word, system.name)?.placed ? [word.replace(/,$/, "")] : word.split(","));
    const parts = single ? [input.value] : names ? input.value.split(/[;|]/) : input.value.split(/[\s;|]+/).flatMap(parted);
    return parts.map((part) => part.trim()).filter(Boolean);
  };
  const read = () => {
    const entries = typed().map((text, index) => {
      const value = readValue(text, system.name);
      const [className, words] = value ? readingWords(attribute, value) : [];
      // The first-listed code may be in a rule of its own.
      const own = index === 0 ? first?.read(text, system.name) : null;
      const said = own?.named.length && className !== "used" ? readingWords(first, own) : [className, words];
      return { text, value, className: said[0], words: own ? `${said[1]} (first-listed)` : said[1] };
    });
    const line = ({ text, className, words }) => element("li", { className }, element("code", {}, text), ` ${words}`);
    const codes = entries.filter((entry) => entry.value);
    readings.replaceChildren(...codes.map(line));
    const texts = (stray) => entries.filter((entry) => (entry.className === "fault") === stray).map((entry) => entry.text);
    const choose = (spelling) => {
      input.value = single ? spelling : [...texts(false), spelling, ""].join(names ? "; " : " ");
      input.dispatchEvent(new Event("input", { bubbles: true }));
      input.focus();
    };
    const words = texts(true).join(" ").toLowerCase().split(" ").filter(Boolean);
    offers.replaceChildren(...offeredCodes(attribute, system, words, choose));
    return codes.map((entry) => entry.value);
  };
  const order = first ? [element("small", {}, "Put the first-listed code first, or ? if there is none.")] : [];
  const label = labelled(`${attribute.name} (${system.title})`, input, ...order);
  return { node: element("div", { className: "wide" }, label, offers, readings), system, typed, read };
}

function codesField(attribute, model) {
  unpack(attribute);
  attribute.read = valueReader(attribute, model);
  const setOf = (values) => ({
    present: new Set(values.flatMap((value) => value.nodes)),
    unsure: new Set(),
    count: new Set(values.flatMap((value) => value.counted)).size,
  });
  const firstOf = (boxes) => {
    const box = boxes.find((each) => each.typed().length);
    if (box?.typed()[0] === "*") return IRRELEVANT;
    const value = box && attribute.read(box.typed()[0], box.system.name);
    return value && !value.left ? setOf([value]) : null;
  };
  if (attribute.first_of) {
    const set = model.attributes.find(({ name }) => name === attribute.first_of);
    return { node: "", read: () => firstOf(set.boxes) };
  }
  const first = model.attributes.find((other) => other.first_of === attribute.name);
  const boxes = attribute.systems.map((system) => codesBox(attribute, system, attribute.read, first));
  attribute.boxes = boxes;
  const read = () => {
    const values = boxes.flatMap((box) => box.read());
    return attribute.kind === "structured" ? firstOf(boxes) : setOf(values);
  };
  return { node: element("div", { className: "wide" }, ...boxes.map((box) => box.node)), read };
}
