from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.progress import log
from ontokit import InputError
from ontokit.disclosure.masking import masked
from ontokit.statistics.estimates import proportion
from ontokit.statistics.metric import Count, Exact, Metric, Private, as_json
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.small_cells import SmallCells
from tests.figures import figures_of

SMALL = SmallCells(11)


def risk_of(events, rows):
    return proportion(np.arange(rows) < events, Sampling.of(np.arange(rows)))


@pytest.mark.parametrize(
    ("count", "shown"),
    [(0, 0), (1, None), (10, None), (11, 10), (13, 15), (523, 525), (Count(120, 4), None)],
)
def test_a_count_of_few_patients_is_hidden_and_any_other_rounded(count, shown):
    assert masked(count, SMALL) == shown


def test_a_new_field_is_masked_unless_it_says_otherwise():
    @dataclass
    class Figures:
        count: int
        share: float
        seed: Exact[int]
        quality: Private[float | None] = None

    assert masked(Figures(23, 0.12345, 7, 0.5), SMALL) == Figures(25, 0.12, 7, None)


@given(st.integers(3, 40), st.integers(8, 200), st.integers(-2, 2), st.integers(-2, 2))
def test_counts_that_round_alike_give_the_same_risk_and_interval(fives, more, one, other):
    events, rows = 5 * fives, 5 * (fives + more)
    shown = masked(risk_of(events + one, rows + other), SMALL)
    assert shown.level.to_json() == pytest.approx(risk_of(events, rows).level.to_json())


def test_a_large_group_is_shown_though_its_few_events_are_not():
    assert as_json(masked(risk_of(4, 523), SMALL)) == {
        "p": None,
        "n": 520,
        "rows": 525,
        "risk": None,
        "low": None,
        "high": None,
    }


def test_a_figure_is_coarse_or_hidden_with_its_counts():
    auc = Metric("auc", "AUC", 0.7349, 0.6812, 0.7851, counts=(Count(53), Count(400)))
    assert masked(auc, SMALL).text() == "0.73 (0.68 to 0.79)"
    assert masked(auc, SmallCells(60)).text() == "masked"


def test_a_curve_counts_patients_and_not_rows():
    patients = np.r_[np.zeros(60, int), np.arange(1, 401)]
    risks, positive = np.where(patients == 0, 0.9, 0.3), np.arange(460) % 2 == 0
    figures = figures_of(risks, risks > 0.5, positive, Sampling.of(patients))
    assert [(cut.p, cut.n) for cut in masked(figures, SMALL).roc] == [(230, 230), (None, None)]


def test_counts_in_notes_are_masked_and_a_line_number_is_no_count(caplog):
    with SMALL.in_notes():
        log.warning("Line 3 and record 4 are odd in 5 of 1,203 rows, which meet age>=6 in ICD-9.")
    assert caplog.messages == [
        "Line 3 and record 4 are odd in <11 of 1,205 rows, which meet age>=6 in ICD-9."
    ]


def test_a_min_cell_that_means_nothing_is_refused():
    with pytest.raises(InputError, match="--min-cell"):
        SmallCells(0)
