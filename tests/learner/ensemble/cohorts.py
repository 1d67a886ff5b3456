"""A synthetic cohort with every kind of attribute, and a way to learn from it."""

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import IRRELEVANT, UNKNOWN, Examples, Sets, Values
from learner.data.hierarchy import Hierarchy
from learner.data.labels import Labels
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.fit import learn_model
from learner.rules.conditions import holds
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
        return Values(np.where(state, np.nan, random.integers(low, high, size)), state)

    state = states()
    present = (random.random((size, len(CODES))) < 0.04) & (state == 0)[:, None]
    columns = {"age": values(20, 90), "ward": values(0, 6), "stage": values(0, 3)}
    columns["dx"] = Sets(CODES, csr_array(present), state)
    return Examples(Schema(ATTRIBUTES, HIERARCHY), columns, size)


def meets(examples, *conditions):
    return np.logical_and.reduce([holds(condition, examples) for condition in conditions])


def drawn(risks):
    return (np.random.default_rng(1).random(len(risks)) < risks).astype(int)


def learn(examples, classes, patients=None, **settings):
    labels = ("no", "yes") if classes.max() < 2 else tuple("xyz")
    described = labels[1:] if len(labels) == 2 else labels
    target = Target(labels, tuple(Consequent(label, (("class", label),)) for label in described))
    patients = np.arange(examples.size) if patients is None else patients
    return learn_model(
        examples, Labels(target, classes, patients), Settings(method="ensemble", **settings)
    )
