import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse
from scipy.special import expit, logit

from ontokit.statistics.regression import calibration_line, odds_ratios
from ontokit.statistics.sampling import Sampling


def cohort(rows=2000):
    random = np.random.default_rng(0)
    terms = np.c_[random.random((rows, 3)) < [0.1, 0.3, 0.5], random.integers(0, 5, rows)]
    return terms.astype(float), random.random(rows) < expit(terms @ [1.5, -0.7, 0.2, 0.3] - 2)


def ratios(terms, positive, patients=None):
    sampling = Sampling.of(np.arange(len(terms)) if patients is None else patients)
    return odds_ratios(sparse.csc_array(terms), terms.max(axis=0) <= 1, positive, sampling)


def figures(found):
    return np.array([(each.estimate, each.low, each.high) for each in found])


def test_the_odds_ratios_equal_a_plain_logistic_regressions():
    terms, positive = cohort()
    fit = sm.Logit(positive, sm.add_constant(terms)).fit(disp=0)
    expected = np.exp(np.c_[fit.params, fit.conf_int()])[1:]
    assert figures(ratios(terms, positive)) == pytest.approx(expected, rel=1e-6)


def test_repeated_patients_get_the_intervals_of_clustered_errors():
    terms, positive = (np.repeat(each, 3, axis=0) for each in cohort())
    patients = np.arange(len(terms)) // 3
    model = sm.Logit(positive, sm.add_constant(terms))
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": patients})
    expected = np.exp(np.c_[fit.params, fit.conf_int()])[1:]
    assert figures(ratios(terms, positive, patients)) == pytest.approx(expected, rel=1e-3)


def test_a_ratio_that_cannot_be_had_gets_a_reason_and_spoils_no_other():
    terms, positive = cohort()
    rows = np.arange(len(terms))
    certain, rare = (
        positive & (rows < 200),
        np.isin(rows, np.r_[rows[positive][-2:], rows[~positive][-20:]]),
    )
    terms = np.c_[terms, certain, rare, terms[:, 2], 0 * rows]
    found = ratios(terms, positive)
    same = "other rules cover the same rows"
    assert [each.note for each in found] == [
        None,
        None,
        same,
        None,
        "separation",
        "too few events",
        same,
        "it covers no row",
    ]
    assert all(each.estimate is None for each in found if each.note)
    fit = sm.Logit(positive[~certain], sm.add_constant(terms[~certain][:, [0, 1, 2, 3, 5]])).fit(
        disp=0
    )
    assert found[0].estimate == pytest.approx(np.exp(fit.params[1]), rel=1e-5)


def test_two_rules_that_differ_only_in_survivors_are_separated():
    terms, positive = cohort()
    wider = (terms[:, 0] == 1) | (~positive & (np.arange(len(terms)) < 100))
    assert [each.note for each in ratios(np.c_[terms[:, :2], wider], positive)] == [
        "separation",
        None,
        "separation",
    ]


def test_the_calibration_line_equals_statsmodels():
    terms, positive = cohort()
    risks = expit(terms @ [3, -1, 0.4, 0.6] - 3)
    slope, intercept = calibration_line(risks, positive, Sampling.of(np.arange(len(risks))))
    line = sm.Logit(positive, sm.add_constant(logit(risks))).fit(disp=0)
    level = sm.Logit(positive, np.ones(len(risks)), offset=logit(risks)).fit(disp=0)
    assert slope[:3] == pytest.approx([line.params[1], *line.conf_int()[1]], rel=1e-5)
    assert intercept[:3] == pytest.approx([level.params[0], *level.conf_int()[0]], rel=1e-5)
