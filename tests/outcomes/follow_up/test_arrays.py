import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import ontokit
from tests.follow_up import follow_up_of, simulated

TABLE = simulated(1500)
X, STATUS = TABLE[["old", "ill", "drug"]], follow_up_of(TABLE).status


def structured(status):
    return np.rec.fromarrays([status, TABLE.years], names="event,years").view(np.ndarray)


@pytest.mark.parametrize(("status", "censored"), [(STATUS, "alive"), (STATUS == 1, "alive,died")])
def test_an_estimator_learns_what_learn_does_and_saves_it(tmp_path, status, censored):
    fitted = ontokit.RiskScoreClassifier(horizon=1).fit(X, structured(status))
    options = {"censored": censored, "time": "years", "horizon": 1, "ignore": "would", "holdout": 0}
    run = ontokit.learn(TABLE, "status=stroke", method="score", **options)
    assert fitted.predict_proba(X)[:, 1] == pytest.approx(ontokit.predict(run, X).probability)
    fitted.save(tmp_path / "model.json")
    loaded = ontokit.RiskScoreClassifier.from_file(tmp_path / "model.json")
    assert (loaded.predict_proba(X) == fitted.predict_proba(X)).all()
    assert (loaded.predict(X) == fitted.predict(X)).all()


def test_cross_validation_scores_by_concordance():
    scores = cross_val_score(ontokit.AQClassifier(horizon=1), X, structured(STATUS), cv=2)
    assert (scores > 0.58).all()


@pytest.mark.parametrize(
    ("horizon", "y", "cause"),
    [
        (None, structured(STATUS), "Give `horizon`"),
        (1, STATUS, "structured array"),
        (1, TABLE[["years", "would"]], "the status, and then the time"),
    ],
)
def test_a_y_of_another_form_is_refused(horizon, y, cause):
    with pytest.raises(ontokit.InputError, match=cause):
        ontokit.AQClassifier(horizon=horizon).fit(X, y)
