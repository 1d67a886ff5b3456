"""A graph's table, and the file beside it that says which path each column holds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from learner.data.schema import GraphPath, PathStep
from learner.errors import InputError
from ontokit.files import PathLike, write_text, written_whole
from ontokit.tables import write_table

FORMAT = 1
SEPARATOR = ";"  # between the codes of a cell
MEAN_DIGITS = 6
MEAN_SLACK = 1e-11  # a mean halfway between two goes up, whatever the order of its sum

_KIND = "ontokit graph"
_PIPE = re.compile(r"/dev/(std|null|fd/)|/proc/")  # which has nothing beside it
_EXCEL_CELL = 32_767  # characters


@dataclass(frozen=True, repr=False)
class GraphRecord:
    id: str
    columns: dict[str, GraphPath]
    systems: dict[str, str]
    """The code system of each column of codes."""
    parents: dict[str, tuple[str, ...]]
    """For every class, and every node or value that two rows share."""
    names: dict[str, str]
    links: int
    excluded: tuple[str, ...]
    """The predicates that were not followed, and the classes that are not listed."""
    hubs: tuple[tuple[PathStep, ...], ...]
    """The paths that were left out, because they pass through a hub."""
    classes_only: tuple[str, ...]
    """The columns that list their ends' classes, and not the ends."""
    shared: tuple[str, ...]
    """The columns whose path passes through nodes that over two rows share, on average."""

    @property
    def methods(self) -> str:
        """A sentence for a methods paragraph."""
        return (
            f"Predictors were derived from a graph: for each path of up to {self.links} links from "
            "a node, the nodes and classes at its end, their count, and summaries of its numbers."
        )


@dataclass(frozen=True, repr=False, eq=False)
class GraphTable:
    """What a graph says of each listed node. `learn`, `compare` and `predict` take it as data.

    Attributes
    ----------
    table : DataFrame
        The table of nodes, with columns for each path.
    record : GraphRecord
        The path of each column, and the hierarchy of classes.
    """

    table: pd.DataFrame
    record: GraphRecord

    def write(self, path: PathLike) -> None:
        """Write the table, and beside it the record: table.csv.json for table.csv."""
        table, suffix = self.table, Path(path).suffix.lower()
        if suffix == ".xlsx":
            for name in self.record.columns:
                if (table[name].astype(str).str.len() > _EXCEL_CELL).any():
                    raise InputError(f"A cell of {name} is too long for Excel. Write .csv instead.")
        elif suffix not in (".parquet", ".pq"):
            decimals = (name for name in self.record.columns if table[name].dtype.kind == "f")
            table = table.assign(**{name: _unambiguous(table[name]) for name in decimals})
        with written_whole(path) as scratch:
            write_table(table, scratch)
            if not _PIPE.match(Path(path).as_posix()):
                saved = {
                    "kind": _KIND,
                    "format": FORMAT,
                    **TypeAdapter(GraphRecord).dump_python(self.record),
                }
                write_text(f"{Path(path)}.json", json.dumps(saved, ensure_ascii=False) + "\n")

    def __repr__(self) -> str:
        record = self.record
        paths = {path.steps for path in record.columns.values()} - {()}
        text = f"{len(self.table):,} rows, with {len(record.columns):,} columns"
        text += f" from {len(paths):,} paths."
        if record.hubs:
            names = ", ".join(map(path_name, record.hubs[:5])) + ", ..." * (len(record.hubs) > 5)
            text += f"\nLeft out, because they pass through a hub: {names}"
        return text


def _unambiguous(numbers: pd.Series) -> pd.Series:
    """Return the numbers as text. 1.125 gets a fourth decimal, or it could be read as 1125."""
    codes, distinct = numbers.factorize()
    texts = [re.sub(r"(\.\d{3})$", r"\g<1>0", repr(number)) for number in distinct.tolist()]
    texts = [f"{float(text):.30f}".rstrip("0") if "e-" in text else text for text in texts]
    return pd.Series([*texts, ""]).take(codes).set_axis(numbers.index)


def path_name(steps: tuple[PathStep, ...]) -> str:
    """Return a name such as takes/contains. As in SPARQL, ^ marks a link followed backward."""
    names = ("^" * step.backward + step_name(step) for step in steps)
    return "/".join(names) or "type"


def step_name(step: PathStep) -> str:
    return re.sub(r"\W+", "_", step.label).strip("_")[:60] or "link"


def read_graph_record(data: object) -> GraphRecord | None:
    """Return the record of a graph's table, or of the file that it was written to."""
    if isinstance(data, GraphTable):
        return data.record
    if not isinstance(data, str | Path) or not (path := Path(f"{Path(data)}.json")).is_file():
        return None
    content = path.read_bytes()
    if json.dumps(_KIND).encode() not in content:
        return None
    try:
        saved = json.loads(content)
        if saved["format"] <= FORMAT:
            return TypeAdapter(GraphRecord).validate_python(saved)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged. Run ontokit graph again.") from error
    raise InputError(f"{path} was written by a newer ontokit. Upgrade ontokit.")
