"""A cohort, and the file beside it that tells `learn` what its columns are and how it was made."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, write_text, written_whole
from ontokit.statistics.small_cells import SmallCells
from ontokit.tables import write_table

PATIENT, INDEX_DATE = "patient", "index_date"
CENSORED, EVENT, DEATH = STATUSES = ("censored", "event", "death")  # in the order of `FollowUp`

FORMAT = 2
_KIND = "ontokit cohort"
_PIPE = re.compile(r"/dev/(std|null|fd/)|/proc/")  # no record is written beside these


@dataclass(frozen=True)
class Step:
    """Who is left after a step of the attrition. A patient has a row for each index date."""

    label: str
    patients: int
    rows: int


@dataclass(frozen=True)
class OutcomeCounts:
    yes: int
    no: int
    empty: int
    risk: float | None = None
    """By the window's end, after Aalen and Johansen. None if too few were followed so long."""


@dataclass(frozen=True)
class OutcomeColumns:
    """The three columns of a cohort's outcome: NAME, NAME_days and NAME_status."""

    name: str

    @property
    def days(self) -> str:
        return f"{self.name}_days"

    @property
    def status(self) -> str:
        return f"{self.name}_status"

    @property
    def names(self) -> tuple[str, str, str]:
        return self.name, self.days, self.status

    def horizon(self, table: pd.DataFrame, record: "CohortRecord | None" = None) -> int | None:
        """Return the last day of the outcome's window, or None if that is not certain.

        Without a record it is the day shared by all who were followed to the end with no event.
        """
        if record and self.name in record.design.get("outcome", {}):
            return int(record.design["outcome"][self.name]["days"][1])
        if self.name not in table:
            return None
        finished = table[self.name].isin(["no"]) & table[self.status].isin([CENSORED])
        days = pd.to_numeric(table.loc[finished, self.days].unique(), errors="coerce")
        return int(days[0]) if len(days) == 1 and days[0] >= 0 else None


def find_outcomes(columns: Iterable[str]) -> dict[str, OutcomeColumns]:
    """Return the outcomes that `cohort` wrote among a table's columns, by their names alone."""
    names = dict.fromkeys(map(str, columns))
    found = (OutcomeColumns(name.removesuffix("_days")) for name in names if name.endswith("_days"))
    # NAME itself may have been deleted from a copy, whose index date then shows it to be a cohort.
    return {
        each.name: each
        for each in found
        if each.status in names and (each.name in names or INDEX_DATE in names)
    }


def non_predictors(columns: Iterable[str]) -> list[str]:
    """Return a cohort's index date and its outcomes' columns. Other tables have none."""
    names = list(map(str, columns))
    outcomes = find_outcomes(names).values()
    marked = {name for each in outcomes for name in (INDEX_DATE, *each.names)}
    return [name for name in names if name in marked]


@dataclass(frozen=True)
class CohortRecord:
    roles: dict[str, Any]
    """Keywords of `learn`. `ignore` holds the index date and every outcome."""
    outcomes: dict[str, OutcomeCounts]
    design: dict[str, Any]
    """As it was given, less any password."""
    attrition: tuple[Step, ...]
    methods: tuple[str, ...]
    """Sentences for a methods paragraph. They hold no counts, so they need no masking."""
    vocabulary: str | None = None
    """What `ontokit load` takes to give the mirror the cohort's OMOP concepts."""
    min_cell: int | None = None
    """The --min-cell that the cohort was built with, which `learn` then uses too."""

    def roles_only(self) -> "CohortRecord":
        """Return the record without the attrition and methods, for a table that was edited."""
        return replace(self, attrition=(), methods=())


@dataclass(frozen=True, repr=False, eq=False)
class Cohort:
    """A table with a row for each index date, and the record of how it was made.

    Attributes
    ----------
    table : DataFrame
        `patient`, `index_date`, `age`, the kept columns, the histories and counts, and for each
        outcome NAME, NAME_days and NAME_status.
    record : CohortRecord
        The columns' roles, the design and the attrition.
    """

    table: pd.DataFrame
    record: CohortRecord

    @property
    def attrition(self) -> pd.DataFrame:
        """The patients and rows that are left after each step."""
        return pd.DataFrame(map(asdict, self.record.attrition))

    def write(self, path: PathLike) -> None:
        """Write the table, and beside it the record: cohort.csv.json for cohort.csv."""
        with written_whole(path) as scratch:
            write_table(self.table, scratch)
            if not _PIPE.match(Path(path).as_posix()):
                saved = {"kind": _KIND, "format": FORMAT, "sha256": _sha256(scratch)}
                text = json.dumps(saved | asdict(self.record), indent=2, ensure_ascii=False)
                write_text(record_path(path), text + "\n")

    def __repr__(self) -> str:
        small = SmallCells(self.record.min_cell or 1)
        risks = [self._risk(name, counts, small) for name, counts in self.record.outcomes.items()]
        parts = [
            _attrition_lines(self.record.attrition, small),
            risks,
            [small.note()] * bool(small),
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _risk(self, name: str, counts: OutcomeCounts, small: SmallCells) -> str:
        def shown(rows: int, answer: str) -> int | None:
            if not small:
                return rows
            return small.count(rows, self.table[PATIENT][self.table[name] == answer].nunique())

        yes, no, empty = shown(counts.yes, "yes"), shown(counts.no, "no"), shown(counts.empty, "")
        texts = (f"<{small.least} patients" if n is None else f"{n:,}" for n in (yes, no, empty))
        line = "{}: {} yes, {} no, {} censored.".format(name, *texts)
        last_day, risk = OutcomeColumns(name).horizon(self.table, self.record), counts.risk
        if risk is None:
            return f"{line} Too few were followed to day {last_day} to give a risk."
        if yes is None or no is None:
            return f"{line} The risk is masked."
        if small:  # as a ratio of rounded counts, so that it gives no exact one back
            rows = counts.yes + counts.no + counts.empty
            expected, free = (small.count(round(share * rows)) or 0 for share in (risk, 1 - risk))
            risk = expected / (expected + free)
        method = " (Aalen-Johansen)" * bool(counts.empty)
        return f"{line} Risk by day {last_day}: {risk:.1%}{method}."


def _attrition_lines(steps: tuple[Step, ...], small: SmallCells) -> list[str]:
    def shown(rows: int, patients: int) -> str:
        count = small.count(rows, patients)
        return f"<{small.least}" if count is None else f"{count:,}"

    width = max(len(step.label) for step in steps)
    repeated = any(step.rows != step.patients for step in steps)
    lines = [f"{'':<{width}} {'patients':>10} {'left out':>10}" + f" {'rows':>11}" * repeated]
    for before, step in zip((None, *steps), steps, strict=False):
        cells = f"{step.label:<{width}} {shown(step.patients, step.patients):>10}"
        if before:
            lost = before.patients - step.patients
            cells += f" {shown(lost, lost):>10}"
            cells += f" {shown(step.rows, step.patients):>11}" * repeated
        lines.append(cells)
    return lines


def record_path(table: PathLike) -> Path:
    return Path(f"{Path(table)}.json")


def read_record(data: PathLike | pd.DataFrame | Cohort) -> CohortRecord | None:
    """Return the record of a cohort, or of the file that it was written to. Others have none."""
    if isinstance(data, Cohort):
        record = data.record
        return record if len(data.table) == record.attrition[-1].rows else record.roles_only()
    if isinstance(data, pd.DataFrame) or not (Path(data).is_file() and record_path(data).is_file()):
        return None
    path = record_path(data)
    content = path.read_bytes()
    if json.dumps(_KIND).encode() not in content:
        return None  # another tool's file
    try:
        saved = json.loads(content)
        newer = saved["format"] > FORMAT
        if not newer:
            record, sha256 = _from_json(saved), saved["sha256"]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged. Run ontokit cohort again, or remove it.") from error
    if newer:
        raise InputError(f"{path} was written by a newer ontokit. Upgrade ontokit.")
    if sha256 == _sha256(Path(data)):
        return record
    log.warning(
        f"{data} has changed since {path.name} was written. The columns keep their roles, but "
        "the attrition and the design are left out of the report."
    )
    return record.roles_only()


def _from_json(saved: dict[str, Any]) -> CohortRecord:
    return CohortRecord(
        dict(saved["roles"]),
        {name: OutcomeCounts(**counts) for name, counts in saved["outcomes"].items()},
        saved["design"],
        tuple(Step(**step) for step in saved["attrition"]),
        tuple(saved["methods"]),
        saved["vocabulary"],
        saved.get("min_cell"),
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
