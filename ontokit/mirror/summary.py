"""Say what a mirror holds."""

from dataclasses import dataclass
from textwrap import shorten

from sqlalchemy import func, select

from ontokit.mirror.groupers import QUAN, RELEASES, bundled_ccs, groupers_among
from ontokit.mirror.loaders.bundled import PCS, PCS_RELEASE
from ontokit.mirror.opening import Database, open_mirror
from ontokit.mirror.schema import decisions
from ontokit.mirror.store import Kind, LoadedSource, Mirror


@dataclass(frozen=True, repr=False)
class MirrorSummary:
    """What a mirror holds. It prints as a table. `location` has no password."""

    location: str
    sources: dict[str, LoadedSource]
    decisions: int

    def __repr__(self) -> str:
        return f"<MirrorSummary of {self.location}: {shorten(', '.join(self.sources), 200)}>"

    def __str__(self) -> str:
        loaded = {sab: s for sab, s in self.sources.items() if s.kind != Kind.CITED}
        lines = [f"Mirror: {self.location}", ""]
        lines += _table(loaded) if loaded else ["It is empty. Fill it with: ontokit load SOURCE"]
        if cited := [sab for sab in self.sources if sab not in loaded]:
            lines += ["", f"Known only by cross-references: {', '.join(cited)}"]
        if any(source.kind == Kind.SAMPLE for source in loaded.values()):
            lines += ["", "The sample has stand-ins for CUIs. For real ones: ontokit load --help"]
        if self.decisions:
            lines += ["", f"Curators' decisions: {self.decisions:,}"]
        return "\n".join(lines)


def info(db: Database = None) -> MirrorSummary:
    """Return the sources in a mirror, with their releases and counts.

    Parameters
    ----------
    db : path or URL, optional
        The mirror. By default ``$ONTOKIT_DB``, or else the user's own.

    Returns
    -------
    MirrorSummary
        Its `location`, its `sources` by SAB, and the number of curators' `decisions`.

    Examples
    --------
    >>> ontokit.info().sources["ICD9CM"].release
    'sample-1'
    """
    mirror = open_mirror(db)
    count = mirror.rows(select(func.count()).select_from(decisions))[0][0]
    return MirrorSummary(mirror.location, _with_bundled(mirror), count)


def _with_bundled(mirror: Mirror) -> dict[str, LoadedSource]:
    """List too what the mirror can use without a load: the groupers, if it has codes for them."""
    sources = mirror.sources()
    if sources.keys() & {"ICD9CM", "ICD10CM", PCS}:
        for sab in (bundled_ccs(mirror), *(sab for sab in QUAN if sab not in sources)):
            nodes = groupers_among(mirror, [sab])[0].tree.parents
            groups = len(nodes) - sum(":" in node for node in nodes)
            sources[sab] = LoadedSource(RELEASES[sab], Kind.BUNDLED, groups, groups - 1, "")
    if mirror.is_default and (PCS not in sources or sources[PCS].kind == Kind.CITED):
        sources[PCS] = LoadedSource(PCS_RELEASE, Kind.BUNDLED, 0, 0, "when used")
    return dict(sorted(sources.items()))


def _table(sources: dict[str, LoadedSource]) -> list[str]:
    rows = [("Source", "From", "Release", "Loaded", "Atoms", "Links")]
    for sab, s in sources.items():
        rows.append((sab, s.kind, s.release, s.loaded[:10], f"{s.atoms:,}", f"{s.links:,}"))
    if len(sources) > 1:
        atoms = sum(s.atoms for s in sources.values())
        links = sum(s.links for s in sources.values())
        rows.append(("Total", "", "", "", f"{atoms:,}", f"{links:,}"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<<<>>", widths, strict=True))
    return [layout.format(*row) for row in rows]
