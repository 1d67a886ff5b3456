"""An outcome that is a class, such as died = yes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.factorize import looked_up
from learner.data.labels import Labels
from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.progress import log
from learner.rules.notation import consequent_clauses, outcome_words
from learner.rules.parser import plain_condition
from learner.rules.syntax import Clause
from ontokit.dataset.conditions import PlainColumn
from ontokit.dataset.conditions import truth as rows_true
from ontokit.outcomes.kind import ChanceTest, Figures, OutcomeKind, Truth
from ontokit.statistics import classification
from ontokit.statistics.estimates import ENOUGH_EVENTS, Linearised, auc, proportion
from ontokit.statistics.metric import Metric, Observed, by_name, ratio
from ontokit.statistics.regression import odds_ratios
from ontokit.statistics.sample_size import patients_for_risk
from ontokit.statistics.sampling import Z95
from ontokit.tables import is_number

USEFUL_AUC = 0.6


@dataclass(frozen=True)
class Classes(OutcomeKind):
    named: bool
    """Whether the user named the value to predict, so that probabilities are of that value."""
    exhaustive: bool
    """Whether the classes are all the values of the column, so that any other is a mistake."""
    read_as: tuple[PlainColumn, ...] = ()
    """Each column as training had it. The first release did not keep this."""
    kind: Literal["classes"] = "classes"

    methods = ("aq", "ensemble", "score")
    quantity = "risk"
    compared: ClassVar[tuple[str, ...]] = (
        "auc",
        "f1",
        "precision",
        "recall",
        "brier",
        "calibration_slope",
    )

    @property
    def name(self) -> str:
        first, *others = self.target.consequents
        if others:
            return f"each class of {self.columns[0]}"
        return " and ".join(" ".join(clause) for clause in consequent_clauses(first))

    def level_words(self, label: str) -> str:
        own = next(each for each in self.target.consequents if each.label == label)
        return f"risk that {outcome_words(own)}"

    def read(self, table: pd.DataFrame, patients: Indices) -> Labels:
        return Labels(self.target, self.classes_of(table), patients)

    def classes_of(self, table: pd.DataFrame) -> Indices:
        """Return each row's index into the classes, or -1 where its outcome is not known."""
        if self.exhaustive:
            values, unseen = nominal_column(self.columns[0], self.target.classes).read(table)
            if unseen:
                raise InputError(
                    f"{self.columns[0]} holds {unseen[0]!r}, but the model's classes are "
                    f"{some_values(self.target.classes)}. Write the outcome as in training."
                )
            distinct, places = values.factorized
            return looked_up(np.nan_to_num(distinct, nan=-1).astype(np.int32), places)
        consequent = self.target.consequents[0]
        terms = zip(consequent.terms, consequent_clauses(consequent), strict=True)
        found = np.array([self._meets(table, *term, clause) for term, clause in terms])
        return np.select([(found == 0).any(0), (found == 1).all(0)], [0, 1], -1).astype(np.int32)

    def _meets(self, table: pd.DataFrame, name: str, value: str, clause: Clause) -> Floats:
        known = next((each for each in self.read_as if each.attribute.name == name), None)
        column = known or nominal_column(name, [value])
        values, unseen = column.read(table)
        examples = Examples(Schema((column.attribute,)), {name: values}, len(table))
        found = rows_true(
            plain_condition(column.attribute, clause.relation, clause.operand), examples
        )
        occurs, domain = bool((found == 1).any()), column.attribute.domain
        if all(map(is_number, domain)):  # another number is a new value, not a new spelling
            unseen = [text for text in unseen if not is_number(text)]
        if unseen and known:
            new, old = some_values(unseen), some_values(domain)
            news = f"{name} holds {new}, which training never had ({old})."
            if not occurs:
                raise InputError(
                    f"{news} No row has {' '.join(clause)}. Write the outcome as in training."
                )
            log.warning(f"{news} Such rows count as {self.target.classes[0]}.")
        elif unseen and not occurs:
            log.warning(f"No row has {name} = {value}. Check its spelling: {some_values(unseen)}.")
        return found

    def regression(self, columns: Any, rows: Indices, labels: Labels, label: str) -> Floats:
        from learner.regression.ridge import fit_glm  # it loads the compiler

        y = labels.outcomes(label)
        return fit_glm(columns, y, "logit", labels.weights, rows=rows).expected(columns)

    def results(self, classes: Indices, expected: Floats) -> dict[str, Any]:
        labels, risks = self.target.classes, expected[:, 0]
        if expected.shape[1] > 1:
            risks = expected[np.arange(len(classes)), classes]
        elif not self.named:  # the probability is that of the class predicted
            own = labels.index(self.target.consequents[0].label)
            risks = np.where(classes == own, risks, 1 - risks)
        prediction = pd.Categorical.from_codes(classes, pd.Index(labels))
        return {"prediction": prediction, "probability": risks}

    def observe(self, truth: Truth) -> Observed:
        return proportion(truth.positive, truth.sampling)

    def measure(self, truth: Truth, expected: Floats, called: Mask) -> Figures:
        base = self.observe(truth)
        metrics = classification.class_metrics(expected, called, truth.positive, truth.sampling)
        metrics.insert(1, self.mean_prediction(truth, expected, base))
        return Figures(by_name(metrics), base, self.observe(truth.take(np.flatnonzero(called))))

    def with_curves(self, figures: Figures, truth: Truth, expected: Floats) -> Figures:
        bins = classification.bins_of(expected, classification.CURVE_STEPS)
        roc, decisions = (
            classification.cuts_at(thresholds, expected, truth.positive, truth.sampling)
            for thresholds in (
                np.array([expected[rows].min() for rows in bins]),
                classification.THRESHOLDS,
            )
        )
        return replace(
            super().with_curves(figures, truth, expected),
            curve=self.observe_bins(truth, expected, bins[::-1]),
            roc=roc,
            decision_curve=decisions,
        )

    def overall(
        self, truths: Sequence[Truth], figures: Sequence[Figures], called: Indices
    ) -> list[Metric]:
        classes, count = truths[0].labels.classes, truths[0].sampling.count
        present = (classes == each for each in np.flatnonzero(np.bincount(classes)))
        sides = [(count(own & (called == classes)), count(own)) for own in present]
        balanced = float(np.mean([right.weight / own.weight for right, own in sides]))
        return [
            ratio("accuracy", "Accuracy", count(called == classes), count()),
            Metric("balanced_accuracy", "Balanced accuracy", balanced, counts=sum(sides, ())),
        ]

    def main_figure(self, truth: Truth, expected: Floats) -> Linearised | None:
        return auc(expected, truth.positive, truth.sampling.weights)

    def main_metric(self, truth: Truth, found: Linearised | None, is_difference: bool) -> Metric:
        return classification.auc_metric(found, truth.positive, truth.sampling, is_difference)

    def effects(self, truth: Truth, terms: Any, binary: Mask) -> list[list[Metric]]:
        ratios = odds_ratios(terms, binary, truth.positive, truth.sampling)
        return [[each.metric("odds_ratio", "Adjusted odds ratio", ())] for each in ratios]

    def against_chance(self, truth: Truth, expected: Floats) -> ChanceTest:
        positive = truth.positive
        p, n = int(positive.sum()), int((~positive).sum())
        found = auc(expected, positive, np.ones(p + n))
        # The standard error is that of chance: a model that gives all one risk shows no spread.
        highest = found.value + Z95 * sqrt((p + n + 1) / (12 * p * n)) if found else 1
        p_value = classification.permutation_p_value(expected, positive)
        return ChanceTest(p_value, min(p, n) >= ENOUGH_EVENTS, highest < USEFUL_AUC)

    def patients_needed(self, base: Observed, terms: int) -> int | None:
        return patients_for_risk(terms, base.risk) if base.risk and base.risk < 1 else None

    def table_one_groups(self, labels: Labels) -> dict[str, Mask]:
        name, classes = " and ".join(self.columns), self.target.classes
        return {c if name in c else f"{name}: {c}": labels.positive(c) for c in classes}

    def methods_sentences(self, is_tested: bool) -> list[str]:
        sentences = {
            "The threshold for predicting the outcome was chosen on the training rows.": (
                len(self.target.consequents) == 1
            ),
            "Discrimination is given as the AUC, with DeLong's interval on the logit scale, "
            "calibration as its slope and intercept, and clinical use as a decision curve. Odds "
            "ratios are from one logistic regression on all the rules of a class.": is_tested,
        }
        return [sentence for sentence, applies in sentences.items() if applies]


def nominal_column(name: str, values: Sequence[str]) -> PlainColumn:
    return PlainColumn(Attribute(name, "nominal", tuple(values)))


def some_values(values: Sequence[str]) -> str:
    return ", ".join(value[:40] for value in values[:10]) + (", ..." if len(values) > 10 else "")
