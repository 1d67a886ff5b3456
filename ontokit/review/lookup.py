"""What the page asks of the mirror: searches, a candidate's place in the hierarchy, precedents."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping import Entry, MappedConcept
from ontokit.mapping.abbreviations import written_out
from ontokit.mapping.choices import Choices
from ontokit.mapping.codes import concepts_of
from ontokit.mapping.entries import distinct
from ontokit.mapping.history import study_name, targets_of
from ontokit.mapping.icd.code_format import CodeFormat
from ontokit.mapping.icd.codebook import Codebook
from ontokit.mapping.icd.spelling import ICD, SHAPES, normalise
from ontokit.mapping.names import nearest
from ontokit.mirror import Mirror, preferred_names
from ontokit.mirror.codes import relatives, valid_codes
from ontokit.mirror.history import standing_decisions

MAX_QUERY = 200
_MOST_RESULTS = 9  # one for each digit key
_MOST_RELATIVES = 60
_MOST_PRECEDENTS = 5


def checked(
    mirror: Mirror, chosen: Iterable[tuple[str, Iterable[MappedConcept]]]
) -> dict[MappedConcept, MappedConcept]:
    """Return each target, given with its value's system, as the mirror has it."""
    by_system: dict[str, set[MappedConcept]] = {}
    for system, targets in chosen:
        by_system.setdefault(system, set()).update(targets)
    found = {}
    for system, targets in by_system.items():
        choices = _choices(mirror, system, targets)
        for target in targets:
            if (current := choices.current(target)) is None:
                raise InputError(
                    f"{target.code or target.cui} is not in the mirror {mirror.location}. "
                    "Search for another, or start the review with the --db that made the mapping."
                )
            found[target] = current
    return found


def _choices(mirror: Mirror, system: str, targets: Iterable[MappedConcept]) -> Choices:
    return Choices(mirror, system, targets, cache(partial(valid_codes, mirror)))


def candidates(mirror: Mirror, entry: Entry, mapping_path: PathLike) -> dict[str, Any]:
    """Return a value's candidates, and how other studies decided it."""
    spelling = normalise(entry.system, entry.value)
    elsewhere = [
        decision
        for decision in standing_decisions(mirror, entry.system, [spelling])
        if decision.study != study_name(mapping_path)
    ][:_MOST_PRECEDENTS]
    suggested = [target for decision in elsewhere for target in targets_of(decision)]
    choices = _choices(mirror, entry.system, [*entry.candidates, *entry.targets, *suggested])
    chosen = [choices.current(target) or target for target in entry.targets]
    offered = [choices.current(target) or target for target in entry.candidates]
    precedents = list(filter(None, map(choices.current, suggested)))
    # A code with several concepts has a card for each of those, and none of its own.
    targets = distinct([*offered, *(t for t in chosen if t.cui or not offered), *precedents])
    return {
        "cards": [
            card(mirror, target) | {"chosen": target in chosen, "precedent": target in precedents}
            for target in targets
        ],
        "precedents": [decision._asdict() for decision in elsewhere],
    }


def search(mirror: Mirror, system: str, text: str) -> list[dict[str, Any]]:
    """Find a code, a CUI or a name. Codes and names of the value's own system come first."""
    if len(text) > MAX_QUERY:
        raise InputError(f"A search may have {MAX_QUERY} characters. Shorten it.")
    codes = []
    for name in dict.fromkeys([system, *ICD]):
        spelling = normalise(name, text)
        if name == system or SHAPES[name].match(spelling):
            book = Codebook(name, valid_codes(mirror, name), CodeFormat())
            codes += [(name, code) for code in book.matches(spelling)]
    concepts = concepts_of(mirror, codes).targets
    exact = [target for code in codes for target in concepts[code]]
    cuis = preferred_names(mirror, [text.strip(), text.strip().upper()])
    exact += [MappedConcept("", "", cui, name) for cui, name in cuis.items()]
    named = [
        target
        for wording in dict.fromkeys([written_out(text), text] if not exact else [])
        for target in nearest(mirror, wording).values()
    ]
    own = [target for target in named if target.system == system][: _MOST_RESULTS * 2 // 3]
    return [card(mirror, target) for target in distinct([*exact, *own, *named])[:_MOST_RESULTS]]


def card(mirror: Mirror, target: MappedConcept) -> dict[str, Any]:
    """Return a candidate with its parents and children."""
    parents, children = (relatives(mirror, *target[:3], rel) for rel in ("PAR", "CHD"))
    return {
        "target": target,
        "parents": parents[:_MOST_RELATIVES],
        "children": children[:_MOST_RELATIVES],
        "more": max(len(children) - _MOST_RELATIVES, 0),
    }
