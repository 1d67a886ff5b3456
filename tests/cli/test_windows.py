"""What Windows does to arguments and streams, as far as it can be shown elsewhere."""

import os
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest

from ontokit.cli import main


def test_a_pattern_is_not_matched_against_file_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dx.csv").write_text("dx1\n428.0\n")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["ontokit", "map", "dx.csv", "--codes", "dx*"])
    with pytest.raises(SystemExit) as ended:
        main(prog_name="ontokit")
    assert ended.value.code == 0, capsys.readouterr().err


def test_redirected_output_is_utf8(tmp_path):
    command = [sys.executable, "-c", "from ontokit.cli import main; main()", "explore", "≥65"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "≥65".encode() in subprocess.run(command, capture_output=True, env=environment).stderr
