"""The cohort worked out patient by patient and day by day, with no SQL and no hierarchy.

A patient is a dict of birth, death, periods and rows. `has` is matched as a prefix.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from typing import NamedTuple


class Row(NamedTuple):
    start: date | None
    end: date | None
    codes: list[str]
    ward: str = ""


class Event(NamedTuple):
    first: date
    last: date
    rows: list[Row]


def rows_of(table):
    """Return a cohort's table in the twin's form."""
    table = table.assign(index_date=table["index_date"].dt.date).astype(object)
    return table.where(table.notna(), None).to_dict("records")


@dataclass
class Twin:
    design: dict
    joins: str | None = None
    """Which rows form episodes: "all", those that a section has "selected", or none."""

    def cohort(self, patients):
        return [row for key, own in patients.items() for row in self._rows(key, own)]

    def _rows(self, key, patient):
        design, index = self.design, self.design["index"]
        gap = design.get("observation", {}).get("gap", 0)
        for day, own in self._picked(patient):
            seen = _observed(tuple(map(tuple, patient["periods"])), patient["death"], gap)
            age = _age(patient["birth"], day)
            found = {
                (kind, name): self._within(patient, day, own, part)
                for kind in ("require", "exclude", "history", "count")
                for name, part in design.get(kind, {}).items()
            }
            if (
                not seen.issuperset(_days(day, [-index.get("observed_before", 0), 0]))
                or ("age" in index and age not in range(index["age"][0], index["age"][1] + 1))
                or any(found["exclude", name] for name in design.get("exclude", {}))
                or any(
                    len(found["require", name]) < part["at_least"]
                    for name, part in design.get("require", {}).items()
                )
            ):
                continue
            row = {"patient": key, "index_date": day, "age": age}
            if "keep" in index:
                row["ward"] = self._ward([each for event in own for each in event.rows])
            for name, part in design.get("history", {}).items():
                codes = {c for event in found["history", name] for r in event.rows for c in r.codes}
                row[name] = ";".join(sorted(c for c in codes if c.startswith(part.get("has", ""))))
            for name, part in design.get("count", {}).items():
                days = [event.first for event in found["count", name]]
                row[name] = len(set(days) if part.get("per") == "day" else days)
            for name, part in design.get("outcome", {}).items():
                answer = self._outcome(patient, day, own, part, seen)
                row |= zip([name, f"{name}_days", f"{name}_status"], answer, strict=True)
            yield row

    @property
    def _at_end(self):
        return self.joins and self.design["index"].get("at", "end") == "end"

    def _picked(self, patient):
        """Return each index date with its events."""
        index, by_day = self.design["index"], {}
        for event in self._events(patient, index["events"], index.get("has")):
            by_day.setdefault(event.last if self._at_end else event.first, []).append(event)
        days, picked = sorted(by_day), []
        for day in {"first": days[:1], "last": days[-1:], "all": days}[index["pick"]]:
            if self._at_end and not all(map(_has_end, by_day[day][0].rows)):
                continue
            if not picked or (day - picked[-1][0]).days >= index.get("washout", 0):
                picked.append((day, by_day[day]))
        return picked

    def _ward(self, rows):
        if self._at_end:
            last = max((row.end, row.start) for row in rows)
            return min(row.ward for row in rows if (row.end, row.start) == last)
        ends = [row.end if self.joins and _has_end(row) else date.max for row in rows]
        return min((row.start, end, row.ward) for row, end in zip(rows, ends, strict=True))[2]

    def _events(self, patient, name, has):
        if name == "death":
            return [Event(patient["death"], patient["death"], [])] * bool(patient["death"])

        def selected(row):
            return has is None or any(code.startswith(has) for code in row.codes)

        rows = [r for r in patient["rows"] if r.start and (self.joins != "selected" or selected(r))]
        events = []
        for row in sorted(rows, key=lambda row: row.start):
            last = row.end if self.joins and _has_end(row) else row.start
            if self.joins and events and row.start <= events[-1].last:
                first, reach, earlier = events.pop()
                events.append(Event(first, max(reach, last), [*earlier, row]))
            else:
                events.append(Event(row.start, last, [row]))
        return [event for event in events if any(map(selected, event.rows))]

    def _within(self, patient, day, own, part):
        def offset(event):
            is_index = own[0].first <= event.first <= own[0].last
            moved = is_index and self.design["index"].get("as_day_0")
            return 0 if moved else (event.first - day).days

        low, high = part["days"]
        events = self._events(patient, part["events"], part.get("has"))
        return [event for event in events if low <= offset(event) <= high]

    def _outcome(self, patient, day, own, part, seen):
        low, high = part["days"]
        names = [part["events"]] if isinstance(part["events"], str) else part["events"]
        starts = {
            event.first
            for name in names
            for event in self._events(patient, name, part.get("has"))
            if name == "death" or (event.first > own[0].last if self.joins else event not in own)
        }
        for offset, when in enumerate(_days(day, [0, high])):
            if when not in seen:
                return "", offset - 1, "censored"
            died = when == patient["death"]
            if (offset >= low and when in starts) or (died and low == 1 and "death" in names):
                return "yes", offset, "event"
            if died:
                return "no", offset, "death"
        return "no", high, "censored"


def _has_end(row):
    return row.end is not None and row.end >= row.start


def _days(day, span):
    return [day + timedelta(offset) for offset in range(span[0], span[1] + 1)]


@cache
def _observed(periods, death, gap):
    days = {d for start, end in periods for d in _days(start, [0, (end - start).days])}
    days = sorted(day for day in days if not death or day <= death)
    seen = set(days)
    for before, after in pairwise(days):
        if 1 < (after - before).days <= gap + 1:
            seen.update(_days(before, [0, (after - before).days]))
    if days and death and (death - days[-1]).days <= 31:
        seen.update(_days(days[-1], [0, (death - days[-1]).days]))
    return seen


def _age(birth, day):
    if birth is None or birth > day:
        return None
    return day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
