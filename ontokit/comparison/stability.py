"""How often the rules learned from all rows, and their concepts, recur in the splits' models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import Condition, Has, HasAny
from learner.rules.model import Model, Rule
from learner.rules.notation import attribute_words, condition_notation, notation
from ontokit.dataset.ontology import Ontology


@dataclass(frozen=True)
class RecurringTerm:
    """A concept, or a plain attribute, and the number of splits whose model uses it too."""

    name: str
    recurs: int
    nearly: int
    """Counts also the splits that use one of the concept's parents or children."""


@dataclass(frozen=True)
class RecurringRule:
    """A rule learned from all rows. Its counts are None if they are masked."""

    text: str
    label: str
    p: int | None
    n: int | None
    q: float | None
    recurs: int
    """The splits with a rule that joins nearly these terms, at any values of plain attributes."""
    terms: tuple[RecurringTerm, ...]


class _Key(NamedTuple):
    label: str
    attribute: str
    concept: str = ""
    present: bool = True


def recurring_rules(
    model: Model, others: Sequence[Model], ontology: Ontology
) -> tuple[RecurringRule, ...]:
    hierarchy = ontology.hierarchy
    names = {concept: ontology.label(concept) for concept in model.concepts()}
    model = model.with_hierarchy(Hierarchy({}, names))
    joined = [{frozenset(_keys(rule)) for rule in other.rules} for other in others]
    used = [frozenset[_Key]().union(*rules) for rules in joined]

    def term(key: _Key, condition: Condition) -> RecurringTerm:
        near = _near(key, hierarchy)
        return RecurringTerm(
            condition_notation(condition, model.schema)
            if isinstance(condition, Has)
            else attribute_words(key.attribute, model.schema),
            sum(key in keys for keys in used),
            sum(not near.isdisjoint(keys) for keys in used),
        )

    return tuple(
        RecurringRule(
            notation(rule, model),
            rule.label,
            rule.p,
            rule.n,
            rule.q,
            sum(any(_alike(rule, keys, hierarchy) for keys in rules) for rules in joined),
            tuple(term(*each) for each in _keys(rule).items()),
        )
        for rule in model.rules
        if not rule.linear
    )


def _keys(rule: Rule) -> dict[_Key, Condition]:
    """Each concept of an `or` is a term of its own."""
    keys: dict[_Key, Condition] = {}
    for each in rule.every_condition:
        if isinstance(each, HasAny):
            keys |= {
                _Key(rule.label, each.attribute, c): Has(each.attribute, c) for c in each.concepts
            }
        elif isinstance(each, Has):
            keys[_Key(rule.label, each.attribute, each.concept, each.present)] = each
        else:
            keys[_Key(rule.label, each.attribute)] = each
    return keys


def _alike(rule: Rule, keys: frozenset[_Key], hierarchy: Hierarchy) -> bool:
    own = _keys(rule)
    return len(own) == len(keys) and all(_near(key, hierarchy) & keys for key in own)


def _near(key: _Key, hierarchy: Hierarchy) -> set[_Key]:
    links = (*hierarchy.parents.get(key.concept, ()), *hierarchy.children.get(key.concept, ()))
    return {key, *(key._replace(concept=concept) for concept in links)}
