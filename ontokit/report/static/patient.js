// The patient form. Each field is { node, read }, where `read` gives a value for `scorePatient`.
"use strict";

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
