"""The mapping under review. Every change is in the file before it is acknowledged."""

import hashlib
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, scratch_folder
from ontokit.mapping import Entry, MappedConcept, flags, normalise, write_mapping
from ontokit.mapping.curation.history import remember, signed
from ontokit.mapping.curation.journal import Journal, Saved, journal_path, merged_comment, ruling_of
from ontokit.mapping.curation.mapping_file import read_with_records
from ontokit.mapping.entries import distinct
from ontokit.mirror import Mirror
from ontokit.review.targets import current_targets, with_checked_targets

MAX_COMMENT = 2_000
MAX_TARGETS = 50


class Conflict(Exception):
    """A row has changed since the page last saw it."""


class RowChange(NamedTuple):
    """What to do to the row `id`, if it is still at `version`. None leaves a field as it is."""

    id: str
    version: str
    action: Literal["approve", "reject", "comment", "restore"]
    targets: tuple[MappedConcept, ...] | None = None
    comment: str | None = None
    replaces: str = ""  # the comment that `comment` was typed over


def id_of(entry: Entry) -> str:
    """Return the id by which the page names a row."""
    return _digest(entry.key)


def version_of(entry: Entry) -> str:
    """Return a digest that changes with a row's decision or comment."""
    targets = [target[:3] for target in entry.targets]
    return _digest((entry.status, targets, entry.curator, entry.decided, entry.comment))


def _digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


class Snapshot(NamedTuple):
    """Rows by id at one `revision`, which rises by one with each save and each reading."""

    revision: int
    entries: dict[str, Entry]
    lost: dict[str, Saved]


class ReviewSession:
    """One mapping file, shared by every tab, and read again whenever something else saves it."""

    def __init__(self, path: PathLike, mirror: Mirror, curator: str) -> None:
        self.path, self.mirror, self.curator = Path(path), mirror, curator
        self._lock = threading.RLock()
        self._steps: dict[str, list[tuple[Entry, str]]] = {}  # as it was, and its version after
        self._stored: dict[str, Entry] = {}  # as in the file; `_now` has them as checked
        self._now = Snapshot(0, {}, {})
        self._seen: list[tuple[int, ...]] = []
        self._read()
        with suppress(OSError), scratch_folder(self.path.resolve().parent):
            pass  # this removes scratch files left by a server that was killed while saving

    def snapshot(self) -> Snapshot:
        """Return the rows, reading the file again if it has changed."""
        with self._lock:
            if self._stamp() != self._seen:
                self._read()
            return self._now

    def entries(self) -> dict[str, Entry]:
        """Return the rows by id."""
        return self.snapshot().entries

    def entry(self, row_id: str, version: str | None = None) -> Entry:
        """Return a row. Raise Conflict if it is gone, or no longer at `version`."""
        entry = self.entries().get(row_id)
        if entry is None:
            raise Conflict("That value is no longer in the mapping file.")
        if version is not None and version != version_of(entry):
            raise Conflict(
                f"{entry.value} was changed in another tab or program, so nothing was saved. "
                "This is how it stands now."
            )
        return entry

    def apply(self, changes: Iterable[RowChange]) -> tuple[str, Snapshot]:
        """Make all of the changes or none. Return the step to give `undo`, and the new rows."""
        with self._lock:
            # A comment cannot conflict, since it is merged with one that was saved meanwhile.
            before = [
                (self.entry(c.id, None if c.action == "comment" else c.version), c) for c in changes
            ]
            chosen = [(entry.system, _chosen(entry, change)) for entry, change in before]
            current = current_targets(self.mirror, chosen)
            if unknown := [target for (_, target), found in current.items() if not found]:
                raise InputError(
                    f"{unknown[0].code or unknown[0].cui} is not in the mirror "
                    f"{self.mirror.location}. Search for another, or start the review with the "
                    "--db that made the mapping."
                )
            after: dict[str, Entry] = {}
            for entry, change in before:
                found = distinct(current[entry.system, t] or t for t in _chosen(entry, change))
                after[change.id] = _commented(after.get(change.id, entry), change)
                if change.action == "restore":
                    lost = self._now.lost.get(change.id, Saved())
                    after[change.id] = lost.restore(after[change.id])
                elif change.action != "comment":
                    for row_id in self._spellings[_spelling(entry)]:
                        row = after.get(row_id, self._now.entries[row_id])
                        after[row_id] = signed(_decided(row, found), self.curator)
            return self._save(list(after.values()))

    def undo(self, step: str) -> tuple[str, Snapshot]:
        """Put back a step's rows, unless one has changed again. This is itself a step."""
        with self._lock:
            if step not in self._steps:
                raise Conflict("That step cannot be undone any more.")
            return self._save(
                [
                    self.entry(id_of(old), version)._replace(
                        comment=old.comment, **ruling_of(old)._asdict()
                    )
                    for old, version in self._steps[step]
                ]
            )

    def dismiss(self, row_ids: Iterable[str]) -> None:
        """Stop offering to restore these rows' lost edits, and log their state in the history."""
        with self._lock:
            lost = self.snapshot().lost
            rows = [self.entry(key) for key in row_ids if key in lost]
            for row in rows:
                self._journal.dismiss(row.key)
            self._journal.save()
            withdrawn = [signed(row, self.curator) for row in rows if lost[id_of(row)].ruling]
            remember(self.mirror, withdrawn, self.path)
            self._read()

    def finish(self) -> None:
        """Wait for a save that is under way, and forget the steps."""
        with self._lock:
            self._steps.clear()

    def _save(self, changed: list[Entry]) -> tuple[str, Snapshot]:
        """Write the file with these rows replaced. Return the step, and the changed rows."""
        step, earlier = secrets.token_hex(8), self._now.entries
        shown = {id_of(entry): entry for entry in with_checked_targets(self.mirror, changed)}
        stored = self._stored | {id_of(entry): entry for entry in changed}
        if self._stamp() != self._seen:
            raise Conflict("The file was changed by another program, so nothing was saved.")
        write_mapping(replace(self._mapping, entries=tuple(stored.values())), self.path)
        self._steps[step] = [(self._stored[key], version_of(e)) for key, e in shown.items()]
        for key in shown:
            self._journal.note(self._stored[key], stored[key])
        try:
            self._journal.save()
        except OSError as error:  # the change itself is saved
            log.warning(f"{journal_path(self.path)} was not written ({error.strerror}).")
        self._stored, self._seen = stored, self._stamp()
        self._publish(earlier | shown)
        # An undo is signed too, by whoever withdrew the decision.
        events = [entry for key, entry in shown.items() if entry.decided or earlier[key].decided]
        remember(self.mirror, [signed(entry, self.curator) for entry in events], self.path)
        return step, self._now._replace(entries=shown)

    def _read(self) -> None:
        seen = self._stamp()
        mapping, records = read_with_records(self.path)
        stored: dict[str, Entry] = {}
        spellings = defaultdict(list)
        for entry in mapping.entries:
            if stored.setdefault(key := id_of(entry), entry) is not entry:
                raise InputError(f"{self.path} has two rows for {entry.value!r}. Remove one.")
            spellings[_spelling(entry)].append(key)
        shown = with_checked_targets(self.mirror, list(stored.values()))
        self._journal = Journal(self.path, mapping.entries, records)
        self._publish(dict(zip(stored, shown, strict=True)))
        self._mapping, self._stored, self._spellings, self._seen = mapping, stored, spellings, seen

    def _publish(self, entries: dict[str, Entry]) -> None:
        lost = {_digest(key): saved for key, saved in self._journal.lost.items()}
        self._now = Snapshot(self._now.revision + 1, entries, lost)

    def _stamp(self) -> list[tuple[int, ...]]:
        """Return what changes whenever the mapping or its journal is saved."""
        found = [path.stat() for path in (self.path, journal_path(self.path)) if path.exists()]
        return [(status.st_mtime_ns, status.st_size, status.st_ino) for status in found]


def _spelling(entry: Entry) -> tuple[str, str, str]:
    """Return a key that spellings of one value share, such as COPD and copd."""
    return entry.group, entry.system, normalise(entry.system, entry.value)


def _commented(entry: Entry, change: RowChange) -> Entry:
    if change.comment is None:
        return entry
    if len(change.comment) > MAX_COMMENT:
        raise InputError(
            f"Not saved: a comment may have {MAX_COMMENT:,} characters, and that on "
            f"{entry.value} has {len(change.comment):,}. Shorten it."
        )
    typed = change.comment.replace("\0", "")
    return entry._replace(comment=merged_comment(entry.comment, change.replaces, typed))


def _decided(entry: Entry, targets: tuple[MappedConcept, ...]) -> Entry:
    return entry._replace(
        status="approved" if targets else "rejected",
        targets=targets,
        flags=tuple(flag for flag in entry.flags if flag not in (flags.STALE, flags.EDITED)),
        candidates=entry.candidates or entry.targets,
    )


def _chosen(entry: Entry, change: RowChange) -> tuple[MappedConcept, ...]:
    """Return the targets that a change approves: those it names, or else the proposal."""
    if change.action != "approve":
        return ()
    targets = entry.targets if change.targets is None else change.targets
    if not 0 < len(targets) <= MAX_TARGETS:
        raise InputError(f"Choose from 1 to {MAX_TARGETS} candidates for {entry.value}.")
    return targets
