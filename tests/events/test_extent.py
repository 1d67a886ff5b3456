import pandas as pd
import pytest

from learner.errors import InputError

DAYS = pd.date_range("2009-01-01", "2009-12-31").strftime("%Y-%m-%d")
PEOPLE = "id,born,sex\n" + "".join(f"p{n},1940-05-05,F\n" for n in range(365))
STAYS = "id,day,dx\n" + "".join(f"p{n},{day},4280\n" for n, day in enumerate(DAYS))
STRAYS = "p0,1900-01-01,\np1,2006-05-05,\np2,2011-02-02,\np3,2012-12-30,\np4,2099-01-01,\n"
LONG = {"patients": {"observed": ["2005-01-01", "2012-12-31"]}}


@pytest.mark.parametrize("strays", ["", STRAYS])
def test_observation_beyond_the_data_is_stopped_and_the_advice_mends_it(build, strays):
    def table(**changes):
        index = {"observed_before": 20, "has": "428"}
        return build(PEOPLE, STAYS + strays, index=index, **LONG, **changes).table

    with pytest.raises(InputError, match="since = 2009-01-01"):
        table()
    with pytest.raises(InputError, match="until = 2009-12-31"):
        table(observation={"since": "2009-01-01"})
    mended = table(observation={"since": "2009-01-01", "until": "2009-12-31"})
    assert (len(mended), mended.back.eq("").sum()) == (345, 30)
    assert list(table(accept="data_range").back) == ["no"] * 365


def test_a_trickle_of_misdated_rows_does_not_hide_the_end(build):
    later = pd.date_range("2010-01-05", "2012-12-31", freq="5D").strftime("%Y-%m-%d")
    stays = STAYS + STAYS.partition("\n")[2] * 99 + "".join(f"p0,{day},\n" for day in later)
    with pytest.raises(InputError, match="until = 2009-12-31"):
        build(PEOPLE, stays, **LONG)


def test_a_history_whose_table_starts_late_is_stopped(build):
    visits = pd.DataFrame({"id": "p0", "day": DAYS[200:], "dx": "4019"})
    events = {"visits": {"table": visits, "id": "id", "date": "day", "codes": "dx"}}
    history = {"dx": {"events": "visits"}}
    with pytest.raises(InputError, match="visits start on 2009-07-20"):
        build(PEOPLE, STAYS, events=events, history=history, index={"observed_before": 90})


def test_windows_that_end_within_the_data_are_sound(build):
    result = build(PEOPLE, STAYS, index={"dates": ["2009-01-01", "2009-11-30"]}, **LONG)
    assert len(result.table) == 334


def test_a_few_events_say_nothing_of_where_the_data_ends(build, caplog):
    build(index={"pick": "all"}, **LONG)
    assert not caplog.text
