"""What `static/codes.js` needs to read the codes of one attribute, as `predict` does."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from learner.data.schema import Attribute
from ontokit.dataset.graph_paths import code_of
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


def code_field(attribute: Attribute, predictor: Predictor) -> Json:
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
        found = lookup(reader, name, wanted, concepts, whole=not of_set, compact=True)
        system = reader.codebooks[name].system if name in reader.codebooks else code_system(name)
        shape = CUI if name == "cui" else None if is_enumerable(system) else system.shape
        headings = found.headings.items()
        members = places(nodes[0] for _, nodes in headings if nodes and nodes[0] in wanted)
        return {
            "name": name,
            "title": system_named(name).title,
            **{
                part: getattr(system, part)
                for part in ("replaced", "before", "after", "folds_case")
            },
            "dotted": name in ICD,
            "shape": shape and shape.pattern,
            "members": [[spelling, *places(nodes)] for spelling, nodes in found.members.items()],
            "prefixes": [[prefix, *places(nodes)] for prefix, nodes in found.prefixes.items()],
            "placed": _front_coded(s for s in found.placed if s not in found.members),
            "rejected": found.rejected,
            "unplaced": [s for s, nodes in found.read.items() if nodes is None and headings],
            "later": system.later_shape and system.later_shape.pattern,
            "headings": {
                "members": _runs(members),
                "placed": _front_coded(stem for stem, n in headings if n and n[0] not in wanted),
                "rejected": _front_coded(stem for stem, n in headings if not n),
            },
            "identities": list(found.identities(name).items()) if counts_all else [],
        }

    data: Json = {"name": attribute.name, "kind": attribute.kind, "first_of": of_set}
    if attribute.path and attribute.path.measure == "ends":  # a typed node would bring no classes
        data["ticks"] = [(predictor.concepts[c].name, places([code_of(c)])) for c in concepts]
    elif group.shape == "ticks":
        ticks = {name: reader.nodes(group.system, name) for name in group.columns}
        asked = {name: [n for n in ticks[name] if counts_all or n in wanted] for name in ticks}
        data["ticks"] = [(name, places(nodes)) for name, nodes in asked.items() if nodes]
    else:
        data["systems"] = list(map(system_data, systems_of(codes)))
        data["named"], data["negatives"] = group.named_systems, not group.drops_negatives
    members = [(c, sorted(place[n] for n in below(c) & place.keys())) for c in concepts]
    if "ticks" in data:
        return data | {"concepts": members}
    # A model of both ICD eras has 100,000 codes. `unpack` in codes.js reverses what follows.
    return data | {
        "codes": _front_coded((split_node(node) or ("", node))[1] for node in place),
        **_abridged(titles.get(node, "") for node in place),
        "concepts": [(concept, _runs(own)) for concept, own in members],
    }


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    """Return the first and the last of each run of consecutive numbers."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    count, most = 0, min(len(one), len(other))
    while count < most and one[count] == other[count]:
        count += 1
    return count


def _front_coded(texts: Iterable[str]) -> list[str]:
    """Put a digit in the place of the first characters that each text shares with the last."""
    pairs = ((_shared(last[:9], text), text) for last, text in pairwise(["", *texts]))
    return [f"{shared}{text[shared:]}" for shared, text in pairs]


def _abridged(titles: Iterable[str]) -> Json:
    """Give each title as the count of first words that it shares with the last, and its ending."""
    endings: dict[str, int] = {}
    numbers = []
    for last, words in pairwise([[], *(title.split(" ") for title in titles)]):
        shared = _shared(last, words[:-1])
        numbers += [shared, endings.setdefault(" ".join(words[shared:]), len(endings))]
    return {"titles": numbers, "endings": list(endings)}
