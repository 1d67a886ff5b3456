import pandas as pd
import pytest

import ontokit
from ontokit.outcomes.choice import outcome_of

TABLE = pd.DataFrame(
    {
        "x": [*range(30)] * 5,
        "status": (["home"] * 15 + ["care"] * 10 + ["dead"] * 5) * 5,
        "walking": (["able"] * 10 + ["impaired"] * 20) * 5,
        "bathing": (["impaired"] * 20 + ["able"] * 10) * 5,
    }
)


def predictions(folder, target):
    ontokit.learn(TABLE, target, ignore=[n for n in TABLE if n != "x"], output=folder, holdout=0)
    return ontokit.predict(folder, pd.DataFrame({"x": [3, 17, 28]}))


def test_the_rest_of_several_classes_is_not_the_value(tmp_path):
    found = predictions(tmp_path, "status=DEAD")
    assert found.prediction.tolist() == ["not dead", "not dead", "dead"]
    assert found.probability.round().tolist() == [0, 0, 1]


def test_without_a_value_the_probability_is_of_the_predicted_class(tmp_path):
    found = predictions(tmp_path, "status")
    assert found.prediction.tolist() == ["home", "care", "dead"]
    assert (found.probability > 0.9).all()


def test_several_targets_are_a_conjunction(tmp_path):
    found = predictions(tmp_path, ["walking=impaired", "bathing=impaired"])
    both = "walking=impaired and bathing=impaired"
    assert found.prediction.tolist() == [f"not ({both})", both, f"not ({both})"]
    assert (
        "[walking = impaired] & [bathing = impaired] <= [x = 10..19]"
        in (tmp_path / "rules.txt").read_text()
    )


def test_of_two_classes_the_rarer_gets_the_rules_unless_all_are_asked_for():
    def described(spec):
        return [consequent.label for consequent in outcome_of(TABLE, [spec]).target.consequents]

    assert (described("walking"), described("walking=*")) == (["able"], ["able", "impaired"])


def test_an_unknown_outcome_is_neither_class_unless_another_part_fails():
    outcome = outcome_of(TABLE, ["walking=impaired", "bathing=impaired"])
    rows = pd.DataFrame(
        {"walking": ["?", "?", "impaired"], "bathing": ["impaired", "able", "Impaired"]}
    )
    assert outcome.classes_of(rows).tolist() == [-1, 0, 1]


def test_a_test_file_that_spells_the_outcome_otherwise_is_refused():
    with pytest.raises(ontokit.InputError, match="walking holds '1'"):
        outcome_of(TABLE, ["walking=impaired"]).classes_of(pd.DataFrame({"walking": [1]}))


@pytest.mark.parametrize(
    ("targets", "classes", "positives"),
    [
        (["x>=8"], ("x<8", "x>=8"), 110),
        (["[x > 8]"], ("x<=8", "x>8"), 105),
        (["x=8..9"], ("not (x=8..9)", "x=8..9"), 10),
        (["x>=8", "x<10"], ("not (x>=8 and x<10)", "x>=8 and x<10"), 10),
        (["status != home"], ("not (status!=home)", "status!=home"), 75),
        (["status=care,dead"], ("not (status=care,dead)", "status=care,dead"), 75),
        (["x>=8 & walking=ABLE"], ("not (x>=8 and walking=able)", "x>=8 and walking=able"), 10),
        (["[status = dead]"], ("not dead", "dead"), 25),
    ],
)
def test_a_target_may_be_a_condition(targets, classes, positives):
    outcome = outcome_of(TABLE, targets)
    assert outcome.target.classes == classes
    assert outcome.classes_of(TABLE).sum() == positives


def test_a_sign_may_be_part_of_a_value():
    table = pd.DataFrame({"back": ["<30", ">30", "NO"], "ward": ["A&E", "ICU", "ICU"]})
    assert outcome_of(table, ["back=<30"]).classes_of(table).tolist() == [1, 0, 0]
    table["<b>"] = ["a & b=c", "d", "d"]
    assert outcome_of(table, ["<b>=a & b=c"]).classes_of(table).tolist() == [1, 0, 0]
    assert outcome_of(table, ["ward=A&E"]).classes_of(table).tolist() == [1, 0, 0]


def test_a_threshold_is_printed_and_applies_to_a_later_table(tmp_path):
    table = TABLE[["x"]].assign(days=TABLE["x"] * 2)
    run = ontokit.learn(table, "days>=16", output=tmp_path)
    assert run.rules == ["[days >= 16] <= [x >= 8]"]
    later = pd.DataFrame({"x": [1, 20, 20, 20], "days": ["15.5", "16", "100", "?"]})
    found = ontokit.evaluate(tmp_path, later).classes["days>=16"]
    assert (found.base.p, found.base.n, found.f1) == (2, 1, 1)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("status>=care", "status holds categories"),
        ("x>=eight", "x takes a number"),
        ("xx>=8", "Did you mean 'x'"),
        ("status has 428", "tests codes"),
        ("status=gone", "No row has status = 'gone'"),
    ],
)
def test_a_mistaken_target_is_named(target, message):
    with pytest.raises(ontokit.InputError, match=message):
        outcome_of(TABLE, [target])


def test_an_outcome_spelt_in_a_new_way_is_not_silently_the_rest(caplog):
    outcome = outcome_of(TABLE, ["status=dead"])
    outcome.classes_of(pd.DataFrame({"status": ["DEAD", "home", "?"]}))
    outcome_of(TABLE, ["x=3"]).classes_of(pd.DataFrame({"x": [3, 99]}))
    assert not caplog.text
    outcome.classes_of(pd.DataFrame({"status": ["dead", "deceased", "home"]}))
    assert "status holds deceased, which training never had" in caplog.text
    with pytest.raises(ontokit.InputError, match="No row has status = dead"):
        outcome.classes_of(pd.DataFrame({"status": ["deceased", "home"]}))
