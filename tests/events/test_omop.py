import gzip
import json

import pandas as pd
import pytest
from sqlalchemy import make_url

from learner.errors import InputError
from ontokit.events.build import cohort
from tests.events.cdm import fill, omop_source

BLEED = {
    "index": {"events": "drugs", "has": [1118084, 1124300], "pick": "first"},
    "history": {"dx": {"events": "conditions", "days": [float("-inf"), 0]}},
    "count": {"visits": {"events": "visits", "days": [-365, -1]}},
    "outcome": {"bleed": {"events": "conditions", "has": 192671, "days": [1, 365]}},
}
SMALL = {
    "person": "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth\n"
    "1,8532,1950,6,2\n2,8507,1960,,\n10,0,1970,1,1\n",
    "observation_period": "person_id,observation_period_start_date,observation_period_end_date\n"
    "1,2010-01-01,2010-05-31\n1,2010-06-01,2011-12-31\n2,2010-01-01,2011-12-31\n"
    "10,2010-01-01,2010-06-10\n",
    "death": "person_id,death_date\n2,2010-06-20\n",
    "drug_exposure": "person_id,drug_concept_id,drug_exposure_start_date\n"
    "1,11,2010-06-01\n1,0,2010-05-01\n1,77,2010-05-01\n2,12,2010-06-01\n10,10,2010-06-01\n",
    "concept_ancestor": "ancestor_concept_id,descendant_concept_id\n10,11\n10,12\n",
}
HOSTILE = "x'; DROP TABLE person; -- :a $p1 %s"
SMALL_DESIGN = {
    "index": {"events": "drugs", "has": 10, "observed_before": 30},
    "exclude": {HOSTILE: {"events": "drugs", "has": 77, "days": [-5, -1]}},
    "history": {"rx": {"events": "drugs", "days": [-90, 0]}},
    "outcome": {"died": {"events": "death", "days": [1, 30]}},
}


@pytest.fixture(params=["files", "postgres"])
def source(request):
    """Make a source of the small tables, with these added or replaced."""
    return lambda **tables: omop_source(SMALL | tables, request.param, request)


@pytest.fixture
def small(source):
    return source()


@pytest.fixture(scope="module")
def gibleed(shared):
    return cohort({"omop": shared / "data" / "omop_gibleed", **BLEED})


def test_has_follows_the_sources_own_ancestors_and_death_ends_observation(small):
    table = cohort(small | SMALL_DESIGN).table.drop(columns="index_date")
    assert table.to_numpy().tolist() == [
        ["1", 59, "F", "11;77", "no", 30, "censored"],
        ["2", 50, "M", "12", "yes", 19, "event"],
        ["10", 40, "", "10", "", 9, "censored"],
    ]


@pytest.mark.parametrize("has", [99, HOSTILE.replace(";", "")])
def test_a_concept_that_the_source_lacks_is_refused(small, has):
    with pytest.raises(InputError, match="standard concept"):
        cohort(small | {"index": {"events": "drugs", "has": has}})


def test_a_missing_table_is_named(small):
    with pytest.raises(InputError, match="has no table VISIT_OCCURRENCE"):
        cohort(small | {"index": {"events": "visits"}})


@pytest.mark.parametrize(("links", "fault"), [("", "is empty"), ("5,6\n", "lacks most")])
def test_a_hierarchy_that_was_not_filled_is_refused(source, links, fault):
    design = source(concept_ancestor="ancestor_concept_id,descendant_concept_id\n" + links)
    design["index"] = {"events": "drugs", "has": 10}
    with pytest.raises(InputError, match=f"CONCEPT_ANCESTOR {fault}.*no_ancestors"):
        cohort(design)
    assert list(cohort(design | {"accept": "no_ancestors"}).table.patient) == ["10"]


def test_the_advice_for_two_dates_of_death_works(source):
    design = source(death=SMALL["death"] + "2,2010-06-10\n") | SMALL_DESIGN
    with pytest.raises(InputError, match=r'earlier date, put accept = \["two_deaths"\]'):
        cohort(design)
    assert cohort(design | {"accept": ["two_deaths"]}).table.died_days[1] == 9


def test_the_advice_for_a_vocabulary_in_another_schema_works(postgres_url):
    tables = dict(SMALL)
    fill(postgres_url, {"concept_ancestor": tables.pop("concept_ancestor")}, "vocabulary")
    fill(postgres_url, tables, "cdm")
    design = {"omop": postgres_url, "omop_schema": "cdm", **SMALL_DESIGN}
    with pytest.raises(InputError, match=r'omop_schema = \["cdm", "vocabulary"\]'):
        cohort(design)
    assert len(cohort(design | {"omop_schema": ["cdm", "vocabulary"]}).table) == 3


def test_the_time_of_birth_fills_in_the_month_and_day_of_its_own_year(source):
    header = SMALL["person"].partition("\n")[0]
    births = "1,0,1950,,,1950-09-01 08:00:00\n2,0,1960,,,1900-12-31\n10,0,1970,1,1,1970-12-31\n"
    design = source(person=f"{header},birth_datetime\n{births}") | SMALL_DESIGN
    assert list(cohort(design).table.age) == [59, 50, 40]


def test_readmission_counts_from_discharge_even_in_a_nursing_home(source):
    visits = "person_id,visit_concept_id,visit_start_date,visit_end_date\n"
    visits += "1,77,2010-01-01,2011-06-30\n1,11,2010-03-01,2010-03-21\n1,12,2010-04-10,2010-04-12\n"
    stays = {"events": "visits", "has": 10}
    design = source(visit_occurrence=visits) | {"outcome": {"back": stays | {"days": [1, 30]}}}
    with pytest.raises(InputError, match='at = "end"'):
        cohort(design | {"index": stays})
    assert list(cohort(design | {"index": stays | {"at": "end"}}).table.back_days) == [20]


def test_visits_need_no_end_unless_it_is_day_0(source):
    visits = "person_id,visit_concept_id,visit_start_date\n1,11,2010-03-01\n"
    assert len(cohort(source(visit_occurrence=visits) | {"index": {"events": "visits"}}).table) == 1


def test_the_password_is_not_saved(postgres_url, tmp_path):
    fill(postgres_url, SMALL)
    cohort({"omop": postgres_url, **SMALL_DESIGN}, output=tmp_path / "cohort.csv")
    saved = (tmp_path / "cohort.csv.json").read_text()
    assert make_url(postgres_url).password not in saved
    assert json.loads(saved)["design"]["omop"].endswith(make_url(postgres_url).database)


def test_gibleed_has_its_known_counts(gibleed):
    assert [step.patients for step in gibleed.record.attrition] == [2694, 2694, 2630]
    assert gibleed.record.outcomes["bleed"].yes == 479


def test_postgres_gives_the_same_rows_as_the_files(gibleed, shared, postgres_url):
    names = "person observation_period drug_exposure condition_occurrence visit_occurrence"
    folder = shared / "data" / "omop_gibleed"
    fill(
        postgres_url,
        {
            name: gzip.decompress((folder / f"{name.upper()}.csv.gz").read_bytes()).decode()
            for name in [*names.split(), "concept_ancestor"]
        },
    )
    result = cohort({"omop": postgres_url, **BLEED})
    pd.testing.assert_frame_equal(result.table, gibleed.table)
    assert result.record.attrition == gibleed.record.attrition
