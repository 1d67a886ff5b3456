"""A model as one SELECT that gives what `predict` gives, on SQLite and PostgreSQL alike."""

from collections.abc import Sequence

from learner.rules.conditions import Conjunction
from learner.rules.model import Link, Model, Rule
from learner.rules.notation import notation, number
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.conditions import SqlReading
from ontokit.predictor.predictor import Predictor

# Beyond this score a risk is 0 or 1 to sixteen places.
_LARGEST_SCORE = 40
_POWER = 16


def model_sql(predictor: Predictor, table: str, long_table: str, heading: str) -> str:
    model = predictor.model
    reading = SqlReading(predictor, sql.table_name(table), sql.table_name(long_table))
    ids = [f"id_{place}" for place in range(1, len(reading.identifiers) + 1)]
    places = range(1, len(model.baselines) + 1)
    unreadable = sql.chained(reading.unreadable(), "\n      OR ") or "1 = 0"
    scores = [
        "r.owner",
        *(f"r.{name}" for name in ids),
        f"CASE WHEN {unreadable} THEN 0 ELSE 1 END AS readable",
        *(
            f"{_score(label, model, reading)} AS score_{i}"
            for i, label in enumerate(model.baselines, 1)
        ),
    ]
    steps = [
        *reading.steps,
        sql.step("_scores", "The rules.", sql.select(scores, reading.source)),
        *_risk_steps(model.link, places),
    ]
    prediction, probability = _one_class(predictor) if len(places) == 1 else _every_class(model)
    named = [
        f"{own} AS {sql.identifier(n)}" for own, n in zip(ids, reading.identifiers, strict=True)
    ]
    result = [*named, f"{prediction} AS prediction", f"{probability} AS probability"]
    notes = [
        heading,
        f"One row for each row of {table}. Both results are NULL for a row that cannot be read,",
        "such as one with text for a number. For SQLite 3.35 or PostgreSQL 12, and later.",
    ]
    return "\n".join(
        [
            *map(sql.comment, notes),
            "WITH RECURSIVE",
            ",\n".join(steps),
            "SELECT\n  " + ",\n  ".join(result),
            "FROM _risks\nORDER BY owner;\n",
        ]
    )


def _score(label: str, model: Model, reading: SqlReading) -> str:
    terms = [
        f"{sql.comment(f'{place}. {notation(rule, model)}')}\n      {_term(rule, reading)}"
        for place, rule in enumerate(model.rules, start=1)
        if rule.label == label
    ]
    total = sql.chained([number(model.baselines[label].bias), *terms], " +\n      ")
    return f"CAST({total}\n      AS DOUBLE PRECISION)"


def _term(rule: Rule, reading: SqlReading) -> str:
    if rule.linear:
        return f"{number(rule.weight)} * {reading.linear(rule.linear)}"

    def met(conditions: Conjunction) -> str:
        return "\n        AND ".join(map(reading.condition, conditions)) or "1 = 1"

    excepted = f"WHEN {met(rule.exception)} THEN 0\n        " if rule.exception else ""
    return f"CASE {excepted}WHEN {met(rule.conditions)} THEN {number(rule.weight)} ELSE 0 END"


def _risk_steps(link: Link, places: range) -> list[str]:
    """Return the twin of `risks_of`. Not every SQLite has EXP, so it is worked out."""
    small, roots, risks = ["*"], ["*"], ["*"]
    for place in places:
        score, x, top = f"score_{place}", f"x_{place}", _LARGEST_SCORE
        clipped = f"WHEN {score} > {top} THEN {top} WHEN {score} < -{top} THEN -{top} ELSE {score}"
        small.append(f"CASE WHEN readable = 0 THEN NULL {clipped} END / -{_POWER}.0 AS {x}")
        even = f"665280 + {x} * {x} * (75600 + {x} * {x} * (840 + {x} * {x}))"
        odd = f"{x} * (332640 + {x} * {x} * (10080 + {x} * {x} * 42))"
        roots.append(f"({even} + {odd})\n      / ({even} - {odd}) AS e_{place}")
        power = " * ".join([f"e_{place}"] * _POWER)
        risk = f"1 / (1 + {power})" if link == "logit" else f"1 - {power}"
        risks.append(f"{risk} AS risk_{place}")
    formula = "1 / (1 + exp(-score))" if link == "logit" else "1 - exp(-score)"
    return [
        sql.step("_small", f"x = -score / {_POWER}.", sql.select(small, "FROM _scores")),
        sql.step("_roots", "exp(x), by its Pade approximant.", sql.select(roots, "FROM _small")),
        sql.step("_risks", f"risk = {formula}.", sql.select(risks, "FROM _roots")),
    ]


def _one_class(predictor: Predictor) -> tuple[str, str]:
    model = predictor.model
    (label,) = model.baselines
    (other,) = (each for each in model.target.classes if each != label)
    called, spared = (f"risk_1 {sign} {number(model.threshold)}" for sign in (">=", "<"))
    prediction = (
        f"CASE WHEN {called} THEN {sql.literal(label)} WHEN {spared} THEN {sql.literal(other)} END"
    )
    if predictor.outcome.named:
        return prediction, "risk_1"
    return prediction, f"CASE WHEN {called} THEN risk_1 ELSE 1 - risk_1 END"


def _every_class(model: Model) -> tuple[str, str]:
    """The first class whose risk no later one exceeds is the first of the highest."""
    risks = [f"risk_{place}" for place in range(1, len(model.baselines) + 1)]
    wins = [
        " AND ".join(f"{risk} >= {later}" for later in risks[index + 1 :]) or "readable = 1"
        for index, risk in enumerate(risks)
    ]

    def of_winner(results: Sequence[str]) -> str:
        cases = (f"\n    WHEN {win} THEN {each}" for win, each in zip(wins, results, strict=True))
        return f"CASE{''.join(cases)} END"

    labels = [sql.literal(label) for label in model.baselines]
    return of_winner(labels), f"{of_winner(risks)} / ({' + '.join(risks)})"
