"""Put decisions in the mirror's history, and offer those of other studies as candidates."""

import getpass
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.mapping import flags
from ontokit.mapping.curation.choices import Choices
from ontokit.mapping.entries import Entry, MappedConcept, Mapping, distinct
from ontokit.mapping.systems import normalise
from ontokit.mirror import Mirror, code_node, split_node
from ontokit.mirror.history import Decision, record, standing_decisions


def signed(entry: Entry, curator: str | None = None) -> Entry:
    """Return the entry with who decided it and when. The default curator is the login name."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return entry._replace(curator=curator or login_name(), decided=now)


def login_name() -> str:
    """Return the user's login name, or "unknown"."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def study_name(mapping_path: PathLike) -> str:
    """Return the name of a mapping's study in the history: the file's full path."""
    return str(Path(mapping_path).resolve())


def remember(mirror: Mirror, entries: Iterable[Entry], mapping_path: PathLike) -> None:
    """Append the entries to the history. If the mirror is read-only, only warn."""
    study = study_name(mapping_path)
    made = [
        Decision(
            entry.system,
            normalise(entry.system, entry.value),
            "|".join(code_node(t.system, t.code) if t.code else "" for t in entry.targets),
            "|".join(target.cui for target in entry.targets),
            "|".join(target.name for target in entry.targets),
            *(entry.status, entry.curator, entry.decided, entry.comment, study),
        )
        for entry in entries
    ]
    try:
        record(mirror, made)
    except InputError as error:
        log.warning(f"The decisions are in {mapping_path}, but not in the history. {error}")


def targets_of(decision: Decision) -> list[MappedConcept]:
    """Return the codes and concepts that a decision chose."""
    parts = (text.split("|") for text in (decision.code, decision.cui, decision.name))
    return [
        MappedConcept(*(split_node(node) or ("", "")), cui, name)
        for node, cui, name in zip_longest(*parts, fillvalue="")
        if node or cui
    ]


def with_suggestions(
    mirror: Mirror, system: str, entries: list[Entry], earlier: Mapping
) -> list[Entry]:
    """Put what curators chose before first among the candidates of doubtful entries.

    It is never the proposal: 389 may mean something else in this study.
    """
    doubtful = {e.value: normalise(system, e.value) for e in entries if e.is_doubtful}
    if not doubtful:
        return entries
    chosen: dict[str, list[MappedConcept]] = {}
    for decision in standing_decisions(mirror, system, doubtful.values()):
        chosen.setdefault(decision.value, []).extend(targets_of(decision))
    for row in earlier.entries:  # an edit of the file is not yet in the history
        if row.status == "approved" and row.system == system:
            chosen.setdefault(normalise(system, row.value), []).extend(row.targets)
    if not chosen:
        return entries
    choices = Choices(mirror, system, (t for found in chosen.values() for t in found))

    def suggested(entry: Entry) -> Entry:
        offered = chosen.get(doubtful[entry.value], []) if entry.is_doubtful else []
        found = list(filter(None, map(choices.current, offered)))
        if not found:
            return entry
        reasons = [flag for flag in entry.flags if flag not in (flags.NOT_FOUND, flags.SUGGESTED)]
        return entry._replace(
            status="flagged",
            flags=(*reasons, flags.SUGGESTED),
            candidates=distinct([*found, *entry.candidates]),
        )

    return list(map(suggested, entries))
