"""All that may be shown of a run. The text, the page and the tables are written from this."""

from dataclasses import dataclass

from learner.data.hierarchy import Hierarchy
from ontokit.disclosure.cohort import ShownStep, ShownTableOne, shown_flow, shown_table_one
from ontokit.disclosure.held_out import HeldOut, held_out_figures
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import Training, training_figures
from ontokit.study.result import Run


@dataclass(frozen=True)
class Shown:
    training: Training
    held_out: HeldOut | None
    flow: list[ShownStep]
    table_one: ShownTableOne | None


def shown_run(run: Run, small: SmallCells) -> Shown:
    model, links = run.predictor.model, run.extraction.hierarchy if run.extraction else Hierarchy()
    training = training_figures(model, small, links, run.rule_counts)
    held_out = held_out_figures(model, run.held_out, small) if run.held_out else None
    return Shown(
        training,
        held_out,
        shown_flow(run.flow, run.provenance.validation == "file", small) if run.flow else [],
        shown_table_one(run.table_one, model, training, held_out, small) if run.table_one else None,
    )
