"""A model that stands alone: its rules, the codes under its concepts, and how to read a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Indices
from learner.data.labels import Labels
from learner.fit import learn_model
from learner.rules.model import Model
from learner.rules.notation import notation
from learner.rules.prediction import predict
from learner.settings import Settings
from ontokit.dataset.build import Dataset
from ontokit.dataset.ontology import Concept, flat_hierarchy
from ontokit.dataset.outcome import Outcome
from ontokit.dataset.table_encoder import InputWarnings, TableEncoder
from ontokit.tables import match_columns


@dataclass(frozen=True)
class Predictor:
    model: Model
    concepts: Mapping[str, Concept]
    encoder: TableEncoder
    outcome: Outcome
    settings: Settings
    sources: Mapping[str, str]
    """The release of each vocabulary behind the concepts."""

    def texts(self) -> list[str]:
        """Return each rule in the attributional notation."""
        return [notation(rule, self.model) for rule in self.model.rules]

    def examples(
        self, table: pd.DataFrame, long: pd.DataFrame | None, warnings: InputWarnings
    ) -> Examples:
        return self.encoder.examples(self.model.schema, table, long, warnings)

    def predictions(
        self,
        table: pd.DataFrame,
        long: pd.DataFrame | None,
        warnings: InputWarnings,
        flexible: bool,
    ) -> pd.DataFrame:
        """Return the id if the table has it, the class, a probability and the rules that fired."""
        model = self.model
        result = predict(model, self.examples(table, long, warnings), flexible=flexible)
        named = model.target.classes.index(model.target.consequents[0].label)
        shown = np.full(len(table), named) if self.outcome.named else result.classes
        fired = (result.terms != 0) & np.array([not rule.linear for rule in model.rules], bool)
        keys = {codes.group.key for codes in self.encoder.codes.values()} | {self.encoder.id}
        wanted = {key.lower() for key in keys if key}
        identifiers = match_columns(table, [n for n in map(str, table) if n.lower() in wanted])
        return table[identifiers].assign(
            prediction=pd.Categorical.from_codes(result.classes, pd.Index(model.target.classes)),
            probability=result.probabilities[np.arange(len(table)), shown],
            rules=_numbers(fired),
        )


def fit_predictor(
    dataset: Dataset, outcome: Outcome, labels: Labels, rows: Indices, settings: Settings
) -> Predictor:
    """Step 5: learn from these rows, and keep of the dataset only what prediction needs."""
    examples = dataset.examples.alone(rows)
    model = learn_model(examples, labels.take(rows), settings)
    rules = tuple(
        replace(rule, exception_rows=tuple(int(rows[row - 1]) + 1 for row in rule.exception_rows))
        for rule in model.rules
    )
    concepts = dataset.ontology.concepts(model)
    model = replace(model, rules=rules).with_hierarchy(flat_hierarchy(concepts))
    extraction = dataset.ontology.extraction
    return Predictor(
        model,
        concepts,
        dataset.encoder.only(model.attributes()),
        outcome,
        replace(settings, jobs=Settings.jobs),  # the model does not depend on it
        {**dataset.mapping.sources, **(extraction.sources if extraction else {})},
    )


def _numbers(fired: np.ndarray) -> "pd.Categorical[str]":
    """Return for each row the numbers of its rules, as in "1;4"."""
    packed = np.packbits(np.c_[fired, np.zeros(len(fired), bool)], axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    texts = [";".join(map(str, np.flatnonzero(fired[row]) + 1)) for row in first]
    return pd.Categorical.from_codes(pattern, pd.Index(texts))
