import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.mapping import map_codes, write_sssom
from tests.mapping.columns import edit


def test_the_sssom_package_accepts_the_export(made_up, tmp_path):
    from sssom.parsers import parse_sssom_table
    from sssom.validators import validate

    table = pd.DataFrame({"dx": ["0389", "5997", "#x"], "said": ["Septicemia/Heart failure"] * 3})
    options = {"codes": ["dx", "said:text"], "db": made_up, "output": tmp_path / "mapping.csv"}
    map_codes(table, **options)
    edit(tmp_path / "mapping.csv", {"#x": {"status": "rejected", "comment": '=a\t"b"\nc'}})
    write_sssom(map_codes(table, **options), tmp_path / "out.tsv")

    parsed = parse_sssom_table(tmp_path / "out.tsv")
    validate(parsed)
    assert set(zip(parsed.df.subject_id, parsed.df.object_id, strict=True)) == {
        ("ICD9CM:038.9", "UMLS:CL1"),
        ("value:icd9cm/%23x", "sssom:NoTermFound"),
        ("value:text/Septicemia%2FHeart%20failure", "UMLS:CL1"),
        ("value:text/Septicemia%2FHeart%20failure", "UMLS:CL3"),
    }
    assert "ICD9CM 2031AB" in parsed.metadata["mapping_set_description"]


def test_stand_ins_are_not_passed_off_as_cuis_nor_unchecked_edits_exported(sample, tmp_path):
    map_codes(pd.DataFrame({"dx": ["428.0"]}), db=sample, output=tmp_path / "mapping.csv")
    write_sssom(tmp_path / "mapping.csv", tmp_path / "out.tsv")
    assert "\tlocal:" in (tmp_path / "out.tsv").read_text()
    edit(tmp_path / "mapping.csv", {"428.0": {"cui": "CL404"}})
    with pytest.raises(InputError, match="not been checked"):
        write_sssom(tmp_path / "mapping.csv", tmp_path / "out.tsv")
