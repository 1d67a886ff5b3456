"""The folder that a run leaves behind. With --min-cell, all that is not masked is in private/."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from learner.errors import InputError
from learner.progress import log
from ontokit.disclosure.run import published
from ontokit.files import PRIVATE, PathLike, run_file, run_folder_of, write_text, written_together
from ontokit.hierarchy import write_hierarchy
from ontokit.mapping import Mapping, read_mapping, write_mapping
from ontokit.mapping.curation.journal import journal_path
from ontokit.predictor import model_file
from ontokit.predictor.model_file import ModelSource, read_predictor
from ontokit.predictor.predictor import Predictor
from ontokit.report.run_page import REPORT, report_html
from ontokit.report.tables import manuscript_tables
from ontokit.report.words import Sheet, masking_note
from ontokit.statistics.metric import as_json
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.other_table import Origin
from ontokit.study.provenance import Provenance
from ontokit.study.result import Run

FORMAT = 1
MAPPING = "mapping.csv"
METRICS = "metrics.json"
_HIERARCHY = ("hierarchy.tsv", "hierarchy.changes.tsv", "hierarchy.sources.json")
_RULES = "rules.txt"
_FINGERPRINTS = "training.hashes"
_NAMES = (model_file.NAME, _FINGERPRINTS, _RULES, REPORT, METRICS, MAPPING, *_HIERARCHY)
RUN_FILES = (*_NAMES, *(f"{PRIVATE}/{name}" for name in _NAMES))


def check_folder(folder: PathLike, *inputs: object, names: Sequence[str] = RUN_FILES) -> None:
    """Fail before the work if the folder cannot be written, or an input would be written over."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write with -o.")
    written = {Path(folder, name).resolve() for name in names}
    for path in (each for each in inputs if isinstance(each, str | os.PathLike)):
        if Path(path).resolve() in written:
            raise InputError(f"{path} would be written over. Name another folder with -o.")


def check_private(path: PathLike, folder: PathLike) -> None:
    """Refuse to put patients' rows among the files of a masked run that may be sent."""
    file, home = Path(path).resolve(), Path(folder).resolve()
    if file.is_relative_to(home) and not file.is_relative_to(home / PRIVATE):
        raise InputError(
            f"{path} would hold patients' rows, and with --min-cell {folder} holds only what may "
            f"be sent. Name a file elsewhere, or in {Path(folder, PRIVATE)}."
        )


def write_run(run: Run, folder: PathLike) -> None:
    """Write a run in the place of any that the folder holds."""
    target, shown = Path(folder), published(run)
    is_masked = run.predictor.min_cell > 1
    had_run, earlier = run_file(target, model_file.NAME).exists(), run_file(target, MAPPING)
    is_remapped = had_run or bool(run.mapping.entries)
    copies = sorted(target.glob("mapping.previous*.csv")) if is_masked else []
    replaced = [*RUN_FILES * had_run, *[MAPPING] * is_remapped, *(each.name for each in copies)]
    with written_together(target, replaced) as scratch:
        part = Path(PRIVATE if is_masked else "")
        whole = scratch / part
        write_text(scratch / _RULES, run.summary)
        write_text(scratch / REPORT, report_html(shown))
        write_text(whole / model_file.NAME, model_file.model_json(run.predictor))
        write_text(whole / METRICS, _metrics(run, shown))
        if is_masked:
            write_text(scratch / METRICS, _metrics(shown, shown))
        if run.fingerprints:
            run.fingerprints.save(whole / _FINGERPRINTS)
        if run.mapping.entries:
            write_mapping(run.mapping, whole / MAPPING)
        if run.extraction:
            write_hierarchy(run.extraction, whole / _HIERARCHY[0])
        if is_remapped and _has_other_decisions(earlier, whole / MAPPING, run.mapping):
            copies.append(earlier)
        for path in copies:
            name = _free_name(whole, target / part)
            shutil.copyfile(path, whole / name)
            log.info(f"Decisions that this run does not use are kept in {target / part / name}.")
    if is_remapped:  # it describes the mapping that was just replaced
        journal_path(earlier).unlink(missing_ok=True)
    if is_masked:
        _warn_of_other_files(target)


def _has_other_decisions(path: Path, written: Path, new: Mapping) -> bool:
    """Say whether a mapping holds a decision that the `new` one, which is to replace it, lacks."""
    if not path.is_file() or (written.is_file() and path.read_bytes() == written.read_bytes()):
        return False
    try:
        return not _decisions(read_mapping(path)) <= _decisions(new)
    except InputError:  # a file that cannot be read may hold some too
        return True


def _free_name(*folders: Path) -> str:
    """Return the first name for an earlier mapping that none of these folders has."""
    names = (f"mapping.previous{f'.{number}' * (number > 1)}.csv" for number in count(1))
    return next(name for name in names if not any((each / name).exists() for each in folders))


def _warn_of_other_files(folder: Path) -> None:
    names = {path.name for path in folder.glob("[!.]*")} - {PRIVATE, _RULES, REPORT, METRICS}
    if names:
        log.warning(
            f"{folder} also holds {', '.join(sorted(names)[:5])}, which this run did not mask. "
            f"Move such files to {folder / PRIVATE} before you send the rest."
        )


def _decisions(mapping: Mapping) -> set[object]:
    curated = (entry for entry in mapping.entries if entry.is_curated or entry.comment)
    return {
        (e.key[1:], e.status, tuple(t.code or t.cui for t in e.targets), e.comment) for e in curated
    }


def saved_predictor(source: ModelSource) -> Predictor:
    """Open a model with its run's --min-cell, which earlier releases kept in metrics.json alone."""
    saved, predictor = _saved(source), read_predictor(source)
    if isinstance(saved, Run) or not saved.min_cell:
        return predictor
    return replace(predictor, min_cell=saved.min_cell)


def saved_model_file(source: ModelSource) -> Path | None:
    """Return the path of a model, unless it is in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    return run_file(source, model_file.NAME) if Path(source).is_dir() else Path(source)


def saved_origin(source: ModelSource) -> Origin:
    """Return what is known of the run behind a model."""
    path, provenance = saved_model_file(source), saved_provenance(source)
    if path is None:
        return Origin("an earlier model", provenance, getattr(source, "fingerprints", None))
    folder, hashes = run_folder_of(path), path.with_name(_FINGERPRINTS)
    try:
        fingerprints = Fingerprints.load(hashes) if hashes.is_file() else None
    except (ValueError, EOFError) as error:
        raise InputError(f"{hashes} is damaged. Restore it, or learn the run again.") from error
    return Origin(folder.resolve().name if provenance else path.name, provenance, fingerprints)


def saved_tables(source: ModelSource) -> dict[str, Sheet]:
    """Return a run's tables for a manuscript. A model.json without its run has none."""
    saved = _saved(source)
    return _tables(published(saved)) if isinstance(saved, Run) else saved.tables


def without_rare_entries(mapping: Mapping, source: ModelSource) -> Mapping:
    """Return a masked run's mapping without the values that few patients have."""
    saved = _saved(source)
    if isinstance(saved, Run):
        return published(saved).mapping
    if saved.common_values is None:  # an earlier release counted rows
        small = SmallCells(saved.min_cell or 1)
        common = {entry.key for entry in mapping.entries if not small.among(entry.cells)}
    else:
        common = set(saved.common_values)
    return replace(mapping, entries=tuple(e for e in mapping.entries if e.key in common))


def saved_provenance(source: ModelSource) -> Provenance | None:
    """Return how a run was made, or None for a model.json without its run."""
    return _saved(source).provenance


def _tables(shown: Run) -> dict[str, Sheet]:
    note, tables = masking_note(shown), manuscript_tables(shown)
    return {name: replace(s, note=f"{s.note} {note}".strip()) for name, s in tables.items()}


class _Saved(BaseModel):
    min_cell: int | None = None
    provenance: Provenance | None = None
    tables: dict[str, Sheet] = {}
    common_values: list[tuple[str, str, str]] | None = None


def _saved(source: ModelSource) -> _Saved | Run:
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Run) else _Saved()
    path = run_file(run_folder_of(source), METRICS)
    if not path.is_file():
        return _Saved()  # a model that was saved or copied alone
    try:
        return _Saved.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Restore it, or learn the run again.") from error


def _metrics(run: Run, shown: Run) -> str:
    """Return metrics.json with the figures of `run`. Its tables are always those of `shown`."""
    min_cell = run.predictor.min_cell
    figures: dict[str, object] = {
        "format": FORMAT,
        "beats_chance": run.held_out.beats_chance if run.held_out else None,
        "verdict": run.held_out.verdict if run.held_out else None,
        "min_cell": min_cell if min_cell > 1 else None,
        "held_out": run.held_out,
        "leaks": run.leaks,
        "flow": run.flow,
        "table_one": run.table_one,
        "tables": _tables(shown),
        "provenance": run.provenance,
    }
    if run is not shown and min_cell > 1:
        figures["common_values"] = [entry.key for entry in shown.mapping.entries]
    return json.dumps(as_json(figures), indent=1) + "\n"
