"""One study: read the table, hold patients out, learn, and evaluate."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from html import escape
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from learner.data.labels import Labels
from learner.data.splits import held_out
from learner.errors import InputError
from learner.progress import log
from learner.settings import Settings
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.outcome import Outcome, outcome_of
from ontokit.dataset.patients import new_patients
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.hierarchy import Extraction
from ontokit.mapping import Mapping
from ontokit.predictor.predictor import Predictor, fit_predictor
from ontokit.study.evaluation import Evaluation, evaluate_model, evaluate_table, known_rows

HOLDOUT = 0.2
_SHOWN = 10
_TRAINING_COLUMNS = ("label", "p", "n", "q", "u", "weight")
_LIBRARIES = ("ontokit", "numpy", "pandas", "numba", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Provenance:
    """What a methods section needs."""

    file: str | None
    sha256: str
    rows: int
    seed: int
    holdout: float | None
    """None if the held-out rows came from a file of their own."""
    ontology: bool
    """Whether rules could use a hierarchy."""
    excluded: tuple[str, ...]
    columns: dict[str, Any]
    """The options that gave the columns their roles."""
    versions: dict[str, str]


@dataclass(frozen=True, repr=False)
class Run:
    """What `learn` returns. `predict`, `evaluate` and `export` take it.

    Attributes
    ----------
    rules : list of str
        The rules in the attributional notation.
    rule_table : DataFrame
        A row for each rule, with its training counts and its held-out figures.
    held_out : Evaluation or None
        The figures on held-out rows.
    mapping : Mapping
        How each code was read.
    """

    predictor: Predictor
    held_out: Evaluation | None
    mapping: Mapping
    extraction: Extraction | None
    provenance: Provenance
    min_cell: int = 1

    @property
    def rules(self) -> list[str]:
        return self.predictor.texts()

    @property
    def rule_table(self) -> pd.DataFrame:
        rules, numbers = (
            self.predictor.model.rules,
            pd.RangeIndex(1, len(self.rules) + 1, name="number"),
        )
        columns = {name: [getattr(rule, name) for rule in rules] for name in _TRAINING_COLUMNS}
        tested = pd.DataFrame(map(asdict, self.held_out.rules if self.held_out else ()))
        return (
            pd.DataFrame({"rule": self.rules, **columns})
            .join(tested.add_prefix("held_out_"))
            .set_axis(numbers)
        )

    def __repr__(self) -> str:
        lines = [f"{number:>2}. {rule}" for number, rule in enumerate(self.rules, start=1)]
        more = [f"... and {len(lines) - _SHOWN:,} more in .rules"] * (len(lines) > _SHOWN)
        return "\n".join([self._heading(), *lines[:_SHOWN], *more])

    def _repr_html_(self) -> str:
        table = self.rule_table if self.min_cell == 1 else self.rule_table[["rule"]]
        with pd.option_context("display.max_colwidth", None):
            rules = table.to_html(max_rows=2 * _SHOWN, float_format="{:.3g}".format, na_rep="")
        return f"<p>{escape(self._heading())}</p>{rules}"

    def _heading(self) -> str:
        """With small cells to mask, the figures are left to the report."""
        scores = self.held_out.classes if self.held_out and self.min_cell == 1 else {}
        aucs = [f"; held-out AUC {s.auc:.3f} for {label}" for label, s in scores.items() if s.auc]
        return f"Run: {len(self.rules):,} rules by {self.predictor.model.method}{''.join(aucs)}."


def run_study(
    data: Table,
    targets: Sequence[str],
    spec: DataSpec,
    settings: Settings,
    holdout: float | None,
    test: Table | None,
) -> Run:
    share = holdout_share(holdout, test)
    table = read_rows(data, spec)
    outcome = outcome_of(table, targets)
    dataset = build_dataset(table, outcome.columns, spec)
    labels = outcome.labels(table, dataset.patients)
    provenance = provenance_of(data, table, spec, settings, None if test is not None else share)
    tested = None if test is None else _test_rows(test, table, dataset.encoder.id)
    del table  # the learner needs the memory
    predictor, evaluation = fit_and_test(dataset, outcome, labels, settings, share)
    if tested is not None:
        evaluation = evaluate_table(predictor, tested, spec.long, flexible=False)
    return Run(predictor, evaluation, dataset.mapping, dataset.ontology.extraction, provenance)


def _test_rows(test: Table, trained: pd.DataFrame, identifier: str | None) -> pd.DataFrame:
    tested = read_rows(test, DataSpec())
    if tested.equals(trained):
        raise InputError(
            "The --test file holds the training rows. Test on others, or use --holdout."
        )
    return new_patients(tested, trained, identifier)


def fit_and_test(
    dataset: Dataset, outcome: Outcome, labels: Labels, settings: Settings, share: float
) -> tuple[Predictor, Evaluation | None]:
    classes = labels.classes
    rows = known_rows(classes)
    if len(np.unique(classes[rows])) < 2:
        raise InputError("All rows fall on one side of the target. Rules need both sides.")
    held = held_out(classes[rows], labels.patients[rows], share, settings.seed)
    train, test = rows[~held], rows[held]
    if missing := np.setdiff1d(classes[rows], classes[train]).tolist():
        raise InputError(
            f"Too few patients have {outcome.target.classes[missing[0]]!r} to hold any out. "
            "Use --holdout 0."
        )
    log.info(f"Learning from {len(train):,} rows.")
    predictor = fit_predictor(dataset, outcome, labels, train, settings)
    if not len(test):
        return predictor, None
    return predictor, evaluate_model(
        predictor.model, dataset.examples.take(test), labels.take(test)
    )


def holdout_share(holdout: float | None, test: Table | None) -> float:
    if test is not None and holdout:
        raise InputError("Give --holdout or --test, not both.")
    share = holdout if holdout is not None else HOLDOUT if test is None else 0
    if not 0 <= share < 1:
        raise InputError(f"--holdout is a share of the patients, such as 0.2, not {holdout}.")
    return share


def read_rows(data: Table, spec: DataSpec | None = None) -> pd.DataFrame:
    table = (spec or DataSpec()).read(data)
    if not len(table):
        name = "The table" if isinstance(data, pd.DataFrame) else data
        raise InputError(f"{name} has a header but no rows. Add a row for each record.")
    return table


def provenance_of(
    data: Table, table: pd.DataFrame, spec: DataSpec, settings: Settings, holdout: float | None
) -> Provenance:
    return Provenance(
        file=None if isinstance(data, pd.DataFrame) else str(Path(data)),
        sha256=data_hash(data, table),
        rows=len(table),
        seed=settings.seed,
        holdout=holdout,
        ontology=spec.ontology and bool(spec.codes or spec.structured),
        excluded=tuple(listed(spec.exclude)),
        columns=spec.roles(),
        versions={"python": python_version()} | {name: version(name) for name in _LIBRARIES},
    )


def data_hash(data: Table, table: pd.DataFrame) -> str:
    """Return the SHA-256 of the file, or of the cells of a table that is not one file."""
    if not isinstance(data, pd.DataFrame) and Path(data).is_file():
        return file_hash(Path(data))
    digest = hashlib.sha256()
    for name in table:
        cells = table[name].astype(str) if table[name].dtype == object else table[name]
        digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
