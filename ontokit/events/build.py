"""`cohort`: from a design to a table of patients."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.events import wording
from ontokit.events.columns import check_names, cohort_table
from ontokit.events.design import CohortDesign
from ontokit.events.design_file import read_design
from ontokit.events.extent import check_extent
from ontokit.events.index import select_cohort
from ontokit.events.leaks import check_leaks
from ontokit.events.omop import is_omop_file
from ontokit.events.reading.files import paths_of
from ontokit.events.record import INDEX_DATE, PATIENT, Cohort, CohortRecord, non_predictors
from ontokit.events.sources import Sources, open_sources
from ontokit.files import PathLike, check_output, write_text
from ontokit.mirror import Database
from ontokit.mirror.database import is_url
from ontokit.resources import EXAMPLES
from ontokit.statistics.small_cells import SmallCells

_EXAMPLE = "claims_"


def cohort(
    design: PathLike | Mapping[str, Any],
    *,
    output: PathLike | None = None,
    min_cell: int = 1,
    db: Database = None,
) -> Cohort:
    """Build a table of patients from tables of dated events, or from an OMOP source.

    Parameters
    ----------
    design : path or dict
        A TOML file, whose paths start at its folder, or a dict with the same keys. In a dict, a
        `table` may be a DataFrame.
    output : path, optional
        Write the table here, and beside it the record that `learn` reads.
    min_cell : int, default 1
        In all that is printed, hide counts of fewer patients and round the others. `learn` then
        does the same. The table and the record stay exact.
    db : path or URL, optional
        The mirror whose hierarchy `has` follows. An OMOP source has its own.

    Returns
    -------
    Cohort
        It prints the attrition and the outcomes, and `learn` takes it as it is. Its `table` and
        `attrition` are DataFrames.

    Examples
    --------
    >>> people = pd.DataFrame({"id": ["a", "b"]})
    >>> stays = pd.DataFrame(
    ...     {"id": ["a", "a", "b"], "day": ["2009-03-01", "2009-03-20", "2009-12-15"]}
    ... )
    >>> result = ontokit.cohort({
    ...     "patients": {"table": people, "id": "id", "observed": ["2009-01-01", "2009-12-31"]},
    ...     "events": {"stays": {"table": stays, "id": "id", "date": "day"}},
    ...     "index": {"events": "stays", "pick": "first"},
    ...     "outcome": {"back": {"events": "stays", "days": [1, 30]}},
    ... })
    >>> result.table[["back", "back_days", "back_status"]].to_numpy().tolist()
    [['yes', 19, 'event'], ['', 16, 'censored']]
    """
    plan, published, folder = read_design(design)
    check_output(output, design, db, _inputs(plan, folder))
    check_leaks(plan)
    small = SmallCells(min_cell)
    with small.in_notes(), open_sources(plan, folder, db) as sources:
        check_names(sources, plan)
        selected, attrition = select_cohort(sources, plan)
        check_extent(sources, plan, selected)
        table, outcomes = cohort_table(sources, plan, selected)
    roles, methods = _roles(sources, plan, table), wording.methods(plan)
    record = CohortRecord(
        roles,
        outcomes,
        published,
        attrition,
        methods,
        _vocabulary(sources),
        min_cell if small else None,
    )
    result = Cohort(table, record)
    if output is not None:
        result.write(output)
    return result


def copy_example(folder: PathLike) -> Path:
    """Write the synthetic claims and their design, and return the design's path."""
    texts = {
        Path(folder, file.name.removeprefix(_EXAMPLE)): file.read_text("utf-8")
        for file in EXAMPLES.iterdir()
        if file.name.startswith(_EXAMPLE)
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"The example would overwrite {path}. Name a new folder.")
    for path, text in texts.items():
        write_text(path, text)
    return Path(folder, "design.toml")


def _inputs(design: CohortDesign, folder: Path) -> list[Path]:
    sections = filter(None, [design.patients, design.periods, *design.events.values()])
    inputs = [path for section in sections for path in paths_of(section, folder)]
    if design.omop and not is_url(design.omop):
        inputs += filter(is_omop_file, (folder / design.omop).glob("*"))
    return [*inputs, *([folder / design.mapping] if design.mapping else [])]


def _roles(sources: Sources, design: CohortDesign, table: pd.DataFrame) -> dict[str, Any]:
    codes, ignored = [], non_predictors(table.columns) or [INDEX_DATE]
    for name, window in design.history.items():
        if table[name].ne("").any():
            codes.append(f"{name}:{sources.events[window.events].system}")
        else:
            log.warning(f"No patient has a code in [history.{name}]. Check its days and events.")
            ignored.append(name)
    return {"id": PATIENT, "codes": codes, "ignore": ignored}


def _vocabulary(sources: Sources) -> str | None:
    if sources.omop is None:
        return None
    place = sources.omop.place
    return "ATHENA_FOLDER" if is_url(place) else str(Path(place).resolve())
