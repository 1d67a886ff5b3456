"""What a column was like in training, and how a later table differs from that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor, inf, log10
from typing import NamedTuple

import numpy as np

from learner.data.examples import KNOWN, Column, Sets, Values
from learner.progress import log
from learner.rules.conditions import Between
from learner.rules.model import Model
from ontokit.dataset.missing_codes import GAP, is_missing_code, listed_codes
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
    may_be_empty: bool = False
    """A later table may rightly have no value here, as a graph may lack a path."""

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
    """Guess a column's profile for a model saved without one: 5 times its rules' bounds."""
    ranges = [c for c in model.conditions() if isinstance(c, Between)]
    linears = [rule.linear for rule in model.rules if rule.linear]
    ends = [end for c in ranges if c.attribute == name for end in (c.low, c.high) if end]
    ends += [end for each in linears if each.attribute == name for end in (each.low, each.high)]
    if max(ends, default=0) <= 0:
        return Profile(guessed=True)
    return Profile(low=min(0, 5 * min(ends)), high=5 * max(ends), guessed=True)


class Finding(NamedTuple):
    message: str
    check: str | None
    """The check that stops the run, or None if the difference is only worth a warning."""


@dataclass
class ColumnCounts:
    """The counts of one column of a later table, gathered over its chunks."""

    profile: Profile
    key: str | None = None
    """What joins the column's long table to the data."""
    counts: Counter[str] = field(default_factory=Counter)
    unplaced: Counter[str] = field(default_factory=Counter)
    unseen: set[str] = field(default_factory=set)
    """Some of the categories that training never had."""
    codes: set[float] = field(default_factory=set)
    """Numbers such as -9 and 999 that lie outside the training range."""
    later: set[str] = field(default_factory=set)
    """The codes that count under a heading, since the model's edition lacks them."""
    example: float = 0.0

    def add(self, column: Column, unseen: Sequence[str] = ()) -> None:
        """Count a chunk of the column, which holds these `unseen` categories."""
        self.counts.update(rows=len(column.state), filled=_filled(column))
        if isinstance(column, Sets):
            return
        numbers, profile = column.values, self.profile
        if unseen:
            self.unseen.update(unseen[:100])
            self.counts["unseen"] += int(np.count_nonzero(numbers == -1))
        if profile.low is None or profile.high is None:
            return
        far, extreme = (
            numbers[(numbers < low) | (numbers > high)]
            for low, high in map(profile.limits, (1, 20))
        )
        small = numbers[abs(numbers) < profile.median / 10]
        fractions = int(np.count_nonzero((small > 0) & (small < 1)))
        self.counts.update(
            far=len(far), extreme=len(extreme), small=len(small), fractions=fractions
        )
        self.example = max([self.example, *far[:1], *extreme[:1]], key=abs)
        for outside in (far[(far < 0) & (profile.low >= 0)], far[far > GAP * abs(profile.high)]):
            if all(map(is_missing_code, distinct := np.unique(outside).tolist())):
                self.codes.update(distinct)

    def update(self, other: "ColumnCounts") -> None:
        self.counts.update(other.counts)
        self.unplaced.update(other.unplaced)
        self.unseen |= other.unseen
        self.codes |= other.codes
        self.later |= other.later
        self.example = max(self.example, other.example, key=abs)

    def findings(self, name: str) -> list[Finding]:
        """Return the ways in which the column differs from training."""
        found = [self._empty(name), self._coded(name) or self._far(name), self._unseen(name)]
        return list(filter(None, found))

    def report_unplaced(self, name: str) -> None:
        if self.later:
            log.warning(
                f"{len(self.later):,} of the codes in {name} are not in the model's edition, and "
                f"count under their headings: {some(sorted(self.later))}."
            )
        if cells := self.unplaced.total():
            commonest = [value for value, _ in self.unplaced.most_common()]
            as_in_training = cells <= 2 * self.profile.unplaced * self.counts["codes"]
            (log.info if as_in_training else log.warning)(
                f"Could not place {len(self.unplaced):,} of the values in {name} ({cells:,} "
                f"cells), so they count under no concept: {some(commonest)}."
            )

    def _empty(self, name: str) -> Finding | None:
        rows, filled, usual = self.counts["rows"], self.counts["filled"], self.profile.filled
        share = filled / max(rows, 1)
        if not rows or share > (usual - 0.02 if self.key else usual / 2):
            return None
        from scipy.special import bdtr

        if bdtr(filled, rows, usual) >= (_CHANCE if filled else 10 * _CHANCE):
            return None
        before = "" if self.profile.guessed else f", against {1 - usual:.0%} in training"
        empty, many = f"{rows - filled:,} of {rows:,} rows{before}", rows - filled >= _FEW_ROWS
        if self.key:
            return Finding(
                f"The long table gives no {name} for {empty}. Check that it is whole, and that "
                f"both files write {self.key} alike.",
                "partial-join" if many and (share <= usual / 2 or usual >= 0.99) else None,
            )
        return Finding(
            f"{name} is empty in {empty}, so no condition on it can hold for them. Check that "
            "the column was exported whole.",
            "empty-column"
            if many and share <= usual / 10 and not self.profile.may_be_empty
            else None,
        )

    def _coded(self, name: str) -> Finding | None:
        if not self.codes or self.profile.guessed:
            return None
        return Finding(
            f"{name} holds {listed_codes({name: self.codes})}, far outside {self._range()}. If "
            "that is a code for a missing value, empty those cells.",
            "missing-codes",
        )

    def _far(self, name: str) -> Finding | None:
        profile, counts = self.profile, self.counts
        filled, far = counts["filled"], counts["far"]
        if profile.guessed:
            is_odd = filled > 2 and far > 0.9 * filled
        else:
            is_odd = far > _FAR_SHARE * filled or counts["extreme"] > 0
        if is_odd:
            most = 2 * (far if filled >= _FEW_ROWS else counts["extreme"]) > filled
            return Finding(
                f"{far:,} of {filled:,} values of {name} lie far outside {self._range()}, such as "
                f"{self.example:g}. Give them in the unit of training, and empty any code for a "
                "missing value.",
                "out-of-range" if most and not profile.guessed else None,
            )
        if counts["small"] == filled >= _FEW_ROWS:
            return Finding(
                f"Every value of {name} is far below the training median of about "
                f"{profile.median:g}. Give them in the unit of training.",
                "out-of-range" if 2 * counts["fractions"] > filled else None,
            )
        return None

    def _unseen(self, name: str) -> Finding | None:
        if not self.unseen:
            return None
        filled, unseen = self.counts["filled"], self.counts["unseen"]
        return Finding(
            f"Values of {name} that training never had meet no condition: "
            f"{some(sorted(self.unseen))} ({unseen:,} of {filled:,} rows). If they are training's "
            "values spelt otherwise, spell them as there.",
            "new-categories" if filled >= _FEW_ROWS and 4 * unseen > filled else None,
        )

    def _range(self) -> str:
        if self.profile.guessed:
            return "the bounds in the model's rules"
        return f"the training range of about {self.profile.low:g} to {self.profile.high:g}"


@dataclass
class InputWarnings:
    """How a later table differs from the training table, gathered over its chunks."""

    tallies: dict[str, ColumnCounts] = field(default_factory=dict)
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

    def warn(self, accept: Accept = None) -> None:
        """Stop at the first failed check that is not accepted, and warn of lesser differences."""
        findings = [Finding(message, check) for check, message in self.faults.items()]
        findings += [Finding(message, None) for message in sorted(self.doubts)]
        findings += [each for name, tally in self.tallies.items() for each in tally.findings(name)]
        for message, check in sorted(findings, key=lambda each: each.check is None):
            if check:
                stop_unless_accepted(check, message, accept)
            else:
                log.warning(message)
        for name, tally in self.tallies.items():
            tally.report_unplaced(name)


def some(values: Sequence[str]) -> str:
    """Return the first few values as a list for a message."""
    more = f" and {len(values) - 8:,} more" if len(values) > 8 else ""
    return ", ".join(value[:40] for value in values[:8]) + more


def _filled(column: Column) -> int:
    if isinstance(column, Sets):
        return int(np.count_nonzero(np.diff(column.present.indptr)))
    return int(np.count_nonzero(column.state == KNOWN))
