"""How many patients are behind each coded value, and behind each cause of a repair or a doubt."""

from collections import defaultdict
from collections.abc import Mapping as ByKey
from dataclasses import dataclass, field

import numpy as np

from learner.data.examples import Indices, row_sums
from ontokit.dataset.codes import Coded
from ontokit.mapping import Entry, Mapping
from ontokit.statistics.metric import Count, Exact
from ontokit.statistics.sampling import distinct


@dataclass(frozen=True)
class Cause:
    """A line of `Mapping.audit`. A count that is masked is None."""

    status: str
    cause: str
    values: int | None
    cells: Count | None


@dataclass(frozen=True)
class Usage:
    causes: tuple[Cause, ...] = ()
    patients: Exact[ByKey[tuple[str, str, str], int]] = field(default_factory=dict)
    """By `Entry.key`. No page or file is written from it: it decides what they may quote."""


def usage_of(coded: Coded, patients: Indices) -> Usage:
    """Count the patients behind the mapping of a table, whose rows belong to `patients`."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in coded.mapping.entries:
        alike[entry.status, entry.flags[:1]].append(entry)
    holders: dict[tuple[str, str], int] = {}
    for entries in alike.values():
        keys, rows = {entry.key for entry in entries}, np.zeros(len(patients), bool)
        for name, cells in coded.cells.items():
            rows |= row_sums(
                cells.present, np.array([(name, *v) in keys for v in cells.values], bool)
            )
        holders |= dict.fromkeys(Mapping(tuple(entries)).audit(), distinct(patients[rows]))
    causes = (
        Cause(*cause, tally.values, Count(tally.cells, holders[cause]))
        for cause, tally in coded.mapping.audit().items()
    )
    return Usage(tuple(causes), coded.patients(patients))
