"""`demo`: the study of Min et al. 2017 on a synthetic cohort, shown as commands to paste."""

import logging
import shlex
from pathlib import Path
from textwrap import fill
from typing import Any

from learner.errors import InputError
from learner.progress import quiet
from learner.settings import Settings
from ontokit.api.comparison import compare
from ontokit.api.predict import write_predictions
from ontokit.api.study import learn
from ontokit.dataset.spec import listed
from ontokit.files import PathLike, write_text
from ontokit.hierarchy import extract
from ontokit.mapping import map_codes
from ontokit.mirror import Kind, load
from ontokit.mirror.opening import is_default, open_unfilled
from ontokit.report.text import WIDTH
from ontokit.resources import EXAMPLES
from ontokit.storage.run_folder import MAPPING, METRICS, check_folder
from ontokit.study.result import Run

ACTIVITIES = ("walking", "dressing", "bathing", "chair", "toileting", "eating")
TARGETS = tuple(f"{activity}_after=yes" for activity in ACTIVITIES)
COLUMNS: dict[str, Any] = {
    "codes": "conditions:text",
    "structured": "site",
    "ordinal": ["stage=0,I,II,III,IV", "grade=1,2,3,4"],
    "id": "patient",
    "ignore": "*_after",
}
_SOURCES = ["ICD9CM", "ICD10CM", "CCS"]
_COHORT = "cohort.csv"
_HIERARCHY = "hierarchy.tsv"
_PREDICTIONS = "predictions.csv"
_WRITTEN = (_COHORT, MAPPING, _HIERARCHY, _PREDICTIONS, METRICS, "model.json", "report.html")

Flags = dict[str, Any]


def demo(output: PathLike = "ontokit-demo") -> Run:
    """Map, extract, learn and predict on 723 synthetic patients, and print each step.

    Parameters
    ----------
    output : path
        The folder that gets the data, and the files of the run.

    Returns
    -------
    Run

    Examples
    --------
    >>> run = ontokit.demo("first-study")
    first-study/cohort.csv holds 723 synthetic cancer patients...
    """
    folder = Path(output)
    _copy_examples(folder)
    _say(
        f"{folder / _COHORT} holds 723 synthetic cancer patients, and whether each has difficulty "
        "with six daily activities a year after diagnosis. The data is made up, with some effects "
        "that run through disease groups. It shows the workflow, and is no finding."
    )
    db = _sample_mirror(folder)
    _map(folder, db)
    _extract(folder, db)
    flags = COLUMNS | {"mapping": folder / MAPPING, "hierarchy": folder / _HIERARCHY} | db
    run = _learn(folder, flags)
    _predict(folder)
    _tabulate(folder, flags)
    _suggest(folder, flags, db)
    return run


def _copy_examples(folder: Path) -> None:
    """Fill a new folder, or use one that the demo filled before and keep what was edited there."""
    check_folder(folder)
    cohort = folder / _COHORT
    ours = cohort.is_file() and cohort.read_bytes() == _example(_COHORT).encode()
    if not ours and (taken := [name for name in _WRITTEN if (folder / name).exists()]):
        raise InputError(
            f"The demo would overwrite {folder / taken[0]}. Name a new folder with -o."
        )
    copies = {_COHORT: _COHORT, "icd9.csv": "icd9.csv", MAPPING: "cohort_decisions.csv"}
    for name, example in copies.items():
        if not (folder / name).exists():
            write_text(folder / name, _example(example))


def _example(name: str) -> str:
    return EXAMPLES.joinpath(name).read_text("utf-8")


def _sample_mirror(folder: Path) -> Flags:
    """Return the flag for a mirror of the sample alone. The user's own serves if it is one."""
    if is_default(None) and all(
        source.kind in (Kind.SAMPLE, Kind.BUNDLED)
        for source in open_unfilled(None).sources().values()
    ):
        return {}
    db = {"db": folder / "sample.sqlite"}
    _step(
        "Load the bundled sample, apart from your own mirror.",
        ["load", "sample"],
        {"sources": ",".join(_SOURCES)} | db,
    )
    with quiet():
        print(f"Loaded {', '.join(load('sample', sources=_SOURCES, db=db['db']).sources)}.")
    return db


def _map(folder: Path, db: Flags) -> None:
    flags = {"codes": [COLUMNS["codes"], COLUMNS["structured"]], **db, "output": folder / MAPPING}
    _step("1. Map the condition names and tumour sites.", ["map", folder / _COHORT], flags)
    mapping = map_codes(folder / _COHORT, **flags)
    _say(
        f"{mapping.tally('mapped').values} values mapped by themselves. "
        f"{mapping.tally('approved').values} names, such as 'stroke', need a curator's decision "
        "(ontokit review): the demo brings model-labelled ones."
    )


def _extract(folder: Path, db: Flags) -> None:
    flags = {"cuis": folder / MAPPING, **db, "output": folder / _HIERARCHY}
    _step("2. Extract the hierarchy around those concepts.", ["extract"], flags)
    print(extract(**flags).summary())


def _learn(folder: Path, shared: Flags) -> Run:
    flags = {"target": TARGETS[0], **shared, "output": folder}
    _step("3. Learn rules for difficulty in walking.", ["learn", folder / _COHORT], flags)
    run = learn(folder / _COHORT, **flags)
    print(run, end="")
    return run


def _predict(folder: Path) -> None:
    output = folder / _PREDICTIONS
    words = ["predict", folder, folder / _COHORT]
    _step("4. Apply the saved model, here to the same patients.", words, {"output": output})
    write_predictions(folder, folder / _COHORT, output)
    print(*output.read_text("utf-8").splitlines()[:4], "...", sep="\n")


def _tabulate(folder: Path, flags: Flags) -> None:
    """Print the paper's table: the best rule for each outcome, with and without the ontology."""
    print("\n## The best rule for each outcome: with and without the ontology.\n")
    heading = f"{'events':>12}{f'Q({Settings.w:g})':>8}{'AUC':>7}"
    print(f"{'':<10}{'without the ontology':>27}  {'with the ontology':>27}")
    print(f"{'outcome':<10}{heading}  {heading}")
    with quiet(logging.ERROR):
        found = compare(folder / _COHORT, TARGETS, method="aq", folds=3, repeats=1, **flags)
    for activity, outcome in zip(ACTIVITIES, found.outcomes, strict=True):
        cells = []
        for result in outcome.methods.values():
            best = max(result.rules, key=lambda rule: rule.q or 0, default=None)
            counts = (
                f"{f'{best.p} of {best.rows}':>12}{best.q:>8.3f}" if best else f"{'no rule':>20}"
            )
            cells.append(f"{counts}{result.metrics['auc'].mean:>7.3f}")
        print(f"{activity:<10}{'  '.join(cells)}")
    print()
    _say(
        "Events are the patients with the difficulty among those whom the rule covers. AUC is that "
        "of the whole model, by 3-fold cross-validation. These patients are synthetic: the table "
        "says nothing about real ones."
    )


def _suggest(folder: Path, flags: Flags, db: Flags) -> None:
    print("\n## Next: open the report, test the ontology on repeated folds, or map untidy codes.\n")
    print(_command(["explore", folder], {}))
    compared = {"target": TARGETS, **flags, "output": folder / "comparison"}
    print(_command(["compare", folder / _COHORT], compared))
    print(_command(["map", folder / "icd9.csv"], {**db, "output": folder / "icd9_mapping.csv"}))


def _step(title: str, words: list[Any], flags: Flags) -> None:
    print(f"\n## {title}\n\n{_command(words, flags)}\n", flush=True)


def _command(words: list[Any], flags: Flags) -> str:
    """Write the keyword arguments of a public function as its command, wrapped for a shell."""
    lines = ["    " + shlex.join(["ontokit", *map(str, words)])]
    for name, values in flags.items():
        for value in listed(str(values) if isinstance(values, Path) else values):
            option = shlex.join(["-o" if name == "output" else f"--{name}", value])
            if len(lines[-1]) + len(option) + 3 > WIDTH:
                lines.append(" " * 7)
            lines[-1] += f" {option}"
    return " \\\n".join(lines)


def _say(text: str) -> None:
    print(fill(text, WIDTH, break_long_words=False, break_on_hyphens=False), flush=True)
