"""What a column was like in training, and how a later table differs from that."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor, inf, log10

import numpy as np

from learner.data.examples import KNOWN, Column, Sets, Values
from learner.progress import log
from learner.rules.conditions import Between
from learner.rules.model import Model
from ontokit.tables.checks import Accept, stop_unless_accepted

_CHANCE = 0.001  # below this, a shortfall of filled rows is not put down to chance
_FAR_SHARE = 0.05  # a skewed column always has a few values beyond those of training
_FEW_ROWS = 10


@dataclass(frozen=True)
class Profile:
    """A column of the training table, rounded so that it gives away no patient's value."""

    filled: float = 0.9
    """The share of rows with a value, or with a code."""
    unplaced: float = 0.0
    """The share of codes that lie under no concept."""
    low: float | None = None
    high: float | None = None
    median: float = 0.0
    whole: bool = False
    fraction: bool = False
    """These two are those of `NumberFormat`."""
    guessed: bool = False
    """The first release kept no profile, so this one comes from the bounds in its rules."""

    def limits(self, widths: float = 1) -> tuple[float, float]:
        """Return the numbers beyond which a value is far outside the training range."""
        if self.low is None or self.high is None:
            return -inf, inf
        margin = widths * (self.high - self.low)
        lowest = self.low / 10 if self.low >= 0 and widths == 1 else -inf
        return max(self.low - margin, lowest), self.high + margin


def filled_share(column: Column) -> float:
    """Return the share of rows with a value, rounded down to a whole percent."""
    return floor(100 * _filled(column) / max(len(column.state), 1)) / 100


def number_profile(column: Values, percent: bool) -> Profile:
    """Return the profile of a numeric column. `percent` says that some cells had a % sign."""
    known = column.values[column.state == KNOWN]
    if not len(known) or known.min() == known.max():
        return Profile(filled_share(column))
    low, high = float(known.min()), float(known.max())
    digits = -floor(log10(high / 2 - low / 2))
    step = 10.0**-digits
    return Profile(
        filled_share(column),
        low=round(low // step * step, digits),
        high=round(-(-high // step) * step, digits),
        median=float(f"{np.median(known):.1g}"),
        whole=high >= 1000 and bool((known == known.round()).all()),
        fraction=low >= 0 and high <= 1 and not percent,
    )


def guessed_profile(model: Model, name: str) -> Profile:
    """Return a profile for a model saved without one: five times the range of its bounds."""
    ranges = [c for c in model.conditions() if isinstance(c, Between)]
    linears = [rule.linear for rule in model.rules if rule.linear]
    ends = [end for c in ranges if c.attribute == name for end in (c.low, c.high) if end]
    ends += [end for each in linears if each.attribute == name for end in (each.low, each.high)]
    if max(ends, default=0) <= 0:
        return Profile(guessed=True)
    return Profile(low=min(0, 5 * min(ends)), high=5 * max(ends), guessed=True)


@dataclass
class ColumnCounts:
    """The counts of one column of a later table, gathered over its chunks."""

    profile: Profile
    key: str | None = None
    """What joins the column's long table to the data."""
    counts: Counter[str] = field(default_factory=Counter)
    unplaced: Counter[str] = field(default_factory=Counter)
    example: float = 0.0

    def add(self, column: Column) -> None:
        self.counts.update(rows=len(column.state), filled=_filled(column))
        if isinstance(column, Sets) or self.profile.low is None:
            return
        numbers = column.values
        far, extreme = (
            numbers[(numbers < low) | (numbers > high)]
            for low, high in map(self.profile.limits, (1, 20))
        )
        small = np.count_nonzero(abs(numbers) < self.profile.median / 10)
        self.counts.update(far=len(far), extreme=len(extreme), small=int(small))
        self.example = max([self.example, *far[:1], *extreme[:1]], key=abs)

    def update(self, other: "ColumnCounts") -> None:
        self.counts.update(other.counts)
        self.unplaced.update(other.unplaced)
        self.example = max(self.example, other.example, key=abs)

    def warn(self, name: str) -> None:
        if message := self._empty(name) or self._far(name):
            log.warning(message)
        if cells := self.unplaced.total():
            commonest = [value for value, _ in self.unplaced.most_common()]
            as_in_training = cells <= 2 * self.profile.unplaced * self.counts["codes"]
            (log.info if as_in_training else log.warning)(
                f"Could not place {len(self.unplaced):,} of the values in {name} ({cells:,} "
                f"cells), so they count under no concept: {some(commonest)}."
            )

    def _empty(self, name: str) -> str | None:
        rows, filled, usual = self.counts["rows"], self.counts["filled"], self.profile.filled
        share = filled / max(rows, 1)
        if not rows or share > (usual - 0.02 if self.key else usual / 2):
            return None
        from scipy.special import bdtr

        if bdtr(filled, rows, usual) >= (_CHANCE if filled else 10 * _CHANCE):
            return None
        before = "" if self.profile.guessed else f", against {1 - usual:.0%} in training"
        empty = f"{rows - filled:,} of {rows:,} rows{before}"
        if self.key:
            return (
                f"The long table gives no {name} for {empty}. Check that it is whole, and that "
                f"both files write {self.key} alike."
            )
        return f"{name} is empty in {empty}. No condition on it can hold for them."

    def _far(self, name: str) -> str | None:
        profile, filled, far = self.profile, self.counts["filled"], self.counts["far"]
        if profile.guessed:
            odd, usual = filled > 2 and far > 0.9 * filled, "the bounds in the model's rules"
        else:
            odd = far > _FAR_SHARE * filled or self.counts["extreme"] > 0
            usual = f"the training range of about {profile.low or 0:g} to {profile.high or 0:g}"
        if odd:
            return (
                f"{far:,} of {filled:,} values of {name} lie far outside {usual}, such as "
                f"{self.example:g}. Check the unit, and any code for a missing value."
            )
        if self.counts["small"] == filled >= _FEW_ROWS:
            return (
                f"Every value of {name} is far below the training median of about "
                f"{profile.median:g}. Check the unit."
            )
        return None


@dataclass
class InputWarnings:
    """What a later table holds that training did not prepare for, gathered over its chunks."""

    tallies: dict[str, ColumnCounts] = field(default_factory=dict)
    unseen: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    doubts: set[str] = field(default_factory=set)
    faults: dict[str, str] = field(default_factory=dict)
    """A message for each check that failed, by its name."""

    def tally(self, name: str, profile: Profile | None, key: str | None = None) -> ColumnCounts:
        return self.tallies.setdefault(name, ColumnCounts(profile or Profile(filled=0), key))

    def update(self, other: "InputWarnings") -> None:
        self.doubts |= other.doubts
        self.faults |= other.faults
        for name, tally in other.tallies.items():
            self.tally(name, tally.profile, tally.key).update(tally)
        for name, values in other.unseen.items():
            self.unseen[name] |= values

    def warn(self, accept: Accept = None) -> None:
        """Stop at the first fault that is not accepted, and warn of the rest."""
        for check, message in self.faults.items():
            stop_unless_accepted(check, message, accept)
        for message in sorted(self.doubts):
            log.warning(message)
        for name, tally in self.tallies.items():
            tally.warn(name)
        for name, values in self.unseen.items():
            log.warning(
                f"Values of {name} that training never had meet no condition: "
                f"{some(sorted(values))}."
            )


def some(values: Sequence[str]) -> str:
    """Return the first few values as a list for a message."""
    more = f" and {len(values) - 8:,} more" if len(values) > 8 else ""
    return ", ".join(value[:40] for value in values[:8]) + more


def _filled(column: Column) -> int:
    if isinstance(column, Sets):
        return int(np.count_nonzero(np.diff(column.present.indptr)))
    return int(np.count_nonzero(column.state == KNOWN))
