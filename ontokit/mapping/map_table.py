"""Map the code columns of a table, and save the mapping: `ontokit map` as a function."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, check_output
from ontokit.mapping.curation.history import remember, signed
from ontokit.mapping.curation.journal import Journal
from ontokit.mapping.curation.mapping_file import read_with_records, write_mapping
from ontokit.mapping.curation.record import Key, Record
from ontokit.mapping.curation.studies import other_rows, own_rows
from ontokit.mapping.entries import Mapping
from ontokit.mapping.groups import map_counts
from ontokit.mapping.systems import ICD, code_system, normalise
from ontokit.mirror import Database, Mirror, open_mirror, system_named
from ontokit.tables import find_group, gather, is_placeholder, read_table, text_values
from ontokit.tables.codes.groups import warn_of_split
from ontokit.tables.missing import missing_values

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
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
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
        The system of a group that names none: icd9cm, icd9proc, icd10cm, icd10pcs, omop, prefix,
        plain, cui, text (or ``text:icd9cm``, to choose the vocabulary), or any loaded source.
    long : path or DataFrame, optional
        A second table with a code in each row.
    key : str, optional
        The column that joins `long` to `source`.
    system_column : str, optional
        A column that says ICD-9 or ICD-10 for each row.
    missing : str or list of str, optional
        Values or globs that are no codes, such as ``["ZZZ*", "9999"]``.
    encoding : str, optional
        The text encoding of the files, where it is not found rightly.
    db : path, URL or Mirror, optional
        The mirror to look codes up in, if not the default one.
    output : path, optional
        Where to write the mapping. If it holds one already, its other groups are kept, and so
        are the decisions that were made for this data.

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
    check_output(output, source, long, db)
    earlier, records = _earlier(output)
    specs = [codes] if isinstance(codes, str) else list(codes or ())
    # Without `codes`, any column may hold them, so read stored values and not their labels.
    read = partial(read_table, encoding=encoding, missing=missing, keys=[key], codes=specs or ["*"])
    table, second = read(source), None if long is None else read(long)
    system = system_named(system).name
    holder = table if second is None else second
    specs = specs or [_obvious_column(holder, system.partition(":")[0], [key, system_column])]
    find = partial(find_group, long=second, key=key, system_column=system_column, system=system)
    groups = [find(spec, table) for spec in specs]
    warn_of_split(groups)
    mirror, origin, mapping = open_mirror(db), _origin(source, output), Mapping()
    for spec, group in zip(specs, groups, strict=True):
        group = group.with_sources(mirror.sources())
        if any(entry.key[:2] == (group.name, group.system) for entry in mapping.entries):
            group = replace(group, name=",".join(group.columns))
        counts = gather(group, table, second, missing_values(missing)).tally()
        if not counts:
            raise InputError(f"{spec!r} holds no codes. Name the columns that do with --codes.")
        mapping += map_counts(mirror, group, counts, earlier, source=origin)
    for warning in mapping.wrong_systems():
        log.warning(f"{warning} As it is, every value is flagged.")
    if output is None:
        return mapping
    journal = Journal(output, earlier.entries, records)
    return _saved(mirror, mapping, earlier, journal, origin, output)


def _earlier(output: PathLike | None) -> tuple[Mapping, dict[Key, Record]]:
    if output is None or not Path(output).is_file() or not Path(output).stat().st_size:
        return Mapping(), {}
    try:
        return read_with_records(output)
    except InputError as error:
        raise InputError(f"{error} Or write to a new file with -o.") from error


def _origin(source: Table, output: PathLike | None) -> str:
    """Name the data's file from the mapping's folder, so that the two can move together."""
    if output is None or isinstance(source, pd.DataFrame):
        return ""
    data, folder = Path(source).resolve(), Path(output).resolve().parent
    same_drive = data.anchor == folder.anchor
    return Path(os.path.relpath(data, folder) if same_drive else data).as_posix()


def _saved(
    mirror: Mirror,
    mapping: Mapping,
    earlier: Mapping,
    journal: Journal,
    origin: str,
    output: PathLike,
) -> Mapping:
    """Write the mapping beside the file's other groups, and sign what was decided by editing it."""
    mapping = replace(mapping, entries=tuple(e._replace(source=origin) for e in mapping.entries))
    typed = [e for e in mapping.entries if e.is_curated and not e.is_doubtful and not e.decided]
    decided = Mapping(tuple(signed(entry, entry.curator) for entry in typed))
    mapping += decided
    write_mapping(other_rows(earlier, mapping, origin) + mapping, output)
    for key in {entry.key[:2] for entry in mapping.entries}:
        group = [entry for entry in mapping.entries if entry.key[:2] == key]
        if own_rows(earlier, *key, {e.value: e.cells for e in group if e.cells}, origin):
            journal.follow(group)
    journal.save()
    journal.warn()
    remember(mirror, decided.entries, output)
    return mapping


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
