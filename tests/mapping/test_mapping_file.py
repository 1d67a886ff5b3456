import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.mapping import map_codes, read_mapping, write_mapping
from ontokit.mirror import load
from tests.mapping.columns import ZEROS_KEPT, ZEROS_LOST, codes, copy_of, edit, mapped, rows_of

PROMISED = ["value", "system", "code", "cui", "name", "status", "flags", "candidates", "count"]
DOTTED = ["038.9", "428.0", "428", "250.00", "250.0", "042", "428.7", "XYZ", "=1+1", "I10"]


@pytest.fixture(scope="module")
def sample(sample, tmp_path_factory):
    return copy_of(sample, tmp_path_factory.mktemp("mirror"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mapping.csv"


@pytest.fixture
def remap(sample, path):
    def run(values, db=sample, name="dx"):
        pd.DataFrame({name: values}).to_csv(path.with_name("data.csv"), index=False)
        mapping = map_codes(path.with_name("data.csv"), db=db, output=path)
        return {entry.value: entry for entry in mapping.entries}

    return run


def meanings(entries):
    return {value: (entry.status, *codes(entry.targets)) for value, entry in entries.items()}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_a_mapping_comes_back_as_it_was_written(sample, path, suffix):
    table = pd.DataFrame({"dx": DOTTED, "said": ["Emphysema/Asthma", "Stroke"] * 5})
    mapping = map_codes(table, codes=["dx", "said:text"], db=sample)
    write_mapping(mapping, path.with_suffix(suffix))
    assert read_mapping(path.with_suffix(suffix)) == mapping
    assert "ICD9CM" in mapping.sources


def test_the_file_starts_no_formula_and_holds_only_sure_codes(remap, path):
    remap(DOTTED)
    rows = {row["value"]: row for row in rows_of(path)}
    assert list(rows["042"])[:9] == PROMISED
    assert rows["'=1+1"]["status"] == "unmapped"
    assert (rows["428.7"]["code"], rows["428.7"]["proposal"]) == ("", "428")


@pytest.mark.parametrize("columns", [None, PROMISED])
@pytest.mark.parametrize("values", [DOTTED, [*ZEROS_KEPT, "389", "042"]])
def test_a_spreadsheets_damage_is_no_edit(remap, path, values, columns):
    before = remap(values)
    edit(path, spreadsheet=True, columns=columns)
    assert meanings(remap(values)) == meanings(before)


@pytest.mark.parametrize("columns", [None, PROMISED])
def test_edits_hold_though_the_spreadsheet_strips_zeros(remap, path, columns):
    before = remap(DOTTED)
    edits = {
        "XYZ": {"code": "008.45"},
        "428.7": {"status": "Approved"},
        "038.9": {"status": "rejected"},
        "042": {"cui": before["428.0"].targets[0].cui},
        "250.00": {"code": "250.01"},
    }
    edit(path, edits, spreadsheet=True, columns=columns)
    expected = meanings(before) | {
        "XYZ": ("approved", "008.45"),
        "428.7": ("approved", "428"),
        "038.9": ("rejected",),
        "042": ("approved", "428.0"),
        "250.00": ("approved", "250.01"),
    }
    assert meanings(remap(DOTTED)) == expected
    assert meanings(again := remap(DOTTED)) == expected
    assert again["XYZ"].decided


def test_a_trailing_zero_that_a_person_adds_is_an_edit(remap, path):
    remap(["428", "486", "401.9"])
    edit(path, {"428": {"code": "428.0"}})
    assert meanings(remap(["428", "486", "401.9"]))["428"] == ("approved", "428.0")


def test_a_withdrawn_proposal_and_a_users_notes_are_kept(remap, path):
    remap(ZEROS_LOST)
    edit(path, {"389": {"cui": ""}, "4280": {"comment": "=seen", "Ward": "B"}})
    remap(ZEROS_LOST)
    entries = remap(ZEROS_LOST)
    assert meanings(entries)["389"] == ("flagged",)
    assert (entries["4280"].comment, entries["4280"].extra) == ("=seen", (("Ward", "B"),))


def test_an_unknown_cui_is_reported_and_not_used(remap, path, caplog):
    remap(ZEROS_KEPT)
    edit(path, {"4280": {"cui": "CL404"}})
    remap(ZEROS_KEPT)
    entry = remap(ZEROS_KEPT)["4280"]
    assert (entry.status, entry.flags, entry.targets) == ("flagged", ("stale decision",), ())
    assert "CL404" in caplog.text
    assert "CL404" in entry.comment


def test_a_chosen_code_outlives_a_change_of_mirror(remap, path, made_up, caplog):
    remap(["389", "4280"])
    edit(path, {"389": {"code": "389"}})
    remap(["389", "4280"])
    assert remap(["389", "4280"], db=made_up)["389"].targets[0][1:3] == ("389", "CL2")
    assert "The code is used" in caplog.text


def test_a_decision_waits_for_its_value_and_does_not_pass_to_another(remap, path):
    remap(ZEROS_LOST)
    edit(path, {"389": {"status": "rejected"}})
    entries = remap(ZEROS_KEPT)
    assert (entries["0389"].status, entries["389"].cells) == ("mapped", 0)
    assert remap(ZEROS_LOST)["389"].status == "rejected"


def test_a_file_made_by_hand_serves(sample, path):
    path.write_text("Value;Code\n389;38,9\n4111;411.1\n")
    entries = mapped(sample, ZEROS_LOST, earlier=read_mapping(path))
    assert [codes(entries[value].targets) for value in ("389", "4111")] == [["038.9"], ["411.1"]]
    assert (entries["42"].status, entries["4280"].status) == ("flagged", "mapped")


def test_groups_keep_their_own_decisions_and_a_renamed_one_is_found(sample, path):
    table = pd.DataFrame({"dx": ["389", "42"], "cause": ["389", "4111"]})
    map_codes(table, codes=["dx", "cause"], db=sample, output=path)
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    rows.loc[rows.value == "389", "code"] = ["038.9", "389"]
    rows.to_csv(path, index=False)
    map_codes(table, codes="dx", db=sample, output=path)
    earlier = read_mapping(path)
    assert codes(mapped(sample, ["389"], earlier=earlier)["389"].targets) == ["038.9"]
    renamed = mapped(sample, ["389", "4111"], earlier=earlier, name="other")
    assert codes(renamed["389"].targets) == ["389"]


def test_part_of_a_table_is_read_as_the_whole_was(remap, sample, path):
    remap([*ZEROS_KEPT, "4111"])
    assert mapped(sample, ["4111"], earlier=read_mapping(path))["4111"].status == "mapped"


def test_a_decision_is_offered_in_another_study_after_a_reload(
    remap, path, made_up, made_up_release
):
    remap(["odd", "428.0"], db=made_up)
    edit(path, {"odd": {"code": "038.9"}})
    remap(["odd", "428.0"], db=made_up)
    load(made_up_release, db=made_up)
    entry = mapped(made_up, ["ODD"])["ODD"]
    assert (entry.status, entry.flags, entry.targets) == ("flagged", ("decided elsewhere",), ())
    assert codes(entry.candidates) == ["038.9"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,sex\n1,f\n", "not a mapping"),
        ("value,code,status\n389,389,fine\n", "has the status 'fine'"),
        ("value,code,status\n389,,approved\n", "no code or cui"),
        ("value,code,record\n389,389,oops\n", "damaged"),
        ('value,code,record\n389,389,"[9,""389"",""mapped"",[]]"\n', "newer ontokit"),
        ("value,code\n389,389\n389,038.9\n", "two rows"),
    ],
)
def test_a_faulty_file_is_named_and_left_alone(remap, path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        remap(ZEROS_LOST)
    assert path.read_text() == text
