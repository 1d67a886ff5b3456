"""Rules in the attributional notation, and in sentences that can be read aloud."""

from collections.abc import Sequence

from learner.data.schema import Attribute, CountAcross, CountUnder, Equality, Schema
from learner.rules.conditions import Among, Between, Condition, Conjunction, Has, concepts_of
from learner.rules.model import Linear, Model, Rule


def notation(rule: Rule, model: Model) -> str:
    """Return `CONSEQUENT <= PREMISE |_ EXCEPTION`."""
    head = " & ".join(f"[{column} = {value}]" for column, value in _terms(rule, model))
    text = f"{head} <= {premise_notation(rule, model.schema)}"
    if rule.exception_rows:
        text += f" |_ rows {', '.join(map(str, rule.exception_rows))}"
    return text


def premise_notation(rule: Rule, schema: Schema) -> str:
    if rule.linear:
        return f"[{_linear_words(rule.linear, schema)}]"

    def joined(conditions: Conjunction) -> str:
        return " & ".join(f"[{condition_notation(c, schema)}]" for c in conditions) or "[always]"

    return joined(rule.conditions) + (f" |_ {joined(rule.exception)}" if rule.exception else "")


def sentence(rule: Rule, model: Model) -> str:
    """Return the rule with its frequency in the training data, beside the base rate."""
    outcome, premise = consequent_words(rule, model), premise_words(rule, model.schema)
    if rule.linear:
        direction = "rise" if rule.weight > 0 else "fall"
        return f"The odds that {outcome} {direction} with {premise}."
    covered, rate = rule.p + rule.n, model.baselines[rule.label].rate
    return (
        f"When {premise}, {outcome} in {rule.p:,} of {covered:,} training cases "
        f"({percent(rule.p / max(covered, 1))}), against {percent(rate)} overall."
    )


def consequent_words(rule: Rule, model: Model) -> str:
    return " and ".join(f"{column} is {value}" for column, value in _terms(rule, model))


def premise_words(rule: Rule, schema: Schema) -> str:
    """Return the premise and its exception as a clause, without any count."""
    if rule.linear:
        return _linear_words(rule.linear, schema)

    def joined(conditions: Conjunction) -> str:
        return " and ".join(condition_words(c, schema) for c in conditions) or "anything holds"

    unless = f" (unless {joined(rule.exception)})" if rule.exception else ""
    return joined(rule.conditions) + unless


def condition_notation(condition: Condition, schema: Schema) -> str:
    form, *parts = _phrase(condition, schema, ", ")
    return form.format(*parts)


def condition_words(condition: Condition, schema: Schema) -> str:
    form, *parts = _phrase(condition, schema, " or ")
    return _FORMS[form].format(*parts)


def attribute_words(name: str, schema: Schema) -> str:
    match schema[name].construction:
        case CountUnder(attribute, concept):
            return f"the number of {attribute} in {schema.hierarchy.name(concept)}"
        case CountAcross(attributes, value):
            return f"the number of {{{', '.join(attributes)}}} that are {value}"
        case Equality(left, right):
            return f"whether {left} equals {right}"
        case None:
            return name


def number(value: float) -> str:
    """Return the shortest text that reads back as exactly this number."""
    return repr(float(value)).removesuffix(".0")


def percent(share: float) -> str:
    """Round to a whole percent, but never to 0% or 100% from a share that is neither."""
    if share in (0, 1) or 0.095 <= share < 0.995:
        return f"{share:.0%}"
    if share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if share >= 0.9995 else f"{share:.1%}"


# Each relation, in the notation and in words.
_FORMS = {
    "{} = {}": "{} is {}",
    "{} != {}": "{} is not {}",
    "{} >= {}": "{} is at least {}",
    "{} <= {}": "{} is at most {}",
    "{} = {}..{}": "{} is from {} to {}",
    "{} has {}": "{} includes {}",
    "{} has no {}": "{} does not include {}",
    "{} in {}": "{} is a kind of {}",
    "{} not in {}": "{} is not a kind of {}",
}


def _phrase(condition: Condition, schema: Schema, either: str) -> tuple[str, ...]:
    """Return one of `_FORMS`, and what fills it."""
    attribute = schema[condition.attribute]
    subject = attribute_words(attribute.name, schema)
    match condition:
        case Between(_, low, high):
            return _range(subject, *(None if end is None else number(end) for end in (low, high)))
        case Among(_, values) if isinstance(made := attribute.construction, Equality):
            return "{} = {}" if values == ("yes",) else "{} != {}", made.left, made.right
        case Among(_, values):
            return _choice(subject, values, attribute, either)
    yes, no = ("has", "has no") if attribute.kind == "set" else ("in", "not in")
    relation = no if isinstance(condition, Has) and not condition.present else yes
    names = map(schema.hierarchy.name, concepts_of(condition))
    return f"{{}} {relation} {{}}", subject, " or ".join(names)


def _choice(
    subject: str, values: Sequence[str], attribute: Attribute, either: str
) -> tuple[str, ...]:
    domain = attribute.domain
    others = [value for value in domain if value not in values]
    if len(values) > 1 and others:
        first, last = domain.index(values[0]), domain.index(values[-1])
        if attribute.kind == "ordinal" and last - first + 1 == len(values):
            low = values[0] if first > 0 else None
            return _range(subject, low, values[-1] if last < len(domain) - 1 else None)
        if len(values) > max(len(others), 3):
            return "{} != {}", subject, either.join(others)
    return "{} = {}", subject, either.join(values)


def _range(subject: str, low: str | None, high: str | None) -> tuple[str, ...]:
    if low is None:
        return "{} <= {}", subject, str(high)
    if high is None:
        return "{} >= {}", subject, low
    return "{} = {}" if low == high else "{} = {}..{}", subject, low, high


def _linear_words(linear: Linear, schema: Schema) -> str:
    subject = attribute_words(linear.attribute, schema)
    size = number(linear.step) if linear.step else "unit"
    text = f"each {size} of {subject} from {number(linear.low)} to {number(linear.high)}"
    off_centre = linear.step and linear.centre != linear.low
    return text + (f", counted from {number(linear.centre)}" if off_centre else "")


def _terms(rule: Rule, model: Model) -> tuple[tuple[str, str], ...]:
    return next(c.terms for c in model.target.consequents if c.label == rule.label)
