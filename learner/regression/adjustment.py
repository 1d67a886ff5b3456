"""The terms of the attributes that are in a model whatever the search finds."""

from collections.abc import Iterator

import numpy as np

from learner.coverage.binning import quantile_cuts
from learner.data.examples import Examples
from learner.data.schema import Attribute
from learner.errors import InputError
from learner.regression.steps import TAIL, round_steps
from learner.rules.conditions import Among, Condition
from learner.rules.model import Linear, Rule

MOST_CATEGORIES = 200
DATE_CUTS = 4


def adjusting_rules(examples: Examples, names: tuple[str, ...], *, stepped: bool) -> list[Rule]:
    """Return a slope for each number, in whole steps if `stepped`, and a rule for each category."""
    attributes = {attribute.name: attribute for attribute in examples.schema.attributes}
    rules = []
    for name in dict.fromkeys(names):
        attribute = attributes.get(name)
        if attribute is None or attribute.holds_concepts:
            raise InputError(f"--adjust needs a plain predictor with known values: {name} is not.")
        if len(attribute.domain) > MOST_CATEGORIES:
            raise InputError(
                f"--adjust takes up to {MOST_CATEGORIES} categories, and {name} has "
                f"{len(attribute.domain):,}. Group them."
            )
        if slope := _slope(attribute, examples, stepped):
            rules.append(Rule("", (), 0, 0, 0.0, linear=slope))
        else:
            rules += [Rule("", (each,), 0, 0, 0.0) for each in _conditions(attribute, examples)]
    return rules


def _slope(attribute: Attribute, examples: Examples, stepped: bool) -> Linear | None:
    if attribute.kind != "numeric" or attribute.is_date:
        return None
    steps = round_steps(attribute.name, examples)
    if stepped or not steps:
        return steps
    values = examples.values(attribute.name).values
    low, high = np.quantile(values[np.isfinite(values)], [TAIL, 1 - TAIL], method="nearest")
    return Linear(attribute.name, float(low), float(high), float(low))


def _conditions(attribute: Attribute, examples: Examples) -> Iterator[Condition]:
    """Yield a bound for each cut of a number, or each category but the commonest."""
    name = attribute.name
    if attribute.kind == "numeric":
        cuts = quantile_cuts(examples.values(name), DATE_CUTS)
        yield from (cut.sides(name)[1] for cut in cuts)
        return
    counts = examples.frequencies(name)
    for index in np.flatnonzero(counts).tolist():
        if index != counts.argmax():
            yield Among(name, (attribute.domain[index],))
