"""A model's rules as one SPARQL query, which selects each node with the rules that it meets."""

import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from textwrap import indent

from learner.data.schema import CLASS, CountAcross, Equality, GraphPath
from learner.errors import InputError
from learner.progress import log
from learner.rules.conditions import Among, Between, Condition, Conjunction, Has, concepts_of
from learner.rules.model import Linear, Rule
from learner.rules.notation import comparison, notation
from learner.rules.prediction import STEP_SLACK
from ontokit.graphs.record import MEAN_DIGITS, MEAN_SLACK
from ontokit.graphs.terms import NODE, RDFS, XSD, is_iri, name_in
from ontokit.mapping.systems import CodeSystem, code_system
from ontokit.predictor.code_lookup import Lookup, lookup
from ontokit.predictor.predictor import Predictor

_ANY_NODE = (
    "{ SELECT DISTINCT ?node WHERE { { ?node ?p ?o } UNION { ?s ?p ?node FILTER isIRI(?node) } } }"
)
_NUMBER = 'BIND(xsd:double(STR(?end)) AS ?number) FILTER(ABS(?number) < "INF"^^xsd:double)'
_AGGREGATES = {
    "count": ("COUNT(DISTINCT ?end)", "FILTER(!isLiteral(?end))"),
    "values": ("COUNT(?end)", "FILTER isLiteral(?end)"),
    "least": ("MIN(?number)", _NUMBER),
    "greatest": ("MAX(?number)", _NUMBER),
    "mean": ("AVG(?number)", _NUMBER),
    "value": ("AVG(?number)", _NUMBER),
}


def rules_sparql(predictor: Predictor, heading: str) -> str:
    """Return a query whose rows are those that `predict` lists in its column `rules`."""
    model = predictor.model
    paths = [attribute.path for attribute in model.schema.attributes if attribute.path]
    if not paths:
        raise InputError("No rule of this model has a path. Learn from a table of ontokit graph.")
    if predictor.encoder.missing:
        raise InputError("SPARQL cannot apply --missing. Take those values out of the graph.")
    nodes = f"?node a/rdfs:subClassOf* {_iri(paths[0].start)} ." if paths[0].start else _ANY_NODE
    where = _population(predictor)
    predictor = predictor.with_where_terms()
    blocks = [
        "\n".join(
            [
                _comment(f"{number}. {notation(rule, model)}"),
                nodes,
                *_RulePattern(predictor).lines(rule, where),
                f"BIND({number} AS ?rule)",
            ]
        )
        for number, rule in enumerate(model.rules, start=1)
        if not rule.linear or rule.points  # a smooth term selects no nodes
    ]
    union = " UNION ".join(f"{{\n{indent(block, '  ')}\n}}" for block in blocks)
    return (
        f"{_comment(heading)}\n"
        "# One row for each node and each rule that it meets. The store needs the classes too.\n"
        f"PREFIX rdfs: <{RDFS}>\nPREFIX xsd: <{XSD}>\n"
        f"SELECT DISTINCT ?node ?rule WHERE {{\n{indent(union or 'FILTER(false)', '  ')}\n}}\n"
        "ORDER BY ?node ?rule\n"
    )


def _population(predictor: Predictor) -> Sequence[Sequence[Conjunction]]:
    """Return the conditions of the run's --where that are on the graph, each as alternatives."""
    if not (where := predictor.where):
        return ()
    paths = {attribute.name for attribute in where.attributes if attribute.path}
    kept = [parts for parts in where.conditions if parts[0][0].attribute in paths]
    if len(kept) < len(where.conditions):
        log.warning(
            f"The rules hold only where {where.text}. The graph does not say all of that, so keep "
            "only such nodes of those that the query selects."
        )
    return kept


class _RulePattern:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._schema = predictor, predictor.model.schema
        self._numbers: dict[str, str] = {}  # the subquery of each numeric attribute

    def lines(self, rule: Rule, where: Sequence[Sequence[Conjunction]]) -> list[str]:
        tests = [self._test(condition) for condition in rule.conditions]
        tests += [self._has_points(rule.linear)] if rule.linear else []
        tests += [f"!COALESCE({self._all(rule.exception)}, false)"] if rule.exception else []
        tests += [" || ".join(map(self._all, parts)) for parts in where]
        return [*self._numbers.values(), *(f"FILTER({test})" for test in tests)]

    def _all(self, conditions: Conjunction) -> str:
        return " && ".join(map(self._test, conditions))

    def _test(self, condition: Condition) -> str:
        """Return what is true where the condition holds, and false or an error elsewhere."""
        name, made = condition.attribute, self._schema[condition.attribute].construction
        match condition:
            case Between(_, low, high):
                ends = [(sign, end) for sign, end in ((">=", low), ("<=", high)) if end is not None]
                return " && ".join(self._compared(name, *end) for end in ends)
            case Among(_, values) if isinstance(made, Equality):
                sign = "=" if values == ("yes",) else "!="
                return f"{self._number(made.left)} {sign} {self._number(made.right)}"
        path = self._path(name, "set")
        ends_there = self._code(condition) if path.measure == "codes" else _concept(condition, path)
        absent = isinstance(condition, Has) and not condition.present
        return f"{'NOT ' * absent}EXISTS {{ {_walk(path)}{ends_there} }}"

    def _path(self, name: str, kind: str) -> GraphPath:
        attribute = self._schema[name]
        if not attribute.path or attribute.kind != kind or attribute.is_date:
            raise InputError(
                f"A rule tests {name}, which SPARQL cannot read from the graph. To export the "
                f"rules, learn them again with --ignore '{self._schema.sources(name)[0]}'."
            )
        return attribute.path

    def _number(self, name: str) -> str:
        if isinstance(made := self._schema[name].construction, CountAcross):
            tests = (f"{self._number(each)} = {float(made.value)!r}" for each in made.attributes)
            return f"({' + '.join(f'IF(COALESCE({test}, false), 1, 0)' for test in tests)})"
        path = self._path(name, "numeric")
        aggregate, kept = _AGGREGATES[path.measure]
        variable = f"?x{[*self._numbers, name].index(name) + 1}"
        self._numbers[name] = (
            f"OPTIONAL {{ SELECT ?node ({aggregate} AS {variable})\n"
            f"  WHERE {{ {_walk(path)}{kept} }} GROUP BY ?node }}"
        )
        return f"COALESCE({variable}, 0)" if aggregate.startswith("COUNT") else variable

    def _compared(self, name: str, sign: str, bound: float) -> str:
        path = self._schema[name].path
        if path and path.measure == "mean":
            bound = _before_rounding(sign, bound)
        sign, bound = comparison(sign, bound)
        return f"{self._number(name)} {sign} {_double(bound)}"

    def _has_points(self, linear: Linear) -> str:
        """Return the test that a number is a whole step above the centre, or is below it."""
        slack = STEP_SLACK * linear.step
        above = math.nextafter(linear.centre + linear.step - slack, math.inf)
        below = math.nextafter(linear.centre - slack, -math.inf)
        sides = [(">=", above)] * (linear.high >= above) + [("<=", below)] * (linear.low <= below)
        return " || ".join(self._compared(linear.attribute, *side) for side in sides) or "false"

    def _code(self, condition: Condition) -> str:
        """Return the filter for an end that is, or whose IRI ends in, a spelling of the codes."""
        codes, concepts = self._predictor.encoder.codes[condition.attribute], concepts_of(condition)
        system, wanted = codes.group.system, self._schema.hierarchy.below(*concepts)
        found, rules = lookup(codes.reader, system, wanted, concepts), code_system(system)
        text = 'IF(isIRI(?end), REPLACE(STR(?end), "^.*[/#:]", ""), STR(?end))'
        text = f"UCASE({text})" if rules.folds_case else text
        for old, new in rules.replaced.items():
            text = f"REPLACE({text}, {_string(_any_of(old))}, {_string(new)})"
        padding = f"^{_any_of(rules.before)}+|{_any_of(rules.after)}+$"
        tests = [f"?code IN ({_strings(found.members)})"]
        tests += [f"STRSTARTS(?code, {_string(p)})" for p, nodes in found.prefixes.items() if nodes]
        tests += [_later_code(found, rules, wanted)] if found.headings else []
        bind = f'BIND(REPLACE({text}, {_string(padding)}, "") AS ?code)'
        return f"{bind}\n  FILTER({' || '.join(tests)})"


def _later_code(found: Lookup, system: CodeSystem, wanted: Collection[str]) -> str:
    """Return the test for a code of a later edition whose nearest known heading is wanted."""
    assert system.later_shape
    shape = system.shape.pattern
    other = system.later_shape.pattern.removesuffix(shape)[3:-1]  # SPARQL has no (?!...)
    stems = "|".join(sorted(found.headings, key=len, reverse=True))
    inside = [stem for stem, nodes in found.headings.items() if any(n in wanted for n in nodes)]
    outside = [spelling for spelling in found.read if spelling not in found.members]
    tests = [f"REGEX(?code, {_string(f'^{shape}$')})"]
    tests += [f"!REGEX(?code, {_string(f'^({other})')})"] if other else []
    tests += [f"?code NOT IN ({_strings(outside)})"] if outside else []
    heading = f'REPLACE(REPLACE(?code, "[.]", ""), "^({stems}).*$", "$1")'
    return " && ".join([*tests, f"{heading} IN ({_strings(inside)})"])


def _before_rounding(sign: str, bound: float) -> float:
    """Return the bound that an exact mean meets if the table's rounded one meets this."""
    digits = Context(MEAN_DIGITS, ROUND_CEILING if sign == ">=" else ROUND_FLOOR)
    inside = digits.create_decimal(repr(float(bound)))
    outside = digits.next_minus(inside) if sign == ">=" else digits.next_plus(inside)
    halfway = float((inside + outside) / 2)
    return halfway - abs(halfway) * MEAN_SLACK


def _walk(path: GraphPath) -> str:
    """Return the triple patterns from ?node to ?end. No path comes back to the node."""
    names = ["?node", *(f"?via{number}" for number in range(1, len(path.steps))), "?end"]
    text = "".join(
        f"{one} {'^' * step.backward}{_iri(step.predicate)} {other} . "
        for step, one, other in zip(path.steps, names, names[1:], strict=False)
    )
    tests = [f"!sameTerm({name}, ?node)" for name in names[1:]]
    tests += [f"!isLiteral({name})" for name in names[1:-1]]
    return f"{text}FILTER({' && '.join(tests)})\n  " if path.steps else ""


def _concept(condition: Condition, path: GraphPath) -> str:
    def pattern(concept: str) -> str:
        name = name_in(concept)
        if concept.startswith(CLASS):
            return f"{'?end' if path.steps else '?node'} a?/rdfs:subClassOf* {_iri(name)}"
        if concept[0] == NODE and is_iri(name):
            return f"sameTerm(?end, {_iri(name)})"
        return f"STR(?end) = {_string(name)}"

    concepts = concepts_of(condition)
    if len(concepts) == 1 and concepts[0].startswith(CLASS):
        return pattern(concepts[0])
    tests = (f"EXISTS {{ {pattern(c)} }}" if c.startswith(CLASS) else pattern(c) for c in concepts)
    return f"FILTER({' || '.join(tests)})"


def _iri(name: str) -> str:
    if not is_iri(name):
        raise InputError(
            f"SPARQL needs IRIs, and {name[:60]!r} is none. Learn from an RDF graph, or write "
            "whole IRIs in the table of links."
        )
    return f"<{name}>"


def _string(text: str) -> str:
    """Return a string literal. A store may undo escapes of code points first, so none may form."""
    parts = [json.dumps(part, ensure_ascii=False) for part in re.split(r"(?<=\\)(?=[uU])", text)]
    return parts[0] if len(parts) == 1 else f"CONCAT({', '.join(parts)})"


def _strings(texts: Iterable[str]) -> str:
    return ", ".join(map(_string, texts))


def _any_of(characters: str) -> str:
    return "[" + re.sub(r"([][\\^-])", r"\\\1", characters) + "]"


def _double(value: float) -> str:
    return text if "e" in (text := repr(float(value))) else f"{text}e0"


def _comment(text: str) -> str:
    return "# " + " ".join(text.replace("\\", " ").split())
