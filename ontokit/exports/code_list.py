"""Every code under each condition, as a table that can go into a supplement."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from learner.data.schema import CountUnder
from learner.progress import log
from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from learner.rules.notation import attribute_words, condition_notation
from ontokit.mapping import Mapping
from ontokit.mirror import split_node
from ontokit.predictor.predictor import Predictor

_COLUMNS = ["rule", "part", "condition", "concept", "system", "code", "title", "cells"]


def code_list(predictor: Predictor, mapping: Mapping | None) -> pd.DataFrame:
    """Return a row for each code under each condition.

    With a `mapping`, the column `cells` says how often the run's data held the code.
    """
    cells: Counter[tuple[str, str]] = Counter()
    for entry in mapping.entries if mapping else ():
        if codes := predictor.encoder.codes.get(entry.group):
            for node in codes.reader.nodes(entry.system, entry.value):
                cells[entry.group, node] += entry.cells
    rows = []
    for number, part, text, attribute, concept in _tested_concepts(predictor.model):
        read_as = predictor.encoder.codes[attribute].group.system
        for node, title in predictor.concepts[concept].members.items():
            system, code = split_node(node) or ("cui", node)
            if system != "cui" or read_as in ("cui", "text"):  # not a concept above the codes
                held = cells[attribute, node]
                rows.append((number, part, text, concept, system, code, title, held))
    if not rows:
        log.warning("No rule names a code or a concept, so the list is empty.")
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"rule": "Int64"})
    return table if mapping else table.drop(columns="cells")


def _tested_concepts(model: Model) -> Iterator[tuple[int | None, str, str, str, str]]:
    """Yield a rule's number, the part, its text, an attribute and a concept.

    A partial match has no number, and is left out if a rule has listed its concept.
    """
    schema, listed = model.schema, set[tuple[str, str]]()
    for number, rule in enumerate(model.terms, start=1):
        tests = [
            (part, condition_notation(c, schema), c.attribute, concepts_of(c))
            for part, conditions in (("premise", rule.conditions), ("exception", rule.exception))
            for c in conditions
        ]
        if rule.linear:
            name = rule.linear.attribute
            tests.append(("linear term", attribute_words(name, schema), name, ()))
        for part, text, name, concepts in tests:
            count = schema[name].construction
            counted = [(count.attribute, count.concept)] if isinstance(count, CountUnder) else []
            for tested in [*((name, c) for c in concepts), *(c for c in counted if c[1])]:
                if number <= len(model.rules):
                    yield number, part, text, *tested
                elif tested not in listed:
                    yield None, "partial match", text, *tested
                listed.add(tested)
