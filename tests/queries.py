"""Run a model's exported SQL on SQLite."""

import sqlite3

import pandas as pd

import ontokit


def sql_results(model, table, folder):
    ontokit.export(model, "sql", folder / "model.sql")
    with sqlite3.connect(":memory:") as database:
        table.to_sql("data", database, index=False)
        return pd.read_sql((folder / "model.sql").read_text(), database)
