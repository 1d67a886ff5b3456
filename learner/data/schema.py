"""What the attributes are, and what is to be predicted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from learner.data.hierarchy import Hierarchy

Kind = Literal["nominal", "ordinal", "numeric", "structured", "set"]


@dataclass(frozen=True)
class CountUnder:
    """How many distinct values of a set lie under a concept. An empty `concept` counts all."""

    attribute: str
    concept: str

    def as_attribute(self) -> "Attribute":
        subject = f"{self.attribute} in {self.concept}" if self.concept else self.attribute
        return Attribute(f"count({subject})", "numeric", construction=self)


@dataclass(frozen=True)
class CountAcross:
    """How many of several attributes have one value."""

    attributes: tuple[str, ...]
    value: str


@dataclass(frozen=True)
class Equality:
    """Whether two attributes have the same value: an attribute whose domain is `no`, `yes`."""

    left: str
    right: str


Construction = CountUnder | CountAcross | Equality


@dataclass(frozen=True)
class PathStep:
    """One link of a path through a graph."""

    predicate: str
    backward: bool = False
    label: str = field(default="", compare=False)


Measure = Literal["ends", "codes", "count", "values", "value", "least", "greatest", "mean"]
"""What a column says of a path: the things at its end with their classes, the codes there, the
number of nodes or of values there, its only number, or a summary of several."""

CLASS = "a "
"""What a graph's class starts with as a concept. A node is `<IRI>`, and a value is in quotes."""


@dataclass(frozen=True)
class GraphPath:
    """Where in a graph a column comes from. With no steps, it holds the node's own classes."""

    steps: tuple[PathStep, ...]
    measure: Measure
    start: str = field(default="", compare=False)
    """The IRI of a class that all the training nodes have, if there is one."""
    noun: str = field(default="node", compare=False)
    """What rules call such a node."""


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    domain: tuple[str, ...] = ()
    """The values of a nominal attribute, or of an ordinal one from low to high."""
    construction: Construction | None = None
    cost: float = 1.0
    intervals: int | None = None
    """The number of ChiMerge intervals for this numeric attribute. It overrides the settings."""
    epsilon: float | None = None
    """Where theory formation cuts a gap in this attribute. It overrides the settings."""
    first_of: str | None = None
    """The set whose first-listed value this structured attribute holds."""
    is_date: bool = False
    """The numbers are whole days since 1970-01-01."""
    cuts: tuple[float, ...] = ()
    """Cut this numeric attribute only here: each number starts an interval."""
    is_month: bool = False
    """Each date is the first day of a month, and is written as that month."""
    path: GraphPath | None = None

    @property
    def counts_concept(self) -> bool:
        """Whether it is the number of a set's values that lie under one concept."""
        return isinstance(self.construction, CountUnder) and bool(self.construction.concept)

    @property
    def is_countable(self) -> bool:
        """Whether it is a set whose values can be counted. A graph's set lists classes too."""
        return self.kind == "set" and not self.path

    @property
    def holds_concepts(self) -> bool:
        return self.kind in ("structured", "set")


@dataclass(frozen=True)
class Schema:
    attributes: tuple[Attribute, ...]
    hierarchy: Hierarchy = field(default_factory=Hierarchy)

    @cached_property
    def _by_name(self) -> Mapping[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def __getitem__(self, name: str) -> Attribute:
        return self._by_name[name]

    def sources(self, name: str) -> tuple[str, ...]:
        """Return the attributes of the input from which this one is read or constructed."""
        match self[name].construction:
            case CountUnder(attribute, _):
                return (attribute,)
            case CountAcross(attributes, _):
                return attributes
            case Equality(left, right):
                return (left, right)
            case None:
                return (name,)


@dataclass(frozen=True)
class Consequent:
    """A class that gets rules, and the `column = value` terms that define it."""

    label: str
    terms: tuple[tuple[str, str], ...]
    relations: tuple[str, ...] = ()
    """For each term, where not all are `=`: such as `>=` in `care_days >= 8`."""


@dataclass(frozen=True)
class Target:
    """The classes, of which all or one of two have a consequent. A number has no classes."""

    classes: tuple[str, ...]
    consequents: tuple[Consequent, ...]

    @classmethod
    def number(cls, column: str) -> "Target":
        """Return the target for a numeric outcome, whose one consequent is its column."""
        return cls((), (Consequent(column, ((column, ""),)),))

    @property
    def is_number(self) -> bool:
        return not self.classes
