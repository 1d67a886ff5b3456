from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, CountUnder, Schema
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Has, HasAny
from learner.rules.given import parse_rules
from learner.rules.model import Linear, Model, Rule
from learner.rules.notation import notation, premise_notation, premise_words
from learner.rules.parser import Parser, fold
from tests.learner.problems import ATTRIBUTES, TARGET, TREE

DAY = Attribute("day", "numeric", is_date=True)
SCHEMA = Schema((*ATTRIBUTES, DAY), TREE)


def read(lines, schema=SCHEMA, method=None):
    def among(found, name):
        if name not in found:
            raise InputError(f"there is no {name}.")
        return found[name]

    attributes = {a.name: a for a in schema.attributes if not a.construction}
    concepts = {schema.hierarchy.name(n): (n,) for n in schema.hierarchy.above(*TREE.parents)}
    parser = Parser(lambda name: among(attributes, name), lambda _, name: among(concepts, name))
    return parse_rules(lines, "f", parser, TARGET, method)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("size>=8", "[size >= 8]"),
        ("size > 0 & size<2.5", "[size > 0] & [size < 2.5]"),
        ("[size ≥ -1] and [colour == 'RED']  # why", "[size >= -1] & [colour = red]"),
        (" 3. [outcome = yes] <= [size = -5..-2] |_ rows 1, 2", "[size = -5..-2]"),
        ("colour != red", "[colour = green, blue]"),
        ("colour = blue or red", "[colour = red, blue]"),
        ("stage > II", "[stage >= III]"),
        ("stage=II..III", "[stage = II..III]"),
        ("day > 2020-02-28", "[day >= 2020-02-29]"),
        ("day >= 2020-02", "[day >= 2020-02-01]"),
        ("day > 2020-02", "[day >= 2020-03-01]"),
        ("day <= 2020-02", "[day <= 2020-02-29]"),
        ("day < 2020-02", "[day <= 2020-01-31]"),
        ("day = 2020-02", "[day = 2020-02-01..2020-02-29]"),
        ("dx has gout, lung |_ site not in heart", "[dx has gout or lung] |_ [site not in heart]"),
        ("dx has no gout or lung", "[dx has no gout] & [dx has no lung]"),
        ("number of dx in lung >= 2", "[the number of dx in lung >= 2]"),
        ("the number of dx <= 0", "[the number of dx = 0]"),
        ("each 10 of size from 0 to 90", "[each 10 of size from 0 to 90]"),
        ("[always]", "[always]"),
    ],
)
def test_a_rule_may_be_typed_loosely(typed, printed):
    found = read([typed])
    schema = replace(SCHEMA, attributes=SCHEMA.attributes + found.attributes)
    assert premise_notation(found.rules[0], schema) == printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("size", "'size' is no condition"),
        ("[size >= 2", "a bracket is missing"),
        ("[size >= 2] &", "a condition or a bracket is missing"),
        ("size >=", "nothing follows size >="),
        ("weight >= 2", "there is no weight"),
        ("size >= 1,250", "size takes a number"),
        ("size >= nan", "size takes a number"),
        ("size >= 2 or colour = red", "give each alternative its own rule"),
        ("[size >= 2] or [colour = red]", "give each alternative its own rule"),
        ("size = 5..2", "from low to high"),
        ("size != 2", "several ranges"),
        ("[size >= 5] & [size < 5]", "no value of size meets all"),
        ("day >= 2020", "day takes a date"),
        ("day >= 2020-13", "day takes a date"),
        ("colour = pink", "Use one of: red, green, blue"),
        ("colour >= red", "--ordinal"),
        ("colour has red", "name it in --codes"),
        ("dx >= lung", "dx holds codes"),
        ("dx has lung or spleen", "there is no spleen"),
        ("[outcome = no] <= [size >= 2]", r"the target is \[outcome = yes\]"),
        ("[each unit of size from 0 to 1] & [dx has lung]", "must stand alone"),
        ("each 0 of size from 0 to 1", "a positive step"),
        ("each unit of size from 0 to 1", "needs --method ensemble or score"),
        ("+2 [size >= 3]", "points on every line"),
        ("[size>=1]", "the same rule is on line 2"),
        ("size >= " + "1" * 30_000, "at most 20,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_gets_its_number_and_the_cause(line, cause):
    with pytest.raises(InputError, match=f"^f, line 4: .*{cause}"):
        read(["# mine", "size >= 1", "", line], method="aq")


def test_points_stand_before_a_premise():
    found = read(["+2 [size >= 3]", "-1 colour = red", "2. 3 [dx has gout]"])
    assert ([rule.points for rule in found.rules], found.method) == ([2, -1, 3], "score")


def test_counts_and_dates_are_worded_plainly():
    found = read(["number of dx = 0 & number of dx in lung < 1 & day >= 2020-01-31"])
    schema = replace(SCHEMA, attributes=SCHEMA.attributes + found.attributes)
    assert premise_words(found.rules[0], schema) == (
        "nothing is recorded in dx and the number of dx in lung is under 1 and day is on or after "
        "2020-01-31"
    )


PIECES = [
    *"ab1 []()&,.=<>#|_\"'\\{}\n\x1b≥é",
    " or ",
    " in ",
    " has ",
    "no ",
    "..",
    " and ",
    " <= ",
]
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
ends = st.floats(-1e9, 1e9) | st.integers(-9, 9).map(float)


@st.composite
def awkward_models(draw):
    def names(count):
        return draw(st.lists(awkward, min_size=count, max_size=count, unique_by=fold))

    def some(values):
        chosen = draw(st.sets(st.sampled_from(values), min_size=1))
        return tuple(value for value in values if value in chosen)

    kind, grade, size, dx = names(4)
    nodes = ("lung", "gout", "copd")
    count = CountUnder(dx, "lung").as_attribute()
    attributes = (
        Attribute(kind, "nominal", tuple(names(6))),
        Attribute(grade, "ordinal", tuple(names(4))),
        Attribute(size, "numeric"),
        Attribute(dx, "set"),
        count,
    )
    # A concept's name ends with its code.
    titles = {node: f"{name} ({node})" for node, name in zip(nodes, names(3), strict=True)}
    low, high = sorted([draw(ends), draw(ends)])
    conditions = [
        *(Among(each.name, some(each.domain)) for each in attributes[:2]),
        Between(size, *draw(st.sampled_from([(low, None), (None, high), (low, high)]))),
        Has(dx, draw(st.sampled_from(nodes)), draw(st.booleans())),
        HasAny(dx, nodes[:2]),
        Between(count.name, 2, None),
    ]
    premise = tuple(draw(st.permutations(conditions)))
    rules = (
        Rule("yes", premise[:4], 0, 0, 0, exception=premise[4:]),
        Rule("yes", (), 0, 0, 0, linear=Linear(size, -1, 2, 0.5, step=0.25)),
        Rule("yes", (), 0, 0, 0, linear=Linear(count.name, 0, 3, 0)),
    )
    return Model(
        "aq", "logit", Schema(attributes, Hierarchy(TREE.parents, titles)), TARGET, {}, rules
    )


@settings(max_examples=100)
@given(awkward_models())
def test_what_is_printed_reads_back_whatever_the_names_are(model):
    text = "\n".join(notation(rule, model) for rule in model.rules)
    assert read(text.splitlines(), model.schema).rules == model.rules
