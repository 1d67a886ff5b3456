"""Steps 1 to 4 of AQ21-OG: from a table to examples over a repaired hierarchy."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import pandas as pd

from learner.data.examples import IRRELEVANT, Column, Examples, Indices
from learner.data.schema import Schema
from learner.progress import log
from ontokit.dataset.codes import Coded, map_groups
from ontokit.dataset.graph_paths import with_graph_roles, with_paths
from ontokit.dataset.ontology import Ontology, excluded_nodes, ontology_of
from ontokit.dataset.patients import patients_of
from ontokit.dataset.roles import Roles, roles_of
from ontokit.dataset.spec import DataSpec
from ontokit.dataset.table_encoder import InputWarnings, TableEncoder
from ontokit.dataset.usage import Usage, usage_of
from ontokit.mapping import Mapping
from ontokit.mirror import open_mirror
from ontokit.tables.missing import missing_values


@dataclass(frozen=True)
class Dataset:
    examples: Examples
    patients: Indices
    """A number for each row, equal for the rows of one patient."""
    encoder: TableEncoder
    mapping: Mapping
    ontology: Ontology
    usage: Usage = field(default_factory=Usage)


def build_dataset(
    table: pd.DataFrame,
    outcomes: Collection[str],
    spec: DataSpec,
    *,
    whole: bool = True,
    patients: Indices | None = None,
) -> Dataset:
    """Read every column but the `outcomes`. Step 5, learning, is `fit_predictor`.

    Without `whole`, map and extract only what learning needs, and not the study's full record.
    """
    long = None if spec.long is None else spec.read(spec.long)
    roles = roles_of(table, long, outcomes, with_graph_roles(table, outcomes, spec))
    patients = patients_of(table, roles.id) if patients is None else patients
    coded, ontology = (
        _coded(table, long, roles, spec, whole) if roles.groups else (Coded(), Ontology())
    )
    encoder = TableEncoder(
        coded.codes, roles.decimals, roles.id, tuple(map(str, table)), missing_values(spec.missing)
    )
    columns: dict[str, Column] = dict(coded.sets)
    columns |= {a.name: encoder.plain(a, table, InputWarnings()) for a in roles.plain}
    if starred := [name for name, column in columns.items() if (column.state == IRRELEVANT).any()]:
        log.warning(f"A * in {', '.join(starred)} means irrelevant: it meets every condition.")
    schema = Schema((*roles.plain, *roles.groups), ontology.hierarchy)
    examples = Examples(schema, columns, len(table))
    encoder = encoder.profiled(table, columns)
    examples, encoder, ontology = with_paths(examples, encoder, ontology, table, outcomes, spec)
    usage = usage_of(coded, patients) if whole else Usage()
    return Dataset(examples, patients, encoder, coded.mapping, ontology, usage)


def _coded(
    table: pd.DataFrame, long: pd.DataFrame | None, roles: Roles, spec: DataSpec, whole: bool
) -> tuple[Coded, Ontology]:
    mirror = open_mirror(spec.db)
    # 1. Map the values to concepts.
    coded = map_groups(mirror, roles.groups, table, long, spec, whole)
    # 2 to 4. Extract their sub-hierarchy and repair it, as the pairs that `extract` writes.
    ontology = ontology_of(mirror, coded.mapping, coded.nodes(), spec, whole)
    ontology = replace(ontology, excluded=excluded_nodes(mirror, ontology, spec))
    return coded.without(ontology.excluded, roles.groups), ontology
