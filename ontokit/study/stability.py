"""How often a model's rules, and their concepts, come back in the models of other splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from learner.data.hierarchy import Hierarchy
from learner.data.schema import CountUnder, Schema
from learner.rules.conditions import Has, concepts_of
from learner.rules.model import Model, Rule
from learner.rules.notation import attribute_words, condition_notation
from ontokit.statistics.metric import Exact


@dataclass(frozen=True)
class RecurringTerm:
    """A concept, or a plain attribute, and the number of splits whose model uses it too."""

    name: str
    recurs: Exact[int]
    nearly: Exact[int]
    """Counts also the splits that use one of the concept's parents or children."""


class _Term(NamedTuple):
    """What a condition is about, whatever its cut point and however the concept is tested."""

    label: str
    attribute: str
    concept: str = ""
    present: bool = True


def recurrences(model: Model, others: Sequence[Model], hierarchy: Hierarchy) -> list[int]:
    """Count for each rule the other models that have a rule of nearly the same conditions."""
    theirs = [[_terms(rule, other.schema) for rule in other.rules] for other in others]

    def count(rule: Rule) -> int:
        near = [_near(terms, hierarchy) for terms in _terms(rule, model.schema)]
        return sum(any(_alike(near, each) for each in rules) for rules in theirs)

    return [*map(count, model.rules)]


def recurring_terms(
    rule: Rule, schema: Schema, others: Sequence[Model], hierarchy: Hierarchy
) -> tuple[RecurringTerm, ...]:
    """Count for each concept and plain attribute of a rule the other models that use it."""
    used = [{t for r in m.rules for terms in _terms(r, m.schema) for t in terms} for m in others]

    def name(term: _Term) -> str:
        if not term.concept:
            return attribute_words(term.attribute, schema)
        return condition_notation(Has(*term[1:]), schema)

    return tuple(
        RecurringTerm(
            name(term),
            sum(term in terms for terms in used),
            sum(not _near([term], hierarchy).isdisjoint(terms) for terms in used),
        )
        for term in dict.fromkeys(term for terms in _terms(rule, schema) for term in terms)
    )


def _terms(rule: Rule, schema: Schema) -> list[list[_Term]]:
    """Return the terms of each condition. Each concept of an `or` is one."""

    def terms(name: str, concepts: Sequence[str] = (), present: bool = True) -> list[_Term]:
        made = schema[name].construction
        if isinstance(made, CountUnder):
            name, concepts = made.attribute, [made.concept]
        return [_Term(rule.label, name, concept, present) for concept in concepts or [""]]

    if rule.linear:
        return [terms(rule.linear.attribute)]
    return [
        terms(each.attribute, concepts_of(each), not isinstance(each, Has) or each.present)
        for each in rule.every_condition
    ]


def _near(terms: Sequence[_Term], hierarchy: Hierarchy) -> set[_Term]:
    """Return the terms, also with each parent and each child of their concepts."""
    return {
        term._replace(concept=concept)
        for term in terms
        for links in ({term.concept: [term.concept]}, hierarchy.parents, hierarchy.children)
        for concept in links.get(term.concept, ())
    }


def _alike(near: Sequence[set[_Term]], other: Sequence[Sequence[_Term]]) -> bool:
    theirs = {term for terms in other for term in terms}
    return len(near) == len(other) and all(terms & theirs for terms in near)
