import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.mapping import map_codes
from ontokit.mirror.codes import valid_codes
from tests.mapping.columns import ZEROS_KEPT, ZEROS_LOST, codes, mapped


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("icd9cm", {code: code for code in ["428.0", "250.00", "250.0", "042", "E030", "518.5"]}),
        ("icd9cm", {"01882": "018.82", "1882": "188.2", "E8140": "E814.0", "E871": "E871"}),
        ("icd9cm", {"v4581": "V45.81", "486-": "486", "0389-": "038.9", '="0389"': "038.9"}),
        ("icd9cm", {"428.0": "428.0", "8.45": "008.45", "38": "038", "250.6": "250.6"}),
        ("icd9cm", {"4280.0": "428.0", "25000.0": "250.00", "486.0": "486", "V4581": "V45.81"}),
        ("icd9cm", {"428.0": "428.0", "401.9": "401.9", "486.0": "486", "250.01": "250.01"}),
        ("icd9cm", {"428,0": "428.0", "250,01": "250.01"}),
        ("icd9cm", {"428": "428", "250": "250", "401.9": "401.9", "389": "389"}),
        ("icd9cm", {"04019": "401.9", "00486": "486", "25000": "250.00"}),
        ("icd9cm", {"E849": "E849-E849.9", "E849.0": "E849.0"}),
        ("icd9proc", {"0744": "07.44", "744": "74.4", "4019": "40.19"}),
        ("icd9proc", {"7.44": "07.44", "0.66": "00.66", "38.93": "38.93"}),
        ("icd10cm", {"E119": "E11.9", "E871": "E87.1", "i10": "I10", "S72001A": "S72.001A"}),
    ],
)
def test_a_column_that_shows_how_it_was_written_is_repaired(sample, system, expected):
    entries = mapped(sample, list(expected), system)
    found = {value: (e.status, *codes(e.targets)) for value, e in entries.items()}
    assert found == {value: ("mapped", code) for value, code in expected.items()}


@pytest.mark.parametrize(
    ("column", "value", "flag", "proposal", "candidates"),
    [
        (ZEROS_LOST, "42", "several readings", [], {"042", "004.2"}),
        (ZEROS_LOST, "389", "several readings", ["038.9"], {"038.9", "389"}),
        (ZEROS_LOST, "4111", "several readings", [], {"041.11", "411.1"}),
        (["4280", "4019"], "4111", "several readings", ["411.1"], {"041.11", "411.1"}),
        (["4280.0", "4019.0"], "389.0", "several readings", ["038.9"], {"038.9", "389"}),
        (["04019", "00486"], "04111", "several readings", [], {"041.11", "411.1"}),
        (["428.0"], "E81.40", "misplaced dot", ["E814.0"], {"E814.0"}),
        (["428.0"], "428.7", "no such code", ["428"], {"428"}),
        (["428.0"], "250.xx", "no such code", ["250"], {"250"}),
        (["428.0"], "401.90", "no such code", ["401.9"], {"401.9"}),
        (["428.0"], "I10", "another system", ["I10"], {"I10"}),
        (["428.0"], "38.93", "no such code", [], {"038.9", "38.93"}),
        (["428.0"], "4O1.1", "mistyped", ["401.1"], {"401.1"}),
        (["428.0"], "ICD-9 493.90 asthma", "code within text", ["493.90"], {"493.90"}),
        (["I10", "J189", "4280"], "E871", "another system", [], {"E871", "E87.1"}),
        (["I10", "J189", "E119"], "E871", "another system", ["E87.1"], {"E871", "E87.1"}),
        (["3893", "8154", "9904", "3722"], "4019", "another system", ["40.19"], {"40.19", "401.9"}),
    ],
)
def test_a_doubtful_value_is_flagged(sample, column, value, flag, proposal, candidates):
    entry = mapped(sample, [*column, value])[value]
    assert (entry.status, entry.flags[0]) == ("flagged", flag)
    assert (codes(entry.targets), set(codes(entry.candidates))) == (proposal, candidates)


def test_one_column_of_many_that_lost_its_zeros_is_noticed(sample):
    intact = [code.replace(".", "") for code in valid_codes(sample, "icd9cm") if code[5:].isdigit()]
    intact = [code for code in intact if code.isdigit()]
    assert mapped(sample, [*intact, "389"])["389"].status == "mapped"
    assert mapped(sample, [*intact, "389", "42", "4112"])["389"].status == "flagged"


def test_procedures_that_lost_their_zeros_are_flagged(sample):
    entries = mapped(sample, ["66", "331", "45", "3893", "9", "744"], "icd9proc")
    assert set(codes(entries["744"].candidates)) == {"74.4", "07.44"}
    assert entries["3893"].status == "mapped"


@pytest.mark.parametrize("value", ["8-Nov", "2020-08-11", "08.11.2020"])
def test_what_a_spreadsheet_made_a_date_or_number_is_not_read(sample, value):
    entry = mapped(sample, ["428.0", value])[value]
    assert (entry.status, entry.flags) == ("unmapped", ("date or number",))


def test_placeholders_get_no_row_and_nonsense_is_kept(sample):
    entries = mapped(sample, [*ZEROS_KEPT, "?", "NA", "", "=1+1", "it's 100%"])
    assert len(entries) == len(ZEROS_KEPT) + 2
    assert entries["=1+1"].status == entries["it's 100%"].status == "unmapped"


DAMAGE = {
    "dotted": lambda code: code,
    "dotless": lambda code: code.replace(".", ""),
    "integers": lambda code: code.replace(".", "").lstrip("0"),
    "floats": lambda code: code.replace(".", "").lstrip("0") + ".0" * code[0].isdigit(),
    "dotted numbers": lambda code: f"{float(code):g}" if code[0].isdigit() else code,
    "filled": lambda code: code.replace(".", "").zfill(4 + (code[2] != ".")),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("system", ["icd9cm", "icd9proc"])
def test_no_damage_makes_a_code_another(sample, system, damage):
    every = sorted(code for code in valid_codes(sample, system) if "-" not in code and code[2:])
    written = [(code, DAMAGE[damage](code)) for code in every[::7] if code.strip("0.")]
    written = [(code, value) for code, value in written if code[0].isdigit() or damage != "filled"]
    entries = mapped(sample, [value for _, value in written], system)
    for code, value in written:
        entry = entries[value]
        if entry.status == "mapped":
            found = entry.targets[0].code
            assert found == code or (damage == "dotted numbers" and code.startswith(found))
        else:
            assert code in codes(entry.candidates)
    assert sum(entry.status == "mapped" for entry in entries.values()) > 0.75 * len(entries)


def test_the_oddities_of_a_release_are_flagged_with_the_code_proposed(made_up):
    entries = mapped(made_up, ["428.0", "401.9", "599.7", "E887", "042"])
    assert {value: entry.flags for value, entry in entries.items()} == {
        "428.0": (),
        "042": (),
        "401.9": ("several CUIs",),
        "599.7": ("obsolete",),
        "E887": ("CUI shared with a wide group",),
    }
    assert all(codes(entry.targets) == [value] for value, entry in entries.items())
    assert [target.cui for target in entries["401.9"].candidates] == ["CL5", "CL6"]


def test_icd10_is_recognised_by_its_shape_where_it_is_not_loaded(made_up):
    entries = mapped(made_up, ["I10", "J189", "E887"])
    assert {(entry.status, entry.flags) for entry in entries.values()} == {
        ("flagged", ("another system",))
    }


def test_retired_cuis_are_flagged_and_only_a_merge_is_proposed(made_up):
    entries = mapped(made_up, ["cl1", "CL8", "CL9", "CL20", "CL999"], "cui")
    assert {v: (e.status, e.flags, [t.cui for t in e.targets]) for v, e in entries.items()} == {
        "cl1": ("mapped", ("tidied",), ["CL1"]),
        "CL8": ("flagged", ("retired",), ["CL3"]),
        "CL20": ("flagged", ("retired",), []),
        "CL9": ("unmapped", ("retired",), []),
        "CL999": ("unmapped", ("not found",), []),
    }


def test_any_loaded_source_is_a_system(made_up):
    entries = mapped(made_up, ["12345.0", "AB-1"], "zoo")
    assert [entry.targets[0].cui for entry in entries.values()] == ["CL12", "CL13"]
    with pytest.raises(InputError, match="no system 'msh'"):
        mapped(made_up, ["D001"], "msh")


def test_input_past_a_limit_is_refused(sample):
    with pytest.raises(InputError, match="1,001 characters"):
        mapped(sample, ["4280", "x" * 1001])
    with pytest.raises(InputError, match="20,001 distinct values"):
        mapped(sample, [f"name {n}" for n in range(20_001)], "text")


def test_every_shared_case_holds(shared, sample):
    cases = pd.read_csv(shared / "cases/codes.csv", dtype=str, keep_default_na=False)
    for _, case in cases.groupby("case"):
        entries = mapped(sample, list(case.value), case.system.iloc[0])
        for row in case.itertuples():
            entry = entries.get(row.value.strip())
            assert (entry.status if entry else "absent") == row.status, row
            assert not row.code or codes(entry.targets) == [row.code], row


def _read_independently(system, value, dotted):
    value = value.rstrip("-")
    width = 2 if system == "icd9proc" else 4 if system == "icd9cm" and value[0] == "E" else 3
    head, _, tail = value.partition(".") if dotted else (value[:width], "", value[width:])
    return f"{head.zfill(width)}.{tail}".rstrip(".")


@pytest.mark.parametrize(
    ("file", "options", "dotted"),
    [
        ("nhds2010.csv.gz", {"codes": ["dx*", "pc*:icd9proc"]}, False),
        ("diabetes130.csv.gz", {"codes": "diag_*"}, True),
        ("mimic4_demo_diagnoses_icd.csv", {"system_column": "icd_version"}, False),
    ],
)
def test_no_code_of_a_real_file_is_misread(shared, sample, file, options, dotted):
    entries = map_codes(shared / "data" / file, db=sample, **options).entries
    assert len(entries) > 900
    for entry in entries:
        assert entry.status == "mapped" or entry.flags == ("obsolete",)
        expected = _read_independently(entry.system, entry.value, dotted)
        assert [(t.system, t.code.split("-")[0]) for t in entry.targets] == [
            (entry.system, expected)
        ]
