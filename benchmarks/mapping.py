"""Time the mapping of real cells, and of 10,000 distinct codes on any mirror.

    python benchmarks/mapping.py --nhds nhds2010.csv.gz    # 1.1 million cells
    python benchmarks/mapping.py --db mirror.sqlite        # 10,000 codes

The cells are set against reading the same file with pandas, and the codes against a query for each.
"""

import argparse
import random
import time

import pandas as pd
from sqlalchemy import event

from ontokit.mapping import map_codes
from ontokit.mirror import open_mirror
from ontokit.mirror.codes import atoms_of_codes, valid_codes


def timed(title, work):
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    seconds = time.perf_counter() - start
    print(f"{title:<28}{seconds:7.2f} s {time.process_time() - cpu:7.2f} s of CPU", flush=True)
    return result, seconds


def time_cells(path, mirror):
    _, plain = timed("pandas.read_csv", lambda: pd.read_csv(path, dtype=str))
    mapping, ours = timed("read and map", lambda: map_codes(path, codes="dx*", db=mirror))
    values, cells = mapping.tally()
    print(f"{cells:,} cells, {values:,} values, {mapping.doubtful().values:,} in doubt")
    print(f"{ours / plain:.2f} times the time of reading the file with pandas\n")


def time_codes(mirror, count):
    every = sorted(code for code in valid_codes(mirror, "icd9cm") if "-" not in code)
    codes = random.Random(0).sample(every, min(count, len(every)))
    table = pd.DataFrame({"dx": [code.replace(".", "") for code in codes]})
    queries = []
    event.listen(mirror.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    _, ours = timed(f"map {len(codes):,} codes", lambda: map_codes(table, db=mirror))
    print(f"{len(queries)} queries, with the list of valid codes already fetched")
    _, plain = timed(
        "a look-up for each code", lambda: [atoms_of_codes(mirror, "icd9cm", [c]) for c in codes]
    )
    print(f"{plain / ours:.1f} times as fast as a look-up for each code")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nhds", help="the 2010 National Hospital Discharge Survey, as CSV")
    parser.add_argument("--db", help="a mirror that holds ICD9CM; by default, the sample")
    parser.add_argument("--codes", type=int, default=10_000)
    arguments = parser.parse_args()
    mirror = open_mirror(arguments.db)
    timed("fetch the valid codes", lambda: valid_codes(mirror, "icd9cm"))
    if arguments.nhds:
        time_cells(arguments.nhds, mirror)
    time_codes(mirror, arguments.codes)


if __name__ == "__main__":
    main()
