"""The codes that stand for a concept, read from the hierarchy alone."""

import re
from collections import defaultdict
from collections.abc import Iterable

from learner.data.hierarchy import Hierarchy
from ontokit.mapping.systems.icd import tabular_order
from ontokit.mirror import split_node
from ontokit.mirror.systems import grouper_of

_ICD = ("icd9cm", "icd9proc", "icd10cm", "icd10pcs")
_RANGE_END = re.compile(r"(?<=-)(\w+)\.99?$")  # ICD-9-CM writes 410-414.99 and E880-E888.9


def concept_of(hierarchy: Hierarchy, code_node: str) -> str | None:
    """Return a code's own concept, which is its first parent, or None if it was not placed."""
    parents = hierarchy.parents.get(code_node)
    return parents[0] if parents else None


def own_codes(hierarchy: Hierarchy, concept: str) -> str:
    """Return what a coder calls the concept or code: "410-414", "428, I50", "CCS 108" or ""."""
    if code := split_node(concept):
        return _label(*code)
    if sab := grouper_of(concept):
        own = (c for c in hierarchy.children.get(concept, ()) if c.startswith(f"{sab.lower()}:"))
        labels = [own_codes(hierarchy, child) for child in own]
        return min(labels, key=lambda label: "." in label, default="")  # 108, and not 7.2.11
    by_system: dict[str, dict[str, int]] = defaultdict(dict)
    for child in hierarchy.children.get(concept, ()):
        if (code := split_node(child)) and concept_of(hierarchy, child) == concept:
            if code[1] == concept:
                return concept  # an ontology's own identifier says more than the codes it cites
            by_system[code[0]][code[1]] = len(hierarchy.parents[child])
    systems = sorted(by_system, key=lambda system: ((*_ICD, system).index(system), system))
    labels = [_label(s, code) for s in systems for code in _widest(by_system[s], nested=s in _ICD)]
    return ", ".join(dict.fromkeys(labels))  # 042 and the section 042-042.99 read alike


def _widest(parent_counts: dict[str, int], nested: bool) -> list[str]:
    """Leave out narrow codes: those within another, and those with ancestors of their own."""
    codes = [
        code
        for code in sorted(parent_counts)
        if not (nested and any(_is_within(code, other) for other in parent_counts))
    ]
    fewest = min(parent_counts[code] for code in codes)
    return [code for code in codes if parent_counts[code] == fewest]


def _is_within(code: str, other: str) -> bool:
    (low, high), (other_low, other_high) = _span(code), _span(other)
    return other_low <= low and high <= other_high and (low, high) != (other_low, other_high)


def _span(code: str) -> tuple[str, str]:
    low, _, high = _RANGE_END.sub(r"\1", code).partition("-")
    return low, (high or low) + "~"  # sorts after every longer code


def _label(system: str, code: str) -> str:
    if system in ("plain", "exact", "text"):
        return code.removesuffix("?")
    if system == "prefix":
        return f"{code}*"
    if system not in _ICD:
        return code if ":" in code else f"{system.upper()} {code}"
    low, _, high = _RANGE_END.sub(r"\1", code).partition("-")
    return f"{low}-{high}" if high and high != low else low


def code_ranges(members: Iterable[str], system: str, every: Iterable[str]) -> list[str]:
    """Write a system's codes among the `members` briefly, as in ["398.91", "425.4-425.9", "428"].

    A code stands for all under it, and a range for all between its ends among `every` code. A
    heading that is a member, while some code under it is not, is left out.
    """
    start = f"{system}:"
    held = {node.removeprefix(start) for node in members if node.startswith(start)}
    if system not in _ICD:
        return sorted(held)
    codes = sorted((code for code in every if "-" not in code), key=tabular_order)
    partial = {code[:end] for code in codes if code not in held for end in range(len(code) + 1)}
    runs: list[list[str]] = [[]]
    for code in codes:
        if code not in held:
            runs += [[]] * bool(runs[-1])
        elif code not in partial and not (runs[-1] and code.startswith(runs[-1][-1])):
            runs[-1].append(code)
    return [run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs if run]
