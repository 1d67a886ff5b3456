"""The hierarchy of a study, and the concepts that a saved model takes from it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from learner.data.examples import Sets
from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from learner.progress import log
from learner.rules.model import Model
from ontokit.dataset.spec import DataSpec, listed
from ontokit.hierarchy import (
    Extraction,
    ancestry,
    code_readings,
    concept_of,
    descendants,
    extract,
    followed_sources,
    own_codes,
    read_hierarchy,
    whole_hierarchy,
)
from ontokit.mapping import Mapping as CodeMapping
from ontokit.mapping.reader import UNPLACED
from ontokit.mirror import Mirror, code_node, preferred_names, split_node


@dataclass(frozen=True)
class Concept:
    """A concept as a model keeps it."""

    name: str
    """With its code range, as rules print it."""
    members: Mapping[str, str] = field(default_factory=dict)
    """The title of every code under it. Empty for a concept that is only mentioned."""


@dataclass(frozen=True)
class Ontology:
    hierarchy: Hierarchy = field(default_factory=Hierarchy)
    extraction: Extraction | None = None
    """What is written beside the model. None if no whole sub-hierarchy was extracted."""
    mirror: Mirror | None = None
    """Where the codes that training never saw can be found, under `sources`."""
    sources: tuple[str, ...] = ()
    recorded: frozenset[str] = frozenset()
    """The nodes that the data holds."""
    excluded: frozenset[str] = frozenset()

    def concepts(self, model: Model) -> dict[str, Concept]:
        """Name each concept of the model, and list all that lies under those it tests."""
        tested = model.concepts()
        hierarchy = self._completed(tested)
        codes_only = all(map(split_node, self.recorded))
        concepts = {}
        for concept in sorted(model.named_concepts()):
            below = hierarchy.below(concept) - self.excluded if concept in tested else ()
            members = sorted(node for node in below if not codes_only or split_node(node))
            titles = {node: hierarchy.names.get(node, "") for node in members}
            concepts[concept] = Concept(concept_label(hierarchy, concept), titles)
        return concepts

    def _completed(self, concepts: Collection[str]) -> Hierarchy:
        """Add from the mirror what the hierarchy lacks. What it says of a node stands."""
        own = self.hierarchy
        inner = [node for node in concepts if not split_node(node)]
        if self.mirror is None or not inner:
            return own
        more = descendants(self.mirror, inner, self.sources)
        new = {
            node: parents
            for node, parents in more.parents.items()
            if node not in own and node not in self.recorded
        }
        return Hierarchy({**own.parents, **new}, {**more.names, **own.names})


def flat_hierarchy(concepts: Mapping[str, Concept]) -> Hierarchy:
    """Return a hierarchy in which each member hangs straight under its concepts."""
    parents: dict[str, list[str]] = {}
    for identifier, concept in concepts.items():
        for member in concept.members.keys() - {identifier}:
            parents.setdefault(member, []).append(identifier)
    return Hierarchy(parents, {identifier: c.name for identifier, c in concepts.items()})


def concept_label(hierarchy: Hierarchy, concept: str) -> str:
    name, codes = hierarchy.names.get(concept), own_codes(hierarchy, concept)
    if name and codes and name != concept:
        return f"{name} ({codes})"
    if name and name != concept and concept in hierarchy and not hierarchy.parents.get(concept):
        return f"anything in {name}"  # a source's root, such as ICD-9-CM, is no disease
    return name or codes or concept


def ontology_of(
    mirror: Mirror, mapping: CodeMapping, nodes: set[str], spec: DataSpec, whole: bool
) -> Ontology:
    """Return the hierarchy above the data's nodes: with `whole`, also below and beside them."""
    extraction, sources = None, tuple[str, ...]()
    placed = {node for node in nodes if not node.endswith(UNPLACED)}
    if not spec.ontology or not (placed or spec.hierarchy):
        hierarchy = Hierarchy({}, _titles(mapping))
    elif spec.hierarchy:
        extraction = read_hierarchy(spec.hierarchy)
        hierarchy = _with_codes(extraction.hierarchy, mapping)
        _check_fit(hierarchy, placed, spec)
        sources = tuple(
            sab for sab in extraction.sources or mapping.sources if sab in mirror.sources()
        )
    else:
        sources = _followed(mirror, mapping, placed, spec)
        if whole:
            extraction = extract(placed, sources=sources, db=mirror)
        elif ready := whole_hierarchy(mirror, sources):
            return Ontology(ready, recorded=frozenset(nodes))
        hierarchy = extraction.hierarchy if extraction else ancestry(mirror, placed, sources)
    return Ontology(hierarchy, extraction, mirror if sources else None, sources, frozenset(nodes))


def _followed(
    mirror: Mirror, mapping: CodeMapping, nodes: set[str], spec: DataSpec
) -> tuple[str, ...]:
    """Names are followed up the sources in which they were found, just as codes are."""
    found = {
        code_node(target.system, target.code)
        for entry in mapping.entries
        if entry.system == "text"
        for target in entry.targets
        if target.code
    }
    return followed_sources(mirror, nodes | found, spec.sources)


def _titles(mapping: CodeMapping) -> dict[str, str]:
    targets = [target for entry in mapping.entries for target in entry.targets]
    codes = {code_node(t.system, t.code): t.name for t in targets if t.code}
    return {t.cui: t.name for t in targets if t.cui} | codes


def _with_codes(hierarchy: Hierarchy, mapping: CodeMapping) -> Hierarchy:
    """Hang each code under its concept, if the user's file has concepts alone."""
    if any(map(split_node, hierarchy.parents)):
        return hierarchy
    targets = [t for e in mapping.entries for t in e.targets if t.code and t.cui in hierarchy]
    codes = {code_node(t.system, t.code): (t.cui,) for t in targets}
    return Hierarchy({**hierarchy.parents, **codes}, {**_titles(mapping), **hierarchy.names})


def _check_fit(hierarchy: Hierarchy, nodes: set[str], spec: DataSpec) -> None:
    outside = sorted(node for node in nodes if node not in hierarchy)
    if nodes and len(outside) == len(nodes):
        raise InputError(
            f"{spec.hierarchy} has none of the data's codes, such as {outside[0]}. "
            "Extract it again from this data's mapping, or leave out --hierarchy."
        )
    if outside:
        log.warning(
            f"{spec.hierarchy} lacks {len(outside):,} of the data's codes, such as "
            f"{outside[0]}. They count under no concept."
        )


def without_nodes(sets: Sets, banned: Collection[str]) -> Sets:
    """Banned codes count under no concept, or an ancestor would stand in for them."""
    kept = [index for index, node in enumerate(sets.nodes) if node not in banned]
    if len(kept) == len(sets.nodes):
        return sets
    return replace(
        sets,
        nodes=[sets.nodes[index] for index in kept],
        present=sets.present[:, kept],
        unsure=None if sets.unsure is None else sets.unsure[:, kept],
    )


def excluded_nodes(mirror: Mirror, ontology: Ontology, spec: DataSpec) -> frozenset[str]:
    """Return all at or under what `--exclude` names by code, code range or concept identifier.

    The mirror says what lies under it, so a ban holds for unseen codes and with --no-ontology.
    """
    wanted = [part.strip() for text_list in listed(spec.exclude) for part in text_list.split(",")]
    banned: set[str] = set()
    for text in filter(None, wanted):
        sources = followed_sources(mirror, ontology.recorded, spec.sources)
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
