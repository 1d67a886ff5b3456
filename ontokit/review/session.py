"""The mapping under review. Every change is in the file before it is acknowledged."""

import hashlib
import secrets
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mapping import Entry, MappedConcept, Mapping, flags, read_mapping, write_mapping
from ontokit.mapping.history import remember, signed
from ontokit.mirror import Mirror
from ontokit.review.lookup import checked

MAX_COMMENT = 2_000
MAX_TARGETS = 50

_DECIDED = ("status", "targets", "flags", "curator", "decided", "comment")  # what undo puts back


class Conflict(Exception):
    """A row has changed since the page last saw it."""


class Change(NamedTuple):
    """What to do to the row `id`, if it is still at `version`. None leaves a field as it is."""

    id: str
    version: str
    action: Literal["approve", "reject", "comment"]
    targets: tuple[MappedConcept, ...] | None = None
    comment: str | None = None


def id_of(entry: Entry) -> str:
    return _digest(entry.key)


def version_of(entry: Entry) -> str:
    targets = [target[:3] for target in entry.targets]
    return _digest((entry.status, targets, entry.curator, entry.decided, entry.comment))


def _digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


class ReviewSession:
    """One mapping file, shared by every tab, and read again whenever something else saves it."""

    def __init__(self, path: PathLike, mirror: Mirror, curator: str) -> None:
        self.path, self.mirror, self.curator = Path(path), mirror, curator
        self._lock = threading.RLock()
        self._steps: dict[str, list[tuple[Entry, str]]] = {}  # as it was, and its version after
        self._mapping = Mapping()
        self._entries: dict[str, Entry] = {}
        self._seen: tuple[int, ...] = ()
        self._read()

    def entries(self) -> dict[str, Entry]:
        with self._lock:
            if self._stamp() != self._seen:
                self._read()
            return self._entries

    def entry(self, row_id: str, version: str | None = None) -> Entry:
        entry = self.entries().get(row_id)
        if entry is None:
            raise Conflict("That value is no longer in the mapping file.")
        if version is not None and version != version_of(entry):
            raise Conflict(
                f"{entry.value} was changed in another tab or program, so nothing was saved. "
                "This is how it stands now."
            )
        return entry

    def apply(self, changes: Iterable[Change]) -> tuple[str, list[Entry]]:
        """Make all of the changes or none. Return the step to give `undo`, and the new rows."""
        with self._lock:
            before = [(self.entry(change.id, change.version), change) for change in changes]
            chosen = [(e.system, _chosen(e, c)) for e, c in before if c.action == "approve"]
            current = checked(self.mirror, chosen)
            after = [self._changed(entry, change, current) for entry, change in before]
            self._save(after)
            step = secrets.token_hex(8)
            self._steps[step] = [
                (old, version_of(new)) for (old, _), new in zip(before, after, strict=True)
            ]
            return step, after

    def undo(self, step: str) -> list[Entry]:
        with self._lock:
            if step not in self._steps:
                raise Conflict("That step cannot be undone any more.")
            restored = [
                self.entry(id_of(old), version)._replace(**{f: getattr(old, f) for f in _DECIDED})
                for old, version in self._steps[step]
            ]
            self._save(restored)
            del self._steps[step]
            return restored

    def finish(self) -> None:
        """Wait for a save that is under way, and forget the steps."""
        with self._lock:
            self._steps.clear()

    def _changed(
        self, entry: Entry, change: Change, current: dict[MappedConcept, MappedConcept]
    ) -> Entry:
        if change.comment is not None:
            if len(change.comment) > MAX_COMMENT:
                raise InputError(f"A comment may have {MAX_COMMENT:,} characters. Shorten it.")
            entry = entry._replace(comment=" ".join(change.comment.replace("\0", "").split()))
        if change.action == "comment":
            return entry
        approved = change.action == "approve"
        targets = dict.fromkeys(current[target] for target in _chosen(entry, change) if approved)
        decided = entry._replace(
            status="approved" if approved else "rejected",
            targets=tuple(targets),
            flags=tuple(flag for flag in entry.flags if flag not in (flags.STALE, flags.EDITED)),
            candidates=entry.candidates or entry.targets,
        )
        return signed(decided, self.curator)

    def _save(self, changed: list[Entry]) -> None:
        entries = self._entries | {id_of(entry): entry for entry in changed}
        write_mapping(replace(self._mapping, entries=tuple(entries.values())), self.path)
        earlier, self._entries, self._seen = self._entries, entries, self._stamp()
        # An undo is signed too, by whoever withdrew the decision.
        events = [e for e in changed if e.decided or earlier[id_of(e)].decided]
        remember(self.mirror, [signed(entry, self.curator) for entry in events], self.path)

    def _read(self) -> None:
        seen = self._stamp()
        self._mapping = read_mapping(self.path)
        entries: dict[str, Entry] = {}
        for entry in self._mapping.entries:
            if entries.setdefault(id_of(entry), entry) is not entry:
                raise InputError(f"{self.path} has two rows for {entry.value!r}. Remove one.")
        self._entries, self._seen = entries, seen

    def _stamp(self) -> tuple[int, ...]:
        if not self.path.exists():
            return ()
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino


def _chosen(entry: Entry, change: Change) -> tuple[MappedConcept, ...]:
    targets = entry.targets if change.targets is None else change.targets
    if change.action == "approve" and not 0 < len(targets) <= MAX_TARGETS:
        raise InputError(f"Choose from 1 to {MAX_TARGETS} candidates for {entry.value}.")
    return targets
