"""Queries that give the same answer on SQLite and PostgreSQL."""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, literal, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from ontokit.mirror.schema import atoms, ranks
from ontokit.mirror.store import Mirror
from ontokit.mirror.systems import CODE_TYPES, OTHER_TYPES


class _Elements(FunctionElement[str]):
    """A subquery over the strings of a JSON array."""

    inherit_cache = True


@compiles(_Elements)
def _on_sqlite(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT value FROM json_each({compiler.process(element.clauses, **options)}))"


@compiles(_Elements, "postgresql")
def _on_postgresql(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    array = compiler.process(element.clauses, **options)
    return f"(SELECT json_array_elements_text(CAST({array} AS json)))"


def among(column: ColumnElement[Any], values: Iterable[str]) -> ColumnElement[bool]:
    """Return `column IN values` for any number of texts, which travel as one parameter."""
    storable = [value for value in values if "\0" not in value]
    return column.bool_op("IN")(_Elements(literal(json.dumps(storable))))


def preferred_names(mirror: Mirror, cuis: Iterable[str]) -> dict[str, str]:
    """Name each known concept by its preferred atom, else the highest rank, else the lowest AUI."""
    atom = atoms.c
    preferred = and_(atom.lat == "ENG", atom.ts == "P", atom.stt == "PF", atom.ispref == "Y")
    query = (
        select(atom.cui, atom.str)
        .outerjoin(ranks, and_(ranks.c.sab == atom.sab, ranks.c.tty == atom.tty))
        .where(among(atom.cui, cuis))
        .order_by(  # the best comes last, and so stays in the dict
            atom.cui,
            case((preferred, 2), (atom.lat == "ENG", 1), else_=0),
            func.coalesce(ranks.c.rank, -1),
            func.length(atom.aui).desc(),
            atom.aui.desc(),
        )
    )
    return dict(mirror.rows(query))


def code_atoms(sab: str) -> ColumnElement[bool]:
    """Return the SQL condition on `atoms` for those that carry the codes of a source."""
    tty = atoms.c.tty
    carries = tty.in_(CODE_TYPES[sab]) if sab in CODE_TYPES else tty.not_in(OTHER_TYPES)
    return and_(atoms.c.sab == sab, carries, atoms.c.code != "NOCODE")
