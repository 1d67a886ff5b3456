"""Which nodes of a hierarchy are worth naming in a rule, or allowed to be."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import filterfalse

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from learner.progress import log
from ontokit.hierarchy.sources import loaded_as
from ontokit.mirror import Kind, Mirror, code_node, split_node, system_named, system_of
from ontokit.mirror.groupers import BUNDLED_CCS, groupers_among
from ontokit.mirror.links import coded_atoms, concept_atoms
from ontokit.mirror.store import ROOTS
from ontokit.mirror.systems import OMOP, grouper_of, omop_concept

ANYTHING = "SRC_V-ANY"

_CATCH_ALLS = [
    ("ICD9CM", "001-999.99"),  # Diseases and injuries
    ("ICD9CM", "00-99.99"),  # Procedures
    ("SNOMEDCT_US", "138875005"),  # SNOMED CT Concept
    ("SNOMEDCT_US", "404684003"),  # Clinical finding
    ("SNOMEDCT_US", "64572001"),  # Disease
    ("SNOMEDCT_US", "71388002"),  # Procedure
]
_OMOP_CATCH_ALLS = ["441840", "4274025", "4322976"]  # the last three of those


def catch_alls(mirror: Mirror) -> frozenset[str]:
    """Return the concepts that hold nearly all of a source, and so make useless conditions."""
    concepts = {atom[0] for atom in coded_atoms(mirror, _CATCH_ALLS)}
    codes = {code_node(system_of(sab, code), code) for sab, code in _CATCH_ALLS}
    return frozenset([*concepts, *codes, *map(omop_concept, _OMOP_CATCH_ALLS)])


@dataclass(frozen=True)
class VagueNodes:
    """The nodes whose titles name no finding, such as ICD's "Other forms of ..."."""

    names: Mapping[str, str]

    def __contains__(self, node: object) -> bool:
        title = self.names.get(str(node), "")
        return title.casefold().startswith(("other ", "ill-defined ", "certain "))


def rooted(mirror: Mirror, hierarchy: Hierarchy) -> Hierarchy:
    """Put top nodes that are real groups, such as a drug class, under a root.

    Rules never name a root, and so could not name those otherwise.
    """
    groups = set().union(*hierarchy.parents.values())
    tops = {
        top for top in filterfalse(hierarchy.parents.get, groups) if not top.startswith(f"{ROOTS}_")
    }
    if tops:
        ontologies = [sab for sab, source in mirror.sources().items() if source.kind == Kind.OBO]
        tops -= {atom[0] for atom in concept_atoms(mirror, tops, [ROOTS, *ontologies])}
    if not tops:
        return hierarchy
    parents = {**hierarchy.parents, **dict.fromkeys(sorted(tops), (ANYTHING,)), ANYTHING: ()}
    return Hierarchy(parents, {**hierarchy.names, ANYTHING: "any source"})


def _of_sources(mirror: Mirror, nodes: Collection[str], sabs: Collection[str]) -> set[str]:
    """Return those of the nodes that are concepts or codes of these sources."""
    bundled = {grouper.sab for grouper in groupers_among(mirror, sabs)}
    stored, loaded = set(sabs) - bundled - {BUNDLED_CCS}, mirror.sources()
    codes = {node: code for node in nodes if (code := split_node(node))}
    found = {
        node for node, code in codes.items() if system_named(code[0]).source in {*sabs, *bundled}
    }
    found |= {node for node in nodes if grouper_of(node) in bundled}
    atoms = concept_atoms(mirror, set(nodes) - codes.keys(), stored) if stored else ()
    # To cite a code does not make a concept that source's. OMOP's concepts do belong to theirs.
    return found | {
        cui
        for cui, _, sab, _, _, _, cited_by in atoms
        if cited_by in ("", *stored) or (cited_by == OMOP and loaded[sab].kind == Kind.CITED)
    }


def allowed_nodes(
    mirror: Mirror, hierarchy: Hierarchy, recorded: frozenset[str], names: list[str]
) -> frozenset[str]:
    """Return the nodes above the recorded ones that `--only` leaves to the rules."""
    sabs = [loaded_as(mirror, name) for name in names]
    allowed = _of_sources(mirror, hierarchy.above(*recorded), sabs)
    outside = recorded - hierarchy.below(*allowed)
    if outside == recorded:
        raise InputError(
            f"--only {','.join(sabs)} leaves nothing to learn from: no concept there holds any of "
            f"the data's codes, such as {min(recorded)}. Name another source."
        )
    systems = Counter(node.partition(":")[0] for node in recorded if split_node(node))
    for system, count in Counter(node.partition(":")[0] for node in outside).items():
        if count == systems[system]:
            log.warning(
                f"Under --only {','.join(sabs)}, no rule can use the data's {system} codes."
            )
    return frozenset(allowed)
