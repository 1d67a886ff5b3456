"""The folder that a run leaves behind."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, ValidationError

from learner.errors import InputError
from ontokit.disclosure.small_cells import UNMASKED, SmallCells
from ontokit.files import PathLike, write_text
from ontokit.hierarchy import write_hierarchy
from ontokit.mapping import write_mapping
from ontokit.predictor import model_file
from ontokit.predictor.model_file import ModelSource
from ontokit.report.run_page import REPORT, report_html
from ontokit.report.text import run_text
from ontokit.study.run import Provenance, Run

FORMAT = 1
MAPPING = "mapping.csv"
METRICS = "metrics.json"
_HIERARCHY = ("hierarchy.tsv", "hierarchy.changes.tsv", "hierarchy.sources.json")
_RULES = "rules.txt"
RUN_FILES = (model_file.NAME, _RULES, REPORT, METRICS, MAPPING, *_HIERARCHY)


def check_folder(folder: PathLike) -> None:
    """Fail before the work, not after it."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write with -o.")


def write_run(run: Run, folder: PathLike, small: SmallCells = UNMASKED) -> None:
    """Write every file aside first, so that a failure leaves an earlier run as it was."""
    target = Path(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(
        prefix=".ontokit-", dir=target if target.exists() else target.parent
    ) as name:
        scratch = Path(name)
        write_text(scratch / model_file.NAME, model_file.model_json(run.predictor))
        write_text(scratch / _RULES, run_text(run, small))
        write_text(scratch / REPORT, report_html(run, small))
        write_text(scratch / METRICS, json.dumps(_metrics(run, small), indent=1) + "\n")
        if run.mapping.entries:
            write_mapping(run.mapping, scratch / MAPPING)
        if run.extraction:
            write_hierarchy(run.extraction, scratch / _HIERARCHY[0])
        elif (target / model_file.NAME).exists():
            for stale in _HIERARCHY:
                (target / stale).unlink(missing_ok=True)
        target.mkdir(exist_ok=True)
        for path in scratch.iterdir():
            path.replace(target / path.name)


def small_cells_of(source: ModelSource) -> SmallCells:
    """Return the --min-cell of the run that wrote this folder, or this model.json."""
    return SmallCells(_saved(source).min_cell or 1)


def training_hash(source: ModelSource) -> str | None:
    provenance = _saved(source).provenance
    return provenance.sha256 if provenance else None


class _Saved(BaseModel):
    min_cell: int | None = None
    provenance: Provenance | None = None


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
        "provenance": asdict(run.provenance),
    }
