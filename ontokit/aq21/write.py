"""Write a finished run's problem as a project file: domains, attributes, settings and events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from learner.data.examples import KNOWN, Examples, Sets
from learner.data.schema import Attribute
from learner.errors import InputError
from learner.progress import log
from learner.rules.notation import number
from ontokit.aq21.lexer import ARROW, word
from ontokit.aq21.options import option_lines
from ontokit.aq21.run import (
    UNSURE,
    events_table,
    is_project,
    project_dataset,
    read_project,
)
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.conditions import PlainColumn, rows_meeting, tested_columns
from ontokit.dataset.ontology import concept_label
from ontokit.dataset.parse_columns import categories
from ontokit.dataset.spec import DataSpec, Table
from ontokit.files import run_file
from ontokit.mirror import Database, split_node
from ontokit.outcomes.classes import Classes
from ontokit.predictor.predictor import Predictor
from ontokit.study.provenance import Provenance, file_hash
from ontokit.study.rows import read_rows, select_rows, survey_columns
from ontokit.tables import text_values

_TYPES = {"ordinal": "linear", "numeric": "continuous"}
_META_VALUES = ["", "?", "N/A", "*"]  # by state


def project_text(
    predictor: Predictor, provenance: Provenance, folder: Path, data: Table | None, db: Database
) -> str:
    """Return an AQ21 project whose events are the rows of `data`, or of the run's own file.

    `folder` holds the run's mapping and hierarchy. The rows of a `--split` become testing events.
    """
    if data is None:
        data = Path(provenance.file or "")
        if not data.is_file() or file_hash(data) != provenance.sha256:
            raise InputError("The run's data has moved or changed. Name its rows with --data.")
    spec, outcome = _spec(provenance, folder, db), predictor.outcome
    if type(outcome) is not Classes:
        raise InputError(f"An AQ21 project holds classes, and the model is of {outcome.name}.")
    table, dataset = _dataset(data, outcome.columns, spec, provenance.split)
    log.warning("An AQ21 project holds a line for each patient. Guard it as you do the data.")
    given = (spec.weights, provenance.only, provenance.rules, *provenance.constraints.values())
    if (
        any(given)
        or provenance.recalibrated
        or predictor.model.adjusted
        or predictor.model.method != "aq"
    ):
        log.warning(
            "A project has no place for weights, --only, --rules, --method, --adjust, held signs, "
            "bans or recalibration, so running it will give another model."
        )
    examples = _with_outcomes(dataset.examples, table, outcome)
    names, attributes = _node_names(examples), examples.schema.attributes
    sources = ", ".join(f"{sab} ({release})" for sab, release in predictor.sources.items())
    about = [f"Vocabulary: {sources}"] * bool(sources) + ["The run found:", *predictor.texts()]
    cells = zip(*(_cells(examples, attribute, names) for attribute in attributes), strict=True)
    events, tested = list(map(", ".join, cells)), np.zeros(len(table), bool)
    if provenance.split:
        tested = rows_meeting(provenance.split, table, spec, flag="--split")
    lines = [
        *(f"# {' '.join(line.split())}" for line in about),
        *_block("Domains", (line for a in attributes for line in _domain(examples, a, names))),
        *_block("Attributes", map(_declaration, attributes)),
        *_block("Runs", _block("run", [_consequent(predictor), *option_lines(predictor.settings)])),
        *_block("Events", compress(events, ~tested)),
        *(_block("Testing_events", compress(events, tested)) if tested.any() else ()),
    ]
    return "\n".join(lines) + "\n"


def _spec(provenance: Provenance, folder: Path, db: Database) -> DataSpec:
    mapping, hierarchy = run_file(folder, "mapping.csv"), run_file(folder, "hierarchy.tsv")
    coded = bool(provenance.columns.get("codes") or provenance.columns.get("structured"))
    return DataSpec(
        **provenance.columns,
        ontology=provenance.ontology,
        exclude=provenance.excluded,
        db=db,
        mapping=mapping if coded and mapping.is_file() else None,
        hierarchy=hierarchy if provenance.ontology and hierarchy.is_file() else None,
    )


def _dataset(
    data: Table, outcomes: list[str], spec: DataSpec, split: str | None
) -> tuple[pd.DataFrame, Dataset]:
    if not isinstance(data, pd.DataFrame) and is_project(data):
        project = read_project(Path(data))
        events = project.events
        return events_table(project, events), project_dataset(project, events, outcomes)
    table = select_rows(read_rows(data, spec), spec).table
    reserved = [*outcomes, *survey_columns(table, spec)]
    reserved += tested_columns(split, table, spec) if split else []
    return table, build_dataset(table, reserved, spec)


def _with_outcomes(examples: Examples, table: pd.DataFrame, outcome: Classes) -> Examples:
    added = {
        name: PlainColumn(Attribute(name, "nominal", tuple(categories(*text_values(table[name])))))
        for name in outcome.columns
    }
    added |= {c.attribute.name: c for c in outcome.read_as if c.attribute.kind != "nominal"}
    columns = {name: column.read(table)[0] for name, column in added.items()}
    attributes = (*examples.schema.attributes, *(column.attribute for column in added.values()))
    schema = replace(examples.schema, attributes=attributes)
    return Examples(schema, {**examples.columns, **columns}, examples.size)


def _node_names(examples: Examples) -> dict[str, str]:
    """Return each node's name in the project. A label that is not unique gets the node's id too."""
    hierarchy = examples.schema.hierarchy
    sets = [column for column in examples.columns.values() if isinstance(column, Sets)]
    nodes = hierarchy.above(*(node for column in sets for node in column.nodes))
    labels = {n: n if split_node(n) else concept_label(hierarchy, n) for n in nodes}
    uses = Counter(labels.values())
    return {n: word(label if uses[label] == 1 else f"{n} {label}") for n, label in labels.items()}


def _domain(examples: Examples, attribute: Attribute, names: dict[str, str]) -> Iterator[str]:
    if attribute.holds_concepts:
        hierarchy, values = examples.schema.hierarchy, examples.sets(attribute.name).nodes
        links = (
            f"{names[child]} {ARROW} {names[parent]},"
            for child in sorted(hierarchy.above(*values))
            for parent in hierarchy.parents.get(child, ())
        )
        head = f"{word(attribute.name + '_domain')} {attribute.kind}"
        yield from _block(f"{head} {{{', '.join(names[value] for value in values)}}}", links)


def _declaration(attribute: Attribute) -> str:
    parts = [word(attribute.name), _TYPES.get(attribute.kind, attribute.kind)]
    if attribute.holds_concepts:
        parts[1] = word(attribute.name + "_domain")
    elif attribute.kind != "numeric":
        parts.append(f"{{{', '.join(map(word, attribute.domain))}}}")
    if attribute.cuts:
        ends = attribute.cuts[0] - 1, *attribute.cuts, attribute.cuts[-1] + 1
        parts.append(f"ranges [{', '.join(map(number, ends))}]")
    parts += [f"ChiMerge {attribute.intervals}"] * bool(attribute.intervals)
    parts += [f"epsilon = {attribute.epsilon}"] * (attribute.epsilon is not None)
    parts += [f"cost = {attribute.cost}"] * (attribute.cost != Attribute.cost)
    return " ".join(parts)


def _consequent(predictor: Predictor) -> str:
    first, *others = predictor.model.target.consequents
    signs = first.relations or ("=",) * len(first.terms)
    terms = (
        f"[{word(column)}{sign}{'*' if others else word(value)}]"
        for (column, value), sign in zip(first.terms, signs, strict=True)
    )
    return f"Consequent = {' & '.join(terms)}"


def _cells(examples: Examples, attribute: Attribute, names: dict[str, str]) -> Iterator[str]:
    column, domain = examples[attribute.name], [word(value) for value in attribute.domain]
    cells = np.zeros(0) if isinstance(column, Sets) else column.values
    for row, state in enumerate(column.state.tolist()):
        if state != KNOWN:
            yield _META_VALUES[state]
        elif isinstance(column, Sets):
            values = [names[node] for node in column.of_row(row)]
            unsure = () if column.unsure is None else np.flatnonzero(column.unsure[[row]].toarray())
            values += [f"{UNSURE} {names[column.nodes[index]]}" for index in map(int, unsure)]
            single = attribute.kind == "structured" and len(values) == 1
            yield values[0] if single else f"{{{', '.join(values)}}}"
        else:
            yield domain[int(cells[row])] if domain else number(cells[row])


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [head, "{", *(f"  {line}" for line in lines), "}"]
