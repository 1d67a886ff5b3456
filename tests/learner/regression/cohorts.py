"""A synthetic cohort with every kind of attribute, and a way to learn from it."""

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import IRRELEVANT, UNKNOWN, Examples, Sets, Values
from learner.data.hierarchy import Hierarchy
from learner.data.labels import Labels
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.fit import learn_model
from learner.rules.conditions import holds
from learner.rules.given import GivenRules
from learner.rules.model import Rule
from learner.settings import Settings

CODES = [f"{group}{number}" for group in ("heart", "lung", "skin") for number in range(10)]
HIERARCHY = Hierarchy(
    {code: (code[:-1],) for code in CODES}
    | {"heart": ("chest",), "lung": ("chest",), "chest": ("any",), "skin": ("any",)}
)
ATTRIBUTES = (
    Attribute("age", "numeric"),
    Attribute("ward", "nominal", tuple("abcdef")),
    Attribute("stage", "ordinal", ("low", "middle", "high")),
    Attribute("dx", "set"),
)


def cohort(size, gaps=0.0):
    """Return examples in which about the share `gaps` of the cells is unknown or irrelevant."""
    random = np.random.default_rng(0)

    def states():
        shares = [1 - gaps, 0.8 * gaps, 0.2 * gaps]
        return random.choice([0, UNKNOWN, IRRELEVANT], size, p=shares).astype(np.int8)

    def values(low, high):
        state = states()
        return Values.of(np.where(state, np.nan, random.integers(low, high, size)), state)

    state = states()
    present = (random.random((size, len(CODES))) < 0.04) & (state == 0)[:, None]
    columns = {"age": values(20, 90), "ward": values(0, 6), "stage": values(0, 3)}
    columns["dx"] = Sets(CODES, csr_array(present), state)
    return Examples(Schema(ATTRIBUTES, HIERARCHY), columns, size)


def meets(examples, *conditions):
    return np.logical_and.reduce([holds(condition, examples) for condition in conditions])


def drawn(risks):
    return (np.random.default_rng(1).random(len(risks)) < risks).astype(int)


def labels_of(classes, patients=None, weights=None):
    names = ("no", "yes") if classes.max() < 2 else tuple("xyz")
    described = names[1:] if len(names) == 2 else names
    target = Target(names, tuple(Consequent(name, (("class", name),)) for name in described))
    return Labels(
        target, classes, np.arange(len(classes)) if patients is None else patients, weights
    )


def learn(examples, classes, patients=None, weights=None, method="ensemble", **settings):
    labels = labels_of(classes, patients, weights)
    return learn_model(examples, labels, Settings(method=method, **settings))


def refit(examples, classes, rules, method):
    given = GivenRules(tuple(rules), ())
    return learn_model(examples, labels_of(classes), Settings(method=method), given)


def written(*conditions, label="yes", **fields):
    return Rule(label, conditions, 0, 0, 0.0, **fields)
