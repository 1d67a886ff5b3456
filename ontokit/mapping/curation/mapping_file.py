"""The mapping as a table that people can edit."""

import re
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping import flags
from ontokit.mapping.curation.journal import Journal
from ontokit.mapping.curation.record import (
    COLUMNS,
    Key,
    Record,
    Row,
    code_cells,
    column_name,
    is_header,
    read_record,
    record_text,
)
from ontokit.mapping.curation.workbook import mapping_sheet
from ontokit.mapping.entries import STATUSES, Entry, MappedConcept, Mapping, Status
from ontokit.mapping.spreadsheets import NUMBER, is_date_or_number
from ontokit.mirror import code_node, split_node, system_named
from ontokit.tables import read_table, text_values, unescape, write_table

MAX_ROWS = 500_000

_CANDIDATE = re.compile(r"(?:([a-z][^:\s]*):(.+?) )?\[(\S*)\] ?(.*)", re.DOTALL)


def write_mapping(mapping: Mapping, path: PathLike) -> None:
    """Write a mapping as CSV, or as TSV, Excel or Parquet if the name ends so.

    In a workbook that holds a mapping, only that sheet's cells change.
    """
    release = "; ".join(f"{sab}={release}" for sab, release in sorted(mapping.sources.items()))
    extras = list(dict.fromkeys(name for entry in mapping.entries for name, _ in entry.extra))
    rows = [
        [*_cells(entry, release), *(dict(entry.extra).get(name, "") for name in extras)]
        for entry in mapping.entries
    ]
    if sheet := mapping_sheet(Path(path)):
        sheet.update([dict(zip(COLUMNS + extras, row, strict=True)) for row in rows])
    else:
        table = pd.DataFrame(rows, columns=COLUMNS + extras)
        if notes := _note_rows(path):
            table = pd.concat([table, pd.DataFrame(notes)]).fillna("").astype(str)
        write_table(table, path)


def _note_rows(path: PathLike) -> list[Row]:
    """Return the rows of an existing mapping in which a person wrote, but that have no value."""
    try:
        rows = _rows(path) if Path(path).is_file() else []
    except InputError:  # it is no mapping
        return []
    return [row for row in rows if not row["value"] and not row.get("record") and any(row.values())]


def _cells(entry: Entry, release: str) -> list[str | int]:
    code, proposal = code_cells(entry.system, entry.status, entry.targets)
    return [
        *(entry.value, entry.system, code),
        "|".join(target.cui for target in entry.targets),
        "|".join(target.name.replace("|", "/") for target in entry.targets),
        *(entry.status, "; ".join(entry.flags)),
        " | ".join(map(_candidate_text, entry.candidates)),
        *(entry.cells, proposal, entry.group, entry.curator, entry.decided, entry.comment, release),
        record_text(entry) if entry.exact else "",
    ]


def _candidate_text(target: MappedConcept) -> str:
    node = f"{code_node(target.system, target.code)} " if target.code else ""
    return f"{node}[{target.cui}] {target.name.replace('|', '/')}"


def read_mapping(path: PathLike) -> Mapping:
    """Read a mapping, with any edits to its `code`, `cui` and `status` as decisions.

    An edited target is taken as it was typed. Mapping again checks it against the mirror.
    """
    mapping, records = read_with_records(path)
    Journal(path, mapping.entries, records).warn()
    return mapping


def read_with_records(path: PathLike) -> tuple[Mapping, dict[Key, Record]]:
    """Return a mapping, and what ontokit last wrote in each of its rows."""
    rows = [dict.fromkeys(COLUMNS, "") | row for row in _rows(path)]
    records = [read_record(row, path) for row in rows]
    intact = {
        _ending(written)
        for row, record in zip(rows, records, strict=True)
        if record
        for cell, written in [(row["code"], record.code), (row["proposal"], record.proposal)]
        if cell == written and NUMBER.fullmatch(written)
    }
    read = [
        (_entry(row, record, intact, path), record)
        for row, record in zip(rows, records, strict=True)
        if row["value"] or record
    ]
    releases = (part.partition("=") for row in rows[:1] for part in row["release"].split("; "))
    sources = {sab: release for sab, _, release in releases if sab}
    return Mapping(tuple(e for e, _ in read), sources), {e.key: r for e, r in read if r}


def _rows(path: PathLike) -> list[Row]:
    sheet = mapping_sheet(Path(path))
    table = pd.DataFrame() if sheet else read_table(path, keep_unnamed=True)
    if (size := len(sheet.cells) - sheet.header if sheet else len(table)) > MAX_ROWS:
        raise InputError(f"{path} has {size:,} rows, and a mapping may have {MAX_ROWS:,}.")
    if sheet:
        return list(sheet.rows().values())
    names = [column_name(str(name)) for name in table.columns]
    if not is_header(names):
        raise InputError(
            f"{path} is not a mapping: it needs a column named value, and code or cui. "
            "Make one with: ontokit map FILE"
        )
    columns = [_cells_of(table[name]) for name in table]
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _cells_of(column: pd.Series) -> list[str]:
    places, texts = text_values(column)
    cells: list[str] = np.array([*map(unescape, texts), ""], object)[places].tolist()
    return cells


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


def _entry(row: Row, record: Record | None, intact: set[str], path: PathLike) -> Entry:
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


def _with_edits(entry: Entry, row: Row, record: Record, intact: set[str]) -> Entry:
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
