import pandas as pd
import pytest

import ontokit

# Of 100 patients, 20 are back on day 30. Half of the rest leave on day 100, and some die.
DAYS = [30] * 20 + [100] * 40 + [200] * 10 + [365] * 30
TABLE = pd.DataFrame(
    {
        "patient": range(100),
        "index_date": "2009-06-01",
        "age": [70, 80] * 50,
        "back": ["yes"] * 20 + [None] * 40 + ["no"] * 40,
        "back_days": DAYS,
        "back_status": ["event"] * 20 + ["censored"] * 40 + ["death"] * 10 + ["censored"] * 30,
    }
)
OTHER = TABLE.filter(like="back").rename(columns=lambda name: name.replace("back", "other"))


@pytest.mark.parametrize("target", ["back=yes", "back", "back_status=event", None])
def test_a_cohort_keeps_the_censored_with_no_flag_and_no_record(target):
    run = ontokit.learn(TABLE, target, holdout=0)
    assert run.predictor.outcome.name == "back = yes within 365 days"
    assert ontokit.predict(run, TABLE).probability.to_numpy() == pytest.approx(0.2)


def test_no_outcome_or_index_date_becomes_a_predictor():
    table = TABLE.join(OTHER).assign(smoking="no", smoking_days=3, smoking_status="never")
    run = ontokit.learn(table, "back=yes", holdout=0)
    assert run.provenance.predictors == ("age", "smoking", "smoking_days", "smoking_status")
    fitted = ontokit.AQClassifier().fit(TABLE.drop(columns="back"), TABLE.back == "yes")
    assert not any("back" in rule.partition("<=")[2] for rule in fitted.rules_)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE, {"target": "back=no"}, "Some patients left before back was known"),
        (TABLE, {"target": "back_days>=100"}, "Some patients left before back was known"),
        (TABLE, {"horizon": 400}, "ends on day 365"),
        (TABLE.drop(columns="back"), {}, "Give that day as --horizon"),
        (TABLE.assign(back=TABLE.back.fillna("yes")), {}, "disagree in record 21"),
    ],
)
def test_a_target_that_would_give_a_wrong_risk_is_refused(table, options, cause):
    with pytest.raises(ontokit.InputError, match=cause):
        ontokit.learn(table, **options)


def test_the_shared_case_of_censoring_gives_20_percent(shared):
    cohort = ontokit.cohort(shared / "cases/cohorts/censoring/design.toml")
    table = cohort.table.assign(sex=["f", "m"] * 50)
    run = ontokit.learn(table, "back=yes", holdout=0)
    risks = ontokit.predict(run, table).probability
    assert [run.training.bases["yes"].risk, risks.mean()] == pytest.approx([0.2, 0.2], abs=0.005)
