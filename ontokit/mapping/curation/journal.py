"""Remember what the review page saved, to notice when an older copy is saved over the mapping.

The journal is a hidden file beside the mapping. A row's `record` tells the two kinds of edit apart:
one made on top of the page's work replaces it, and one made on an older copy has lost it.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from learner.progress import log
from ontokit.files import PathLike, write_text
from ontokit.mapping.curation.record import Key, Record, digest
from ontokit.mapping.entries import Entry, MappedConcept, Status

_SAMPLED = 50  # the most frequent values of a group, whose counts identify its data


class Ruling(NamedTuple):
    """The fields of an entry that a decision sets."""

    status: Status
    targets: tuple[MappedConcept, ...]
    flags: tuple[str, ...]
    curator: str
    decided: str


class Saved(NamedTuple):
    """What the page saved in a row. `replaced` is the comment that the row had before."""

    ruling: Ruling | None = None
    comment: str = ""
    replaced: str = ""

    def restore(self, entry: Entry) -> Entry:
        """Return the entry with this ruling, and with this comment beside any newer one."""
        if self.comment:
            comment = merged_comment(entry.comment, self.replaced, self.comment)
            entry = entry._replace(comment=comment)
        return entry._replace(**self.ruling._asdict()) if self.ruling else entry


class _Sample(NamedTuple):
    source: str
    counts: dict[str, int]


@dataclass
class _Group:
    name: str
    system: str
    samples: list[_Sample]  # of its data, each time that it was mapped
    rows: dict[str, Saved] = field(default_factory=dict)  # by value


_FILE = TypeAdapter(list[_Group])


class Journal:
    """The page's work on a mapping, as it was read. `lost` is the part that the file lacks."""

    def __init__(self, path: PathLike, entries: Iterable[Entry], records: dict[Key, Record]):
        self._mapping, self._path = path, journal_path(path)
        self._entries = _by_group(entries)
        self._groups = {
            (group.name, group.system): group
            for group in _load(self._path)
            if _is_same_data(group, self._entries.get((group.name, group.system), {}))
        }
        self.lost: dict[Key, Saved] = {}
        for key, group in self._groups.items():
            for value in group.rows.keys() & self._entries[key]:
                self._compare(self._entries[key][value], records.get((*key, value)))

    def note(self, before: Entry, after: Entry) -> None:
        """Record a saved change to a row. A lost edit stays lost unless the change restores it."""
        key = after.key[:2]
        if key not in self._groups:
            self._groups[key] = _Group(*key, [_sample(self._entries[key].values())])
        saved = self._groups[key].rows.get(after.value, Saved())
        if ruling_of(after) != ruling_of(before):
            saved = saved._replace(ruling=ruling_of(after))
        if after.comment != before.comment:
            comment = merged_comment(after.comment, "", self.lost.get(after.key, Saved()).comment)
            replaced = saved.replaced if saved.comment else before.comment
            saved = saved._replace(comment=comment, replaced=replaced)
        self._groups[key].rows[after.value] = saved
        self._compare(after, None)

    def follow(self, remapped: list[Entry]) -> None:
        """Update the journal for a group that was mapped again from the same, or grown, data."""
        if group := self._groups.get(remapped[0].key[:2]):
            if (sample := _sample(remapped)) not in group.samples:
                group.samples.append(sample)
            for entry in remapped:
                saved = group.rows.get(entry.value, Saved())
                if saved.ruling and not self.lost.get(entry.key, Saved()).ruling:
                    group.rows[entry.value] = saved._replace(ruling=ruling_of(entry))

    def dismiss(self, key: Key) -> None:
        """Forget a row's lost decision and comment, so that they are no longer offered."""
        if self.lost.pop(key, None):
            del self._groups[key[:2]].rows[key[2]]

    def warn(self) -> None:
        """Name the values whose decisions or comments are lost, if there are any."""
        if values := sorted(value for *_, value in self.lost):
            more = f" and {len(values) - 5:,} more" * (len(values) > 5)
            log.warning(
                f"{self._mapping} has lost decisions or comments from the review page, on "
                f"{', '.join(values[:5])}{more}. An older copy may have been saved over it. "
                "To restore them, run ontokit review on it."
            )

    def save(self) -> None:
        """Write the journal, or remove it if it is empty."""
        if groups := [group for group in self._groups.values() if group.rows]:
            write_text(self._path, _FILE.dump_json(groups).decode())
        elif self._path.is_file():
            self._path.unlink()

    def _compare(self, entry: Entry, record: Record | None) -> None:
        """Update `lost` for one row, and forget what a person has since replaced on purpose."""
        rows = self._groups[entry.key[:2]].rows
        saved = lost = rows[entry.value]
        if not saved.ruling or _meaning(saved.ruling) == _meaning(entry):
            lost = lost._replace(ruling=None)
        elif record and _meaning(saved.ruling) == _meaning(record):
            saved, lost = saved._replace(ruling=None), lost._replace(ruling=None)
        if _includes(entry.comment, saved.comment):
            lost = lost._replace(comment="")
        elif record and record.comment == digest(saved.comment):
            saved, lost = saved._replace(comment=""), lost._replace(comment="")
        rows[entry.value] = saved
        self.lost.pop(entry.key, None)
        if lost.ruling or lost.comment:
            self.lost[entry.key] = lost


def journal_path(mapping: PathLike) -> Path:
    """Return where a mapping's journal is kept."""
    path = Path(mapping).resolve()
    return path.with_name(f".{path.name}.journal")


def ruling_of(entry: Entry) -> Ruling:
    return Ruling._make(getattr(entry, name) for name in Ruling._fields)


def merged_comment(current: str, replaced: str, typed: str) -> str:
    """Return `typed`, which was typed over `replaced`. If the comment has changed, keep both."""
    current, replaced, typed = (" ".join(text.split()) for text in (current, replaced, typed))
    if current == replaced or _includes(typed, current):
        return typed
    added = f"{typed} ".removeprefix(f"{replaced} ").strip()
    return current if _includes(current, added) else f"{current} | {added}"


def _includes(comment: str, part: str) -> bool:
    return not part or f" {' '.join(part.split())} " in f" {' '.join(comment.split())} "


def _meaning(row: Entry | Record | Ruling) -> object:
    """Return what a row's decision is, or None if it has none."""
    if row.status == "approved":
        return [(target.code, target.cui) for target in row.targets]
    return "rejected" if row.status == "rejected" else None


def _load(path: Path) -> list[_Group]:
    try:
        return _FILE.validate_json(path.read_bytes()) if path.is_file() else []
    except (OSError, ValidationError):
        log.warning(f"{path} cannot be read, so lost decisions are not noticed. Delete it.")
        return []


def _by_group(entries: Iterable[Entry]) -> dict[tuple[str, str], dict[str, Entry]]:
    groups = defaultdict[tuple[str, str], dict[str, Entry]](dict)
    for entry in entries:
        groups[entry.key[:2]][entry.value] = entry
    return groups


def _sample(entries: Iterable[Entry]) -> _Sample:
    frequent = nlargest(_SAMPLED, entries, key=lambda entry: entry.cells)
    return _Sample(frequent[0].source, {entry.value: entry.cells for entry in frequent})


def _is_same_data(group: _Group, entries: dict[str, Entry]) -> bool:
    """Return whether these rows are the group's, and not another study's under its file name."""
    for source, counts in group.samples:
        held = [entries[value] for value in counts if value in entries]
        same = sum(e.cells == counts[e.value] and e.source in (source, "") for e in held)
        if 2 * same > len(counts) and same >= 0.9 * len(held):
            return True
    return False
