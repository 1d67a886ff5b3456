"""Rules that are written by hand, one a line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from learner.data.examples import Examples
from learner.data.schema import Attribute, Target
from learner.errors import InputError
from learner.rules.conditions import Conjunction, conjunction, is_empty
from learner.rules.model import Rule
from learner.rules.notation import consequent_notation
from learner.rules.parser import MAX_LENGTH, Parser
from learner.rules.syntax import condition_texts, split

MAX_RULES = 4_999
_HEAD = r"(?<=\])\s*<=\s*(?=\[)"  # what parts a consequent from its premise
# The number that `learn` prints before a rule, or a score's points.
_START = re.compile(r"(?:\d+\.\s+)?(?:([+-]?\d{1,3})\s*(?=\[)|([+-]\d{1,3})\s+)?")


@dataclass(frozen=True)
class GivenRules:
    """Premises with no counts or weights yet."""

    rules: tuple[Rule, ...]
    attributes: tuple[Attribute, ...]
    """The constructed attributes that they test."""

    @property
    def method(self) -> str:
        """A method that can fit them all."""
        return "ensemble" if self.rules[0].points is None else "score"


def with_attributes(examples: Examples, attributes: Iterable[Attribute]) -> Examples:
    by_name = {each.name: each for each in (*examples.schema.attributes, *attributes)}
    return examples.under(replace(examples.schema, attributes=tuple(by_name.values())))


def parse_rules(
    lines: Iterable[str], origin: str, parser: Parser, target: Target, method: str | None
) -> GivenRules:
    """Read the rules, and refuse those that `method` cannot fit. `origin` is for messages."""
    texts = rule_lines(lines)
    classes = len(target.consequents)
    check_count(sum(1 if re.search(_HEAD, t) else classes for t in texts.values()), origin)
    found: dict[Rule, int] = {}  # with the number of its line
    for number, text in texts.items():
        try:
            for rule in _rules(text, parser, target):
                _check(rule, found, method)
                found[rule] = number
        except InputError as error:
            raise InputError(f"{origin}, line {number}: {error}") from error
    if not found:
        raise InputError(
            f"{origin} holds no rule. Write one a line, like [dx has 428] & [age >= 65]"
        )
    return GivenRules(tuple(found), tuple(parser.constructed.values()))


def rule_lines(lines: Iterable[str]) -> dict[int, str]:
    """Return each line that holds a rule, without its comment, by its number."""
    texts = (split(line.strip(), _comment(line))[0].strip() for line in lines)
    return {number: text for number, text in enumerate(texts, start=1) if text}


def check_count(rules: int, origin: str) -> None:
    if rules > MAX_RULES:
        raise InputError(f"{origin}: {rules:,} rules are too many. The limit is {MAX_RULES:,}.")


def _comment(line: str) -> str:
    """Return what starts a comment. Within brackets, # is part of a name."""
    return r"^#|(?<=\])\s*#" if "[" in line.partition("#")[0] else r"^#|\s#\s"


def _rules(text: str, parser: Parser, target: Target) -> list[Rule]:
    """Read one line. A premise with no consequent gives a rule for every class."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a rule may have at most {MAX_LENGTH:,} characters.")
    start = _START.match(text)
    assert start
    points = start[1] or start[2]
    *heads, body = split(text[start.end() :], _HEAD)
    premise, *exceptions = split(re.sub(r"\|_ rows [\d, ]+$", "", body), r"\|_")
    if len(heads) > 1 or len(exceptions) > 1:
        raise InputError("a rule has at most one <= and one |_. Give each rule its own line.")
    rule = Rule("", (), 0, 0, 0.0, points=int(points) if points else None)
    texts = condition_texts(premise)
    if linear := next(filter(None, map(parser.linear, texts)), None):
        if len(texts) > 1 or exceptions:
            raise InputError("a term for each unit of a number must stand alone on its line.")
        rule = replace(rule, linear=linear)
    else:
        exception = _conjunction(exceptions[0], parser) if exceptions else ()
        rule = replace(rule, conditions=_conjunction(premise, parser), exception=exception)
    return [replace(rule, label=label) for label in _labels(heads, target)]


def _conjunction(text: str, parser: Parser) -> Conjunction:
    conditions: Conjunction = ()
    for part in condition_texts(text):
        if part.startswith("[") or not part:
            raise InputError("a condition or a bracket is missing. Write [age >= 65] & [sex = F].")
        first, *others = [()] if part == "always" else parser.condition(part)
        if others:
            raise InputError(f"{part} is several ranges. Give each its own rule, or use --nominal.")
        conditions += first
    if empty := next(filter(is_empty, conjunction(conditions)), None):
        raise InputError(f"no value of {empty.attribute} meets all its conditions.")
    return conditions


def _labels(heads: list[str], target: Target) -> list[str]:
    def squeezed(text: str) -> str:
        return re.sub(r'[\s"]', "", text.lower())

    known = {consequent.label: consequent_notation(consequent) for consequent in target.consequents}
    labels = [label for label in known if all(squeezed(h) == squeezed(known[label]) for h in heads)]
    if not labels:
        raise InputError(
            f"the rule is about {heads[0]}, but the target is {' or '.join(known.values())}. "
            "Change --target, or keep only what follows <=."
        )
    return labels


def _check(rule: Rule, earlier: dict[Rule, int], method: str | None) -> None:
    if rule in earlier:
        raise InputError(f"the same rule is on line {earlier[rule]}. Remove one.")
    if (rule.points is None) != (next(iter(earlier), rule).points is None):
        raise InputError("give points on every line, or on none.")
    if rule.points is not None and method not in (None, "score"):
        raise InputError("points need --method score.")
    if rule.linear and method == "aq":
        raise InputError("a term for each unit of a number needs --method ensemble or score.")
