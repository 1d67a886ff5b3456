import pandas as pd
import pytest

from ontokit.mapping import map_codes, read_mapping
from tests.mapping.columns import codes, copy_of, edit, mapped

FIRST = ["389", "4280", "42", "25000", "4019"]
KEPT_ZEROS = ["389", "38010", "3829", "0340", "4019"]


@pytest.fixture(scope="module")
def mirror(sample, tmp_path_factory):
    return copy_of(sample, tmp_path_factory.mktemp("mirror"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mapping.csv"


@pytest.fixture
def map_389(mirror, path):
    """Map a file into the mapping of a first study, whose curator read 389 as septicaemia."""

    def run(file, column, values):
        pd.DataFrame({column: values}).to_csv(path.with_name(file), index=False)
        entries = map_codes(path.with_name(file), db=mirror, output=path).entries
        return next(entry for entry in entries if entry.value == "389")

    run("first.csv", "dx", FIRST)
    edit(path, {"389": {"code": "038.9", "curator": "first"}})
    return run


@pytest.mark.parametrize("column", ["dx", "diagnosis"])
@pytest.mark.parametrize("values", [KEPT_ZEROS, ["389", "4280"], [*FIRST, "486"], FIRST * 2])
def test_a_second_file_inherits_nothing_and_the_first_keeps_its_own(map_389, path, column, values):
    second = map_389("second.csv", column, values)
    assert (second.status, second.curator) == ("mapped" if values is KEPT_ZEROS else "flagged", "")
    assert ("decided elsewhere" in second.flags) == second.is_doubtful
    first = map_389("first.csv", "dx", FIRST)
    assert (first.status, codes(first.targets), first.curator) == ("approved", ["038.9"], "first")
    assert [entry.status for entry in read_mapping(path).entries].count("approved") == 1


@pytest.mark.parametrize(
    ("file", "column", "values"),
    [
        ("copy.csv", "diagnosis", FIRST),
        ("first.csv", "dx", [*FIRST, "486", "389"]),
        ("first.csv", "dx", FIRST[:2]),
        ("first.csv", "diagnosis", [*FIRST, "486"]),
    ],
)
def test_the_same_data_keeps_its_decisions(map_389, path, file, column, values):
    assert map_389(file, column, values).status == "approved"
    assert {entry.group for entry in read_mapping(path).entries} == {column}


def test_learn_takes_the_decisions_of_its_own_study_from_a_file_of_two(map_389, mirror, path):
    map_389("second.csv", "dx", KEPT_ZEROS)
    found = [mapped(mirror, values, earlier=read_mapping(path)) for values in (FIRST, KEPT_ZEROS)]
    assert [codes(entries["389"].targets) for entries in found] == [["038.9"], ["389"]]


def test_a_mapping_given_for_other_data_does_not_decide_its_lost_zeros(map_389, mirror, path):
    edit(path, {"4019": {"status": "rejected"}})
    entries = mapped(mirror, KEPT_ZEROS, earlier=read_mapping(path))
    assert (codes(entries["389"].targets), entries["4019"].status) == (["389"], "rejected")


def test_a_decision_on_a_name_holds_in_any_letter_case(mirror, path):
    table = pd.DataFrame({"said": ["COPD", "copd"]})
    map_codes(table, system="text:icd9cm", db=mirror, output=path)
    edit(path, {"copd": {"code": "icd9cm:496"}})
    entries = map_codes(table, codes="said:text:ICD-9-CM", db=mirror, output=path).entries
    assert [(entry.status, *codes(entry.targets)) for entry in entries] == [("approved", "496")] * 2
