"""The lexicographic evaluation functional: criteria in turn, each with a tolerance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from learner.aq.search import Candidate, Search
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Condition, concepts_of, is_absence


@dataclass(frozen=True, slots=True)
class Offer:
    """A candidate, with what it would add to the rules chosen so far."""

    rule: Candidate
    new_p: int
    new_q: float
    gain: float


def _complexity(condition: Condition) -> int:
    """Count the values or bounds that a reader must take in; an absence counts twice."""
    if isinstance(condition, Among):
        return len(condition.values)
    if isinstance(condition, Between):
        return (condition.low is not None) + (condition.high is not None)
    return 2 if is_absence(condition) else len(concepts_of(condition))


def _cost(offer: Offer, search: Search) -> float:
    attributes = {condition.attribute for condition in offer.rule.premise}
    return sum(search.encoding.schema[name].cost for name in sorted(attributes))


# Each is to be maximised.
CRITERIA: dict[str, Callable[[Offer, Search], float]] = {
    "MaxGain": lambda offer, _: offer.gain,
    "MaxNewPositives": lambda offer, _: offer.new_p,
    "MaxPositives": lambda offer, _: offer.rule.p,
    "MinNegatives": lambda offer, _: -offer.rule.n,
    "MaxQ": lambda offer, _: offer.rule.q,
    "MaxNewPositivesQ": lambda offer, _: offer.new_q,
    "MaxSignificance": lambda offer, search: search.evidence(offer.rule.p, offer.rule.n),
    "MinNumSelectors": lambda offer, _: -len(offer.rule.premise),
    "MinComplexity": lambda offer, _: -sum(map(_complexity, offer.rule.premise)),
    "MinCost": lambda offer, search: -_cost(offer, search),
}
CONSISTENT_DEFAULT = "MaxNewPositives,MinNumSelectors,MinComplexity,MinCost"
APPROXIMATE_DEFAULT = "MaxGain,MinNumSelectors,MaxPositives,MinComplexity,MinCost"

Lef = list[tuple[str, float]]


def parse_lef(text: str) -> Lef:
    """Read `MaxQ:0.1,MinNumSelectors`. A tolerance is a share of the best value."""
    names = {name.lower(): name for name in CRITERIA}
    lef = []
    for part in text.split(","):
        name, _, share = (word.strip() for word in part.partition(":"))
        if name.lower() not in names:
            raise InputError(f"--lef has no criterion {name!r}. Use {', '.join(CRITERIA)}.")
        try:
            tolerance = float(share.removesuffix("%") or 0) / (100 if "%" in share else 1)
        except ValueError:
            tolerance = -1
        if not 0 <= tolerance <= 1:
            raise InputError(f"The tolerance of {name} must be from 0 to 1, as in {name}:0.1.")
        lef.append((names[name.lower()], tolerance))
    return lef


def lef_of(search: Search) -> Lef:
    """Return the user's criteria, followed by the mode's own to break ties."""
    default = CONSISTENT_DEFAULT if search.consistent else APPROXIMATE_DEFAULT
    return parse_lef(f"{search.settings.lef},{default}" if search.settings.lef else default)


def best_offer(offers: Sequence[Offer], lef: Lef, search: Search) -> Offer:
    for name, tolerance in lef:
        if len(offers) == 1:
            break
        values = [CRITERIA[name](offer, search) for offer in offers]
        least = max(values) - tolerance * abs(max(values))
        offers = [offer for offer, value in zip(offers, values, strict=True) if value >= least]
    return offers[0]
