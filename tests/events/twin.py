"""The cohort worked out patient by patient and day by day, with no SQL and no hierarchy.

A patient is a dict of birth, death, periods and events. An event is a day and a list of codes.
`has` is matched as a prefix.
"""

from datetime import timedelta
from itertools import pairwise


def naive_cohort(patients, design):
    return [row for key, own in patients.items() for row in _rows(key, own, design)]


def rows_of(table):
    """Return a cohort's table in the twin's form."""
    table = table.assign(index_date=table["index_date"].dt.date).astype(object)
    return table.where(table.notna(), None).to_dict("records")


def _rows(key, patient, design):
    index = design["index"]
    days = sorted({day for day, _ in _events(patient, index)})
    picked = {"first": days[:1], "last": days[-1:], "all": days}[index["pick"]]
    seen = _observed(patient, design.get("observation", {}).get("gap", 0)) if picked else set()
    for day in picked:
        if not seen.issuperset(_days(day, [-index.get("observed_before", 0), 0])):
            continue
        age = _age(patient["birth"], day)
        if "age" in index and (age is None or not index["age"][0] <= age <= index["age"][1]):
            continue
        if any(_within(patient, day, part) for part in design.get("exclude", {}).values()):
            continue
        row = {"patient": key, "index_date": day, "age": age}
        for name, part in design.get("history", {}).items():
            codes = {code for _, own in _within(patient, day, part) for code in own}
            row[name] = ";".join(sorted(c for c in codes if c.startswith(part.get("has", ""))))
        for name, part in design.get("count", {}).items():
            found = [when for when, _ in _within(patient, day, part)]
            row[name] = len(set(found) if part.get("per") == "day" else found)
        for name, part in design.get("outcome", {}).items():
            row[name] = _outcome(patient, day, part, seen)
        yield row


def _outcome(patient, day, part, seen):
    if any(when in seen for when, _ in _within(patient, day, part)):
        return "yes"
    for when in _days(day, part["days"]):
        if when not in seen:
            return ""
        if when == patient["death"]:
            break
    return "no"


def _events(patient, part):
    events = [(patient["death"], [])] if part["events"] == "death" else patient["events"]
    return [
        (day, codes)
        for day, codes in events
        if day and ("has" not in part or any(code.startswith(part["has"]) for code in codes))
    ]


def _within(patient, day, part):
    low, high = part["days"]
    return [event for event in _events(patient, part) if low <= (event[0] - day).days <= high]


def _days(day, span):
    return [day + timedelta(offset) for offset in range(span[0], span[1] + 1)]


def _observed(patient, gap):
    days = {d for start, end in patient["periods"] for d in _days(start, [0, (end - start).days])}
    days = sorted(day for day in days if not patient["death"] or day <= patient["death"])
    seen = set(days)
    for before, after in pairwise(days):
        if 1 < (after - before).days <= gap + 1:
            seen.update(_days(before, [0, (after - before).days]))
    return seen


def _age(birth, day):
    if birth is None or birth > day:
        return None
    return day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
