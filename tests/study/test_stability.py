from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.rules.conditions import Between, Has
from learner.rules.model import Model, Rule
from ontokit.study.stability import RecurringTerm, recurrences, recurring_terms

TREE = Hierarchy({"heart": ["body"], "valve": ["heart"], "lung": ["body"]})
SCHEMA = Schema((Attribute("dx", "set"), Attribute("age", "numeric")))
TARGET = Target(("no", "yes"), (Consequent("yes", (("died", "yes"),)),))


def model(*premises):
    return Model(
        "aq",
        "log-complement",
        SCHEMA,
        TARGET,
        {},
        tuple(Rule("yes", each, 9, 1, 0.5) for each in premises),
    )


def test_concepts_recur_exactly_or_nearly_and_rules_as_a_whole():
    heart, old = Has("dx", "heart"), Between("age", 70, None)
    splits = [
        model((heart, Between("age", 75, None))),
        model((Has("dx", "valve"), old)),
        model((heart,), (old,)),
        model((Has("dx", "heart", present=False), Has("dx", "lung"))),
        model(),
    ]
    whole = model((heart, old))
    terms = recurring_terms(whole.rules[0], SCHEMA, splits, TREE)
    assert terms == (RecurringTerm("dx has heart", 2, 3), RecurringTerm("age", 3, 3))
    assert recurrences(whole, splits, TREE) == [2]
