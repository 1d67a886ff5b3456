"""Filter incoming rows into scratch files, so that all is read and checked before any write."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Table

from learner.errors import InputError
from ontokit.mirror.loaders.incoming import DRUG_RELATIONS, GROUPING, Incoming
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import ROOTS, Kind
from ontokit.mirror.systems import RXNORM

_STAND_IN_ROOT = "SRC_"  # how the sample's root concepts begin, wherever it is loaded from


@dataclass(frozen=True)
class LoadFilter:
    """What to keep. None keeps every source, or every language."""

    sources: frozenset[str] | None = None
    languages: frozenset[str] | None = None
    broader: bool = False

    @property
    def relations(self) -> list[str]:
        return ["PAR", "CHD", "RB", "RN"] if self.broader else ["PAR", "CHD"]


@dataclass
class Staged:
    """The rows to write, with their counts by source."""

    kind: Kind
    release: str
    atoms: Counter[str] = field(default_factory=Counter)
    links: Counter[str] = field(default_factory=Counter)
    roots: set[str] = field(default_factory=set)
    brands: set[str] = field(default_factory=set)  # RxNorm's
    rows: Counter[Table] = field(default_factory=Counter)
    files: dict[Table, IO[bytes]] = field(default_factory=dict)

    def batches(self, table: Table) -> Iterator[pa.RecordBatch]:
        if self.rows[table]:
            self.files[table].seek(0)
            yield from pa.ipc.open_stream(self.files[table])


@contextmanager
def stage(incoming: Incoming, selection: LoadFilter) -> Iterator[Staged]:
    if incoming.kind in (Kind.OMOP, Kind.BUNDLED):
        selection = LoadFilter()  # their readers have made it
    staged = Staged(incoming.kind, incoming.release)
    seen: set[str] = set()
    with ExitStack() as stack:
        for table, batches in incoming.batches.items():
            if table is atoms:
                batches = _kept_atoms(batches, selection, staged, seen)
            elif table is links:
                batches = _kept_links(batches, selection, staged, seen - set(staged.atoms))
            # The file has no name, so that even a killed load leaves nothing behind.
            staged.files[table] = stack.enter_context(TemporaryFile())
            staged.rows[table] = _spool(batches, staged.files[table])
        if any(root.startswith(_STAND_IN_ROOT) for root in staged.roots):
            staged.kind = Kind.SAMPLE
        yield staged


def _spool(batches: Iterable[pa.Table], file: IO[bytes]) -> int:
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    writer, rows = None, 0
    for batch in batches:
        writer = writer or pa.ipc.new_stream(file, batch.schema, options=options)
        writer.write_table(batch.combine_chunks(), max_chunksize=50_000)
        rows += len(batch)
    if writer:
        writer.close()
    return rows


def _kept_atoms(
    batches: Iterable[pa.Table], selection: LoadFilter, staged: Staged, seen: set[str]
) -> Iterator[pa.Table]:
    for batch in batches:
        batch = _upper_sources(batch)
        owners = _owners(batch)
        seen.update(pc.unique(owners).to_pylist())
        is_root = pc.equal(owners, ROOTS)
        in_language = _is_in(batch["lat"], selection.languages)
        keep = pc.or_(pc.and_(_is_in(owners, selection.sources), in_language), is_root)
        staged.roots.update(batch["cui"].filter(is_root).to_pylist())
        is_brand = pc.and_(pc.equal(owners, RXNORM), pc.equal(batch["tty"], "BN"))
        staged.brands.update(batch["cui"].filter(is_brand).to_pylist())
        staged.atoms.update(_counts(owners.filter(keep)))
        yield batch.filter(keep)
    _check_selection(selection, seen, set(staged.atoms))


def _kept_links(
    batches: Iterable[pa.Table], selection: LoadFilter, staged: Staged, left_out: set[str]
) -> Iterator[pa.Table]:
    sources = selection.sources and selection.sources | {ROOTS}
    for batch in batches:
        if staged.kind == Kind.UMLS and staged.atoms[RXNORM]:
            batch = _with_drug_links(batch, staged.brands)
        is_a = _is_in(batch["rel"], selection.relations)
        if "rela" in batch.column_names:
            is_a = pc.or_(is_a, _is_in(batch["rela"], GROUPING))
        batch = _upper_sources(batch.filter(is_a))
        wanted = pc.and_not(_is_in(batch["sab"], sources), _is_in(batch["sab"], left_out))
        batch = batch.filter(wanted)
        staged.links.update(_counts(batch["sab"]))
        yield batch


def _with_drug_links(batch: pa.Table, brands: set[str]) -> pa.Table:
    """Rewrite as IS-A the rows of RxNorm that lead from a drug toward its ingredients."""
    rel, rela, own = batch["rel"], batch["rela"], pc.equal(batch["sab"], RXNORM)
    # A RELA says what CUI2 is to CUI1.
    for child, names, new_rel, new_rela in [
        ("cui2", list(DRUG_RELATIONS), "CHD", "isa"),
        ("cui1", list(DRUG_RELATIONS.values()), "PAR", "inverse_isa"),
    ]:
        # One brand may have products of several salts.
        salt = pc.and_(pc.match_substring(rela, "precise"), _is_in(batch[child], brands))
        chosen = pc.and_not(pc.and_(own, _is_in(rela, names)), salt)
        rel, rela = pc.if_else(chosen, new_rel, rel), pc.if_else(chosen, new_rela, rela)
    for name, column in [("rel", rel), ("rela", rela)]:
        batch = batch.set_column(batch.column_names.index(name), name, column)
    return batch


def _check_selection(selection: LoadFilter, seen: set[str], kept: set[str]) -> None:
    present = sorted(seen - {ROOTS})
    if not present:
        raise InputError("There are no concepts to load: MRCONSO is empty. Nothing was changed.")
    for sab in sorted((selection.sources or set()) - seen):
        offered = present if len(present) <= 12 else get_close_matches(sab, present, 5, 0.3)
        raise InputError(f"There is no source {sab} to load. Try --sources {','.join(offered)}")
    lost = sorted((selection.sources or set()) - kept) if kept - {ROOTS} else present
    if lost and selection.languages:
        raise InputError(
            f"{lost[0]} has no names in {', '.join(sorted(selection.languages))}. "
            "Give --languages its UMLS code, such as ENG or SPA, or all."
        )
    if lost:
        raise InputError(f"{ROOTS} holds only roots. Give --sources a vocabulary too.")


def _upper_sources(batch: pa.Table) -> pa.Table:
    """Put the names of sources in upper case, since users write them in any."""
    return batch.set_column(batch.column_names.index("sab"), "sab", pc.ascii_upper(batch["sab"]))


def _owners(batch: pa.Table) -> pa.ChunkedArray:
    """Name the vocabulary that brings each atom: a cross-reference goes with its ontology."""
    if "cited_by" not in batch.column_names:
        return batch["sab"]
    return pc.if_else(pc.equal(batch["cited_by"], ""), batch["sab"], batch["cited_by"])


def _is_in(column: pa.ChunkedArray, values: Iterable[str] | None) -> pa.ChunkedArray:
    if values is None:
        return pc.is_valid(column)
    return pc.is_in(column, pa.array(list(values), pa.string()))


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(column).to_pylist()}
