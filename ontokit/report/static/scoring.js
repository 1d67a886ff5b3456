// The twin of `learner.rules.prediction` for one patient. A value is null if it is not known.
// That of a set or structured attribute is { present, unsure, count }: two sets of node numbers,
// and how many values it has in all.
"use strict";

const IRRELEVANT = Symbol("meets every condition");
const STEP_SLACK = 1e-9;
const LINKS = {
  logit: (sum) => 1 / (1 + Math.exp(-sum)),
  "log-complement": (sum) => -Math.expm1(-sum),
  identity: (sum) => sum,
  log: (sum) => Math.exp(Math.min(sum, 700)),
};

/** Return null for a patient whom the model does not hold for. */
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
    if ("concept" in made) {
      const { present, count } = entered.get(made.attribute);
      return made.concept ? under(made.attribute, made.concept, present) : count;
    }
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
    if ("concepts" in condition) {
      return condition.concepts.some((concept) => under(condition.attribute, concept, value.present));
    }
    const count = (nodes) => under(condition.attribute, condition.concept, nodes);
    return condition.present ? count(value.present) > 0 : count(value.present) + count(value.unsure) === 0;
  };
  const termOf = ({ linear, conditions, exception }) => {
    if (!linear) return Number(conditions.every(holds) && !(exception.length && exception.every(holds)));
    const value = valueOf(linear.attribute);
    if (typeof value !== "number") return 0;
    const units = Math.min(Math.max(value, linear.low), linear.high) - linear.centre;
    return linear.step ? Math.floor(units / linear.step + STEP_SLACK) : units;
  };

  if (model.where && !model.where.conditions.every((parts) => parts.some((part) => part.every(holds)))) return null;
  const weighted = [...model.rules, ...model.parts];
  const terms = weighted.map(termOf);
  const points = weighted.reduce((sum, rule, index) => sum + rule.points * terms[index], 0);
  if (!model.biases) return { terms, points };
  const sums = [...model.biases];
  weighted.forEach((rule, index) => {
    sums[model.labels.indexOf(rule.label)] += rule.weight * terms[index];
  });
  const risks = sums.map(LINKS[model.link]);
  if (!model.classes.length) return { terms, points, expected: risks[0] };
  if (risks.length === 1) {
    const [label] = model.labels;
    const prediction = risks[0] >= model.threshold ? label : model.classes.find((each) => each !== label);
    return { terms, points, risks, prediction };
  }
  const total = risks.reduce((sum, risk) => sum + risk);
  const claims = risks.map((risk, index) => risk * model.emphases[index]);
  const prediction = model.labels[claims.indexOf(Math.max(...claims))];
  return { terms, points, risks: risks.map((risk) => risk / total), prediction };
}
