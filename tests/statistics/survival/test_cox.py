import numpy as np
import pytest
from scipy import sparse
from statsmodels.duration.hazard_regression import PHReg

from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival.cox import RiskSets, _score_residuals, fit_cox, hazard_ratios
from tests.follow_up import follow_up_of, simulated, tied


def terms_of(table):
    return np.c_[table[["old", "ill", "drug"]], np.arange(len(table)) % 5 * 10].astype(float)


def ratios(terms, follow_up, sampling=None):
    sampling = sampling or Sampling.of(np.arange(len(terms)))
    return hazard_ratios(sparse.csc_array(terms), terms.max(axis=0) <= 1, follow_up, sampling)


def figures(found):
    return np.array([(each.estimate, each.low, each.high) for each in found])


def test_the_hazard_ratios_equal_statsmodels_with_efrons_ties():
    table, follow_up = tied(600)
    fit = PHReg(follow_up.time, terms_of(table), follow_up.event, ties="efron").fit()
    expected = np.exp(np.c_[fit.params, fit.conf_int()])
    assert figures(ratios(terms_of(table), follow_up)) == pytest.approx(expected, rel=1e-5)


def test_a_rows_residual_is_the_derivative_of_the_fit_by_its_weight():
    (table, follow_up), weights = tied(120), np.arange(120) % 3 + 1.0
    columns = sparse.csr_array(terms_of(table)[:, :3])

    def fitted(weights):
        sets = RiskSets(follow_up.time, follow_up.event, weights)
        return sets, fit_cox(columns, sets, 0, slack=1e-16)

    sets, fit = fitted(weights)
    influence = _score_residuals(columns, sets, fit) @ np.linalg.inv(fit.information)
    assert influence.sum(axis=0) == pytest.approx(0, abs=1e-7)
    for row in np.flatnonzero(~follow_up.event)[:6]:
        moved = fitted(weights * (1 + 1e-3 * np.eye(120)[row]))[1].coefficients
        assert (moved - fit.coefficients) / 1e-3 == pytest.approx(influence[row], abs=2e-4)


def test_repeating_each_patient_does_not_narrow_the_intervals():
    table = simulated(1500)
    terms, follow_up, thrice = terms_of(table), follow_up_of(table), np.arange(1500).repeat(3)
    repeated = ratios(terms[thrice], follow_up.take(thrice), Sampling.of(thrice))
    assert figures(repeated) == pytest.approx(figures(ratios(terms, follow_up)), rel=0.02)


def test_a_survey_weight_counts_as_that_many_rows():
    table, weights = simulated(1500), np.arange(1500) % 3 + 1
    terms, follow_up, rows = terms_of(table), follow_up_of(table), np.arange(1500).repeat(weights)
    survey = Sampling(weights * 1000.0, np.arange(1500), np.zeros(1500, int))
    expected = figures(ratios(terms[rows], follow_up.take(rows)))[:, 0]
    assert figures(ratios(terms, follow_up, survey))[:, 0] == pytest.approx(expected, rel=2e-3)


def test_a_rule_without_a_hazard_ratio_says_why():
    table, follow_up = tied(600)
    never = ~follow_up.event & (np.arange(600) < 50)
    terms = np.c_[table.old, table.ill, table.ill, np.zeros(600), never].astype(float)
    same = "other rules cover the same rows"
    notes = [None, same, same, "it covers no row", "too few events"]
    assert [each.note for each in ratios(terms, follow_up)] == notes
