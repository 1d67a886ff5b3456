"""Give DuckDB the files of one table. Parquet is queried where it lies; the rest is read once."""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from learner.errors import InputError
from learner.progress import progress_bar
from ontokit.events.design import Events, Source
from ontokit.events.reading.engines import DuckDB
from ontokit.events.reading.table import Kind, Table, as_text
from ontokit.tables import match_columns, read_chunks
from ontokit.tables.codes.group_numbers import check_group_numbers
from ontokit.tables.read import PARQUET
from ontokit.tables.typed import check_copies, doubled
from ontokit.tables.values import encoded

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint"], "integer"),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger"], "integer"),
    **dict.fromkeys(["date", "timestamp", "timestamp with time zone"], "date"),
    **dict.fromkeys(["timestamp_s", "timestamp_ms", "timestamp_ns"], "date"),
    "float": "float32",
    "double": "float",
    "list": "list",
}

Relation = tuple[str, list[str]]  # a table in DuckDB's SQL, and the names of its columns


def paths_of(source: Source, folder: Path) -> list[Path]:
    """Return the files and Parquet folders that a section names, each once."""
    found: list[Path] = []
    for name in source.table:
        if isinstance(name, str):
            path = folder / Path(name).expanduser()
            matches = glob.glob(str(Path(name).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
            if not (matches or path.exists()):
                raise InputError(f"There is no file {path}. Paths start at the design's folder.")
            found += [path] if path.exists() else sorted(folder / match for match in matches)
    return list({path.resolve(): path for path in found}.values())


def open_files(
    engine: DuckDB, source: Source, folder: Path, label: str, wanted: list[str]
) -> Table:
    """Return the `wanted` columns of all of a section's files as one table."""
    slots: dict[str, int] = {}
    parts: list[tuple[str, str, dict[int, tuple[str, Kind]]]] = []
    for origin, (relation, names) in _parts(engine, source, folder, wanted):
        kinds, cells = _kinds(engine, relation), {}
        for want in wanted:
            with _in_file(origin):
                found = match_columns(names, [want])
            for name in found:  # files may spell a name differently
                slot = name if set("*?[") & set(want) else want
                number, place = slots.setdefault(slot, len(slots)), names.index(name)
                cells[number] = f"#{place + 1}", kinds[place]
        parts.append((origin, relation, cells))
    typed = {(number, kind) for _, _, cells in parts for number, (_, kind) in cells.items()}
    types = Counter(number for number, _ in typed)
    selects = []
    for _, relation, cells in parts:  # a column that the files type differently becomes text
        columns = ", ".join(
            f"{as_text(cell, kind) if types[number] > 1 else cell} AS c{number}"
            for number, (cell, kind) in cells.items()
        )
        selects.append(f"SELECT {columns} FROM {relation}")
    columns = ", ".join(f"c{slot}" for slot in slots.values())
    relation = f"(SELECT {columns} FROM ({' UNION ALL BY NAME '.join(selects)}))"
    kinds = _kinds(engine, relation)
    named = dict(zip(slots, kinds, strict=True))
    table = Table(engine, label, relation, named, source.date_format, source.missing)
    if isinstance(source, Events):
        _check_doubled(
            engine, [(part[0], query) for part, query in zip(parts, selects, strict=True)]
        )
        patterns, system = source.columns_and_system()
        others = table.names([name for name in wanted if name not in patterns])
        if codes := [name for name in table.names(patterns) if name not in others]:
            with _in_file(label):
                check_group_numbers(codes, system, table.texts)
    return table


def _check_doubled(engine: DuckDB, queries: list[tuple[str, str]]) -> None:
    """Refuse two files with the same rows, in whatever order and format. Each has its query."""
    by_size = defaultdict(list)
    for origin, query in queries if len(queries) > 1 else ():
        by_size[engine.row(f"SELECT count(*) FROM ({query})")[0]].append((origin, query))
    for alike in (group for size, group in by_size.items() if size and len(group) > 1):
        seen: dict[object, str] = {}
        for origin, query in alike:
            digest = engine.row(f"SELECT sum(hash(*COLUMNS(*))) FROM ({query})")
            if digest in seen:
                raise doubled(seen[digest], origin)
            seen[digest] = origin


def _kinds(engine: DuckDB, relation: str) -> list[Kind]:
    return [_KINDS.get(kind.id, "text") for kind in engine.connection.sql(f"FROM {relation}").types]


def _parts(
    engine: DuckDB, source: Source, folder: Path, wanted: list[str]
) -> Iterator[tuple[str, Relation]]:
    for frame in source.table:
        if isinstance(frame, pd.DataFrame):
            yield "the DataFrame", _copied(engine, frame, source, wanted)
    alike: dict[pa.Schema, list[Path]] = defaultdict(list)
    paths = paths_of(source, folder)
    parquet = {p: _parquet_files(p) for p in paths if p.is_dir() or p.suffix.lower() in PARQUET}
    if isinstance(source, Events):
        check_copies(chain.from_iterable(parquet.values()))
    for path in paths:
        if path in parquet and not source.missing:
            for file in parquet[path]:
                alike[_schema(file)].append(file)
        else:
            yield str(path), _copied(engine, path, source, wanted)
    for schema, files in alike.items():
        listed = engine.variable(list(map(_escaped, files)))
        # A folder's names such as id=007 give columns, which stay text.
        options = "hive_partitioning = true, hive_types_autocast = false"
        relation = f"read_parquet({listed}, {options})"
        columns = engine.connection.sql(f"FROM {relation}").columns
        if zones := _zones(schema):
            cells = (
                _zoned(engine, place, zones.get(name)) for place, name in enumerate(columns, 1)
            )
            relation = f"(SELECT {', '.join(cells)} FROM {relation})"
        yield str(files[0]), (relation, [column.strip() for column in columns])


def _zones(schema: pa.Schema) -> dict[str, str]:
    return {field.name: zone for field in schema if (zone := getattr(field.type, "tz", None))}


def _zoned(engine: DuckDB, place: int, zone: str | None) -> str:
    """Return a column, with a time as the clocks of its zone showed it, as its text would."""
    if zone is None:
        return f"#{place}"
    known = f"GMT{zone}" if zone[0] in "+-" else zone
    return f"timezone({engine.variable(known)}, #{place})"


def _parquet_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and file.suffix.lower() in (*PARQUET, "")
        if not any(part[0] in "._" for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path} is a folder with no Parquet files. Name files, as in '*.csv'.")
    return files


def _schema(file: Path) -> pa.Schema:
    try:
        return pq.read_schema(file).remove_metadata()
    except pa.ArrowInvalid as error:
        raise InputError(f"{file} is damaged, or not Parquet. Copy or export it again.") from error


def _escaped(path: Path) -> str:
    """Return a path that DuckDB takes neither for a glob nor for a URL."""
    return glob.escape(str(path.absolute()))


def _copied(
    engine: DuckDB, data: Path | pd.DataFrame, source: Source, wanted: list[str]
) -> Relation:
    """Copy a table as text through the reader that the other commands use."""
    origin = "the DataFrame" if isinstance(data, pd.DataFrame) else str(data)
    chunks = read_chunks(
        data,
        columns=wanted,
        encoding=source.encoding,
        missing=source.missing,
        keys=[source.id],
        codes=source.columns_and_system()[0] if isinstance(source, Events) else (),
    )
    relation = engine.new_name()
    with _in_file(origin), progress_bar(f"Reading {origin}", None, " rows") as bar:
        for number, chunk in enumerate(chunks):
            texts = {f"c{place}": _texts(cells) for place, (_, cells) in enumerate(chunk.items())}
            rows = engine.connection.from_arrow(pa.table(texts))
            (rows.insert_into if number else rows.create)(relation)
            bar.update(len(chunk))
    return relation, list(chunk.columns)


def _texts(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells, pa.large_string())
    codes, texts = encoded(cells)
    return texts.take(pa.array(codes, mask=codes < 0))


@contextmanager
def _in_file(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if origin in str(error):
            raise
        raise InputError(f"In {origin}: {error}") from error
