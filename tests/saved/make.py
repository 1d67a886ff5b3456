"""Save a synthetic study in today's formats: python -m tests.saved.make tests/saved/NUMBER

Run it when a stored format changes, into a new folder. The earlier folders are never changed.
"""

import gzip
import shutil
import sys
from contextlib import chdir
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import ontokit
from ontokit.hierarchy import ancestry
from ontokit.mapping import read_mapping
from ontokit.mirror import open_mirror
from ontokit.review.session import ReviewSession, RowChange, id_of, version_of
from tests.mirror.releases import write_release
from tests.stays import stays

SAMPLE = Path(__file__).parents[2] / "fixtures" / "umls_sample"
DESIGN = {"codes": "dx*", "id": "patient", "ordinal": "stage=I,II,III", "db": "mirror.sqlite"}
REDUNDANT = "{0}|A_{0}|AUI|PAR|{1}|A_{1}|AUI||||ICD9CM|ICD9CM|||N||".format(
    "ICD9CM_486", "ICD9CM_460-519.99"
)
RUNS = {
    "aq": {"exceptions": True, "list_exceptions": True},
    "ensemble": {"method": "ensemble", "linear": True, "construct": True},
    "score": {"method": "score", "missing": "junk"},
    "time": {"method": "score", "time": "days", "horizon": 60, "where": "stage != I"},
    "number": {"target": "cost", "adjust": "age"},
}


def patients():
    """Stays with a risk from every kind of column, unknown values, and two doubtful codes."""
    table = stays(600)
    table["stage"] = [("I", "II", "III")[row % 3] for row in table.index]
    table.loc[(table.stage == "III") & (table.sex == "F"), "died"] = "yes"
    table["days"] = table.index * 37 % 90 + 1
    table["cost"] = (table.index % 23 + 5) ** 2 / 8 * (1 + 2 * (table.stage == "III"))
    table.loc[::41, "died"] = "no"
    table.loc[::50, "age"] = ""
    table.loc[::60, "dx3"] = "48699"
    table.loc[1::90, "dx3"] = "junk"
    return table


def small_release(table):
    """Cut the sample down to these patients' codes, with a redundant link and the other tables."""
    mapping = ontokit.map_codes(table, codes="dx*")
    used = {target.cui for entry in mapping.entries for target in entry.targets}
    kept = {"SRC_V-ICD9CM", *ancestry(open_mirror(), used, ["ICD9CM"]).parents}

    def rows(name, *fields):
        lines = gzip.decompress((SAMPLE / f"{name}.RRF.gz").read_bytes()).decode().splitlines()
        return [line for line in lines if {line.split("|")[at] for at in fields} <= kept]

    return write_release(
        Path("META"),
        MRCONSO=rows("MRCONSO", 0),
        MRREL=[*rows("MRREL", 0, 4), REDUNDANT],
        MRSTY=["ICD9CM_486|T900|A1|Made-up type|AT1||"],
        MRRANK=["0020|ICD9CM|PT|N|"],
        MRCUI=["OLD_486|2020AA|SY|||ICD9CM_486|Y|"],
        MRDOC=["RELEASE|umls.release.name|release_info|synthetic|"],
    )


def curate():
    session = ReviewSession("mapping.csv", open_mirror("mirror.sqlite"), "synthetic")
    entries = {entry.value: entry for entry in read_mapping("mapping.csv").entries}
    with patch("ontokit.mapping.curation.history.study_name", return_value="/study/mapping.csv"):
        session.apply(
            RowChange(id_of(entries[value]), version_of(entries[value]), action, targets, comment)
            for value, action, targets, comment in [
                ("48699", "approve", entries["486"].targets, "Padded with nines"),
                ("junk", "reject", None, "=not a code"),
            ]
        )


def cohort_design(table):
    """Date a patient's two stays a month or half a year apart, and ask who was back in 90 days."""
    later = [
        ("2012-01-10", "2012-02-10", "2012-01-10", "2012-07-10")[row % 4] for row in table.index
    ]
    events = {"table": table.assign(day=later), "id": "patient", "date": "day", "codes": "dx1,dx2"}
    people = {"table": table[["patient"]].drop_duplicates(), "id": "patient"}
    return {
        "patients": people | {"observed": [date(2011, 1, 1), date(2012, 12, 31)]},
        "events": {"stays": events},
        "index": {"events": "stays"},
        "history": {"dx": {"events": "stays", "days": [-30, 0]}},
        "outcome": {"back": {"events": "stays", "days": [1, 90]}},
    }


def save(folder):
    table = patients()
    table.to_csv("stays.csv", index=False)
    ontokit.load(small_release(table), db="mirror.sqlite")
    ontokit.map_codes("stays.csv", codes="dx*", db="mirror.sqlite", output="mapping.csv")
    curate()
    ontokit.extract("mapping.csv", db="mirror.sqlite", output="hierarchy.tsv")
    folder.mkdir()
    for name, settings in RUNS.items():
        options = {"target": "died=yes", "mapping": "mapping.csv", **DESIGN, **settings}
        ontokit.learn("stays.csv", output=name, **options)
        ontokit.write_predictions(name, "stays.csv", f"{name}/predictions.csv")
        unread = shutil.ignore_patterns("hierarchy.*", "mapping.csv", "report.html", "rules.txt")
        shutil.copytree(name, folder / name, ignore=unread)
    ontokit.cohort(cohort_design(table), output="cohort.csv")
    for path in [
        Path("stays.csv"),
        *Path().glob("cohort.*"),
        Path("mapping.csv"),
        *Path().glob("hierarchy.*"),
    ]:
        shutil.copy(path, folder)
    open_mirror("mirror.sqlite").engine.dispose()
    (folder / "mirror.db.gz").write_bytes(gzip.compress(Path("mirror.sqlite").read_bytes()))


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as scratch, chdir(scratch):
        save(destination)
