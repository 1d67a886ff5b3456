import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import ontokit
from ontokit import AQClassifier, RuleEnsembleClassifier
from tests.stays import DESIGN, TRUTH, stays


@parametrize_with_checks([AQClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def as_pandas_has_it(seed=0):
    table = stays(seed=seed).replace("", np.nan).astype({"age": float, "sex": "category"})
    table.loc[::50, "sex"] = np.nan
    return table.drop(columns="died"), table.died


def test_it_takes_categories_missing_values_and_codes_as_they_are(tmp_path):
    fitted = pickle.loads(pickle.dumps(AQClassifier(**DESIGN).fit(*as_pandas_has_it())))
    X, y = as_pandas_has_it(seed=1)
    assert {*fitted.rules_} == TRUTH
    assert fitted.predict(X).tolist() == y.tolist()
    fitted.save(tmp_path / "model.json")
    assert ontokit.predict(tmp_path, X).prediction.tolist() == y.tolist()


def test_it_works_in_a_pipeline_under_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), AQClassifier(max_rules=2, **DESIGN))
    search = GridSearchCV(pipeline, {"aqclassifier__ontology": [False, True]}, cv=2)
    assert search.fit(*as_pandas_has_it()).best_params_ == {"aqclassifier__ontology": True}


def test_an_ensembles_terms_add_up_to_the_log_odds():
    X, y = as_pandas_has_it()
    fitted = RuleEnsembleClassifier(max_rules=3, source="residual", **DESIGN).fit(X, y)
    terms = fitted.explain(X[5:50])
    assert list(terms) == ["bias of yes", *fitted.rules_]
    assert expit(terms.sum(axis=1)).tolist() == pytest.approx(fitted.predict_proba(X[5:50])[:, 1])
    assert "dx: Pneumonia and influenza (480-488)" in fitted.importances_.index


def test_the_classes_are_sorted_whatever_order_a_categorical_has():
    X, y = as_pandas_has_it()
    y = y.astype(pd.CategoricalDtype(["yes", "no"]))
    fitted = AQClassifier(**DESIGN).fit(X, y)
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert get_scorer("roc_auc")(fitted, X, y) == 1


def test_numpys_numbers_serve_as_settings(tmp_path):
    fitted = AQClassifier(max_rules=np.int64(1), w=np.float32(0.5), **DESIGN)
    fitted.fit(*as_pandas_has_it()).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["settings"]["max_rules"] == 1


@pytest.mark.parametrize("y", [["b", "a"], [10, 9], [True, False]])
def test_a_saved_model_loads_back_as_the_same_estimator(y, tmp_path):
    X, died = as_pandas_has_it()
    fitted = AQClassifier(max_rules=4, **DESIGN).fit(X, np.where(died == "yes", *y))
    fitted.save(tmp_path / "model.json")
    loaded = AQClassifier.from_file(tmp_path / "model.json")
    assert (loaded.max_rules, loaded.rules_) == (4, fitted.rules_)
    assert loaded.classes_.tolist() == fitted.classes_.tolist()
    assert loaded.predict(X.iloc[:, ::-1]).tolist() == fitted.predict(X).tolist()
    assert loaded.predict_proba(X).tolist() == fitted.predict_proba(X).tolist()
    with pytest.raises(ontokit.InputError, match=r"AQClassifier\.from_file"):
        RuleEnsembleClassifier.from_file(tmp_path)


def test_a_runs_folder_loads_with_its_classes_sorted(tmp_path):
    table = stays()
    run = ontokit.learn(table, "died=no", output=tmp_path, **DESIGN)
    loaded = AQClassifier.from_file(tmp_path)
    assert loaded.classes_.tolist() == ["no", "yes"]
    expected = ontokit.predict(run, table)
    assert loaded.predict_proba(table)[:, 0].tolist() == expected.probability.tolist()
    assert loaded.predict(table).tolist() == expected.prediction.tolist()


def test_a_sets_importance_is_shared_by_its_columns():
    X, y = as_pandas_has_it()
    fitted = AQClassifier(**DESIGN).fit(X, y)
    shares = dict(zip(X, fitted.feature_importances_, strict=True))
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["patient"] == shares["sex"] == 0 < shares["age"]
    assert shares["dx2"] == shares["dx3"] > 0
    assert ontokit.evaluate(fitted, stays(seed=1)).accuracy == 1
