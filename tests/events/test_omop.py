import gzip
import json

import pandas as pd
import pytest
from sqlalchemy import make_url

from learner.errors import InputError
from ontokit.events.build import cohort
from ontokit.mirror.database import database_url, engine_for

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


def fill(url, tables, schema="public"):
    """Copy CSV text into PostgreSQL, with the types that the model's own DDL gives."""

    def kind(name):
        numeric = name.endswith(("_id", "_of_birth")) and name != "person_source_value"
        return "date" if name.endswith("_date") else "integer" if numeric else "text"

    engine = engine_for(database_url(url))
    with engine.begin() as connection, connection.connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        for name, text in tables.items():
            header = text.partition("\n")[0].strip().lower().split(",")
            columns = ", ".join(f"{column} {kind(column)}" for column in header)
            cursor.execute(f"CREATE TABLE {schema}.{name} ({columns})")
            with cursor.copy(f"COPY {schema}.{name} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(text)
    engine.dispose()


@pytest.fixture(params=["files", "postgres"])
def small(request, tmp_path):
    if request.param == "postgres":
        url = request.getfixturevalue("postgres_url")
        fill(url, SMALL, "cdm")
        return {"omop": url, "omop_schema": "cdm"}
    for name, text in SMALL.items():
        (tmp_path / f"{name.upper()}.csv").write_text(text)
    return {"omop": tmp_path}


@pytest.fixture(scope="module")
def gibleed(shared):
    return cohort({"omop": shared / "data" / "omop_gibleed", **BLEED})


def test_has_follows_the_sources_own_ancestors_and_death_ends_observation(small):
    table = cohort(small | SMALL_DESIGN).table.drop(columns="index_date")
    assert table.to_numpy().tolist() == [
        ["1", 59, "F", "11;77", "no"],
        ["2", 50, "M", "12", "yes"],
        ["10", 40, "", "10", ""],
    ]


@pytest.mark.parametrize("has", [99, HOSTILE.replace(";", "")])
def test_a_concept_that_the_source_lacks_is_refused(small, has):
    with pytest.raises(InputError, match="standard concept"):
        cohort(small | {"index": {"events": "drugs", "has": has}})


def test_a_missing_table_is_named(small):
    with pytest.raises(InputError, match="has no table VISIT_OCCURRENCE"):
        cohort(small | {"index": {"events": "visits"}})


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
