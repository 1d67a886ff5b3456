"""The ensemble and the score as scikit-learn regressors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, column_or_1d

from learner.data.examples import Floats
from learner.data.labels import Labels
from learner.data.schema import Target
from learner.settings import Settings
from ontokit.api.base import Features
from ontokit.api.parameters import documented
from ontokit.api.rule_estimator import Pointed, Weighted
from ontokit.outcomes.number import Number


@dataclass(kw_only=True, eq=False, repr=False)
class RuleRegressor(RegressorMixin, Weighted):  # type: ignore[misc]
    def predict(self, X: Features) -> Floats:
        """Return each row's expected value."""
        return self._prediction(X).expected[:, 0]

    def _outcome(self, y: ArrayLike) -> tuple[Number, Labels]:
        target = Target.number(str(getattr(y, "name", None) or "y"))
        numbers = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        rows = np.arange(len(numbers))
        return Number(target), Labels(
            target, 0 * rows, rows, values=column_or_1d(numbers, warn=True)
        )


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RuleEnsembleRegressor(RuleRegressor):
    """A few weighted rules that predict a number, such as a cost or the days of a stay.

    It takes the same data as `RuleEnsembleClassifier`, and has the same attributes.

    Parameters
    ----------
    max_rules : int, optional
        The most terms. Without it, their number is chosen by cross-validation.

    Examples
    --------
    >>> X = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> model = ontokit.RuleEnsembleRegressor(codes="dx").fit(X, [9, 9, 3, 3] * 50)
    >>> model.predict(pd.DataFrame({"dx": ["428.22", "486"]})).round().tolist()
    [9.0, 3.0]
    """

    _method = "ensemble"

    source: str = Settings.source
    linear: bool = False


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RiskScoreRegressor(RuleRegressor, Pointed):
    """A points score whose total gives the expected value of a number.

    It takes the same data as `RiskScoreClassifier`, and has the same attributes.

    Parameters
    ----------
    max_rules : int, optional
        The most items. By default 20.

    Examples
    --------
    >>> X = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> model = ontokit.RiskScoreRegressor(codes="dx").fit(X, [9, 9, 3, 3] * 50)
    >>> model.predict(pd.DataFrame({"dx": ["428.22", "486"]})).round().tolist()
    [9.0, 3.0]
    """

    _method = "score"
