"""Make a model stand alone. This is apart from `Predictor`, so that `predict` starts quickly."""

from dataclasses import replace

from learner.rules.model import Model
from learner.settings import Settings
from ontokit.dataset.build import Dataset
from ontokit.dataset.concept_names import distinctly_named
from ontokit.dataset.concepts import flat_hierarchy
from ontokit.outcomes.choice import Outcome
from ontokit.predictor.predictor import Predictor


def predictor_of(model: Model, dataset: Dataset, outcome: Outcome, settings: Settings) -> Predictor:
    """Return a `Predictor`: the model, with the parts of its dataset that prediction needs."""
    concepts = distinctly_named(dataset.ontology.concepts(model), dataset)
    model = model.with_hierarchy(flat_hierarchy(concepts))
    extraction = dataset.ontology.extraction
    return Predictor(
        model,
        concepts,
        dataset.encoder.only(model.attributes()),
        outcome,
        replace(settings, jobs=1),  # the model does not depend on it
        {**dataset.mapping.sources, **(extraction.sources if extraction else {})},
    )
