"""The groups of rows whose counts have been shown, so that no two give a small count away."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from operator import sub

from learner.rules.conditions import Conjunction
from ontokit.disclosure.small_cells import SmallCells

Counts = tuple[int, ...]
"""A group's rows in each class that has rules and then, if only one has, in the rest."""
Nested = Callable[[Conjunction, Conjunction], bool]


class Ledger:
    """A reader can subtract one group from another that holds it, and both from the total.

    A group is judged by its rows in every class, whichever of them are shown: two rules of
    different classes on one premise would give away a third class. Offer the most valuable first.
    """

    def __init__(
        self,
        small: SmallCells,
        totals: Mapping[str, tuple[int, int]],
        nested: Nested = lambda *_: True,
        untested: Collection[str] = (),
    ) -> None:
        """`totals` are the positives and negatives of each class that has rules.

        A group with no premise, such as the rows above a risk, depends on no `untested` column.
        """
        self._untested = untested
        self._small, self._nested, self._labels = small, nested, list(totals)
        pairs = list(totals.values())
        whole = pairs[0] if len(pairs) == 1 else tuple(p for p, _ in pairs)
        self._open = small.shown_parts(whole)
        self._totals = self._pooled(whole)
        self._entered: dict[tuple[int, int], list[tuple[Counts, Conjunction | None]]] = defaultdict(
            list
        )

    def shows(self, label: str) -> bool:
        """Say whether a class's total may be shown. If not, no count of it may be."""
        return self._open[self._labels.index(label)] and not self._small.among(*self._totals)

    def counts(self, label: str, p: int, n: int, by_class: Counts = ()) -> Counts:
        """With two classes p and n say all. With more, a group without `by_class` is not known."""
        if len(self._labels) > 2:
            return by_class
        return (p, n) if label == self._labels[0] else (n, p)

    def admits(self, counts: Counts, premise: Conjunction | None = None) -> bool:
        """Enter a group if it may be shown. One with no premise could lie within any other."""
        if not self._small:
            return True
        if not counts:
            return False
        own = self._pooled(counts)
        rest = tuple(map(sub, self._totals, own))
        if self._small.among(*own, *rest):
            return False
        for _, theirs in self._near(own):
            if self._may_be(self._nested, premise, theirs):
                return False
        for other, theirs in self._near(rest):
            # Two groups that share no row leave the total less both.
            if all(a <= b for a, b in zip(other, rest, strict=True)) and self._may_be(
                _may_be_apart, premise, theirs
            ):
                return False
        self.enter(counts, premise)
        return True

    def enter(self, counts: Counts, premise: Conjunction | None) -> None:
        for place in enumerate(own := self._pooled(counts)):
            self._entered[place].append((own, premise))

    def leading_parts(self, parts: Sequence[Counts], whole: Counts | None = None) -> int:
        """Return how many parts may be shown. If they share no row, the rest is a count too."""
        rest = self._totals if whole is None else self._pooled(whole)
        rests = [rest := tuple(map(sub, rest, self._pooled(part))) for part in parts if self._small]
        kept = len(parts)
        while rests and kept and min(rests[kept - 1]) >= 0 and self._small.among(*rests[kept - 1]):
            kept -= 1
        return kept

    def _may_be(self, related: Nested, one: Conjunction | None, other: Conjunction | None) -> bool:
        if one is not None and other is not None:
            return related(one, other)
        return not any(condition.attribute in self._untested for condition in one or other or ())

    def _pooled(self, counts: Counts) -> Counts:
        """The classes whose totals are masked can be known only together."""
        pairs = list(zip(counts, self._open, strict=True))
        return (*(c for c, shown in pairs if shown), sum(c for c, shown in pairs if not shown))

    def _near(self, counts: Counts) -> list[tuple[Counts, Conjunction | None]]:
        """Return the groups that could hold these counts or lie within them, with a small gap."""
        gaps = [sign * gap for gap in range(1, self._small.least) for sign in (-1, 1)]
        found = (
            entry
            for place, count in enumerate(counts)
            for gap in gaps
            for entry in self._entered.get((place, count + gap), ())
        )
        return [
            (other, premise)
            for other, premise in found
            if not min(gap := [*map(sub, other, counts)]) < 0 < max(gap)
        ]


def _may_be_apart(one: Conjunction, other: Conjunction) -> bool:
    """Only conditions on the same attribute can tell a reader that two groups share no row."""
    return not {c.attribute for c in one}.isdisjoint(c.attribute for c in other)
