"""A range means the same in --rules, --where, --exclude and a cohort's `has`."""

import pandas as pd
import pytest

import ontokit
from ontokit.dataset.build import build_dataset
from ontokit.dataset.conditions import rows_meeting
from ontokit.dataset.spec import DataSpec
from ontokit.events.concepts import _nodes_under
from ontokit.hierarchy.codes import code_ranges

TENTH = "C43.9 C4A.9 C44.91 C50.911 C7A.8 C7B.8 C78.00 C91.10 D3A.8 D38.0 I50 I50.1 I50.9 I63.9"
NINTH = "038.9 041.11 410.71 412 414.01 E849.0 E880.9 V58.61"
CASES = [
    ("icd10cm", TENTH, "C77-C80", "C78.00"),
    ("icd10cm", TENTH, "c45 \N{EN DASH} c58", "C50.911"),
    ("icd10cm", TENTH, "C43-C44", "C43.9 C4A.9 C44.91"),
    ("icd10cm", TENTH, "C70-C97", "C7A.8 C7B.8 C78.00 C91.10"),
    ("icd10cm", TENTH, "D38-D49", "D38.0"),
    ("icd10cm", TENTH, "I60-I64", "I63.9"),
    ("icd10cm", TENTH, "I48-I50.2", "I50.1"),
    ("prefix", TENTH, "C77-C80", "C78.00"),
    ("prefix", TENTH, "C40-C75", "C43.9 C4A.9 C44.91 C50.911"),
    ("icd9cm", NINTH, "411-413", "412"),
    ("icd9cm", NINTH, "38.0-41.2", "038.9 041.11"),
    ("icd9cm", NINTH, "E840-E850", "E849.0"),
    ("plain", "99201 99213 992130 995", "99201-99215", "99201 99213"),
]


@pytest.mark.parametrize(("system", "codes", "text", "inside"), CASES)
def test_a_range_follows_the_tabular_list(sample, system, codes, text, inside):
    table, spec = pd.DataFrame({"dx": codes.split()}), DataSpec(codes=f"dx:{system}")
    assert " ".join(table["dx"][rows_meeting(f"dx has {text}", table, spec)]) == inside
    spec = DataSpec(codes=f"dx:{system}", exclude=text)
    sets = build_dataset(table, (), spec, whole=False).examples.sets("dx")
    assert " ".join(table["dx"][sets.sizes == 0]) == inside
    nodes = {
        f"{system}:{c.replace('.', '') if system == 'prefix' else c}": c for c in codes.split()
    }
    assert {nodes[node] for node in _nodes_under(sample, text, set(nodes))} == set(inside.split())


@pytest.mark.parametrize(("text", "cause"), [("I64-I60", "is empty"), ("410-413", "names no code")])
def test_a_range_that_can_hold_nothing_is_refused(sample, text, cause):
    table = pd.DataFrame({"dx": TENTH.split()})
    with pytest.raises(ontokit.InputError, match=cause):
        rows_meeting(f"dx has {text}", table, DataSpec(codes="dx:icd10cm"))


def test_a_groups_codes_are_written_as_ranges():
    every = [
        "001",
        "001.0",
        "001.1",
        "002",
        "002.0",
        "002.1",
        "002.2",
        "003",
        "003.0",
        "004",
        "005",
        "001-005.99",
    ]
    members = [f"icd9cm:{code}" for code in every if code not in ("002.0", "004")]
    assert code_ranges(members, "icd9cm", every) == ["001", "002.1-003", "005"]
