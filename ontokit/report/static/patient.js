// The patient form. Each field is { node, read }, where `read` gives a value for `scorePatient`.
"use strict";

const MOST_SUGGESTIONS = 6;

/** The twin of `ontokit.mapping.icd.spelling.normalise`. */
function normalise(system, raw) {
  const upper = raw.replace(/[a-z]+/g, (letters) => letters.toUpperCase()).trim();
  return system.icd ? upper.replaceAll(",", ".").replace(/^[\s'"=]+|[\s'".-]+$/g, "") : upper;
}

function labelled(text, ...controls) {
  return element("label", {}, element("b", {}, text), ...controls);
}

function numberField({ name }, model) {
  const input = element("input", { name, inputMode: "decimal", placeholder: "unknown" });
  const fault = element("small", { className: "fault" });
  const read = () => {
    const text = input.value.trim().toLowerCase();
    const unknown = model.placeholders.includes(text) || text === "none";
    // 1,250 could be either of two numbers.
    const plain = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/.test(text) && !/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text);
    fault.textContent = unknown || plain ? "" : "Write a number such as 1250 or 1.25. This counts as unknown.";
    if (text === "*") return IRRELEVANT;
    return plain ? Number(text.replace(",", ".")) : null;
  };
  return { node: labelled(name, input, fault), read };
}

function choiceField({ name, domain }) {
  const select = element("select", { name }, new Option("unknown or other", ""));
  for (const value of domain) select.add(new Option(value, value));
  return { node: labelled(name, select), read: () => select.value || null };
}

function ticksField({ name, kind, ticks }) {
  const selects = ticks.map(([column]) =>
    element("select", { name: column }, ...["no", "yes", "unknown"].map((answer) => new Option(answer))),
  );
  const labels = ticks.map(([column], index) => labelled(column, selects[index]));
  const answered = (answer) => new Set(ticks.flatMap(([, nodes], i) => (selects[i].value === answer ? nodes : [])));
  const read = () => {
    const present = answered("yes");
    return kind === "structured" && !present.size ? null : { present, unsure: answered("unknown") };
  };
  return { node: element("fieldset", { className: "wide" }, element("legend", {}, name), ...labels), read };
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
      const proper = !system.icd || attribute.nodes[nodes[0]][0] === spelling;
      if (proper && words.every((word) => text.includes(word))) found.set(nodes.join(), [spelling, nodes]);
      if (found.size === MOST_SUGGESTIONS) break;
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

function fieldOf(attribute, model) {
  if (!attribute.concepts) return (attribute.kind === "numeric" ? numberField : choiceField)(attribute, model);
  attribute.members = new Map(attribute.concepts.map(([concept, nodes]) => [concept, new Set(nodes)]));
  return (attribute.ticks ? ticksField : codesField)(attribute, model);
}

function resultNodes(model, { terms, risks, prediction }) {
  const nodes = (risks ?? []).map((risk, index) => {
    const figure = element("output", { value: percent(risk) });
    figure.dataset.probability = risk;
    const meter = element("meter", { value: risk, ariaHidden: true });
    return element("p", { className: "outcome" }, figure, ` risk that ${model.outcomes[index]}`, meter);
  });
  if (risks) nodes.push(element("p", {}, "Prediction: ", element("b", { id: "prediction" }, prediction)));
  const fired = model.rules.flatMap((rule, index) => {
    if (!terms[index]) return [];
    const notes = model.labels.length > 1 ? [`for ${rule.label}`] : [];
    if (risks && model.link === "logit") {
      const added = rule.weight * terms[index];
      notes.push(`${added > 0 ? "+" : ""}${added.toFixed(2)} to the log-odds`);
    }
    const link = element("a", { href: `#rule-${index + 1}` }, `${rule.linear ? "Term" : "Rule"} ${index + 1}`);
    return element("li", {}, link, " ", rule.words, element("small", {}, notes.join(", ")));
  });
  const heading = element("h3", {}, fired.length ? "What fires" : "No rule fires");
  return [...nodes, heading, element("ul", { className: "fired" }, ...fired)];
}

function setUpPatient(form) {
  const model = embedded("model");
  const asked = model.attributes.filter((attribute) => !attribute.construction);
  const fields = asked.map((attribute) => [attribute.name, fieldOf(attribute, model)]);
  const update = () => {
    const entered = new Map(fields.map(([name, field]) => [name, field.read()]));
    result.replaceChildren(...resultNodes(model, scorePatient(model, entered)));
  };
  // The listeners come first: a field named like a method of the form would hide it.
  const result = document.getElementById("result");
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(update));
  form.append(...fields.map(([, field]) => field.node), element("button", { type: "reset" }, "Clear"));
  update();
}

document.querySelectorAll("#patient form").forEach(setUpPatient);
