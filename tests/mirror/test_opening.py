import os
import socket
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, make_url, select, text
from sqlalchemy.exc import DBAPIError

from learner.errors import InputError
from ontokit.mirror import load, open_mirror
from ontokit.mirror.database import database_url, engine_for
from ontokit.mirror.opening import open_unfilled
from ontokit.mirror.schema import REVISION, decisions, metadata


def execute(db, statement):
    engine = engine_for(database_url(db))
    with engine.begin() as connection:
        connection.execute(text(statement))
    engine.dispose()


def test_a_named_database_starts_empty(db, monkeypatch):
    monkeypatch.setenv("ONTOKIT_DB", db)
    open_unfilled(None)
    mirror = open_mirror()
    assert (mirror.sources(), mirror.is_sample) == ({}, False)


def test_a_mistyped_path_is_named_and_not_made(tmp_path):
    with pytest.raises(InputError, match="There is no mirror"):
        open_mirror(tmp_path / "new" / "typo.sqlite")
    assert not list(tmp_path.iterdir())


def test_the_migrations_make_the_schema(db):
    def is_declared(name, kind, _):
        return not (name or "").startswith("search_text")  # each database has its own

    mirror = open_unfilled(db)
    with mirror.engine.connect() as connection:
        options = {"include_name": is_declared, "compare_type": False}
        context = MigrationContext.configure(connection, opts=options)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


def test_opening_a_current_mirror_needs_no_alembic(sample):
    code = "import sys, ontokit.mirror as m; m.open_mirror(); sys.exit('alembic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_two_first_uses_at_once_fill_the_mirror_once(tmp_path):
    command = [sys.executable, "-c", "from ontokit.cli import main; main()", "info"]
    options = {"env": os.environ | {"ONTOKIT_HOME": str(tmp_path)}, "text": True}
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        for _ in range(2)
    ]
    (first, _), (second, _) = (run.communicate() for run in runs)
    assert first == second
    assert "ICD9CM" in first
    assert "stand-ins for CUIs" in first


def test_a_database_from_a_newer_version_is_refused(db):
    open_unfilled(db)
    execute(db, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer version of ontokit"):
        open_mirror(db)


def test_someone_elses_umls_tables_are_left_alone(db):
    execute(db, "CREATE TABLE MRCONSO (cui text)")
    with pytest.raises(InputError, match="ontokit did not make"):
        open_mirror(db)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "patients.csv").write_text("id,dx\n1,4280\n" * 50)
    with pytest.raises(InputError, match=r"patients\.csv is not a SQLite database"):
        open_mirror(tmp_path / "patients.csv")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ann:hunter2@{}/umls", "Cannot connect to postgresql://ann@127"),
        ("postgres://ann@{}/umls?password=hunter2", "Cannot connect"),
        ("mysql://ann:hunter2@{}/umls", "Cannot connect|cannot serve"),
        ("postgresql://ann:x@hunter2@{}/umls", "more than one @"),
        ("postgresql://ann:x@y/hunter2@{}/umls", "more than one @"),
        ("postgresql://ann:x@y?hunter2@{}/umls", "more than one @"),
        ("postgresql://ann:hunter2@{}x/umls", "cannot be read"),
        ("postgresql:/ann:hunter2@{}/umls", "cannot be read"),
        ("oracle://ann:hunter2@{}/umls", "not a database that ontokit reads"),
    ],
)
def test_an_unusable_url_is_explained_without_its_password(url, message, tmp_path):
    with socket.socket() as deaf:  # our own port, on which nothing listens
        deaf.bind(("127.0.0.1", 0))
        url = url.format("{}:{}".format(*deaf.getsockname()))
        for use in (open_mirror, lambda url: load(url, db=tmp_path / "m.sqlite")):
            with pytest.raises(InputError, match=message) as caught:
                use(url)
            assert "hunter2" not in str(caught.value)


def test_a_wrong_password_is_not_repeated(postgres_url):
    url = make_url(postgres_url).set(password="hunter2").render_as_string(hide_password=False)
    with pytest.raises(InputError, match="authentication failed") as caught:
        open_mirror(url)
    assert "hunter2" not in str(caught.value)


def test_decisions_are_append_only_and_outlast_a_load(db, meta):
    mirror = open_unfilled(db)
    with mirror.engine.begin() as connection:
        connection.execute(insert(decisions).values(value="389", status="approved"))
    load(meta, db=mirror)
    changes = ["UPDATE decisions SET status = ''", "DELETE FROM decisions"]
    changes += ["TRUNCATE decisions" if "://" in db else "REPLACE INTO decisions (id) VALUES (1)"]
    for change in changes:
        with pytest.raises(DBAPIError, match="append-only"), mirror.engine.begin() as connection:
            connection.execute(text(change))
    with mirror.engine.connect() as connection:
        kept = connection.execute(select(decisions.c["value", "status"])).all()
    assert kept == [("389", "approved")]
