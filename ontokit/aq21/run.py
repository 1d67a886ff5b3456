"""Run the tasks of a project file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from learner.data.examples import KNOWN, Column, Examples, Sets
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.settings import Settings
from ontokit.aq21.parser import Cell, Event, Project, parse_project
from ontokit.dataset.build import Dataset
from ontokit.dataset.ontology import Ontology
from ontokit.dataset.parse_columns import read_categories, read_numbers, state_of
from ontokit.dataset.spec import DataSpec, Table
from ontokit.dataset.table_encoder import Codes, TableEncoder
from ontokit.mapping import CodeReader, Mapping, normalise
from ontokit.options import Validation
from ontokit.outcomes.targets import classes_of
from ontokit.study.plan import Plan
from ontokit.study.provenance import provenance_of
from ontokit.study.rarity import Rare
from ontokit.study.result import Run
from ontokit.study.rows import select_rows
from ontokit.study.run import study_sample
from ontokit.tables import CodeGroup
from ontokit.tables.text import read_text

UNSURE = "?"  # in a set, before a value that the event may or may not have


def is_project(data: Table) -> bool:
    return not isinstance(data, pd.DataFrame) and Path(data).suffix.lower() == ".aq21"


def read_project(path: Path, encoding: str | None = None) -> Project:
    return parse_project(read_text(path, encoding), str(path))


def run_project(
    path: Path,
    overrides: dict[str, Any],
    holdout: float | None,
    min_cell: int,
    encoding: str | None,
) -> Iterator[tuple[str, Run]]:
    """Yield each run by its name. The `overrides` are settings that beat those of the file."""
    project = read_project(path, encoding)
    if holdout and project.testing_events:
        raise InputError(f"{path} has Testing_events. Remove them, or leave out --holdout.")
    for name, task in project.tasks.items():
        # The original tests no condition against chance, and its examples are too small for it.
        settings = replace(Settings(significance=1), **(task.options | overrides))
        plan = Plan(task.targets, DataSpec(), settings, settings.method, min_cell=min_cell)
        yield name, _run(path, project, replace(plan, validation=Validation(holdout=holdout or 0)))


def _run(path: Path, project: Project, plan: Plan) -> Run:
    """Return one task's run, tested on the project's testing events if it has any."""
    events = [*project.events, *project.testing_events]
    table = events_table(project, events)
    orders = {a.name: a.domain for a in project.attributes if a.kind == "ordinal"}
    outcome = classes_of(table, plan.targets, DataSpec(ordinal=orders))
    dataset, rows = project_dataset(project, events, outcome.columns), select_rows(table, plan.spec)
    provenance = replace(
        provenance_of(path, table, plan.spec, plan.settings), ontology=bool(project.parents)
    )
    chosen = np.arange(len(events)) >= len(project.events) if project.testing_events else None
    sample = rows.sample(dataset.examples, outcome, plan.spec)
    run, _ = study_sample(plan, provenance, dataset, outcome, rows, sample, chosen)
    return replace(run, rare=Rare())  # the file declares its values, so none is a patient's text


def events_table(project: Project, events: Sequence[Event]) -> pd.DataFrame:
    rows = [[c if isinstance(c, str) else ";".join(c) for c in cells] for _, cells in events]
    return pd.DataFrame(rows, columns=[a.name for a in project.attributes], dtype=object)


def project_dataset(project: Project, events: Sequence[Event], outcomes: Sequence[str]) -> Dataset:
    table, columns = events_table(project, events), dict[str, Column]()
    for index, attribute in enumerate(project.attributes):
        if attribute.kind == "numeric":
            columns[attribute.name] = read_numbers(table[attribute.name], ".")
        elif attribute.holds_concepts:
            columns[attribute.name] = _sets(project, attribute, [(n, e[index]) for n, e in events])
        else:
            columns[attribute.name], unseen = read_categories(attribute, table[attribute.name])
            if unseen:
                line = events[int((table[attribute.name] == unseen[0]).argmax())][0]
                raise _outside(project, line, unseen[0], attribute)
    attributes = tuple(
        replace(attribute, domain=()) if attribute.holds_concepts else attribute
        for attribute in project.attributes
        if attribute.name not in outcomes
    )
    codes = {a.name: _codes(a) for a in project.attributes if a.holds_concepts}
    marks = {a.name: "." for a in attributes if a.kind == "numeric"}
    nodes = {node for a in project.attributes if a.holds_concepts for node in a.domain}
    hierarchy = Hierarchy(project.parents, {node: node for node in nodes})
    return Dataset(
        Examples(Schema(attributes, hierarchy), columns, len(events)),
        np.arange(len(events)),
        TableEncoder(codes, marks, None, (*table,)).profiled(table, columns),
        Mapping(),
        Ontology(hierarchy, recorded=frozenset(nodes)),
    )


def _codes(attribute: Attribute) -> Codes:
    """Return how to read the attribute in a later table: its domain's values, separated by ;."""
    name = attribute.name
    nodes: dict[str, tuple[str, ...] | None] = {
        normalise("text", n): (n,) for n in attribute.domain
    }
    return Codes(
        CodeGroup(name, (name,), "text", separator=";"),
        CodeReader(name, "text", {}, {"text": nodes}),
    )


def _sets(project: Project, attribute: Attribute, cells: list[tuple[int, Cell]]) -> Sets:
    place = {node: index for index, node in enumerate(attribute.domain)}
    state = np.array([state_of(c) if isinstance(c, str) else KNOWN for _, c in cells], np.int8)
    marks: tuple[list[tuple[int, int]], ...] = ([], [])
    for row in np.flatnonzero(state == KNOWN).tolist():
        line, cell = cells[row]
        unsure = False
        for value in [cell] if isinstance(cell, str) else cell:
            if value != UNSURE:
                if value not in place:
                    raise _outside(project, line, value, attribute)
                marks[unsure].append((row, place[value]))
            unsure = value == UNSURE
    present, open_ = (
        csr_array(
            (np.ones(len(m), bool), np.array(m, np.int32).reshape(-1, 2).T),
            (len(cells), len(place)),
        )
        for m in marks
    )
    return Sets(attribute.domain, present, state, open_ if open_.nnz else None)


def _outside(project: Project, line: int, value: str, attribute: Attribute) -> InputError:
    return InputError(
        f"{project.origin}, line {line}: {value[:40]!r} is not in the domain of {attribute.name}. "
        "Add it there, or write ? if it is unknown."
    )
