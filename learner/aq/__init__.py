"""AQ21 (Wojtusiak et al. 2006) with the ontology guidance of Min et al. 2017."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learner.aq.ambiguity import settle
from learner.aq.disjunction import join_alternatives
from learner.aq.optimise import optimise
from learner.aq.patterns import discover_patterns, with_exceptions
from learner.aq.search import Candidate, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.theory import form_theory
from learner.aq.trim import trim, truncate
from learner.aq.weighing import aq_model, weigh
from learner.constraints import Constraints
from learner.coverage.encoding import Encoding
from learner.data.examples import Examples, Mask
from learner.data.labels import Labels
from learner.features.construction import with_counts
from learner.features.preparation import encode
from learner.progress import log
from learner.regression.fits import TrainingSet
from learner.regression.models import training_set
from learner.rules.model import Model, Rule
from learner.settings import Settings


def learn(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> Model:
    """Learn a rule set for each consequent."""
    if labels.weights is not None and labels.search_rows is None:
        log.info("AQ searches for rules without the weights, and fits their risks with them.")
    if settings.mode == "pd":
        examples = with_counts(examples, labels.classes, settings)
    classes = []
    for label in labels.described:
        whole = training_set(examples, labels, label, settings, constraints)
        search = Search(whole.factory.encoding, settings)
        found = _searched(search, label, _search_rows(whole, labels, settings.seed))
        classes.append(weigh(search, whole, labels, label, found, given=False))
    return aq_model(classes, labels, settings)


def refit(
    examples: Examples,
    labels: Labels,
    settings: Settings,
    rules: Sequence[Rule],
    constraints: Constraints,
) -> Model:
    """Count and weigh the given rules, with no search. They keep their order."""
    classes = []
    for label in labels.described:
        whole = training_set(examples, labels, label, settings, constraints)
        search = Search(whole.factory.encoding, settings)
        own = [search.candidate(r.conditions, r.exception) for r in rules if r.label == label]
        classes.append(weigh(search, whole, labels, label, own, given=True))
    model = aq_model(classes, labels, settings)
    by_label = {c: iter([r for r in model.rules if r.label == c]) for c in labels.described}
    return replace(model, rules=tuple(next(by_label[rule.label]) for rule in rules))


def find_rules(encoding: Encoding, settings: Settings) -> list[Candidate]:
    """Cover the positives, optimise each rule, select, and tidy what was selected."""
    if not encoding.positives:
        return []
    search = Search(encoding, settings)
    pool = discover_patterns(search) if settings.mode == "pd" else _theory(search)
    if not search.consistent:
        join_alternatives(pool)
    rules = with_exceptions(pool) if settings.exceptions else pool.chosen
    return truncate(search, [trim(search, rule) for rule in rules])


def _search_rows(whole: TrainingSet, labels: Labels, seed: int) -> Mask | None:
    """Return the rows to search, or None for all.

    AQ counts rows, so it is adjusted by matching: rows are left out at random until the adjusting
    attributes no longer tell the classes apart (as in Fithian and Hastie 2014).
    """
    if len(whole.fixed) == 1:
        return labels.search_rows
    rows = whole.rows if labels.search_rows is None else labels.search_rows
    counted = replace(whole, rows=rows, weights=np.ones(len(rows)))
    eta = counted.null_fit().eta()[whole.factory.encoding.position_of]
    excess = (eta - counted.training.intercept()) * (2 * whole.y - 1)
    return rows & (np.random.default_rng(seed).exponential(size=len(rows)) > excess)


def _searched(search: Search, label: str, rows: Mask | None) -> list[Candidate]:
    """Return the rules of these rows, best first, counted on all the rows as given."""
    encoding, settings = search.encoding, search.settings
    if rows is not None:
        examples = encoding.examples.take(np.flatnonzero(rows))
        encoding = encode(examples, encoding.positive[rows], settings, encoding.signs.constraints)
    rules = find_rules(_settled(encoding, settings), settings)
    found = [search.candidate(rule.premise, rule.exception) for rule in rules]
    if search.consistent and rows is None:
        _report_gaps(search, found, label)
    return sorted(found, key=lambda rule: -rule.q)


def _theory(search: Search) -> Pool:
    """Select from a complete and consistent cover, reworked for Q(w) if it may be approximate."""
    pool, everyone = Pool(search), Remainder(search.encoding.everyone, search.encoding.split)
    for rule in form_theory(Search(search.encoding, replace(search.settings, mode="tf"))):
        pool.add(rule if search.consistent else optimise(search, rule, everyone))
    pool.select()
    return pool


def _settled(encoding: Encoding, settings: Settings) -> Encoding:
    policy = settings.ambiguity or ("keep" if settings.mode == "pd" else "majority")
    if policy == "keep":
        return encoding
    examples = encoding.examples
    rows, positive = settle(examples, encoding.positive, policy)
    changed = examples.size - len(rows) + int((positive != encoding.positive[rows]).sum())
    if not changed:
        return encoding
    log.info(f"Ambiguous rows settled by the policy {policy!r}: {changed:,}.")
    return encode(examples.take(rows), positive, settings, encoding.signs.constraints)


def _report_gaps(search: Search, rules: list[Candidate], label: str) -> None:
    missed, spared = search.encoding.count(search.uncovered(rules))
    wrong = search.encoding.negatives - spared
    if missed or wrong:
        log.warning(
            f"The theory for {label!r} misses {missed:,} positives and covers {wrong:,} negatives: "
            "some rows cannot be told apart, or a limit on the rules left them out."
        )
