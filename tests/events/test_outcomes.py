import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

from learner.errors import InputError
from ontokit.events.build import cohort
from ontokit.events.record import find_outcomes, non_predictors

DYING = {"observed": ["from", "to"], "death": "died", "birth": None, "keep": []}
ONE_STAY = "id,day,dx\na,2009-03-01,4280\n"


@pytest.fixture
def follow(build):
    """Return the three columns of an outcome for a patient with one stay, on 1 March."""

    def run(to, died, events="stays", days=(1, 60), **changes):
        people = f"id,from,to,died\na,2009-01-01,{to},{died}\n"
        outcome = {"back": {"events": events, "days": days}}
        table = build(people, ONE_STAY, patients=DYING, outcome=outcome, **changes).table
        return table.iloc[0, -3:].tolist()

    return run


@pytest.mark.parametrize(
    ("to", "died", "events", "expected"),
    [
        ("2009-12-31", "", "stays", ["no", 60, "censored"]),
        ("2009-03-11", "", "stays", ["", 10, "censored"]),
        ("2009-12-31", "2009-03-01", "stays", ["no", 0, "death"]),
        ("2009-12-31", "2009-03-01", "death", ["yes", 0, "event"]),
        ("2009-03-11", "2009-04-11", "stays", ["no", 41, "death"]),
        ("2009-03-11", "2009-04-11", ["stays", "death"], ["yes", 41, "event"]),
        ("2009-03-11", "2009-04-12", "death", ["", 10, "censored"]),
    ],
)
def test_follow_up_ends_at_the_event_at_death_or_with_observation(
    follow, to, died, events, expected
):
    assert follow(to, died, events) == expected


def test_a_death_after_the_datas_end_extends_nothing(follow):
    until = {"until": "2009-03-11"}
    assert follow("", "2009-03-12", observation=until) == ["", 10, "censored"]


def test_a_death_before_a_later_window_competes_and_is_not_silently_survival(follow):
    assert follow("2009-12-31", "2009-03-05", days=[31, 60]) == ["no", 4, "death"]
    with pytest.raises(InputError, match=r"die before .* days = \[0, 30\]"):
        follow("2009-12-31", "2009-03-05", "death", [31, 60])


def test_the_index_event_is_not_its_own_outcome_but_another_that_day_is(build):
    stays = ONE_STAY + "b,2009-03-01,4280\nb,2009-03-01,41001\n"
    outcome = {"back": {"has": "390-459", "days": [0, 9]}}
    result = build(stays=stays, index={"has": "428"}, history=None, outcome=outcome)
    assert list(result.table.back) == ["no", "yes"]


def test_the_risk_is_that_of_aalen_and_johansen():
    event, death, leaving = np.random.default_rng(0).integers(1, 400, (3, 500))

    def day(offsets):
        return pd.Timestamp("2010-01-01") + pd.to_timedelta(offsets, "D")

    ids = np.arange(500)
    death = np.where(death <= leaving, death, np.nan)
    people = pd.DataFrame({"id": ids, "to": day(leaving), "died": day(death)})
    stays = pd.DataFrame({"id": [*ids, *ids], "day": day([*[0] * 500, *event])})
    result = cohort(
        {
            "patients": {"table": people, "id": "id", "death": "died"}
            | {"observed": ["2010-01-01", "to"]},
            "events": {"stays": {"table": stays, "id": "id", "date": "day"}},
            "index": {"events": "stays"},
            "outcome": {"back": {"events": "stays", "days": [1, 200]}},
        }
    )
    time = np.fmin(np.minimum(event, leaving), death)
    peer = CumIncidenceRight(time, np.select([event == time, death == time], [1, 2]))
    assert result.record.outcomes["back"].risk == pytest.approx(peer.cinc[0][peer.times <= 200][-1])


def test_no_risk_is_given_for_a_day_that_nobody_reached(build):
    result = build(stays=ONE_STAY, outcome={"back": {"days": [1, 900]}})
    assert "Too few were followed to day 900" in repr(result)


def test_a_table_alone_shows_its_outcomes_and_their_horizon(build):
    result = build()
    table = result.table.astype(str)
    assert non_predictors(table) == ["index_date", "back", "back_days", "back_status"]
    assert non_predictors(table.drop(columns="back")) == ["index_date", "back_days", "back_status"]
    assert non_predictors(["index_date", "stay", "stay_days"]) == []
    back = find_outcomes(table)["back"]
    assert back.horizon(table) == back.horizon(table[:1], result.record) == 30
    assert back.horizon(table[:1]) is None
