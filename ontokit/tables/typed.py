"""Tables whose columns have types: DataFrames and Parquet. They keep every row."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from learner.data.factorize import looked_up
from learner.errors import InputError
from learner.threads import parallel
from ontokit.tables.columns import ColumnNames, check_names, match_columns
from ontokit.tables.values import TEXT, encoded, in_two_steps, text_array


def tidy_frame(frame: pd.DataFrame, columns: ColumnNames | None, origin: str) -> pd.DataFrame:
    """Return the columns under text names, with text stripped and "" for an empty cell."""
    names = [str(name).strip() for name in frame.columns]
    check_names(names, origin)
    frame = frame.set_axis(names, axis=1).reset_index(drop=True)
    wanted = names if columns is None else match_columns(names, columns)
    return pd.DataFrame({name: _tidy(frame[name]) for name in wanted}, frame.index, copy=False)


def _tidy(series: pd.Series) -> pd.Series:
    if isinstance(series.dtype, pd.StringDtype):
        return series.astype(TEXT).fillna("").str.strip()
    if series.dtype == object:
        series = series.infer_objects()
    if series.dtype.kind in "biufmM":
        return series
    (places, codes), texts = in_two_steps(series)
    codes = looked_up((places + 1).astype(np.min_scalar_type(-len(texts) - 2)), codes)
    categories = pd.Index(text_array(pa.concat_arrays([pa.array([""], texts.type), texts])))
    tidy = pd.Series(pd.Categorical.from_codes(codes, categories, validate=False))
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered:
        ranks, levels = encoded(pd.Series(series.cat.categories))
        order = dict.fromkeys(["", *levels.take(ranks[ranks >= 0]).to_pylist()])
        return tidy.cat.set_categories(list(order), ordered=True)
    return tidy


def compacted(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with its columns of text as categories, so that each is hashed once."""

    def compact(cells: pd.Series) -> pd.Series:
        if not isinstance(cells.dtype, pd.StringDtype):
            return cells
        codes, texts = cells.factorize()
        return pd.Series(
            pd.Categorical.from_codes(codes, pd.Index(texts), validate=False), cells.index
        )

    return pd.DataFrame({name: compact(cells) for name, cells in frame.items()}, copy=False)


def read_parquet(path: Path, columns: ColumnNames | None) -> pd.DataFrame:
    """Read a column at a time in each thread, so that few are ever held in Arrow's wider form."""
    dataset, names = _dataset(path, columns)
    check_copies(map(Path, dataset.files))

    def read(name: str) -> pd.Series:
        series = series_of(dataset.to_table([name], use_threads=False).column(0))
        pa.default_memory_pool().release_unused()
        return series

    return pd.DataFrame(
        dict(zip(map(str.strip, names), parallel(read, names), strict=True)), copy=False
    )


def parquet_chunks(path: Path, columns: ColumnNames | None, rows: int) -> Iterator[pa.Table]:
    return dataset_chunks(*_dataset(path, columns), rows)


def parquet_parts(path: Path) -> tuple[list["pa.dataset.Dataset"], list[str]]:
    """Return each file as a dataset that has the columns of the whole folder, and their names."""
    import pyarrow.dataset as ds

    whole, names = _dataset(path.absolute(), None)
    layout = whole.schema, whole.format, whole.filesystem
    return [ds.FileSystemDataset([file], *layout) for file in whole.get_fragments()], names


def dataset_chunks(
    dataset: "pa.dataset.Dataset", names: list[str], rows: int
) -> Iterator[pa.Table]:
    yield dataset.schema.empty_table().select(names)
    for batch in dataset.to_batches(
        columns=names, batch_size=rows, batch_readahead=0, fragment_readahead=0, use_threads=False
    ):
        yield pa.Table.from_batches([batch])


def frame_of(table: pa.Table) -> pd.DataFrame:
    parts = {name.strip(): series_of(table[name]) for name in table.column_names}
    return pd.DataFrame(parts, copy=False)


def series_of(cells: pa.ChunkedArray) -> pd.Series:
    """Return a column of Arrow as `tidy_frame` would have it."""
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string())  # keeps the zero of 250.10
    if pa.types.is_dictionary(cells.type) and _is_text(cells.type.value_type):
        entries = sum(len(chunk.dictionary) for chunk in cells.chunks)
        if entries > max(len(cells) // 2, 100_000):  # identifiers gain nothing as categories
            texts = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")
            return pd.Series(text_array(texts))
    if pa.types.is_integer(cells.type) and cells.null_count:  # a float would round a long key
        return pd.Series(cells.cast(pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype()))
    return _tidy(cells.to_pandas())


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def check_copies(files: Iterable[Path]) -> None:
    """Refuse two Parquet files of one partition that have rows, and the same bytes."""
    from pyarrow.parquet import read_metadata

    alike = defaultdict(list)
    for file in files:
        partition = tuple(part for part in file.parent.parts if "=" in part)
        alike[partition, file.stat().st_size].append(file)
    for one, other in (pair for group in alike.values() for pair in combinations(group, 2)):
        if filecmp.cmp(one, other, shallow=False) and read_metadata(one).num_rows:
            raise doubled(one, other)


def doubled(one: object, other: object) -> InputError:
    """Return the error for two files of one table that hold the same rows."""
    return InputError(
        f"{one} and {other} hold the same rows, so each would count twice. Move the copy "
        "elsewhere, or name only one of them."
    )


def _dataset(path: Path, columns: ColumnNames | None) -> tuple["pa.dataset.Dataset", list[str]]:
    import pyarrow.dataset as ds

    found = ds.dataset(path, partitioning="hive")
    texts = [field.name for field in found.schema if _is_text(field.type)]
    parquet = ds.ParquetFileFormat(
        dictionary_columns=texts, pre_buffer=False, use_buffered_stream=True
    )
    # A dataset takes its first file's columns, and would drop those that only later files have.
    dataset = ds.dataset(path, format=parquet, partitioning="hive")
    schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
    check_names([name.strip() for name in dataset.schema.names], str(path))
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    dataset = ds.dataset(path, schema, format=parquet, partitioning="hive")
    stored = {name.strip(): name for name in schema.names if not name.startswith("__index_level_")}
    wanted = stored if columns is None else match_columns(stored, columns)
    return dataset, [stored[name] for name in wanted]
