import numpy as np
import pytest

from learner.errors import InputError
from ontokit.comparison.results import MethodResult, differences_of
from ontokit.statistics.resampling import resampling_of

PATIENTS = np.repeat(np.arange(100), 3)
CLASSES = (PATIENTS < 20).astype(int)


def test_each_repeat_tests_every_patient_once_and_keeps_the_base_rate():
    plan = resampling_of(5, None, 2, seed=0)
    held = np.array([plan.tested(split, CLASSES, PATIENTS) for split in range(10)])
    assert (held.reshape(2, 5, -1).sum(axis=1) == 1).all()
    assert not (held[0] == held[5:]).all(axis=1).any()
    for mask in held:
        assert CLASSES[mask].mean() == 0.2
        assert not set(PATIENTS[mask]) & set(PATIENTS[~mask])


def test_a_holdout_is_drawn_afresh_for_each_repeat():
    plan = resampling_of(None, 0.1, 3, seed=0)
    held = [plan.tested(split, CLASSES, PATIENTS) for split in range(plan.splits)]
    assert [mask.sum() for mask in held] == [30, 30, 30]
    assert len({mask.tobytes() for mask in held}) == 3


@pytest.mark.parametrize("plan", [(5, None, 1), (None, 0.2, 5)])
def test_the_interval_is_that_of_the_corrected_resampled_t_test(plan):
    # The variance is 2.5, so the error is sqrt(2.5 * (1/5 + 1/4)) = 1.06066, and t(4) = 2.77645.
    estimate, p_value = resampling_of(*plan, seed=0).estimate([1, 2, 3, 4, 5])
    assert (estimate.low, estimate.high) == pytest.approx((0.05513, 5.94487), abs=1e-4)
    assert p_value == pytest.approx(0.04742, abs=1e-4)


def test_values_that_never_vary_give_no_p():
    assert resampling_of(2, None, 1, seed=0).estimate([0.0, 0.0])[1] is None


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ((1, None, None), "--folds must be 2"),
        ((5, 0.2, None), "not both"),
        ((None, 20, None), "share of the patients"),
        ((None, 0.2, 1), "from 2 to"),
        ((None, None, 0), "from 2 to"),
        ((10**6, None, None), "from 2 to"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(plan, words):
    with pytest.raises(InputError, match=words):
        resampling_of(*plan, seed=0)


def test_the_interval_of_a_difference_holds_only_what_is_possible():
    def result(values):
        return MethodResult({}, 0, None, (), {"auc": values})

    methods = {"aq21": result([0.2, 0.9]), "forest": result([0.9, 0.3])}
    found = next(differences_of(methods, resampling_of(2, None, 1, seed=0)))
    assert (found.estimate.low, found.estimate.high, found.is_clear) == (-1, 1, False)
