"""Every code under each condition, as a table that can go into a supplement."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from learner.data.schema import CountUnder, Schema
from learner.progress import log
from learner.rules.conditions import Has
from learner.rules.model import Rule
from learner.rules.notation import attribute_words, condition_notation
from ontokit.mapping import Mapping
from ontokit.mirror import split_node
from ontokit.predictor.predictor import Predictor

_COLUMNS = ["rule", "part", "condition", "concept", "system", "code", "title", "cells"]


def code_list(predictor: Predictor, mapping: Mapping | None) -> pd.DataFrame:
    """`cells` says how often the run's data held the code. It is left out with no `mapping`."""
    cells: Counter[tuple[str, str]] = Counter()
    for entry in mapping.entries if mapping else ():
        if codes := predictor.encoder.codes.get(entry.group):
            for node in codes.reader.nodes(entry.system, entry.value):
                cells[entry.group, node] += entry.cells
    rows = []
    for number, rule in enumerate(predictor.model.rules, start=1):
        for part, text, tested in _tests_of_concepts(rule, predictor.model.schema):
            for node, title in predictor.concepts[tested.concept].members.items():
                system, code = split_node(node) or ("cui", node)
                read_as = predictor.encoder.codes[tested.attribute].group.system
                if system == "cui" and read_as not in ("cui", "text"):
                    continue  # a concept between the condition and its codes
                held = cells[tested.attribute, node]
                rows.append((number, part, text, tested.concept, system, code, title, held))
    if not rows:
        log.warning("No rule names a code or a concept, so the list is empty.")
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table if mapping else table.drop(columns="cells")


def _tests_of_concepts(rule: Rule, schema: Schema) -> Iterator[tuple[str, str, Has | CountUnder]]:
    if rule.linear and isinstance(made := schema[rule.linear.attribute].construction, CountUnder):
        yield "linear term", attribute_words(rule.linear.attribute, schema), made
    for part, conditions in (("premise", rule.conditions), ("exception", rule.exception)):
        for condition in conditions:
            tested = schema[condition.attribute].construction or condition
            if isinstance(tested, Has | CountUnder):
                yield part, condition_notation(condition, schema), tested
