"""Parse NLM's Rich Release Format: UTF-8, no header, no quoting, a pipe after every field."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from sqlalchemy import Table

from learner.errors import InputError
from ontokit.mirror.schema import atoms, links, ranks, retirements, semantic_types

FIELDS = {
    atoms: "cui lat ts lui stt sui ispref aui saui scui sdui sab tty code str srl suppress cvf",
    links: "cui1 aui1 stype1 rel cui2 aui2 stype2 rela rui srui sab sl rg dir suppress cvf",
    semantic_types: "cui tui stn sty atui cvf",
    ranks: "rank sab tty suppress",
    retirements: "cui1 ver rel rela mapreason cui2 mapin",
}
REQUIRED_TABLES = (atoms, links)

_REQUIRED_FIELDS = {
    atoms: ["cui", "aui", "sab"],
    links: ["cui1", "rel", "cui2", "sab"],
    semantic_types: ["cui"],
    ranks: ["rank"],
    retirements: ["cui1"],
}
_BLOCK_BYTES = 16 << 20
_ROW_BYTES = 1 << 19  # the longest real row is about 3,000
_END = "after the last pipe"


def kept_fields(table: Table) -> list[str]:
    return [field for field in FIELDS[table].split() if field in table.c]


def read_rrf(stream: IO[bytes], table: Table, name: str) -> Iterator[pa.Table]:
    """Yield the columns that the mirror keeps, a block of rows at a time."""
    lines = 0
    while block := stream.read(_BLOCK_BYTES) + stream.readline(_ROW_BYTES):
        if not block.isspace():
            batch = _parsed(block, table)
            if batch is None:
                number, fault = _first_fault(block, table)
                advice = "Mend the row, or download the file again."
                raise InputError(f"{name}, line {lines + number}: {fault}. {advice}")
            yield batch
        lines += block.count(b"\n")


def _parsed(block: bytes, table: Table) -> pa.Table | None:
    kept = [*kept_fields(table), _END]
    try:
        batch = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=[*FIELDS[table].split(), _END]),
            csv.ParseOptions(delimiter="|", quote_char=False),
            csv.ConvertOptions(include_columns=kept, column_types=dict.fromkeys(kept, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    sound = (
        b"\0" not in block
        and not pc.max(pc.binary_length(batch[_END])).as_py()
        and all(pc.min(pc.binary_length(batch[f])).as_py() != 0 for f in _REQUIRED_FIELDS[table])
        and (table is not ranks or pc.all(pc.ascii_is_decimal(batch["rank"])).as_py())
    )
    return batch.drop_columns(_END) if sound else None


def _first_fault(block: bytes, table: Table) -> tuple[int, str]:
    for number, line in enumerate(block.splitlines(), start=1):
        if line and (fault := _fault(line, table)):
            return number, fault
    return 1, "a row from here on cannot be read"


def _fault(line: bytes, table: Table) -> str | None:
    fields = FIELDS[table].split()
    if len(line) > _ROW_BYTES:
        return f"the row is longer than {_ROW_BYTES:,} bytes"
    if b"\0" in line or line.decode(errors="ignore").encode() != line:
        return "the row is not UTF-8 text"
    *values, end = line.decode().split("|")
    if len(values) != len(fields):
        return f"the row has {len(values)} fields that end in a pipe, not {len(fields)}"
    if end:
        return "the row does not end in a pipe"
    row = dict(zip(fields, values, strict=True))
    if empty := [field for field in _REQUIRED_FIELDS[table] if not row[field]]:
        return f"{empty[0].upper()} is empty"
    if table is ranks and not row["rank"].isdecimal():
        return "RANK is not a number"
    return None
