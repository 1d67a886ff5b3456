"""What the user asks of a study, and the procedure that it comes to for one dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from learner.errors import InputError
from learner.methods import METHODS
from learner.progress import log
from learner.settings import Settings
from ontokit.dataset.build import Dataset
from ontokit.dataset.constraints import constraints_of
from ontokit.dataset.given_rules import RulesFile
from ontokit.dataset.spec import DataSpec, given_options, split_options
from ontokit.options import FollowUpOptions, Knowledge, Validation
from ontokit.outcomes.kind import OutcomeKind
from ontokit.study.fitting import RuleFitter
from ontokit.tables import match_columns


@dataclass(frozen=True)
class Plan:
    targets: Sequence[str]
    spec: DataSpec
    settings: Settings
    method: str | None = None
    """The method that the user named. Otherwise the outcome, or the given rules, decide."""
    follow_up: FollowUpOptions = field(default_factory=FollowUpOptions)
    knowledge: Knowledge = field(default_factory=Knowledge)
    validation: Validation = field(default_factory=Validation)
    min_cell: int = 1
    rules: RulesFile | None = None
    """What `knowledge.rules` names, read before the table so that a bad file stops it at once."""

    @classmethod
    def of(cls, targets: Sequence[str], options: Mapping[str, Any]) -> "Plan":
        """Return the plan for a public function's keyword arguments."""
        return cls(
            targets,
            *split_options(options),
            options.get("method"),
            FollowUpOptions(**given_options(options, FollowUpOptions)),
            Knowledge(**given_options(options, Knowledge)),
            Validation(**given_options(options, Validation)),
            options.get("min_cell", 1),
            None if options.get("rules") is None else RulesFile.read(options["rules"]),
        )


def rule_fitter(plan: Plan, dataset: Dataset, outcome: OutcomeKind) -> RuleFitter:
    """Return the learner that the plan asks for, with the user's names read against the data."""
    given, method = None, plan.method or outcome.methods[0]
    if plan.rules:
        given = plan.rules.parse(dataset, outcome.target, plan.method, plan.spec)
        if not plan.method and any(rule.linear or rule.points is not None for rule in given.rules):
            method = given.method
    if method not in outcome.methods:
        raise InputError(
            f"{METHODS[method].title} cannot learn {outcome.name}. "
            f"Use --method {' or '.join(outcome.methods)}."
        )
    if not plan.method and method != Settings.method and not given:
        log.info(
            f"{outcome.name} is a number, so the method is the {METHODS[method].title.lower()}."
        )
    adjust = _adjusted(plan.settings.adjust, dataset)
    settings = replace(plan.settings, method=method, adjust=adjust)
    return RuleFitter(settings, given, constraints_of(plan.knowledge, dataset, plan.spec))


def _adjusted(patterns: Sequence[str], dataset: Dataset) -> tuple[str, ...]:
    plain = [a.name for a in dataset.examples.schema.attributes if not a.holds_concepts]
    named = [name for each in patterns for name in match_columns(dataset.encoder.header, each)]
    if others := [name for name in named if name not in plain]:
        raise InputError(
            f"--adjust takes plain predictors, and {others[0]} is none: it holds codes, or is the "
            "outcome or the id, or is left out."
        )
    return tuple(dict.fromkeys(named))
