"""Ban a subtree. Its codes count under no concept, or an ancestor would stand in for them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from learner.errors import InputError
from learner.examples import Sets
from ontokit.hierarchy import ancestry, concept_of, descendants, followed_sources, own_codes
from ontokit.mirror import Mirror, split_node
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
    """Return all at or under what `--exclude` names by code, code range or concept identifier."""
    wanted = [part.strip() for spec in listed(design.exclude) for part in spec.split(",")]
    if not any(wanted):
        return frozenset()
    # Judged on the mirror's whole tree, so that it holds with --no-ontology and for unseen codes.
    sources = followed_sources(mirror, ontology.recorded, design.sources)
    above = ancestry(mirror, ontology.recorded, sources)
    tree = descendants(
        mirror, [node for node in above.children if not above.parents.get(node)], sources
    )
    labels = {node: own_codes(tree, node).upper() for node in tree.parents if split_node(node)}
    banned = set()
    for text in filter(None, wanted):
        named = [text] if text in tree or text in ontology.hierarchy else _coded(text, labels)
        if not named:
            raise InputError(
                f"--exclude {text} names no code, range or concept here. Write it like V66.7 or "
                "390-459, or find it with: ontokit show"
            )
        for node in named:
            concept = concept_of(tree, node) if split_node(node) else None
            # A narrow code may share its concept with a wide group, which is not to be banned.
            stands_for_it = concept and labels[node] in own_codes(tree, concept).upper().split(", ")
            top = concept if concept and stands_for_it else node
            banned |= tree.below(top) | ontology.hierarchy.below(top)
    return frozenset(banned)


def _coded(text: str, labels: Mapping[str, str]) -> list[str]:
    wanted = text.upper()
    exact = [node for node, label in labels.items() if wanted in (label, node.partition(":")[2])]
    dotless = [node for node, label in labels.items() if wanted == label.replace(".", "")]
    if not exact and len(dotless) > 1:
        raise InputError(
            f"--exclude {text} could be {' or '.join(dotless)}. Write it with its dot."
        )
    return exact or dotless
