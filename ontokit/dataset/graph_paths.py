"""Read the columns that `ontokit graph` made, with their paths and the graph's classes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Sets
from learner.data.schema import CLASS, Attribute, Schema
from learner.errors import InputError
from learner.rules.model import Model
from ontokit.dataset.concepts import Concept
from ontokit.dataset.drift import Profile, filled_share
from ontokit.dataset.ontology import Ontology
from ontokit.dataset.spec import DataSpec, listed
from ontokit.dataset.table_encoder import Codes, TableEncoder
from ontokit.graphs.record import SEPARATOR, GraphRecord, read_graph_record
from ontokit.graphs.terms import cell_code, is_concept
from ontokit.mapping import CodeReader, normalise
from ontokit.mapping.codebook import Codebook
from ontokit.mapping.systems import code_system
from ontokit.mirror import code_node
from ontokit.tables import CodeGroup, gather, match_columns

_ROOT = "graph root"  # rules never name a root, and the graph's top classes are worth naming
# No rule quotes a node or value that fewer rows have: it may be a patient's name.
_FEWEST_ROWS = 5


def with_graph(spec: DataSpec, data: object) -> DataSpec:
    """Return the spec with the record of a graph's table, if the data is one."""
    record = read_graph_record(data)
    return replace(spec, graph=record, id=spec.id or record.id) if record else spec


def used_paths(table: pd.DataFrame, reserved: Collection[str], spec: DataSpec) -> list[str]:
    """Return the graph's columns that are predictors."""
    left = {*reserved, *(n for text in listed(spec.ignore) for n in match_columns(table, text))}
    return [n for n in (spec.graph.columns if spec.graph else ()) if n in table and n not in left]


def with_graph_roles(table: pd.DataFrame, reserved: Collection[str], spec: DataSpec) -> DataSpec:
    """Return the spec with a graph's code columns added. It ignores those `with_paths` reads."""
    if not (record := spec.graph):
        return spec
    used = used_paths(table, reserved, spec)
    sets = [name for name in used if record.columns[name].measure == "ends"]
    for text in (*listed(spec.codes), *listed(spec.structured)):
        if (name := text.partition(":")[0]) in sets:
            raise InputError(
                f"{name} holds a graph's nodes. To read them as codes, make the table again with "
                "ontokit graph --codes PREDICATE:SYSTEM."
            )
    codes = [f"{name}:{record.systems[name]}" for name in used if name in record.systems]
    ignore = [*listed(spec.ignore), *sets, *[record.id] * (record.id in table)]
    return replace(spec, codes=[*listed(spec.codes), *codes], ignore=ignore)


def with_paths(
    examples: Examples,
    encoder: TableEncoder,
    ontology: Ontology,
    table: pd.DataFrame,
    reserved: Collection[str],
    spec: DataSpec,
) -> tuple[Examples, TableEncoder, Ontology]:
    """Add the sets of nodes and classes, and give each of the graph's attributes its path."""
    if not (record := spec.graph):
        return examples, encoder, ontology
    used = used_paths(table, reserved, spec)
    sets = path_sets(table, [n for n in used if record.columns[n].measure == "ends"], record)
    kept = _nameable(sets, len(table), spec.ontology)
    sets = {name: _only(each, kept) for name, each in sets.items()}
    codes = {name: _codes(name) for name in sets}
    for name in record.systems.keys() & encoder.codes.keys():  # training may have no list
        own = encoder.codes[name]
        codes[name] = Codes(
            replace(own.group, separator=SEPARATOR, other_separators=()), own.reader
        )
    own_links = {c: tuple(p for p in record.parents[c] if p in kept) or (_ROOT,) for c in kept}
    known = ontology.hierarchy
    hierarchy = replace(
        known,
        parents={**known.parents, **dict(sorted(own_links.items())), _ROOT: ()},
        names={**known.names, **{c: record.names[c] for c in sorted(kept)}, _ROOT: "anything"},
        nameable=None if known.nameable is None else known.nameable | kept,
        catch_alls=known.catch_alls | {_ROOT},
    )
    attributes = [*examples.schema.attributes, *(Attribute(name, "set") for name in sets)]
    schema = Schema(
        tuple(replace(a, path=record.columns.get(a.name)) for a in attributes), hierarchy
    )
    return (
        Examples(schema, {**examples.columns, **sets}, examples.size),
        _with_sets(encoder, codes, sets, used),
        replace(
            _GraphOntology(**{f.name: getattr(ontology, f.name) for f in fields(ontology)}),
            hierarchy=hierarchy,
        ),
    )


def _with_sets(
    encoder: TableEncoder, codes: Mapping[str, Codes], sets: Mapping[str, Sets], used: list[str]
) -> TableEncoder:
    """Return the encoder that reads the sets too, and allows for a later graph without a path."""
    known = {**encoder.profiles, **{n: Profile(filled_share(each)) for n, each in sets.items()}}
    profiles = {name: replace(each, may_be_empty=name in used) for name, each in known.items()}
    return replace(encoder, codes={**encoder.codes, **codes}, profiles=profiles)


def path_sets(table: pd.DataFrame, names: Collection[str], record: GraphRecord) -> dict[str, Sets]:
    """Return the concepts in each of these columns, less those that only one row has."""
    concepts, sets = {cell_code(concept): concept for concept in record.parents}, {}
    for name in names:
        cells = gather(_codes(name).group, table)
        known = [place for place, (_, code) in enumerate(cells.values) if code in concepts]
        nodes = [concepts[cells.values[place][1]] for place in known]
        sets[name] = Sets(nodes, cells.present[:, known], np.zeros(len(table), np.int8))
    return sets


def _nameable(sets: Mapping[str, Sets], rows: int, classes: bool) -> frozenset[str]:
    most: Counter[str] = Counter()
    for each in sets.values():
        counts = np.bincount(each.present.indices, minlength=len(each.nodes)).tolist()
        most |= Counter(dict(zip(each.nodes, counts, strict=True)))
    fewest = min(_FEWEST_ROWS, rows // 10)
    return frozenset(c for c in most if (classes if c.startswith(CLASS) else most[c] >= fewest))


def _only(sets: Sets, kept: Collection[str]) -> Sets:
    places = [place for place, node in enumerate(sets.nodes) if node in kept]
    return Sets([sets.nodes[place] for place in places], sets.present[:, places], sets.state)


def _codes(name: str) -> Codes:
    group = CodeGroup(name, (name,), "plain", separator=SEPARATOR)
    return Codes(group, CodeReader(name, "plain", {"plain": Codebook(code_system("plain"))}, {}))


def code_of(concept: str) -> str:
    """Return the code node that stands for a graph's concept in a table's cells."""
    return code_node("plain", normalise("plain", cell_code(concept)))


@dataclass(frozen=True)
class _GraphOntology(Ontology):
    def concepts(self, model: Model) -> dict[str, Concept]:
        """Give a class its subclasses as members, but no nodes: a later graph types those."""
        found, hierarchy = super().concepts(model), self.hierarchy
        for concept in filter(is_concept, model.concepts()):
            below = {concept, *(c for c in hierarchy.below(concept) if c.startswith(CLASS))}
            members = {code_of(each): hierarchy.name(each) for each in sorted(below)}
            found[concept] = replace(found[concept], members=members)
        return found
