"""The hierarchy of a study, and the concepts that a saved model takes from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from learner.data.examples import Sets
from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from learner.progress import log
from learner.rules.model import Model
from ontokit.dataset.concepts import Concept
from ontokit.dataset.spec import DataSpec, Texts, listed
from ontokit.files import PathLike
from ontokit.hierarchy import (
    Extraction,
    ancestry,
    descendants,
    extract,
    followed_sources,
    nodes_named,
    nodes_under,
    own_codes,
    read_hierarchy,
    whole_hierarchy,
)
from ontokit.hierarchy.eras import mixed_systems, of_one_era, only_era, warn_of_eras
from ontokit.hierarchy.groups import warn_of_cut_codes, with_groups
from ontokit.hierarchy.nameable import VagueNodes, allowed_nodes, catch_alls, rooted
from ontokit.hierarchy.prefixes import sourceless, with_prefixes
from ontokit.hierarchy.sources import loaded_as, outdated_message
from ontokit.mapping import Mapping as CodeMapping
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems import normalise
from ontokit.mirror import Mirror, code_node, split_node
from ontokit.mirror.groupers import RELEASES, Grouper, bundled_ccs, groupers_among
from ontokit.mirror.systems import ERAS, GROUPERS, is_code_node
from ontokit.tables.checks import stop_unless_accepted

# An era with a smaller share of the distinct codes may be no more than mistyped ones.
_FEW = 0.02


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
    groupers: Sequence[Grouper] = ()
    """The bundled ones that place the hierarchy's codes."""

    def concepts(self, model: Model) -> dict[str, Concept]:
        """Name each concept of the model, and list all that lies under those it tests."""
        tested = model.concepts()
        hierarchy = self.completed(tested)
        codes_only = all(map(is_code_node, self.recorded))
        concepts = {}
        for concept in sorted(model.named_concepts()):
            below = hierarchy.below(concept) - self.excluded if concept in tested else ()
            members = sorted(filter(is_code_node, below) if codes_only else below)
            titles = {node: hierarchy.names.get(node, "") for node in members}
            concepts[concept] = Concept(self.label(concept, hierarchy), titles)
        return concepts

    def label(self, concept: str, completed: Hierarchy | None = None) -> str:
        """Return a concept's name in rules, with "ICD-9 only" or the like where that applies."""
        hierarchy = completed or self.hierarchy
        label, era = concept_label(hierarchy, concept), only_era(hierarchy, concept, self._mixed)
        if era and own_codes(hierarchy, concept) and label.endswith(")"):
            return f"{label[:-1]}, {era} only)"
        return f"{label} ({era} only)" if era else label

    @cached_property
    def _mixed(self) -> frozenset[str]:
        return mixed_systems(self.recorded)

    def completed(self, concepts: Collection[str]) -> Hierarchy:
        """Return the hierarchy with all that the mirror has below these concepts added."""
        own = self.hierarchy
        inner = [node for node in concepts if not split_node(node)]
        if self.mirror is None or not self.sources or not inner:
            return own
        more = descendants(self.mirror, inner, self.sources)
        new = {
            node: parents
            for node, parents in more.parents.items()
            if node not in own and node not in self.recorded
        }
        both = Hierarchy({**own.parents, **new}, {**more.names, **own.names})
        return with_groups(both, self.groupers, both.parents)


def concept_label(hierarchy: Hierarchy, concept: str) -> str:
    name, codes = hierarchy.names.get(concept), own_codes(hierarchy, concept)
    if sourceless([concept]):
        return codes
    if concept.startswith("text:"):  # a name that was not mapped, as the user wrote it
        return name or codes
    if name and codes and name != concept:
        return f"{name} ({codes})"
    if name and name != concept and concept in hierarchy and not hierarchy.parents.get(concept):
        return f"anything in {name}"  # a source's root, such as ICD-9-CM, is no disease
    return name or codes or concept


def ontology_of(
    mirror: Mirror, mapping: CodeMapping, nodes: set[str], spec: DataSpec, whole: bool
) -> Ontology:
    """Return the hierarchy above the data's nodes: with `whole`, also below and beside them."""
    recorded = frozenset(nodes)
    placed = {node for node in nodes if not node.endswith(UNPLACED)}
    unmapped = {
        code_node("text", normalise("text", entry.value) + UNPLACED): entry.value
        for entry in mapping.entries
        if entry.system == "text" and not entry.targets
    }
    if not spec.ontology or not (placed or spec.hierarchy):
        if spec.only and not spec.ontology:
            raise InputError("--only names sources that --no-ontology leaves out. Drop either.")
        warn_of_eras(recorded)
        return Ontology(Hierarchy({}, _titles(mapping) | unmapped), recorded=recorded)
    asked = _items(spec.sources, spec.only)
    shared = frozenset[str]() if spec.only or spec.hierarchy else mixed_systems(nodes, _FEW)
    if spec.hierarchy:
        ontology = _from_file(mirror, mapping, placed, spec.hierarchy, asked)
    else:
        sources = _followed(
            mirror, mapping, placed, [*asked, bundled_ccs(mirror)] if shared else asked
        )
        ontology = _from_mirror(mirror, placed, sources, whole)
    for sab in sorted({*ontology.sources, *asked} & {*mirror.outdated_ontologies()}):
        stop_unless_accepted("old-ontology", outdated_message(mirror.location, sab), spec.accept)
    hierarchy, nameable = rooted(mirror, ontology.hierarchy), None
    if spec.only:
        nameable = allowed_nodes(mirror, hierarchy, recorded, _items(spec.only))
    elif shared:
        nameable = frozenset({*hierarchy.parents, *nodes} - of_one_era(hierarchy, nodes, shared))
    warn_of_eras(recorded, bundled_ccs(mirror) if shared else "")
    warn_of_cut_codes(ontology.groupers, placed)
    names = {**hierarchy.names, **unmapped} if unmapped else hierarchy.names
    hierarchy = Hierarchy(hierarchy.parents, names, nameable, catch_alls(mirror), VagueNodes(names))
    return replace(ontology, hierarchy=hierarchy, recorded=recorded)


def _from_mirror(
    mirror: Mirror, nodes: set[str], sources: tuple[str, ...], whole: bool
) -> Ontology:
    groupers = groupers_among(mirror, sources)
    # A concept is grouped by its codes, which only an extraction brings.
    if whole or (groupers and not all(map(split_node, nodes))):
        extraction = extract((), codes=nodes, sources=sources, db=mirror)
        return Ontology(extraction.hierarchy, extraction, mirror, sources, groupers=groupers)
    if ready := whole_hierarchy(mirror, sources):
        return Ontology(with_prefixes(ready, nodes))
    return Ontology(ancestry(mirror, nodes, sources), None, mirror, sources, groupers=groupers)


def _from_file(
    mirror: Mirror, mapping: CodeMapping, nodes: set[str], path: PathLike, asked: list[str]
) -> Ontology:
    """Use the user's hierarchy as it is, adding only the groupers that were asked for."""
    extraction = read_hierarchy(path)
    hierarchy = _with_codes(extraction.hierarchy, mapping)
    _check_fit(hierarchy, nodes, path)
    named = [loaded_as(mirror, name) for name in asked if name.upper() in {*GROUPERS, *RELEASES}]
    if groupers := groupers_among(mirror, named):
        parents = {**dict.fromkeys(nodes, ()), **hierarchy.parents}
        hierarchy = with_groups(replace(hierarchy, parents=parents), groupers)
    usable = {*mirror.sources(), *RELEASES}
    sources = {sab for sab in extraction.sources or mapping.sources if sab in usable}
    followed = tuple(sorted(sources | {sab for sab in named if groupers_among(mirror, [sab])}))
    return Ontology(hierarchy, extraction, mirror, followed, groupers=groupers)


def _followed(
    mirror: Mirror, mapping: CodeMapping, nodes: set[str], asked: list[str]
) -> tuple[str, ...]:
    """Return the sources to follow: those asked for, and those of the codes and names."""
    found = {
        code_node(target.system, target.code)
        for entry in mapping.entries
        if entry.system == "text"
        for target in entry.targets
        if target.code
    }
    if not (found or any(map(split_node, nodes))) and asked:
        # Bare CUIs reach a grouper through their ICD codes.
        has_groups = groupers_among(mirror, [name.upper() for name in asked])
        asked = asked + [sab for sab in mirror.sources() if has_groups and sab.lower() in ERAS]
    return followed_sources(mirror, nodes | found, asked)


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


def _check_fit(hierarchy: Hierarchy, nodes: set[str], path: PathLike) -> None:
    outside = sorted(node for node in nodes if node not in hierarchy)
    if nodes and len(outside) == len(nodes):
        raise InputError(
            f"{path} has none of the data's codes, such as {outside[0]}. "
            "Extract it again from this data's mapping, or leave out --hierarchy."
        )
    if outside:
        log.warning(
            f"{path} lacks {len(outside):,} of the data's codes, such as "
            f"{outside[0]}. They count under no concept."
        )


def without_nodes(sets: Sets, banned: Collection[str]) -> Sets:
    """Remove banned nodes from each row, so that no ancestor can stand in for them."""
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
    banned: set[str] = set()
    for text in _items(spec.exclude):
        sources = followed_sources(mirror, ontology.recorded, _items(spec.sources, spec.only))
        try:
            is_node = text in ontology.hierarchy
            nodes = [text] if is_node else nodes_named(mirror, text, sources, ontology.recorded)
        except InputError as error:
            raise InputError(f"--exclude {error}") from None
        below = nodes_under(mirror, nodes, sources)
        # A user's --hierarchy may put more under it. Prefixes are known by the data alone.
        banned |= with_prefixes(ontology.hierarchy, ontology.recorded).below(*below)
    return frozenset(banned)


def _items(*flags: Texts) -> list[str]:
    parts = (part.strip() for flag in flags for text in listed(flag) for part in text.split(","))
    return [part for part in parts if part]
