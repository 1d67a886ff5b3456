"""Turn `--target` into classes, and read the class of each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices
from learner.data.labels import Labels
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.errors import InputError
from learner.progress import log
from learner.rules.notation import consequent_clauses
from learner.rules.parser import fold, plain_condition
from learner.rules.syntax import Clause, clauses, condition_texts, quoted, unquoted
from ontokit.dataset.conditions import PlainColumn, truth
from ontokit.dataset.parse_columns import categories
from ontokit.dataset.spec import DataSpec
from ontokit.tables import has_column, is_number, match_column, text_values

MAX_CLASSES = 50
EVERY_CLASS = "*"
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


@dataclass(frozen=True)
class Outcome:
    target: Target
    named: bool
    """Whether the user named the value to predict, so that probabilities are of that value."""
    exhaustive: bool
    """Whether the classes are all the values of the column, so that any other is a mistake."""
    read_as: tuple[PlainColumn, ...] = ()
    """Each column as training had it. The first release did not keep this."""

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(column for column, _ in self.target.consequents[0].terms)]

    def labels(self, table: pd.DataFrame, patients: Indices) -> Labels:
        return Labels(self.target, self.classes_of(table), patients)

    def classes_of(self, table: pd.DataFrame) -> Indices:
        """Return each row's index into the classes, or -1 where its outcome is not known."""
        if self.exhaustive:
            values, strangers = _nominal(self.columns[0], self.target.classes).read(table)
            if strangers:
                raise InputError(
                    f"{self.columns[0]} holds {strangers[0]!r}, but the model's classes are "
                    f"{_some(self.target.classes)}. Write the outcome as in the training data."
                )
            return np.nan_to_num(values.values, nan=-1).astype(np.int32)
        consequent = self.target.consequents[0]
        terms = zip(consequent.terms, consequent_clauses(consequent), strict=True)
        found = np.array([self._truth(table, *term, clause) for term, clause in terms])
        return np.select([(found == 0).any(0), (found == 1).all(0)], [0, 1], -1).astype(np.int32)

    def _truth(self, table: pd.DataFrame, name: str, value: str, clause: Clause) -> Floats:
        known = next((each for each in self.read_as if each.attribute.name == name), None)
        column = known or _nominal(name, [value])
        values, strangers = column.read(table)
        examples = Examples(Schema((column.attribute,)), {name: values}, len(table))
        found = truth(plain_condition(column.attribute, clause.relation, clause.operand), examples)
        occurs, domain = bool((found == 1).any()), column.attribute.domain
        if all(map(is_number, domain)):  # another number is a new value, not a new spelling
            strangers = [text for text in strangers if not is_number(text)]
        if strangers and known:
            news = f"{name} holds {_some(strangers)}, which training never had ({_some(domain)})."
            if not occurs:
                raise InputError(
                    f"{news} No row has {' '.join(clause)}. Write the outcome as in training."
                )
            log.warning(f"{news} Such rows count as {self.target.classes[0]}.")
        elif strangers and not occurs:
            log.warning(f"No row has {name} = {value}. Check its spelling: {_some(strangers)}.")
        return found


def outcome_of(table: pd.DataFrame, specs: Sequence[str], spec: DataSpec | None = None) -> Outcome:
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
        return Outcome(target_of(column, pair, [value]), True, len(rest) == 1, _kept(terms))
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{column} has {len(classes):,} values, and the limit is {MAX_CLASSES} classes. "
            f"Name one, as in --target {column}={classes[0]}, or a range, as in '{column}>=8'."
        )
    described = classes
    if len(classes) == 2 and value != EVERY_CLASS:
        described = (classes[rarer_of(terms[0].column.read(table)[0].values)],)
        log.info(f"The rules describe {column} = {described[0]}, the rarer class.")
    return Outcome(target_of(column, classes, described), False, True)


class _Term(NamedTuple):
    clause: Clause
    """With the column and any single value as the table spells them."""
    column: PlainColumn
    is_plain: bool
    """Whether it is COLUMN[=VALUE], and not some other condition."""


def _clauses(table: pd.DataFrame, text: str) -> Iterator[Clause]:
    """COLUMN[=VALUE] needs no quotes, whatever signs the column and the value hold."""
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


def _term(table: pd.DataFrame, clause: Clause, spec: DataSpec) -> _Term:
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
        return _Term(Clause(name, "=", value), _nominal(name, classes), True)
    if clause.relation == "=" and not re.search(r",|\.\.| or ", clause.operand):
        raise InputError(f"No row has {name} = {clause.operand!r}. Use one of: {_some(classes)}.")
    column = PlainColumn.of(table, name, spec)
    try:
        plain_condition(column.attribute, clause.relation, clause.operand)
    except InputError as error:
        raise InputError(f"In --target: {error}") from error
    return _Term(clause._replace(subject=name), column, False)


def _joint_outcome(terms: Sequence[_Term]) -> Outcome:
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
    return Outcome(Target((other, label), (consequent,)), True, False, _kept(terms))


def _kept(terms: Sequence[_Term]) -> tuple[PlainColumn, ...]:
    """A long list of values would tell nothing of spellings, and might name patients."""
    few = (t for t in terms if not t.is_plain or len(t.column.attribute.domain) <= MAX_CLASSES)
    return tuple(dict.fromkeys(term.column for term in few))


def _nominal(name: str, values: Sequence[str]) -> PlainColumn:
    return PlainColumn(Attribute(name, "nominal", tuple(values)))


def target_of(column: str, classes: Sequence[str], described: Sequence[str]) -> Target:
    consequents = tuple(Consequent(label, ((column, label),)) for label in described)
    return Target(tuple(classes), consequents)


def rarer_of(classes: Indices | Floats) -> int:
    """Return which of the classes 0 and 1 has fewer rows. A tie goes to 1."""
    return int((classes == 1).sum() <= (classes == 0).sum())


def _some(values: Sequence[str]) -> str:
    return ", ".join(value[:40] for value in values[:10]) + (", ..." if len(values) > 10 else "")
