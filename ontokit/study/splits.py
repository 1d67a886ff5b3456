"""Choose the rows that test a model: by folds, at random, by a condition, or from a file."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from learner.data.examples import Mask
from learner.data.labels import Labels
from learner.data.splits import folds, held_out
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.spec import DataSpec
from ontokit.options import Validation
from ontokit.outcomes.kind import OutcomeKind
from ontokit.statistics.resampling import FOLDS
from ontokit.statistics.sampling import distinct
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.rows import Rows
from ontokit.tables.checks import accepted_checks

HOLDOUT = 0.2
# With fewer patients on a side of the outcome, one held-out part says too little.
ENOUGH_HELD_OUT = 100
NEW_PATIENTS = "Of a patient who is not trained on"
SHARED_IDS = "If other patients only have the same ids, add --accept shared-ids."
_TIME = re.compile(r"(?i)year|date|month|quarter|period|admittime|(^|_)(yr|dt|time)$")


def settled(validation: Validation, outcome: OutcomeKind, labels: Labels) -> Validation:
    """Return the one way of testing that applies: the user's, or the default for these labels."""
    if validation.test is not None or validation.split:
        return Validation(test=validation.test, split=validation.split)
    if validation.holdout is not None and (validation.holdout or not validation.folds):
        return Validation(holdout=validation.holdout)
    fewest = outcome.fewest_patients(labels)
    if validation.folds and fewest < 2:
        raise InputError("A class has one patient, too few for --folds. Group the rare classes.")
    if validation.folds:
        return Validation(folds=min(validation.folds, distinct(labels.patients)))
    is_small = 2 <= fewest < ENOUGH_HELD_OUT / HOLDOUT
    return Validation(folds=min(FOLDS, fewest)) if is_small else Validation(holdout=HOLDOUT)


def held_parts(
    validation: Validation, labels: Labels, chosen: Mask | None, seed: int
) -> list[Mask]:
    """Return the rows of each fold, or else the one part that is `chosen` or drawn to test on."""
    classes, sizes = labels.classes, np.bincount(labels.classes)
    if labels.target.classes and np.count_nonzero(sizes) < 2:
        raise InputError("All rows fall on one side of the target. Rules need both sides.")
    if validation.folds:
        fold = folds(labels.strata, labels.patients, validation.folds, seed)
        parts = [fold == each for each in np.unique(fold)]
    elif chosen is None:
        parts = [held_out(labels.strata, labels.patients, validation.holdout or 0, seed)]
    elif chosen.all() or not chosen.any():
        raise InputError(
            f"{'Every' if chosen.all() else 'No'} row with a known outcome meets --split. "
            "Check the condition."
        )
    else:
        parts = [chosen]
    all_held = (np.bincount(classes[held], minlength=len(sizes)) == sizes for held in parts)
    for missing in (k for each in all_held for k in np.flatnonzero(each & (sizes > 0))):
        label = f"{labels.target.classes[missing]!r}" if labels.target.classes else "an outcome"
        raise InputError(
            f"Too few patients have {label} to hold any out. Use --holdout 0."
            if chosen is None
            else f"--split leaves no row with {label} to train on. Change the condition."
        )
    return parts


def kind_of_split(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """Return "temporal" if the columns of a --split are all times, and otherwise "external"."""
    timed = [bool(_TIME.search(name)) or table[name].dtype.kind == "M" for name in columns]
    return "temporal" if timed and all(timed) else "external"


def of_new_patients(seen: Mask, source: str) -> Mask:
    """Say which rows stay in the test: not those whose patient is trained on."""
    if seen.all():
        raise InputError(f"Every patient of {source} is trained on. Test on others. {SHARED_IDS}")
    if seen.any():
        log.warning(f"Rows left out of the test, as their patient is trained on: {seen.sum():,}.")
    return ~seen


def trained_on(rows: Rows, fingerprints: Fingerprints, spec: DataSpec) -> Mask:
    """Say which rows of a later table were learned from, or are of a patient who was."""
    own = Fingerprints.of(rows.table, fingerprints.columns, spec.id)
    return fingerprints.seen_in(own, by_id="shared-ids" not in accepted_checks(spec.accept))


def without_trained(rows: Rows, fingerprints: Fingerprints, spec: DataSpec) -> Rows:
    """Return the rows of a --test file that are of new patients."""
    seen = trained_on(rows, fingerprints, spec)
    return rows.keep(of_new_patients(seen, "the --test file"), NEW_PATIENTS)
