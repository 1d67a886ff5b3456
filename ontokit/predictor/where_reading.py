"""Give a model the --where of its run, with all that it needs to read that in later tables."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from learner.progress import quiet
from ontokit.dataset.build import Dataset
from ontokit.dataset.concepts import flat_hierarchy
from ontokit.dataset.conditions import TableScope
from ontokit.dataset.spec import DataSpec
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import Where


@dataclass(frozen=True)
class WhereReading:
    where: Where
    marks: Mapping[str, str]
    """The decimal mark of each number that it tests."""
    coded: Dataset | None
    """The table's codes, if it tests them."""

    @classmethod
    def of(
        cls, text: str, table: pd.DataFrame, spec: DataSpec, unknown: Collection[str]
    ) -> "WhereReading":
        """Parse --where. Conditions on columns `unknown` at prediction time are kept apart."""
        scope = TableScope(table, spec, (), later=True)
        with quiet(logging.ERROR):  # choosing the rows has given any warning
            read = scope.read(text, "--where")
        later = [each for each in read if {*unknown}.intersection(scope.columns(each))]
        kept = [each for each in read if each not in later]
        hindsight = (
            Where(text, tuple(map(tuple, later)), scope.reading(later)[0]).naming()
            if later
            else None
        )
        where = Where(text, tuple(map(tuple, kept)), scope.reading(kept)[0], hindsight).naming()
        return cls(where, *scope.reading(read)[1:])

    def added_to(self, predictor: Predictor) -> Predictor:
        """Return the model with its --where."""
        where, encoder, concepts = self.where, predictor.encoder, predictor.concepts
        marks = dict(self.marks)
        for own in predictor.model.schema.attributes:
            if own.domain and own.name in marks:  # such as years that are --nominal
                del marks[own.name]
                where = where.with_categories(own)
        encoder = replace(encoder, decimals={**marks, **encoder.decimals})
        if self.coded:
            codes = dict(self.coded.encoder.only({a.name for a in where.attributes}).codes)
            for name in codes.keys() & encoder.codes.keys():
                if encoder.codes[name].reader.excluded:  # the model is blind to some codes
                    where = where.renamed(name, alias := f"{name}, as recorded")
                    codes[alias] = codes[name]
            encoder = replace(encoder, codes={**codes, **encoder.codes})
            bare = replace(predictor.model, rules=(), parts=())
            tested = replace(predictor, model=bare, where=self.where).with_where_terms().model
            known = {node: each for node, each in concepts.items() if each.members}
            concepts = {**concepts, **self.coded.ontology.concepts(tested), **known}
        model = predictor.model.with_hierarchy(flat_hierarchy(concepts))
        return replace(predictor, model=model, concepts=concepts, encoder=encoder, where=where)
