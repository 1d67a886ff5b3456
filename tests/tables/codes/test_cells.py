import json
from dataclasses import asdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from learner.errors import InputError
from ontokit.tables import CodeGroup, find_group, gather, read_table
from ontokit.tables.codes import cells
from ontokit.tables.values import TEXT


def rows_of(found, matrix=None):
    dense = (found.present if matrix is None else matrix).toarray()
    return [[value for value, held in zip(found.values, row, strict=True) if held] for row in dense]


def texts_of(found, matrix=None):
    return [[text for _, text in row] for row in rows_of(found, matrix)]


@given(
    st.lists(
        st.lists(st.sampled_from(["486", " 486", "042", "?", "", None]), min_size=3, max_size=3)
    ),
    st.sampled_from([TEXT, object, "category"]),
    st.integers(1, 20),
)
def test_wide_columns_give_each_row_a_set(rows, dtype, block):
    table = pd.DataFrame(rows, columns=["dx1", "dx2", "dx3"]).astype(dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "_BLOCK_CELLS", block)
        found = gather(find_group("dx*", table), table)
    expected = [sorted({cell.strip() for cell in row if cell} - {"?"}) for row in rows]
    assert texts_of(found) == expected
    assert [text for _, text in found.values] == sorted({t for row in expected for t in row})
    assert list(found.counts) == [sum(text in row for row in expected) for _, text in found.values]


@pytest.mark.parametrize(
    ("system", "column", "expected"),
    [
        ("icd9cm", ["4280; 25000;", "486"], [["25000", "4280"], ["486"]]),
        ("icd9cm", ["4280|4280|N/A"], [["4280"]]),
        ("icd9cm", ["428,250", "428.0, V45.81"], [["250", "428"], ["428.0", "V45.81"]]),
        ("icd9cm", ["428.0 250.00", "486"], [["250.00", "428.0"], ["486"]]),
        ("icd9cm", ["['4280', '486']", "['042']", "[]"], [["4280", "486"], ["042"], []]),
        ("icd9cm", ["['042']", "[]"], [["042"], []]),
        ("icd9cm", ["428,0", "250,01", "E814,0"], [["428,0"], ["250,01"], ["E814,0"]]),
        ("icd9cm", ["428,0; 250,01"], [["250,01", "428,0"]]),
        ("icd9cm", ["428,0, 250,01", "038,9"], [["250,01", "428,0"], ["038,9"]]),
        ("icd9cm", ["428,0 250,01", "038,9", "008,8"], [["250,01", "428,0"], ["038,9"], ["008,8"]]),
        ("icd9cm", ["428 0", "428.0 Heart failure"], [["428 0"], ["428.0 Heart failure"]]),
        ("icd9cm", ["250 00", "V45 81"], [["250 00"], ["V45 81"]]),
        ("icd10cm", ["E11,9", "S72,001A"], [["E11,9"], ["S72,001A"]]),
        ("icd10cm", ["I10,E119"], [["E119", "I10"]]),
        ("text", ["Failure, heart", "Asthma/COPD"], [["Failure, heart"], ["Asthma/COPD"]]),
        ("text", ["Failure, heart; Gout"], [["Failure, heart", "Gout"]]),
    ],
)
def test_cells_are_split_only_between_codes(system, column, expected):
    table = pd.DataFrame({"dx": column})
    assert texts_of(gather(find_group(f"dx:{system}", table), table)) == expected


def test_a_saved_group_reads_one_row_as_it_read_them_all():
    group = find_group("dx", pd.DataFrame({"dx": ["428,250", "4019,486", "250,42"]}))
    saved = TypeAdapter(CodeGroup).validate_json(json.dumps(asdict(group)))
    assert saved == group
    assert texts_of(gather(saved, pd.DataFrame({"DX": ["250,42"]}))) == [["250", "42"]]


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (["dx01", "dx02", "dx15"], "dx"),
        (["diag_1", "diag_2"], "diag"),
        (["dx1", "dx_adm"], "dx"),
        (["icd9_dx1", "icd9_dx2"], "icd9_dx"),
        (["primary", "prior"], "codes"),
        (["icd_code"], "icd_code"),
    ],
)
def test_a_group_is_named_for_what_its_columns_share(columns, name):
    assert find_group("*", pd.DataFrame(dict.fromkeys(columns, ("486",)))).name == name


STAYS = pd.DataFrame({"stay": [1, 2, 3, 1, None]})
LONG = pd.DataFrame(
    [
        ("1", "E871", "9"),
        ("2.0", "E871", "ICD-10"),
        ("1", "486", "icd9cm"),
        ("8", "042", "9"),
        ("", "042", "9"),
    ],
    columns=["stay", "code", "version"],
)


def test_a_long_table_is_joined_and_each_row_keeps_its_system(caplog):
    group = find_group("code", STAYS, long=LONG, key="stay", system_column="version")
    found = gather(group, STAYS, LONG)
    first = [("icd9cm", "486"), ("icd9cm", "E871")]
    assert rows_of(found) == [first, [("icd10cm", "E871")], [], first, []]
    assert list(found.counts) == [1, 2, 2]
    assert "2 of 5 rows have a stay that the long table lacks" in caplog.text
    assert "2 of 5 rows of the long table" in caplog.text


def test_a_system_column_in_a_wide_table_keeps_procedures_apart():
    table = pd.DataFrame({"pc": ["4019", "0DTJ4ZZ", ""], "era": [9, 10, None]})
    found = gather(find_group("pc:icd9proc", table, system_column="era"), table)
    assert rows_of(found) == [[("icd9proc", "4019")], [("icd10pcs", "0DTJ4ZZ")], []]


@pytest.mark.parametrize("version", ["11", ""])
def test_a_row_with_no_known_system_is_never_guessed(version):
    table = pd.DataFrame({"dx": ["486", "E871"], "era": ["9", version]})
    with pytest.raises(InputError, match=f"'{version}' in era"):
        gather(find_group("dx", table, system_column="era"), table)


def test_a_join_needs_a_key_that_matches_and_the_long_table():
    with pytest.raises(InputError, match="--key"):
        find_group("code", STAYS, long=LONG)
    with pytest.raises(InputError, match="No stay of the data"):
        find_group("code", pd.DataFrame({"stay": ["77"]}), long=LONG, key="stay")
    with pytest.raises(InputError, match=r"stay 001, and the long table 1. One file has held"):
        find_group("code", pd.DataFrame({"stay": ["001", "2"]}), long=LONG, key="stay")
    with pytest.raises(InputError, match="--long"):
        gather(find_group("code", STAYS, long=LONG, key="stay"), STAYS)


def test_yes_no_columns_give_their_names_and_unknown_is_not_no():
    table = pd.DataFrame(
        {"Stroke": ["Yes", "no", "unknown"], "Asthma": [1, None, 0], "Gout": [False] * 3}
    )
    group = find_group("*:text", table)
    found = gather(group, table)
    assert (group.shape, group.name) == ("ticks", "conditions")
    assert texts_of(found) == [["Asthma", "Stroke"], [], []]
    assert texts_of(found, found.unsure) == [[], ["Asthma"], ["Stroke"]]
    assert list(found.counts) == [1, 0, 1]


@pytest.mark.parametrize(
    ("spec", "columns", "message"),
    [
        ("*:text", {"Stroke": ["yes", "no"], "Gout": ["yes", "maybe"]}, "'Gout' holds 'maybe'"),
        ("*:text", {"Stroke": ["1", "2"]}, "'Stroke' holds '2'"),
        ("*", {"Stroke": ["1", "0"]}, "Add :text"),
        ("*", {"428.0": ["486"]}, "looks like a code"),
    ],
)
def test_a_doubtful_shape_is_refused(spec, columns, message):
    with pytest.raises(InputError, match=message):
        find_group(spec, pd.DataFrame(columns))


def test_the_mimic_demo_keeps_every_diagnosis(shared):
    stays = read_table(shared / "data/mimic4_demo_admissions.csv")
    long = read_table(shared / "data/mimic4_demo_diagnoses_icd.csv")
    group = find_group("icd_code", stays, long=long, key="hadm_id", system_column="icd_version")
    rows = zip(stays["hadm_id"], rows_of(gather(group, stays, long)), strict=True)
    assert {(stay, *value) for stay, values in rows for value in values} == {
        (row.hadm_id, f"icd{row.icd_version}cm", row.icd_code) for row in long.itertuples()
    }


@pytest.mark.parametrize(
    "cells",
    [["||J441 ,F171 ||I509", "||K219"], ["J441;F171|I509", "K219"], ["J441,F171;I509", "K219,-9"]],
)
def test_a_column_may_have_two_separators(cells):
    table = pd.DataFrame({"dx": cells})
    found = gather(find_group("dx:icd10cm", table), table)
    assert [text for _, text in found.values] == ["F171", "I509", "J441", "K219"]


def test_zero_in_a_system_column_is_icd10():
    table = pd.DataFrame({"dx": ["E871", "E871"], "version": [0.0, 9.0]})
    found = gather(find_group("dx", table, system_column="version"), table)
    assert found.values == [("icd10cm", "E871"), ("icd9cm", "E871")]
    assert found.present.toarray().tolist() == [[True, False], [False, True]]
