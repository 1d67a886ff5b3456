"""Fixtures for real database servers, which `.ci/servers` starts. Without them, tests skip."""

import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

from ontokit.mirror.database import database_url, engine_for


@contextmanager
def _fresh_database(variable, drop_options=""):
    server = os.environ.get(variable)
    if not server:
        pytest.skip(f"set {variable} to a server's URL, or source .ci/servers")
    name = f"ontokit_test_{secrets.token_hex(6)}"
    engine = engine_for(database_url(server))
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} {drop_options}")
    engine.dispose()


@pytest.fixture
def postgres_url():
    """The URL of an empty PostgreSQL database."""
    with _fresh_database("ONTOKIT_TEST_POSTGRES", "WITH (FORCE)") as url:
        yield url


@pytest.fixture
def mysql_url():
    """The URL of an empty MariaDB database."""
    with _fresh_database("ONTOKIT_TEST_MYSQL") as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """An empty place for a mirror, on each database in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "mirror.sqlite")
