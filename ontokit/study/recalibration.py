"""Move a model to a new site: the same rules, with an intercept and a slope for its patients."""

from dataclasses import dataclass, replace
from functools import partial

from learner.fit import recalibrated
from learner.rules.model import Model
from ontokit.dataset.spec import DataSpec, Table
from ontokit.mapping import Mapping
from ontokit.options import Validation
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.resampling import FOLDS
from ontokit.study.description import described
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.fitting import Fold, Trial, predictions_of
from ontokit.study.other_table import Origin, read_as_run, sample_for
from ontokit.study.provenance import provenance_of
from ontokit.study.result import Run
from ontokit.study.rows import KNOWN_OUTCOME, step, used_columns
from ontokit.study.splits import held_parts, settled
from ontokit.study.testing import learn_and_test


@dataclass(frozen=True)
class Recalibrator:
    model: Model

    def __call__(self, fold: Fold) -> Trial:
        learn = partial(recalibrated, self.model)
        model = fold.outcome.fit(learn, fold.examples.take(fold.train), fold.labels)
        return Trial(predictions_of(model, fold.examples, fold.test), len(model.rules), model)


def run_recalibration(predictor: Predictor, origin: Origin, data: Table, spec: DataSpec) -> Run:
    """Fit to all the rows of a table, and cross-validate that."""
    table, rows, spec = read_as_run(predictor, origin, data, spec)
    sample, known = sample_for(predictor, rows, spec)
    steps = rows.steps
    if len(known) < len(rows.table):
        steps += (step(KNOWN_OUTCOME, sample.labels.patients),)
    seed, outcome = predictor.settings.seed, predictor.outcome
    held = held_parts(
        settled(Validation(folds=FOLDS), outcome, sample.labels), sample.labels, None, seed
    )
    # The levels and exceptions of the rules describe the other site's rows.
    rules = tuple(replace(each, lifts=(), exception_rows=()) for each in predictor.model.rules)
    fitter = Recalibrator(replace(predictor.model, rules=rules))
    model, train, held_out = learn_and_test(outcome, sample, held, fitter, {})
    provenance = replace(
        provenance_of(data, table, spec, predictor.settings),
        ontology=bool(origin.provenance and origin.provenance.ontology),
        validation="folds",
        recalibrated=origin.name,
    )
    encoder = predictor.encoder
    predictor = replace(predictor, model=model, edited=False)
    run = described(predictor, Mapping(), None, provenance, sample, train, held_out, None, steps)
    columns = used_columns(model.schema, encoder, outcome)
    own = Fingerprints.of(rows.table, columns, encoder.id).take(known)
    return replace(run, fingerprints=own)
