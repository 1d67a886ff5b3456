"""Export a model for a database, a supplement, AQ21, or a registry of mappings."""

import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from learner.errors import InputError
from learner.progress import log
from ontokit.aq21 import project_text
from ontokit.exports.code_list import code_list
from ontokit.exports.rules_file import rules_file
from ontokit.exports.sparql import rules_sparql
from ontokit.exports.sql.query import model_sql
from ontokit.exports.tables import export_tables
from ontokit.files import (
    PathLike,
    check_output,
    run_file,
    run_folder_of,
    scratch_folder,
    write_text,
)
from ontokit.hierarchy import write_hierarchy
from ontokit.mapping import Mapping, read_mapping, write_mapping, write_sssom
from ontokit.mirror import Database
from ontokit.predictor.code_lookup import with_system
from ontokit.predictor.model_file import ModelSource
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.small_cells import SmallCells
from ontokit.storage.run_folder import (
    MAPPING,
    METRICS,
    RUN_FILES,
    saved_predictor,
    saved_provenance,
    without_rare_entries,
)
from ontokit.study.result import Run
from ontokit.tables import write_table

_ENDINGS = {"sql": ".sql", "rules": ".txt", "codes": ".csv", "aq21": ".aq21", "sssom": ".tsv"}
_ENDINGS |= {"sparql": ".rq"}
_FORMATS = (*_ENDINGS, "tables")
_FORMAT_OF = {"system": "sql", "dialect": "sql", "data": "aq21", "db": "aq21"}


def export(
    folder: ModelSource,
    format: str,
    output: PathLike | None = None,
    *,
    table: str = "data",
    long_table: str = "long",
    dialect: str | None = None,
    system: str | None = None,
    data: PathLike | None = None,
    db: Database = None,
) -> None:
    """Write a model as SQL, SPARQL, rules, a list of codes, an AQ21 project, SSSOM or tables.

    Parameters
    ----------
    folder : path, Run or fitted estimator
        The model. A path names a run's folder or a model file. The last three formats need a run.
    format : {"sql", "sparql", "rules", "codes", "aq21", "sssom", "tables"}
        One SELECT that predicts; a query for the nodes of a graph that meet each rule; the rules as
        `learn(rules=...)` reads them; every code under each condition; an AQ21 project; the
        mapping; the tables of a manuscript.
    output : path, optional
        The file to write. By default the text goes to standard output.
    table : str, default "data"
        The table that the SQL reads.
    long_table : str, default "long"
        The SQL's table of codes, if the model was learned from a long table.
    dialect : {"bigquery", "snowflake", "spark", "sqlserver"}, optional
        The warehouse that will run the SQL. By default it is for SQLite, PostgreSQL and DuckDB.
    system : str, optional
        The system of the codes that the SQL will read, if it is not that of training.
    data : path, optional
        The rows of an AQ21 project. By default, the file that the run learned from.
    db : path or URL, optional
        The mirror that reads the codes of an AQ21 project, if not the default one.

    Returns
    -------
    None

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": [age >= 70 for age in range(100)]})
    >>> run = ontokit.learn(stays, "died=True")
    >>> ontokit.export(run, "sql", "model.sql", table="stays")
    """
    _check_options(format, data=data, db=db, dialect=dialect, system=system)
    predictor = with_system(saved_predictor(folder), system)
    small = SmallCells(predictor.min_cell)
    _check_output(output, folder, data, db)
    if format == "tables":  # as CSV they are several files, so they cannot go to standard output
        export_tables(folder, output)
        return
    release = version("ontokit")
    sources = "; ".join(f"{sab} ({name})" for sab, name in predictor.sources.items())
    heading = f"Written by ontokit {release}. Vocabulary: {sources or 'none'}."
    with scratch_folder() as scratch:
        path = scratch / f"export{_ENDINGS[format]}" if output is None else Path(output)
        if format == "sql":
            _write_sql(model_sql(predictor, table, long_table, heading, dialect), small, path)
        elif format == "sparql":
            write_text(path, rules_sparql(predictor, heading))
        elif format == "rules":
            write_text(path, rules_file(predictor, heading))
        elif format == "codes":
            # Subtracting a large count from one in the report could reveal a small count.
            codes = code_list(predictor, None if small else _mapping(folder))
            write_table(codes.assign(sources=sources, ontokit=release), path)
        elif format == "sssom":
            _write_sssom(folder, small, path)
        else:
            write_text(path, _project(folder, predictor, scratch, data, db))
        if output is None:
            with path.open(encoding="utf-8", newline="") as written:
                shutil.copyfileobj(written, sys.stdout)


def _check_options(format: str, **options: object) -> None:
    if format not in _FORMATS:
        raise InputError(f"--format must be one of {', '.join(_FORMATS)}, not {format!r}.")
    for name, value in options.items():
        if value is not None and format != _FORMAT_OF[name]:
            raise InputError(f"--{name} is for --format {_FORMAT_OF[name]} alone. Leave it out.")


def _run_folder(source: ModelSource) -> Path | None:
    return run_folder_of(source) if isinstance(source, str | os.PathLike) else None


def _check_output(output: PathLike | None, source: ModelSource, *inputs: object) -> None:
    """Refuse to overwrite an input, a file of the run, or a file that the run learned from."""
    home, provenance = _run_folder(source), saved_provenance(source)
    if output and home and Path(output).resolve() in _run_files(home):
        raise InputError(f"{output} belongs to the run. Name another file to write with -o.")
    if provenance:
        inputs += (provenance.file, provenance.test_file, provenance.columns.get("long"))
    check_output(output, *inputs)


def _run_files(folder: Path) -> set[Path]:
    return {
        file.resolve() for name in RUN_FILES for file in (folder / name, run_file(folder, name))
    }


def _write_sql(query: str, small: SmallCells, path: Path) -> None:
    write_text(path, query)
    if small:
        log.warning(
            "The SQL is not masked: it needs the exact weights and rare spellings, which can "
            "reveal small counts. Keep it with the data."
        )


def _mapping(source: ModelSource) -> Mapping | None:
    if isinstance(source, Run):
        return source.mapping if source.mapping.entries else None
    home = _run_folder(source)
    return read_mapping(path) if home and (path := run_file(home, MAPPING)).is_file() else None


def _project(
    source: ModelSource, predictor: Predictor, scratch: Path, data: PathLike | None, db: Database
) -> str:
    provenance = saved_provenance(source)
    if any(attribute.path for attribute in predictor.model.schema.attributes):
        raise InputError("An AQ21 project has no place for a graph's paths. Use --format sparql.")
    if provenance is None:
        raise InputError(f"An AQ21 project needs a whole run, and this model has no {METRICS}.")
    if isinstance(source, Run) and source.mapping.entries:
        write_mapping(source.mapping, scratch / MAPPING)
    if isinstance(source, Run) and source.extraction:
        write_hierarchy(source.extraction, scratch / "hierarchy.tsv")
    return project_text(predictor, provenance, _run_folder(source) or scratch, data, db)


def _write_sssom(source: ModelSource, small: SmallCells, path: Path) -> None:
    if (mapping := _mapping(source)) is None:
        raise InputError(f"This model has no {MAPPING}. A run with --codes has one.")
    common = without_rare_entries(mapping, source) if small else mapping
    write_sssom(common, path)
    if len(common.entries) < len(mapping.entries):
        log.info(f"Values that fewer than {small.least} patients have are left out.")
