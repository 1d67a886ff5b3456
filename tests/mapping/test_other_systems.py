import json
from pathlib import Path

import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import DataSpec
from ontokit.mapping import CodeReader, map_codes
from tests.mapping.columns import ZEROS_KEPT, ZEROS_LOST, codes, edit, grouped, mapped, reader_of

TENTH = ["I509", "E119", "N179", "J189", "I2510"]
WHO = ["I64X", "E149", "I500", "L891", "J189", "C349", "I219"]
LETTERED = ["D4280", "D486", "D25000", "DV5861", "P3995"]
CPT = ["99213", "99214", "80053", "85025", "36415", "83036", "90471", "99285", "G0008"]
ATC = ["C09AA05", "A10BA02", "N02BE01", "B01AC"]
PROCEDURES = ["3893", "8154", "9904", "3722", "9671"]


def frame(values):
    return pd.DataFrame({"dx": values})


@pytest.mark.parametrize("declared", ["icd9cm", "icd10cm"])
@pytest.mark.parametrize(
    ("values", "title", "system"),
    [
        (WHO, "WHO's ICD-10", "prefix"),
        (LETTERED, "ICD-9-CM behind a letter", "prefix"),
        (["DI500", "DE119", "DJ189", "DI10"], "ICD-10 behind a letter", "prefix"),
        (CPT, "CPT", "plain"),
        (ATC, "ATC", "prefix"),
        (["0210093", "02HV33Z", "5A1955Z", "0DJ08ZZ"], "ICD-10-PCS", "icd10pcs"),
        (["192671", "4027663", "4112343", "81893", "30753"], "OMOP", "omop"),
        (["asthma", "heart failure", "type 2 diabetes"], "names", "text"),
        (["1a~", "2b~", "3c~", "4d~", "5e~"], "some other system", "prefix"),
    ],
)
def test_a_column_of_another_system_is_named_and_nothing_in_it_is_proposed(
    sample, declared, values, title, system
):
    mapping = map_codes(frame(values), system=declared, db=sample)
    assert {(e.status, e.flags, e.targets) for e in mapping.entries} == {
        ("flagged", ("another system",), ())
    }
    (warning,) = mapping.wrong_systems()
    assert title in warning
    assert title in repr(mapping)
    assert f"COLUMNS:{system}" in warning


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("icd9cm", ["42800", "40190", "48600", "25000", "58490"]),  # filled on the right
        ("icd9cm", ["428.0 Heart failure", "401.9 Hypertension", "486 Pneumonia"] * 2),
        ("icd9cm", [*ZEROS_KEPT, *["NONE", "BLANK", "EMPTY"] * 30]),
        ("icd9cm", ZEROS_LOST),
        ("icd10cm", ["D500", "D649", "D696", "D62", "D7589", "P599"]),
        ("icd10cm", [*TENTH, "F171", "E785", "K219", "J441"]),
        ("icd10cm", [*TENTH, "I507", "E117", "J187", "S72001A", "E1122", "I5023"]),
    ],
)
def test_a_column_with_faults_of_its_own_is_not_taken_for_another_system(sample, declared, values):
    assert map_codes(frame(values), system=declared, db=sample).wrong_systems() == []


def test_learn_stops_on_another_system_unless_a_curator_settled_it(sample, tmp_path):
    with pytest.raises(InputError, match="COLUMNS:icd10cm"):
        build_dataset(frame(TENTH), [], DataSpec(codes="dx", db=sample))
    path = tmp_path / "mapping.csv"
    map_codes(frame(TENTH), db=sample, output=path)
    edit(path, {value: {"status": "approved"} for value in TENTH})
    dataset = build_dataset(frame(TENTH), [], DataSpec(codes="dx", db=sample, mapping=path))
    assert dataset.examples.sets("dx").of_row(0) == ["icd10cm:I50.9"]


@pytest.mark.parametrize(
    ("system", "training", "later", "title"),
    [
        ("icd9cm", ZEROS_KEPT, TENTH, "ICD-10-CM"),
        ("icd9cm", ZEROS_KEPT, ["I10"] * 20, "ICD-10-CM"),
        ("icd9cm", ZEROS_KEPT, PROCEDURES, "ICD-9-CM procedures"),
        ("icd9cm", ZEROS_KEPT, CPT, "CPT"),
        ("icd9cm", ZEROS_KEPT, LETTERED, "behind a letter"),
        ("icd10cm", TENTH, ZEROS_KEPT, "ICD-9-CM diagnoses"),
        ("icd10cm", TENTH, WHO, "WHO"),
        ("icd10cm", TENTH, ATC, "ATC"),
        ("icd9proc", PROCEDURES, ["0210093", "02HV33Z"], "ICD-10-PCS"),
        ("icd9cm", ZEROS_KEPT, ["I10"], None),
        ("icd9cm", ZEROS_KEPT, ["I10", "4280", "junk"], None),
        ("icd9cm", ZEROS_KEPT, ZEROS_LOST, None),
        ("icd10cm", TENTH, ["I500", "E119"], None),
    ],
)
def test_a_reader_names_the_system_of_a_later_file(sample, system, training, later, title):
    found = reader_of(sample, training, system).other_system(grouped(later, system)[1])
    assert title in found if title else found is None


def test_a_reader_of_the_first_release_does_so_too():
    saved = json.loads(next(Path(__file__).parents[1].glob("saved/1/**/model.json")).read_bytes())
    readers = [CodeReader.from_json(each["reader"]) for each in saved["codes"].values()]
    reader = next(reader for reader in readers if reader.system == "icd9cm")
    assert "ICD-10-CM" in reader.other_system(grouped(TENTH)[1])
    assert reader.other_system(grouped(ZEROS_KEPT)[1]) is None


@pytest.mark.parametrize(
    ("column", "stray"),
    [
        (["250.83", "276", "38", "428", "8", "250.01", "41"], "4280"),
        (["250.83", "276", "38", "428.0", "250.0", "41"], "486.0"),
        ([*ZEROS_KEPT, "4111"], "42"),
        ([*ZEROS_KEPT, "4111"], "428.0"),
        ([*ZEROS_KEPT, "E871"], "I10"),
    ],
)
def test_one_stray_cell_changes_no_other_value(sample, column, stray):
    clean, strayed = mapped(sample, column * 10), mapped(sample, [*column * 10, stray])
    assert {value: strayed[value][:6] for value in clean} == {v: e[:6] for v, e in clean.items()}


def test_dotted_diagnoses_beside_procedures_have_one_reading(sample):
    diagnoses = ["428.0", "599.0", "486", "496", "401.9"]
    entries = mapped(sample, [*diagnoses, "39.95", "96.04", "38.93", "38.9"])
    assert [(entries[v].status, *codes(entries[v].targets)) for v in diagnoses] == [
        ("mapped", value) for value in diagnoses
    ]
    assert entries["39.95"].targets[0].system == "icd9proc"
    assert set(codes(entries["38.9"].candidates)) == {"038.9", "38.9"}
