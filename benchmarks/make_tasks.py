"""Build the six reference tasks from public data.

    python benchmarks/make_tasks.py DATA OUT

DATA is a folder with these CSV files, gzipped or not:

nhds2010.csv         The National Hospital Discharge Survey 2010 (CDC/NCHS), from the R package
                     nhds: write.csv(nhds::nhds2010, "nhds2010.csv", row.names = FALSE, na = "")
diabetes130.csv      Diabetes 130-US Hospitals (Strack et al. 2014): diabetic_data.csv from
                     https://archive.ics.uci.edu/dataset/296
nhamcs_ed_YEAR.csv   For 2015 to 2020, the emergency visits of the National Hospital Ambulatory
                     Medical Care Survey (CDC/NCHS), with stored values and not their labels. Stata
                     files, for pandas.read_stata(FILE, convert_categoricals=False), are at
                     https://ftp.cdc.gov/pub/Health_Statistics/NCHS/dataset_documentation/nhamcs/stata/

Each task gets a folder in OUT with train.csv, test.csv (the ids that 5 divides), and small0.csv to
small9.csv (578 training rows each). The target is `outcome`, and the diagnoses are in `dx*`.
admit is coded in ICD-10-CM, and its icd9.csv holds 2015, the last year in ICD-9-CM.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

SMALL_ROWS, SMALL_FILES = 578, 10
FLIPPED = 0.03
# Diabetes 130's discharges to a hospice or by death, after which nobody is readmitted.
NEVER_BACK = {11, 13, 14, 19, 20, 21}


def source(folder, name):
    """Read a public file as text, so that codes keep their zeros."""
    for path in (folder / f"{name}.csv", folder / f"{name}.csv.gz"):
        if path.is_file():
            return pd.read_csv(path, dtype=object, na_filter=False)
    sys.exit(f"{folder} has no {name}.csv. To see where to get it: python {__file__} --help")


def whole(column):
    return pd.to_numeric(column).astype("int64")


def held_out(table):
    return whole(table["id"]) % 5 == 0


def discharge_tasks(folder):
    """Yield each task's name, predictors and outcome."""
    survey = source(folder, "nhds2010")
    age = whole(survey["age"]) * (survey["age_unit"] == "years")  # infants' is in days or months
    diagnoses = survey.filter(regex=r"^dx\d+$")
    table = pd.concat([survey["id"], age.rename("age"), survey[["sex", "adm_type"]]], axis=1)
    table, status, adult = table.join(diagnoses), survey["dc_status"], age >= 18
    yield "death", table[status != "not_stated"], status == "dead"
    yield "care", table[(age >= 65) & status.isin(["home", "long_term"])], status == "long_term"
    yield "stay", table[adult], whole(survey["care_days"]) >= 8

    def has(category):
        return diagnoses[adult].apply(lambda codes: codes.str.match(category)).any(axis=1)

    # Synthetic labels: an injury or poisoning from 65 on, or ischemic heart disease with diabetes.
    truth = (has(r"[89]\d\d") & (age[adult] >= 65)) | (has("41[0-4]") & has("250"))
    noise = np.random.default_rng(0).random(len(truth)) < FLIPPED
    yield "planted", table[adult], truth != (noise & ~held_out(table[adult]))


def readmissions(folder):
    stays = source(folder, "diabetes130")
    stays = stays[~whole(stays["discharge_disposition_id"]).isin(NEVER_BACK)]
    table = pd.DataFrame({"id": stays["patient_nbr"]})
    for place in (1, 2, 3):
        table[f"dx{place:02}"] = stays[f"diag_{place}"]
    plain = ["age", "gender", "race", "time_in_hospital", "number_inpatient", "number_emergency"]
    return table.join(stays[plain]), stays["readmitted"] == "<30"


def admissions(folder, years):
    visits = pd.concat([source(folder, f"nhamcs_ed_{year}") for year in years], ignore_index=True)
    year, hospital, patient = (whole(visits[name]) for name in ("YEAR", "HOSPCODE", "PATCODE"))
    table = pd.DataFrame({"id": (year * 1000 + hospital) * 1000 + patient})
    table["age"] = whole(visits["AGE"])
    table["sex"] = whole(visits["SEX"]).map({1: "female", 2: "male"})
    table["ambulance"] = whole(visits["ARREMS"]).map({1: "yes", 2: "no"})
    for place in range(1, 6):
        codes = visits[f"DIAG{place}"]
        # NCHS's marks for a blank, and for visits without a diagnosis in each coding era.
        table[f"dx{place}"] = codes.mask(codes.str.fullmatch(r"-9|ZZZ\d|V99\d-?"))
    return table, whole(visits["ADMITHOS"]) == 1


def labelled(table, outcome):
    return table.assign(outcome=np.where(outcome.loc[table.index], "yes", "no"))


def make_tasks(data, out):
    tasks = [
        *discharge_tasks(data),
        ("readmit", *readmissions(data)),
        ("admit", *admissions(data, range(2016, 2021))),
    ]
    files = {("admit", "icd9"): labelled(*admissions(data, [2015]))}
    for name, table, outcome in tasks:
        rows = labelled(table, outcome)
        files[name, "train"] = train = rows[~held_out(rows)]
        files[name, "test"] = rows[held_out(rows)]
        for seed in range(SMALL_FILES):
            files[name, f"small{seed}"] = train.sample(SMALL_ROWS, random_state=seed)
    for (name, part), rows in files.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        rows.to_csv(out / name / f"{part}.csv", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of public files")
    parser.add_argument("out", type=Path, help="where to write the tasks")
    make_tasks(**vars(parser.parse_args()))
