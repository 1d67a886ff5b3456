"""Run several methods on the same splits of several outcomes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from multiprocessing.pool import ThreadPool

import numpy as np

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Target
from learner.errors import InputError
from learner.progress import log, progress_bar, quiet
from learner.settings import Settings
from ontokit.cluster import spread
from ontokit.comparison.resampling import Resampling
from ontokit.comparison.results import Comparison, Contest, differences_of, standing_of
from ontokit.comparison.tasks import METHODS, PEERS, Bench, Result, Trial
from ontokit.dataset.build import read_cohort
from ontokit.dataset.outcome import outcome_of
from ontokit.dataset.spec import Design, Table
from ontokit.study.evaluation import known_rows
from ontokit.study.run import provenance_of, read_rows


def run_comparison(
    data: Table,
    targets: Sequence[str],
    methods: Sequence[str],
    design: Design,
    settings: Settings,
    resampling: Resampling,
    cluster: str | None,
) -> Comparison:
    methods = _chosen(methods, design)
    table = read_rows(data)
    specs = [[target] for target in targets] or [[]]
    outcomes = list({o.target: o for o in (outcome_of(table, spec) for spec in specs)}.values())
    cohort = read_cohort(table, [name for o in outcomes for name in o.columns], design)
    bench = Bench(
        cohort.examples,
        cohort.patients,
        [outcome.target for outcome in outcomes],
        [outcome.classes_of(table) for outcome in outcomes],
        resampling,
        replace(settings, jobs=1),  # the threads go to whole trials
    )
    provenance = provenance_of(data, table, design, settings, resampling.holdout)
    del table  # the learners need the memory
    for index in range(len(outcomes)):
        _check_splits(bench, index)

    trials = [
        Trial(index, method, split)
        for index in range(len(outcomes))
        for split in [*range(resampling.splits), None]
        for method in methods
        if split is not None or method not in PEERS
    ]
    log.info(f"Fitting {len(trials):,} models.")
    results = {}
    with progress_bar("Comparing", len(trials), "fit") as bar:
        for result, trial in zip(
            _results(bench, trials, settings.jobs, cluster), trials, strict=True
        ):
            results[trial] = result
            bar.update()

    hierarchy, extraction = cohort.ontology.hierarchy, cohort.ontology.extraction
    return Comparison(
        tuple(_contest(bench, i, methods, results, hierarchy) for i in range(len(outcomes))),
        resampling,
        cohort.reading.id,
        {name: v for name, v in asdict(settings).items() if name not in ("method", "jobs")},
        {**cohort.mapping.sources, **(extraction.sources if extraction else {})},
        provenance,
    )


def _chosen(specs: Sequence[str], design: Design) -> list[str]:
    """Return the methods in their usual order. `aq` is AQ21, and AQ21-OG where it can run."""
    named = {name.strip().lower() for spec in specs for name in spec.split(",")} - {""}
    if unknown := sorted(named - {*METHODS, "aq"}):
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    guided = design.ontology and bool(design.codes or design.structured)
    if "aq21-og" in named and not guided:
        raise InputError("aq21-og needs a hierarchy. Name --codes, and leave out --no-ontology.")
    named = named or {"aq", "ensemble", *PEERS}
    if "aq" in named:
        named |= {"aq21", "aq21-og"} if guided else {"aq21"}
        if not guided:
            log.info("With no hierarchy AQ21-OG is the same as AQ21, so it is left out.")
    return [method for method in METHODS if method in named]


def _check_splits(bench: Bench, outcome: int) -> None:
    """Every split needs each class on both of its sides, or its scores would mean nothing."""
    target, classes = bench.targets[outcome], bench.classes[outcome]
    known_rows(classes)
    for split in range(bench.resampling.splits):
        for rows in bench.rows(outcome, split):
            counts = np.bincount(classes[rows], minlength=len(target.classes))
            if not counts.all():
                fix = "Change --holdout" if bench.resampling.holdout else "Use fewer --folds"
                raise InputError(
                    f"For {_name(target)}, too few patients have "
                    f"{target.classes[counts.argmin()]!r} for every split to train and test on "
                    f"some. {fix}, or group the rare classes."
                )


def _results(
    bench: Bench, trials: Sequence[Trial], jobs: int, cluster: str | None
) -> Iterator[Result]:
    if cluster is not None:
        yield from spread(cluster, bench, trials)
        return
    with quiet(logging.ERROR):
        if jobs == 1:
            yield from map(bench, trials)
            return
        with ThreadPool(jobs) as threads:  # after Ctrl-C, an executor would wait for its fits
            for fit in [threads.apply_async(bench, [trial]) for trial in trials]:
                while not fit.ready():
                    fit.wait(0.5)  # an endless wait can miss a signal
                yield fit.get()


def _contest(
    bench: Bench,
    outcome: int,
    methods: Sequence[str],
    results: dict[Trial, Result],
    hierarchy: Hierarchy,
) -> Contest:
    plan, target, classes = bench.resampling, bench.targets[outcome], bench.classes[outcome]
    standings = {
        method: standing_of(
            [results[Trial(outcome, method, split)] for split in range(plan.splits)],
            results.get(Trial(outcome, method, None)),
            plan,
            hierarchy,
        )
        for method in methods
    }
    labels = [consequent.label for consequent in target.consequents]
    return Contest(
        _name(target),
        int((classes >= 0).sum()),
        {label: int((classes == target.classes.index(label)).sum()) for label in labels},
        standings,
        differences_of(standings, plan),
    )


def _name(target: Target) -> str:
    ((column, value),) = target.consequents[0].terms
    return f"{column}={value}" if len(target.consequents) == 1 else column
