import numpy as np
import pandas as pd
import pytest

import ontokit
from tests.stays import DESIGN, stays

SURVEY = {"weights": "PATWT", "strata": "CSTRATM", "psu": "CPSUM"}
# From R's survey 4.5, with options(survey.lonely.psu = "adjust"), on the design
#   subset(svydesign(~CPSUM, strata = ~CSTRATM, weights = ~PATWT, nest = TRUE), YEAR >= 2019).
# Risks, of all rows and of each rule, are svyciprop(method = "xlogit"). The odds ratios are from
# svyglm(family = quasibinomial), with t on the design's degrees of freedom.
R = {
    False: [
        (0.112273694, 0.0995667487, 0.126374728),
        (0.270059544, 0.242391684, 0.299636499),
        (0.270206152, 0.239653261, 0.303101432),
        (0.650753936, 0.55107547, 0.738790718),
        (3.41412510, 2.97506213, 3.91798547),
        (3.07590345, 2.63436171, 3.59145139),
        (9.36759753, 5.66427243, 15.4921721),
    ],
    True: [
        (0.110598781, 0.0970363289, 0.125792737),
        (0.264643632, 0.234787571, 0.296823578),
        (0.270340233, 0.237345707, 0.306080664),
        (0.637180131, 0.531562144, 0.731034033),
        (3.33019620, 2.86835620, 3.86639802),
        (3.18521883, 2.69452439, 3.76527264),
        (9.32052306, 5.48924234, 15.8258908),
    ],
}


@pytest.mark.parametrize("lonely", [False, True], ids=["as published", "a stratum of one PSU"])
def test_risks_and_odds_ratios_equal_those_of_rs_survey_package(shared, lonely, caplog):
    files = [shared / "data" / f"nhamcs_ed_{year}.csv.gz" for year in (2018, 2019)]
    wanted = ["YEAR", "AGE", "ARREMS", "DIAG1", "DIAG2", "DIAG3", "ADMITHOS", *SURVEY.values()]
    visits = pd.concat(pd.read_csv(file, usecols=wanted) for file in files)
    if lonely:
        later = visits[visits.YEAR == 2019]
        stratum = later.CSTRATM.min()
        visits = visits[
            (stratum != visits.CSTRATM)
            | (later.CPSUM[stratum == later.CSTRATM].min() == visits.CPSUM)
        ]
    rules = ["AGE >= 65", "ARREMS = 1", "DIAG has I50"]
    options = {"codes": "DIAG*:icd10cm", "nominal": "ARREMS", "missing": "ZZZ*", **SURVEY}
    run = ontokit.learn(
        visits, "ADMITHOS=1", split="YEAR>=2019", method="ensemble", rules=rules, **options
    )
    found = [(r.risk, r.low, r.high) for r in (run.held_out.classes["1"].base, *run.held_out.rules)]
    found += [(m.estimate, m.low, m.high) for m in (r.odds_ratio for r in run.held_out.rules)]
    assert np.array(found) == pytest.approx(np.array(R[lonely]), rel=1e-6)
    assert run.held_out.rules[0].p == len(visits.query("YEAR == 2019 & AGE >= 65 & ADMITHOS == 1"))
    assert not {"YEAR", *SURVEY.values()} & {*run.provenance.predictors}
    assert ("single PSU" in caplog.text) or not lonely


@pytest.mark.parametrize(("weight", "fault"), [("-1", "negative"), ("", "missing")])
def test_a_bad_weight_is_named_and_can_be_left_out(weight, fault):
    table = stays().assign(w="2")
    table.loc[4, "w"] = weight
    with pytest.raises(ontokit.InputError, match=f"weight in w is {fault} in record 5"):
        ontokit.learn(table, "died=yes", weights="w", **DESIGN)
    assert (
        ontokit.learn(table, "died=yes", weights="w", where="w>0", **DESIGN).flow.steps[-1].rows
        == 899
    )


@pytest.mark.parametrize("method", ["ensemble", "score"])
def test_a_weighted_model_gives_the_populations_risk(method):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.integers(0, 2, 4000)})
    table["y"] = (random.random(4000) < 0.3 + 0.4 * table.x).astype(int)
    table["w"] = np.where(table.y == 1, 1, 9)
    run = ontokit.learn(table, "y=1", weights="w", method=method)
    tested = ontokit.evaluate(run, table).classes["1"]
    assert tested.base.risk == pytest.approx(np.average(table.y, weights=table.w))
    assert tested.mean_probability == pytest.approx(tested.base.risk, abs=0.01)
