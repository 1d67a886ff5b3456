"""What `static/codes.js` needs to read the codes of one attribute, as `predict` does."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from learner.data.schema import Attribute
from ontokit.mapping import CodeReader, Mapping, normalise
from ontokit.mapping.reader import CUI
from ontokit.mapping.systems import ICD, code_system
from ontokit.mirror import split_node, system_named
from ontokit.predictor.code_lookup import (
    counted_concepts,
    is_enumerable,
    lookup,
    systems_of,
    tested_concepts,
)
from ontokit.predictor.predictor import Predictor
from ontokit.report.html import Json
from ontokit.statistics.small_cells import SmallCells


def code_field(
    attribute: Attribute, predictor: Predictor, mapping: Mapping, small: SmallCells
) -> Json:
    """Return the form's data for an attribute. A node is given by its place in `nodes`."""
    model, codes = predictor.model, predictor.encoder.codes[attribute.name]
    group, reader, below = codes.group, codes.reader, model.schema.hierarchy.below
    concepts = tested_concepts(model, attribute.name)
    counts_all = "" in counted_concepts(model, attribute.name)
    of_set = attribute.first_of if attribute.first_of in predictor.encoder.codes else None
    titles = {n: t for c in concepts for n, t in predictor.concepts[c].members.items()}
    wanted, place = below(*concepts), dict[str, int]()

    def places(nodes: Iterable[str]) -> list[int]:
        return [place.setdefault(node, len(place)) for node in nodes]

    def system_data(name: str) -> Json:
        # The set's box says which codes are known, so its first-listed code needs no such list.
        found = lookup(reader, name, wanted, concepts, whole=not of_set)
        system = reader.codebooks[name].system if name in reader.codebooks else code_system(name)
        shape = CUI if name == "cui" else None if is_enumerable(system) else system.shape
        return {
            "name": name,
            "title": system_named(name).title,
            **{part: getattr(system, part) for part in ("replaced", "before", "after")},
            "dotted": name in ICD,
            "shape": shape and shape.pattern,
            "members": [[spelling, *places(nodes)] for spelling, nodes in found.members.items()],
            "prefixes": [[prefix, *places(nodes)] for prefix, nodes in found.prefixes.items()],
            "placed": [spelling for spelling in found.placed if spelling not in found.members],
            "rejected": found.rejected,
            "identities": list(found.identities(name).items()) if counts_all else [],
        }

    data: Json = {"name": attribute.name, "kind": attribute.kind, "first_of": of_set}
    if group.shape == "ticks":
        ticks = {name: reader.nodes(group.system, name) for name in group.columns}
        asked = {name: [n for n in ticks[name] if counts_all or n in wanted] for name in ticks}
        data["ticks"] = [(name, places(nodes)) for name, nodes in asked.items() if nodes]
    else:
        reader = _without_rare_values(reader, mapping, small) if small else reader
        data["systems"] = list(map(system_data, systems_of(codes)))
        data["named"], data["negatives"] = group.named_systems, not group.drops_negatives
    return data | {
        "nodes": [((split_node(node) or ("", node))[1], titles.get(node, "")) for node in place],
        "concepts": [(c, sorted(place[n] for n in below(c) & place.keys())) for c in concepts],
    }


def _without_rare_values(reader: CodeReader, mapping: Mapping, small: SmallCells) -> CodeReader:
    cells: Counter[tuple[str, str]] = Counter()
    for entry in mapping.entries:
        if entry.group == reader.group:
            cells[entry.system, normalise(entry.system, entry.value)] += entry.cells
    settled = {
        system: {s: nodes for s, nodes in found.items() if not small.among(cells[system, s])}
        for system, found in reader.settled.items()
    }
    return replace(reader, settled=settled)
