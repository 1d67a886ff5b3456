import csv
import gzip
from datetime import date, timedelta
from random import Random

import pandas as pd
import pytest

from ontokit.events.build import cohort
from tests.events.twin import naive_cohort, rows_of

CODES = ["4280", "42822", "4019", "0389", "25000", "41401", "V5861"]
LEAP_DAY = date(2012, 2, 29)
BIRTHS = [date(1948, 2, 29), date(1947, 2, 28), date(1947, 3, 1), date(1948, 3, 1), None]


def random_study(random):
    """Everything happens within a few weeks, so that edges and ties are the rule."""
    centre = random.choice([LEAP_DAY, date(2013, 2, 28)])

    def day():
        return centre + timedelta(random.randint(-12, 12))

    def window(low, high):
        part = {"events": "stays", "days": sorted(random.randint(low, high) for _ in range(2))}
        return part | random.choice([{}, {"has": "428"}, {"has": "038"}])

    most_periods = random.choice([1, 3])
    patients = {
        str(number): {
            "birth": random.choice(BIRTHS),
            "death": random.choice([None, None, day()]),
            "periods": [sorted([day(), day()]) for _ in range(random.randint(1, most_periods))],
            "events": [
                (
                    None if random.random() < 0.05 else day(),
                    random.sample(CODES, random.randint(0, 2)),
                )
                for _ in range(random.randint(0, 7))
            ],
        }
        for number in range(1, 301)
    }
    index = {"events": "stays", "pick": random.choice(["first", "last", "all"])}
    index |= random.choice([{}, {"has": "428"}]) | random.choice([{}, {"age": [64, 65]}])
    design = {
        "index": index | {"observed_before": random.randint(0, 2)},
        "observation": {"gap": random.randint(0, 2)},
        "exclude": random.choice([{}, {"earlier": window(-4, -1)}]),
        "history": {"dx": window(-9, 0)},
        "count": {"stays": window(-9, 0) | {"per": random.choice(["row", "day"])}},
        "outcome": {
            "back": window(0, 7),
            "died": {"events": "death", "days": window(0, 7)["days"]},
        },
    }
    return patients, design


@pytest.mark.parametrize("seed", range(12))
def test_random_studies_equal_the_naive_twin(seed, tmp_path, sample):
    patients, design = random_study(Random(seed))
    people = pd.DataFrame(
        [
            (int(k), p["birth"], p["death"], *span)
            for k, p in patients.items()
            for span in p["periods"]
        ],
        columns=["id", "born", "died", "from", "to"],
    )
    stays = pd.DataFrame(
        [
            (int(k), d, *[*codes, None, None][:2])
            for k, p in patients.items()
            for d, codes in p["events"]
        ]
        + [(999, LEAP_DAY, "4280", None)],
        columns=["id", "day", "dx1", "dx2"],
    )
    paths = []
    for name, frame, typed in [("people", people, seed & 1), ("stays", stays, seed & 2)]:
        paths.append(tmp_path / f"{name}.{'parquet' if typed else 'csv'}")
        (frame.to_parquet if typed else frame.to_csv)(paths[-1], index=False)
    tables = {
        "patients": {"table": paths[0], "id": "id", "birth": "born", "death": "died"}
        | {"observed": ["from", "to"]},
        "events": {"stays": {"table": paths[1], "id": "id", "date": "day", "codes": "dx*"}},
    }
    assert rows_of(cohort(tables | design).table) == naive_cohort(patients, design)


@pytest.mark.parametrize("pick", ["first", "all"])
def test_synpuf_equals_the_naive_twin(pick, shared, sample):
    folder = shared / "data" / "synpuf"

    def read(path):
        with gzip.open(path, "rt") as stream:
            return list(csv.DictReader(stream))

    def day(text):
        return date.fromisoformat(text) if text else None

    observed = [date(2008, 1, 1), date(2010, 12, 31)]
    patients = {}
    for row in (row for path in sorted(folder.glob("beneficiaries_*")) for row in read(path)):
        fresh = {"birth": day(row["BENE_BIRTH_DT"]), "periods": [observed], "events": []}
        own = patients.setdefault(row["DESYNPUF_ID"], fresh)
        own["death"] = own.get("death") or day(row["BENE_DEATH_DT"])
    for row in read(folder / "inpatient.csv.gz"):
        codes = [code for name, code in row.items() if name.startswith("ICD9_DGNS_CD_") and code]
        patients[row["DESYNPUF_ID"]]["events"].append((day(row["CLM_ADMSN_DT"]), codes))
    design = {
        "patients": {"table": folder / "beneficiaries_*.csv.gz", "id": "DESYNPUF_ID"}
        | {"birth": "BENE_BIRTH_DT", "death": "BENE_DEATH_DT", "observed": observed},
        "events": {
            "stays": {"table": folder / "inpatient.csv.gz", "id": "DESYNPUF_ID"}
            | {"date": "CLM_ADMSN_DT", "codes": "ICD9_DGNS_CD_*:icd9cm"}
        },
        "index": {"events": "stays", "has": "428", "pick": pick, "observed_before": 180},
        "history": {"dx": {"events": "stays", "days": [-180, 0]}},
        "outcome": {
            "back": {"events": "stays", "days": [1, 90]},
            "died": {"events": "death", "days": [1, 365]},
        },
    }
    expected = naive_cohort(dict(sorted(patients.items())), design)
    assert {row["back"] for row in expected} == {"yes", "no", ""}
    assert rows_of(cohort(design).table) == expected
