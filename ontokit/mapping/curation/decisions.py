"""Carry curators' decisions from an earlier mapping into a fresh one."""

from learner.errors import InputError
from learner.progress import log
from ontokit.mapping import flags
from ontokit.mapping.cuis import heirs_of
from ontokit.mapping.curation.choices import Choices
from ontokit.mapping.entries import Entry, MappedConcept, distinct
from ontokit.mapping.spreadsheets import as_number
from ontokit.mapping.systems import normalise
from ontokit.mirror import Mirror

_MOST_WARNINGS = 5


def with_decisions(mirror: Mirror, fresh: list[Entry], earlier: list[Entry]) -> list[Entry]:
    """Return one group's fresh entries of one system, with the earlier decisions and notes.

    A decision on a value that the data no longer holds is kept, with a count of 0.
    """
    group, system = fresh[0].group, fresh[0].system
    entries = {entry.value: entry for entry in fresh}
    curated = []
    for row in _with_restored_values(earlier, fresh):
        row = row._replace(group=group, system=system, exact=True)
        if row.is_curated:
            curated.append(row)
        elif row.value in entries and (row.comment or row.extra):
            entries[row.value] = entries[row.value]._replace(comment=row.comment, extra=row.extra)

    choices = Choices(mirror, system, (t for row in curated for t in row.targets))
    alike: dict[str, list[Entry]] = {}
    for entry in fresh:
        alike.setdefault(normalise(system, entry.value), []).append(entry)
    own = {row.value for row in curated}
    kept: dict[str, Entry] = {}
    warnings: list[str] = []
    for row in curated:
        # 486- is read as 486 is, so a decision on one is a decision on both.
        spellings = alike.get(normalise(system, row.value), [])
        absent = [] if row.value in entries else [row._replace(cells=0)]
        for entry in absent + [t for t in spellings if t.value == row.value or t.value not in own]:
            decided = _checked(mirror, row, entry, choices, warnings)
            if _meaning(kept.setdefault(entry.value, decided)) != _meaning(decided):
                raise InputError(
                    f"The mapping has two rows for {entry.value!r} in {group} that disagree. "
                    "Remove one."
                )
    warnings = list(dict.fromkeys(warnings))
    for warning in warnings[:_MOST_WARNINGS]:
        log.warning(warning)
    if len(warnings) > _MOST_WARNINGS:
        log.warning(f"The same goes for {len(warnings) - _MOST_WARNINGS:,} more values.")
    return list((entries | kept).values())


def _meaning(entry: Entry) -> tuple[bool, list[tuple[str, ...]]]:
    return entry.status == "rejected", [target[:3] for target in entry.targets]


def _with_restored_values(earlier: list[Entry], fresh: list[Entry]) -> list[Entry]:
    """Return the rows with the zeros that a spreadsheet stripped, where no record has them."""
    rows = [row for row in earlier if row.exact]
    if len(rows) == len(earlier):
        return rows
    taken = {row.value for row in rows}
    by_number: dict[str, list[Entry]] = {}
    for entry in fresh:
        by_number.setdefault(as_number(entry.value), []).append(entry)
    edits = []
    for row in (row for row in earlier if not row.exact):
        matches = by_number.get(as_number(row.value), [])
        same = next((p for p in matches if p.value not in taken and _restates(row, p)), None)
        if same:
            taken.add(same.value)
            rows.append(same._replace(comment=row.comment, extra=row.extra))
        else:
            edits.append((row, matches))
    for row, matches in edits:
        values = [match.value for match in matches if match.value not in taken]
        if row.value != as_number(row.value) and not row.value.endswith(".0"):
            values = []  # it has zeros that a spreadsheet would have stripped
        if row.is_curated and len(values) > 1 and row.value not in values:
            raise InputError(
                f"The mapping's row for {row.value!r} may be about {' or '.join(values)}. "
                "Write its value as the data does."
            )
        rows.append(row._replace(value=values[0]) if len(values) == 1 else row)
    return rows


def _restates(row: Entry, entry: Entry) -> bool:
    """Return whether a row with no record equals the fresh entry, and so is no edit."""
    if row.status != entry.status or len(row.targets) != len(entry.targets):
        return False
    return all(
        typed.cui in ("", found.cui) and as_number(typed.code) in ("", as_number(found.code))
        for typed, found in zip(row.targets, entry.targets, strict=True)
    )


def _checked(
    mirror: Mirror, row: Entry, fresh: Entry, choices: Choices, warnings: list[str]
) -> Entry:
    """Return the decision in `row`, on the value of `fresh`, as this mirror has it."""
    reasons = tuple(flag for flag in fresh.flags if flag in flags.DOUBTS)
    held = tuple(flag for flag in row.flags if flag in (flags.STALE, flags.EDITED))
    entry = row._replace(
        value=fresh.value,
        cells=fresh.cells,
        status="approved" if row.status == "mapped" else row.status,
        flags=tuple(dict.fromkeys(held + reasons)) if row.is_doubtful else reasons,
        candidates=fresh.candidates or fresh.targets,
    )
    if row.status == "rejected":
        return entry._replace(targets=())
    found = [_current(target, row, fresh, choices, warnings) for target in row.targets]
    lost = [old for old, new in zip(row.targets, found, strict=True) if new is None]
    if not lost:
        return entry._replace(targets=distinct(filter(None, found)))
    named = ", ".join(target.code or target.cui for target in lost)
    warnings.append(
        f"The mapping reads {row.value!r} as {named}, which is not one code or concept of this "
        "mirror. It is flagged for review."
    )
    merged, heirs = heirs_of(mirror, [lost[0].cui]).get(lost[0].cui, ((), ()))
    return entry._replace(
        status="flagged",
        targets=merged if len(found) == 1 else (),
        flags=(flags.STALE, *([flags.RETIRED] if heirs else []), *reasons),
        candidates=distinct([*filter(None, found), *heirs, *entry.candidates]),
        comment=f"{row.comment} (was {row.status} as {named})".strip(),
    )


def _current(
    target: MappedConcept, row: Entry, fresh: Entry, choices: Choices, warnings: list[str]
) -> MappedConcept | None:
    if agreed := choices.by_both(target):
        return agreed
    concept = choices.by_concept(target)
    # In a row with no record, take the cell that differs from the fresh entry as the edit.
    same_code = any(as_number(t.code) == as_number(target.code) for t in fresh.targets)
    if concept and (not target.code or (same_code and not row.decided)):
        offered = fresh.targets + fresh.candidates
        return concept if row.decided else choices.with_code(concept, offered)
    coded = choices.by_code(target)
    if coded and target.cui and all(t.cui != target.cui for t in fresh.targets if fresh.cells):
        warnings.append(
            f"The mapping gives {row.value!r} the CUI {target.cui}, which this mirror does not "
            f"give the code {coded.code}. The code is used."
        )
    return coded
