import pandas as pd
import pytest

from ontokit.dataset.build import build_dataset
from ontokit.dataset.roles import roles_of
from ontokit.dataset.spec import DataSpec


def first_listed(columns, **options):
    table = pd.DataFrame({name: ["4280", "4019"] for name in columns})
    groups = roles_of(table, None, [], DataSpec(**options)).groups
    return {attribute.name: attribute.first_of for attribute in groups if attribute.first_of}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["dx10", "dx2", "dx_adm"], {"dx2": "dx"}),
        (["ICD9_DGNS_CD_2", "ICD9_DGNS_CD_1"], {"ICD9_DGNS_CD_1": "ICD9_DGNS_CD"}),
        (["dx1", "dx_adm"], {}),
        (["dx_in1", "dx_in2", "dx_out1", "dx_out2"], {}),
    ],
)
def test_numbered_columns_give_their_first_as_an_attribute_too(columns, expected):
    assert first_listed(columns, codes="*") == expected


def test_a_first_column_that_the_user_made_structured_is_not_added_again():
    assert first_listed(["dx1", "dx2"], codes="dx*", structured="dx1") == {}


def test_the_first_listed_code_is_read_by_the_format_of_its_whole_group(sample):
    table = pd.DataFrame({"dx1": ["389", "-9", "4111"], "dx2": ["0389", "4280", "4019"]})
    dataset = build_dataset(table, [], DataSpec(codes="dx*", db=sample))
    first = dataset.examples.sets("dx1")
    assert [first.of_row(row) for row in range(3)] == [["icd9cm:389"], [], ["icd9cm:411.1"]]
    assert {entry.group for entry in dataset.mapping.entries} == {"dx"}


def test_numbered_columns_named_one_by_one_get_a_warning(caplog):
    first_listed(["dx1", "dx2"], codes="dx1,dx2")
    assert not caplog.text
    first_listed(["dx1", "dx2"], codes=["dx1", "dx2"])
    assert "2 separate sets" in caplog.text
