"""A reader who knows the rules and Table 1 tries to recover a small count by subtraction."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import ontokit
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.rules.conditions import Among
from learner.rules.model import Baseline, Model, Rule
from ontokit.disclosure.run import shown_run
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import training_figures

SMALL, CLASSES = SmallCells(11), ("home", "care", "dead")
SCHEMA = Schema(tuple(Attribute(name, "nominal", ("no", "yes")) for name in ("icu", "old")))
TARGET = Target(CLASSES, tuple(Consequent(label, (("left", label),)) for label in CLASSES))
CELLS = list(product(("no", "yes"), ("no", "yes"), CLASSES))
PREMISES = [each for each in product(("no", "yes", None), repeat=2) if any(each)]


def cells_of(premise, classes):
    return np.array(
        [
            all(w in (None, v) for w, v in zip(premise, cell, strict=False)) and cell[2] in classes
            for cell in CELLS
        ]
    )


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([0, 3, 4, 12, 15, 48, 90]), min_size=12, max_size=12).filter(any),
    st.lists(
        st.tuples(st.sampled_from(PREMISES), st.sampled_from(CLASSES)), min_size=1, max_size=5
    ),
)
def test_no_two_rules_and_the_totals_give_a_small_count_of_any_class(counts, drawn):
    def count(premise, *classes):
        return int(cells_of(premise, classes) @ counts)

    rules, by_class = [], []
    for premise, label in drawn:
        conditions = tuple(
            Among(a, (v,)) for a, v in zip(("icu", "old"), premise, strict=True) if v
        )
        p = count(premise, label)
        rules.append(Rule(label, conditions, p, count(premise, *CLASSES) - p, 0.5, 1.0))
        by_class.append(tuple(count(premise, each) for each in CLASSES))
    bases = {c: Baseline(count((), c), sum(counts) - count((), c), 0.1) for c in CLASSES}
    shown = training_figures(
        Model("aq", "logit", SCHEMA, TARGET, bases, tuple(rules)), SMALL, None, by_class
    )
    totals = [cells_of((), [label]) for label, base in shown.bases.items() if base]
    totals += [cells_of((), CLASSES)] * (shown.rows is not None)
    printed = [
        [cells_of(premise, [label]), cells_of(premise, CLASSES)]
        for (premise, label), found in zip(drawn, shown.findings, strict=True)
        if found.counts
    ]
    sets = np.array(list(product((0, 1), repeat=len(CELLS))))
    small = sets[(sets @ counts > 0) & (sets @ counts < 11)]
    for one, other in combinations([*printed, []], 2):
        known = np.array([*totals, *one, *other], float)
        # A set of cells can be had by adding and subtracting if it lies in the span of those known.
        assert abs(small @ np.linalg.pinv(known) @ known - small).max(axis=1).min(initial=1) > 1e-6


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_table_one_the_flow_and_the_subgroups_hide_small_counts_and_their_complements(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "ward": random.choice(list("abcd"), 600, p=[0.6, 0.3, 0.09, 0.01]),
            "age": random.integers(17, 90, 600),
            "died": random.choice(["yes", "no", ""], 600, p=[0.3, 0.69, 0.01]),
        }
    )
    shown = shown_run(ontokit.learn(table, "died=yes", where="age>=18", by="ward"), SMALL)
    used = shown.training.rows + shown.held_out.rows
    steps = [used, *(step.rows for step in shown.flow[:-2] if step.rows is not None)]
    assert not SMALL.among(*(one - other for one, other in combinations(steps, 2)))
    wards = [cells for row, cells in shown.table_one.rows if row.name == "ward" and cells[0]]
    assert wards
    for column, total in enumerate(shown.table_one.groups.values()):
        counts = [cells[column].count for cells in wards]
        assert not SMALL.among(*counts, total - sum(counts))
    base, groups = (
        shown.held_out.classes["yes"].base,
        [row.base for row in shown.held_out.subgroups if row.base],
    )
    for side in ("p", "n"):
        counts = [getattr(group, side) for group in groups]
        assert not SMALL.among(*counts, getattr(base, side) - sum(counts))
