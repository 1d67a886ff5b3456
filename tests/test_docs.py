"""The manual stays true. Run this module to rewrite docs/commands.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import ontokit
from ontokit.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def command_reference():
    parts, seen = (
        ["# Command reference\n", "Results go to standard output; notes to standard error.\n"],
        {},
    )
    group = click.Context(main, info_name="ontokit")
    for name in main.list_commands(group):
        command = main.get_command(group, name)
        context = click.Context(command, info_name=name, parent=group)
        about, _, examples = command.help.partition("\b")
        usage = " ".join(["ontokit", name, *command.collect_usage_pieces(context)])
        lines = [usage, *filter(None, map(str.strip, examples.splitlines()))]
        parts += [f"## {name}\n", " ".join(about.split()) + "\n", *(f"    {x}" for x in lines), ""]
        options = [each for each in command.params if each.opts[0].startswith("-")]
        rows = [row for option in options if (row := option.get_help_record(context))]
        repeated = [row for row in rows if seen.get(row) == "learn" and name == "compare"]
        seen |= dict.fromkeys(rows, name)
        cells = [[cell.replace("|", r"\|") for cell in row] for row in rows if row not in repeated]
        parts += ["| Option | Meaning |", "|---|---|", *(f"| `{o}` | {m} |" for o, m in cells), ""]
        if repeated:
            parts.append("It also takes the columns, vocabulary and settings options of `learn`.\n")
    return "\n".join(parts)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == command_reference()


def test_every_public_name_is_in_the_python_reference():
    reference = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in ontokit.__all__ if f"ontokit.{name}" not in reference] == []


def test_the_tutorial_runs(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "".join(blocks("docs/tutorial.md", "sh"))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    (example,) = blocks("docs/tutorial.md", "python")
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path / "study", check=True)
    assert "SELECT" in (tmp_path / "study/model.sql").read_text(encoding="utf-8")


def test_the_example_project_runs(tmp_path):
    (tmp_path / "example.aq21").write_text(*blocks("docs/aq21.md", "text"))
    (run,) = ontokit.learn_project(tmp_path / "example.aq21").values()
    assert run.rules == ["[outcome = poor] <= [site in airway]"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    for name, rest in re.findall(r"\bontokit (\w+) ([^`\n|]*)", text.replace("\\\n", "")):
        if command := main.get_command(None, name):
            known = {
                "--help",
                *(flag for o in command.params for flag in o.opts + o.secondary_opts),
            }
            assert {*re.findall(r"(?<!\S)--[a-z-]+", rest)} <= known


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(command_reference(), encoding="utf-8")
