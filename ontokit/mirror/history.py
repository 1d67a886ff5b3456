"""Curators' decisions, kept in the mirror for good and offered again in other studies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import insert, select

from ontokit.mirror.queries import among
from ontokit.mirror.schema import decisions
from ontokit.mirror.store import Mirror


class Decision(NamedTuple):
    """A row of the history. `code` is a code node; several codes or CUIs are joined by bars.

    A status other than approved or rejected withdraws the study's earlier decision.
    """

    system: str
    value: str
    code: str
    cui: str
    name: str
    status: str
    curator: str
    decided: str
    comment: str
    study: str


def record(mirror: Mirror, made: Sequence[Decision]) -> None:
    rows = [{key: text.replace("\0", "") for key, text in one._asdict().items()} for one in made]
    if rows:
        with mirror.engine.begin() as connection:
            connection.execute(insert(decisions), rows)


def standing_decisions(mirror: Mirror, system: str, values: Iterable[str]) -> list[Decision]:
    """Return each study's last word on these values, newest first, unless it was withdrawn."""
    row = decisions.c
    query = (
        select(*(row[name] for name in Decision._fields))
        .where(row.system == system, among(row.value, values))
        .order_by(row.id.desc())
    )
    last: dict[tuple[str, str], Decision] = {}
    with mirror.engine.connect() as connection:
        for decision in map(Decision._make, connection.execute(query)):
            last.setdefault((decision.study, decision.value), decision)
    return [decision for decision in last.values() if decision.status in ("approved", "rejected")]
