"""A group of columns that together hold one set of codes for each row."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.codes.group_numbers import check_group_numbers
from ontokit.tables.codes.keys import report_unmatched
from ontokit.tables.codes.spelling import (
    BUILT_IN,
    NO,
    YES,
    is_negative,
    is_tick,
    own_system,
    separators_of,
    split_cell,
)
from ontokit.tables.columns import has_column, match_column, match_columns
from ontokit.tables.layout import looks_like_code
from ontokit.tables.missing import is_missing
from ontokit.tables.rounding import check_digits
from ontokit.tables.values import is_placeholder, shared_values, text_values

Shape = Literal["cells", "ticks"]


@dataclass(frozen=True)
class CodeGroup:
    """Where a set of codes stands and how it is laid out. A saved model holds this."""

    name: str  # what rules call the set
    columns: tuple[str, ...]
    system: str = "icd9cm"
    shape: Shape = "cells"  # with "ticks", a column's name is the value and its cells say yes or no
    separator: str | None = None  # between several codes in a cell
    key: str | None = None  # set when the columns are in a long table, joined on this column
    system_column: str | None = None  # says each row's system
    vocabulary: str | None = None  # the system that names are matched in, if the user chose one
    # Models of format 1 lack these three, and read as they did under the defaults.
    other_separators: tuple[str, ...] = ()
    named_systems: tuple[str, ...] = ()  # those that a value may name, as in icd10cm:I50.9
    drops_negatives: bool = False

    def values_in(
        self, text: str, system: str, missing: tuple[str, ...] = ()
    ) -> list[tuple[str, str]]:
        """Return the system and text of each value in a cell of a row of this system."""
        if text.isalnum() and not missing:  # most are, and a table may have millions
            return [] if is_placeholder(text) else [(system, text)]
        check_digits(text, self.name)
        parts = split_cell(text, self.separator, self.other_separators)
        if ":" not in text and "-" not in text and not missing:
            return [(system, part) for part in parts]
        return [
            (own, value)
            for own, value in (own_system(part, system, self.named_systems) for part in parts)
            if not (is_placeholder(value) or is_missing(value, missing))
            and not (self.drops_negatives and is_negative(value))
        ]

    def with_sources(self, sources: Iterable[str]) -> "CodeGroup":
        """Return a copy that also accepts these sources as prefixes of values, as in mesh:D1."""
        names = {source.lower() for source in sources} - {self.system, *BUILT_IN}
        return replace(self, named_systems=(*BUILT_IN, *sorted(names)))

    def first_listed(self) -> "CodeGroup | None":
        """Return the group of the lowest-numbered of columns such as dx1, dx2 and dx3."""
        numbered = {name: found for name in self.columns if (found := _numbered(name))}
        series = Counter(stem for stem, _ in numbered.values())
        stems = [stem for stem, count in series.items() if count > 1]
        if len(stems) != 1 or self.key or self.shape == "ticks":
            return None
        _, first = min((n, name) for name, (stem, n) in numbered.items() if stem == stems[0])
        return replace(self, name=first, columns=(first,))


def _numbered(column: str) -> tuple[str, int] | None:
    """Return a name with a star for its last number, and that number: dx* and 3 for dx03."""
    found = re.fullmatch(r"(.*?)(\d+)(\D*)", column)
    return (f"{found[1]}*{found[3]}".lower(), int(found[2])) if found else None


def warn_of_split(groups: Collection[CodeGroup]) -> None:
    """Warn of numbered columns that were named one by one, and so are not one set."""
    series: dict[tuple[str, str], list[str]] = {}
    for group in groups:
        if len(group.columns) == 1 and (found := _numbered(group.columns[0])):
            series.setdefault((found[0], group.system), []).append(group.columns[0])
    for columns in series.values():
        if len(columns) > 1:
            log.warning(
                f"{' and '.join(columns)} are read as {len(columns)} separate sets of codes. For "
                f"one set, name them together: --codes '{','.join(columns)}', or in Python "
                f'codes="{",".join(columns)}".'
            )


def find_group(
    spec: str,
    table: pd.DataFrame,
    *,
    long: pd.DataFrame | None = None,
    key: str | None = None,
    system_column: str | None = None,
    system: str = "icd9cm",
) -> CodeGroup:
    """Return the group that `spec`, COLUMNS[:SYSTEM], names in `long` or else in `table`."""
    wanted, system = _split_spec(spec, system, [*table, *([] if long is None else long)])
    system, _, vocabulary = system.partition(":")
    if long is not None and (not has_column(table, wanted) or has_column(long, wanted)):
        if key is None:
            raise InputError("Say with --key which column joins the long table to the data.")
        report_unmatched(table, long, key)
        holder, key = long, match_column(long, key)
    else:
        holder, key = table, None
        if long is not None and system_column and not has_column(table, system_column):
            system_column = None  # it belongs to the group in the long table
    if system_column:
        system_column = match_column(holder, system_column)
    columns = [name for name in match_columns(holder, wanted) if name not in (key, system_column)]
    if not columns:
        raise InputError(f"{spec!r} names no column of codes. Write it like 'dx*' or 'dx1,dx2'.")
    _, texts = shared_values(holder[name] for name in columns)
    if _are_ticks(holder, columns, texts, system):
        name = _name(columns, "conditions")
        return CodeGroup(name, (*columns,), system, "ticks", key=key, vocabulary=vocabulary or None)
    if len(columns) == 1 and looks_like_code(columns[0]):
        raise InputError(
            f"The column's name, {columns[0]}, looks like a code. Add a first row that names it."
        )
    check_group_numbers(columns, system, lambda own: shared_values(holder[n] for n in own)[1])
    name = _name(columns, "conditions" if system == "text" else "codes")
    if blank := next((t for t in texts if is_negative(t) and not is_placeholder(t)), None):
        log.debug(f"Negative numbers in {name}, such as {blank}, are no codes and count as empty.")
    group = group_of(name, texts, system)
    group = replace(group, columns=tuple(columns), key=key, system_column=system_column)
    return replace(group, vocabulary=vocabulary or None)


def group_of(name: str, texts: Collection[str], system: str) -> CodeGroup:
    """Return the group of one column that holds these distinct cells."""
    first, *others = separators_of(texts, system) or (None,)
    return CodeGroup(
        name,
        (name,),
        system,
        separator=first,
        other_separators=tuple(filter(None, others)),
        named_systems=BUILT_IN,
        drops_negatives=True,
    )


def _split_spec(spec: str, system: str, names: list[object]) -> tuple[str, str]:
    """Return the columns, and the system: names may have theirs, as in text:icd9cm."""
    found = re.fullmatch(r"(?is)(.*?):\s*((?:text:)?[\w.-]+)\s*", spec)
    wanted, named = found.groups() if found and spec not in names else (spec, system)
    return wanted, re.sub(r"\bicd-?(9|10)-?", r"icd\1", named.strip().lower())


def _are_ticks(table: pd.DataFrame, columns: list[str], seen: list[str], system: str) -> bool:
    if (YES | NO).isdisjoint(map(str.lower, seen)):
        return False
    texts = {name: text_values(table[name])[1] for name in columns}
    odd = {name: next((t for t in texts[name] if not is_tick(t)), None) for name in texts}
    answered = [
        name for name in texts if odd[name] is None and not all(map(is_placeholder, texts[name]))
    ]
    named_by_value = system == "text" or all(map(looks_like_code, texts))
    stray = next((name for name in texts if odd[name] is not None), None)
    if stray is not None:
        if named_by_value and not YES.isdisjoint(map(str.lower, seen)):
            raise InputError(
                f"Some cells say yes or no, but {stray!r} holds {odd[stray]!r}. "
                "Write yes, no or unknown there, or leave that column out of --codes."
            )
        return False
    if answered and not named_by_value:
        raise InputError(
            f"{answered[0]!r} holds yes and no, not codes. Add :text to --codes to read each "
            "column's name as a condition."
        )
    if answered and not any(text.lower() in NO for name in texts for text in texts[name]):
        log.warning("The yes/no columns never say no. An empty cell counts as unknown, not as no.")
    return bool(answered)


def _name(columns: list[str], otherwise: str) -> str:
    """Return what the columns' names have in common: dx for dx01 to dx15."""
    if len(columns) == 1:
        return columns[0]
    stem = os.path.commonprefix(columns)  # noqa: RUF071 (characters, not parts of a path)
    rests = [name[len(stem) :] for name in columns]
    if stem[-1:].isalpha() and any(rest[:1].islower() for rest in rests):
        stem = re.sub(r"[^\W\d_]+$", "", stem)  # asthma and anaemia share no word
    return re.sub(r"[\W\d_]+$", "", stem) or otherwise
