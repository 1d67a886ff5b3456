"""Stop a study whose outcome also stands in its graph."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from learner.data.examples import Floats, Mask, Sets
from learner.data.labels import Labels
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.graph_paths import path_sets, used_paths
from ontokit.dataset.parse_columns import read_numbers
from ontokit.dataset.spec import DataSpec
from ontokit.graphs.record import SEPARATOR, GraphRecord, path_name, step_name
from ontokit.graphs.terms import local_name, name_in
from ontokit.hierarchy.cycles import reach
from ontokit.tables import CodeGroup, gather
from ontokit.tables.checks import accepted_checks

# The correlation with the outcome at which a study stops, and at which it warns.
_SAME, _CLOSE = 0.95, 0.85
_FEWEST_ROWS, _FEWEST_EACH = 20, 5  # fewer could agree by chance
_FEW_NUMBERS = 10


class _Leak(NamedTuple):
    column: str
    concept: str = ""
    """The class of the node that is the outcome. Without one, the path's last predicate is."""


def check_graph_leaks(
    table: pd.DataFrame, spec: DataSpec, labels: Labels, outcomes: Sequence[str]
) -> None:
    """Stop if a predictor restates the outcome, or holds the outcomes of linked nodes.

    Ignored columns are searched too: they show what the outcome is called in the graph.
    """
    record = spec.graph
    if not record or "leak" in accepted_checks(spec.accept):
        return
    known = np.flatnonzero(labels.classes >= 0)
    table, labels = table.iloc[known], labels.take(known)
    names = [name for name in record.columns if name in table]
    sets = path_sets(table, [n for n in names if record.columns[n].measure == "ends"], record)
    used = used_paths(table, outcomes, spec)
    leaks = [*_named_leaks(record, sets, outcomes), *_matches(table, record, sets, labels, used)]
    holders = {leak: [n for n in used if _holds(n, leak, record, sets)] for leak in leaks}
    if leaks := [leak for leak in leaks if holders[leak]]:
        ignore = ",".join(dict.fromkeys(name for leak in leaks for name in holders[leak]))
        exclude = ",".join(dict.fromkeys(_source(leak, record) for leak in leaks))
        column, concept = leaks[0]
        where = f"the class {record.names[concept]} in the path" if concept else "the path"
        raise InputError(
            f"The outcome also stands in the graph, as {where} "
            f"{path_name(record.columns[column].steps)}. Leave it out with --ignore "
            f"{shlex.quote(ignore)}, or make the table again with ontokit graph --exclude "
            f"{shlex.quote(exclude)}. If it is known beforehand, add --accept leak."
        )


def _holds(name: str, leak: _Leak, record: GraphRecord, sets: dict[str, Sets]) -> bool:
    if leak.concept:
        return name in sets and leak.concept in sets[name].nodes
    predicate = record.columns[leak.column].steps[-1].predicate
    return any(step.predicate == predicate for step in record.columns[name].steps)


def _source(leak: _Leak, record: GraphRecord) -> str:
    if leak.concept:
        return local_name(name_in(leak.concept))
    return step_name(record.columns[leak.column].steps[-1])


def _named_leaks(
    record: GraphRecord, sets: dict[str, Sets], outcomes: Sequence[str]
) -> Iterator[_Leak]:
    """Yield the predicates and the nodes' classes that are named as the outcome's column is."""

    def is_outcome(name: str) -> bool:
        return _bare(name) in map(_bare, outcomes)

    for name, path in record.columns.items():
        if len(path.steps) == 1 and (name in outcomes or is_outcome(path.steps[0].label)):
            yield _Leak(name)
        elif not path.steps and name in sets:
            yield from (_Leak(name, c) for c in sets[name].nodes if is_outcome(record.names[c]))


def _bare(name: str) -> str:
    return re.sub(r"^(has|is)[\s_]|[\W_]", "", name.casefold())


def _matches(
    table: pd.DataFrame,
    record: GraphRecord,
    sets: dict[str, Sets],
    labels: Labels,
    used: Collection[str],
) -> Iterator[_Leak]:
    """Yield the facts about a node itself that agree with its outcome in nearly every row.

    A class of several shared things, or a path through them, may be a true rule. It gets a warning.
    """
    sides = [labels.positive(label) for label in labels.target.classes]
    for name, path in record.columns.items():
        if name not in table:
            continue
        if name in sets:
            concepts, present = sets[name].nodes, sets[name].present
        elif name in record.systems:
            group = CodeGroup(name, (name,), "plain", separator=SEPARATOR)
            concepts, present = [], gather(group, table).present
        else:
            numbers = read_numbers(table[name], ".").values
            concepts, present = [], _marks(numbers, path.measure in ("count", "values"))
            if labels.values is not None and name not in record.shared:
                yield from [_Leak(name)] * _is_same_number(numbers, labels.values)
        fits = _agreement(present, sides, among_filled=bool(path.steps))
        groups = _groups(concepts, record) if path.steps else set()
        for place in np.flatnonzero(fits >= _CLOSE)[np.argsort(-fits[fits >= _CLOSE])]:
            concept = concepts[place] if concepts else ""
            if fits[place] >= _SAME and name not in record.shared and concept not in groups:
                yield _Leak(name, "" if path.steps else concept)
            elif concept and name in used and fits[place] == fits.max():
                log.warning(
                    f"{record.names[concept]} in {name} all but gives the outcome away. If it is "
                    "not known when the prediction is made, leave the path out with --ignore."
                )
                break


def _groups(concepts: Sequence[str], record: GraphRecord) -> set[str]:
    """Return the classes that have several of these concepts under them."""
    above = Counter(chain.from_iterable(reach([c], record.parents) for c in concepts))
    return {concept for concept, count in above.items() if count > 1}


def _marks(numbers: Floats, is_count: bool) -> csr_array:
    """Return the rows that have any, for a count, or else those that have each of a few numbers."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if is_count or len(distinct) > _FEW_NUMBERS:
        return csr_array((numbers > 0 if is_count else ~np.isnan(numbers))[:, None])
    return csr_array(numbers[:, None] == distinct)


def _agreement(present: csr_array, sides: Sequence[Mask], among_filled: bool) -> Floats:
    """Return each column's largest phi coefficient with a class, in size.

    With `among_filled`, also try the rows that have a value: the graph may know only some outcomes.
    """
    best = np.zeros(present.shape[1])
    filled = np.diff(present.indptr) > 0
    for rows in [np.ones_like(filled), *[filled] * among_filled]:
        size, called = float(rows.sum()), rows.astype(float) @ present
        for side in sides:
            events = float((side & rows).sum())
            if size >= _FEWEST_ROWS and min(events, size - events) >= _FEWEST_EACH:
                hits = (side & rows).astype(float) @ present
                spread = np.sqrt(called * (size - called) * events * (size - events))
                best = np.maximum(best, abs(hits * size - called * events) / np.maximum(spread, 1))
    return best


def _is_same_number(numbers: Floats, outcome: Floats) -> bool:
    both = ~np.isnan(numbers) & (outcome != 0)
    return bool(both.sum() >= _FEWEST_ROWS and np.isclose(numbers, outcome)[both].mean() >= _SAME)
