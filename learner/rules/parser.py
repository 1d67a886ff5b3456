"""Read conditions in the notation. What the names stand for, the caller says."""

import math
import re
from calendar import monthrange
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import TypeVar
from unicodedata import normalize

from learner.data.schema import Attribute, CountAcross, CountUnder, Equality
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Conjunction, Has, HasAny
from learner.rules.model import Linear
from learner.rules.notation import EPOCH, number
from learner.rules.syntax import Clause, clauses, halves, split, unquoted

MAX_LENGTH = 20_000  # of a rule, in characters
_COUNT = re.compile(r"(?s)(?:the )?number of (.+)")
_ACROSS = re.compile(r"(?s)\{(.+)\} that are (.+)")
_LINEAR = re.compile(r"(?s)each (\S+) of (.+) from (\S+) to (\S+?)(?:, counted from (\S+))?")
_ORDERS = ("<", "<=", ">", ">=")
_T = TypeVar("_T")

Alternatives = list[Conjunction]
"""A row meets the condition if it meets one of these. Only a list of numbers gives several."""


@dataclass
class Parser:
    """Reads conditions with two look-ups, which raise InputError for a name they do not know."""

    attribute_named: Callable[[str], Attribute]
    concepts_named: Callable[[Attribute, str], tuple[str, ...]]
    constructed: dict[str, Attribute] = field(default_factory=dict)
    """The counts and equalities that were read, by name."""

    def condition(self, text: str) -> Alternatives:
        if len(text) > MAX_LENGTH:
            raise InputError(f"a condition may have at most {MAX_LENGTH:,} characters.")
        if not clauses(text):
            raise InputError(
                f"{text[:60]!r} is no condition. Write it like age >= 65, sex = F or dx has 428."
            )
        return _first(partial(self._read, clause) for clause in clauses(text))

    def linear(self, text: str) -> Linear | None:
        """Read `each 10 of age from 40 to 90`, or return None if the text is no such term."""
        if not (found := _LINEAR.fullmatch(text)):
            return None
        size, subject, *ends = found.groups()
        attribute = self._subject(subject)
        if attribute.kind != "numeric":
            raise InputError(f"{attribute.name} holds no numbers, so it has no units to count.")
        low, high, centre = (_number(attribute, end or ends[0]) for end in ends)
        step = 0 if size == "unit" else _number(Attribute("the step", "numeric"), size)
        if low >= high or (size != "unit" and step <= 0):
            raise InputError(
                "write a positive step and a rising range: each 10 of age from 0 to 90."
            )
        return Linear(attribute.name, low, high, centre, step=step)

    def _read(self, clause: Clause) -> Alternatives:
        attribute, (_, relation, operand) = self._subject(clause.subject), clause
        if not operand:
            raise InputError(f"nothing follows {clause.subject} {relation}.")
        if attribute.holds_concepts:
            return [self._on_concepts(attribute, relation, operand)]
        if relation[0].isalpha():
            raise InputError(
                f"{attribute.name} is not read as codes, so it cannot take `{relation}`. Write "
                f"{attribute.name} = ..., or name it in --codes."
            )
        readings = (plain_condition, self._on_equality)
        return _first(partial(each, attribute, relation, operand) for each in readings)

    def _subject(self, text: str) -> Attribute:
        try:
            return self.attribute_named(unquoted(text))
        except InputError:
            if not (count := _COUNT.fullmatch(text)):
                raise
        if across := _ACROSS.fullmatch(count[1]):
            return self._kept(self._count_across(*across.groups()))
        sides = [*halves(count[1], " in "), (count[1], "")]
        return self._kept(_first(partial(self._count_under, *each) for each in sides))

    def _count_under(self, name: str, text: str) -> Attribute:
        attribute = self.attribute_named(unquoted(name))
        if not attribute.is_countable:
            raise InputError(f"{attribute.name} is no set of codes, so there is nothing to count.")
        concepts = self.concepts_named(attribute, unquoted(text)) if text else ("",)
        if len(concepts) > 1:
            raise InputError(f"a count is of one concept, and {text} stands for several.")
        return CountUnder(attribute.name, concepts[0]).as_attribute()

    def _count_across(self, names: str, text: str) -> Attribute:
        attributes, value = [self.attribute_named(unquoted(n)) for n in split(names, ",")], ""
        for each in attributes:
            own = number(_number(each, text)) if each.kind == "numeric" else _category(each, text)
            if (value := value or own) != own:
                raise InputError(f"{each.name} writes {value} as {own}. Write it one way.")
        count = CountAcross(tuple(each.name for each in attributes), value)
        return Attribute(f"count({', '.join(count.attributes)} = {value})", "numeric", (), count)

    def _on_equality(self, left: Attribute, relation: str, operand: str) -> Alternatives:
        right = self.attribute_named(unquoted(operand))
        alike = left.kind == right.kind == "numeric" or len({*left.domain} & {*right.domain}) > 1
        if relation not in ("=", "!=") or left.construction or not alike:
            raise InputError("the two columns cannot be compared.")
        name, equality = f"equal({left.name}, {right.name})", Equality(left.name, right.name)
        self._kept(Attribute(name, "nominal", ("no", "yes"), equality))
        return [(Among(name, ("yes" if relation == "=" else "no",)),)]

    def _kept(self, attribute: Attribute) -> Attribute:
        return self.constructed.setdefault(attribute.name, attribute)

    def _on_concepts(self, attribute: Attribute, relation: str, operand: str) -> Conjunction:
        name = attribute.name
        if relation in _ORDERS:
            raise InputError(f"{name} holds codes. Write {name} has 428, or {name} has 410-414.")
        concepts = tuple(dict.fromkeys(self._concepts(attribute, operand)))
        if relation in ("!=", "not in", "has no"):
            return tuple(Has(name, concept, present=False) for concept in concepts)
        return (HasAny(name, concepts) if len(concepts) > 1 else Has(name, concepts[0]),)

    def _concepts(self, attribute: Attribute, text: str) -> list[str]:
        """Read a list. A name may hold `or` or a comma itself, so the longest one is taken."""
        found: list[str] = []
        while text:
            cuts = [*halves(text, r"\s+or\s+|,"), (text, "")]
            for name, rest in reversed(cuts):
                try:
                    found += self.concepts_named(attribute, unquoted(name))
                except InputError:
                    if name == cuts[0][0]:
                        raise
                else:
                    text = rest.strip()
                    break
        return found


def plain_condition(attribute: Attribute, relation: str, operand: str) -> Alternatives:
    """Read what follows the name of a column of numbers or categories."""
    read = _on_numbers if attribute.kind == "numeric" else _on_categories
    return read(attribute, relation, operand)


def _first(readings: Iterable[Callable[[], _T]]) -> _T:
    """Return the first reading that works, or raise the error of the first of all."""
    errors = []
    for reading in readings:
        try:
            return reading()
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _on_numbers(attribute: Attribute, relation: str, operand: str) -> Alternatives:
    name = attribute.name

    def beside(value: float, side: int) -> float:
        return value + side if attribute.is_date else math.nextafter(value, side * math.inf)

    if relation in _ORDERS:
        end = _number(attribute, operand, last=relation in (">", "<="))
        side = 1 if ">" in relation else -1
        end = end if "=" in relation else beside(end, side)
        return [(Between(name, end, None) if side > 0 else Between(name, None, end),)]
    if re.fullmatch(r"-?(0,\d{2,}|\d{1,3}(,\d{3})*,0\d\d)", operand):
        raise InputError(f"{operand} is no list of numbers. Write a number like 1250 or 1.25.")
    spans = []
    for part in split(operand, r",|\sor\s"):
        first, dots, last = part.partition("..")
        spans.append(
            (_number(attribute, first), _number(attribute, last if dots else first, last=True))
        )
        if spans[-1][0] > spans[-1][1]:
            raise InputError(f"{part.strip()} is empty. Write a range from low to high.")
    if relation == "=":
        return [(Between(name, *span),) for span in spans]
    lows = [None, *(beside(high, 1) for _, high in spans)]
    gaps: Alternatives = []
    for low in lows:  # each gap runs up to the next span, unless it starts within one
        if low is None or not any(start <= low <= end for start, end in spans):
            later = [beside(start, -1) for start, _ in spans if low is None or start > low]
            gaps.append((Between(name, low, min(later, default=None)),))
    return gaps


def _number(attribute: Attribute, text: str, *, last: bool = False) -> float:
    """Read a number or date. A month stands for its first day, or its `last`."""
    text = unquoted(text)
    try:
        if attribute.is_date and re.fullmatch(r"\d{4}-\d\d", text):
            days = monthrange(*map(int, text.split("-")))[1]
            return _number(attribute, f"{text}-{days if last else 1:02}")
        if attribute.is_date and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return float((date.fromisoformat(text) - EPOCH).days)
        value = float(text.replace("\N{MINUS SIGN}", "-").removesuffix("%"))
        if math.isfinite(value) and not attribute.is_date:
            return value
    except ValueError:
        pass
    kind = "a date, written like 2020-09-30" if attribute.is_date else "a number, such as 1.25"
    raise InputError(f"{attribute.name} takes {kind}, not {text[:40]!r}.{_joining(text)}")


def _on_categories(attribute: Attribute, relation: str, operand: str) -> Alternatives:
    domain = attribute.domain
    if relation in _ORDERS:
        if attribute.kind != "ordinal":
            example = next((v for v in domain if not re.fullmatch(r"[\d.+-]+", v)), "")
            held = f", such as {example[:40]!r}" if example else ""
            raise InputError(
                f"{attribute.name} holds categories{held}, so it cannot take {relation}. Give "
                "their order with --ordinal, or list the values after =."
            )
        place = domain.index(_category(attribute, operand)) + (relation in (">", "<="))
        chosen = set(domain[place:] if ">" in relation else domain[:place])
    else:
        chosen = _categories(attribute, operand)
    values = tuple(v for v in domain if (v in chosen) == (relation != "!="))
    if not values:
        raise InputError(f"no value of {attribute.name} is {relation} {operand}.")
    return [(Among(attribute.name, values),)]


def _categories(attribute: Attribute, text: str) -> set[str]:
    """Read a value, a range or a list. A value may hold `or` or a comma itself."""

    def listed(separator: str) -> set[str]:
        return set().union(*(_categories(attribute, part) for part in split(text, separator)))

    def ranged(*ends: str) -> set[str]:
        first, last = (attribute.domain.index(_category(attribute, end)) for end in ends)
        if first > last:
            raise InputError(f"{text.strip()} is empty. Write a range from low to high.")
        return set(attribute.domain[first : last + 1])

    readings: list[Callable[[], set[str]]] = [partial(listed, ",")] * bool(halves(text, ","))
    if attribute.kind == "ordinal":
        readings += [partial(ranged, *ends) for ends in halves(text, r"\.\.(?!\.)")]
    readings.append(lambda: {_category(attribute, text)})
    return _first(readings + [partial(listed, r"\sor\s")] * bool(halves(text, r"\sor\s")))


def _category(attribute: Attribute, text: str) -> str:
    wanted, domain = unquoted(text), attribute.domain
    found = wanted if wanted in domain else next((v for v in domain if fold(v) == fold(wanted)), "")
    if found not in domain:
        known = ", ".join(value[:40] for value in domain[:10]) + ", ..." * (len(domain) > 10)
        raise InputError(
            f"no row has {attribute.name} = {wanted[:40]!r}. Use one of: {known}.{_joining(text)}"
        )
    return found


def fold(text: str) -> str:
    """Return what the spellings of one category have in common: `Yes` and `yes`, `1.0` and `1`."""
    whole = re.fullmatch(r"(-?\d+)\.0", text)
    return whole[1] if whole else normalize("NFC", text.lower())


def _joining(text: str) -> str:
    """Return advice if the text seems to run on into another condition."""
    joined = re.search(r"(?i)(\s(and|or)\s|\||\]).*([=<>]|\shas\s)", text)
    return " Join conditions with &, and give each alternative its own rule." if joined else ""
