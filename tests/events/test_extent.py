import pandas as pd
import pytest

DAYS = pd.date_range("2009-01-01", "2009-12-31").strftime("%Y-%m-%d")
PEOPLE = "id,born,sex\n" + "".join(f"p{n},1940-05-05,F\n" for n in range(365))
STAYS = "id,day,dx\n" + "".join(f"p{n},{day},4280\n" for n, day in enumerate(DAYS))


@pytest.mark.parametrize(
    ("observed", "warning"),
    [
        (["2009-01-01", "2012-12-31"], "For 30 index dates, [outcome.back] runs past that day"),
        (["2005-01-01", "2009-12-31"], "For 20 index dates, observed_before counts earlier days"),
    ],
)
def test_observation_beyond_the_data_brings_a_warning(build, caplog, observed, warning):
    build(PEOPLE, STAYS, patients={"observed": observed}, index={"observed_before": 20})
    assert warning in caplog.text


def test_the_end_that_the_warning_asks_for_mends_it(build, caplog):
    observed = {"observed": ["2009-01-01", "2012-12-31"]}
    result = build(PEOPLE, STAYS, patients=observed, observation={"until": "2009-12-31"})
    assert result.table.back.eq("").sum() == 30
    assert not caplog.text


def test_a_few_events_say_nothing_of_where_the_data_ends(build, caplog):
    build(patients={"observed": ["2005-01-01", "2012-12-31"]}, index={"pick": "all"})
    assert not caplog.text
