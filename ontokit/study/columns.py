"""The roles of a study's columns: those that a cohort's record gives, and all of them in words."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.build import Dataset
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.events.record import INDEX_DATE, PATIENT, CohortRecord
from ontokit.graphs.record import path_name
from ontokit.mirror import open_mirror, system_named
from ontokit.outcomes.follow_up.cohort import reserved_columns
from ontokit.study.rows import read_rows
from ontokit.tables import match_columns

_KINDS = {"numeric": "Numbers", "nominal": "Categories", "ordinal": "Ordered categories"}
_WIDTH = 100
_MOST_NAMES = 30


def read_with_record(
    data: Table, spec: DataSpec, record: CohortRecord | None
) -> tuple[pd.DataFrame, DataSpec]:
    """Read a table, and add the roles that its record gives the columns that no flag names."""
    if record:
        spec = replace(spec, id=spec.id or record.roles.get("id"))
    table = read_rows(data, spec)
    # A copy of a cohort has no record, and is known by its columns alone.
    reserved = reserved_columns(table)
    if not record and not reserved:
        return table, spec
    if INDEX_DATE in reserved and PATIENT in table:
        spec = replace(spec, id=spec.id or PATIENT)
    named = [
        *listed(spec.codes),
        *listed(spec.structured),
        *listed(spec.nominal),
        *spec.orders(),
        *listed(spec.ignore),
    ]
    free = {*table} - {
        name for each in named for name in match_columns(table, each.partition(":")[0])
    }
    roles = record.roles if record else {}
    recorded = {role: roles.get(role, ()) for role in ("codes", "nominal", "ignore")}
    recorded["ignore"] = dict.fromkeys([*recorded["ignore"], *reserved])
    codes = [each for each in recorded["codes"] if each.rpartition(":")[0] in free]
    if record and record.vocabulary and spec.ontology and codes:
        _check_vocabulary(record.vocabulary, spec)
    return table, replace(
        spec,
        codes=[*listed(spec.codes), *codes],
        nominal=[*listed(spec.nominal), *(name for name in recorded["nominal"] if name in free)],
        ignore=[*listed(spec.ignore), *(name for name in recorded["ignore"] if name in free)],
    )


def _check_vocabulary(source: str, spec: DataSpec) -> None:
    if system_named("omop").source not in open_mirror(spec.db).sources():
        raise InputError(
            f"The cohort holds OMOP concepts. Load them once with: "
            f"ontokit load {shlex.quote(source)}"
        )


def note_columns(dataset: Dataset, outcomes: Sequence[str]) -> None:
    """Say which columns the search is offered, and as what."""
    kinds: dict[str, list[str]] = defaultdict(list)
    used = {*outcomes, dataset.encoder.id}
    for attribute in dataset.examples.schema.attributes:
        if attribute.path:
            used.add(attribute.name)
            if (path := path_name(attribute.path.steps)) not in kinds["Paths"]:
                kinds["Paths"].append(path)
        elif codes := dataset.encoder.codes.get(attribute.name):
            group = codes.group
            used |= {*group.columns, group.system_column, group.key}
            span = " to ".join(dict.fromkeys([group.columns[0], group.columns[-1]]))
            kind = "First-listed codes" if attribute.first_of else "Codes"
            kinds[kind].append(
                f"{span} ({group.system_column or group.system})"
                if not attribute.first_of
                else span
            )
        else:
            used.add(attribute.name)
            kinds["Dates" if attribute.is_date else _KINDS[attribute.kind]].append(attribute.name)
    kinds["Patient"] = [dataset.encoder.id] if dataset.encoder.id else []
    kinds["Not predictors"] = [name for name in dataset.encoder.header if name not in used]
    parts = (f"{kind}: {_some(names)}." for kind, names in kinds.items() if names)
    log.info(fill(" ".join(parts), _WIDTH, break_on_hyphens=False))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    return ", ".join(names[:_MOST_NAMES]) + more
