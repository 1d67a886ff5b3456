"""Look up candidates, search results and other studies' decisions for the page."""

from typing import Any

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping import Entry, MappedConcept, normalise
from ontokit.mapping.curation.choices import Choices, typed_codes
from ontokit.mapping.curation.history import study_name, targets_of
from ontokit.mapping.entries import distinct
from ontokit.mapping.names import name_index, ranked_concepts
from ontokit.mirror import Mirror, preferred_names, search_names
from ontokit.mirror.codes import relatives, source_of
from ontokit.mirror.history import standing_decisions

MAX_QUERY = 200
MAX_RESULTS = 180
PAGE = 9  # one for each digit key
_MOST_RELATIVES = 60
_MOST_PRECEDENTS = 5


def candidates(mirror: Mirror, entry: Entry, mapping_path: PathLike) -> dict[str, Any]:
    """Return a value's candidates, and how it was decided before. Those choices come first."""
    spelling = normalise(entry.system, entry.value)
    elsewhere = [
        decision
        for decision in standing_decisions(mirror, entry.system, [spelling])
        if decision.study != study_name(mapping_path) or not entry.is_curated
    ][:_MOST_PRECEDENTS]
    suggested = [target for decision in elsewhere for target in targets_of(decision)]
    choices = Choices(mirror, entry.system, [*entry.candidates, *entry.targets, *suggested])
    chosen = [choices.current(target) or target for target in entry.targets]
    offered = [choices.current(target) or target for target in entry.candidates]
    precedents = list(filter(None, map(choices.current, suggested)))
    # A code with several concepts has a card for each of those, and none of its own.
    targets = distinct([*precedents, *offered, *(t for t in chosen if t.cui or not offered)])
    return {
        "cards": [
            card(mirror, target) | {"chosen": target in chosen, "precedent": target in precedents}
            for target in targets
        ],
        "precedents": [decision._asdict() for decision in elsewhere],
    }


def search(mirror: Mirror, system: str, text: str, start: int = 0) -> dict[str, Any]:
    """Find a code, a CUI or a name: a page of cards from `start`, and whether there are more.

    A name is ranked as mapping ranks it, in `system`. Failing that, all sources are searched.
    """
    if len(text) > MAX_QUERY:
        raise InputError(f"A search may have {MAX_QUERY} characters. Shorten it.")
    found = typed_codes(mirror, system, text)
    cuis = preferred_names(mirror, [text.strip(), text.strip().upper()])
    found += [MappedConcept("", "", cui, name) for cui, name in cuis.items()]
    if not found and source_of(mirror, system):
        found += ranked_concepts(name_index(mirror, system), text, MAX_RESULTS)
    if not found:
        cuis = preferred_names(mirror, best := [m.cui for m in search_names(mirror, text, PAGE)])
        found += [MappedConcept("", "", cui, cuis[cui]) for cui in best]
    targets = distinct(found)[max(start, 0) :]
    return {"cards": [card(mirror, t) for t in targets[:PAGE]], "more": len(targets) > PAGE}


def card(mirror: Mirror, target: MappedConcept) -> dict[str, Any]:
    """Return a candidate with its parents and children."""
    parents, children = (relatives(mirror, *target[:3], rel) for rel in ("PAR", "CHD"))
    return {
        "target": target,
        "parents": parents[:_MOST_RELATIVES],
        "children": children[:_MOST_RELATIVES],
        "more": max(len(children) - _MOST_RELATIVES, 0),
    }
