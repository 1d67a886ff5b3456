"""A mapping file's columns, and the `record` in which each row says what ontokit wrote in it.

A spreadsheet turns 038.9 into 38.9 and 428.0 into 428. The record restores the value, and tells a
person's edit from a spreadsheet's damage.
"""

import hashlib
import json
import re
from collections.abc import Collection
from itertools import zip_longest
from typing import NamedTuple

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping.entries import Entry, MappedConcept
from ontokit.mapping.spreadsheets import is_date_or_number
from ontokit.mapping.systems.icd import category_of
from ontokit.mirror import code_node

FORMAT = 1
COLUMNS = [
    *("value", "system", "code", "cui", "name", "status", "flags", "candidates", "count"),
    *("proposal", "group", "curator", "decided", "comment", "release", "record"),
]

Row = dict[str, str]
Key = tuple[str, str, str]  # an entry's group, system and value


class Record(NamedTuple):
    """What ontokit wrote in a row. Of the `comment` it holds only the `digest`."""

    value: str
    status: str
    code: str
    proposal: str
    targets: tuple[MappedConcept, ...]
    source: str
    comment: str


def column_name(heading: str) -> str:
    """Return a heading, in lower case if it names one of the mapping's own columns."""
    return heading.lower() if heading.lower() in COLUMNS else heading


def is_header(names: Collection[str]) -> bool:
    """Return whether a table with these columns is a mapping."""
    return "value" in names and ("code" in names or "cui" in names)


def digest(comment: str) -> str:
    """Return eight characters that stand for a comment, or none for an empty one."""
    return comment and hashlib.blake2b(comment.encode(), digest_size=4).hexdigest()


def record_text(entry: Entry) -> str:
    """Return an entry's `record` cell."""
    record = [FORMAT, entry.value, entry.status, [target[:3] for target in entry.targets]]
    record += [entry.source, digest(entry.comment)]
    while record[-1] == "":
        record.pop()
    return json.dumps(record, separators=(",", ":"))


def code_cells(system: str, status: str, targets: tuple[MappedConcept, ...]) -> tuple[str, str]:
    """Return `code`, which only ever holds a sure code, and `proposal`."""
    text = "|".join(
        category_of(target.code)
        if system == "text" or target.system in (system, "")
        else code_node(target.system, target.code)
        for target in targets
        if target.code
    )
    return ("", text) if status == "flagged" else (text, "")


def read_record(row: Row, path: PathLike) -> Record | None:
    """Return what ontokit wrote in this row, or None for a row that a person added or copied."""
    if not row["record"]:
        return None
    try:
        version, value, status, triples, *rest = json.loads(row["record"])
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
    cells = code_cells(row["system"], status, targets)
    source, comment = map(str, [*rest, "", ""][:2])
    return Record(value, status, *cells, targets, source, comment) if same else None


def _is_same_value(cell: str, written: str) -> bool:
    """Return whether a spreadsheet or a change of encoding could turn `written` into `cell`."""
    if cell == written or not cell or not written.isascii() or is_date_or_number(cell):
        return True
    digits = [re.sub(r"[\W_]", "", text).strip("0").upper() for text in (cell, written)]
    return digits[0] == digits[1] or is_date_or_number(written) or written[:1] in "=+-@"
