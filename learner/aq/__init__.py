"""AQ21 (Wojtusiak et al. 2006) with the ontology guidance of Min et al. 2017."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learner.aq.ambiguity import settle
from learner.aq.disjunction import join_alternatives
from learner.aq.optimise import optimise
from learner.aq.parts import parts_of
from learner.aq.patterns import discover_patterns, with_exceptions
from learner.aq.risks import Risks, fit_risks
from learner.aq.search import Candidate, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.theory import form_theory
from learner.aq.trim import times_covered, trim, truncate
from learner.coverage.encoding import Encoding
from learner.coverage.levels import explain_levels
from learner.data.examples import Examples, Floats, Mask
from learner.data.labels import Labels
from learner.features.construction import with_counts
from learner.features.emphasis import emphases
from learner.features.preparation import encode
from learner.progress import log
from learner.rules.conditions import Condition
from learner.rules.model import Baseline, Link, Model, Rule
from learner.settings import Settings


def learn(examples: Examples, labels: Labels, settings: Settings) -> Model:
    """Learn a rule set for each consequent."""
    if labels.weights is not None and labels.search_rows is None:
        log.info("AQ searches for rules without the weights, and fits their risks with them.")
    if settings.mode == "pd":
        examples = with_counts(examples, labels.classes, settings)
    return _model(examples, labels, settings, None)


def refit(examples: Examples, labels: Labels, settings: Settings, rules: Sequence[Rule]) -> Model:
    """Count and weigh the given rules, with no search. They keep their order."""
    model = _model(examples, labels, settings, rules)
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


def _model(
    examples: Examples, labels: Labels, settings: Settings, given: Sequence[Rule] | None
) -> Model:
    link = _link(settings)
    counts = np.ones(examples.size) if labels.weights is None else labels.weights
    counts = counts / counts.mean()
    rules, parts, baselines, fits = [], [], {}, []
    for label in labels.described:
        search = Search(encode(examples, labels.positive(label), settings), settings)
        if given is None:
            found = _searched(search, label, labels.search_rows)
        else:
            found = [search.candidate(r.conditions, r.exception) for r in given if r.label == label]
        # Given rules are tested as they were written, so nothing is added to their conditions.
        singles = parts_of(search, found, near=given is None) if link == "logit" else []
        own_rules, own_parts, risks = _weighed(search, label, found, singles, counts)
        rules += own_rules
        parts += own_parts
        baselines[label] = Baseline(
            search.encoding.positives, search.encoding.negatives, risks.bias
        )
        fits.append(risks)
    if len(fits) > 1 and link == "logit":
        places = np.array([labels.described.index(label) for label in labels.target.classes])
        factors = emphases(np.array([f.by_row for f in fits]).T, places[labels.classes], counts)
        for label, factor in zip(labels.described, factors, strict=True):
            baselines[label] = replace(baselines[label], emphasis=factor)
    model = Model("aq", link, examples.schema, labels.target, baselines, tuple(rules))
    return replace(model, threshold=fits[0].threshold if len(fits) == 1 else 0.5, parts=(*parts,))


def _searched(search: Search, label: str, rows: Mask | None) -> list[Candidate]:
    """Return the rules of these rows, best first, counted on all the rows as given."""
    encoding, settings = search.encoding, search.settings
    if rows is not None:
        examples = encoding.examples.take(np.flatnonzero(rows))
        encoding = encode(examples, encoding.positive[rows], settings)
    rules = find_rules(_settled(encoding, settings), settings)
    found = [search.candidate(rule.premise, rule.exception) for rule in rules]
    if search.consistent and rows is None:
        _report_gaps(search, found, label)
    return sorted(found, key=lambda rule: -rule.q)


def _link(settings: Settings) -> Link:
    """Return the mode's link. The rules of a theory are independent causes, and have no parts."""
    return "logit" if settings.mode == "pd" else "log-complement"


def _weighed(
    search: Search, label: str, found: list[Candidate], conditions: list[Condition], counts: Floats
) -> tuple[list[Rule], list[Rule], Risks]:
    """Return the finished rules, those of the single conditions that add to them, and the fit."""
    encoding, settings = search.encoding, search.settings
    singles = [search.candidate((condition,)) for condition in conditions]
    covers = [rule.bits for rule in found], [single.bits for single in singles]
    risks = fit_risks(encoding, _link(settings), *covers, counts)
    covered, times = times_covered(found, encoding.split)

    def counted(term: Candidate, weight: float) -> Rule:
        return Rule(label, term.premise, term.p, term.n, term.q, weight, exception=term.exception)

    def finished(rule: Candidate, weight: float) -> Rule:
        listed = encoding.rows(rule.bits)[rule.p :] + 1 if settings.list_exceptions else ()
        return replace(
            counted(rule, weight),
            u=int((times[covered[rule]] == 1).sum()),
            exception_rows=tuple(map(int, listed)),
            lifts=explain_levels(encoding, rule.premise, rule.exception, settings),
        )

    parts = [part for part in map(counted, singles, risks.weights[len(found) :]) if part.weight]
    parts.sort(key=lambda part: -part.weight)
    return list(map(finished, found, risks.weights)), parts, risks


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
    return encode(examples.take(rows), positive, settings)


def _report_gaps(search: Search, rules: list[Candidate], label: str) -> None:
    missed, spared = search.encoding.count(search.uncovered(rules))
    wrong = search.encoding.negatives - spared
    if missed or wrong:
        log.warning(
            f"The theory for {label!r} misses {missed:,} positives and covers {wrong:,} negatives: "
            "some rows cannot be told apart, or a limit on the rules left them out."
        )
