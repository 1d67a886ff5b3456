import numpy as np
import pandas as pd
import pytest

import ontokit
from learner.rules.given import with_attributes
from learner.rules.prediction import term_values
from ontokit.dataset import conditions
from ontokit.dataset.build import build_dataset
from ontokit.dataset.conditions import rows_meeting
from ontokit.dataset.given_rules import RulesFile
from ontokit.dataset.spec import DataSpec, split_options
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.predictor.model_file import read_predictor
from tests.studies import KINDS, cohort, shaped

TABLE = pd.DataFrame(
    {
        "visit_id": ["1", "2", "3", "4", "5", "6"],
        "YEAR": ["2018", "2019", "2020", "?", "2019", "*"],
        "Time in ward": ["1,5", "2,25", "3", "4", "0,5", "6"],
        "sex": ["F", "M", "f", "M", "", "M"],
        "dx1": ["4280", "428", "410.71", "486", "412", "389"],
        "dx2": ["", "038.9", "", "411.1", "428.1", ""],
    }
)
SPEC = DataSpec(codes="dx*", ignore="sex", nominal="YEAR", exclude="428")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("YEAR>=2019", [2, 3, 5]),
        ("year != 2019", [1, 3]),
        ("YEAR = 2018, 2020", [1, 3]),
        ("YEAR != 2018, 2019..2019.5", [3]),
        ("visit_id < 3", [1, 2]),
        ("sex=F", [1, 3]),
        ("sex != F", [2, 4, 6]),
        ("Time in ward > 1.5 & sex = M", [2, 4, 6]),
        ("dx has 428", [1, 2, 5]),
        ("dx has exactly 428", [2]),
        ("dx has Heart failure (428, ICD-9 only)", [1, 2, 5]),
        ("dx has heart failure", [1, 2, 5]),
        ("dx has icd9cm:4280 or 486", [1, 4]),
        ("dx has 410-414", [3, 4, 5]),
        ("dx has 411-412", [4, 5]),
        ("dx has 410.7-411.0", [3]),
        ("dx has 250", []),
        ("[dx has no 390-459] & [sex = M]", [6]),
        ("dx1 in 428", [1, 2]),
        ("the number of dx in 390-459 >= 2", [5]),
    ],
)
def test_conditions_pick_rows_of_a_raw_table(text, rows):
    assert (np.flatnonzero(rows_meeting(text, TABLE, SPEC)) + 1).tolist() == rows


@pytest.mark.parametrize(
    ("codes", "text", "rows"),
    [
        ("icd10cm", "dx has S00-T88", [2, 3]),
        ("icd10cm", "dx has A40 or A41", [4]),
        ("icd10cm", "dx has CCS 108", [1]),
        ("icd10cm", "dx has charlson:chf", [1]),
        ("prefix", "dx has I5,a41", [1, 4]),
        ("prefix", "dx has S00-T88", [2, 3]),
        ("prefix", "dx has no T*", [1, 2, 4]),
        ("plain", "dx has i50.9", [1]),
    ],
)
def test_conditions_name_the_codes_and_groups_of_other_systems(codes, text, rows):
    table = pd.DataFrame({"dx": ["I50.9", "S72.001A", "T81.10XA", "A41.9"]})
    sources = ["CCS", "CHARLSON"] if codes == "icd10cm" else None
    spec = DataSpec(codes=f"dx:{codes}", sources=sources)
    assert (np.flatnonzero(rows_meeting(text, table, spec)) + 1).tolist() == rows


def test_rows_with_an_unknown_value_are_counted(caplog):
    rows_meeting("YEAR>=2019", TABLE, SPEC, flag="--split")
    assert "--split because a value is not known: 2." in caplog.text


def test_the_plain_columns_of_a_split_are_named():
    text = "[year >= 2019] & [dx has 428] & [the number of dx >= 1]"
    assert conditions.tested_columns(text, TABLE, SPEC) == ["YEAR"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no condition"),
        ("yaer >= 2019", "Did you mean 'YEAR'"),
        ("sex = W", "Use one of: F, M"),
        ("dx has 38.9", "38.9"),
        ("dx2 in 428", "dx2 is not read as codes"),
        ("dx has 41.1-38.9", "is empty"),
        ("dx has 38-41", "38-41"),
        ("dx has Heart failure (410)", "410 is 'Acute myocardial infarction', not 'Heart failure'"),
        ("dx has no charlson:chf", "Add --sources CHARLSON"),
        ("dx has broken heart", "no code, range or concept's name"),
    ],
)
def test_a_mistaken_condition_is_named(text, cause):
    with pytest.raises(ontokit.InputError, match=f"^In --where: .*{cause}"):
        rows_meeting(text, TABLE, SPEC)


def assert_reads_back(predictor, table, options):
    spec = split_options(options)[0]
    dataset = build_dataset(table, predictor.outcome.columns, spec)
    unique = dict(zip(predictor.texts(), predictor.model.rules, strict=True))
    given = RulesFile.read([*unique]).parse(dataset, predictor.model.target, None, spec)
    expected = term_values(
        [*unique.values()], predictor.examples(table, spec.long, InputWarnings())
    )
    found = term_values(given.rules, with_attributes(dataset.examples, given.attributes))
    for (text, rule), mine, theirs in zip(unique.items(), found.T, expected.T, strict=True):
        if rule.linear and not rule.linear.step:  # refitting chooses the centre again
            mine = np.where(theirs == 0, 0, mine + rule.linear.low - rule.linear.centre)
        np.testing.assert_allclose(mine, theirs, atol=1e-9, err_msg=text)


@pytest.mark.parametrize("kind", KINDS[1:], ids="-".join)
def test_random_rules_of_every_kind_read_back_and_cover_the_same_rows(study_of, kind):
    table, long, options = shaped(cohort(400), kind[0])
    assert_reads_back(read_predictor(study_of(*kind).folder), table, options | {"long": long})
