import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.options import FollowUpOptions
from ontokit.outcomes.choice import outcome_of

TABLE = pd.DataFrame(
    {"status": ["heart", "Alive", "cancer", "lost"] * 10, "died": [1, 0] * 20, "days": range(40)}
)


def outcome(table=TABLE, target="status=heart", **options):
    options = {"time": "days", "horizon": 20, "censored": "alive,lost"} | options
    return outcome_of(table, [target], follow_up=FollowUpOptions(**options))


def test_values_that_are_neither_event_nor_censored_compete():
    found = outcome()
    assert (found.censored, found.events, found.competing) == (
        ("Alive", "lost"),
        ("heart",),
        ("cancer",),
    )
    assert (found.name, found.columns) == ("status = heart within 20 days", ["status", "days"])
    assert outcome(target="status=heart,cancer").competing == ()


@pytest.mark.parametrize("target", ["died=1", "died"])
def test_with_two_values_the_other_is_censored(target):
    found = outcome(target=target, censored=None)
    assert (found.censored, found.events) == (("0",), ("1",))


def test_a_row_with_no_status_is_left_out_and_needs_no_time():
    table = TABLE.astype(object).mask(TABLE.days == 3)
    assert outcome(table).read(table, TABLE.days).classes[:5].tolist() == [1, 0, 0, -1, 1]


def test_a_status_that_training_never_had_is_refused():
    with pytest.raises(InputError, match="status holds 'moved', and the model knows only"):
        outcome().read(TABLE.replace("lost", "moved"), TABLE.days)


def with_time(value):
    return TABLE.assign(days=[0, value, *range(2, 40)])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"table": with_time(-1)}, "time in days is negative in record 2"),
        ({"table": with_time(None)}, "time in days is missing in record 2"),
        ({"table": with_time("30+")}, "'30\\+' in record 2"),
        ({"table": TABLE.assign(days="2020-04-03")}, "days holds dates"),
        ({"table": TABLE.assign(days=pd.Timestamp("2020-04-03"))}, "days holds dates"),
        ({"table": TABLE.assign(days=20200403 + TABLE.days % 9)}, "days holds dates"),
        ({"horizon": 400}, "beyond nearly all follow-up: nine in ten .* are 35 or less"),
        ({"horizon": 0}, "--horizon is a time above 0"),
        ({"horizon": None}, "--time needs --horizon"),
        ({"time": None}, "need --time"),
        ({"target": "status=stroke"}, "No row has status = 'stroke'"),
        ({"target": "status=cancer", "horizon": 1}, "No row has status = cancer by days = 1"),
        ({"target": "status"}, "Say which value of status is the event"),
        ({"target": "days"}, "--target names one other column"),
        ({"censored": None}, "Say with --censored"),
        ({"censored": "alive,lsot"}, "No row has status = 'lsot', which --censored names"),
        ({"censored": "heart"}, "cannot be both"),
    ],
)
def test_bad_input_names_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        outcome(**given)
