"""The forms that every figure takes, so that masking, text and pages need not know it by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from math import floor, log10
from statistics import fmean
from typing import Annotated, Any, Self, TypeVar

from learner.rules.notation import percent

MASKED = "masked"
NO_FIGURE = "n/a"

_T = TypeVar("_T")
Exact = Annotated[_T, "exact"]
"""A field that says nothing of patients, which masking leaves as it is."""
Private = Annotated[_T, "private"]
"""A field that rounding cannot protect. Masking resets it to its default."""


class Count(int):
    """A number of rows, which also knows how many patients they belong to, and their weight."""

    patients: int
    weight: float

    def __new__(cls, rows: int, patients: int | None = None, weight: float | None = None) -> Self:
        count = super().__new__(cls, rows)
        count.patients = int(rows if patients is None else patients)
        count.weight = float(rows if weight is None else weight)
        return count


@dataclass(frozen=True)
class Metric:
    """A figure with its 95% interval."""

    name: str
    """Its key in metrics.json."""
    title: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None
    """Why there is no estimate, or no interval."""
    counts: tuple[Count, ...] = ()
    """The groups of rows that it rests on. It is masked if one has few patients."""
    is_ratio: bool = False
    """Whether it is the first count over the mean of the others, but for weights and censoring."""
    is_percent: bool = False
    guide: str = ""
    """How to read it, in a few words. The terminal shows the metrics that have one."""
    in_subgroups: bool = False
    """Whether the table of subgroups shows it."""
    digits: int = 3
    decimals: int = 3
    """It is shown to this many significant digits, but at most this many decimals."""

    def number(self, value: float | None, sign: str = "") -> str:
        """Return one of its numbers as text."""
        if value is None:
            return MASKED if self.note == MASKED else NO_FIGURE
        if self.is_percent:
            return percent(value)
        places = self.digits - 1 - floor(log10(abs(value))) if 0 < abs(value) != 1 else self.digits
        return f"{round(value, places):{sign}z,.{min(max(places, 0), self.decimals)}f}"

    def text(self, sign: str = "") -> str:
        """Return the estimate with its interval, or with the reason that one is missing."""
        estimate, low, high = (self.number(x, sign) for x in (self.estimate, self.low, self.high))
        if self.low is not None:
            return f"{estimate} ({low} to {high})"
        if self.note in (None, MASKED):
            return estimate
        return f"{estimate} ({'no interval: ' * (self.estimate is not None)}{self.note})"

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("estimate", "low", "high", "note")}


@dataclass(frozen=True)
class Observed:
    """Some rows, and the outcome's risk or mean among them. A count that is masked is None."""

    rows: Count | None
    level: Metric
    p: Count | None = None
    n: Count | None = None
    """The rows with and without the event. A number has neither."""

    @property
    def risk(self) -> float | None:
        return self.level.estimate

    @property
    def low(self) -> float | None:
        return self.level.low

    @property
    def high(self) -> float | None:
        return self.level.high

    @property
    def has_events(self) -> bool:
        return self.level.name == "risk"

    def to_json(self) -> dict[str, Any]:
        events = {"p": self.p, "n": self.n} if self.has_events else {}
        level = {self.level.name: self.level.estimate, "low": self.low, "high": self.high}
        return events | {"rows": self.rows} | level


@dataclass(frozen=True)
class Measured:
    """Metrics by name. Each also reads as attributes, as in `auc`, `auc_low` and `auc_high`."""

    metrics: Mapping[str, Metric]

    def __getattr__(self, name: str) -> Any:
        figures = self._flat() if "metrics" in vars(self) else {}
        if name not in figures:
            raise AttributeError(f"{type(self).__name__} has no figure {name!r}")
        return figures[name]

    def to_json(self) -> dict[str, Any]:
        own = (each for each in fields(self) if each.name != "metrics")
        return self._flat() | {each.name: getattr(self, each.name) for each in own}

    def _flat(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for name, each in self.metrics.items():
            figures |= {name: each.estimate, f"{name}_low": each.low, f"{name}_high": each.high}
        noted = (each for each in self.metrics.values() if each.note)
        notes = {each.name + "_low" * (each.estimate is not None): each.note for each in noted}
        return figures | {"notes": notes}


def by_name(metrics: Iterable[Metric]) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}


def ratio(name: str, title: str, part: Count, *wholes: Count) -> Metric:
    """Return the metric `part` / whole, by weight. Several `wholes` are averaged, as for F1."""
    whole = fmean(each.weight for each in wholes)
    share = part.weight / whole if whole else None
    return Metric(name, title, share, counts=(part, *wholes), is_ratio=True)


def as_json(value: Any) -> Any:
    """Return figures as dictionaries, lists and plain numbers."""
    if hasattr(value, "to_json"):
        return as_json(value.to_json())
    if is_dataclass(value):
        return {each.name: as_json(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(as_json, value)]
    return int(value) if isinstance(value, Count) else value
