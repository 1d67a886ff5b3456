"""AQ21 (Wojtusiak et al. 2006) with the ontology guidance of Min et al. 2017."""

from dataclasses import replace

from learner.aq.ambiguity import settle
from learner.aq.optimise import optimise
from learner.aq.patterns import discover_patterns, with_exceptions
from learner.aq.risks import fit_risks
from learner.aq.search import Candidate, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.theory import form_theory
from learner.aq.trim import times_covered, trim, truncate
from learner.coverage.encoding import Encoding
from learner.coverage.levels import explain_levels
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.features.preparation import encode
from learner.progress import log
from learner.rules.model import Baseline, Model, Rule
from learner.settings import Settings


def learn(examples: Examples, labels: Labels, settings: Settings) -> Model:
    """Learn a rule set for each consequent."""
    rules: list[Rule] = []
    baselines, threshold = {}, 0.5
    for label in labels.described:
        encoding = encode(examples, labels.positive(label), settings)
        # Counts and risks are of the rows as they were given, however ambiguity was settled.
        search = Search(encoding, settings)
        found = [
            search.candidate(rule.premise, rule.exception)
            for rule in find_rules(_settled(encoding, settings), settings)
        ]
        found.sort(key=lambda rule: -rule.q)
        risks = fit_risks(encoding, [rule.bits for rule in found])
        covered, times = times_covered(found, encoding.split)
        for rule, weight in zip(found, risks.weights.tolist(), strict=True):
            unique = int((times[covered[rule]] == 1).sum())
            rules.append(replace(_finished(search, rule, label), weight=weight, u=unique))
        baselines[label] = Baseline(encoding.positives, encoding.negatives, risks.bias)
        if len(labels.described) == 1:
            threshold = risks.threshold
        if search.consistent:
            _report_gaps(search, found, label)
    return Model(
        "aq", "log-complement", examples.schema, labels.target, baselines, tuple(rules), threshold
    )


def find_rules(encoding: Encoding, settings: Settings) -> list[Candidate]:
    """Cover the positives, optimise each rule, select, and tidy what was selected."""
    if not encoding.positives:
        return []
    search = Search(encoding, settings)
    pool = discover_patterns(search) if settings.mode == "pd" else _theory(search)
    rules = with_exceptions(pool) if settings.exceptions else pool.chosen
    return truncate(search, [trim(search, rule) for rule in rules])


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


def _finished(search: Search, rule: Candidate, label: str) -> Rule:
    encoding, settings = search.encoding, search.settings
    listed = encoding.rows(rule.bits)[rule.p :] + 1 if settings.list_exceptions else ()
    return Rule(
        label,
        rule.premise,
        rule.p,
        rule.n,
        rule.q,
        exception=rule.exception,
        exception_rows=tuple(map(int, listed)),
        lifts=explain_levels(encoding, rule.premise, rule.exception, settings),
    )


def _report_gaps(search: Search, rules: list[Candidate], label: str) -> None:
    missed, spared = search.encoding.count(search.uncovered(rules))
    wrong = search.encoding.negatives - spared
    if missed or wrong:
        log.warning(
            f"The theory for {label!r} misses {missed:,} positives and covers {wrong:,} negatives: "
            "some rows cannot be told apart, or a limit on the rules left them out."
        )
