"""The base of an extraction: the concepts and codes that the user named."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from learner.errors import InputError
from ontokit.hierarchy.repair import Change, Reason
from ontokit.mapping import Mapping, read_mapping
from ontokit.mapping.curation.choices import Choices
from ontokit.mirror import Mirror, code_node
from ontokit.mirror.codes import successors
from ontokit.mirror.links import known_concepts
from ontokit.tables import is_placeholder, read_table, text_values, unescape

Cuis = str | PathLike[str] | Iterable[str] | Mapping
Successors = dict[str, list[tuple[str, str]]]  # for each retired CUI: REL and successor

_FILE_NAME = re.compile(r"(?i)[^:]*[/\\].*|.*\.(csv|tsv|txt|gz|xlsx?|parquet|dta)")
_CUI = re.compile(r"(?i)CL?\d{6,7}")


def named_nodes(mirror: Mirror, cuis: Cuis) -> set[str]:
    """Read a mapping, a file, a comma-separated text or a collection."""
    if isinstance(cuis, Mapping):
        return _mapped_nodes(mirror, cuis)
    if isinstance(cuis, PathLike) or (isinstance(cuis, str) and _is_file(cuis)):
        return _nodes_in(mirror, Path(cuis))
    return _split([cuis] if isinstance(cuis, str) else cuis)


def _mapped_nodes(mirror: Mirror, mapping: Mapping) -> set[str]:
    """Return a mapping's codes and concepts. A typed code is read as `map` would read it."""
    wanted = [(e.system, t) for e in mapping.entries if e.status != "rejected" for t in e.targets]
    typed = [(system, target) for system, target in wanted if target.code and not target.system]
    choices = {
        system: Choices(mirror, system, (target for own, target in typed if own == system))
        for system in {system for system, _ in typed}
    }
    read = {(s, t): choices[s].current(t) or t._replace(system=s) for s, t in typed}
    targets = [read.get((system, target), target) for system, target in wanted]
    codes = {code_node(target.system, target.code) for target in targets if target.code}
    return codes | {target.cui for target in targets if target.cui}


def _is_file(text: str) -> bool:
    try:
        return (bool(text) and Path(text).exists()) or bool(_FILE_NAME.fullmatch(text))
    except OSError:  # too long for a name, as a list of CUIs may be
        return False


def _split(texts: Iterable[str]) -> set[str]:
    parts = {part.strip() for text in texts for part in re.split("[,;|]", unescape(text))}
    parts = {word for part in parts for word in (part.split() if _CUI.match(part) else [part])}
    return {p.upper() if _CUI.fullmatch(p) else p for p in parts if not is_placeholder(p)}


def _nodes_in(mirror: Mirror, path: Path) -> set[str]:
    table = read_table(path)
    header = [str(name) for name in table]
    table.columns = [name.lower() for name in header]
    if "value" in table and "system" in table:
        return _mapped_nodes(mirror, read_mapping(path))
    if "cui" not in table:
        if len(header) > 1 and not all(map(_CUI.fullmatch, header)):
            raise InputError(f"{path} has no column named cui. Add one, or list one CUI a line.")
        # The first line is a CUI too, unless it is a plain word.
        first = [name for name in header if re.search(r"[\d:]", name)]
        return _split([*first, *(text for name in table for text in text_values(table[name])[1])])
    if "status" in table:
        table = table[table["status"].astype(str).str.lower() != "rejected"]
    return _split(text_values(table["cui"])[1])


def absent_concepts(mirror: Mirror, cuis: set[str]) -> list[Change]:
    """Say what became of each CUI that is merged or not in the mirror, following merges."""
    retired: Successors = {}
    current: set[str] = set()
    frontier = cuis
    while frontier:  # a successor may have been retired in its turn
        retired |= (found := successors(mirror, frontier))
        merges = [(cui, new) for cui in found for relation, new in found[cui] if relation == "SY"]
        current |= known_concepts(mirror, frontier) - {cui for cui, _ in merges}
        frontier = {successor for _, successor in merges} - current - retired.keys()
    return [_retirement(cui, retired, current) for cui in sorted(cuis - current)]


def _retirement(cui: str, retired: Successors, current: set[str]) -> Change:
    if cui not in retired:
        return Change("", cui, "", Reason.UNKNOWN, "not in the mirror")
    last = cui
    for _ in retired:  # no chain is longer, unless it is a loop
        merges = {successor for relation, successor in retired.get(last, ()) if relation == "SY"}
        if len(merges) != 1:
            break
        (last,) = merges
        if last in current:
            return Change(last, cui, "MRCUI", Reason.MERGED)
    near = sorted({successor for _, successor in retired.get(last, retired[cui]) if successor})
    detail = f"consider {', '.join(near)}" if near else "deleted, with no successor"
    return Change("", cui, "MRCUI", Reason.RETIRED, detail)
