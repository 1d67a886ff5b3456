"""Map names to concepts. Only an exact or normalised match of one concept is sure."""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import chain, zip_longest
from typing import NamedTuple

from learner.progress import progress_bar
from ontokit.mapping import flags
from ontokit.mapping.abbreviations import parts_of, spaced, written_out
from ontokit.mapping.codes import Value
from ontokit.mapping.entries import Entry, MappedConcept, distinct
from ontokit.mapping.icd.spelling import ICD
from ontokit.mirror import Mirror, carries_code, system_of
from ontokit.mirror.codes import atoms_of_concepts
from ontokit.mirror.search import NameMatch, search_names

MOST_CANDIDATES = 10
_POOL = 40
_LEAST_SCORE = 40

_SIGNS = re.compile(r"[+<>%]|-(?!\w)")
_RELATIONS = re.compile(r"\b(with|without|due|to|from|after|not|no|non)\b", re.IGNORECASE)
# Names that mention a condition without saying that the patient has it.
_ABOUT = re.compile(r"\b(history|screening|without|except|encounter)\b", re.IGNORECASE)


class _Found(NamedTuple):
    """The result for one name. With no `doubt`, `chosen` is sure; with one, it is a proposal."""

    chosen: tuple[MappedConcept, ...]
    candidates: tuple[MappedConcept, ...]
    doubt: str = ""
    repair: str = ""


def map_names(mirror: Mirror, group: str, values: list[Value]) -> list[Entry]:
    find = cache(partial(_find, mirror, mirror.is_sample))
    entries = []
    with progress_bar("Matching names", len(values), " names") as bar:
        for value in values:
            chosen, candidates, doubt, repair = _find_whole_or_parts(find, spaced(value.raw))
            entry = Entry(group, "text", value.raw, value.cells, "mapped", chosen)
            if not doubt:
                entry = entry._replace(flags=(repair,) if repair else ())
            elif candidates:
                shortlist = distinct(candidates)[:MOST_CANDIDATES]
                entry = entry._replace(status="flagged", flags=(doubt,), candidates=shortlist)
            else:
                entry = entry._replace(status="unmapped", flags=(flags.NOT_FOUND,))
            entries.append(entry)
            bar.update()
    return entries


def _find_whole_or_parts(find: Callable[[str], _Found], label: str) -> _Found:
    whole = find(label)
    parts = [find(part) for part in parts_of(label)] if whole.doubt == flags.NEAR_MATCH else []
    if not parts:
        return whole
    complete = all(part.chosen for part in parts)
    chosen = distinct(chain.from_iterable(part.chosen for part in parts)) if complete else ()
    candidates = _interleaved(*(found.candidates for found in [*parts, whole]))
    doubt = next((part.doubt for part in parts if part.doubt), "") if complete else whole.doubt
    return _Found(chosen, candidates, doubt, flags.COMPOUND)


def _find(mirror: Mirror, is_sample: bool, name: str) -> _Found:
    matches = nearest(mirror, name)
    # In the sample, a term that ICD files under a code has that code's concept, not its own.
    titles = [m for m in matches if not is_sample or carries_code(m.sab, m.tty)]
    if same := _same(name, titles):
        first, rest = same[0], same[1:]
        if is_sample:  # and each source has concepts of its own, where UMLS would share them
            rest = [match for match in rest if match.sab == first.sab]
        candidates = distinct(matches[match] for match in [*same, *matches])
        if any(not _is_below(match, first) for match in rest):
            return _Found((), candidates, flags.SEVERAL_READINGS)
        doubt = {"N": "", "O": flags.OBSOLETE}.get(first.suppress, flags.NEAR_MATCH)
        repair = "" if first.match == "exact" else flags.NORMALISED
        return _Found(candidates[:1], candidates, doubt, repair)
    candidates = tuple(matches.values())
    if (longer := written_out(name)) != name:
        candidates = _interleaved(tuple(nearest(mirror, longer).values()), candidates)
    return _Found((), candidates, flags.NEAR_MATCH)


def _same(name: str, matches: list[NameMatch]) -> list[NameMatch]:
    """Return the exact matches, or else the normalised ones. Usable names beat suppressed ones."""
    same = [match for match in matches if match.match == "exact"] or [
        match for match in matches if match.match == "normalised" and _agrees(name, match.str)
    ]
    return [match for match in same if match.suppress == "N"] or same


def _is_below(match: NameMatch, heading: NameMatch) -> bool:
    """Say whether a match is a subcode that repeats its heading's title, as 001.9 does."""
    icd = match.sab == heading.sab and match.sab.lower() in ICD
    return icd and match.code != heading.code and match.code.startswith(heading.code)


def _agrees(name: str, other: str) -> bool:
    """Say whether two names with the same words also agree where signs and order matter."""

    def clauses(text: str) -> list[list[str]]:
        parts = _RELATIONS.split(text.casefold())
        return [sorted(word[:2] for word in re.findall(r"[^\W_]{4,}", part)) for part in parts]

    same_signs = _SIGNS.findall(name) == _SIGNS.findall(other)
    return same_signs and (not _RELATIONS.search(name) or clauses(name) == clauses(other))


def nearest(mirror: Mirror, name: str) -> dict[NameMatch, MappedConcept]:
    """Return the names nearest to this one, best first, each with its concept's code and title."""

    def rank(match: NameMatch) -> tuple[float, bool, bool]:
        aside = bool(_ABOUT.search(match.str)) and not _ABOUT.search(name)
        penalty = 12 * aside + 5 * (match.suppress != "N")
        return penalty - match.score, match.sab != "ICD9CM", match.sab != "ICD10CM"

    found = [match for match in search_names(mirror, name, _POOL) if match.score >= _LEAST_SCORE]
    terms = [match for match in found if not carries_code(match.sab, match.tty)]
    titles = {
        (atom.code, atom.cui): atom.name
        for system in {system_of(match.sab, match.code) for match in terms}
        for atom in reversed(atoms_of_concepts(mirror, system, [match.cui for match in terms]))
    }

    def target(match: NameMatch) -> MappedConcept:
        title = titles.get((match.code, match.cui)) if match in terms else match.str
        if title is None or match.code == "NOCODE":
            return MappedConcept("", "", match.cui, match.str)
        return MappedConcept(system_of(match.sab, match.code), match.code, match.cui, title)

    return {match: target(match) for match in sorted(found, key=rank)}


def _interleaved(*lists: tuple[MappedConcept, ...]) -> tuple[MappedConcept, ...]:
    """Take the first of each list, then the second of each, and so on."""
    return distinct(filter(None, chain.from_iterable(zip_longest(*lists))))
