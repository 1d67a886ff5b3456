"""`ontokit map` as a function."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.mapping.decisions import earlier_entries
from ontokit.mapping.entries import Entry, Mapping
from ontokit.mapping.groups import map_cells
from ontokit.mapping.history import remember, signed
from ontokit.mapping.mapping_file import read_mapping, write_mapping
from ontokit.mapping.spreadsheets import as_number
from ontokit.mapping.systems import ICD, code_system, normalise
from ontokit.mirror import Database, open_mirror, system_named
from ontokit.tables import find_group, gather, is_placeholder, read_table, text_values

Table = PathLike | pd.DataFrame

_CODE_NAME = re.compile(r"icd|code|^dx|diag|^cui$", re.IGNORECASE)
_TEXT_NAME = re.compile(r"name|label|term|text|condition|title|descr|diag", re.IGNORECASE)


def map_codes(
    source: Table,
    *,
    codes: str | Sequence[str] | None = None,
    system: str = "icd9cm",
    long: Table | None = None,
    key: str | None = None,
    system_column: str | None = None,
    db: Database = None,
    output: PathLike | None = None,
) -> Mapping:
    """Map each distinct code or name in a table to a concept, and flag the doubtful ones.

    Parameters
    ----------
    source : path or DataFrame
        The table.
    codes : str or list of str, optional
        ``COLUMNS[:SYSTEM]`` for each group of columns that is judged together, such as ``"dx*"``
        or ``"pr*:icd9proc"``. A table with one obvious column of codes needs none.
    system : str, default "icd9cm"
        The system of a group that names none.
    long : path or DataFrame, optional
        A second table with a code in each row.
    key : str, optional
        The column that joins `long` to `source`.
    system_column : str, optional
        A column that says ICD-9 or ICD-10 for each row.
    db : path, URL or Mirror, optional
        The mirror to look codes up in, if not the default one.
    output : path, optional
        Where to write the mapping. If it holds one already, its decisions and its other groups
        are kept.

    Returns
    -------
    Mapping
        It prints its counts by cause, and `to_frame` gives a row for each value.

    Examples
    --------
    >>> mapping = ontokit.map_codes(pd.DataFrame({"dx": ["428.0", "38.9", "428.7"]}))
    >>> mapping.to_frame()[["value", "status", "code"]]
       value   status   code
    0   38.9   mapped  038.9
    1  428.0   mapped  428.0
    2  428.7  flagged    428
    """
    earlier = _earlier(output, [source, long])
    table = read_table(source)
    second = None if long is None else read_table(long)
    system = system_named(system).name
    if not codes:
        codes = _obvious_column(table if second is None else second, system, [key, system_column])
    mirror = open_mirror(db)
    mapping = Mapping()
    for spec in [codes] if isinstance(codes, str) else codes:
        group = find_group(
            spec, table, long=second, key=key, system_column=system_column, system=system
        )
        if any(entry.key[:2] == (group.name, group.system) for entry in mapping.entries):
            group = replace(group, name=",".join(group.columns))
        cells = gather(group, table, second)
        if not cells.values:
            raise InputError(f"{spec!r} holds no codes. Name the columns that do with --codes.")
        mapping += map_cells(mirror, group, cells, earlier)
    if output is None:
        return mapping

    typed = [e for e in mapping.entries if e.is_curated and not e.is_doubtful and not e.decided]
    decided = Mapping(tuple(signed(entry, entry.curator) for entry in typed))
    mapping += decided
    others = _other_groups(earlier, mapping) if earlier else Mapping()
    write_mapping(others + mapping, output)
    remember(mirror, decided.entries, output)
    return mapping


def _earlier(output: PathLike | None, inputs: list[Table | None]) -> Mapping | None:
    if output is None or not Path(output).is_file() or not Path(output).stat().st_size:
        return None
    paths = [Path(given) for given in inputs if not isinstance(given, pd.DataFrame | None)]
    if any(path.exists() and path.samefile(output) for path in paths):
        raise InputError(f"{output} is the input. Name another file to write with -o.")
    try:
        return read_mapping(output)
    except InputError as error:
        raise InputError(f"{error} Or write to a new file with -o.") from error


def _other_groups(earlier: Mapping, mapping: Mapping) -> Mapping:
    """Return the earlier rows that the new mapping does not stand in for."""
    groups: dict[tuple[str, str], set[str]] = {}
    for entry in mapping.entries:
        groups.setdefault(entry.key[:2], set()).add(entry.value)
    replaced: set[Entry] = set()
    for (group, system), values in groups.items():
        rows = earlier_entries(earlier, group, system, values)
        numbers = set(map(as_number, values))
        # Under another name, it is the same group only if it has no value of its own.
        if all(row.group in (group, "") or as_number(row.value) in numbers for row in rows):
            replaced.update(rows)
    kept = tuple(entry for entry in earlier.entries if entry not in replaced)
    return Mapping(kept, earlier.sources if kept else {})


def _obvious_column(table: pd.DataFrame, system: str, excluded: list[str | None]) -> str:
    """Return the only column, or the only one whose name and values say that it holds codes."""
    names = [str(name) for name in table.columns if name not in excluded]
    if len(names) == 1:
        return names[0]
    pattern = _TEXT_NAME if system == "text" else _CODE_NAME
    likely = [name for name in names if system not in ICD or _holds_codes(table[name], system)]
    named = [name for name in likely if pattern.search(name) or name.lower() == system]
    found = named or [name for name in likely if not re.search(r"(?i)id$", name)]
    if len(found) != 1:
        choices = ", ".join((found or names)[:12])
        raise InputError(f"Say which columns hold the codes, with --codes. There are: {choices}.")
    log.info(f"Taking the codes from the column {found[0]}.")
    return found[0]


def _holds_codes(column: pd.Series, system: str) -> bool:
    values = [text for text in text_values(column)[1] if not is_placeholder(text)][:1000]
    spellings = [normalise(system, text).removesuffix(".0") for text in values]
    shapes = [code_system(name).shape for name in (system, "icd9cm", "icd10cm")]
    alike = sum(any(shape.fullmatch(s) for shape in shapes) for s in spellings)
    return alike * 2 > len(values) and any(len(spelling) > 2 for spelling in spellings)
