"""Find the table in a sheet of text cells: below its title, above its footer, without the gaps."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from learner.progress import log
from ontokit.tables.columns import check_names
from ontokit.tables.numbers import is_number
from ontokit.tables.values import is_placeholder

HEAD_ROWS = 200  # the header and the separator are judged on this many rows
_FOOTER_ROWS = 10

_CODE = re.compile(r"[A-Z]?\d\d[\d.,]*[A-Z-]?")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?", re.IGNORECASE)
_ROW_COUNT = re.compile(r"\(?\d+ (rows?|records?)\b.*", re.IGNORECASE)
_NOTE = re.compile(r"(sources?|notes?):|(generated|exported|printed) |[#*] ", re.IGNORECASE)
_PROSE = re.compile(r"[^\W\d]+:? [^\W\d]+ \S")
_UNIT = re.compile(
    r"[(\[].+[)\]]|[^\W\d]*[gl]/\S+|mmol/\S+|%|[$€£]|usd|eur|gbp|years?|yrs?|months|days?|hours"
    r"|[kmµ]?g|[cm]?m|lbs?|m?l|mm ?hg|bpm|°[cf]|units?",
    re.IGNORECASE,
)
_GAP = "^([-=_+]{3,}|```[a-z]*)?$"

Row = Sequence[str]


def looks_like_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def header_index(rows: Sequence[Row]) -> int | None:
    """Return the place of the header among the first rows, or None if they are all empty."""
    filled = [(index, row) for index, row in enumerate(rows) if any(row)]
    if not filled:
        return None
    filled = [(index, row) for index, row in filled if not _is_remark(row)] or filled
    width = sorted(_reach(row) for _, row in filled)[len(filled) * 3 // 4]
    if width == 1 and len(filled) > 2 and " " in filled[0][1][0] and filled[1][0] > 1:
        # In a single column only a gap sets a title apart.
        filled = filled[not _is_data(filled[1][1]) :]
    for index, row in filled:
        names = sum(map(bool, row))
        spans = _reach(row) >= width and (names * 2 > width or width == 2)
        if spans or (names > 2 and names * 2 > width):
            return filled[0][0] if _is_data(row) else index
    return filled[0][0]


def _reach(row: Row) -> int:
    return max(place for place, cell in enumerate(row, 1) if cell)


def _is_remark(row: Row) -> bool:
    """Recognise "# a comment" and "Exported:, Monday", but not a first column named "#"."""
    return (len(row[0]) > 1 and row[0][0] == "#" and " " in row[0][:2]) or (
        row[0].endswith(":") and _reach(row) <= 2 and not row[-1].endswith(":")
    )


def _is_data(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    return sum(is_number(cell) or looks_like_code(cell) for cell in cells) * 2 >= len(cells)


def block_of(rows: Sequence[Row], width: int) -> pa.Table:
    """Return rows of text as columns, padding the short ones."""
    columns = [[row[place] if place < len(row) else "" for row in rows] for place in range(width)]
    return pa.table(
        {str(place): pa.array(cells, pa.string()) for place, cells in enumerate(columns)}
    )


def body(header: Row, blocks: Iterable[pa.Table], origin: str) -> Iterator[pa.Table]:
    """Yield the data rows under their names. The last block may be empty, but it always comes."""
    names = [" ".join(name.split()) for name in header]
    check_names(names, origin)
    named = [place for place, name in enumerate(names) if name]
    unnamed = set(range(len(names))) - set(named)
    held = block_of([], len(names)).select(named).rename_columns(list(filter(None, names)))
    at_top = True
    for raw in blocks:
        block = pa.table([pc.utf8_trim_whitespace(cells) for cells in raw.columns], names)
        for place in sorted(unnamed):
            if pc.any(pc.not_equal(block.column(place), "")).as_py():
                log.warning(f"Column {place + 1} of {origin} has no name, so it is left out.")
                unnamed.remove(place)
        rows = pa.concat_tables([held, _without_gaps(block.select(named))])
        if at_top and len(rows):
            rows, at_top = _without_units(rows, origin), False
        # The footer is known only at the end, so the last rows wait for the next block.
        ready = max(len(rows) - 2 * _FOOTER_ROWS, 0)
        held = rows.slice(ready)
        if ready:
            yield rows.slice(0, ready)
    yield _without_footer(held, origin)


def _without_units(rows: pa.Table, origin: str) -> pa.Table:
    """Drop a first row such as ",years,(kg)", which would make numeric columns look like text."""
    first, *others = (list(row.values()) for row in rows.slice(0, 6).to_pylist())
    numeric = [
        place
        for place, cells in enumerate(zip(*others, strict=True))
        if any(map(is_number, cells)) and all(is_number(c) or is_placeholder(c) for c in cells)
    ]
    units = [first[place] for place in numeric if _UNIT.fullmatch(first[place])]
    if not units or any(is_number(cell) or looks_like_code(cell) for cell in first):
        return rows
    log.warning(f"Left out the row of units below the header of {origin}: {', '.join(units)}.")
    return rows.slice(1)


def _without_gaps(block: pa.Table) -> pa.Table:
    """Drop empty rows, ruled lines, and the header where joined files repeat it."""
    first = block.column(0)
    suspect = pc.or_(pc.match_substring_regex(first, _GAP), _is_name(block, 0))
    if not pc.any(suspect).as_py():
        return block
    blank = [pc.match_substring_regex(cells, _GAP) for cells in block.columns]
    gap = reduce(pc.and_, blank)
    if block.num_columns > 1:
        repeated = reduce(pc.and_, (_is_name(block, place) for place in range(block.num_columns)))
        gap = pc.or_(gap, repeated)
    return block.filter(pc.invert(gap))


def _is_name(block: pa.Table, place: int) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_ltrim(block.column(place), "\ufeff"), block.field(place).name)


def _without_footer(last: pa.Table, origin: str) -> pa.Table:
    rows = [list(row.values()) for row in last.to_pylist()]
    has_ids = all(re.search(r"^$|\d", row[0]) for row in rows if any(row[1:]))
    has_ids &= any(row[0] and any(row[1:]) for row in rows)
    end = len(rows)
    while end > max(len(rows) - _FOOTER_ROWS, 1) and _is_footer(rows[end - 1], has_ids):
        end -= 1
    for row in rows[end:]:
        log.warning(f"Left out a footer of {origin}: {' '.join(filter(None, row))[:60]!r}.")
    return last.slice(0, end)


def _is_footer(row: Row, has_ids: bool) -> bool:
    """Recognise totals, row counts, notes, and prose in a column of identifiers."""
    label, *rest = filter(None, row)
    if _TOTAL.fullmatch(label):
        return all(map(is_number, rest))
    if rest or not row[0]:
        return False
    if _ROW_COUNT.fullmatch(label):
        return True
    return len(row) > 1 and bool(_NOTE.match(label) or (has_ids and _PROSE.match(label)))
