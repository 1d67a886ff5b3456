"""A finished run."""

from dataclasses import asdict, dataclass, field
from html import escape

import pandas as pd

from learner.methods import METHODS
from ontokit.events.record import Step
from ontokit.hierarchy import Extraction
from ontokit.mapping import Mapping
from ontokit.predictor.predictor import Predictor
from ontokit.study.evaluation import Evaluation, RuleFigures
from ontokit.study.provenance import Provenance
from ontokit.study.table_one import TableOne

_SHOWN = 10
_COUNTS = ["p", "n", "u", "held_out_p", "held_out_n"]


@dataclass(frozen=True)
class Flow:
    """Who is left after each step. The difference between two steps is who was left out."""

    steps: tuple[Step, ...]
    """From the raw tables, or the table, to the rows that are used."""
    training: Step
    test: tuple[Step, ...]
    """From the held-out rows, or the test file, to those that the figures are of."""


@dataclass(frozen=True, repr=False)
class Run:
    """What `learn` returns. `predict`, `evaluate` and `export` take it.

    Attributes
    ----------
    rules : list of str
        The rules in the attributional notation.
    rule_table : DataFrame
        A row for each rule, with its training counts, and its held-out risk and odds ratio.
    held_out : Evaluation or None
        The figures on held-out rows.
    leaks : dict
        For each column that seems to give the outcome away, a warning.
    mapping : Mapping
        How each code was read.
    """

    predictor: Predictor
    held_out: Evaluation | None
    mapping: Mapping
    extraction: Extraction | None
    provenance: Provenance
    flow: Flow | None = None
    table_one: TableOne | None = None
    leaks: dict[str, str] = field(default_factory=dict)
    rule_counts: tuple[tuple[int, ...], ...] = ()
    """With more than two classes, each rule's training rows by class, which masking needs."""
    min_cell: int = 1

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
        lines = [f"{number:>2}. {rule}" for number, rule in enumerate(self.rules, start=1)]
        more = [f"... and {len(lines) - _SHOWN:,} more in .rules"] * (len(lines) > _SHOWN)
        return "\n".join([self._heading(), *lines[:_SHOWN], *more])

    def _repr_html_(self) -> str:
        shown = ["rule", "points", "held_out_risk", "odds_ratio"][: 4 if self.min_cell == 1 else 1]
        with pd.option_context("display.max_colwidth", None):
            rules = self.rule_table.filter(shown).to_html(
                max_rows=2 * _SHOWN, float_format="{:.3g}".format, na_rep=""
            )
        return f"<p>{escape(self._heading())}</p>{rules}"

    def _heading(self) -> str:
        """With small cells to mask, the figures are left to the report."""
        scores = self.held_out.classes if self.held_out and self.min_cell == 1 else {}
        aucs = [f"; held-out AUC {s.auc:.3f} for {label}" for label, s in scores.items() if s.auc]
        title, count = METHODS[self.predictor.model.method].title, len(self.rules)
        return f"{title}: {count:,} rule{'s' * (count != 1)}{''.join(aucs)}."


def _held_out_columns(figures: RuleFigures) -> dict[str, object]:
    plain = asdict(figures)
    del plain["by_class"]
    ratio = {
        f"odds_ratio_{name}".removesuffix("_estimate"): value
        for name, value in plain.pop("odds_ratio").items()
    }
    return {f"held_out_{name}": value for name, value in plain.items()} | ratio
