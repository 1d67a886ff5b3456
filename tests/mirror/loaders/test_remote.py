import pytest
from sqlalchemy import CHAR, Column, Integer, MetaData, Table, Text, insert, inspect

from learner.errors import InputError
from ontokit.mirror import load
from ontokit.mirror.database import database_url, engine_for
from ontokit.mirror.loaders.rrf import FIELDS
from tests.mirror.releases import FILES, contents

LAYOUTS = {table.name: fields for table, fields in FIELDS.items()}
LAYOUTS["mrdoc"] = "dockey value type expl"


def fill(url, spell, schema=None):
    """Make a mirror as the usual scripts do: NULL for empty, CHAR columns, an extra last column."""
    engine = engine_for(database_url(url))
    types = {"cui": CHAR(8), "suppress": CHAR(1), "rank": Integer}
    with engine.begin() as connection:
        if schema:
            connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        for name, fields in LAYOUTS.items():
            columns = [Column(spell(f), types.get(f, Text)) for f in [*fields.split(), "dummy"]]
            table = Table(spell(name), MetaData(), *columns, schema=schema)
            table.create(connection)
            for row in FILES[name.upper()]:
                connection.execute(insert(table).values([v or None for v in row.split("|")]))
    engine.dispose()


def as_nlm(name):
    return "MRRANK_RANK" if name == "rank" else name.upper()


def test_a_mariadb_mirror_loads_as_its_files_do(mysql_url, db, clean):
    fill(mysql_url, as_nlm)
    assert load(mysql_url, db=db).sources["ZOO"].release == "2031AB"
    assert contents(db) == clean


@pytest.mark.parametrize("schema", [None, "umls"])
def test_a_postgresql_mirror_loads_without_being_written(postgres_url, tmp_path, clean, schema):
    fill(postgres_url, str.lower, schema)
    load(postgres_url, db=tmp_path / "m.sqlite")
    assert contents(tmp_path / "m.sqlite") == clean
    engine = engine_for(database_url(postgres_url))
    assert set(inspect(engine).get_table_names(schema)) == set(LAYOUTS)
    engine.dispose()


def test_only_the_umls_of_another_ontokit_mirror_is_copied(meta, db, tmp_path, clean):
    (tmp_path / "mine.csv").write_text("parent,child\na,b\n")
    for source in (meta, tmp_path / "mine.csv"):
        load(source, db=tmp_path / "first.sqlite")
    assert load(f"sqlite:///{tmp_path}/first.sqlite", db=db).sources["ZOO"].release == "2031AB"
    assert contents(db) == clean


def test_a_database_without_umls_is_named(mysql_url, tmp_path):
    with pytest.raises(InputError, match="has no table MRCONSO"):
        load(mysql_url, db=tmp_path / "m.sqlite")
