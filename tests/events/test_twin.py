import csv
import gzip
from datetime import date, timedelta
from random import Random

import pandas as pd
import pytest

from ontokit.events.build import cohort
from tests.events.cdm import omop_source
from tests.events.twin import Row, Twin, rows_of

CODES = ["4280", "42822", "4019", "0389", "25000", "41401", "V5861"]
VISITS = ["9201", "9203"]
LEAP_DAY = date(2012, 2, 29)
BIRTHS = [date(1948, 2, 29), date(1947, 2, 28), date(1947, 3, 1), date(1948, 3, 1), None]


def random_patients(random, codes):
    """Everything happens within a few weeks, so that edges and ties are the rule."""
    centre = random.choice([LEAP_DAY, date(2013, 2, 28)])

    def day():
        return centre + timedelta(random.randint(-12, 12))

    def row():
        start = day()
        end = start + timedelta(random.choice([-1, *[0, 0, 1, 2, 5] * 5]))
        days = (None if random.random() < 0.04 else each for each in (start, end))
        return Row(*days, codes(), random.choice("abc"))

    most_periods = random.choice([1, 3])
    return {
        str(number): {
            "birth": random.choice(BIRTHS),
            "death": random.choice([None, None, None, day(), day() + timedelta(35)]),
            "periods": [sorted([day(), day()]) for _ in range(random.randint(1, most_periods))],
            "rows": [row() for _ in range(random.randint(0, 9))],
        }
        for number in range(1, 301)
    }


def random_design(random, events, terms, joins):
    def maybe(**keys):
        return random.choice([{}, keys])

    def window(low, high):
        part = {"events": events, "days": sorted(random.randint(low, high) for _ in range(2))}
        return part | maybe(has=random.choice(terms))

    index = {"events": events, "pick": random.choice(["first", "last", "all", "all"])}
    index |= maybe(has=terms[0]) | maybe(age=[64, 65]) | {"observed_before": random.randint(0, 2)}
    index |= maybe(washout=random.randint(2, 6)) if index["pick"] == "all" else {}
    if joins:
        index |= {"at": random.choice(["start", "end", "end"])} | maybe(as_day_0=True)
    opens = random.randint(0, 2)
    return {
        "accept": ["look_ahead", "early_deaths"],
        "index": index,
        "observation": {"gap": random.randint(0, 2)},
        "exclude": maybe(earlier=window(-6, -3)),
        "require": maybe(ill=window(0, 0) | {"days": [-9, 0], "at_least": random.randint(1, 2)}),
        "history": {"dx": window(-9, 0)},
        "count": {"stays": window(-9, 0) | {"per": random.choice(["row", "day"])}},
        "outcome": {
            "back": window(0, 0) | {"days": [random.choice([0, 0, 1, 3]), random.randint(3, 9)]},
            "died": {"events": "death", "days": [opens, 50]},
            "either": window(0, 0) | {"events": [events, "death"], "days": [opens, 6]},
        },
    }


def event_tables(patients, folder, typed, joins):
    people = pd.DataFrame(
        [(int(k), p["birth"], p["death"], *s) for k, p in patients.items() for s in p["periods"]],
        columns=["id", "born", "died", "from", "to"],
    )
    stays = pd.DataFrame(
        [
            (int(k), row.start, row.end, row.ward, *[*row.codes, None, None][:2])
            for k, p in patients.items()
            for row in p["rows"]
        ]
        + [(999, LEAP_DAY, LEAP_DAY, "a", "4280", None)],
        columns=["id", "day", "out", "ward", "dx1", "dx2"],
    )
    paths = []
    for name, frame, parquet in [("people", people, typed & 1), ("stays", stays, typed & 2)]:
        paths.append(folder / f"{name}.{'parquet' if parquet else 'csv'}")
        (frame.to_parquet if parquet else frame.to_csv)(paths[-1], index=False)
    section = {"table": paths[1], "id": "id", "date": "day", "codes": "dx*"}
    return {
        "patients": {"table": paths[0], "id": "id", "birth": "born", "death": "died"}
        | {"observed": ["from", "to"]},
        "events": {"stays": section | ({"end": "out"} if joins else {})},
    }


def omop_tables(patients):
    def parts(day):
        return (day.year, day.month, day.day) if day else ("", "", "")

    tables = {
        "person": ["person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth"],
        "observation_period": [
            "person_id,observation_period_start_date,observation_period_end_date"
        ],
        "death": ["person_id,death_date"],
        "visit_occurrence": ["person_id,visit_start_date,visit_end_date,visit_concept_id,ward"],
        "concept_ancestor": ["ancestor_concept_id,descendant_concept_id", "9201,9201", "9203,9203"],
    }
    for key, own in patients.items():
        for name, rows in {
            "person": [(0, *parts(own["birth"]))],
            "observation_period": own["periods"],
            "death": [[own["death"]]] * bool(own["death"]),
            "visit_occurrence": [(r.start, r.end, *r.codes, r.ward) for r in own["rows"]],
        }.items():
            tables[name] += [",".join(str(cell or "") for cell in (key, *row)) for row in rows]
    return {name: "\n".join(lines) + "\n" for name, lines in tables.items()}


@pytest.mark.parametrize("seed", range(14))
def test_random_studies_equal_the_naive_twin(seed, tmp_path, sample):
    random, joins = Random(seed), "all" if seed % 3 else None
    patients = random_patients(random, lambda: random.sample(CODES, random.randint(0, 2)))
    design = random_design(random, "stays", ["428", "038"], joins)
    design["index"]["keep"] = ["ward"]
    table = cohort(event_tables(patients, tmp_path, seed, joins) | design).table
    assert rows_of(table) == Twin(design, joins).cohort(patients)


@pytest.mark.parametrize("engine", ["files", "postgres"])
def test_random_studies_in_omop_equal_the_naive_twin(engine, request):
    random = Random(1)
    patients = random_patients(random, lambda: [random.choice(VISITS)])
    source = omop_source(omop_tables(patients), engine, request)
    for _ in range(5):
        design = random_design(random, "visits", VISITS, "selected")
        design["index"]["keep"] = ["ward"]
        table = cohort(source | design).table.drop(columns="sex")
        assert rows_of(table) == Twin(design, "selected").cohort(patients)


def readmission(events, pick, **index):
    return {
        "index": {"events": events, "pick": pick, "observed_before": 180, "at": "end", **index},
        "history": {"dx": {"events": events, "days": [-180, 0]}},
        "outcome": {
            "back": {"events": events, "days": [1, 30]},
            "died": {"events": "death", "days": [1, 365]},
        },
    }


@pytest.fixture(scope="module")
def synpuf(shared):
    def read(path):
        with gzip.open(path, "rt") as stream:
            return list(csv.DictReader(stream))

    def day(text):
        return date.fromisoformat(text) if text else None

    folder, patients = shared / "data" / "synpuf", {}
    for row in (row for path in sorted(folder.glob("beneficiaries_*")) for row in read(path)):
        fresh = {"birth": day(row["BENE_BIRTH_DT"]), "rows": []}
        own = patients.setdefault(row["DESYNPUF_ID"], fresh)
        own["periods"] = [[date(2008, 1, 1), date(2010, 12, 31)]]
        own["death"] = own.get("death") or day(row["BENE_DEATH_DT"])
    for row in read(folder / "inpatient.csv.gz"):
        codes = [code for name, code in row.items() if name.startswith("ICD9_DGNS_CD_") and code]
        days = day(row["CLM_ADMSN_DT"]), day(row["NCH_BENE_DSCHRG_DT"])
        patients[row["DESYNPUF_ID"]]["rows"].append(Row(*days, codes))
    return dict(sorted(patients.items()))


@pytest.mark.parametrize("pick", ["first", "all"])
def test_synpuf_equals_the_naive_twin(pick, synpuf, shared, sample):
    folder = shared / "data" / "synpuf"
    design = readmission("stays", pick, has="428") | {
        "patients": {"table": folder / "beneficiaries_*.csv.gz", "id": "DESYNPUF_ID"}
        | {"birth": "BENE_BIRTH_DT", "death": "BENE_DEATH_DT"}
        | {"observed": ["2008-01-01", "2010-12-31"]},
        "events": {
            "stays": {"table": folder / "inpatient.csv.gz", "id": "DESYNPUF_ID"}
            | {"date": "CLM_ADMSN_DT", "end": "NCH_BENE_DSCHRG_DT", "codes": "ICD9_DGNS_CD_*"}
        },
    }
    expected = Twin(design, "all").cohort(synpuf)
    assert {row["back"] for row in expected} == {"yes", "no", ""}
    assert rows_of(cohort(design).table) == expected


def test_synpuf_in_postgres_equals_the_naive_twin(synpuf, request):
    patients = {
        str(number): own | {"rows": [row._replace(codes=["9201"]) for row in own["rows"]]}
        for number, own in enumerate(synpuf.values(), 1)
    }
    design = readmission("visits", "all", has="9201", washout=30)
    table = cohort(omop_source(omop_tables(patients), "postgres", request) | design).table
    assert rows_of(table.drop(columns="sex")) == Twin(design, "selected").cohort(patients)
