"""A model as one SELECT that gives what `predict` gives, on SQLite, PostgreSQL and DuckDB."""

from learner.rules.conditions import Conjunction
from learner.rules.model import Link, Model, Rule
from learner.rules.notation import notation
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.conditions import SqlReading
from ontokit.outcomes.classes import Classes
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import Where

# Beyond this score a risk is 0 or 1 to sixteen places.
_LARGEST_SCORE = 40
_POWER = 16
# Each link's inverse, where the power is exp(-score).
_LINKS = {
    "logit": "1 / (1 + {power})",
    "log-complement": "1 - {power}",
    "identity": "score",
    "log": "1 / ({power})",
}


def model_sql(
    predictor: Predictor, table: str, long_table: str, heading: str, dialect: str | None = None
) -> str:
    query = _query(predictor, sql.table_name(table), sql.table_name(long_table))
    engines = "SQLite 3.35 or PostgreSQL 12 on, and DuckDB"
    if dialect is not None:
        from ontokit.exports.sql.translation import translated, warehouse_named

        warehouse = warehouse_named(dialect)
        query, engines = translated(query, warehouse), warehouse.title
    notes = [
        heading,
        f"One row for each row of {table}. The results are NULL for a row that cannot be read,",
        f"such as one with text for a number. For {engines}.",
    ]
    if predictor.where:
        notes.append(f"They are NULL too for a row that does not meet {predictor.where.text}.")
    return "\n".join([*map(sql.comment, notes), query])


def _query(predictor: Predictor, table: str, long_table: str) -> str:
    model = predictor.model
    predictor = predictor.with_where_terms()
    reading = SqlReading(predictor, table, long_table)
    ids = [f"id_{place}" for place in range(1, len(reading.identifiers) + 1)]
    places = range(1, len(model.baselines) + 1)
    unreadable = sql.chained(reading.unreadable(), "\n      OR ") or "1 = 0"
    held = sql.chained(_where(predictor.where, reading), " AND ") if predictor.where else ""
    sums = [
        "r.owner",
        *(f"r.{name}" for name in ids),
        f"CASE WHEN {unreadable} THEN 0 WHEN {held or '1 = 1'} THEN 1 ELSE 0 END AS readable",
        *(
            f"{_sum(label, model, reading)} AS sum_{i}"
            for i, label in enumerate(model.baselines, 1)
        ),
    ]
    scale = "" if model.scale is None else f"{sql.real(model.scale)} * "
    scores = [
        f"{sql.real(baseline.bias)} + {scale}sum_{place} AS score_{place}"
        for place, baseline in enumerate(model.baselines.values(), start=1)
    ]
    steps = [
        *reading.steps,
        sql.step("_sums", "The rules.", sql.select(sums, reading.source)),
        sql.step("_scores", "With the intercept.", sql.select(["*", *scores], "FROM _sums")),
        *_expected_steps(model.link, places),
    ]
    names = map(sql.identifier, predictor.identifier_names(reading.identifiers))
    result = [f"{own} AS {name}" for own, name in zip(ids, names, strict=True)]
    result += _results(predictor)
    if scale:
        result.append("CASE WHEN readable = 1 THEN CAST(sum_1 AS BIGINT) END AS points")
    return "\n".join(
        [
            "WITH RECURSIVE",
            ",\n".join(steps),
            "SELECT\n  " + ",\n  ".join(result),
            "FROM _expected\nORDER BY owner;\n",
        ]
    )


def _where(where: Where, reading: SqlReading) -> list[str]:
    parts = ([" AND ".join(map(reading.condition, p)) for p in each] for each in where.conditions)
    return [f"(({') OR ('.join(each)}))" for each in parts]


def _sum(label: str, model: Model, reading: SqlReading) -> str:
    """Return the total of a class's weights, or of a score's points."""
    titles = [*(f"{n}." for n in range(1, len(model.rules) + 1)), *["In part:"] * len(model.parts)]
    terms = [
        f"{sql.comment(f'{title} {notation(rule, model)}')}\n      {_term(rule, reading)}"
        for title, rule in zip(titles, model.terms, strict=True)
        if rule.label == label
    ]
    total = sql.chained(["0", *terms], " +\n      ")
    return f"CAST({total}\n      AS DOUBLE PRECISION)"


def _term(rule: Rule, reading: SqlReading) -> str:
    weight = sql.real(rule.points or rule.weight)
    if rule.linear:
        return f"{weight} * {reading.linear(rule.linear)}"

    def met(conditions: Conjunction) -> str:
        return "\n        AND ".join(map(reading.condition, conditions)) or "1 = 1"

    excepted = f"WHEN {met(rule.exception)} THEN 0\n        " if rule.exception else ""
    return f"CASE {excepted}WHEN {met(rule.conditions)} THEN {weight} ELSE 0 END"


def _expected_steps(link: Link, places: range) -> list[str]:
    """Return the twin of `expected_of`. Not every SQLite has EXP, so it is worked out."""
    formula = _LINKS[link]
    if "{power}" not in formula:
        sums = (f"CASE WHEN readable = 1 THEN score_{i} END AS expected_{i}" for i in places)
        return [sql.step("_expected", "The sum itself.", sql.select(["*", *sums], "FROM _scores"))]
    small, roots, results = ["*"], ["*"], ["*"]
    for place in places:
        score, x, top = f"score_{place}", f"x_{place}", _LARGEST_SCORE
        clipped = f"WHEN {score} > {top} THEN {top} WHEN {score} < -{top} THEN -{top} ELSE {score}"
        small.append(f"CASE WHEN readable = 0 THEN NULL {clipped} END / -{_POWER}.0 AS {x}")
        even = f"665280 + {x} * {x} * (75600 + {x} * {x} * (840 + {x} * {x}))"
        odd = f"{x} * (332640 + {x} * {x} * (10080 + {x} * {x} * 42))"
        roots.append(f"({even} + {odd})\n      / ({even} - {odd}) AS e_{place}")
        power = " * ".join([f"e_{place}"] * _POWER)
        results.append(f"{formula.format(power=power)} AS expected_{place}")
    about = f"{formula.format(power='exp(-score)')}."
    return [
        sql.step("_small", f"x = -score / {_POWER}.", sql.select(small, "FROM _scores")),
        sql.step("_roots", "exp(x), by its Pade approximant.", sql.select(roots, "FROM _small")),
        sql.step("_expected", about, sql.select(results, "FROM _roots")),
    ]


def _results(predictor: Predictor) -> list[str]:
    outcome = predictor.outcome
    if not isinstance(outcome, Classes):
        return ["expected_1 AS prediction"]
    if len(predictor.model.baselines) > 1:
        return _every_class(predictor)
    return _one_class(predictor.model, outcome.named)


def _one_class(model: Model, named: bool) -> list[str]:
    (label,) = model.baselines
    (other,) = (sql.literal(each) for each in model.target.classes if each != label)
    called, spared = (f"expected_1 {sign} {sql.real(model.threshold)}" for sign in (">=", "<"))
    of_prediction = f"CASE WHEN {called} THEN expected_1 ELSE 1 - expected_1 END"
    prediction = f"CASE WHEN {called} THEN {sql.literal(label)} WHEN {spared} THEN {other} END"
    return [
        f"{prediction} AS prediction",
        f"{'expected_1' if named else of_prediction} AS probability",
    ]


def _every_class(predictor: Predictor) -> list[str]:
    """Return SQL that picks the highest weighted risk; ties go to the first class."""
    baselines = predictor.model.baselines
    risks = [f"expected_{place}" for place in range(1, len(baselines) + 1)]
    emphases = (sql.real(baseline.emphasis) for baseline in baselines.values())
    claims = [f"{risk} * {emphasis}" for risk, emphasis in zip(risks, emphases, strict=True)]
    wins = [
        " AND ".join(f"{claim} >= {later}" for later in claims[index + 1 :]) or "readable = 1"
        for index, claim in enumerate(claims)
    ]

    def of_winner(results: list[str]) -> str:
        cases = (f"\n    WHEN {win} THEN {each}" for win, each in zip(wins, results, strict=True))
        return f"CASE{''.join(cases)} END"

    total, names = " + ".join(risks), map(sql.identifier, predictor.class_columns())
    return [
        f"{of_winner([*map(sql.literal, baselines)])} AS prediction",
        f"{of_winner(risks)} / ({total}) AS probability",
        *(f"{risk} / ({total}) AS {name}" for risk, name in zip(risks, names, strict=True)),
    ]
