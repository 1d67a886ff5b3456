"""Ban a subtree. Its codes count under no concept, or an ancestor would stand in for them."""

from collections.abc import Collection
from dataclasses import replace

from learner.errors import InputError
from learner.examples import Sets
from learner.hierarchy import Hierarchy
from ontokit.hierarchy import (
    ancestry,
    code_readings,
    concept_of,
    descendants,
    followed_sources,
    own_codes,
)
from ontokit.mirror import Mirror, preferred_names, split_node
from ontokit.study.design import Design, listed
from ontokit.study.ontology import Ontology


def without_nodes(sets: Sets, banned: Collection[str]) -> Sets:
    kept = [index for index, node in enumerate(sets.nodes) if node not in banned]
    if len(kept) == len(sets.nodes):
        return sets
    return replace(
        sets,
        nodes=[sets.nodes[index] for index in kept],
        present=sets.present[:, kept],
        unsure=None if sets.unsure is None else sets.unsure[:, kept],
    )


def excluded_nodes(mirror: Mirror, ontology: Ontology, design: Design) -> frozenset[str]:
    """Return all at or under what `--exclude` names by code, code range or concept identifier.

    The mirror says what lies under it, so a ban holds for unseen codes and with --no-ontology.
    """
    wanted = [part.strip() for spec in listed(design.exclude) for part in spec.split(",")]
    banned: set[str] = set()
    for text in filter(None, wanted):
        sources = followed_sources(mirror, ontology.recorded, design.sources)
        node = _named(mirror, text, sources, ontology)
        concept = concept_of(ancestry(mirror, [node], sources), node) if split_node(node) else node
        tree = descendants(mirror, [concept], sources) if concept else Hierarchy()
        # A narrow code may share its concept with a wide group, which is not to be banned.
        top = (
            concept
            if concept and own_codes(tree, node) in own_codes(tree, concept).split(", ")
            else node
        )
        banned |= tree.below(top) | ontology.hierarchy.below(top)
    return frozenset(banned)


def _named(mirror: Mirror, text: str, sources: tuple[str, ...], ontology: Ontology) -> str:
    if text in ontology.hierarchy or (not split_node(text) and preferred_names(mirror, [text])):
        return text
    readings = code_readings(mirror, text, sources)
    systems = {code[0] for node in ontology.recorded if (code := split_node(node))}
    readings = [node for node in readings if node.partition(":")[0] in systems] or readings
    if len(readings) > 1:
        raise InputError(f"--exclude {text} could be {' or '.join(readings)}. Write one of those.")
    if not readings:
        raise InputError(
            f"--exclude {text} names no code, range or concept here. Write it like V66.7 or "
            "390-459, or find it with: ontokit show"
        )
    return readings[0]
