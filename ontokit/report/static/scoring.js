// The twin of `learner.rules.prediction` for one patient. A value is null if it is not known.
// That of a set or structured attribute is { present, unsure }, with sets of node numbers.
"use strict";

const IRRELEVANT = Symbol("meets every condition");

function scorePatient(model, entered) {
  const attributes = new Map(model.attributes.map((attribute) => [attribute.name, attribute]));
  const under = (name, concept, nodes) => {
    const members = attributes.get(name).members.get(concept);
    return [...nodes].filter((node) => members.has(node)).length;
  };
  const known = (name) => (entered.get(name) === IRRELEVANT ? null : entered.get(name));

  const valueOf = (name) => {
    const made = attributes.get(name).construction;
    if (!made) return entered.get(name);
    if ("concept" in made) return under(made.attribute, made.concept, entered.get(made.attribute).present);
    if ("attributes" in made) {
      const wanted = (each) => (attributes.get(each).kind === "numeric" ? Number(made.value) : made.value);
      return made.attributes.filter((each) => known(each) === wanted(each)).length;
    }
    const [left, right] = [known(made.left), known(made.right)];
    if (left === null || right === null) return null;
    return left === right ? "yes" : "no";
  };
  const holds = (condition) => {
    const value = valueOf(condition.attribute);
    if (value === IRRELEVANT) return true;
    if (value === null) return false;
    if ("values" in condition) return condition.values.includes(value);
    if ("low" in condition) {
      return value >= (condition.low ?? -Infinity) && value <= (condition.high ?? Infinity);
    }
    const count = (nodes) => under(condition.attribute, condition.concept, nodes);
    return condition.present ? count(value.present) > 0 : count(value.present) + count(value.unsure) === 0;
  };
  const termOf = ({ linear, conditions, exception }) => {
    if (!linear) return Number(conditions.every(holds) && !(exception.length && exception.every(holds)));
    const value = valueOf(linear.attribute);
    if (typeof value !== "number") return 0;
    return Math.min(Math.max(value, linear.low), linear.high) - linear.centre;
  };

  const terms = model.rules.map(termOf);
  if (!model.biases) return { terms };
  const scores = [...model.biases];
  model.rules.forEach((rule, index) => {
    scores[model.labels.indexOf(rule.label)] += rule.weight * terms[index];
  });
  const link = (score) => (model.link === "logit" ? 1 / (1 + Math.exp(-score)) : -Math.expm1(-score));
  const risks = scores.map(link);
  if (risks.length === 1) {
    const [label] = model.labels;
    const prediction = risks[0] >= model.threshold ? label : model.classes.find((each) => each !== label);
    return { terms, risks, prediction };
  }
  const total = risks.reduce((sum, risk) => sum + risk);
  const prediction = model.labels[risks.indexOf(Math.max(...risks))];
  return { terms, risks: risks.map((risk) => risk / total), prediction };
}
