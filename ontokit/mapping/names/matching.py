"""Map names to concepts. Only an exact or normalised match of one concept is sure."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, zip_longest
from typing import NamedTuple

from learner.errors import InputError
from learner.progress import log, progress_bar
from ontokit.mapping import flags
from ontokit.mapping.codes import Value
from ontokit.mapping.entries import Entry, MappedConcept, distinct
from ontokit.mapping.names.everyday import condition_named, without_survey_wording
from ontokit.mapping.names.index import Hit, NameIndex, is_range, name_index
from ontokit.mapping.names.vocabulary import Name, best_vocabulary, vocabulary_of
from ontokit.mapping.names.wording import parts_of, spaced, written_out
from ontokit.mirror import Mirror, system_named
from ontokit.mirror.codes import source_of

MOST_CANDIDATES = 10
_GOOD_SCORE = 0.75  # from here on, a concept accounts for a whole name, or for a part of one
_LONG_TITLE = 8  # words

_SIGNS = re.compile(r"[+<>%]|-(?!\w)")
_GLOSSED = re.compile(r"([^()]+)\(([^()]+)\)[\s?]*")
_RELATIONS = re.compile(r"\b(with|without|due|to|from|after|not|no|non)\b", re.IGNORECASE)


class _NameMatch(NamedTuple):
    """The result for one name. With no `doubt`, `chosen` is sure; with one, it is a proposal."""

    chosen: tuple[MappedConcept, ...]
    candidates: tuple[MappedConcept, ...]
    doubt: str = ""
    repair: str = ""


def map_names(
    mirror: Mirror,
    group: str,
    values: list[Value],
    vocabulary: str | None = None,
    earlier: Sequence[Entry] = (),
) -> list[Entry]:
    """Map names to `vocabulary`, or else to that of the `earlier` rows, or else to the best."""
    names = [spaced(value.raw) for value in values]
    index = name_index(mirror, _vocabulary(mirror, group, names, vocabulary, earlier))
    find = cache(partial(_find, index))
    entries = []
    with progress_bar("Matching names", len(values), " names") as bar:
        for value, name in zip(values, names, strict=True):
            chosen, candidates, doubt, repair = find(name)
            row = partial(Entry, group, "text", value.raw, value.cells)
            if not doubt:
                entries.append(row("mapped", chosen, (repair,) if repair else ()))
            elif candidates:
                entries.append(row("flagged", chosen, (doubt,), candidates[:MOST_CANDIDATES]))
            else:
                entries.append(row("unmapped", chosen, (flags.NOT_FOUND,)))
            bar.update()
    return entries


def ranked_concepts(index: NameIndex, name: str, limit: int) -> tuple[MappedConcept, ...]:
    """Return the candidates for a name, in the order that mapping it would give them."""
    found = _find(index, spaced(name), limit)
    more = () if found.doubt else _concepts(index, index.search(spaced(name), limit))
    return distinct([*found.candidates, *more])[:limit]


def _vocabulary(
    mirror: Mirror, group: str, names: list[str], chosen: str | None, earlier: Sequence[Entry]
) -> str:
    if chosen and not source_of(mirror, chosen):
        raise InputError(
            f"The mirror has no vocabulary {chosen!r} for the names in {group}. Load it with "
            f"ontokit load, or use one of: {', '.join(list(mirror.sources())[:20]).lower()}."
        )
    if (system := chosen or vocabulary_of(earlier)) and source_of(mirror, system):
        return system_named(system).name
    system = best_vocabulary(mirror, names)
    log.info(
        f"Mapping the names in {group} to {system}. "
        "For another vocabulary, write --codes 'COLUMNS:text:VOCABULARY'."
    )
    return system


def _find(index: NameIndex, name: str, limit: int = MOST_CANDIDATES) -> _NameMatch:
    """Find the concepts of a name, or else those of the condition that it asks about."""
    whole = _find_all(index, name, limit)
    if whole.chosen:
        return whole
    asked = without_survey_wording(name)
    found = whole if asked == name else _find_all(index, asked, limit)
    if not found.chosen and (glossed := _GLOSSED.fullmatch(asked)):  # as in "Stroke (CVA)"
        one, other = map(condition_named, glossed.groups())
        if one and other and one[0] == other[0]:
            found = _find_all(index, one[0].title, limit)
    if found is whole:
        return whole
    candidates = distinct(
        [*found.candidates[:1], *_interleaved(whole.candidates, found.candidates)]
    )
    return found._replace(candidates=candidates, doubt=found.doubt or flags.EVERYDAY)


def _find_all(index: NameIndex, name: str, limit: int) -> _NameMatch:
    """Find the concept of a name, or one for each of the conditions that it lists."""
    whole, hits = _find_one(index, name, limit)
    if whole.doubt != flags.NEAR_MATCH or not hits:
        return whole
    if hits[0].score >= _GOOD_SCORE and len(name.split()) > _LONG_TITLE:
        return whole  # a long title with commas, not a list of conditions
    if parts := [_find_one(index, part, limit)[0] for part in parts_of(name)]:
        lists = [part.candidates for part in parts]
        lists.insert(0 if hits[0].score >= _GOOD_SCORE else len(lists), whole.candidates)
        if not all(part.chosen for part in parts):
            return whole._replace(candidates=_interleaved(*lists))
        chosen = distinct(chain.from_iterable(part.chosen for part in parts))
        doubt = next((part.doubt for part in parts if part.doubt), "")
        return _NameMatch(chosen, distinct([*chosen, *_interleaved(*lists)]), doubt, flags.COMPOUND)
    # "CHF with COPD" lists nothing, but what the first candidate leaves over is a condition too.
    rest = index.unmatched_words(name, hits[0].name) if hits[0].score < _GOOD_SCORE else ""
    others = [hit for hit in index.search(rest, 3) if hit.score >= _GOOD_SCORE] if rest else []
    return whole._replace(candidates=_interleaved(whole.candidates, _concepts(index, others)))


def _find_one(index: NameIndex, name: str, limit: int) -> tuple[_NameMatch, list[Hit]]:
    exact = index.exact(name)
    if (found := _sole_concept(index, exact, "")) and not found.doubt:
        return found, []
    hits = index.search(name, limit)
    alike = [n for n in index.with_words(name) if _agrees(name, n.text)]
    if not any(match.kind == "synonym" for match in exact):
        found = _sole_concept(index, exact + alike, flags.NORMALISED)
    found = found or _NameMatch((), (), flags.NEAR_MATCH)
    if found.doubt and (common := _common_condition(index, name)):
        if common.chosen and common.chosen == found.chosen:
            common = found  # the vocabulary's own word for it is the better reason
        found = common._replace(candidates=common.candidates + found.candidates)
    return found._replace(candidates=distinct([*found.candidates, *_concepts(index, hits)])), hits


def _common_condition(index: NameIndex, name: str) -> _NameMatch | None:
    """Propose the concept that an everyday name stands for. If it is ambiguous, only offer it."""
    named = condition_named(name) or condition_named(written_out(name))
    if not named or (concept := index.concept_of(named[0])) is None:
        return None
    found = (index.concepts[concept],)
    if (
        named[1] and not _SIGNS.search(name) and name[0] != "?"
    ):  # "HIV-" and "?MI" mean no and maybe
        return _NameMatch(found, found, flags.EVERYDAY)
    return _NameMatch((), found, flags.NEAR_MATCH)


def _sole_concept(index: NameIndex, same: list[Name], repair: str) -> _NameMatch | None:
    """Return the concept that equal names share: the heading, if a subcode repeats its title."""
    same = [name for name in same if name.suppress == "N"] or same
    same = [name for name in same if name.kind == "synonym"] or same
    if not same:
        return None
    widest = max((name.concept for name in same), key=index.descendant_counts.__getitem__)
    same.sort(
        key=lambda n: (is_range(index.concepts[n.concept]), -index.descendant_counts[n.concept])
    )
    first = same[0]
    concepts = distinct(index.concepts[name.concept] for name in same)
    agree = (
        index.is_under(name.concept, widest) or index.concepts[name.concept].cui == concepts[0].cui
        for name in same
    )
    if not all(agree):
        return _NameMatch((), concepts, flags.SEVERAL_READINGS)
    doubt = {"N": "", "O": flags.OBSOLETE}.get(first.suppress, flags.NEAR_MATCH)
    doubt = doubt or ("" if first.kind == "synonym" else flags.INCLUSION_TERM)
    return _NameMatch(concepts[:1], concepts, doubt, repair)


def _agrees(name: str, other: str) -> bool:
    """Return whether two names with the same words also agree where signs and order matter."""

    def clauses(text: str) -> list[list[str]]:
        parts = _RELATIONS.split(text.casefold())
        return [sorted(word[:2] for word in re.findall(r"[^\W_]{4,}", part)) for part in parts]

    same_signs = _SIGNS.findall(name) == _SIGNS.findall(other)
    return same_signs and (not _RELATIONS.search(name) or clauses(name) == clauses(other))


def _concepts(index: NameIndex, hits: list[Hit]) -> tuple[MappedConcept, ...]:
    return tuple(index.concepts[hit.name.concept] for hit in hits)


def _interleaved(*lists: tuple[MappedConcept, ...]) -> tuple[MappedConcept, ...]:
    """Take the first of each list, then the second of each, and so on."""
    return distinct(filter(None, chain.from_iterable(zip_longest(*lists))))
