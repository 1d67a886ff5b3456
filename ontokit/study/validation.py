"""Hold rows out: at random, by a condition, or from a file of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from learner.data.examples import Indices, Mask
from learner.data.labels import Labels
from learner.data.splits import held_out
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.spec import DataSpec, Table
from ontokit.study.rows import Rows, read_rows, select_rows
from ontokit.tables import has_column
from ontokit.tables.codes.keys import shared_keys

HOLDOUT = 0.2
NEW_PATIENTS = "Of a patient who is not trained on"
_TIME = re.compile(r"(?i)year|date|month|quarter|period|admittime|(^|_)(yr|dt|time)$")


@dataclass(frozen=True)
class Validation:
    holdout: float | None = None
    test: Table | None = None
    split: str | None = None

    def __post_init__(self) -> None:
        given = {"--holdout": self.holdout, "--test": self.test is not None, "--split": self.split}
        if len(flags := [flag for flag, value in given.items() if value]) > 1:
            raise InputError(f"Give {flags[0]} or {flags[1]}, not both.")
        if not 0 <= (self.holdout or 0) < 1:
            raise InputError(
                f"--holdout is a share of the patients, such as 0.2, not {self.holdout}."
            )

    @property
    def share(self) -> float | None:
        """The share of the patients to draw, or None if the held-out rows are not drawn."""
        if self.test is not None or self.split:
            return None
        return HOLDOUT if self.holdout is None else self.holdout


def kind_of_split(table: pd.DataFrame, columns: Sequence[str]) -> str:
    timed = [bool(_TIME.search(name)) or table[name].dtype.kind == "M" for name in columns]
    return "temporal" if timed and all(timed) else "external"


def split_rows(
    labels: Labels, known: Indices, share: float | None, chosen: Mask | None, seed: int
) -> tuple[Indices, Indices]:
    """Return those of the `known` rows to train on, and those `chosen` or drawn to test on."""
    classes = labels.classes[known]
    if len(np.unique(classes)) < 2:
        raise InputError("All rows fall on one side of the target. Rules need both sides.")
    held = (
        held_out(classes, labels.patients[known], share or 0, seed)
        if chosen is None
        else chosen[known]
    )
    if chosen is not None and (held.all() or not held.any()):
        raise InputError(
            f"{'Every' if held.all() else 'No'} row with a known outcome meets --split. "
            "Check the condition."
        )
    if missing := np.setdiff1d(classes, classes[~held]).tolist():
        label = labels.target.classes[missing[0]]
        raise InputError(
            f"Too few patients have {label!r} to hold any out. Use --holdout 0."
            if chosen is None
            else f"--split leaves no row with {label!r} to train on. Change the condition."
        )
    return known[~held], known[held]


def of_new_patients(trained_on: Mask, source: str) -> Mask:
    """Patients who are trained on would flatter the model, so they leave the test."""
    if trained_on.all():
        raise InputError(f"Every patient of {source} is trained on. Test on others.")
    if trained_on.any():
        log.warning(
            f"Rows left out of the test, as their patient is trained on: {trained_on.sum():,}."
        )
    return ~trained_on


def rows_to_test(test: Table, trained: pd.DataFrame, spec: DataSpec) -> tuple[pd.DataFrame, Rows]:
    """Return the test file, and the part of it that is used."""
    table = read_rows(test, spec)
    rows = select_rows(table, spec, "In the test file")
    if rows.table.equals(trained):
        raise InputError(
            "The --test file holds the training rows. Test on others, or use --holdout."
        )
    if spec.id and has_column(table, [spec.id]):
        trained_on = shared_keys(rows.table, trained, spec.id)[0] >= 0
        rows = rows.keep(of_new_patients(trained_on, "the --test file"), NEW_PATIENTS)
    return table, rows
