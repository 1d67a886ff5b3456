"""Decide which terms of an ontology hold a code. To cite a code is not to be as wide as it."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto

from learner.data.hierarchy import Hierarchy


class Width(Enum):
    """How a term compares with the code that it cites."""

    AS_WIDE = auto()  # or wider
    NARROWER = auto()
    UNRELATED = auto()
    UNSTATED = auto()


# MONDO's qualifiers, Orphanet's as MONDO quotes them, and SKOS's properties. The first match wins.
_WIDTHS = [
    (
        r"MONDO:(equivalentTo|equivalentObsolete|mondoIsBroaderThanSource|superClassOf)",
        Width.AS_WIDE,
    ),
    (r"MONDO:(mondoIsNarrowerThanSource|subClassOf)", Width.NARROWER),
    (r"MONDO:(relatedTo|otherHierarchy|directSiblingOf|obsoleteEquivalent\w*)", Width.UNRELATED),
    (r"(.*[:#])?(exactMatch|narrowMatch)|.*/(?i:btnt)", Width.AS_WIDE),
    (r"(.*[:#])?broadMatch|.*/(?i:ntbt|inclusion|index)", Width.NARROWER),
    (r"(.*[:#])?relatedMatch", Width.UNRELATED),
]


def stated_width(qualifiers: Iterable[str]) -> Width:
    texts = list(qualifiers)
    found = (width for form, width in _WIDTHS for text in texts if re.fullmatch(form, text))
    return next(found, Width.UNSTATED)


def holders(citers: Mapping[str, Width], terms: Hierarchy) -> list[str]:
    """Return a code's parents: terms stated to be as wide, else its citers' lowest ancestors."""
    if stated := [term for term in citers if citers[term] == Width.AS_WIDE]:
        return stated
    if Width.UNSTATED not in citers.values():
        return []
    related = [term for term in citers if citers[term] != Width.UNRELATED]
    if len(related) == 1:
        return related
    common = set.intersection(*(terms.above(term) for term in related))
    lowest = common - {parent for term in common for parent in terms.parents.get(term, ())}
    # A far larger one is a facet of the citers alone: H90.3's are monogenic, but it need not be.
    sizes = {term: len(terms.below(term)) for term in lowest} if len(lowest) > 1 else {}
    return sorted(term for term in lowest if not sizes or sizes[term] <= 2 * min(sizes.values()))
