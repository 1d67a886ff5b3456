"""Write rules in words, and in the attributional notation that `parser` reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from learner.data.schema import Attribute, Consequent, CountAcross, CountUnder, Equality, Schema
from learner.rules.conditions import (
    Among,
    Between,
    Condition,
    Conjunction,
    Has,
    HasAny,
    concepts_of,
)
from learner.rules.model import Linear, Model, Rule
from learner.rules.path_words import measure_words, reaching_words
from learner.rules.syntax import Clause, quoted

EPOCH = date(1970, 1, 1)  # a date is the number of days since then
_WORDS = {
    "=": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is over",
    "<": "is under",
    "has": "includes",
    "has no": "does not include",
    "in": "is a kind of",
    "not in": "is not a kind of",
}
_DATE_WORDS = {">=": "is on or after", "<=": "is on or before"}


def notation(rule: Rule, model: Model) -> str:
    """Return `CONSEQUENT <= PREMISE |_ EXCEPTION`."""
    head = consequent_notation(_consequent(rule, model))
    text = f"{head} <= {premise_notation(rule, model.schema)}"
    if rule.exception_rows:
        text += f" |_ rows {', '.join(map(str, rule.exception_rows))}"
    return text


def premise_notation(rule: Rule, schema: Schema) -> str:
    if rule.linear:
        return f"[{_Writer(schema).linear(rule.linear)}]"

    def joined(conditions: Conjunction) -> str:
        return " & ".join(f"[{condition_notation(c, schema)}]" for c in conditions) or "[always]"

    return joined(rule.conditions) + (f" |_ {joined(rule.exception)}" if rule.exception else "")


def consequent_notation(consequent: Consequent) -> str:
    """Return `[died = yes]`, or `[cost]` for a numeric outcome."""
    column, value = consequent.terms[0]
    if not value:
        return f"[{quoted(column, 'column')}]"
    return " & ".join(f"[{' '.join(clause)}]" for clause in consequent_clauses(consequent))


def consequent_clauses(consequent: Consequent) -> list[Clause]:
    """Return a clause for each term. Values that have `relations` are already quoted."""
    relations = consequent.relations or ("=",) * len(consequent.terms)
    return [
        Clause(quoted(column, "column"), sign, v if consequent.relations else quoted(v, "value"))
        for (column, v), sign in zip(consequent.terms, relations, strict=True)
    ]


def outcome_words(consequent: Consequent) -> str:
    signs = consequent.relations or ("=",) * len(consequent.terms)
    terms = zip(consequent.terms, signs, strict=True)
    return " and ".join(f"{column} {_WORDS[sign]} {value}" for (column, value), sign in terms)


def premise_words(rule: Rule, schema: Schema) -> str:
    """Return the premise and its exception as a clause, without any count."""
    if rule.linear:
        return _Writer(schema, spoken=True).linear(rule.linear)

    def joined(conditions: Conjunction) -> str:
        both = ", and " if any(isinstance(c, HasAny) for c in conditions) else " and "
        return both.join(condition_words(c, schema) for c in conditions) or "anything holds"

    unless = f" (unless {joined(rule.exception)})" if rule.exception else ""
    return joined(rule.conditions) + unless


def condition_notation(condition: Condition, schema: Schema) -> str:
    return " ".join(_Writer(schema).clause(condition))


def condition_words(condition: Condition, schema: Schema) -> str:
    attribute = schema[condition.attribute]
    if attribute.path and (concepts := concepts_of(condition)):
        names = {concept: schema.hierarchy.name(concept) for concept in concepts}
        absent = isinstance(condition, Has) and not condition.present
        return reaching_words(attribute.path, names, absent)
    subject, relation, operand = _Writer(schema, spoken=True).clause(condition)
    if isinstance(made := attribute.construction, CountUnder) and (relation, operand) == ("=", "0"):
        if made.concept:
            return condition_words(Has(made.attribute, made.concept, present=False), schema)
        return f"nothing is recorded in {made.attribute}"
    words = _WORDS | _DATE_WORDS if attribute.is_date else _WORDS
    subject = f"the first-listed {attribute.first_of}" if attribute.first_of else subject
    return f"{subject} {words[relation]} {operand}"


def attribute_words(name: str, schema: Schema) -> str:
    return _Writer(schema, spoken=True).subject(name)


def number(value: float) -> str:
    """Return the shortest text that reads back as exactly this number."""
    return repr(float(value)).removesuffix(".0")


def value_text(attribute: Attribute, value: float) -> str:
    if not attribute.is_date:
        return number(value)
    day = str(EPOCH + timedelta(round(value)))
    return day[: len("2020-04")] if attribute.is_month else day


def comparison(sign: str, end: float) -> tuple[str, float]:
    """Return the sign and bound in their shortest form: `> 65` for `>= 65.00000000000001`."""
    beside = math.nextafter(end, -math.inf if sign == ">=" else math.inf)
    strict = beside == 0 or len(number(beside)) + 8 < len(number(end))
    return (sign[0], beside + 0.0) if strict else (sign, end)


def percent(share: float) -> str:
    """Return a share as a rounded percentage. Only exactly 0 and 1 give 0% and 100%."""
    if share in (0, 1) or 0.095 <= share < 0.995:
        return f"{share:.0%}"
    if share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if share >= 0.9995 else f"{share:.1%}"


def _consequent(rule: Rule, model: Model) -> Consequent:
    return next(c for c in model.target.consequents if c.label == rule.label)


@dataclass(frozen=True)
class _Writer:
    schema: Schema
    spoken: bool = False

    def clause(self, condition: Condition) -> Clause:
        attribute = self.schema[condition.attribute]
        subject = self.subject(attribute.name)
        match condition:
            case Between(_, low, high):
                return Clause(subject, *self._between(attribute, low, high))
            case Among(_, values) if isinstance(made := attribute.construction, Equality):
                left, right = (self._name(side, "column") for side in (made.left, made.right))
                return Clause(left, "=" if values == ("yes",) else "!=", right)
            case Among(_, values):
                return Clause(subject, *self._among(attribute, values))
        yes, no = ("has", "has no") if attribute.kind == "set" else ("in", "not in")
        absent = isinstance(condition, Has) and not condition.present
        names = " or ".join(map(self._concept, concepts_of(condition)))
        either = "either " if self.spoken and isinstance(condition, HasAny) else ""
        return Clause(subject, no if absent else yes, either + names)

    def subject(self, name: str) -> str:
        match self.schema[name].construction:
            case CountUnder(attribute, concept):
                under = f" in {self._concept(concept)}" if concept else ""
                return f"the number of {self._name(attribute, 'column')}{under}"
            case CountAcross(attributes, value):
                names = ", ".join(self._name(each, "value") for each in attributes)
                return f"the number of {{{names}}} that are {self._name(value, 'value')}"
            case Equality(left, right):
                return f"whether {left} equals {right}"
        path = self.schema[name].path
        return measure_words(path) if path and self.spoken else self._name(name, "column")

    def linear(self, linear: Linear) -> str:
        attribute = self.schema[linear.attribute]
        low, high, centre = (
            value_text(attribute, x) for x in (linear.low, linear.high, linear.centre)
        )
        size = number(linear.step) if linear.step else "unit"
        text, count = f"each {size} of {self.subject(attribute.name)}", attribute.construction
        if self.spoken and isinstance(count, CountUnder) and linear.step in (0, 1):
            under = f" under {self._concept(count.concept)}" if count.concept else ""
            text = f"each further code in {count.attribute}{under}"
        elif self.spoken and linear.step:
            text = f"each step of {size} in {self.subject(attribute.name)}"
        text += f" from {low} to {high}"
        return text + (f", counted from {centre}" if linear.step and centre != low else "")

    def _between(
        self, attribute: Attribute, low: float | None, high: float | None
    ) -> tuple[str, str]:
        if attribute.is_date:
            low, high = low and math.ceil(low), high and math.floor(high)
        while attribute.is_month and low and (EPOCH + timedelta(low)).day > 1:
            low += 1  # the first month that meets the bound
        if high == 0 and isinstance(attribute.construction, CountUnder):
            low = low or 0
        if low is not None and high is not None:
            return "=", self._range(value_text(attribute, low), value_text(attribute, high))
        sign, end = comparison("<=", high or 0) if low is None else comparison(">=", low)
        return sign, value_text(attribute, end)

    def _among(self, attribute: Attribute, values: Sequence[str]) -> tuple[str, str]:
        domain = attribute.domain
        others = [value for value in domain if value not in values]
        if len(values) > 1 and others:
            first, last = domain.index(values[0]), domain.index(values[-1])
            if attribute.kind == "ordinal" and last - first + 1 == len(values):
                low, high = self._values(values[:1]), self._values(values[-1:])
                if first == 0:
                    return "<=", high
                return (">=", low) if last == len(domain) - 1 else ("=", self._range(low, high))
            if len(values) > max(len(others), 3):
                return "!=", self._values(others)
        return "=", self._values(values)

    def _range(self, low: str, high: str) -> str:
        return low if low == high else f"from {low} to {high}" if self.spoken else f"{low}..{high}"

    def _values(self, values: Sequence[str]) -> str:
        return (" or " if self.spoken else ", ").join(self._name(v, "value") for v in values)

    def _concept(self, concept: str) -> str:
        return self._name(self.schema.hierarchy.name(concept), "concept")

    def _name(self, text: str, role: str) -> str:
        return text if self.spoken else quoted(text, role)
