"""The options of a study, each declared once. `learner.settings` has those of the search.

Nothing heavy is imported here, so that `--help` is quick.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from learner.errors import InputError
from learner.options import check_options, option, options_of
from learner.settings import Settings
from ontokit.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from ontokit.mirror import Database

Texts = str | Sequence[str] | None
"""A flag that may be repeated, given once or as a list."""
Ordinal = Texts | Mapping[str, Sequence[object]]

_columns = partial(option, None, group="Columns and rows")
_survey = partial(option, None, metavar="COLUMN", group="Surveys")
_vocabulary = partial(option, None, group="Vocabulary")
_outcome = partial(option, None, group="Follow-up time")
_testing = partial(option, None, group="Testing")
_knowledge = partial(option, None, metavar="ITEM,...", group="What a clinician knows", many=True)
_output = partial(option, group="Output")


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The role of each column, the rows to use, and the vocabulary to read them by."""

    codes: Texts = _columns(
        "Names or globs of the columns that together hold one set of codes, as in 'dx*' or "
        "'dx1,dx2:icd10cm'. Repeat it for another set.",
        "COLUMNS[:SYSTEM]",
        many=True,
    )
    structured: Texts = _columns(
        "A column with one code from a hierarchy.", "COLUMN[:SYSTEM]", many=True
    )
    nominal: Texts = _columns("Columns whose numbers are categories.", "COLUMNS", many=True)
    ordinal: Ordinal = _columns(
        "Ordered categories, as in stage=I,II,III.", "COLUMN=LOW,...,HIGH", many=True
    )
    ignore: Texts = _columns("Columns that are no predictors.", "COLUMNS", many=True)
    id: str | None = _columns(
        "The column that names the patient. No patient lands on both sides of a split.", "COLUMN"
    )
    long: PathLike | pd.DataFrame | None = _columns(
        "A second table with one code a row, joined on --key.", "TABLE"
    )
    key: str | None = _columns("The column that joins --long to the data.", "COLUMN")
    system_column: str | None = _columns(
        "A column that says ICD-9 or ICD-10 for each row.", "COLUMN"
    )
    missing: Texts = _columns(
        "Values or globs that mean unknown in every column, as in '-9,ZZZ*'. The model keeps them.",
        "VALUE,...",
        many=True,
    )
    encoding: str | None = _columns("The text encoding, where it is not found rightly.", "NAME")
    accept: Texts = _columns(
        "Go on past these checks. The message that stops a run names its check.",
        "CHECK,...",
        many=True,
    )
    where: str | None = _columns(
        "Use only the rows that meet these conditions, as in 'age>=65'.", "CONDITIONS"
    )

    weights: str | None = _survey("A survey's weights. Risks are then weighted.")
    strata: str | None = _survey("A survey's strata.")
    psu: str | None = _survey("A survey's primary sampling units.")
    by: Texts = _testing(
        "Give the figures for each value of this column too. A condition, such as 'age>=65', "
        "makes two groups.",
        "COLUMN",
        many=True,
    )

    ontology: bool = option(
        True, "Count codes under their ancestors, or let each stand alone.", group="Vocabulary"
    )
    mapping: PathLike | None = _vocabulary("A mapping with its curator's decisions.", "FILE")
    hierarchy: PathLike | None = _vocabulary("Parent-child pairs that extract wrote.", "FILE")
    sources: Sequence[str] | None = _vocabulary(
        "The vocabularies whose hierarchies are followed, such as ICD9CM and CCS.", "SAB,..."
    )
    only: Texts = _vocabulary(
        "Rules name concepts of these sources alone. CCS serves both ICD eras.",
        "SAB,...",
        many=True,
    )
    exclude: Texts = _vocabulary(
        "Take these codes, ranges or concepts out of the data, with all under them.",
        "CODE,...",
        many=True,
    )
    strict: bool = option(False, "Stop if any value is flagged or unmapped.", group="Vocabulary")
    db: Database = _vocabulary(
        "The mirror of the vocabularies. By default $ONTOKIT_DB, or else the bundled sample.",
        "PATH|URL",
    )

    def __post_init__(self) -> None:
        if {*(self.sources or ())} & {*options_of(Settings)["source"].choices}:
            raise InputError("--sources names vocabularies. For the ensemble, use --source.")


@dataclass(frozen=True, kw_only=True)
class FollowUpOptions:
    """What makes the outcome a time to an event."""

    time: str | None = _outcome(
        "The time to the event, or to the end of follow-up, in any unit.", "COLUMN"
    )
    horizon: float | None = _outcome("Predict the risk of the event by this time.", "X")
    censored: Texts = _outcome(
        "The target's values that mean follow-up just ended. All others compete with the event.",
        "VALUE,...",
        many=True,
    )


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What the user knows of the model beforehand."""

    rules: PathLike | Sequence[str] | None = option(
        None,
        "Fit and test these rules, one premise a line, with no search; or a published index: "
        "charlson, charlson-quan or elixhauser-vw.",
        "FILE",
        group="What a clinician knows",
    )
    raises: Texts = _knowledge(
        "Columns, values (sex=F) or codes that may only raise the prediction."
    )
    lowers: Texts = _knowledge("Those that may only lower it.")
    ban: Texts = _knowledge("Those that no rule may name. Their codes still count in wider groups.")


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Which rows test the model."""

    folds: int | None = _testing(
        "Learn from all rows, and test the whole procedure by cross-validation. The default (5) "
        "where a held-out fifth would have under 100 patients on either side of the outcome.",
        "N",
        limits=(2, 100),
    )
    holdout: float | None = _testing(
        "Test on this share of the patients. The default (0.2) for a larger table.", "X"
    )
    test: PathLike | pd.DataFrame | None = _testing(
        "Test on this table, and learn from all of the data.", "TABLE"
    )
    split: str | None = _testing(
        "Test on the rows that meet these conditions, as in 'YEAR>=2019'. The plain columns that "
        "they name are no predictors.",
        "CONDITIONS",
    )

    def __post_init__(self) -> None:
        check_options(self)
        given = {"--holdout": self.holdout, "--test": self.test is not None, "--split": self.split}
        if len(flags := [flag for flag, value in given.items() if value]) > 1:
            raise InputError(f"Give {flags[0]} or {flags[1]}, not both.")
        if not 0 <= (self.holdout or 0) < 1:
            raise InputError(
                f"--holdout is a share of the patients, such as 0.2, not {self.holdout}."
            )


@dataclass(frozen=True, kw_only=True)
class OtherOptions:
    """Options that several commands share, each passed as a keyword of its own."""

    output: PathLike | None = _output(None, "The folder to write.", "DIR")
    min_cell: int = _output(
        1,
        "Hide counts of fewer patients, and round all others to 5, in all that may be sent out. "
        "CMS asks for 11.",
        "N",
    )
    save_held_out: PathLike | None = _output(
        None, "Write the tested rows with their predictions. The file holds patients' data.", "FILE"
    )
    flexible: bool = option(False, "Give a row that no rule covers the rule it comes closest to.")
    system: str | None = option(
        None, "The system of this table's codes, if not that of training.", "NAME"
    )
    cluster: str | None = _output(
        None, "Work on the Dask cluster whose scheduler is here.", "ADDRESS"
    )


OPTIONS = options_of(DataOptions, FollowUpOptions, Knowledge, Validation, OtherOptions, Settings)
