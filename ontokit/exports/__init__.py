"""Hand a finished run on: to a database, a supplement, AQ21, or a registry of mappings."""

import shutil
import sys
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from learner.errors import InputError
from learner.progress import log
from ontokit.aq21 import project_text
from ontokit.disclosure.small_cells import SmallCells
from ontokit.exports.code_list import code_list
from ontokit.exports.sql.query import model_sql
from ontokit.files import PathLike, write_text
from ontokit.mapping import Mapping, read_mapping, write_sssom
from ontokit.predictor.model_file import read_predictor
from ontokit.predictor.predictor import Predictor
from ontokit.report.run_folder import MAPPING, RUN_FILES, small_cells_of
from ontokit.tables import write_table

_ENDINGS = {"sql": ".sql", "codes": ".csv", "aq21": ".aq21", "sssom": ".tsv"}


@dataclass(frozen=True)
class _Saved:
    folder: Path
    predictor: Predictor
    small: SmallCells

    def sources(self) -> str:
        return "; ".join(f"{sab} ({release})" for sab, release in self.predictor.sources.items())

    def mapping(self) -> Mapping | None:
        path = self.folder / MAPPING
        return read_mapping(path) if path.is_file() else None


def export(
    folder: PathLike,
    format: str,
    output: PathLike | None = None,
    *,
    table: str = "data",
    long_table: str = "long",
    data: PathLike | None = None,
) -> None:
    """Write the run in `folder` as `sql`, `codes`, `aq21` or `sssom`, by default to stdout.

    The SQL reads `table`, and `long_table` too if the codes came from one. An AQ21 project takes
    its rows from `data`, or else from the file that the run learned from.
    """
    if format not in _ENDINGS:
        raise InputError(f"--format must be one of {', '.join(_ENDINGS)}, not {format!r}.")
    if data is not None and format != "aq21":
        raise InputError("--data is for --format aq21 alone. Leave it out.")
    predictor = read_predictor(folder)
    home = Path(folder) if Path(folder).is_dir() else Path(folder).parent
    saved = _Saved(home, predictor, small_cells_of(folder))
    inputs = [Path(folder), Path(data or folder), *(home / name for name in RUN_FILES)]
    if output is not None and Path(output).resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{output} belongs to the run. Name another file to write with -o.")
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"export{_ENDINGS[format]}") if output is None else Path(output)
        if format == "sql":
            _write_sql(saved, path, table, long_table)
        elif format == "codes":
            _write_codes(saved, path)
        elif format == "sssom":
            _write_sssom(saved, path)
        else:
            write_text(path, project_text(folder, data))
        if output is None:
            with path.open(encoding="utf-8", newline="") as written:
                shutil.copyfileobj(written, sys.stdout)


def _write_sql(saved: _Saved, path: Path, table: str, long_table: str) -> None:
    heading = [f"Written by ontokit {version('ontokit')}. Vocabulary: {saved.sources() or 'none'}."]
    write_text(path, model_sql(saved.predictor, table, long_table, heading))
    if saved.small:
        log.warning(
            "The SQL is not masked: it needs the exact weights and rare spellings, which can "
            "reveal small counts. Keep it with the data."
        )


def _write_codes(saved: _Saved, path: Path) -> None:
    # Even a large count could be set against the report's to give a small one.
    table = code_list(saved.predictor, None if saved.small else saved.mapping())
    write_table(table.assign(sources=saved.sources(), ontokit=version("ontokit")), path)
    if table.empty:
        log.warning("No rule names a code or a concept, so the list is empty.")


def _write_sssom(saved: _Saved, path: Path) -> None:
    mapping = saved.mapping()
    if mapping is None:
        raise InputError(f"There is no {MAPPING} in {saved.folder}. A run with --codes has one.")
    common = tuple(entry for entry in mapping.entries if not saved.small.among(entry.cells))
    write_sssom(replace(mapping, entries=common), path)
    if len(common) < len(mapping.entries):
        log.info(f"Values in fewer than {saved.small.least} rows are left out.")
