"""What the classifiers and the encoder share: how they take a table, and read its codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ontokit.dataset.spec import Texts
from ontokit.files import PathLike

Features = pd.DataFrame | ArrayLike


@dataclass(kw_only=True, eq=False, repr=False)
class TableEstimator(BaseEstimator):  # type: ignore[misc]
    codes: Texts = None
    system_column: str | None = None
    missing: Texts = None
    accept: Texts = None
    ontology: bool = True
    mapping: PathLike | None = None
    hierarchy: PathLike | None = None
    sources: Sequence[str] | None = None
    only: Texts = None
    exclude: Texts = None
    db: PathLike | None = None

    _by_name = False
    """Whether a DataFrame may have other columns than training had, as for a loaded model."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Features, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(
                validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            )
        elif self._by_name and not reset and all(isinstance(name, str) for name in X):
            return X.reset_index(drop=True).infer_objects()
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        # Not through `read_table`: a fit reads only the distinct texts, and tidies those.
        return X.set_axis(list(names), axis=1).reset_index(drop=True).infer_objects()
