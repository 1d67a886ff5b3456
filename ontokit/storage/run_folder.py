"""The folder that a run leaves behind."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from learner.errors import InputError
from learner.progress import log
from ontokit.disclosure.run import shown_run
from ontokit.disclosure.small_cells import UNMASKED, SmallCells
from ontokit.files import PathLike, scratch_folder, write_text
from ontokit.hierarchy import write_hierarchy
from ontokit.mapping import Mapping, read_mapping, write_mapping
from ontokit.predictor import model_file
from ontokit.predictor.model_file import ModelSource
from ontokit.report.run_page import REPORT, report_html
from ontokit.report.tables import manuscript_tables
from ontokit.report.text import run_text
from ontokit.report.words import Sheet
from ontokit.study.provenance import Provenance
from ontokit.study.result import Run

FORMAT = 1
MAPPING = "mapping.csv"
METRICS = "metrics.json"
_HIERARCHY = ("hierarchy.tsv", "hierarchy.changes.tsv", "hierarchy.sources.json")
_RULES = "rules.txt"
RUN_FILES = (model_file.NAME, _RULES, REPORT, METRICS, MAPPING, *_HIERARCHY)


def check_folder(folder: PathLike, *inputs: object, names: Sequence[str] = RUN_FILES) -> None:
    """Fail before the work if the folder cannot be written, or an input would be written over."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write with -o.")
    written = {Path(folder, name).resolve() for name in names}
    for path in (each for each in inputs if isinstance(each, str | os.PathLike)):
        if Path(path).resolve() in written:
            raise InputError(f"{path} would be written over. Name another folder with -o.")


@contextmanager
def written_together(folder: PathLike) -> Iterator[Path]:
    """Yield a folder whose files move into `folder` if all goes well, or else change nothing."""
    target = Path(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target if target.exists() else target.parent) as scratch:
        yield scratch
        target.mkdir(exist_ok=True)
        for path in scratch.iterdir():
            path.replace(target / path.name)


def write_run(run: Run, folder: PathLike, small: SmallCells = UNMASKED) -> None:
    target = Path(folder)
    had_run = (target / model_file.NAME).exists()
    with written_together(target) as scratch:
        write_text(scratch / model_file.NAME, model_file.model_json(run.predictor))
        write_text(scratch / _RULES, run_text(run, small))
        write_text(scratch / REPORT, report_html(run, small))
        write_text(scratch / METRICS, json.dumps(_metrics(run, small), indent=1) + "\n")
        if run.mapping.entries:
            write_mapping(run.mapping, scratch / MAPPING)
        if run.extraction:
            write_hierarchy(run.extraction, scratch / _HIERARCHY[0])
        stale = [name for name in RUN_FILES if had_run and not (scratch / name).exists()]
        if (target / MAPPING).is_file() and (run.mapping.entries or MAPPING in stale):
            _keep_decisions(target / MAPPING, run.mapping)
    for name in stale:
        (target / name).unlink(missing_ok=True)


def _keep_decisions(path: Path, new: Mapping) -> None:
    """Copy a mapping aside if it holds a decision that the one to replace it lacks."""
    with suppress(InputError):  # a file that cannot be read may hold some too
        if _decisions(read_mapping(path)) <= _decisions(new):
            return
    names = (f"mapping.previous{f'.{number}' * (number > 1)}.csv" for number in count(1))
    copy = next(each for each in map(path.with_name, names) if not each.exists())
    shutil.copyfile(path, copy)
    log.info(f"Decisions that this run does not use are kept in {copy}.")


def _decisions(mapping: Mapping) -> set[object]:
    curated = (entry for entry in mapping.entries if entry.is_curated or entry.comment)
    return {
        (e.key[1:], e.status, tuple(t.code or t.cui for t in e.targets), e.comment) for e in curated
    }


def small_cells_of(source: ModelSource) -> SmallCells:
    """Return the --min-cell of the run that wrote this folder, or this model.json."""
    return SmallCells(_saved(source).min_cell or 1)


def run_tables(run: Run, small: SmallCells) -> dict[str, Sheet]:
    """Return the tables for a manuscript. A masked one says so."""
    tables = manuscript_tables(run, shown_run(run, small))
    note = small.note() if small else ""
    return {name: replace(s, note=f"{s.note} {note}".strip()) for name, s in tables.items()}


def saved_tables(source: ModelSource) -> dict[str, Sheet]:
    saved = _saved(source)
    return run_tables(saved, SmallCells(saved.min_cell)) if isinstance(saved, Run) else saved.tables


def saved_provenance(source: ModelSource) -> Provenance | None:
    return _saved(source).provenance


class _Saved(BaseModel):
    min_cell: int | None = None
    provenance: Provenance | None = None
    tables: dict[str, Sheet] = {}


def _saved(source: ModelSource) -> _Saved | Run:
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Run) else _Saved()
    path = Path(source, METRICS) if Path(source).is_dir() else Path(source).with_name(METRICS)
    if not path.is_file():
        return _Saved()  # a model that was saved or copied alone
    try:
        return _Saved.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Restore it, or learn the run again.") from error


def _metrics(run: Run, small: SmallCells) -> dict[str, object]:
    return {
        "format": FORMAT,
        "beats_chance": run.held_out.beats_chance if run.held_out else None,
        "min_cell": small.least if small else None,
        "held_out": asdict(run.held_out) if run.held_out else None,
        "leaks": run.leaks,
        "flow": asdict(run.flow) if run.flow else None,
        "table_one": asdict(run.table_one) if run.table_one else None,
        "tables": {name: asdict(sheet) for name, sheet in run_tables(run, small).items()},
        "provenance": asdict(run.provenance),
    }
