"""Small problems as plain rows, and a naive twin of everything that counts on them."""

import random
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import IRRELEVANT, KNOWN, NOT_APPLICABLE, UNKNOWN, Examples, Sets, Values
from learner.data.hierarchy import Hierarchy
from learner.data.labels import Labels
from learner.data.schema import (
    Attribute,
    Consequent,
    CountAcross,
    CountUnder,
    Equality,
    Schema,
    Target,
)
from learner.fit import learn_model
from learner.rules.conditions import Among, Between, concepts_of
from learner.settings import Settings

META = {"?": UNKNOWN, "N/A": NOT_APPLICABLE, "*": IRRELEVANT}
TARGET = Target(("no", "yes"), (Consequent("yes", (("outcome", "yes"),)),))

#                 disease
#        heart              lung
#   angina  failure   asthma  copd  oedema (also under heart)
TREE = Hierarchy(
    {
        "heart": ("disease",),
        "lung": ("disease",),
        **dict.fromkeys(("angina", "failure"), ("heart",)),
        **dict.fromkeys(("asthma", "copd"), ("lung",)),
        "oedema": ("lung", "heart"),
        "gout": ("disease",),
    }
)
LEAVES = ["angina", "failure", "asthma", "copd", "oedema", "gout", "unplaced"]
ATTRIBUTES = (
    Attribute("colour", "nominal", ("red", "green", "blue")),
    Attribute("stage", "ordinal", ("I", "II", "III", "IV")),
    Attribute("size", "numeric"),
    Attribute("site", "structured"),
    Attribute("dx", "set"),
)


@dataclass
class Problem:
    """A row is a dict. A set's cell is a list, in which "?x" is an unanswered x."""

    schema: Schema
    rows: list
    positive: list

    @property
    def examples(self):
        columns = {
            a.name: _column(a, [row[a.name] for row in self.rows]) for a in self.schema.attributes
        }
        return Examples(self.schema, columns, len(self.rows))

    def learn(self, **settings):
        classes, patients = np.array(self.positive, int), np.arange(len(self.rows))
        return learn_model(self.examples, Labels(TARGET, classes, patients), Settings(**settings))

    def covered(self, conditions, exception=(), schema=None):
        def meets_all(row, conjunction):
            return all(meets(row, condition, schema or self.schema) for condition in conjunction)

        return [
            meets_all(row, conditions) and not (bool(exception) and meets_all(row, exception))
            for row in self.rows
        ]

    def counts(self, conditions, exception=(), schema=None):
        covered = self.covered(conditions, exception, schema)
        classes = [positive for positive, hit in zip(self.positive, covered, strict=True) if hit]
        return sum(classes), len(classes) - sum(classes)


def problem_of(attributes, rows, positive, hierarchy=TREE):
    names = [attribute.name for attribute in attributes]
    rows = [dict(zip(names, row, strict=True)) for row in rows]
    return Problem(Schema(tuple(attributes), hierarchy), rows, [bool(p) for p in positive])


def random_problem(seed, size=120, gaps=0.1, noise=0.1):
    draw = random.Random(seed)

    def row():
        diagnoses = [leaf for leaf in LEAVES if draw.random() < 0.25]
        cells = [
            draw.choice(ATTRIBUTES[0].domain),
            draw.choice(ATTRIBUTES[1].domain),
            round(draw.uniform(-5, 5), 1),
            draw.choice(LEAVES),
            diagnoses + ["?" + x for x in LEAVES if x not in diagnoses and draw.random() < gaps],
        ]
        return [draw.choice([*META, "?"]) if draw.random() < gaps else cell for cell in cells]

    def truth(colour, stage, size, site, dx):
        large = not isinstance(size, str) and size > 1
        return (
            (large and ("asthma" in dx or "copd" in dx))
            or (colour, stage) == ("red", "IV")
            or site == "gout"
        )

    rows = [row() for _ in range(size)]
    positive = [truth(*cells) != (draw.random() < noise) for cells in rows]
    positive[:2] = True, False
    return problem_of(ATTRIBUTES, rows, positive)


def meets(row, condition, schema):
    value = _value(row, schema[condition.attribute], schema)
    if isinstance(value, str) and value in META:
        return value == "*"
    if isinstance(condition, Among):
        return value in condition.values
    if isinstance(condition, Between):
        low, high = condition.low, condition.high
        return (low is None or value >= low) and (high is None or value <= high)
    nodes = [value] if isinstance(value, str) else value
    under = [
        node
        for node in nodes
        for concept in concepts_of(condition)
        if _is_under(node.lstrip("?"), concept, schema.hierarchy)
    ]
    return any(n[0] != "?" for n in under) if getattr(condition, "present", True) else not under


def _is_under(node, concept, hierarchy):
    parents = hierarchy.parents.get(node, ())
    return concept in (node, "") or any(_is_under(parent, concept, hierarchy) for parent in parents)


def _value(row, attribute, schema):
    match attribute.construction:
        case CountUnder(name, concept) if not isinstance(row[name], str):
            recorded = [node for node in row[name] if node[0] != "?"]
            return sum(_is_under(node, concept, schema.hierarchy) for node in recorded)
        case CountUnder(name, _):
            return row[name]
        case CountAcross(names, value):
            return sum(row[name] == value for name in names)
        case Equality(left, right):
            missing = row[left] in META or row[right] in META
            return "?" if missing else "yes" if row[left] == row[right] else "no"
    return row[attribute.name]


def _column(attribute, cells):
    state = np.array([META.get(c, KNOWN) if isinstance(c, str) else KNOWN for c in cells], np.int8)
    known = [cell if s == KNOWN else None for cell, s in zip(cells, state, strict=True)]
    if not attribute.holds_concepts:
        number = attribute.domain.index if attribute.domain else float
        return Values.of(
            np.array([np.nan if c is None else number(c) for c in known], float), state
        )
    lists = [[cell] if isinstance(cell, str) else cell or [] for cell in known]
    nodes = sorted({node.lstrip("?") for each in lists for node in each})
    present, unsure = (
        csr_array(np.array([[mark + node in each for node in nodes] for each in lists], bool))
        for mark in ("", "?")
    )
    return Sets(nodes, present, state, unsure if unsure.nnz else None)
