import pytest

from learner.ensemble import lasso, stepwise


@pytest.fixture(scope="module", autouse=True)
def _small_forests():
    """Growing trees is most of a fit's time on these few rows, and is scikit-learn's to test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stepwise, "TREES", 20)
        patch.setattr(stepwise, "TREES_IN_FOLDS", 10)
        patch.setattr(lasso, "TREES", 40)
        yield
