"""What a user knows beforehand: that an item raises or lowers the outcome, or must not be named."""

from dataclasses import dataclass
from functools import cached_property

from learner.data.schema import Attribute, CountUnder, Schema
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Condition, Conjunction, concepts_of, is_absence

Item = tuple[str, str]
"""An attribute, and a concept with all under it, or a category, or "" for the whole attribute."""


@dataclass(frozen=True)
class Constraints:
    """A number or an ordinal attribute `raises` the outcome if its higher values do.

    A banned item is never named, but its codes still count under wider groups.
    """

    raises: tuple[Item, ...] = ()
    lowers: tuple[Item, ...] = ()
    banned: tuple[Item, ...] = ()
    additive: bool = False
    """Each term that a search finds raises a numeric outcome, by an amount in its own unit."""

    @property
    def by_flag(self) -> dict[str, tuple[Item, ...]]:
        return {"--raises": self.raises, "--lowers": self.lowers, "--ban": self.banned}


NO_CONSTRAINTS = Constraints()


class Signs:
    """Gives the sign that constraints allow a term's weight: 1, -1, 0 if free, None if banned."""

    def __init__(self, constraints: Constraints, schema: Schema) -> None:
        self.constraints, self._schema = constraints, schema
        self.any = constraints != NO_CONSTRAINTS

    def of(self, conditions: Conjunction, exception: Conjunction = ()) -> int | None:
        """Return the sign of a rule. One whose conditions pull both ways has none."""
        if not self.any:
            return 0
        signs = {sign for condition in conditions for sign in self._of(condition)}
        signs |= {sign and -sign for condition in exception for sign in self._of(condition)}
        return self._agreed(signs)

    def of_slope(self, attribute: Attribute) -> int | None:
        """Return the sign of a term that rises with a number."""
        return self._agreed(self._of_number(attribute))

    def permits(self, conditions: Conjunction, exception: Conjunction = ()) -> bool:
        """Say whether a rule may predict the outcome."""
        return self.of(conditions, exception) in (0, 1)

    def _agreed(self, signs: set[int | None]) -> int | None:
        signs = signs | {1} if self.constraints.additive else signs
        return None if None in signs or len(signs) > 1 else next(iter(signs), 0)

    @cached_property
    def _held(self) -> dict[Item, set[int | None]]:
        held: dict[Item, set[int | None]] = {}
        for sign, items in zip((1, -1, None), self.constraints.by_flag.values(), strict=True):
            for name, top in items:
                for node in self._schema.hierarchy.below(top):
                    held.setdefault((name, node), set()).add(sign)
        return held

    def _of_item(self, name: str, node: str = "") -> set[int | None]:
        """Return what holds for a concept or category. A first-listed code follows its set."""
        keys = [
            (n, each) for n in (name, self._schema[name].first_of or name) for each in ("", node)
        ]
        return set().union(*(self._held.get(key, ()) for key in keys))

    def _of_number(self, attribute: Attribute) -> set[int | None]:
        if isinstance(count := attribute.construction, CountUnder):
            return self._of_item(count.attribute, count.concept)
        if not attribute.construction:
            return self._of_item(attribute.name)
        # How another constructed attribute moves with its sources is not known.
        sources = self._schema.sources(attribute.name)
        return {None for name, _ in self._held if name in sources}

    def _of(self, condition: Condition) -> set[int | None]:
        name, attribute = condition.attribute, self._schema[condition.attribute]
        if isinstance(condition, Between):
            ends = ((1, condition.low), (-1, condition.high))
            sides = [side for side, end in ends if end is not None]
            return {sign and sign * side for sign in self._of_number(attribute) for side in sides}
        if isinstance(condition, Among):
            return self._of_values(attribute, condition.values)
        side = -1 if is_absence(condition) else 1
        return {
            s and s * side for node in concepts_of(condition) for s in self._of_item(name, node)
        }

    def _of_values(self, attribute: Attribute, values: tuple[str, ...]) -> set[int | None]:
        name, domain = attribute.name, attribute.domain
        sides = [side for side, end in ((1, 0), (-1, -1)) if domain[end] not in values] or [1, -1]
        signs = {sign and sign * side for sign in self._of_number(attribute) for side in sides}
        for value in domain:
            for sign in self._held.get((name, value), ()):
                # To name all the other categories is to name this one, with the opposite sign.
                if value in values or len(values) == len(domain) - 1:
                    signs.add(sign and (sign if value in values else -sign))
        return signs


def check_constraints(constraints: Constraints, schema: Schema, adjusted: tuple[str, ...]) -> None:
    """Refuse constraints that name nothing in the schema, or that contradict each other."""
    attributes = {attribute.name: attribute for attribute in schema.attributes}
    for flag, items in constraints.by_flag.items():
        for name, value in items:
            if not (attribute := attributes.get(name)):
                raise InputError(f"{flag} names {name}, which is not a predictor.")
            if name in adjusted:
                raise InputError(f"{name} is in both {flag} and --adjust. Leave it out of one.")
            if value and not attribute.holds_concepts and value not in attribute.domain:
                raise InputError(f"{flag} names {name} = {value}, which is not a category of it.")
            if not value and attribute.kind == "nominal" and flag != "--ban":
                raise InputError(f"{name} has no order, so {flag} needs one of its categories.")
    above = schema.hierarchy.above
    for name, one in constraints.raises:
        for other in (other for own, other in constraints.lowers if own == name):
            if not (one and other) or one in above(other) or other in above(one):
                both = " and ".join(
                    dict.fromkeys(schema.hierarchy.name(c or name) for c in (one, other))
                )
                raise InputError(f"--raises and --lowers overlap in {both}. Keep one of them.")
