// The patient form. Each field is { node, read }, where `read` gives a value for `scorePatient`.
"use strict";

function labelled(text, ...controls) {
  return element("label", {}, element("b", {}, text), ...controls);
}

function numberField(attribute, model) {
  const { name, range, is_date: isDate } = attribute;
  const input = element("input", { name, inputMode: isDate ? "text" : "decimal", placeholder: "unknown" });
  const fault = element("small", { className: "fault" });
  const doubt = (value) => {
    if (Number.isNaN(value)) return `Write ${numberHint(attribute, model)}. This counts as unknown.`;
    if (typeof value !== "number" || !(value < range[0] || value > range[1])) return "";
    return `Check this: the training data lay within ${attribute.range_words}, and the model is untested beyond.`;
  };
  const read = () => {
    const value = readNumber(input.value, attribute, model);
    fault.textContent = doubt(value);
    return Number.isNaN(value) ? null : value;
  };
  return { node: labelled(name, input, fault), read };
}

function choiceField({ name, domain }) {
  const select = element("select", { name }, new Option("other/unknown", ""));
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
    return kind === "structured" && !present.size ? null : { present, unsure: answered("unknown"), count: present.size };
  };
  return { node: element("fieldset", { className: "wide" }, element("legend", {}, name), ...labels), read };
}

function fieldOf(attribute, model) {
  if (!attribute.concepts) return (attribute.kind === "numeric" ? numberField : choiceField)(attribute, model);
  attribute.members = new Map(attribute.concepts.map(([concept, nodes]) => [concept, new Set(nodes)]));
  return (attribute.ticks ? ticksField : codesField)(attribute, model);
}

function resultNodes(model, { terms, points, risks, prediction, expected }) {
  const nodes = (risks ?? []).map((risk, index) => {
    const figure = element("output", { value: percent(risk) });
    figure.dataset.probability = risk;
    const meter = element("meter", { value: risk, ariaHidden: true });
    return element("p", { className: "outcome" }, figure, ` ${model.outcomes[index]}`, meter);
  });
  if (risks) nodes.push(element("p", {}, "Prediction: ", element("b", { id: "prediction" }, prediction)));
  if (risks) nodes.push(element("p", { className: "faint" }, predictionReason(model, risks)));
  if (expected !== undefined) {
    const figure = element("output", { value: expected.toLocaleString("en", { maximumSignificantDigits: 3 }) });
    figure.dataset.prediction = expected;
    nodes.push(element("p", { className: "outcome" }, figure, ` is the predicted ${model.outcomes[0]}`));
  }
  if (model.scored) {
    nodes.unshift(element("p", { className: "outcome" }, element("b", { id: "points" }, pointsText(points)), " in all"));
  }
  const signed = (value, text) => (value > 0 ? `+${text}` : text);
  const line = (rule, term, ...heading) => {
    const notes = model.labels.length > 1 ? [`for ${rule.label}`] : [];
    const added = (rule.points ?? rule.weight) * term;
    if (model.scored) notes.push(signed(added, pointsText(added)));
    else if (model.biases && model.link === "log") notes.push(`times ${Math.exp(added).toFixed(2)}`);
    else if (model.biases) notes.push(`${signed(added, added.toPrecision(3))} to the ${model.linear_predictor}`);
    return element("li", {}, ...heading, rule.words, element("small", {}, notes.join(", ")));
  };
  const fired = model.rules.flatMap((rule, index) => {
    const kind = model.scored ? "Item" : rule.linear ? "Term" : "Rule";
    const link = element("a", { href: `#rule-${index + 1}` }, `${kind} ${index + 1}`);
    return terms[index] ? line(rule, terms[index], link, " ") : [];
  });
  const matched = model.parts.flatMap((part, index) => {
    const term = terms[model.rules.length + index];
    return term ? line(part, term) : [];
  });
  const listed = (heading, lines) => [element("h3", {}, heading), element("ul", { className: "fired" }, ...lines)];
  nodes.push(...listed(fired.length ? "What fires" : "No rule fires", fired));
  return matched.length ? [...nodes, ...listed("Single conditions that also count", matched)] : nodes;
}

function predictionReason({ labels, emphases, threshold }, risks) {
  if (labels.length === 1) return `${labels[0]} is predicted from a risk of ${percent(threshold)} on.`;
  if (emphases.every((each) => each === emphases[0])) return "The highest risk wins.";
  const short = (number) => Number(number.toPrecision(3));
  const products = labels.map(
    (label, i) => `${label} ${percent(risks[i])} × ${short(emphases[i])} = ${short(risks[i] * emphases[i])}`,
  );
  return `So that rare classes are found too, each risk is multiplied by a factor, and the highest wins: ${products.join("; ")}.`;
}

function pointsText(points) {
  return `${points} point${Math.abs(points) === 1 ? "" : "s"}`;
}

function setUpPatient(form) {
  const model = embedded("model");
  const asked = model.attributes.filter((attribute) => !attribute.construction);
  const fields = asked.map((attribute) => [attribute.name, fieldOf(attribute, model)]);
  const update = () => {
    const entered = new Map(fields.map(([name, field]) => [name, field.read()]));
    const scored = scorePatient(model, entered);
    const outside = () => [element("p", {}, `The model holds only where ${model.where.text}. Enter values that meet that.`)];
    result.replaceChildren(...(scored ? resultNodes(model, scored) : outside()));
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
