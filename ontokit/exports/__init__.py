"""Hand a model on: to a database, a supplement, AQ21, or a registry of mappings."""

import shutil
import sys
from dataclasses import replace
from importlib.metadata import version
from os import PathLike as OsPath
from pathlib import Path
from tempfile import TemporaryDirectory

from learner.errors import InputError
from learner.progress import log
from ontokit.aq21 import project_text
from ontokit.disclosure.small_cells import UNMASKED, SmallCells
from ontokit.exports.code_list import code_list
from ontokit.exports.sql.query import model_sql
from ontokit.files import PathLike, write_text
from ontokit.mapping import Mapping, read_mapping, write_sssom
from ontokit.predictor.model_file import ModelSource, read_predictor
from ontokit.report.run_folder import MAPPING, RUN_FILES, small_cells_of, write_run
from ontokit.study.run import Run
from ontokit.tables import write_table

_ENDINGS = {"sql": ".sql", "codes": ".csv", "aq21": ".aq21", "sssom": ".tsv"}


def export(
    folder: ModelSource,
    format: str,
    output: PathLike | None = None,
    *,
    table: str = "data",
    long_table: str = "long",
    data: PathLike | None = None,
) -> None:
    """Write a model as SQL, a list of codes, an AQ21 project or SSSOM.

    Parameters
    ----------
    folder : path, Run or fitted estimator
        The model. A path names a run's folder or a model file. `aq21` and `sssom` need a run.
    format : {"sql", "codes", "aq21", "sssom"}
        One SELECT that predicts; every code under each condition; an AQ21 project; the mapping.
    output : path, optional
        The file to write. By default the text goes to standard output.
    table : str, default "data"
        The table that the SQL reads.
    long_table : str, default "long"
        The SQL's table of codes, if the model was learned from a long table.
    data : path, optional
        The rows of an AQ21 project. By default, the file that the run learned from.

    Returns
    -------
    None

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": [age >= 70 for age in range(100)]})
    >>> run = ontokit.learn(stays, "died=True")
    >>> ontokit.export(run, "sql", "model.sql", table="stays")
    """
    if format not in _ENDINGS:
        raise InputError(f"--format must be one of {', '.join(_ENDINGS)}, not {format!r}.")
    if data is not None and format != "aq21":
        raise InputError("--data is for --format aq21 alone. Leave it out.")
    predictor, home = read_predictor(folder), _home(folder, data, output)
    small = small_cells_of(folder) if isinstance(folder, str | OsPath) else UNMASKED
    release = version("ontokit")
    sources = "; ".join(f"{sab} ({name})" for sab, name in predictor.sources.items())
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"export{_ENDINGS[format]}") if output is None else Path(output)
        if format == "sql":
            heading = f"Written by ontokit {release}. Vocabulary: {sources or 'none'}."
            write_text(path, model_sql(predictor, table, long_table, heading))
            if small:
                log.warning(
                    "The SQL is not masked: it needs the exact weights and rare spellings, which "
                    "can reveal small counts. Keep it with the data."
                )
        elif format == "codes":
            # Even a large count could be set against the report's to give a small one.
            codes = code_list(predictor, None if small else _mapping(folder, home))
            write_table(codes.assign(sources=sources, ontokit=release), path)
        elif format == "sssom":
            _write_sssom(_mapping(folder, home), small, path)
        else:
            if isinstance(folder, Run):
                write_run(folder, home := Path(scratch, "run"))
            write_text(path, project_text(predictor, home, data))
        if output is None:
            with path.open(encoding="utf-8", newline="") as written:
                shutil.copyfileobj(written, sys.stdout)


def _home(source: ModelSource, data: PathLike | None, output: PathLike | None) -> Path | None:
    """Return the model's folder, if it has one, and refuse to write over a file of its run."""
    if not isinstance(source, str | OsPath):
        return None
    home = Path(source) if Path(source).is_dir() else Path(source).parent
    inputs = [Path(source), Path(data or source), *(home / name for name in RUN_FILES)]
    if output is not None and Path(output).resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{output} belongs to the run. Name another file to write with -o.")
    return home


def _mapping(source: ModelSource, home: Path | None) -> Mapping | None:
    if isinstance(source, Run):
        return source.mapping if source.mapping.entries else None
    return read_mapping(home / MAPPING) if home and (home / MAPPING).is_file() else None


def _write_sssom(mapping: Mapping | None, small: SmallCells, path: Path) -> None:
    if mapping is None:
        raise InputError(f"This model has no {MAPPING}. A run with --codes has one.")
    common = tuple(entry for entry in mapping.entries if not small.among(entry.cells))
    write_sssom(replace(mapping, entries=common), path)
    if len(common) < len(mapping.entries):
        log.info(f"Values in fewer than {small.least} rows are left out.")
