"""A model that stands alone: its rules, the codes under its concepts, and how to read a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Mask
from learner.data.schema import Schema
from learner.errors import InputError
from learner.rules.model import Model, Rule
from learner.rules.notation import notation
from learner.rules.prediction import predict
from learner.settings import Settings
from learner.threads import chunks
from ontokit.dataset.concepts import Concept
from ontokit.dataset.table_encoder import InputWarnings, TableEncoder
from ontokit.outcomes.choice import Outcome
from ontokit.predictor.where import OUTSIDE_WHERE, Where
from ontokit.tables import has_column, match_columns

_MOST_TERMS = 20_000_000  # rows times terms in memory at once


@dataclass(frozen=True)
class Predictor:
    model: Model
    concepts: Mapping[str, Concept]
    encoder: TableEncoder
    outcome: Outcome
    settings: Settings
    sources: Mapping[str, str]
    """The release of each vocabulary behind the concepts."""
    where: Where | None = None
    min_cell: int = 1
    """The --min-cell of its run, which holds wherever the model goes."""
    edited: bool = False
    """Whether its file was changed by hand, so that its training counts may be false."""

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
        """Return the id if the table has it, the class, probabilities and the rules that fired."""
        table = table.reset_index(drop=True) if self.where else table
        held = table[self.rows_meeting(self.where, table, long)] if self.where else table
        examples, size = self.examples(held, long, warnings), len(held)
        step = max(_MOST_TERMS // max(len(self.model.terms), 1), 1)
        parts = [self._results(examples.take(rows), flexible) for rows in chunks(size, step)]
        results = pd.concat(parts, ignore_index=True).astype({"rules": "category"})
        keys = {codes.group.key for codes in self.encoder.codes.values()} | {self.encoder.id}
        wanted = {key.lower() for key in keys if key}
        ids = match_columns(table, [n for n in map(str, table) if n.lower() in wanted])
        identifiers = table[ids].set_axis(self.identifier_names(ids), axis=1)
        if self.where and "points" in results:
            results = results.astype({"points": "Int64"})
        return pd.concat([identifiers, results.set_axis(held.index).reindex(table.index)], axis=1)

    def rows_meeting(self, where: Where, table: pd.DataFrame, long: pd.DataFrame | None) -> Mask:
        """Say for each row whether it meets a part of the run's --where."""
        for each in where.attributes:
            if not (each.holds_concepts or each.construction or has_column(table, [each.name])):
                raise InputError(
                    f"The model holds only where {where.text}, and this table has no {each.name}. "
                    f"Add it or, if every row qualifies, add --accept {OUTSIDE_WHERE}."
                )
        schema = Schema(where.attributes, self.model.schema.hierarchy)
        return where.met(self.encoder.examples(schema, table, long, InputWarnings()))

    def with_where_terms(self) -> "Predictor":
        """Return a copy with --where as terms of weight 0, so that its columns are read too."""
        if self.where is None:
            return self
        model, where = self.model, self.where.naming(self.model.schema.attributes)
        attributes = {each.name: each for each in where.attributes}
        for own in model.schema.attributes:
            domain = (*attributes.get(own.name, own).domain, *own.domain)
            attributes[own.name] = replace(own, domain=tuple(dict.fromkeys(domain)))
        label = next(iter(model.baselines))
        parts = (Rule(label, part, 0, 0, 0) for each in where.conditions for part in each)
        schema = replace(model.schema, attributes=tuple(attributes.values()))
        model = replace(model, schema=schema, parts=(*model.parts, *parts))
        return replace(self, model=model, where=where)

    def class_columns(self) -> list[str]:
        """Return the name of each class's column of probabilities, if each has its own rules."""
        labels = [consequent.label for consequent in self.model.target.consequents]
        return [f"probability_{label}" for label in labels] if len(labels) > 1 else []

    def identifier_names(self, names: Sequence[str]) -> list[str]:
        """Return the id columns' output names. One that clashes with a result gets `input_`."""
        taken = {"prediction", "probability", "rules", *map(str.lower, self.class_columns())}
        taken |= {"points"} if self.model.scale is not None else set()
        renamed = []
        for name in names:
            own = name
            while own.lower() in taken or (own != name and own in names):
                own = f"input_{own}"
            renamed.append(own)
        return renamed

    def _results(self, examples: Examples, flexible: bool) -> pd.DataFrame:
        model = self.model
        result = predict(model, examples, flexible=flexible)
        # A score's item that counts steps fires when it gives points.
        listed = np.array([not rule.linear or bool(rule.points) for rule in model.rules], bool)
        columns = self.outcome.results(result.classes, result.expected) | {
            "rules": _numbers((result.terms != 0) & listed)
        }
        if result.points is not None:
            columns["points"] = result.points.round().astype(np.int64)
        return pd.DataFrame(
            columns | dict(zip(self.class_columns(), result.probabilities.T, strict=False))
        )


def _numbers(fired: np.ndarray) -> "pd.Categorical[str]":
    """Return for each row the numbers of its rules, as in "1;4"."""
    packed = np.packbits(np.c_[fired, np.zeros(len(fired), bool)], axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    texts = [";".join(map(str, np.flatnonzero(fired[row]) + 1)) for row in first]
    return pd.Categorical.from_codes(pattern, pd.Index(texts))
