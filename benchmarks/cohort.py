"""Time and peak memory of `ontokit cohort` on Parquet, against a hand-written DuckDB query.

    python benchmarks/cohort.py generate FOLDER [--events 100000000]
    python benchmarks/cohort.py run FOLDER

The events are synthetic, 20 for each patient, in no order. A tenth of the size is made and run too.
"""

import argparse
import sys
from pathlib import Path

import duckdb
import numpy as np

ONTOKIT = [sys.executable, "-c", "from ontokit.cli import main; main()"]
EVENTS_EACH = 20
TURNS = 3

DESIGN = """
[patients]
table = "people.parquet"
id = "id"
birth = "born"
death = "died"
observed = ["enrolled", "ended"]
keep = ["sex"]

[events.claims]
table = "events.parquet"
id = "id"
date = "day"
codes = "dx:icd9cm"

[index]
events = "claims"
has = "428"
observed_before = 180

[history.dx]
events = "claims"
days = [-180, 0]

[outcome.back]
events = "claims"
has = "410-414"
days = [1, 90]
"""

# It knows that ids are unique and codes are clean, and it counts no faults.
BY_HAND = """
COPY (
    WITH first AS (
        SELECT id, min(day) AS day FROM 'events.parquet' WHERE dx LIKE '428%' GROUP BY id
    ), cohort AS MATERIALIZED (
        SELECT id, day, born, died, sex, if(died - ended <= 31, died, ended) AS stop
        FROM first JOIN 'people.parquet' USING (id) WHERE day BETWEEN enrolled + 180 AND stop
    ), history AS (
        SELECT id, array_to_string(list_sort(list(DISTINCT dx)), ';') AS dx
        FROM 'events.parquet' AS e JOIN cohort AS c USING (id)
        WHERE e.day BETWEEN c.day - 180 AND c.day GROUP BY id
    ), back AS (
        SELECT id, min(e.day - c.day) AS days
        FROM 'events.parquet' AS e JOIN cohort AS c USING (id)
        WHERE e.day BETWEEN c.day + 1 AND least(c.day + 90, stop) AND dx >= '410' AND dx < '415'
        GROUP BY id
    )
    SELECT CAST(id AS TEXT) AS patient, day AS index_date, year(age(day, born)) AS age, sex, dx,
        if(days > 0, 'yes', if(stop >= day + 90 OR stop = died, 'no', '')) AS back,
        coalesce(days, least(stop - day, 90)) AS back_days,
        if(days > 0, 'event', if(stop = died AND died <= day + 90, 'death', 'censored')) AS status
    FROM cohort JOIN history USING (id) LEFT JOIN back USING (id) ORDER BY id
) TO 'by_hand.parquet'
"""


def generate(folder, events):
    from ontokit.mirror import open_mirror
    from ontokit.mirror.codes import valid_codes

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "design.toml").write_text(DESIGN)
    known = sorted(valid_codes(open_mirror(), "icd9cm"))
    codes = [code.replace(".", "") for code in known if "." in code and "-" not in code]
    # About one event in 40 is heart failure, and one in 20 ischemic heart disease.
    codes += [code for code in codes if code.startswith("428")] * 22
    codes += [code for code in codes if "410" <= code < "415"] * 10
    patients = events // EVENTS_EACH

    def draw(salt, choices):
        return f"CAST(hash(hash(i) // 16 + {salt}) % {choices} AS INTEGER)"

    duckdb.sql(f"""
        SELECT i AS id, DATE '1920-01-01' + {draw(1, 20_000)} AS born,
            if({draw(2, 20)} = 0, DATE '2008-01-01' + {draw(3, 1095)}, NULL) AS died,
            DATE '2008-01-01' + {draw(4, 100)} AS enrolled,
            DATE '2010-12-31' - {draw(5, 200)} AS ended,
            if({draw(6, 2)} = 0, 'F', 'M') AS sex
        FROM range({patients}) AS t(i)
    """).write_parquet(str(folder / "people.parquet"))
    duckdb.execute("CREATE OR REPLACE TABLE codes AS SELECT unnest($1) AS dx", [codes])
    duckdb.execute("SET preserve_insertion_order = false")
    duckdb.sql(f"""
        SELECT CAST({draw(7, patients)} AS BIGINT) AS id,
            DATE '2008-01-01' + {draw(8, 1096)} AS day, dx
        FROM range({events}) AS t(i) JOIN codes ON codes.rowid = {draw(9, len(codes))}
    """).write_parquet(str(folder / "events.parquet"))


def run(folder):
    from tasks import measured

    ours, theirs = folder / "cohort.parquet", folder / "by_hand.parquet"
    script = f"import os, duckdb; os.chdir({str(folder)!r}); duckdb.execute({BY_HAND!r})"
    commands = (
        [sys.executable, "-c", script],
        [*ONTOKIT, "cohort", folder / "design.toml", "-o", ours],
    )
    turns = [[measured(command)[1:] for command in commands] for _ in range(TURNS)]
    (by_hand, their_memory), (seconds, memory) = np.median(turns, axis=0)
    one, other = duckdb.read_parquet(str(ours)), duckdb.read_parquet(str(theirs))
    if len(one) != len(other) or len(one.except_(other)):
        sys.exit("The two cohorts differ.")
    events = len(duckdb.read_parquet(str(folder / "events.parquet")))
    print(
        f"{events:,} events, the same {len(one):,} rows: {seconds:.1f} s and {memory:,.0f} MB; "
        f"by hand {by_hand:.1f} s and {their_memory:,.0f} MB ({seconds / by_hand:.2f} times)"
    )
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("step", choices=["generate", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=100_000_000)
    given = parser.parse_args()
    if given.step == "generate":
        generate(given.folder / "tenth", given.events // 10)
        generate(given.folder / "whole", given.events)
    else:
        tenth, whole = run(given.folder / "tenth"), run(given.folder / "whole")
        print(f"Ten times the events took {whole / tenth:.1f} times as long.")
