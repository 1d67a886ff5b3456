import pytest

from learner.settings import unused_settings, warn_of_unused


@pytest.mark.parametrize(
    ("given", "methods", "unused"),
    [
        ({"linear": True, "maxstar": 5}, (), {"linear": "--method ensemble"}),
        ({"method": "ensemble", "linear": True, "mode": "tf"}, (), {"mode": "--method aq"}),
        ({"method": "ensemble", "mode": "pd", "lef": None, "seed": 3}, (), {}),
        ({"linear": True, "maxstar": 5}, ("aq", "ensemble"), {}),
        ({"epsilon": 0.2}, (), {"epsilon": "--mode atf or tf"}),
        ({"epsilon": 0.2, "mode": "tf"}, (), {}),
    ],
)
def test_settings_without_effect_are_named(given, methods, unused):
    assert unused_settings(given, methods) == unused


def test_the_warning_names_the_flag_and_where_it_applies(caplog):
    warn_of_unused({"method": "ensemble", "min_unique": 3})
    assert caplog.messages == ["--min-unique has no effect here: it applies only with --method aq."]
