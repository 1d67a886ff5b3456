"""The explicit signatures keep step with the declared options."""

import inspect

import pytest

import ontokit
from learner.options import options_of
from learner.settings import Settings
from ontokit.cli import main
from ontokit.options import OPTIONS, DataOptions

ESTIMATORS = {
    "aq": ontokit.AQClassifier,
    "ensemble": ontokit.RuleEnsembleClassifier,
    "score": ontokit.RiskScoreClassifier,
}


def keywords(function):
    return inspect.signature(function).parameters


@pytest.mark.parametrize("name", ["learn", "compare"])
def test_a_study_takes_each_of_its_flags_as_a_keyword_with_the_same_default(name):
    taken = keywords(getattr(ontokit, name))
    flags = {each.name for each in main.get_command(None, name).params if each.expose_value}
    assert flags ^ {*taken} <= {"test"}  # compare only says that it has none
    assert {*options_of(DataOptions, Settings)} - {*taken} <= {"by"}
    for key in OPTIONS.keys() & taken.keys() - {"method"}:
        assert (taken[key].default or None) == (OPTIONS[key].default or None)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_an_estimator_takes_each_setting_of_its_method(method):
    own = {n for n, each in options_of(Settings).items() if method in (each.methods or [method])}
    renamed = {"method", "seed", "jobs", "list_exceptions"}
    assert own - renamed <= {*keywords(ESTIMATORS[method])}
