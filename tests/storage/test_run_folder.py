import pytest

import ontokit
from ontokit.mapping import read_mapping
from ontokit.storage.run_folder import write_run
from tests.mapping.columns import edit
from tests.stays import DESIGN, stays


def decided(path):
    return {entry.value for entry in read_mapping(path).entries if entry.is_curated}


def test_learning_again_loses_no_decision_and_leaves_no_stale_file(tmp_path):
    table, folder = stays(300), tmp_path / "run"
    for value in ("junk", "trash"):
        table.loc[0, "dx1"] = value
        ontokit.learn(table, "died=yes", output=folder, **DESIGN)
        edit(folder / "mapping.csv", {value: {"status": "rejected"}})
        ontokit.learn(table, "died=yes", output=folder, **DESIGN)
        assert value in decided(folder / "mapping.csv")
        ontokit.learn(table, "died=yes", output=folder, ignore="dx*", id="patient")
    assert decided(folder / "mapping.previous.csv") == {"junk"}
    assert decided(folder / "mapping.previous.2.csv") == {"trash"}
    rest = {path.name for path in folder.iterdir() if "previous" not in path.name}
    assert rest == {"model.json", "metrics.json", "rules.txt", "report.html", "training.hashes"}


def test_a_run_is_not_written_over_its_own_input(tmp_path):
    (tmp_path / "rules.txt").write_text("age >= 70\n")
    with pytest.raises(ontokit.InputError, match=r"rules\.txt would be written over"):
        ontokit.learn(stays(), "died=yes", rules=tmp_path / "rules.txt", output=tmp_path)
    assert (tmp_path / "rules.txt").read_text() == "age >= 70\n"


def test_a_group_that_is_met_through_its_own_code_alone_lists_no_members(cli, tmp_path):
    rows = ["518.5,yes", "428.0,yes", "428.22,yes", "401.9,no", "250.00,no"] * 20
    (tmp_path / "data.csv").write_text("\n".join(["dx,died", *rows]))
    (tmp_path / "rules.txt").write_text("dx has 518.5\ndx has 428")
    flags = "--target", "died=yes", "--codes", "dx", "--rules", "rules.txt"
    text = cli("learn", "data.csv", *flags, "--verbose").stdout
    assert "In Heart failure (428)" in text
    assert "In Pulmonary" not in text


def test_masking_a_folder_moves_earlier_mappings_and_names_other_files(tmp_path, caplog):
    for name in ("mapping.csv", "mapping.previous.csv", "held.csv"):
        (tmp_path / name).write_text(name)
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "mapping.previous.csv").write_text("oldest")
    run = ontokit.learn(stays(300), "died=yes", holdout=0, min_cell=11, **DESIGN)
    write_run(run, tmp_path)
    outside = {path.name for path in tmp_path.iterdir()}
    assert outside == {"private", "metrics.json", "rules.txt", "report.html", "held.csv"}
    kept = {path.read_text() for path in tmp_path.glob("private/mapping.previous*")}
    assert kept == {"oldest", "mapping.csv", "mapping.previous.csv"}
    assert "also holds held.csv, which" in caplog.text


def test_held_out_rows_are_not_saved_among_what_may_be_sent(tmp_path):
    with pytest.raises(ontokit.InputError, match="would hold patients' rows"):
        ontokit.learn(
            stays(), "died=yes", min_cell=11, output=tmp_path, save_held_out=tmp_path / "held.csv"
        )
