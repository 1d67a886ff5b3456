"""The manual stays true. Run this module to rewrite the two references."""

import doctest
import inspect
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import click
import pandas as pd
import pytest

import ontokit
from ontokit.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def table(head, rows):
    """Return the lines of a Markdown table, or none if it has no rows."""
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (head, *rows)]
    top, *body = (f"| {line} |" for line in lines)
    return [top, "|---" * len(head) + "|", *body, ""] if body else []


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def explained_elsewhere(name, rows, homes, anchor=""):
    """Return a line for each other section that explains some of these rows, naming them."""
    keys = defaultdict(list)
    for row in rows:
        if homes[row] != name:
            keys[homes[row]] += re.findall(r"(?:^|[,/] )([\w-]+)", row[0])  # without the metavar
    lines = [f"As for [`{home}`](#{anchor}{home.lower()}): {quoted(keys[home])}." for home in keys]
    return [*lines, ""] if lines else []


def flags(context):
    options = [each for each in context.command.params if each.opts[0].startswith("-")]
    return [row for option in options if (row := option.get_help_record(context))]


def command_reference():
    parts = ["# Command reference\n", "Results go to standard output; notes to standard error.\n"]
    group = click.Context(main, info_name="ontokit")
    contexts = {
        name: click.Context(main.get_command(group, name), info_name=name, parent=group)
        for name in main.list_commands(group)
    }
    homes = dict.fromkeys(flags(contexts["learn"]), "learn")
    for name, context in contexts.items():
        about, _, examples = context.command.help.partition("\b")
        usage = " ".join(["ontokit", name, *context.command.collect_usage_pieces(context)])
        lines = [usage, *filter(None, map(str.strip, examples.splitlines()))]
        parts += [f"## {name}\n", " ".join(about.split()) + "\n", *(f"    {x}" for x in lines), ""]
        rows = flags(context)
        own = [row for row in rows if homes.setdefault(row, name) == name]
        parts += table(("Option", "Meaning"), [(f"`{flag}`", text) for flag, text in own])
        parts += explained_elsewhere(name, rows, homes)
    return "\n".join(parts)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == command_reference()


def sections(name):
    """Return a public name's docstring as its introduction, and its numpydoc sections by title."""
    about, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(getattr(ontokit, name)))
    return about, dict(zip(rest[::2], rest[1::2], strict=True))


def entries(section):
    found = (entry.partition("\n") for entry in re.split(r"\n(?=\w)", section))
    return [(*head.partition(" : ")[::2], " ".join(text.split())) for head, _, text in found]


def keyword_tables(title, rows):
    """Return a table of these rows. Those that repeat a flag's help are only listed, by type."""
    helps = {getattr(flag, "help", None) for flag in main.get_command(None, "learn").params}
    own, by_type = [], defaultdict(list)
    for key, kind, text in rows:
        scope, meaning = re.fullmatch(r"(Only for [^.]+\. )?(.*)", text).groups("")
        if meaning in helps:
            by_type[f"{kind}. {scope}".strip(". ")].append(key)
        else:
            own.append((f"`{key}`", kind, text))
    return table((title, "Type", "Meaning"), own) + table(
        ("Parameters that mean what [their flags](commands.md#learn) do", "Type"),
        [(quoted(keys), kind) for kind, keys in by_type.items()],
    )


def python_reference():
    parts = ["# Python reference\n", "[The guide](python.md) shows how these fit together.\n"]
    homes = {}
    for name in sorted(ontokit.__all__, key=lambda n: (n != "learn", n[0].isupper(), n)):
        about, found = sections(name)
        parts += [f"## ontokit.{name}\n", about + "\n"]
        for title in ("Parameters", "Attributes"):
            rows = entries(found[title]) if title in found else []
            own = [row for row in rows if homes.setdefault(row, name) == name]
            parts += keyword_tables(title[:-1], own)
            parts += explained_elsewhere(name, rows, homes, anchor="ontokit")
        if "Returns" in found:
            parts.append(
                f"Returns: {' '.join(found['Returns'].replace(chr(10), '.', 1).split())}\n"
            )
        if "Examples" in found:
            parts.append(f"```pycon\n{found['Examples']}\n```\n")
    return "\n".join(parts)


def test_the_python_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == python_reference()


CALLED = [
    n for n in ontokit.__all__ if n.islower() or n.endswith(("Classifier", "Regressor", "Encoder"))
]


@pytest.mark.parametrize("name", CALLED)
def test_each_keyword_is_spelt_out_and_documented(name):
    documented = [
        key.strip()
        for keys, *_ in entries(sections(name)[1]["Parameters"])
        for key in keys.split(",")
    ]
    assert documented == list(inspect.signature(getattr(ontokit, name)).parameters)


@pytest.mark.parametrize("name", CALLED)
def test_each_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"ontokit": ontokit, "pd": pd, "Path": Path}
    example = doctest.DocTestParser().get_doctest(
        sections(name)[1]["Examples"], names, name, None, 0
    )
    assert example.examples
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = (
        p.parent.relative_to(ROOT)
        for top in ("ontokit", "learner")
        for p in (ROOT / top).rglob("__init__.py")
    )
    assert {".".join(package.parts) for package in found} <= {*listed}


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "".join(blocks("docs/tutorial.md", "sh"))
    printed = subprocess.check_output(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, encoding="utf-8"
    )
    for shown in blocks("docs/tutorial.md", "text"):
        assert shown in printed
    sent = {path.name for path in (tmp_path / "paper").iterdir()}
    assert sent == {"report.html", "rules.txt", "metrics.json", "private"}
    assert "SELECT" in (tmp_path / "model.sql").read_text(encoding="utf-8")
    assert "table1" in pd.ExcelFile(tmp_path / "tables.xlsx").sheet_names


def test_the_python_guide_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "fixtures/examples/cohort.csv", tmp_path)
    exec("".join(blocks("docs/python.md", "python")), {})
    assert "SELECT" in Path("model.sql").read_text(encoding="utf-8")


def test_the_files_that_the_architecture_names_exist():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`((?:ontokit|learner)/[\w/.]+)`", text)
    assert len(named) > 30
    assert [path for path in named if not (ROOT / path).exists()] == []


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
    (ROOT / "docs/reference.md").write_text(python_reference(), encoding="utf-8")
