"""A methods paragraph that says what was done in this run, ready to edit into a paper."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from learner.methods import METHODS
from learner.rules.notation import percent
from learner.settings import Settings
from ontokit.disclosure.held_out import Summary
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import Training
from ontokit.report.text import count_text
from ontokit.study.run import Run

_MODES = {
    "pd": "pattern discovery",
    "atf": "approximate theory formation",
    "tf": "theory formation",
}


def methods_text(run: Run, training: Training, summary: Summary | None, small: SmallCells) -> str:
    provenance = run.provenance
    sentences = [
        f"Rules for {outcome_words(run)} were learned from {count_text(training.rows)} rows with "
        f"ontokit {provenance.versions['ontokit']} (seed {provenance.seed}; input SHA-256 "
        f"{provenance.sha256[:12]}).",
        *_vocabulary(run),
        _learning(run),
        *_evaluation(run, summary),
    ]
    if small:
        sentences.append(f"Counts from 1 to {small.least - 1} were suppressed.")
    return " ".join(sentences)


def outcome_words(run: Run) -> str:
    consequents = run.predictor.model.target.consequents
    if len(consequents) > 1:
        return f"each class of {consequents[0].terms[0][0]}"
    return " and ".join(f"{column} = {value}" for column, value in consequents[0].terms)


def changed_settings(settings: Settings) -> str:
    """Return the flags that differ from their defaults."""
    defaults = asdict(Settings())
    flags = [
        ("-w" if name == "w" else f"--{name.replace('_', '-')}") + f" {value}" * (value is not True)
        for name, value in asdict(settings).items()
        if value != defaults[name]
    ]
    return " ".join(flags)


def column_flags(roles: Mapping[str, Any]) -> str:
    """Return the flags that gave the columns their roles. A file is named without its folder."""
    words = []
    for name, given in roles.items():
        if isinstance(given, Mapping):
            given = [f"{column}={','.join(map(str, order))}" for column, order in given.items()]
        for value in given if isinstance(given, list | tuple) else [given]:
            words += [f"--{name.replace('_', '-')}", Path(value).name if name == "long" else value]
    return shlex.join(map(str, words))


def _vocabulary(run: Run) -> list[str]:
    if not run.mapping.entries:
        return []
    sources = ", ".join(f"{sab} ({release})" for sab, release in run.predictor.sources.items())
    sentences = [f"Coded values were mapped to concepts{f' of {sources}' * bool(sources)}."]
    if run.mapping.doubtful().values:
        sentences.append(
            "Some values were left in doubt; each was read as its proposed code if it had one, "
            "and otherwise as a code with no ancestors."
        )
    sentences.append(
        "Their IS-A hierarchy was extracted and repaired, and rules could name a concept at any "
        "permitted level of it."
        if run.provenance.ontology
        else "No hierarchy was used, so rules could name only the codes as recorded."
    )
    if run.provenance.excluded:
        sentences.append(f"These codes were left out: {', '.join(run.provenance.excluded)}.")
    return sentences


def _learning(run: Run) -> str:
    settings, count = run.predictor.settings, len(run.predictor.model.rules)
    return METHODS[settings.method].description.format(
        rules=f"{count:,} rule{'s' * (count != 1)}", mode=_MODES[settings.mode], settings=settings
    )


def _evaluation(run: Run, summary: Summary | None) -> list[str]:
    if summary is None:
        return ["No rows were held out, so every figure describes the training data."]
    share = run.provenance.holdout
    unit = "patients" if run.predictor.encoder.id else "rows"
    origin = (
        f"{percent(share)} of the {unit}, stratified by outcome" if share else "a separate file"
    )
    return [
        f"The model was evaluated on {count_text(summary.rows)} held-out rows ({origin}), on which "
        "nothing was fitted.",
        "Risks are given with 95% Wilson intervals, which treat rows as independent.",
        "Performance above chance was judged by a permutation test of the ranking, on one row for "
        "each patient, at the 1% level.",
    ]
