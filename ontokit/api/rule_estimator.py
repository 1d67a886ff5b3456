"""What the classifiers and regressors share: fitting, explaining, saving and loading."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_regressor
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from learner.data.examples import Examples, Floats, Indices
from learner.data.labels import Labels
from learner.errors import InputError
from learner.rules.importance import contributions, feature_importances
from learner.rules.notation import notation
from learner.rules.prediction import Prediction, predict
from learner.settings import Settings, warn_of_unused
from ontokit.api.base import Features, TableEstimator
from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import Ordinal, Texts, listed
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.files import PathLike, write_text
from ontokit.outcomes.choice import Outcome
from ontokit.outcomes.follow_up.cohort import reserved_columns
from ontokit.predictor.build import predictor_of
from ontokit.predictor.model_file import model_json, read_predictor
from ontokit.predictor.predictor import Predictor
from ontokit.study.fitting import Fold
from ontokit.study.plan import Plan, rule_fitter
from ontokit.tables.typed import compacted

_NAMES = {"aq": "AQ", "ensemble": "RuleEnsemble", "score": "RiskScore"}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the cycle collector, which would take a third of a fit's time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _predictor(plan: Plan, table: pd.DataFrame, outcome: Outcome, labels: Labels) -> Predictor:
    read = compacted(plan.spec.read(table) if plan.spec.missing else table)
    rows = np.arange(len(table))
    dataset = build_dataset(read, reserved_columns(read), plan.spec, whole=False)
    labels = replace(labels, patients=dataset.patients)
    fitter = rule_fitter(plan, dataset, outcome)
    model = fitter.fit(Fold(outcome, dataset.examples, rows, rows[:0], labels))
    return predictor_of(model, dataset, outcome, fitter.settings)


@dataclass(kw_only=True, eq=False, repr=False)
class RuleEstimator(TableEstimator):
    _method: ClassVar[str]

    structured: Texts = None
    nominal: Texts = None
    ordinal: Ordinal = None
    ignore: Texts = None
    id: str | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    min_support: int | None = None
    min_depth: int = Settings.min_depth
    adjust: Texts = None
    raises: Texts = None
    lowers: Texts = None
    ban: Texts = None
    construct: bool = False
    chimerge: int | None = None
    max_attributes: int | None = None
    w: float = Settings.w
    random_state: Any = Settings.seed
    n_jobs: int | None = None

    def _fit(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        outcome, labels = self._outcome(y)
        check_consistent_length(table, labels.classes)
        weights = None if sample_weight is None else _weights(sample_weight, labels.classes)
        seed, jobs = self.random_state, self.n_jobs or 1
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        jobs = jobs if jobs > 0 else max((os.cpu_count() or 1) + 1 + jobs, 1)
        plan = Plan.of((), self.get_params() | {"method": self._method, "seed": seed, "jobs": jobs})
        warn_of_unused(asdict(plan.settings))
        with _collector_paused():
            predictor = _predictor(plan, table, outcome, replace(labels, weights=weights))
            self._keep(predictor, [*map(str, table)])
        return self

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Load a saved model, ready to predict. It finds the columns of a DataFrame by name.

        Its settings are restored. To fit it again, give it the columns' roles as well.

        Parameters
        ----------
        path : path
            What `save` wrote, or the folder that `learn` wrote.
        """
        predictor = read_predictor(path)
        model = predictor.model
        if (model.method, model.target.is_number) != (cls._method, is_regressor(cls())):
            name = _NAMES[model.method] + ("Regressor" if model.target.is_number else "Classifier")
            raise InputError(f"{path} holds another method's model. Use {name}.from_file.")
        saved: dict[str, Any] = asdict(predictor.settings) | {
            "random_state": predictor.settings.seed
        }
        loaded = cls(**{name: saved[name] for name in cls._get_param_names() if name in saved})
        names = [name for name in predictor.encoder.header if name not in predictor.outcome.columns]
        loaded.feature_names_in_, loaded.n_features_in_ = np.array(names, object), len(names)
        loaded._keep(predictor, names)
        loaded._by_name = True
        return loaded

    @property
    def predictor(self) -> Predictor:
        check_is_fitted(self)
        return self._predictor

    def explain(self, X: Features) -> pd.DataFrame:
        """Return each class's bias and what each term adds to it, for each row.

        A class's columns add up exactly to its log-odds against the rest, and a number's to its
        expected value or, for costs and counts, the logarithm of that.
        """
        examples, model = self._examples(X), self.predictor.model
        parts = contributions(model, examples, flexible=getattr(self, "flexible", False))
        biases = [f"bias of {consequent.label}" for consequent in model.target.consequents]
        values = np.hstack([np.tile(parts.biases, (examples.size, 1)), parts.terms])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(
            values, index, [*biases, *(notation(term, model) for term in model.terms)]
        )

    def save(self, path: PathLike) -> None:
        """Write a model file for `from_file`, `predict` and `export`. It outlasts a pickle."""
        write_text(path, model_json(self.predictor))

    def _keep(self, predictor: Predictor, names: Sequence[str]) -> None:
        self._predictor, self.rules_, model = predictor, predictor.texts(), predictor.model
        found = feature_importances(model)
        self.importances_ = pd.Series({f.words(model.schema): found[f] for f in found}, dtype=float)
        shares = pd.Series(0.0, list(names))
        for feature in (feature for feature in found if feature.concept is None):
            codes, sources = predictor.encoder.codes, model.schema.sources(feature.attribute)
            read = [c for s in sources for c in (codes[s].group.columns if s in codes else [s])]
            shares[shares.index.isin(read)] += found[feature] / len(read)
        self.feature_importances_ = shares.to_numpy() / (shares.sum() or 1)
        if predictor.edited:  # they rest on training counts, which may no longer be true
            self.feature_importances_ = self.feature_importances_ * np.nan
            self.importances_ = self.importances_ * np.nan

    def _prediction(self, X: Features) -> Prediction:
        flexible = getattr(self, "flexible", False)
        return predict(self.predictor.model, self._examples(X), flexible=flexible)

    def _examples(self, X: Features) -> Examples:
        warnings = InputWarnings()
        examples = self.predictor.examples(self._table(X, reset=False), None, warnings)
        warnings.warn(listed(self.accept))
        return examples

    def _outcome(self, y: ArrayLike) -> tuple[Outcome, Labels]:
        """Return the outcome that `y` holds, and its labels with each row as a patient."""
        raise NotImplementedError


class Weighted(RuleEstimator):
    """An estimator whose `fit` takes `sample_weight`."""

    def fit(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Map the code columns, extract their hierarchy and learn the model.

        Parameters
        ----------
        X : DataFrame or array
            Read codes as text (``dtype=str``), or pandas strips their zeros.
        y : array-like
            The outcome of each row. With `horizon`, its status and time, as in scikit-survival.
        sample_weight : array-like, optional
            A survey's weights. Only their ratios count: a weight of 2 is no second patient.
        """
        return self._fit(X, y, sample_weight)


class Pointed(RuleEstimator):
    """An estimator of a points score, which adds `points_` and `points`."""

    @property
    def points_(self) -> NDArray[np.int64]:
        return np.array([rule.points for rule in self.predictor.model.rules], np.int64)

    def points(self, X: Features) -> NDArray[np.int64]:
        """Return each row's total."""
        return np.rint(self._prediction(X).terms @ self.points_).astype(np.int64)


def _weights(given: ArrayLike, classes: Indices) -> Floats:
    weights = np.array(given, np.float64)
    if weights.shape != classes.shape:
        raise InputError("sample_weight needs one number for each row.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError(
            "sample_weight has a missing or negative value. Mend it, or leave that row out."
        )
    if not np.bincount(classes, weights).all():
        raise InputError(
            "sample_weight is zero for every row of a class. Give each class some weight."
        )
    return weights
