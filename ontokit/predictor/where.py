"""The rows that a model holds for: those that meet the --where of its run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from learner.data.examples import Examples, Mask
from learner.data.schema import Attribute
from learner.rules.conditions import Among, Between, Condition, Conjunction, holds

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
        rows = np.ones(examples.size, bool)
        for parts in self.conditions:
            rows &= np.any([np.all([holds(c, examples) for c in part], 0) for part in parts], 0)
        return rows

    def with_categories(self, attribute: Attribute) -> "Where":
        """Put the conditions on a column in terms of this attribute's categories.

        Its last category stands for any that it lacks.
        """
        name, domain = attribute.name, attribute.domain

        def among(condition: Condition) -> Condition:
            if isinstance(condition, Among):
                return Among(
                    name, tuple(v if v in domain else domain[-1] for v in condition.values)
                )
            assert isinstance(condition, Between)
            low = -np.inf if condition.low is None else condition.low
            high = np.inf if condition.high is None else condition.high
            return Among(name, tuple(value for value in domain if low <= float(value) <= high))

        return self._changed(name, among, attribute)

    def renamed(self, name: str, alias: str) -> "Where":
        """Let the conditions on an attribute test another that reads the same columns."""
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
