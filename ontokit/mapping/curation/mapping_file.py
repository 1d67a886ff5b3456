"""The mapping as a table that people can edit.

A spreadsheet turns 038.9 into 38.9 and 428.0 into 428, so each row has a `record` of what was
written. It restores the value, and tells a person's edit from a spreadsheet's damage.
"""

import json
import re
from itertools import zip_longest
from typing import NamedTuple

import pandas as pd

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping import flags
from ontokit.mapping.entries import STATUSES, Entry, MappedConcept, Mapping, Status
from ontokit.mapping.spreadsheets import NUMBER, is_date_or_number
from ontokit.mapping.systems.icd import category_of
from ontokit.mirror import code_node, split_node, system_named
from ontokit.tables import read_table, unescape, write_table
from ontokit.tables.values import cell_text

FORMAT = 1
MAX_ROWS = 500_000
COLUMNS = [
    *("value", "system", "code", "cui", "name", "status", "flags", "candidates", "count"),
    *("proposal", "group", "curator", "decided", "comment", "release", "record"),
]

_CANDIDATE = re.compile(r"(?:([a-z][^:\s]*):(.+?) )?\[(\S*)\] ?(.*)", re.DOTALL)

Row = dict[str, str]


class _Record(NamedTuple):
    value: str
    status: str
    code: str
    proposal: str
    targets: tuple[MappedConcept, ...]
    source: str


def write_mapping(mapping: Mapping, path: PathLike) -> None:
    """Write a mapping as CSV, or as TSV, Excel or Parquet if the name ends so."""
    release = "; ".join(f"{sab}={release}" for sab, release in sorted(mapping.sources.items()))
    extras = list(dict.fromkeys(name for entry in mapping.entries for name, _ in entry.extra))
    rows = [
        [*_cells(entry, release), *(dict(entry.extra).get(name, "") for name in extras)]
        for entry in mapping.entries
    ]
    write_table(pd.DataFrame(rows, columns=COLUMNS + extras), path)


def _cells(entry: Entry, release: str) -> list[str | int]:
    code, proposal = _code_cells(entry.system, entry.status, entry.targets)
    record = [FORMAT, entry.value, entry.status, [target[:3] for target in entry.targets]]
    record += [entry.source] * bool(entry.source)
    return [
        *(entry.value, entry.system, code),
        "|".join(target.cui for target in entry.targets),
        "|".join(target.name.replace("|", "/") for target in entry.targets),
        *(entry.status, "; ".join(entry.flags)),
        " | ".join(map(_candidate_text, entry.candidates)),
        *(entry.cells, proposal, entry.group, entry.curator, entry.decided, entry.comment, release),
        json.dumps(record, separators=(",", ":")) if entry.exact else "",
    ]


def _code_cells(system: str, status: str, targets: tuple[MappedConcept, ...]) -> tuple[str, str]:
    """Return `code`, which only ever holds a sure code, and `proposal`."""
    text = "|".join(
        category_of(target.code)
        if system == "text" or target.system in (system, "")
        else code_node(target.system, target.code)
        for target in targets
        if target.code
    )
    return ("", text) if status == "flagged" else (text, "")


def _candidate_text(target: MappedConcept) -> str:
    node = f"{code_node(target.system, target.code)} " if target.code else ""
    return f"{node}[{target.cui}] {target.name.replace('|', '/')}"


def read_mapping(path: PathLike) -> Mapping:
    """Read a mapping, with any edits to its `code`, `cui` and `status` as decisions.

    An edited target is taken as it was typed. Mapping again checks it against the mirror.
    """
    table = read_table(path)
    if len(table) > MAX_ROWS:
        raise InputError(f"{path} has {len(table):,} rows, and a mapping may have {MAX_ROWS:,}.")
    names = [str(n).lower() if str(n).lower() in COLUMNS else str(n) for n in table.columns]
    if "value" not in names or not {"code", "cui"} & set(names):
        raise InputError(
            f"{path} is not a mapping: it needs a column named value, and code or cui. "
            "Make one with: ontokit map FILE"
        )
    columns = [[unescape(cell_text(cell)) for cell in table[name].tolist()] for name in table]
    blank = dict.fromkeys(COLUMNS, "")
    rows = [blank | dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]
    records = [_record(row, path) for row in rows]
    intact = {
        _ending(written)
        for row, record in zip(rows, records, strict=True)
        if record
        for cell, written in [(row["code"], record.code), (row["proposal"], record.proposal)]
        if cell == written and NUMBER.fullmatch(written)
    }
    entries = [
        _entry(row, record, intact, path)
        for row, record in zip(rows, records, strict=True)
        if row["value"] or record
    ]
    releases = (part.partition("=") for row in rows[:1] for part in row["release"].split("; "))
    return Mapping(tuple(entries), {sab: release for sab, _, release in releases if sab})


def _record(row: Row, path: PathLike) -> _Record | None:
    """Return what ontokit wrote in this row, or None for a row that a person added or copied."""
    if not row["record"]:
        return None
    try:
        version, value, status, triples, *source = json.loads(row["record"])
        newer = version > FORMAT
        names = row["name"].split("|")[: len(triples)]
        targets = tuple(
            MappedConcept._make([*map(str, triple), name])
            for triple, name in zip_longest(triples, names, fillvalue="")
        )
        same = _is_same_value(row["value"], value)
    except (AttributeError, RecursionError, TypeError, ValueError):
        raise InputError(
            f"In {path}, the record of {row['value']!r} is damaged. Empty that cell."
        ) from None
    if newer:
        raise InputError(f"{path} was written by a newer ontokit. Upgrade ontokit.")
    cells = _code_cells(row["system"], status, targets)
    return _Record(value, status, *cells, targets, "".join(map(str, source[:1]))) if same else None


def _is_same_value(cell: str, written: str) -> bool:
    """Return whether a spreadsheet or a change of encoding could turn `written` into `cell`."""
    if cell == written or not cell or not written.isascii() or is_date_or_number(cell):
        return True
    digits = [re.sub(r"[\W_]", "", text).strip("0").upper() for text in (cell, written)]
    return digits[0] == digits[1] or is_date_or_number(written) or written[:1] in "=+-@"


def _ending(number: str) -> str:
    """Return the pattern of a number's decimals: ".10" for both 250.60 and 038.40."""
    return re.sub("[1-9]", "1", "".join(number.partition(".")[1:]))


def _is_edit(cell: str, written: str, intact: set[str]) -> bool:
    """Return whether a person, and not a spreadsheet, changed a code.

    `intact` holds the `_ending` of each code that the spreadsheet left as it was.
    """
    if cell.replace(",", ".").lstrip("0") == written.lstrip("0"):
        return False
    if not NUMBER.fullmatch(written):
        return True
    if NUMBER.fullmatch(cell) and float(cell.replace(",", ".")) == float(written):
        return _ending(written) in intact
    return not is_date_or_number(cell)


def _entry(row: Row, record: _Record | None, intact: set[str], path: PathLike) -> Entry:
    status = _status(row, path)
    entry = Entry(
        group=row["group"],
        system=system_named(row["system"]).name,
        value=record.value if record else row["value"],
        cells=int(match[0]) if (match := re.match(r"\d{1,15}", row["count"])) else 0,
        status=status,
        flags=tuple(filter(None, map(str.strip, row["flags"].split(";")))),
        candidates=tuple(
            MappedConcept(*match.groups(""))
            for text in row["candidates"].split(" | ")
            if (match := _CANDIDATE.fullmatch(text))
        ),
        curator=row["curator"],
        decided=row["decided"],
        comment=row["comment"],
        extra=tuple(list(row.items())[len(COLUMNS) :]),
        exact=record is not None,
        source=record.source if record else "",
    )
    if record is None:
        entry = _by_hand(entry, row)
    else:
        entry = _with_edits(entry, row, record, intact if row["value"] == record.value else set())
    if entry.status in ("approved", "mapped") and not entry.targets:
        raise InputError(
            f"In {path}, {entry.value!r} is {status} but has no code or cui. "
            "Fill one in, or set its status to rejected."
        )
    return entry


def _status(row: Row, path: PathLike) -> Status:
    word = row["status"].lower() or ("mapped" if row["code"] or row["cui"] else "unmapped")
    if word in STATUSES:
        return word
    raise InputError(
        f"In {path}, {row['value']!r} has the status {row['status']!r}. "
        f"Write one of: {', '.join(STATUSES)}."
    )


def _by_hand(entry: Entry, row: Row) -> Entry:
    targets = _typed(row["code"] or row["proposal"], row["cui"])
    if entry.status == "rejected" or not targets:
        return entry
    if entry.status == "approved":
        return entry._replace(targets=targets)
    status: Status = "flagged" if entry.status == "flagged" and not row["code"] else "mapped"
    return entry._replace(status=status, targets=targets, flags=_with_edited(entry.flags))


def _with_edits(entry: Entry, row: Row, record: _Record, intact: set[str]) -> Entry:
    code = row["code"] if _is_edit(row["code"], record.code, intact) else None
    if not code and row["proposal"] and _is_edit(row["proposal"], record.proposal, intact):
        code = row["proposal"]
    cui = row["cui"] if row["cui"] != "|".join(target.cui for target in record.targets) else None
    if code is None and cui is None and entry.status == record.status:
        return entry._replace(targets=record.targets)
    edited = entry._replace(decided="")
    if entry.status == "rejected" and not (record.status == "rejected" and (code or cui)):
        return edited
    if code or cui:
        return edited._replace(status="approved", targets=_typed(code or "", cui or ""))
    if entry.is_doubtful:
        targets = () if cui == "" or entry.status == "unmapped" else record.targets
        return edited._replace(targets=targets, flags=_with_edited(entry.flags))
    cleared = code == "" or cui == ""
    targets = _typed(row["code"], row["cui"]) if cleared else record.targets
    return edited._replace(status="approved", targets=targets)


def _with_edited(reasons: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*reasons, flags.EDITED)))


def _typed(codes: str, cuis: str) -> tuple[MappedConcept, ...]:
    pairs = zip_longest(re.findall(r"[^|;]+", codes), re.findall(r"[^|;,\s]+", cuis), fillvalue="")
    return tuple(
        MappedConcept(*(split_node(code.strip()) or ("", code.strip())), cui, "")
        for code, cui in pairs
    )
