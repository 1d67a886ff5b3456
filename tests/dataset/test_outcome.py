import pandas as pd
import pytest

import ontokit
from ontokit.dataset.outcome import outcome_of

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
