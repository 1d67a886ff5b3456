import re
import sqlite3
from contextlib import ExitStack, closing
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import export
from ontokit.exports.sql.syntax import chained, identifier, step, values
from ontokit.mirror.database import database_url, engine_for
from tests.studies import KINDS, Study, cohort


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def db(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return tmp_path / f"study.{request.param}"


def run_sql(db, query, **tables):
    """Load the tables, with numeric columns typed, and return what the query selects."""
    with ExitStack() as stack:
        if str(db).endswith(".duckdb"):
            cursor = stack.enter_context(duckdb.connect(config={"threads": 1}))
        else:
            engine = engine_for(database_url(db))
            stack.callback(engine.dispose)
            cursor = stack.enter_context(closing(engine.raw_connection())).cursor()
        mark = "%s" if str(db).startswith("postgres") else "?"
        for name, table in tables.items():
            kinds = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}
            columns = [f"{identifier(c)} {kinds.get(table[c].dtype.kind, 'TEXT')}" for c in table]
            cursor.execute(f"CREATE TABLE {identifier(name)} ({', '.join(columns)})")
            cells = table.astype(object).where(table.notna(), None).to_numpy().ravel().tolist()
            rows = ", ".join([f"({', '.join([mark] * len(columns))})"] * len(table))
            cursor.execute(f"INSERT INTO {identifier(name)} VALUES {rows}", cells)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])


@cache
def query_of(folder, **options):
    export(folder, "sql", folder / "model.sql", **options)
    return (folder / "model.sql").read_bytes().decode()


def assert_agrees(db, study):
    tables = {"data": study.rows} | ({} if study.long is None else {"long": study.long})
    found, expected = run_sql(db, query_of(study.folder), **tables), study.predictions()
    # A table has no order, so rows are matched by what is returned beside the results.
    results = list(expected.loc[:, "prediction":].columns.drop("rules"))
    keys = list(found.columns.drop(results))
    assert keys == ["id"] or "id" not in study.rows
    found, expected = found.sort_values(keys), expected.loc[study.rows.sort_values(keys).index]
    np.testing.assert_allclose(found[results[1:]], expected[results[1:]], rtol=0, atol=1e-11)
    assert found["prediction"].tolist() == expected["prediction"].tolist()
    return expected


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def study(request, study_of):
    return study_of(*request.param)


def test_sql_agrees_with_predict_on_untidy_text(db, study):
    expected = assert_agrees(db, study)
    assert expected["prediction"].nunique() > 1
    assert expected["probability"].nunique() > 30


def test_sql_agrees_with_predict_on_typed_columns_and_nulls(db, study):
    rows = study.rows.replace("", None)
    for name in ("age", "dose", "stage", "score1", "score2"):
        rows[name] = pd.to_numeric(rows[name].str.replace(",", "."), errors="coerce")
    rows.loc[::3, "age"] = np.nextafter(rows.loc[::3, "age"], 100)  # just past a rule's bound
    assert_agrees(db, Study(study.folder, rows, study.long))


def test_sql_uses_no_optional_function_of_sqlite(study):
    code = re.sub(r"'[^']*'|\"[^\"]*\"|--.*", "", query_of(study.folder))
    assert {*re.findall(r"(\w+)\(", code)} <= {
        *("CAST", "COALESCE", "COUNT", "LENGTH", "LOWER", "LTRIM", "MAX", "NULLIF", "REPLACE"),
        *("ROW_NUMBER", "RTRIM", "SUBSTR", "TRIM", "UPPER"),
    }


def test_a_sum_may_have_more_terms_than_an_expression_may_be_deep(db):
    assert run_sql(db, f"SELECT {chained(['1'] * 3_000, ' + ')} AS total")["total"][0] == 3_000


@pytest.fixture(scope="module")
def simple(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("simple")
    rows = pd.DataFrame({"age": np.arange(200), "smokes": np.arange(200) % 2 == 0})
    ill = (rows["age"] > 100) & rows["smokes"]
    ontokit.learn(rows.assign(ill=ill), "ill=True", output=tmp_path / "run")
    return Study(tmp_path / "run", rows, None)


def test_sql_reads_booleans_and_needs_no_id(db, simple):
    assert set(assert_agrees(db, simple)["prediction"]) == {"True", "False"}


def test_an_accent_may_be_a_character_of_its_own(db, tmp_path):
    rows = pd.DataFrame({"hôpital": ["Zürich", "Bern"] * 50, "ill": ["yes", "no"] * 50})
    ontokit.learn(rows, "ill=yes", output=tmp_path)
    apart = rows.replace("Zürich", "Zu\N{COMBINING DIAERESIS}rich")
    assert_agrees(db, Study(tmp_path, apart, None))
    apart.columns = ["ho\N{COMBINING CIRCUMFLEX ACCENT}pital", "ill"]
    assert list(ontokit.predict(tmp_path, apart)["prediction"]) == list(rows["ill"])


def test_sql_gives_null_for_text_in_a_column_of_numbers(db, simple):
    rows = pd.DataFrame({"age": ["150", "old", "?"], "smokes": "True"})
    found = run_sql(db, query_of(simple.folder, table='my "stays"'), **{'my "stays"': rows})
    assert found["prediction"].fillna("").tolist() == ["True", "", "False"]
    assert found["probability"].isna().tolist() == [False, True, False]


def test_sql_fails_on_a_table_that_lacks_a_column(db, simple):
    with pytest.raises(Exception, match="age"):
        run_sql(db, query_of(simple.folder), data=simple.rows.drop(columns="age"))


def test_sql_of_a_model_without_rules_gives_the_base_rate(db, tmp_path):
    rows = pd.DataFrame({"age": 1, "ill": ["yes", "no", "no", "no"] * 10})
    ontokit.learn(rows, "ill=yes", output=tmp_path / "run", holdout=0)
    expected = assert_agrees(db, Study(tmp_path / "run", rows, None))
    assert expected["probability"].tolist() == pytest.approx([0.25] * 40)


def test_sql_splits_lists_whose_codes_have_decimal_commas(db, tmp_path):
    table = cohort(300)
    codes = table[["dx1", "dx2"]].where(table[["dx1", "dx2"]].map(lambda c: "." in c), "486")
    rows = table[["outcome"]].assign(
        dx=codes.map(lambda c: c.strip().replace(".", ",")).agg(", ".join, axis=1)
    )
    run = ontokit.learn(rows, "outcome=yes", codes="dx", output=tmp_path / "run")
    assert run.predictor.encoder.codes["dx"].group.separator == ", "
    assert_agrees(db, Study(tmp_path / "run", rows, None))


def test_sqlite_indexes_a_very_long_list_of_codes():
    members = step("m (code)", "", values([str(code)] for code in range(40_000)))
    query = f"WITH {members} SELECT * FROM sqlite_master LEFT JOIN m ON m.code = UPPER(name)"
    with closing(sqlite3.connect(":memory:")) as connection:
        assert "SEARCH m" in str(connection.execute(f"EXPLAIN QUERY PLAN {query}").fetchall())


def test_an_id_that_is_named_like_a_result_survives(db, tmp_path):
    name = "Probability"
    rows = pd.DataFrame({name: [f"p{row:02}" for row in range(60)], "age": range(60)})
    ontokit.learn(rows.assign(ill=rows["age"] > 40), "ill=True", id=name, output=tmp_path)
    for found in ontokit.predict(tmp_path, rows), run_sql(db, query_of(tmp_path), data=rows):
        assert list(found.columns[:3]) == [f"input_{name}", "prediction", "probability"]
        assert found[f"input_{name}"].tolist() == rows[name].tolist()


def test_sql_can_be_written_for_the_other_era(db, two_eras):
    rows = pd.DataFrame({"id": range(4), "dx": ["I50.9", "I5023", "J18.9", "E11.9"]})
    found = run_sql(db, query_of(two_eras, system="icd10cm"), data=rows).sort_values("id")
    expected = ontokit.predict(two_eras, rows, system="icd10cm")
    assert found["prediction"].tolist() == ["yes", "yes", "no", "no"]
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-11)


@pytest.fixture(scope="module")
def two_eras(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eras")
    rows = pd.DataFrame({"id": range(160), "dx": ["428.0", "428.1", "486", "250.00"] * 40})
    rows["ill"] = ["yes", "yes", "no", "no"] * 40
    ontokit.learn(rows, "ill=yes", codes="dx", id="id", only="CCS", holdout=0, output=folder)
    return folder
