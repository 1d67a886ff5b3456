import subprocess
import sys

import pytest

from learner.errors import InputError
from ontokit.mirror import info, load, open_mirror
from tests.mirror.releases import atom, contents, link, write_release


def test_both_databases_hold_the_same_rows(meta, db, clean):
    load(meta, db=db)
    assert contents(db) == clean
    assert [row.rank for row in clean["mrrank"]] == [10, 20]
    assert clean["mrcui"] == [("CL8", "2020AA", "SY", "CL2"), ("CL9", "2020AA", "DEL", "")]


def test_only_hierarchical_links_of_kept_sources_are_copied(clean):
    kept = [(row.cui1, row.rel) for row in clean["mrrel"]]
    assert kept == [("CL1", "CHD"), ("CL1", "PAR"), ("CL2", "PAR"), ("CL4", "RQ")]


def test_broader_links_and_other_languages_are_opt_in(meta, db):
    sources = load(meta, broader=True, languages="all", db=db).sources
    assert (sources["ZOO"].links, sources["ZOOSPA"].links) == (4, 1)


def test_roots_come_with_any_choice_of_sources(meta, db):
    assert list(load(meta, sources=["zoo"], db=db).sources) == ["ZOO"]
    assert {row.sab for row in contents(db)["mrconso"]} == {"SRC", "ZOO"}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"sources": "ZOO,FARN"}, "no source FARN.*FARM"),
        ({"sources": "ZOO,ZOOSPA"}, "ZOOSPA has no names in ENG"),
        ({"languages": "English"}, "no names in ENGLISH"),
    ],
)
def test_a_choice_that_finds_nothing_is_refused(meta, tmp_path, choice, message):
    with pytest.raises(InputError, match=message):
        load(meta, db=tmp_path / "m.sqlite", **choice)


def test_loading_again_changes_only_the_stamp(meta, db, clean):
    load(meta, db=db)
    stamp = open_mirror(db).stamp
    load(meta, sources="FARM", db=db)
    assert contents(db) == clean
    assert open_mirror(db).stamp != stamp


def test_a_load_replaces_its_own_sources_and_leaves_the_others(meta, db, tmp_path, caplog):
    load(meta, db=db)
    newer = write_release(tmp_path / "newer", MRCONSO=[atom("CL6", "Hen", "FARM")], MRREL=[])
    sources = load(newer, release="2032AA", db=db).sources
    assert [(s.release, s.atoms, s.links) for s in sources.values()] == [
        ("2032AA", 1, 0),
        ("2031AB", 3, 3),
    ]
    assert [row.str for row in contents(db)["mrconso"] if row.sab == "FARM"] == ["Hen"]
    assert "mixes the releases 2031AB, 2032AA" in caplog.text


def test_a_source_that_brings_only_links_keeps_its_atoms(meta, db, tmp_path):
    load(meta, db=db)
    rows = {"MRCONSO": [atom("CL6", "Hen", "FARM")], "MRREL": [link("CL3", "PAR", "CL1")]}
    zoo = load(write_release(tmp_path / "newer", **rows), db=db).sources["ZOO"]
    assert (zoo.atoms, zoo.links) == (3, 1)
    assert sum(row.sab == "ZOO" for row in contents(db)["mrconso"]) == 3


def test_stand_ins_never_mix_with_real_cuis(meta, db, clean):
    load("sample", sources="CCS", db=db)
    assert open_mirror(db).is_sample
    load(meta, db=db)
    assert not open_mirror(db).is_sample
    with pytest.raises(InputError, match="cannot mix"):
        load("sample", sources="ICD9CM", db=db)
    assert contents(db) == clean


def test_a_bad_last_file_changes_nothing(meta, db, clean, tmp_path):
    load(meta, db=db)
    bad = write_release(tmp_path / "bad", MRCONSO=[atom("CL6", "Hen")], MRCUI=["short|"])
    with pytest.raises(InputError, match=r"MRCUI\.RRF, line 1"):
        load(bad, db=db)
    assert contents(db) == clean


# A real load that stops with its rows written and not yet committed.
STALLED_LOAD = """
import sys
from ontokit.mirror import load
from ontokit.mirror.loaders import writing

def stall(connection):
    print("written", flush=True)
    sys.stdin.read()

writing._analyze = stall
load(sys.argv[1], db=sys.argv[2])
"""


def test_a_killed_load_leaves_the_mirror_whole_and_usable(meta, db, clean, tmp_path):
    load(meta, db=db)
    before = info(db)
    many = [atom(f"CL{n}", f"Beast number {n}") for n in range(40_000)]  # past SQLite's cache
    big = write_release(tmp_path / "big", MRCONSO=many)
    command = [sys.executable, "-c", STALLED_LOAD, big, db]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"written"
            assert contents(db) == clean  # readers are not held up meanwhile
        finally:
            process.kill()
    assert (contents(db), info(db)) == (clean, before)
    assert load(big, db=db).sources["ZOO"].atoms == 40_000


def test_load_and_info_print_the_release_and_counts(cli, meta):
    loaded = cli("load", meta, "--sources", "ZOO", "--broader", "--db", "m.sqlite").stdout
    assert loaded == cli("info", "--db", "m.sqlite").stdout
    sab, kind, release, _, *counts = loaded.splitlines()[-1].split()
    assert (sab, kind, release, counts) == ("ZOO", "umls", "2031AB", ["3", "4"])


def test_a_missing_source_makes_no_database(cli, tmp_path):
    assert "There is no nowhere" in cli("load", "nowhere", "--db", "m.sqlite", status=1).stderr
    assert not list(tmp_path.iterdir())
