"""The methods as scikit-learn classifiers."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from learner.data.labels import Labels
from learner.errors import InputError
from learner.settings import Settings
from ontokit.api.base import Features
from ontokit.api.classifier import RuleClassifier
from ontokit.api.parameters import documented
from ontokit.api.rule_estimator import Pointed, Weighted
from ontokit.outcomes.classes import Classes


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AQClassifier(RuleClassifier):
    """AQ21 rules, in terms of disease groups where `codes` names columns of codes.

    It takes a DataFrame as it is, with categories, missing values and codes. The columns of an
    array are named x0, x1 and so on.

    Parameters
    ----------
    max_rules : int, optional
        The most rules for each class. By default 20.

    Attributes
    ----------
    rules_ : list of str
        The rules in the attributional notation.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the model. The columns of one set of codes share theirs equally.
    importances_ : Series
        The importance of each attribute and of each concept, largest first.

    Examples
    --------
    >>> X = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> y = pd.Series([1, 1, 0, 0] * 50, name="died")
    >>> ontokit.AQClassifier(codes="dx").fit(X, y).rules_
    ['[died = 1] <= [dx has Heart failure (428)]']
    """

    _method = "aq"

    mode: str = Settings.mode
    maxstar: int = Settings.maxstar
    maxrule: int = Settings.maxrule
    epsilon: float = Settings.epsilon
    ambiguity: str | None = None
    trim: str = Settings.trim
    min_unique: int = Settings.min_unique
    lef: str | None = None
    significance: float = Settings.significance
    exceptions: bool = False
    flexible: bool = False

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Map the code columns, extract their hierarchy and learn the rules.

        Parameters
        ----------
        X : DataFrame or array
            Read codes as text (``dtype=str``), or pandas strips their zeros.
        y : array-like
            The class of each row. With `horizon`, its status and time, as in scikit-survival.
        """
        return self._fit(X, y, None)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RuleEnsembleClassifier(RuleClassifier, Weighted):
    """A few weighted rules whose sum is the log-odds.

    It takes the same data as `AQClassifier`, and has the same attributes and methods.

    Parameters
    ----------
    max_rules : int, optional
        The most terms in all. Without it, their number is chosen by cross-validation, by patient
        if `id` names a column.

    Examples
    --------
    >>> X = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> model = ontokit.RuleEnsembleClassifier(codes="dx").fit(X, [1, 1, 0, 0] * 50)
    >>> model.predict(pd.DataFrame({"dx": ["428.22", "486"]})).tolist()
    [1, 0]
    """

    _method = "ensemble"

    source: str = Settings.source
    linear: bool = False


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RiskScoreClassifier(RuleClassifier, Pointed, Weighted):
    """A points score: a few items with whole points from -10 to 10, whose total gives the risk.

    It is for two classes. It takes the same data as `AQClassifier`, and has the same attributes
    and methods. `points(X)` gives each row's total.

    Parameters
    ----------
    max_rules : int, optional
        The most items. By default 20.

    Attributes
    ----------
    points_ : ndarray of int
        The points of each of `rules_`.

    Examples
    --------
    >>> X = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> score = ontokit.RiskScoreClassifier(codes="dx").fit(X, [1, 1, 0, 0] * 50)
    >>> heart_failure, pneumonia = score.points(pd.DataFrame({"dx": ["428.22", "486"]}))
    >>> bool(heart_failure > pneumonia)
    True
    """

    _method = "score"

    def _outcome(self, y: ArrayLike) -> tuple[Classes, Labels]:
        outcome, labels = super()._outcome(y)
        if len(self.classes_) > 2:
            raise InputError(
                "Only binary classification is supported. A score gives the risk of one class: "
                "pass y == that class, or use RuleEnsembleClassifier."
            )
        return outcome, labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
