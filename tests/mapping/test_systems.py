import pandas as pd
import pytest

from ontokit.mapping import map_codes, read_values
from ontokit.mapping.systems import code_system
from ontokit.mirror import load, open_mirror
from tests.mapping.columns import (
    ZEROS_KEPT,
    codes,
    copy_of,
    edit,
    faults,
    grouped,
    mapped,
    reader_of,
)


def test_the_uks_fillers_daggers_and_asterisks_are_repairs(sample):
    entries = mapped(sample, ["I10X", "T07.X", "G30.1†", "A17.0† G01*", "T401X"], "icd10cm")
    assert {
        value: (*codes(e.targets), *e.flags) for value, e in entries.items() if value != "T401X"
    } == {
        "I10X": ("I10", "filler removed"),
        "T07.X": ("T07", "filler removed"),
        "G30.1†": ("G30.1", "tidied"),
        "A17.0†": ("A17.0", "tidied"),
        "G01*": ("G01", "tidied"),
    }
    assert codes(entries["T401X"].targets) == ["T40.1X"]  # this X is part of the code


@pytest.mark.parametrize("system", ["icd9cm", "icd9proc", "icd10cm", "plain"])
def test_a_negative_number_is_no_code(sample, system):
    entries = mapped(sample, ["-9", "-8.0", "4280;-7", "-1,0"], system)
    assert list(entries) == ["4280"]


def test_a_negative_number_kept_as_text_gets_no_proposal(sample):
    assert mapped(sample, [*ZEROS_KEPT, "'-9"])["'-9"].candidates == ()


def test_a_value_may_name_its_own_system(sample):
    values = ["icd10cm:E871;icd9cm:E871", "ICD10CM: i50.9", "4280", "see:note", "plain:-9"]
    entries = map_codes(pd.DataFrame({"dx": values}), db=sample).entries
    assert [(e.system, e.value, *codes(e.targets)) for e in entries] == [
        ("icd10cm", "E871", "E87.1"),
        ("icd10cm", "i50.9", "I50.9"),
        ("icd9cm", "4280", "428.0"),
        ("icd9cm", "E871", "E871"),
        ("icd9cm", "see:note"),
    ]


def test_prefix_and_plain_codes_need_nothing_loaded(tmp_path):
    (tmp_path / "empty.sqlite").touch()
    empty, values = open_mirror(tmp_path / "empty.sqlite"), ["I50.0", "i500", "8140/3"]
    prefix, plain = (reader_of(empty, values, system) for system in ("prefix", "plain"))
    assert {prefix.nodes("prefix", value) for value in values[:2]} == {("prefix:I500",)}
    assert plain.nodes("plain", "i50.0") == ("plain:I50.0",) != plain.nodes("plain", "I500")
    assert reader_of(empty, ["12"], "plain").nodes("plain", "12.0") == ("plain:12",)
    assert reader_of(empty, ["1.5"], "plain").nodes("plain", "12.0") == ("plain:12.0",)


def test_a_curator_can_merge_prefix_codes(sample, tmp_path):
    table, path = pd.DataFrame({"dx": ["I500", "150.0"]}), tmp_path / "mapping.csv"
    options = {"system": "prefix", "db": copy_of(sample, tmp_path), "output": path}
    map_codes(table, **options)
    edit(path, {"150.0": {"code": "I50.0"}})
    assert [codes(entry.targets) for entry in map_codes(table, **options).entries] == [["I500"]] * 2


def test_a_reader_with_no_list_of_codes_warns_of_unfamiliar_ones(sample):
    reader = reader_of(sample, ["I50", "E11"] * 20, "prefix")
    assert faults(reader, grouped(["I509", "K21"] * 20, "prefix")[1]) == []
    assert "common in training" in faults(reader, grouped(["4280"] * 40, "prefix")[1])[0]


def test_omop_ids_are_looked_up_one_by_one_and_zero_is_none(tmp_path):
    folder = tmp_path / "vocabulary"
    folder.mkdir()
    concepts = {"concept_id": [192671, 7], "concept_name": ["Bleeding", "Disease"]}
    kinds = {"domain_id": "Condition", "vocabulary_id": "SNOMED", "standard_concept": "S"}
    more = {"concept_class_id": "Finding", "concept_code": ["a", "b"], "invalid_reason": ""}
    pd.DataFrame(concepts | kinds | more).to_csv(folder / "CONCEPT.csv", index=False)
    (folder / "CONCEPT_ANCESTOR.csv").write_text(
        "ancestor_concept_id,descendant_concept_id,min_levels_of_separation,"
        "max_levels_of_separation\n7,192671,1,1\n"
    )
    load(folder, db=tmp_path / "omop.sqlite")
    mirror, values = open_mirror(tmp_path / "omop.sqlite"), ["192671.0", "0", "55"]
    entries = mapped(mirror, values, "omop")
    assert {value: e.status for value, e in entries.items()} == {
        "192671.0": "mapped",
        "55": "unmapped",
    }
    reader = reader_of(mirror, values, "omop")
    assert [reader.nodes("omop", value) for value in [*values, "7"]] == [
        ("omop:192671",),
        (),
        ("omop:55?",),
        ("omop:7",),
    ]


def test_a_procedure_of_icd10_is_never_read_from_a_short_number():
    system = code_system("icd10pcs", frozenset({"0210", "021", "02H", "0210093", "02HV33Z"}))
    assert [system.matches(s) for s in ("0210093", "02H", "0210", "210093")] == [
        ["0210093"],
        ["02H"],
        [],
        [],
    ]
    assert system.slips("210093")["zero missing"] == ["0210093"]
    assert system.retyped("O2HV33Z") == "02HV33Z"


def test_a_list_of_values_with_counts_is_read_as_a_column_is(sample):
    cells = ["0389", "4111", "428.7", "-9", "", "4280;icd10cm:I10", "junk"]
    nodes = read_values(sample, {("icd9cm", cell): 2 for cell in cells}, name="dx")
    assert [[node.partition(":")[2] for node in found] for found in nodes.values()] == [
        ["038.9"],
        ["411.1"],
        ["428"],
        [],
        [],
        ["428.0", "I10"],
        ["JUNK?"],
    ]


def test_a_groupers_categories_are_a_system(sample):
    assert mapped(sample, ["CHF"], "charlson")["CHF"].targets[0].name == "Congestive heart failure"
