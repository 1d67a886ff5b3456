"""The two learners as scikit-learn classifiers."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.errors import InputError
from learner.rules.importance import contributions, feature_importances
from learner.rules.prediction import Prediction, predict
from learner.settings import Settings
from ontokit.dataset.build import build_dataset
from ontokit.dataset.outcome import Outcome, rarer_of, target_of
from ontokit.dataset.spec import Texts, split_options
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.files import PathLike, write_text
from ontokit.predictor.model_file import model_json
from ontokit.predictor.predictor import fit_predictor
from ontokit.tables.values import cell_text

Ordinal = Texts | Mapping[str, Sequence[object]]
Features = pd.DataFrame | ArrayLike


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A fit makes many small objects. Searching them for cycles would take a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class _RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _method: str
    flexible = False

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Map the code columns, extract their hierarchy and learn the rules."""
        if y is None:
            raise ValueError("This classifier requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        options = self.get_params(deep=False)
        outcome, classes = self._outcome(y, options.pop("positive"))
        check_consistent_length(table, classes)
        options.pop("flexible", None)
        seed, jobs = options.pop("random_state"), options.pop("n_jobs") or 1
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        jobs = jobs if jobs > 0 else max((os.cpu_count() or 1) + 1 + jobs, 1)
        spec, settings = split_options(
            options | {"method": self._method, "seed": int(seed), "jobs": jobs}
        )
        with _collector_paused():
            dataset = build_dataset(table, (), spec, whole=False)
            labels, rows = Labels(outcome.target, classes, dataset.patients), np.arange(len(table))
            self._predictor = fit_predictor(dataset, outcome, labels, rows, settings)
        model = self._predictor.model
        self.rules_ = self._predictor.texts()
        importances = {f.words(model.schema): x for f, x in feature_importances(model).items()}
        self.importances_ = pd.Series(importances, dtype=float)
        return self

    def predict(self, X: Features) -> NDArray[Any]:
        """Return each row's class. With two classes, by the threshold chosen in training."""
        predicted = self._prediction(X).classes
        labels: NDArray[Any] = self.classes_[predicted]
        return labels

    def predict_proba(self, X: Features) -> NDArray[np.float64]:
        return self._prediction(X).probabilities

    def explain(self, X: Features) -> pd.DataFrame:
        """Return each class's bias and what each rule adds to it, for each row.

        For an ensemble, a class's columns add up exactly to its log-odds against the rest.
        """
        examples, model = self._examples(X), self._predictor.model
        parts = contributions(model, examples, flexible=self.flexible)
        biases = [f"bias of {consequent.label}" for consequent in model.target.consequents]
        values = np.hstack([np.tile(parts.biases, (examples.size, 1)), parts.terms])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, index, [*biases, *self.rules_])

    def save(self, path: PathLike) -> None:
        """Write a model file that `ontokit predict` and `ontokit export` can use."""
        check_is_fitted(self)
        write_text(path, model_json(self._predictor))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _prediction(self, X: Features) -> Prediction:
        examples = self._examples(X)
        return predict(self._predictor.model, examples, flexible=self.flexible)

    def _examples(self, X: Features) -> Examples:
        check_is_fitted(self)
        warnings = InputWarnings()
        examples = self._predictor.examples(self._table(X, reset=False), None, warnings)
        warnings.warn()
        return examples

    def _table(self, X: Features, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X
        else:
            array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            frame = pd.DataFrame(array)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(frame.shape[1])])
        # Not through `read_table`: a fit reads only the distinct texts, and tidies those.
        return frame.set_axis(list(names), axis=1).reset_index(drop=True).infer_objects()

    def _outcome(self, y: ArrayLike, positive: object) -> tuple[Outcome, NDArray[np.intp]]:
        name = str(getattr(y, "name", None) or "y")
        found, distinct = pd.factorize(
            y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        )
        if (found < 0).any():
            raise InputError("Input y contains NaN. Leave out the rows whose class is not known.")
        # scikit-learn's scores take the classes to be sorted, whatever order a categorical has.
        self.classes_, places = np.unique(np.asarray(distinct), return_inverse=True)
        classes = places[found]
        check_classification_targets(self.classes_ if len(distinct) < 3 else self.classes_[classes])
        labels = tuple(map(cell_text, self.classes_))
        if len(labels) < 2:
            raise InputError("y has only one class. Rules need rows of two classes or more.")
        if positive is not None and (len(labels) > 2 or positive not in self.classes_.tolist()):
            raise InputError(
                f"positive={positive!r} must be one of two classes, and y has {labels}."
            )
        described = labels
        if len(labels) == 2:
            own = rarer_of(classes) if positive is None else self.classes_.tolist().index(positive)
            described = (labels[own],)
        return Outcome(target_of(name, labels, described), positive is not None, True), classes


class AQClassifier(_RuleClassifier):
    """AQ21 rules, in terms of disease groups where `codes` names columns of codes.

    It takes a DataFrame as it is, with categories, missing values and codes. The parameters follow
    the flags of `ontokit learn`. With two classes the rules describe `positive`, or else the rarer
    class. After `fit`, `rules_` lists them in the attributional notation.
    """

    _method = "aq"

    def __init__(
        self,
        *,
        codes: Texts = None,
        structured: Texts = None,
        nominal: Texts = None,
        ordinal: Ordinal = None,
        ignore: Texts = None,
        id: str | None = None,
        system_column: str | None = None,
        ontology: bool = True,
        mapping: PathLike | None = None,
        hierarchy: PathLike | None = None,
        sources: Sequence[str] | None = None,
        exclude: Texts = None,
        db: PathLike | None = None,
        positive: object = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_support: int | None = None,
        min_depth: int = Settings.min_depth,
        construct: bool = False,
        chimerge: int | None = None,
        max_attributes: int | None = None,
        mode: str = Settings.mode,
        w: float = Settings.w,
        maxstar: int = Settings.maxstar,
        maxrule: int = Settings.maxrule,
        epsilon: float = Settings.epsilon,
        ambiguity: str | None = None,
        trim: str = Settings.trim,
        min_unique: int = Settings.min_unique,
        lef: str | None = None,
        significance: float = Settings.significance,
        exceptions: bool = False,
        flexible: bool = False,
        random_state: Any = Settings.seed,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class RuleEnsembleClassifier(_RuleClassifier):
    """A few weighted rules whose sum is the log-odds.

    It takes the same data as `AQClassifier`. `max_rules` caps all terms together; without it, their
    number is chosen by cross-validation, by patient if `id` names a column.
    """

    _method = "ensemble"

    def __init__(
        self,
        *,
        codes: Texts = None,
        structured: Texts = None,
        nominal: Texts = None,
        ordinal: Ordinal = None,
        ignore: Texts = None,
        id: str | None = None,
        system_column: str | None = None,
        ontology: bool = True,
        mapping: PathLike | None = None,
        hierarchy: PathLike | None = None,
        sources: Sequence[str] | None = None,
        exclude: Texts = None,
        db: PathLike | None = None,
        positive: object = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_support: int | None = None,
        min_depth: int = Settings.min_depth,
        construct: bool = False,
        chimerge: int | None = None,
        max_attributes: int | None = None,
        source: str = Settings.source,
        linear: bool = False,
        w: float = Settings.w,
        random_state: Any = Settings.seed,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())
