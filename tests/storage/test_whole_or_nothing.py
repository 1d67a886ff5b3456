"""A kill or a full disk leaves the old files or the new, and never some of each."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

import ontokit
from ontokit.files import run_file
from ontokit.storage.comparison_folder import write_comparison
from ontokit.storage.run_folder import saved_predictor, write_run
from tests.stays import DESIGN, stays


def contents(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {p: (folder / p).read_bytes() for p in paths if not p.parts[0].startswith(".")}


def left_by_kills(write, folder, monkeypatch):
    """Return a copy of the folder as it is before each rename or removal, which a kill leaves."""
    copies = []

    def watched(change):
        def changed(*paths, **options):
            if not any(Path(path).parent.name == "files" for path in paths):  # still being written
                copy = folder.with_name(f"killed{len(copies)}")
                copies.append(shutil.copytree(folder, copy, copy_function=os.link))
            return change(*paths, **options)

        return changed

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        write()
    return copies


def check_each_kill(old, new, copies, next_command):
    found = []
    for copy in copies:
        left = contents(copy).items()
        assert left <= old.items() or left <= new.items()
        next_command(copy)
        found.append([old, new].index(contents(copy)))
    assert found == sorted(found)
    assert {*found} == {0, 1}


def learned(seed, **options):
    return ontokit.learn(stays(200, seed), "died=yes", rules=["age >= 70"], holdout=0, **options)


@pytest.mark.parametrize(("before", "after"), [(1, 11), (11, 1)])
def test_a_kill_at_any_step_leaves_one_whole_run(tmp_path, monkeypatch, before, after):
    folder, run = tmp_path / "run", learned(1, min_cell=after, **DESIGN)
    learned(0, output=folder, min_cell=before, **DESIGN)
    old = contents(folder)
    copies = left_by_kills(lambda: write_run(run, folder), folder, monkeypatch)
    check_each_kill(old, contents(folder), copies, saved_predictor)
    assert (folder / "private").exists() == (after > 1)


def test_a_kill_at_any_step_leaves_one_whole_comparison(tmp_path, monkeypatch):
    folder, options = tmp_path / "run", {"method": "plain", "ignore": "dx*,patient", "repeats": 1}
    ontokit.compare(stays(200), "died=yes", output=folder, **options)
    old, other = contents(folder), ontokit.compare(stays(200, 1), "died=yes", **options)
    copies = left_by_kills(lambda: write_comparison(other, folder), folder, monkeypatch)
    check_each_kill(old, contents(folder), copies, lambda f: run_file(f, "comparison.json"))
    assert json.loads((folder / "comparison.json").read_text())["format"] == 1


@pytest.mark.parametrize("room", [0, 2])
def test_tables_on_a_full_disk_leave_the_earlier_ones_as_they_were(tmp_path, monkeypatch, room):
    old, new = (learned(seed, ignore="dx*,patient") for seed in (0, 1))
    ontokit.export(old, "tables", tmp_path / "t.csv")
    before, write, writes = contents(tmp_path), ontokit.exports.tables.write_table, iter(range(9))

    def until_full(table, path):
        if next(writes) == room:
            path.write_text("half a")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(table, path)

    monkeypatch.setattr("ontokit.exports.tables.write_table", until_full)
    with pytest.raises(OSError, match="No space"):
        ontokit.export(new, "tables", tmp_path / "t.csv")
    assert contents(tmp_path) == before
    assert len(before) == len([*tmp_path.iterdir()]) > room


def test_a_folder_in_the_place_of_a_file_stops_the_writing_before_it_starts(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(ontokit.InputError, match=r"report\.html is a folder"):
        learned(0, output=tmp_path, ignore="dx*,patient")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
