"""A methods paragraph that says what was done in this run, ready to edit into a paper."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from learner.methods import METHODS
from learner.options import flag
from learner.rules.notation import percent
from learner.settings import Settings
from ontokit.report.words import count_text, fact_text, knows_patients, size_text
from ontokit.statistics.small_cells import ROUNDING
from ontokit.study.baselines import BASELINES
from ontokit.study.evaluation import Evaluation
from ontokit.study.result import Run

_MOST_NAMED = 60
_UNTESTED = "No rows were held out, so every figure describes the training data."
_RULES_ALONE = (
    "A row's log-odds is the sum of the weights of the rules that it meets, fitted by "
    "ridge-penalised logistic regression."
)
_SHRUNK = (
    "As the table is small, the model was shrunk: it was fitted to the predictions of a "
    "cross-validated ridge regression on every single condition (Piironen et al. 2020)."
)
_CONSTRAINTS = {
    "raises": "These could only raise the prediction: {}.",
    "lowers": "These could only lower the prediction: {}.",
    "ban": "No rule could name these: {}.",
}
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
    "rows": "All 95% intervals take the rows to be independent.",
    "patients": "All 95% intervals allow for patients with several rows, by "
    "cluster-robust variances.",
    "survey": "All 95% intervals are by Taylor linearisation, with each group of rows as a "
    "domain of the whole design.",
}


def methods_text(run: Run) -> str:
    """Return the paragraph for a published run."""
    provenance, roles, predictor = run.provenance, run.provenance.columns, run.predictor
    source = f"{Path(provenance.file).name}, " if provenance.file else ""
    sentences = [
        *provenance.cohort,
        f"A model of {predictor.outcome.name} was fitted to {count_text(run.training.rows)} rows "
        f"with ontokit {provenance.versions['ontokit']} (seed {provenance.seed}; input {source}"
        f"SHA-256 {provenance.sha256[:12]}).",
        *([f"Only rows with {roles['where']} were used."] if "where" in roles else []),
        *(f"{title} was {fact_text(fact)}." for title, fact in run.flow.facts.items()),
        *_predictors(run),
        *_vocabulary(run),
        *_learning(run),
        *(_evaluation(run, run.held_out) if run.held_out else [_UNTESTED]),
        *predictor.outcome.methods_sentences(run.held_out is not None),
    ]
    if predictor.min_cell > 1:
        unit = "patients" if knows_patients(run) else "rows"
        sentences.append(
            f"Counts of 1 to {predictor.min_cell - 1} {unit} were suppressed, and all others were "
            f"rounded to the nearest {ROUNDING}. Observed percentages rest on the rounded counts; "
            "other figures were rounded to two or three significant digits."
        )
    return " ".join(sentences)


def _predictors(run: Run) -> list[str]:
    names, missing = run.provenance.predictors, run.provenance.columns.get("missing", ())
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    adjusted = run.predictor.settings.adjust
    sentences = {
        f"The candidate predictors were {', '.join(names[:_MOST_NAMED])}{more}.": _searched(run),
        f"The model was adjusted for {', '.join(adjusted)}.": adjusted,
        **{_CONSTRAINTS[k].format(", ".join(v)): v for k, v in run.provenance.constraints.items()},
        f"The values {', '.join(missing)} were read as unknown.": missing,
        "Unknown values were not imputed: they meet no condition.": True,
        "In a slope, an unknown number adds nothing, as the slope's centre does.": any(
            term.linear and not term.linear.step for term in run.predictor.model.terms
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _searched(run: Run) -> bool:
    return not (run.provenance.rules or run.provenance.recalibrated)


def changed_settings(settings: Settings) -> str:
    """Return the flags that differ from their defaults."""
    defaults = asdict(Settings())
    changed = {name: v for name, v in asdict(settings).items() if v != defaults[name]}
    values = {n: ",".join(v) if isinstance(v, tuple) else v for n, v in changed.items()}
    return " ".join(
        flag(name) + f" {value}" * (value is not True) for name, value in values.items()
    )


def column_flags(roles: Mapping[str, Any]) -> str:
    """Return the flags that gave the columns their roles. A file is named without its folder."""
    words = []
    for name, given in roles.items():
        if isinstance(given, Mapping):
            given = [f"{column}={','.join(map(str, order))}" for column, order in given.items()]
        for value in given if isinstance(given, list | tuple) else [given]:
            words += [flag(name), Path(value).name if name == "long" else value]
    return shlex.join(map(str, words))


def _vocabulary(run: Run) -> list[str]:
    if not run.usage.causes:
        return []
    sources = ", ".join(f"{sab} ({release})" for sab, release in run.predictor.sources.items())
    sentences = [f"Coded values were mapped to concepts{f' of {sources}' * bool(sources)}."]
    if {"flagged", "unmapped"} & {cause.status for cause in run.usage.causes}:
        sentences.append(
            "Some values were left in doubt; each was read as its proposed code if it had one, "
            "and otherwise as a code with no ancestors."
        )
    if not run.provenance.ontology:
        sentences.append("No hierarchy was used, so each code stood alone.")
    else:
        levels = ", and rules could name a concept at any permitted level of it" * _searched(run)
        repaired = " and repaired" * bool(run.extraction and run.extraction.changes)
        sentences.append(f"Their IS-A hierarchy was extracted{repaired}{levels}.")
    if run.provenance.only:
        sentences.append(f"Only concepts of {', '.join(run.provenance.only)} could be named.")
    if run.provenance.excluded:
        sentences.append(f"These codes were left out: {', '.join(run.provenance.excluded)}.")
    return sentences


def _learning(run: Run) -> list[str]:
    settings, model, given = run.predictor.settings, run.predictor.model, run.provenance.rules
    method, rules = METHODS[settings.method], size_text(model)
    search = method.description.format(rules=rules, mode=_MODES[settings.mode], settings=settings)
    if given:
        source = "" if given == "a list" else f" ({Path(given).name})"
        search = f"No search was made: the model has {rules}, given in advance{source}."
    sentences = [search, method.risks[model.link]]
    if settings.method == "aq" and model.link == "logit" and not model.parts:
        sentences[1] = _RULES_ALONE
    if given and model.scale:
        sentences[1:] = ["The prediction for each total was fitted by regression on the total."]
    sentences += [_SHRUNK] * model.shrunk
    if earlier := run.provenance.recalibrated:
        sentences = [
            f"A model of {rules} ({earlier}) was kept, and only an intercept and a slope for its "
            "predictions were fitted."
        ]
    if weights := run.provenance.columns.get("weights"):
        sentences += [f"Rows were weighted by {weights}.", *[method.weighted] * _searched(run)]
    return [*sentences, *run.provenance.indices]


def _evaluation(run: Run, evaluation: Evaluation) -> list[str]:
    provenance, roles, patient = run.provenance, run.provenance.columns, run.predictor.encoder.id
    survey = ", ".join(f"{k} {roles[k]}" for k in ("weights", "strata", "psu") if k in roles)
    baselines = "; ".join(BASELINES[name].replace("The ", "the ") for name in evaluation.baselines)
    refitted = "whole procedure" if _searched(run) else "fit of the weights"
    sentences = {
        f"The {refitted} was repeated in each fold of a stratified {evaluation.folds}-fold "
        "cross-validation. Performance is that of the pooled out-of-fold predictions, while each "
        "rule's own counts and effects are of the rows that it was fitted to.": evaluation.folds,
        f"The model was evaluated on {count_text(evaluation.rows)} held-out rows ({_origin(run)}), "
        "which had no part in its fitting.": not evaluation.folds,
        f"No patient ({patient}) was both trained and tested on.": patient
        and provenance.validation != "file",
        "These baselines were fitted to the same rows, and compared with the model by paired "
        f"differences: {baselines}.": baselines,
        f"Figures are also given by {', '.join(roles.get('by', ()))}.": evaluation.subgroups,
        f"The survey's design was used ({survey}).": survey,
        _INTERVALS[evaluation.intervals]: True,
        "Any stratum of one PSU was set against the mean of all PSUs.": "strata" in roles,
        "Performance above chance was judged by an unweighted test of the ranking"
        f"{', on one row for each patient,' * bool(patient)} at the 1% level.": True,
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
