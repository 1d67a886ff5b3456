"""The rule model that every method returns. Its field names are those of the saved file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from learner.data.hierarchy import Hierarchy
from learner.data.schema import CountUnder, Schema, Target
from learner.rules.conditions import Condition, Conjunction, concepts_of
from learner.rules.links import Link as Link


@dataclass(frozen=True)
class Level:
    """What a rule would cover with another concept in the place of one of its own."""

    concept: str
    p: int
    n: int
    q: float


@dataclass(frozen=True)
class LevelChoice:
    """Why a condition names this concept, and not one above or below it."""

    attribute: str
    concept: str
    reason: str
    up: tuple[Level, ...]
    down: tuple[Level, ...]
    carriers: tuple[Level, ...]
    """The recorded values through which the most positives meet the condition."""


@dataclass(frozen=True)
class Linear:
    """A number clipped to a range, less `centre`. A value that is not known counts as 0."""

    attribute: str
    low: float
    high: float
    centre: float
    spread: float = 1.0
    """The term's standard deviation in training, on which its importance rests."""
    step: float = 0.0
    """If set, the term is the number of whole steps from `centre`, such as decades of age."""


@dataclass(frozen=True)
class Rule:
    """`label <= conditions |_ exception`, covering p positives and n negatives in training.

    For a numeric outcome, p is all the rows that it covers, and n is 0.
    """

    label: str
    conditions: Conjunction
    p: int
    n: int
    q: float
    weight: float = 0.0
    """What the rule adds to the linear predictor of its class when it fires."""
    u: int = 0
    """The positives that no other rule of its class covers."""
    exception: Conjunction = ()
    exception_rows: tuple[int, ...] = ()
    """The negatives that it covers, numbered from 1. Kept only on request."""
    lifts: tuple[LevelChoice, ...] = ()
    linear: Linear | None = None
    """Set for a linear term, which has no conditions."""
    points: int | None = None
    """Set for an item of a score. Its weight is then its points times `Model.scale`."""

    @property
    def every_condition(self) -> Conjunction:
        return self.conditions + self.exception

    @property
    def extremes(self) -> tuple[float, ...]:
        """Values whose least and greatest bound the term, before it is weighted."""
        if not (linear := self.linear):
            return 0, 1
        return 0, *((end - linear.centre) / (linear.step or 1) for end in (linear.low, linear.high))


@dataclass(frozen=True)
class Baseline:
    """A class's counts in training, and its intercept."""

    positives: int
    negatives: int
    bias: float
    """The linear predictor of a row for which no rule fires."""
    emphasis: float = 1.0
    """With several consequents, the class predicted has the highest probability times this."""

    @property
    def rate(self) -> float:
        return self.positives / (self.positives + self.negatives)


@dataclass(frozen=True)
class Model:
    method: str
    link: Link
    schema: Schema
    target: Target
    baselines: Mapping[str, Baseline]
    """One for each consequent, by its label."""
    rules: tuple[Rule, ...]
    threshold: float = 0.5
    """With one consequent, the probability from which its class is predicted."""
    search: Mapping[str, int] = field(default_factory=dict)
    """Counts that describe the search, such as the rules `harvested` before selection."""
    parts: tuple[Rule, ...] = ()
    """Single conditions and slopes that add to the prediction, but are not printed as rules."""
    adjusted: tuple[str, ...] = ()
    """The attributes that no search could leave out: in `parts`, or a score's items."""
    shrunk: bool = False
    """Whether it was fitted to a reference model's predictions, as on a small table."""

    @property
    def terms(self) -> tuple[Rule, ...]:
        """All that adds to the linear predictor."""
        return self.rules + self.parts

    @property
    def scale(self) -> float | None:
        """What one point adds to the linear predictor, or `None` if the model is no score."""
        return next((rule.weight / rule.points for rule in self.rules if rule.points), None)

    @property
    def floor(self) -> float:
        """A bound below which no row's linear predictor can fall, for one consequent."""
        (baseline,) = self.baselines.values()
        return baseline.bias + sum(min(t.weight * end for end in t.extremes) for t in self.terms)

    def conditions(self) -> Iterator[Condition]:
        for rule in self.terms:
            yield from rule.every_condition

    def attributes(self) -> set[str]:
        """Return the attributes that the rules test, and those they are constructed from."""
        tested = {condition.attribute for condition in self.conditions()}
        tested |= {rule.linear.attribute for rule in self.terms if rule.linear}
        return tested.union(*map(self.schema.sources, tested))

    def concepts(self) -> set[str]:
        """Return the concepts whose members prediction needs."""
        constructions = [self.schema[name].construction for name in self.attributes()]
        counted = {each.concept for each in constructions if isinstance(each, CountUnder)}
        return counted.union(*map(concepts_of, self.conditions())) - {""}

    def named_concepts(self) -> set[str]:
        """Return every concept that the model mentions, in its rules or their explanations."""
        lifts = [lift for rule in self.rules for lift in rule.lifts]
        levels = [level for lift in lifts for level in (*lift.up, *lift.down, *lift.carriers)]
        return self.concepts() | {level.concept for level in levels}

    def with_hierarchy(self, hierarchy: Hierarchy) -> "Model":
        """Return the model over another hierarchy, without the attributes that it never tests."""
        used = self.attributes()
        attributes = tuple(a for a in self.schema.attributes if a.name in used)
        return replace(self, schema=Schema(attributes, hierarchy))
