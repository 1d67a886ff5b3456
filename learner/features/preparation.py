"""What every method does before it searches: construct, select, discretise and encode."""

from dataclasses import replace
from math import inf, nextafter

from learner.constraints import NO_CONSTRAINTS, Constraints
from learner.coverage.binning import COARSE_CUTS, Cut, chimerge_cuts, quantile_cuts
from learner.coverage.encoding import Encoding
from learner.data.examples import KNOWN, Examples, Indices, Mask
from learner.features.construction import with_constructions
from learner.features.selection import with_best_attributes
from learner.settings import Settings


def prepare(examples: Examples, classes: Indices, settings: Settings) -> Examples:
    """Return the examples with the attributes that a search may use."""
    known = tuple(a for a in examples.schema.attributes if (examples[a.name].state == KNOWN).any())
    examples = examples.under(replace(examples.schema, attributes=known))
    if settings.construct:
        examples = with_constructions(examples, classes)
    if settings.max_attributes:
        examples = with_best_attributes(examples, classes, settings.max_attributes, settings.adjust)
    return examples


def encode(
    examples: Examples,
    positive: Mask,
    settings: Settings,
    constraints: Constraints = NO_CONSTRAINTS,
    strata: Mask | None = None,
) -> Encoding:
    """Discretise the numbers, and return the encoding. ChiMerge uses `strata`, else `positive`."""
    strata = positive if strata is None else strata
    cuts: dict[str, list[Cut]] = {}
    for attribute in examples.schema.attributes:
        if attribute.kind == "numeric":
            values = examples.values(attribute.name)
            intervals = attribute.intervals or settings.chimerge
            if attribute.cuts:
                cuts[attribute.name] = [Cut(nextafter(c, -inf), c) for c in sorted(attribute.cuts)]
            elif intervals:
                cuts[attribute.name] = chimerge_cuts(values, strata, intervals)
            else:
                cuts[attribute.name] = quantile_cuts(values, COARSE_CUTS)
    return Encoding(examples, positive, cuts, settings.min_depth, constraints)
