"""Synthetic cohorts in every shape, and models with every kind of rule, to check twins against."""

from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import ontokit
from learner.data.schema import Attribute, CountAcross, CountUnder, Equality
from learner.rules.conditions import Among, Between, Has, HasAny, conjunction
from learner.rules.model import Baseline, Linear, Model, Rule
from learner.rules.prediction import predict
from learner.rules.threshold import best_threshold

SCRIPT = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
QUOTED = 'the "ward\'s" name'
CODES = [
    "428.0",
    "428.1",
    "410.71",
    "410.11",
    "038.9",
    "250.00",
    "250.01",
    "486",
    "V58.61",
    "003.0",
]
ODD_CODES = ["4280", " 38.9", "v5861", "428,1", "486-", "4289.9", "XYZ", "?", "N/A", "*", "-", ""]
UNSEEN_CODES = ["428.22", "42823", "410.01", "38.0", "250.4", "999.99", "'0389"]
NAMES = ["Asthma", "Heart failure", "Acute myocardial infarction", "Diabetes mellitus", "Zzyzx"]
GAPS = ["", "?", "NA", "n/a", "*", "NULL"]

KINDS = [
    ("wide", "aq", "outcome=yes"),
    ("list;", "score", "outcome"),
    ("long", "ensemble", "grade"),
]


@dataclass(frozen=True)
class Study:
    folder: Path
    rows: pd.DataFrame
    long: pd.DataFrame | None

    def predictions(self):
        return ontokit.predict(self.folder, self.rows, long=self.long)


def cohort(size, seed=0, later=False):
    """Return rows as text. `later` adds spellings and values that training never had."""
    rng = np.random.default_rng(seed)

    def column(usual, odd=GAPS, new=()):
        pool = [*usual] * 6 + [*odd] + [*new] * later
        return rng.choice(np.array(pool, object), size)

    table = pd.DataFrame(
        {
            "id": [f"p{seed}-{row}" for row in range(size)],
            "age": column(
                map(str, range(20, 90, 7)), [*GAPS, "none", "-"], [" 41 ", "1,250", "5e1"]
            ),
            "sex": column(["female", "male"], new=["FEMALE", "other"]),
            QUOTED: column(["O'Brien; --", 'say "a"', SCRIPT, "Émile", "a\\b"], new=["ÉMILE"]),
            "stage": column(["1", "2", "3"], new=["2.0"]),
            "dose": column(["0,5", "1,25", "2", "3,75"], new=["1.000,5"]),
            "left": column(["a", "b"]),
            "right": column(["a", "b", "c"], new=["A"]),
            "score1": column(["0", "1", "2"]),
            "score2": column(["0", "1", "2"]),
            "site": column(CODES, ODD_CODES, UNSEEN_CODES),
        }
    )
    for name in ("dx1", "dx2", "dx3"):
        table[name] = column(CODES, ODD_CODES, UNSEEN_CODES)
    for name in NAMES:
        table[name] = column(["yes", "no", "no"], ["", "?", "unknown", "Y", "0"])
    table["label"] = column(NAMES, new=["asthma "])
    ill = table["dx1"].str.startswith("428") | table["dx2"].str.startswith("410")
    table["outcome"] = np.where(rng.random(size) < np.where(ill, 0.8, 0.1), "yes", "no")
    table["grade"] = np.where(ill, rng.choice(["it's high", "mid"], size), "low")
    return table.astype(str)


def shaped(table, shape):
    """Return the table, its long table, and the options that read them."""
    dx = ["dx1", "dx2", "dx3"]
    options = {"id": "id", "ordinal": "stage=1,2,3", "structured": "site"}
    options["codes"] = ["dx*", ",".join(NAMES) + ":text", "label:text"]
    if shape == "wide":
        return table, None, options
    if shape.startswith("list"):
        lists = table[dx].replace(",", ".", regex=True).agg(shape.removeprefix("list").join, axis=1)
        return table.drop(columns=dx).assign(dx=lists), None, options
    long = table.melt("id", dx, value_name="dx").drop(columns="variable").iloc[7:]
    tenth = np.arange(len(long)) % 4 == 0
    long = long.assign(
        dx=long["dx"].mask(tenth, np.resize(["I50.9", "i214", "E11.9", "J18.9", "?"], len(long))),
        version=np.where(tenth, "ICD-10", np.resize(["9", "9.0", "icd9"], len(long))),
    )
    return table.drop(columns=dx), long, options | {"key": "id", "system_column": "version"}


def random_study(folder, shape="wide", method="aq", target="outcome=yes", rules=110):
    """Run a study whose learner draws its rules at random, so that every kind appears."""
    table, long, options = shaped(cohort(400), shape)
    ignore = "grade" if target.startswith("outcome") else "outcome"

    def drawn(examples, labels, settings, **_):
        return random_model(examples, labels.classes, labels.target, method, rules)

    with patch("ontokit.study.fitting.learn_model", drawn):
        options |= {"long": long, "ignore": ignore, "holdout": 0.2}
        ontokit.learn(table, target, output=folder, **options)
    rows, long, _ = shaped(cohort(400, seed=1, later=True), shape)
    return Study(Path(folder), rows, long)


def random_model(examples, classes, target, method, count):
    rng, hierarchy = np.random.default_rng(0), examples.schema.hierarchy
    concepts = {
        a.name: sorted(
            hierarchy.above(*examples.sets(a.name).nodes), key=lambda c: (hierarchy.name(c), c)
        )
        for a in examples.schema.attributes
        if a.holds_concepts
    }
    for name, found in concepts.items():  # the widest concepts only make the tests slow
        concepts[name] = [c for c in found if len(hierarchy.above(c)) > 3 or c not in hierarchy]
    heart = next(c for c in concepts["dx"] if hierarchy.name(c).lower() == "heart failure")
    made = (
        Attribute("hearts", "numeric", construction=CountUnder("dx", heart)),
        Attribute("all", "numeric", construction=CountUnder("dx", "")),
        Attribute("as", "numeric", construction=CountAcross(("left", "right"), "a")),
        Attribute("ones", "numeric", construction=CountAcross(("score1", "score2"), "1")),
        Attribute("sides", "nominal", ("no", "yes"), Equality("left", "right")),
        Attribute("scores", "nominal", ("no", "yes"), Equality("score1", "score2")),
    )
    schema = replace(examples.schema, attributes=(*examples.schema.attributes, *made))
    examples = examples.under(schema)

    def condition(attribute):
        if attribute.holds_concepts and rng.random() < 0.3:
            some = rng.choice(concepts[attribute.name], 2, replace=False)
            return HasAny(attribute.name, tuple(map(str, some)))
        if attribute.holds_concepts:
            return Has(
                attribute.name, str(rng.choice(concepts[attribute.name])), rng.random() < 0.6
            )
        if attribute.domain:
            return Among(attribute.name, (str(rng.choice(attribute.domain)),))
        values = examples.values(attribute.name).values
        cut = float(rng.choice(values[~np.isnan(values)]))
        return Between(attribute.name, *rng.permutation([cut, None]))

    def rule(index):
        own = schema.attributes[index % len(schema.attributes)]
        other, third = (schema.attributes[i] for i in rng.integers(len(schema.attributes), size=2))
        premise = conjunction(map(condition, dict.fromkeys([own, other][: 1 + index % 2])))
        weight = rng.normal(0, 0.5) if method != "aq" else rng.uniform(0, 4 / count)
        exception = (condition(third),) if index % 3 == 0 else ()
        label = target.consequents[index % len(target.consequents)].label
        return Rule(label, premise, 40, 20, 0.5, float(weight), exception=exception)

    drawn = [rule(index) for index in range(count)]
    drawn, parts = _with_own_terms(drawn, method, rng)
    baselines = {}
    for consequent in target.consequents:
        positives = int((classes == target.classes.index(consequent.label)).sum())
        emphasis = 1 + len(baselines) / 2
        baselines[consequent.label] = Baseline(positives, len(classes) - positives, 0.05, emphasis)
    model = Model(
        method,
        "log-complement" if method == "aq" else "logit",
        schema,
        target,
        baselines,
        tuple(drawn),
        parts=parts,
    )
    risks = predict(model, examples).probabilities[:, target.classes.index(drawn[0].label)]
    upper = (risks > np.median(risks)).astype(float)
    return replace(model, threshold=best_threshold(risks, upper, 1 - upper))


def _with_own_terms(drawn, method, rng):
    terms, parts = [], ()
    if method == "ensemble":
        terms = [Linear("age", 30, 80, 55.5), Linear("hearts", 0, 1, -0.25)]
        parts = tuple(replace(r, conditions=r.conditions[:1], exception=()) for r in drawn[1:30:2])
    if method != "aq":
        terms += [Linear("dose", 0.5, 4, 1.25, step=0.1), Linear("all", 0, 3, 1, step=2)]
    drawn += [Rule(drawn[0].label, (), 0, 0, 0, -0.03, linear=term) for term in terms]
    if method == "score":
        points = rng.choice([-3, -1, 1, 2], len(drawn)).tolist()
        drawn = [replace(r, points=p, weight=p * 0.07) for r, p in zip(drawn, points, strict=True)]
    return drawn, parts
