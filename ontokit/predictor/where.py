"""The rows that a model holds for: those that meet the --where of its run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from learner.data.examples import Examples, Mask
from learner.data.schema import Attribute, Schema
from learner.rules.conditions import Among, Between, Condition, Conjunction, holds
from ontokit.dataset.parse_columns import ANY_OTHER

OUTSIDE_WHERE = "outside-where"
"""The check that a user accepts to apply a model to every row."""


@dataclass(frozen=True)
class Where:
    text: str
    """As the user wrote it."""
    conditions: tuple[tuple[Conjunction, ...], ...] = ()
    """Those that can be told before the outcome is known. Each holds if one of its parts does."""
    attributes: tuple[Attribute, ...] = ()
    """Those that the conditions test."""
    hindsight: "Where | None" = None
    """The other conditions: those on the outcome or a survey's design, which only a test has."""

    def met(self, examples: Examples) -> Mask:
        """Say for each row whether it meets every condition."""
        rows, columns = np.ones(examples.size, bool), dict(examples.columns)
        for own in self._open():
            found = examples.values(own.name)
            places, other = found.factorized.values, own.domain.index(ANY_OTHER)
            columns[own.name] = found.recoded(np.where(places < 0, other, places))
        examples = replace(examples, columns=columns)
        for parts in self.conditions:
            rows &= np.any([np.all([holds(c, examples) for c in part], 0) for part in parts], 0)
        return rows

    def with_categories(self, attribute: Attribute) -> "Where":
        """Return a copy in which ranges on this attribute are lists of its categories."""

        def among(condition: Condition) -> Condition:
            assert isinstance(condition, Between)
            low = -np.inf if condition.low is None else condition.low
            high = np.inf if condition.high is None else condition.high
            values = (value for value in attribute.domain if low <= float(value) <= high)
            return Among(attribute.name, tuple(values))

        return self._changed(attribute.name, among, attribute)

    def naming(self, others: Iterable[Attribute] = ()) -> "Where":
        """Return a copy with only the categories that its conditions or the `others` name.

        The rest may be ids or rare text, and `ANY_OTHER` stands for them.
        """
        where, shown = self, {each.name: each.domain for each in others}
        tests = [c for parts in self.conditions for part in parts for c in part]
        made = Schema(self.attributes)
        compared = {n for a in self.attributes if a.construction for n in made.sources(a.name)}
        for own in (each for each in self._open() if each.name not in compared):
            sets = [c.values for c in tests if isinstance(c, Among) and c.attribute == own.name]
            apart = {v for s in sets for v in ({*own.domain} - {*s} if ANY_OTHER in s else s)}
            domain = (*sorted(apart | {*shown.get(own.name, ())}), ANY_OTHER)
            where = where._changed(
                own.name, partial(_over, domain, apart), replace(own, domain=domain)
            )
        return where

    def _open(self) -> list[Attribute]:
        return [each for each in self.attributes if ANY_OTHER in each.domain]

    def renamed(self, name: str, alias: str) -> "Where":
        """Return a copy in which the attribute `name` is called `alias`."""
        (own,) = (each for each in self.attributes if each.name == name)
        other = replace(own, name=alias, first_of=None)
        return self._changed(name, lambda each: replace(each, attribute=alias), other)

    def _changed(
        self, name: str, change: Callable[[Condition], Condition], attribute: Attribute
    ) -> "Where":
        conditions = (
            tuple(tuple(change(c) if c.attribute == name else c for c in part) for part in each)
            for each in self.conditions
        )
        attributes = (attribute if each.name == name else each for each in self.attributes)
        return replace(self, conditions=tuple(conditions), attributes=tuple(attributes))


def _over(domain: tuple[str, ...], apart: set[str], condition: Condition) -> Condition:
    """Restate a condition for a domain. A value that is not set `apart` is as `ANY_OTHER`."""
    assert isinstance(condition, Among)
    values = (v for v in domain if (v if v in apart else ANY_OTHER) in condition.values)
    return replace(condition, values=tuple(values))
