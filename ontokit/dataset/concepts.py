"""The concepts of a saved model. Prediction needs these, and no mirror."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from learner.data.hierarchy import Hierarchy


@dataclass(frozen=True)
class Concept:
    """A concept as a model keeps it."""

    name: str
    """With its code range, as rules print it."""
    members: Mapping[str, str] = field(default_factory=dict)
    """The title of every code under it. Empty for a concept that is only mentioned."""


def flat_hierarchy(concepts: Mapping[str, Concept]) -> Hierarchy:
    """Return a hierarchy in which each member hangs straight under its concepts."""
    parents: dict[str, list[str]] = {}
    for identifier, concept in concepts.items():
        for member in concept.members.keys() - {identifier}:
            parents.setdefault(member, []).append(identifier)
    return Hierarchy(parents, {identifier: c.name for identifier, c in concepts.items()})
