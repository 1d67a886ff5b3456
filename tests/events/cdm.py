"""OMOP sources for tests, made from the text of CSV files."""

from ontokit.mirror.database import database_url, engine_for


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


def omop_source(tables, engine, request):
    """Return the keys of a design that name these tables, as "files" or in "postgres"."""
    if engine == "postgres":
        url = request.getfixturevalue("postgres_url")
        fill(url, tables, "cdm")
        return {"omop": url, "omop_schema": "cdm"}
    folder = request.getfixturevalue("tmp_path")
    for name, text in tables.items():
        (folder / f"{name.upper()}.csv").write_text(text)
    return {"omop": folder}
