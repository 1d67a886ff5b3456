"""Links that would give a concept false ancestors, because several codes share its CUI."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from ontokit.hierarchy.cycles import reach
from ontokit.hierarchy.traversal import SourceLink, SourceTerm

TermParents = Mapping[SourceTerm, Collection[SourceTerm]]
Widths = Callable[[Collection[SourceTerm]], Mapping[SourceTerm, int]]


def false_links(
    links: Collection[SourceLink], terms: Iterable[SourceTerm], widths: Widths
) -> Iterator[tuple[SourceLink, str]]:
    """Yield the links that hold for one code of a concept only, each with an explanation.

    Within a source, a concept takes its parents from its widest code, and a classification only
    if all its codes have it.
    """
    sharers = _sharers(terms)
    if not sharers:
        return
    parents, groups = defaultdict(list), defaultdict(set)
    for child, parent, _, classifies in links:
        if classifies:
            groups[child].add(parent[0])
        else:
            parents[child].append(parent)
    widest = _widest(sharers, dict(parents), widths)
    for link in links:
        (cui, sab, code), parent, _, classifies = link
        if not code or (cui, sab) not in sharers:
            continue
        if classifies:
            if others := [term for term in sharers[cui, sab] if parent[0] not in groups[term]]:
                yield link, f"holds for {code}, but not for {min(others)[2]}"
        elif all(parent[0] != own[0] for own in parents[widest[cui, sab]]):
            yield link, f"holds for {code}, but the widest code is {widest[cui, sab][2]}"


def _sharers(terms: Iterable[SourceTerm]) -> dict[tuple[str, str], set[SourceTerm]]:
    """Return the terms of each concept that has several codes in one source."""
    first: dict[tuple[str, str], SourceTerm] = {}
    sharers: dict[tuple[str, str], set[SourceTerm]] = defaultdict(set)
    for term in terms:
        if term[2] and (other := first.setdefault(term[:2], term)) != term:
            sharers[term[:2]] |= {term, other}
    return dict(sharers)


def _widest(
    sharers: Mapping[tuple[str, str], set[SourceTerm]], parents: TermParents, widths: Widths
) -> dict[tuple[str, str], SourceTerm]:
    tops = {key: _uppermost(terms, parents) for key, terms in sharers.items()}
    disputed = {
        term
        for terms in tops.values()
        if len({frozenset(parent[0] for parent in parents.get(term, ())) for term in terms}) > 1
        for term in terms
    }
    width = widths(disputed) if disputed else {}
    return {
        key: min(terms, key=lambda term: (-width.get(term, 0), term not in parents, term))
        for key, terms in tops.items()
    }


def _uppermost(terms: set[SourceTerm], parents: TermParents) -> list[SourceTerm]:
    """Return the terms that their source does not put below another of them."""
    above = {term: reach([term], parents) & terms for term in terms}
    return [term for term in terms if all(term in above[other] for other in above[term])]
