"""Which concepts hold for both ICD eras, and which for one alone."""

from collections import Counter
from collections.abc import Collection, Iterable

from learner.data.hierarchy import Hierarchy
from learner.progress import log
from ontokit.mirror import system_named
from ontokit.mirror.groupers import RELEASES, grouper
from ontokit.mirror.systems import ERAS, SUCCESSORS, grouper_of


def mixed_systems(nodes: Iterable[str], least_share: float = 0) -> frozenset[str]:
    """Return the ICD-9 and ICD-10 systems of each pair in which both exceed `least_share`."""
    counts = Counter(node.partition(":")[0] for node in nodes if not node.endswith("?"))
    return frozenset(
        system
        for old, new in SUCCESSORS.items()
        if min(counts[old], counts[new]) > least_share * (counts[old] + counts[new])
        for system in (old, new)
    )


def only_era(hierarchy: Hierarchy, concept: str, mixed: Collection[str]) -> str | None:
    """Return "ICD-9" or "ICD-10" if a concept has codes of that era alone, else None.

    It is also None unless the table or the concept's grouper spans both eras.
    """
    if (sab := grouper_of(concept)) in RELEASES and concept in grouper(sab).tree:
        systems = grouper(sab).systems_of(concept)
        expected = {*mixed, *(systems if len(_eras(grouper(sab).prefixes)) > 1 else ())}
    else:
        systems = {node.partition(":")[0] for node in hierarchy.below(concept)} if mixed else set()
        expected = set(mixed)
    eras = _eras(systems & expected)
    return eras.pop() if len(eras) == 1 else None


def of_one_era(hierarchy: Hierarchy, nodes: Collection[str], mixed: Collection[str]) -> set[str]:
    """Return the nodes and their ancestors that cover the data's codes of only one ICD era."""
    old, new = (
        hierarchy.above(
            *(n for n in nodes if (s := n.partition(":")[0]) in mixed and ERAS[s] == era)
        )
        for era in ("ICD-9", "ICD-10")
    )
    return {
        node
        for node in old ^ new
        if grouper_of(node) not in RELEASES or only_era(hierarchy, node, mixed)
    }


def warn_of_eras(nodes: frozenset[str], shared_by: str = "") -> None:
    """Say that the table mixes eras. `shared_by` names the grouper that rules are held to."""
    if not (mixed := mixed_systems(nodes)):
        return
    advice = "A condition that holds for one of them alone says so."
    if shared_by:
        sabs = ",".join(sorted({system_named(system).source for system in mixed}))
        advice = (
            "Rules will name only groups that both share, such as those of CCS. To allow the "
            f"concepts of one era too, give --only {sabs},{shared_by}."
        )
    log.warning(f"The table mixes the ICD-9 and ICD-10 eras. {advice}")


def _eras(systems: Iterable[str]) -> set[str]:
    return {ERAS[system] for system in systems if system in ERAS}
