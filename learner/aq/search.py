"""The state that every step of AQ shares while it learns the rules of one class."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.special import chdtri

from learner.coverage import kernels
from learner.coverage.binning import FINE_CUTS, Cut, binned, quantile_cuts
from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits, Ints, Longs
from learner.coverage.quality import evidence, quality
from learner.data.examples import Indices, Mask
from learner.rules.conditions import Condition, Conjunction, Has, length
from learner.settings import Settings

MIN_SUPPORT = 5
MAX_RULES = 20
MAX_CONDITIONS = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule with its rows and counts."""

    premise: Conjunction
    exception: Conjunction
    bits: Bits
    p: int
    n: int
    q: float


@dataclass(frozen=True, eq=False)
class Remainder:
    """The rows that other rules leave uncovered, and the precision that a rule must beat there."""

    rows: Bits
    split: int
    break_even: float = 0.0

    def count(self, bits: Bits) -> tuple[int, int]:
        return kernels.count_both(bits, self.rows, self.split)

    def gain(self, bits: Bits) -> float:
        """Return the new positives beyond those that the break-even precision would give."""
        p, n = self.count(bits)
        return p - self.break_even * (p + n)


class Search:
    """The encoding, the limits and the caches for one class."""

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        self.encoding, self.settings = encoding, settings
        self.hierarchy = encoding.schema.hierarchy
        self.random = np.random.default_rng(settings.seed)
        self.consistent = settings.mode == "tf"
        """Whether rules must stay consistent. Otherwise they are judged by Q(w)."""
        floor = 1 if self.consistent else max(1, min(MIN_SUPPORT, encoding.positives // 2))
        self.min_support = settings.min_support or floor
        self.max_rules = settings.max_rules or (
            encoding.positives if self.consistent else MAX_RULES
        )
        self._ancestors: dict[Has, tuple[list[Has], Ints]] = {}
        self._children: dict[Has, Ints] = {}
        self._bins: dict[str, tuple[list[Cut], Indices]] = {}

    @cached_property
    def supports(self) -> Longs:
        """The positives and negatives that each literal covers."""
        return kernels.count_columns(self.encoding.covers, self.encoding.everyone)

    @cached_property
    def critical(self) -> float:
        """The G statistic that a condition needs: one-sided, corrected for the literals tried."""
        if self.consistent or self.settings.significance == 1:
            return 0.0
        tried = max(int((self.supports[:, 0] >= self.min_support).sum()), 1)
        return float(chdtri(1, min(1, 2 * self.settings.significance / tried)))

    @cached_property
    def permitted(self) -> Mask:
        """Literals by 2: whether the constraints allow each in a premise, and in an exception."""
        signs, literals = self.encoding.signs, self.encoding.literals
        if not signs.any:
            return np.ones((len(literals), 2), bool)
        found = [(signs.permits((each,)), signs.permits((), (each,))) for each in literals]
        return np.array(found, bool).reshape(-1, 2)

    @cached_property
    def absences(self) -> set[Condition]:
        """The absences that are common enough to be literals."""
        return set(self.encoding.literals[self.encoding.absences])

    @cached_property
    def concept_columns(self) -> Ints:
        """The columns of allowed concepts with enough positives, but for first-listed codes."""
        encoding, end = self.encoding, self.encoding.absences.start
        anywhere = np.array([not a.first_of for a in encoding.schema.attributes], bool)
        usable = anywhere[encoding.kinship.groups[:end]] & (
            self.supports[:end, 0] >= self.min_support
        )
        return np.flatnonzero(usable & self.permitted[:end, 0]).astype(np.int32)

    def ancestors(self, condition: Has) -> tuple[list[Has], Ints]:
        """Return the ancestors that rules may use, from low to high, and their columns."""
        if condition not in self._ancestors:
            graph, attribute = self.encoding.graph, condition.attribute
            above = self.hierarchy.above(condition.concept) - {condition.concept}
            nodes = sorted(above, key=lambda node: (-graph.depth[graph.number[node]], node))
            columns = {Has(attribute, n): self.encoding.column(attribute, n) for n in nodes}
            usable = [ancestor for ancestor, column in columns.items() if self._usable(column)]
            self._ancestors[condition] = usable, np.array([columns[a] for a in usable], np.int32)
        return self._ancestors[condition]

    def children(self, condition: Has) -> Ints:
        """Return the columns of the highest concepts below that cover fewer rows."""
        if condition not in self._children:
            attribute, columns = condition.attribute, set()
            own, waiting = self.encoding.column(attribute, condition.concept), [condition.concept]
            while waiting:
                for child in self.hierarchy.children.get(waiting.pop(), ()):
                    column = self.encoding.column(attribute, child)
                    waiting += [child] * (column == own)
                    columns.add(column)
            self._children[condition] = np.array(
                sorted(filter(self._usable, columns - {own})), np.int32
            )
        return self._children[condition]

    def _usable(self, column: int) -> bool:
        return column >= 0 and bool(self.permitted[column, 0])

    def is_short_enough(self, premise: Conjunction) -> bool:
        most = self.settings.max_conditions
        return most is None or length(premise) <= most

    def meets(self, condition: Condition, row: int) -> bool:
        return kernels.has_bit(self.encoding.cover(condition), int(self.encoding.position_of[row]))

    def quality(self, p: int, n: int) -> float:
        return quality(p, n, self.encoding.positives, self.encoding.negatives, self.settings.w)

    def evidence(self, p: int, n: int) -> float:
        return evidence(p, n, self.encoding.positives, self.encoding.negatives)

    def candidate(self, premise: Conjunction, exception: Conjunction = ()) -> Candidate:
        bits = self.encoding.cover_all(premise, exception)
        p, n = self.encoding.count(bits)
        return Candidate(premise, exception, bits, p, n, self.quality(p, n))

    def uncovered(self, rules: list[Candidate]) -> Bits:
        return reduce(lambda left, rule: left & ~rule.bits, rules, self.encoding.everyone)

    def histogram(self, attribute: str, within: Bits) -> tuple[list[Cut], Longs]:
        """Return a numeric attribute's finest cuts, and (p, n) between them or for each value."""
        domain = self.encoding.schema[attribute].domain
        if attribute not in self._bins:
            column = self.encoding.examples.values(attribute)
            cuts = [] if domain else self.fixed_cuts(attribute) or quantile_cuts(column, FINE_CUTS)
            values, places = self.encoding.by_position(attribute)
            bins = np.nan_to_num(values if domain else binned(values, cuts), nan=-1)
            self._bins[attribute] = cuts, bins.astype(np.int32 if domain else np.int16)[places]
        cuts, bins = self._bins[attribute]
        return cuts, kernels.tally(within, bins, len(domain) or len(cuts) + 1, self.encoding.split)

    def fixed_cuts(self, attribute: str) -> list[Cut]:
        """Return the only cuts that rules may use, if the attribute was discretised."""
        own = self.encoding.schema[attribute]
        fixed = own.cuts or own.intervals or self.settings.chimerge
        return list(self.encoding.cuts[attribute]) if fixed else []
