"""A finished run."""

from dataclasses import dataclass, field
from html import escape

import pandas as pd

from ontokit.dataset.usage import Usage
from ontokit.hierarchy import Extraction
from ontokit.mapping import Mapping
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.metric import Count, Exact, Metric, Observed, Private
from ontokit.study.evaluation import Evaluation
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.provenance import Provenance
from ontokit.study.rarity import Rare
from ontokit.study.rule_figures import RuleFigures
from ontokit.study.table_one import TableOne
from ontokit.study.training import Training

_COUNTS = ["p", "n", "u", "held_out_p", "held_out_n", "held_out_rows"]


@dataclass(frozen=True)
class FlowStep:
    """Who is left after a step, and the rows that it left out. A count that is masked is None."""

    label: str
    patients: int | None
    rows: Count | None
    left_out: Count | None


@dataclass(frozen=True)
class Flow:
    steps: tuple[FlowStep, ...]
    """From the raw tables, or the table, to the rows that are used."""
    training: FlowStep
    test: tuple[FlowStep, ...]
    """From the held-out rows, or the test file, to those that the figures are of."""
    facts: dict[str, Count | Metric | None] = field(default_factory=dict)
    """What the outcome's kind says of the rows that are used, such as their median follow-up."""


@dataclass(frozen=True, repr=False)
class Run:
    """What `learn` returns. `predict`, `evaluate`, `export` and `explore` take it.

    Printed, it shows what the command does.

    Attributes
    ----------
    rules : list of str
        The rules in the attributional notation.
    rule_table : DataFrame
        A row for each rule, with its training counts, and its held-out risk and odds ratio. After
        cross-validation those are of the training rows, and `recurs` gives the rule's stability.
    held_out : Evaluation or None
        The figures on held-out rows, or out of fold.
    leaks : dict
        For each column that seems to give the outcome away, a warning.
    mapping : Mapping
        How each code was read.
    """

    predictor: Exact[Predictor]
    mapping: Exact[Mapping]
    extraction: Exact[Extraction | None]
    provenance: Provenance
    training: Training
    held_out: Evaluation | None
    flow: Flow
    table_one: TableOne
    leaks: dict[str, str] = field(default_factory=dict)
    rare: Exact[Rare] = field(default_factory=Rare)
    usage: Usage = field(default_factory=Usage)
    weights_give_counts: bool = False
    """Whether --min-cell must hide the weights, as they are plain ratios of counts."""
    fingerprints: Private[Fingerprints | None] = field(default=None, compare=False)
    summary: str = ""
    """What it prints."""

    @property
    def rules(self) -> list[str]:
        return self.predictor.texts()

    @property
    def rule_table(self) -> pd.DataFrame:
        model = self.predictor.model
        names = ["label", "p", "n", "q", "u", "weight", *["points"] * (model.method == "score")]
        columns = {name: [getattr(rule, name) for rule in model.rules] for name in names}
        tested = pd.DataFrame(map(_held_out_columns, self.held_out.rules if self.held_out else ()))
        table = pd.DataFrame({"rule": self.rules, **columns}).join(tested)
        table = table.astype(dict.fromkeys(table.columns.intersection(_COUNTS), "Int64"))
        # A linear term, or a score's steps, has a value for every row and covers none.
        linear = [rule.linear is not None for rule in model.rules]
        table.loc[linear, table.columns.intersection([*_COUNTS, "q"])] = None
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="number"))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary)}</pre>"


def _held_out_columns(figures: RuleFigures) -> dict[str, object]:
    observed = Observed.to_json(figures)
    columns = {f"held_out_{name}": value for name, value in observed.items()}
    for name, effect in figures.effects.items():
        columns |= {f"{name}_{k}".removesuffix("_estimate"): v for k, v in effect.to_json().items()}
    return columns | ({} if figures.recurs is None else {"recurs": figures.recurs})
