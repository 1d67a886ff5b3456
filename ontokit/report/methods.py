"""A methods paragraph that says what was done in this run, ready to edit into a paper."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from learner.methods import METHODS
from learner.rules.notation import percent
from learner.settings import Settings
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.run import Shown
from ontokit.disclosure.small_cells import SmallCells
from ontokit.report.words import count_text, outcome_name, size_text
from ontokit.study.evaluation import Evaluation
from ontokit.study.result import Run

_MOST_NAMED = 60
_UNTESTED = "No rows were held out, so every figure describes the training data."
_MODES = {
    "pd": "pattern discovery",
    "atf": "approximate theory formation",
    "tf": "theory formation",
}


# The items of TRIPOD+AI (Collins et al. 2024) that no run can know, by their numbers.
TRIPOD_LEFT = {
    "1 to 4": "Title, abstract, the clinical context, the intended use, and the objectives",
    "5, 6": "The source of the data, its dates and setting, who was eligible, and treatments",
    "7": "How the data was checked and prepared before it was given to ontokit",
    "8, 9": "How the outcome and each predictor were defined, when they were measured, and by whom",
    "10": "Why the sample was large enough",
    "14": "How fairness was addressed. --by gives figures for each group.",
    "17 to 19": "Ethical approval, funding, conflicts, protocol, sharing, patients' involvement",
    "25 to 27": "Interpretation, limitations, and how the model could be used in care",
}
_INTERVALS = {
    "rows": "Risks have 95% Wilson intervals, and the AUC DeLong's on the logit "
    "scale; all take the rows to be independent.",
    "patients": "All 95% intervals allow for patients with several rows, by "
    "cluster-robust variances.",
    "survey": "All 95% intervals are by Taylor linearisation, with each group of rows as a "
    "domain of the whole design; a stratum of one PSU was set "
    "against the mean of all PSUs.",
}


def methods_text(run: Run, shown: Shown, small: SmallCells) -> str:
    provenance, roles = run.provenance, run.provenance.columns
    source = f"{Path(provenance.file).name}, " if provenance.file else ""
    sentences = [
        *provenance.cohort,
        f"A model of {outcome_name(run)} was fitted to {count_text(shown.training.rows)} rows with "
        f"ontokit {provenance.versions['ontokit']} (seed {provenance.seed}; input {source}SHA-256 "
        f"{provenance.sha256[:12]}).",
        *([f"Only rows with {roles['where']} were used."] if "where" in roles else []),
        *_predictors(run),
        *_vocabulary(run),
        *_learning(run),
        *(
            _evaluation(run, run.held_out, shown.held_out)
            if run.held_out and shown.held_out
            else [_UNTESTED]
        ),
    ]
    if small:
        sentences.append(f"Counts from 1 to {small.least - 1} were suppressed.")
    return " ".join(sentences)


def _predictors(run: Run) -> list[str]:
    names, missing = run.provenance.predictors, run.provenance.columns.get("missing")
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    sentences = [f"The candidate predictors were {', '.join(names[:_MOST_NAMED])}{more}."] * bool(
        names
    )
    sentences += [f"The values {', '.join(missing)} were read as unknown."] if missing else []
    return [*sentences, "Unknown values were not imputed: they meet no condition."]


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
    if run.provenance.only:
        sentences.append(f"Only concepts of {', '.join(run.provenance.only)} could be named.")
    if run.provenance.excluded:
        sentences.append(f"These codes were left out: {', '.join(run.provenance.excluded)}.")
    return sentences


def _learning(run: Run) -> list[str]:
    settings, model, given = run.predictor.settings, run.predictor.model, run.provenance.rules
    method, rules = METHODS[settings.method], size_text(model)
    search = method.description.format(rules=rules, mode=_MODES[settings.mode], settings=settings)
    sentences = [
        f"No search was made: the model has the {rules} of {Path(given).name}."
        if given
        else search,
        method.risks[model.link],
    ]
    if weights := run.provenance.columns.get("weights"):
        sentences += [f"Rows were weighted by {weights}.", *[method.weighted] * (not given)]
    if len(model.baselines) == 1:
        sentences.append(
            "The threshold for predicting the outcome was chosen on the training rows."
        )
    return sentences


def _evaluation(run: Run, evaluation: Evaluation, shown: HeldOut) -> list[str]:
    provenance, roles = run.provenance, run.provenance.columns
    design = ", ".join(
        f"{role} {roles[role]}" for role in ("weights", "strata", "psu") if role in roles
    )
    sentences = {
        f"The model was evaluated on {count_text(shown.rows)} held-out rows ({_origin(run)}), "
        "which had no part in its fitting.": True,
        f"No patient ({run.predictor.encoder.id}) was in both parts.": run.predictor.encoder.id
        and provenance.validation != "file",
        "Discrimination is given as the AUC, calibration as its slope and intercept, and clinical "
        "use as a decision curve.": True,
        "Each rule's odds ratio is from one logistic regression on all the rules of its class, in "
        "the held-out rows.": evaluation.rules,
        "Logistic models on Charlson's and on Elixhauser's groups (Quan et al. 2005), each with "
        "the plain predictors, were fitted to the same rows and compared by the paired difference "
        "in AUC.": evaluation.baselines,
        f"Figures are also given by {', '.join(roles.get('by', ()))}.": evaluation.subgroups,
        f"The survey's design was used ({design}).": design,
        _INTERVALS[evaluation.intervals]: True,
        "Performance above chance was judged by an unweighted permutation test of the ranking, on "
        "one row for each patient, at the 1% level.": True,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _origin(run: Run) -> str:
    provenance, unit = run.provenance, "patients" if run.predictor.encoder.id else "rows"
    if provenance.split:
        return f"{provenance.validation} validation on those with {provenance.split}"
    if provenance.holdout:
        return f"a random {percent(provenance.holdout)} of the {unit}, stratified by outcome"
    name = Path(provenance.test_file).name if provenance.test_file else "a separate table"
    return name + (f", SHA-256 {provenance.test_sha256[:12]}" if provenance.test_sha256 else "")
