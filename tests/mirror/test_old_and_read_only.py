import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import text

from learner.errors import InputError
from ontokit.hierarchy import ancestry, own_codes
from ontokit.mirror import info, load, open_mirror
from ontokit.mirror.codes import atoms_of_codes
from ontokit.mirror.loaders import writing
from tests.mirror.releases import atom, contents, write_release


@pytest.fixture
def old(tmp_path):
    """A mirror of the first release, with a made-up UMLS and a curator's decisions."""
    saved = Path(__file__).parents[1] / "saved/1/mirror.db.gz"
    (tmp_path / "mirror.sqlite").write_bytes(gzip.decompress(saved.read_bytes()))
    return tmp_path / "mirror.sqlite"


def revision(db):
    return open_mirror(db).rows(text("SELECT version_num FROM alembic_version"))[0][0]


def test_an_old_default_mirror_gains_the_new_sources_and_keeps_its_own(old, monkeypatch):
    monkeypatch.setenv("ONTOKIT_HOME", str(old.parent))
    before = info()
    assert {"CHARLSON", "ELIXHAUSER", "ICD10PCS"} < set(before.sources)
    tree = ancestry(open_mirror(), ["icd10pcs:0SRC0J9"], ["CCS"])
    assert {"ICD10PCS_0SRC", "ICD10PCS_0S", "CCS_SP152"} < tree.above("icd10pcs:0SRC0J9")
    assert own_codes(tree, "CCS_SP152") == "CCS procedure-152"
    after = info()
    assert (after.sources["ICD9CM"], after.decisions) == (
        before.sources["ICD9CM"],
        before.decisions,
    )
    assert revision(old) == "0002"


def test_any_other_old_mirror_is_left_as_it_is_and_says_how_to_get_more(old):
    mirror = open_mirror(old)
    assert "CHARLSON_chf" in ancestry(mirror, ["icd9cm:428.0"], ["CHARLSON"])
    with pytest.raises(InputError, match="Run: ontokit load sample --sources ICD10PCS --db"):
        ancestry(mirror, ["icd9cm:428.0"], ["ICD10PCS"])
    assert revision(old) == "0001"


def test_an_interrupted_first_load_leaves_no_mirror(meta, tmp_path, monkeypatch):
    def interrupt(connection):
        raise KeyboardInterrupt

    monkeypatch.setattr(writing, "_analyze", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load(meta, db=tmp_path / "new.sqlite")
    assert list(tmp_path.iterdir()) == [meta]


def test_a_download_that_a_browser_unpacked_is_not_called_damaged(meta, tmp_path, clean):
    (meta / "MRREL.RRF").rename(meta / "MRREL.RRF.gz")
    load(meta, db=tmp_path / "m.sqlite")
    assert contents(tmp_path / "m.sqlite") == clean


def test_a_snomed_synonym_does_not_give_its_code_a_second_concept(tmp_path):
    rows = [
        atom("CL1", "Ache", "SNOMEDCT_US", "1"),
        atom("CL2", "Pain", "SNOMEDCT_US", "1", tty="SY"),
    ]
    load(write_release(tmp_path / "META", MRCONSO=rows, MRREL=[]), db=tmp_path / "m.sqlite")
    found = atoms_of_codes(open_mirror(tmp_path / "m.sqlite"), "snomedct_us", ["1"])
    assert [each.cui for each in found] == ["CL1"]


# Root may write anywhere, so it reads as nobody, once a first look has imported what that needs.
READER = """
import os, sys
from ontokit.hierarchy import show
show("cow", db=sys.argv[1])
if os.getuid() == 0:
    os.setuid(65534)
print(show("animal", db=sys.argv[2]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_read_only_mirror_is_read_and_searched(meta, tmp_path):
    load(meta, db=tmp_path / "writable.sqlite")
    with tempfile.TemporaryDirectory() as folder:  # tmp_path is closed to other users
        path = Path(folder, "read only.sqlite")
        load(meta, db=path)
        path.chmod(0o444)
        path.parent.chmod(0o555)
        command = [sys.executable, "-c", READER, tmp_path / "writable.sqlite", path]
        result = subprocess.run(command, capture_output=True, text=True)
        path.parent.chmod(0o700)
    assert result.stdout.startswith("CL1  Animal"), result.stderr
