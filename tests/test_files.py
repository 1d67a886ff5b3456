import subprocess
import sys

import pytest

from learner.errors import InputError
from ontokit.files import check_output, scratch_folder, write_text, written_whole

MODEL = '{\n "format": 1,\n "method": "aq"}'


def python(code, **options):
    imports = "import os\nfrom ontokit.files import *\n"
    return subprocess.run([sys.executable, "-c", imports + code], check=False, **options)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data.csv", "run/mapping.csv", "run/predictions.csv", "parts/a.parquet"):
        write_text(name, "x")
    for name in ("run/model.json", "copy.json"):
        write_text(name, MODEL)
    (tmp_path / "link.csv").symlink_to("data.csv")
    (tmp_path / "twin.csv").hardlink_to("data.csv")
    return tmp_path


@pytest.mark.parametrize(
    "output",
    ["run/../data.csv", "link.csv", "twin.csv", "run/mapping.csv", "parts/a.parquet", "copy.json"],
)
def test_an_input_or_a_model_is_never_the_output(folder, output):
    with pytest.raises(InputError, match="Name another file"):
        check_output(output, None, ["data.csv", "parts"], "run")


def test_an_earlier_result_may_be_written_again(folder):
    check_output("run/predictions.csv", "run", "data.csv", "postgresql://host/db")
    write_text("run/predictions.csv", "new")
    assert (folder / "run/predictions.csv").read_text() == "new"


def test_standard_output_is_appended_to_and_not_replaced(tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("before\n")
    with log.open("a") as stream:
        python("write_text('/dev/stdout', 'table\\n')", stdout=stream)
        stream.write("after\n")
    assert log.read_text() == "before\ntable\nafter\n"


def test_the_next_run_removes_what_a_killed_one_left(tmp_path):
    python("with written_whole('a.csv') as p: p.write_text('half'); os._exit(9)", cwd=tmp_path)
    assert [path.name[:9] for path in tmp_path.iterdir()] == [".ontokit-"]
    write_text(tmp_path / "b.csv", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["b.csv"]


def test_it_leaves_the_files_of_a_run_that_is_still_going(tmp_path):
    with written_whole(tmp_path / "a.csv") as scratch:
        scratch.write_text("whole")
        with scratch_folder(tmp_path) as other:
            assert not any(other.iterdir())
    assert (tmp_path / "a.csv").read_text() == "whole"
