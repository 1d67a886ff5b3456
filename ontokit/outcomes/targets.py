"""Turn `--target` into classes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from learner.data.examples import Floats, Indices
from learner.data.schema import Consequent, Target
from learner.errors import InputError
from learner.progress import log
from learner.rules.parser import fold, plain_condition
from learner.rules.syntax import Clause, clauses, condition_texts, quoted, unquoted
from ontokit.dataset.conditions import PlainColumn
from ontokit.dataset.parse_columns import categories
from ontokit.dataset.spec import DataSpec
from ontokit.outcomes.classes import Classes, nominal_column, some_values
from ontokit.tables import has_column, match_column, text_values

MAX_CLASSES = 50
EVERY_CLASS = "*"
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


def classes_of(table: pd.DataFrame, specs: Sequence[str], spec: DataSpec | None = None) -> Classes:
    """Read COLUMN[=VALUE], or a condition such as `care_days>=8`. Several must all hold."""
    if not specs:
        raise InputError("Say what to predict, with --target COLUMN=VALUE.")
    written = [clause for each in specs for clause in _clauses(table, each)]
    terms = [_term(table, clause, spec or DataSpec()) for clause in written]
    if len(terms) > 1 or not terms[0].is_plain:
        return _joint_outcome(terms)
    (column, _, value), classes = terms[0].clause, terms[0].column.attribute.domain
    if value not in ("", EVERY_CLASS):
        rest = [other for other in classes if other != value]
        pair = (rest[0] if len(rest) == 1 else f"not {value}", value)
        return Classes(target_of(column, pair, [value]), True, len(rest) == 1, _kept(terms))
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{column} has {len(classes):,} values, and the limit is {MAX_CLASSES} classes. "
            f"Name one, as in --target {column}={classes[0]}, or a range, as in '{column}>=8'."
        )
    described = classes
    if len(classes) == 2 and value != EVERY_CLASS:
        described = (classes[rarer_of(terms[0].column.read(table)[0].values)],)
        log.info(f"The rules describe {column} = {described[0]}, the rarer class.")
    return Classes(target_of(column, classes, described), False, True)


class _TargetTerm(NamedTuple):
    clause: Clause
    """With the column and any single value as the table spells them."""
    column: PlainColumn
    is_plain: bool
    """Whether it is COLUMN[=VALUE], and not some other condition."""


def _clauses(table: pd.DataFrame, text: str) -> Iterator[Clause]:
    """Yield a target's conditions. COLUMN[=VALUE] needs no quotes, whatever signs it holds."""
    name, sign, value = (text, "=", "") if text in table else text.partition("=")
    if sign and has_column(table, [name.strip()]):
        values = _spellings(table[match_column(table, name.strip())])
        if fold(value.strip()) in values:
            yield Clause(name.strip(), "=", value.strip())
            return
    for part in condition_texts(text):
        readings = [c._replace(subject=unquoted(c.subject)) for c in clauses(part)]
        signed = [clause for clause in readings if not clause.relation.endswith("in")]
        known = [clause for clause in readings if has_column(table, [clause.subject])]
        yield [*known, *signed, Clause(part, "=", "")][0]


def _spellings(series: pd.Series) -> dict[str, str]:
    """Return all that may follow COLUMN=, each by its `fold`."""
    return {fold(value): value for value in ("", EVERY_CLASS, *categories(*text_values(series)))}


def _term(table: pd.DataFrame, clause: Clause, spec: DataSpec) -> _TargetTerm:
    if clause.relation[0].isalpha():
        raise InputError(
            f"--target {' '.join(clause)} tests codes, which would give the outcome away. Put "
            "the outcome in a column of its own, as ontokit cohort does."
        )
    name = match_column(table, clause.subject)
    spelled = _spellings(table[name])
    classes = [value for value in spelled.values() if value not in ("", EVERY_CLASS)]
    if len(classes) < 2:
        held = f"only one class, {classes[0]!r}" if classes else "no known value"
        raise InputError(f"The target {name} has {held}. Rules need rows of two classes or more.")
    value = spelled.get(fold(clause.operand), spelled.get(fold(unquoted(clause.operand))))
    if clause.relation == "=" and value is not None:
        return _TargetTerm(Clause(name, "=", value), nominal_column(name, classes), True)
    if clause.relation == "=" and not re.search(r",|\.\.| or ", clause.operand):
        raise InputError(
            f"No row has {name} = {clause.operand!r}. Use one of: {some_values(classes)}."
        )
    column = PlainColumn.of(table, name, spec)
    try:
        plain_condition(column.attribute, clause.relation, clause.operand)
    except InputError as error:
        raise InputError(f"In --target: {error}") from error
    return _TargetTerm(clause._replace(subject=name), column, False)


def _joint_outcome(terms: Sequence[_TargetTerm]) -> Classes:
    plain = [term.clause for term in terms if term.is_plain]
    names = [term.clause.subject for term in terms]
    if any(c.operand in ("", EVERY_CLASS) or names.count(c.subject) > 1 for c in plain):
        raise InputError("Several targets must all hold: give each its own COLUMN=VALUE.")
    label = " and ".join("".join(term.clause) for term in terms)
    column, relation, operand = terms[0].clause
    opposite = _OPPOSITES.get(relation) if len(terms) == 1 else None
    consequent = Consequent(label, tuple((c.subject, c.operand) for c in plain))
    if len(plain) < len(terms):
        values = [quoted(c.operand, "value") if own else c.operand for c, _, own in terms]
        relations = tuple(term.clause.relation for term in terms)
        consequent = Consequent(label, tuple(zip(names, values, strict=True)), relations)
    other = f"{column}{opposite}{operand}" if opposite else f"not ({label})"
    return Classes(Target((other, label), (consequent,)), True, False, _kept(terms))


def _kept(terms: Sequence[_TargetTerm]) -> tuple[PlainColumn, ...]:
    """Return the columns for the model to keep: none with many values, which might be names."""
    few = (t for t in terms if not t.is_plain or len(t.column.attribute.domain) <= MAX_CLASSES)
    return tuple(dict.fromkeys(term.column for term in few))


def target_of(column: str, classes: Sequence[str], described: Sequence[str]) -> Target:
    consequents = tuple(Consequent(label, ((column, label),)) for label in described)
    return Target(tuple(classes), consequents)


def rarer_of(classes: Indices | Floats) -> int:
    """Return which of the classes 0 and 1 has fewer rows. A tie goes to 1."""
    return int((classes == 1).sum() <= (classes == 0).sum())
