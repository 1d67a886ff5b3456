"""From what a user types, such as 428, 390-459 or ccs:7.2.11, to a node of the hierarchy."""

import re
from collections.abc import Collection

from learner.errors import InputError
from ontokit.hierarchy.closure import ancestry, descendants
from ontokit.hierarchy.codes import concept_of, own_codes
from ontokit.hierarchy.lookup.ranges import code_range
from ontokit.hierarchy.prefixes import sourceless
from ontokit.hierarchy.sources import loaded_as
from ontokit.hierarchy.traversal import SourceCode, Walk
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems import normalise
from ontokit.mapping.systems.ndc import without_hyphens
from ontokit.mirror import Mirror, code_node, preferred_names, split_node, system_named, system_of
from ontokit.mirror.groupers import BUNDLED_CCS, CCSR, groupers_among
from ontokit.mirror.systems import grouper_of

_WITH_SYSTEM = re.compile(r"([A-Za-z][\w.-]*)(?::| +)(\S+)")  # ccs:108, or CCS 108 as rules print


def nodes_named(
    mirror: Mirror, text: str, sources: tuple[str, ...], held: Collection[str]
) -> list[str]:
    """Return the node that a text names or, for a range that is no section, the widest in it.

    `held` are the nodes of the data, whose systems decide how a code is read.
    """
    systems = {code[0] for node in held if (code := split_node(node))}
    try:
        node = named_node(mirror, text, sources, systems)
        # In a system with no list of codes, any text passes for one.
        is_code = node in held or not sourceless([node])
        is_own = not split_node(node) or node.partition(":")[0] in systems
        if (is_code and is_own) or not (span := code_range(mirror, text, systems)):
            return [node]
    except InputError:
        if not (span := code_range(mirror, text, systems)):
            raise
    if found := span.widest({*span.codes(mirror), *held}):
        return found
    raise InputError(f"There is no code from {span.low} to {span.high}.")


def named_node(
    mirror: Mirror, text: str, sources: tuple[str, ...], systems: Collection[str] = ()
) -> str:
    """Return the one concept, group or code node that a text names.

    A code that several systems have is read in one of `systems`, which are those of the data.
    """
    if group := named_group(mirror, text, sources):
        return group
    if not split_node(text) and preferred_names(mirror, [text]):
        return text
    found = code_readings(mirror, text, sources)
    found = (
        [node for node in found if node.partition(":")[0] in systems]
        or _sourceless_readings(text, systems)
        or found
    )
    if len(found) > 1:
        raise InputError(f"{text} could be {' or '.join(found)}. Write one of those.")
    if not found:
        raise InputError(
            f"{text} names no code, range or concept here. Write it like V66.7 or 390-459, or "
            "find it with: ontokit show"
        )
    return found[0]


def _sourceless_readings(text: str, systems: Collection[str]) -> list[str]:
    if node := split_node(text):
        systems, text = node[:1], node[1]
    own = (system for system in ("prefix", "plain", "exact") if system in systems)
    return [code_node(system, normalise(system, text)) for system in own]


def named_group(mirror: Mirror, text: str, sources: Collection[str]) -> str | None:
    """Return the group that a text names, as ccs:108, CCS 7.2.11 and CCS_SD108 all do."""
    match = _WITH_SYSTEM.fullmatch(text)
    sab = match[1].upper() if match else grouper_of(text)
    if sab == CCSR:
        loaded_as(mirror, sab)  # which says how to load it
    if sab == "CCS" and (BUNDLED_CCS in sources or not match):
        sab = BUNDLED_CCS
    for grouper in groupers_among(mirror, [sab or ""]):
        if not match:
            return text if text in grouper.tree else None
        codes = {code.lower(): group for code, group in grouper.codes.items()}
        if group := codes.get(match[2].lower()):
            return group
        parts = match[2].split(".")
        for above in (".".join(parts[:length]) for length in range(len(parts) - 1, 1, -1)):
            if group := codes.get(above):
                raise InputError(
                    f"{text} is not among the groups that ontokit has. The nearest above it is "
                    f"{grouper.tree.name(group)} ({own_codes(grouper.tree, group)})."
                )
    return None


def code_readings(mirror: Mirror, query: str, sources: tuple[str, ...]) -> list[str]:
    """Return the code nodes that a typed code, range or group may mean, the likeliest first."""
    if group := named_group(mirror, query, sources):
        tree = ancestry(mirror, [group], [])
        return [node for node in tree.children.get(group, ()) if split_node(node)][:1]
    return [code_node(system_of(*key), key[1]) for key in readings(Walk(mirror, sources), query)]


def readings(walk: Walk, query: str) -> list[SourceCode]:
    """Look a code up in the walk's sources, and return the likeliest reading first."""
    system, code = split_node(query) or ("", query)
    if (match := _WITH_SYSTEM.fullmatch(query)) and " " in query:
        system, code = match[1].lower(), match[2]
    system = system and system_named(system).name
    sabs = walk.sources & {system_named(system).source} if system else walk.sources
    keys = {(sab, spelling) for sab in sabs for spelling in _spellings(code)}
    walk.concepts_of(keys)
    return sorted(
        (key for key in keys & walk.titles.keys() if system in ("", system_of(*key))),
        key=lambda key: (key[1] != code.upper(), system_of(*key) != "icd9cm", key),
    )


def _spellings(code: str) -> set[str]:
    spellings = {code, code.upper().replace(",", ".")}
    if "-" in code:  # a range, as rules print it
        sections = {code.upper() + ending for ending in (".9", ".99")}
        return spellings | sections | {without_hyphens(code) or code}
    if code.isalnum():
        return spellings | {f"{code[:place]}.{code[place:]}".upper() for place in (2, 3, 4)}
    return spellings


def nodes_under(mirror: Mirror, nodes: Collection[str], sources: tuple[str, ...]) -> set[str]:
    """Return the nodes and all that the mirror puts under them. A code stands for its concept."""
    stored = {node for node in nodes if not node.endswith(UNPLACED)} - sourceless(nodes)
    if not stored:
        return set(nodes)
    above = ancestry(mirror, filter(split_node, stored), sources)
    concepts = {node: concept_of(above, node) if split_node(node) else node for node in stored}
    tree = descendants(mirror, filter(None, concepts.values()), sources)
    # A narrow code may share its concept with a wide group, which it does not stand for.
    widened = (
        concept
        for node, concept in concepts.items()
        if concept and own_codes(tree, node) in own_codes(tree, concept).split(", ")
    )
    return tree.below(*nodes, *widened)
