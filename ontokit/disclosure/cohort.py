"""What may be shown of the flow of patients and of Table 1. A count that is masked is None."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import Among, Conjunction
from learner.rules.model import Model
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.ledger import Counts, Ledger
from ontokit.disclosure.nesting import nesting
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import Training
from ontokit.events.record import Step
from ontokit.study.result import Flow
from ontokit.study.table_one import COMORBIDITY, Cell, Characteristic, TableOne


@dataclass(frozen=True)
class ShownStep:
    label: str
    rows: int | None
    patients: int | None
    left_out: int | None
    """The rows lost since the step before. It is 0 for the first step of a chain."""


@dataclass(frozen=True)
class ShownTableOne:
    groups: dict[str, int | None]
    rows: tuple[tuple[Characteristic, Sequence[Cell | None]], ...]
    """Each with the cells to show in the place of its own."""
    weighted: bool
    omitted: int


def shown_flow(flow: Flow, separate_file: bool, small: SmallCells) -> list[ShownStep]:
    """Return the steps to the rows that are used, the training rows, and the steps of the test."""
    used = [flow.training, *(flow.test[-1:] if not separate_file else ())]
    end = Step("", sum(each.patients for each in used), sum(each.rows for each in used))
    training = _chain([flow.training], flow.training, small)
    test = _chain(flow.test, flow.test[-1], small) if flow.test else []
    # The total less the shown part would give the other.
    whole = all(each.rows is not None for each in (*training, *test[-1:]))
    return [*_chain(flow.steps, end if whole else None, small), *training, *test]


def _chain(steps: Sequence[Step], end: Step | None, small: SmallCells) -> list[ShownStep]:
    """Work back from the `end`, which is known. A step is shown if the next shown is not close."""

    def shown(counts: list[int], known: int | None) -> list[int | None]:
        found: list[int | None] = []
        for count in reversed(counts):
            show = known is not None and not small.among(count, count - known)
            found.append(count if show else None)
            known = count if show else known
        return found[::-1]

    rows = shown([each.rows for each in steps], end.rows if end else None)
    patients = shown([each.patients for each in steps], end.patients if end else None)
    return [
        ShownStep(
            step.label,
            own,
            None if own is None or small.among(step.rows - step.patients) else people,
            None if own is None or before is None else before - own,
        )
        for step, own, before, people in zip(steps, rows, [rows[0], *rows], patients, strict=False)
    ]


def shown_table_one(
    table: TableOne, model: Model, training: Training, held_out: HeldOut | None, small: SmallCells
) -> ShownTableOne:
    """A masked table has no columns for training and test, which would be a second partition."""
    if not small:
        rows = tuple((each, each.cells) for each in table.characteristics)
        return ShownTableOne(dict(table.groups), rows, table.weighted, table.omitted)
    bases = [
        *training.bases.values(),
        *(m.base for m in (held_out.classes if held_out else {}).values()),
    ]
    sizes, classes = list(table.groups.values()), model.target.classes
    order = [1 + classes.index(label) for label in dict.fromkeys([*training.bases, *classes])]
    # Without the classes' totals, the table is of all rows as one class.
    places, width = (order, 1 + len(classes)) if all(bases) else ([0], 1)
    totals = {str(place): (sizes[place], sizes[0] - sizes[place]) for place in places}
    ledger = Ledger(small, totals, nesting(model.schema.hierarchy, Hierarchy()))
    for premise, counts in _rule_counts(model, training, held_out):
        ledger.enter(counts if width > 1 else (sum(counts), 0), premise)

    def counts_of(each: Characteristic) -> Counts:
        return (*(each.cells[place].count for place in places), *[0] * (width == 1))

    found: list[tuple[Characteristic, Sequence[Cell | None]]] = []
    for name, group in groupby(table.characteristics, lambda each: each.name):
        parts = list(group)
        values = sorted(
            (each for each in parts if each.value), key=lambda each: -each.cells[0].count
        )
        shown = [each for each in values if ledger.admits(counts_of(each), _premise(each, model))]
        if name != COMORBIDITY:
            shown = shown[: ledger.leading_parts([counts_of(each) for each in shown])]
        for each in parts:
            cells = each.cells[:width]
            if not each.value:
                found.append((each, [None if small.among(c.count) else c for c in cells]))
            elif name == COMORBIDITY or not small.among(
                cells[0].count
            ):  # a rare value is not named
                found.append((each, cells if each in shown else [None] * width))
    known = training.rows is not None and (held_out is None or held_out.rows is not None)
    groups = {title: size if known else None for title, size in list(table.groups.items())[:width]}
    return ShownTableOne(groups, tuple(found) if known else (), table.weighted, table.omitted)


def _premise(row: Characteristic, model: Model) -> Conjunction | None:
    if row.name == COMORBIDITY:
        return None
    return (Among(row.name, (row.value or "",)),)


def _rule_counts(
    model: Model, training: Training, held_out: HeldOut | None
) -> Iterator[tuple[Conjunction, Counts]]:
    """A reader can add a rule's training and held-out counts, to set them against Table 1."""
    for index, (rule, finding) in enumerate(zip(model.rules, training.findings, strict=True)):
        tested = held_out.rules[index] if held_out else None
        if finding.by_class and (tested or not held_out):
            more = tested.by_class if tested else [0] * len(finding.by_class)
            yield rule.conditions, tuple(a + b for a, b in zip(finding.by_class, more, strict=True))
