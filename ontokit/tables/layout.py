"""Find the table in a sheet of text cells: below its title, above its footer, without the gaps."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from learner.errors import InputError
from learner.progress import log
from learner.threads import parallel
from ontokit.tables.columns import check_names, has_column
from ontokit.tables.numbers import is_number
from ontokit.tables.options import ReadOptions
from ontokit.tables.values import is_placeholder

HEAD_ROWS = 200  # the header and the separator are judged on this many rows
_LAST_ROWS = 200  # and a footer on this many

_CODE = re.compile(r"[A-Z]?\d\d[\d.,]*[A-Z-]?")
_ID = re.compile(r"\S*\d\d\S*")
_FOOTER = re.compile(
    r"((grand |sub)?totals?|sum):?|\(?\d+ (rows?|records?)\b.*"
    r"|((sources?|notes?):|(generated|exported|printed) |[#*] ).*",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].+[)\]]|[^\W\d]*[gl]/\S+|mmol/\S+|%|[$€£]|usd|eur|gbp|years?|yrs?|months|days?|hours"
    r"|[kmµ]?g|[cm]?m|lbs?|m?l|mm ?hg|bpm|°[cf]|units?",
    re.IGNORECASE,
)
_GAP = "^([-=_+]{3,}|```[a-z]*)?$"

TextRow = Sequence[str]


def looks_like_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def header_index(rows: Sequence[TextRow], origin: object = "The table") -> int:
    """Return the place of the header among the first rows."""
    filled = [(index, row) for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{origin} is empty. It needs a header and a row for each record.")
    filled = [(index, row) for index, row in filled if not _is_comment(row)] or filled
    width = sorted(_filled_width(row) for _, row in filled)[len(filled) * 3 // 4]
    if width == 1 and len(filled) > 2 and " " in filled[0][1][0] and filled[1][0] > 1:
        # In a single column only a gap sets a title apart.
        filled = filled[not _is_data(filled[1][1]) :]
    for index, row in filled:
        names = sum(map(bool, row))
        spans = _filled_width(row) >= width and (names * 2 > width or width == 2)
        if spans or (names > 2 and names * 2 > width):
            return filled[0][0] if _is_data(row) else index
    return filled[0][0]


def _filled_width(row: TextRow) -> int:
    return max(place for place, cell in enumerate(row, 1) if cell)


def _is_comment(row: TextRow) -> bool:
    """Return whether a row is "# a comment" or "Exported:, Monday". A column may be named "#"."""
    return (len(row[0]) > 1 and row[0][0] == "#" and " " in row[0][:2]) or (
        row[0].endswith(":") and _filled_width(row) <= 2 and not row[-1].endswith(":")
    )


def _is_data(row: TextRow) -> bool:
    cells = [cell for cell in row if cell]
    return sum(is_number(cell) or looks_like_code(cell) for cell in cells) * 2 >= len(cells)


def block_of(rows: Sequence[TextRow], width: int) -> pa.Table:
    """Return rows of text as columns, padding the short ones."""
    columns = [[row[place] if place < len(row) else "" for row in rows] for place in range(width)]
    return pa.table(
        {str(place): pa.array(cells, pa.string()) for place, cells in enumerate(columns)}
    )


def body(blocks: Iterator[pa.Table], origin: str, options: ReadOptions) -> Iterator[pa.Table]:
    """Yield blocks of data rows, without gaps, units or footer. There is always at least one."""
    first = next(blocks)
    names = [" ".join(name.split()) for name in first.column_names]
    for place, name in enumerate(names):
        if options.keep_unnamed and not name and _holds_text(first.column(place)):
            names[place] = f"Column {place + 1}"
    check_names(names, origin)
    named = [place for place, name in enumerate(names) if name]
    unnamed = set(range(len(names))) - set(named)
    held = block_of([], len(names)).select(named).rename_columns(list(filter(None, names)))
    at_top = True
    for raw in chain([first], blocks):
        block = pa.table(parallel(pc.utf8_trim_whitespace, raw.columns), names)
        for place in sorted(unnamed):
            if _holds_text(block.column(place)):
                log.warning(f"Column {place + 1} of {origin} has no name, so it is left out.")
                unnamed.remove(place)
        rows = pa.concat_tables([held, _without_gaps(block.select(named), options.empty_rows)])
        if at_top and len(rows):
            rows, at_top = _without_units(rows, origin), False
        # The footer is known only at the end, so the last rows wait for the next block.
        ready = max(len(rows) - _LAST_ROWS, 0)
        held = rows.slice(ready)
        if ready:
            yield rows.slice(0, ready)
    held = _without_footer(held, origin)
    if any(key and has_column(held.column_names, [key]) for key in options.keys):
        while len(held) and not any(cells[-1].as_py() for cells in held.columns):
            held = held.slice(0, len(held) - 1)  # a spreadsheet saves rows that were once used
    yield held


def _holds_text(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.not_equal(cells, "")).as_py())


def _without_units(rows: pa.Table, origin: str) -> pa.Table:
    """Drop a row of dashes below the header, or a row of units such as ",years,(kg)"."""
    first, *others = (list(row.values()) for row in rows.slice(0, 6).to_pylist())
    if len(first) > 1 and any(first) and not "".join(first).strip("-=_+"):
        return rows.slice(1)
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


def _without_gaps(block: pa.Table, empty_rows: bool) -> pa.Table:
    """Drop the header where joined files repeat it, and empty or ruled rows unless asked not to."""
    if not pc.any(
        pc.or_(pc.match_substring_regex(block.column(0), _GAP), _is_name(block, 0))
    ).as_py():
        return block
    gap = _all(pc.match_substring_regex(cells, _GAP) for cells in block.columns)
    if empty_rows:  # dashes too may stand for no value
        gap = pc.and_(gap, pc.starts_with(block.column(0), "```"))
    if block.num_columns > 1:
        gap = pc.or_(gap, _all(_is_name(block, place) for place in range(block.num_columns)))
    return block.filter(pc.invert(gap))


def _all(tests: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    return reduce(pc.and_, tests)


def _is_name(block: pa.Table, place: int) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_ltrim(block.column(place), "\ufeff"), block.field(place).name)


def _without_footer(last: pa.Table, origin: str) -> pa.Table:
    """Drop "Total" or "Source: ..." below a first column of numbers or ids, where it is no value.

    In any other column it may be one, as a total gastrectomy is, and its row stays.
    """
    labels = last.column(0).to_pylist()
    end = len(labels)
    while end and (not labels[end - 1] or _FOOTER.fullmatch(labels[end - 1])):
        end -= 1
    above = [label for label in labels[:end] if not is_placeholder(label)]
    are_ids = len(set(above)) == len(above) and all(map(_ID.fullmatch, above))
    if len(above) < 2 or not (are_ids or all(map(is_number, above))):
        return last
    for label in filter(None, labels[end:]):
        log.warning(f"Left out a footer of {origin}: {label[:60]!r}.")
    return last.filter(pa.array([row < end or not label for row, label in enumerate(labels)]))
