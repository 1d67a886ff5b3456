import pytest
from scipy.stats import chi2_contingency

from learner.coverage.quality import evidence, quality


def test_q_gives_the_worked_values():
    assert quality(8, 4, 8, 12, 0.3) == pytest.approx(0.566855, abs=1e-6)
    assert quality(50, 5, 200, 800, 0.25) == pytest.approx(0.645943, abs=1e-6)


def test_q_is_defined_where_the_formula_is_not():
    assert quality(0, 0, 8, 12, 0.3) == 0
    assert quality(1, 9, 8, 12, 0.3) == 0
    assert quality(4, 0, 8, 0, 0.5) == pytest.approx(0.5**0.5)


def test_evidence_is_the_one_sided_g_statistic():
    test = chi2_contingency([[20, 5], [30, 145]], correction=False, lambda_="log-likelihood")
    assert evidence(20, 5, 50, 150) == pytest.approx(test.statistic)
    assert evidence(30, 145, 50, 150) == 0
