"""scikit-learn's L1 logistic regression, made repeatable among threads."""

import warnings
from threading import Lock
from typing import Any

from learner.data.examples import Floats, Mask

# liblinear has one random generator for the whole process, so fits side by side would not repeat.
_ONE_AT_A_TIME = Lock()


def fit_lasso(
    columns: Any,
    positive: Mask,
    weakness: float,
    seed: int,
    *,
    bias_scale: float,
    steps: int = 100,
    counts: Floats | None = None,
) -> Any:
    """Return the fitted solver. The penalty is 1 / `weakness`, over `bias_scale` for the bias."""
    from sklearn.exceptions import ConvergenceWarning  # slow to load, and not always needed
    from sklearn.linear_model import LogisticRegression

    solver = LogisticRegression(C=weakness, l1_ratio=1, solver="liblinear", tol=1e-3)
    solver.set_params(intercept_scaling=bias_scale, max_iter=steps, random_state=seed)
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges the result
        warnings.simplefilter("ignore", FutureWarning)  # see the bound in pyproject.toml
        return solver.fit(columns, positive, counts)
