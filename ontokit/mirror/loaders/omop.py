"""Read OMOP's standardized vocabularies, from Athena's download or a CDM's tables."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from learner.data.examples import Mask
from learner.errors import InputError
from learner.progress import log
from ontokit.mirror.loaders.archive import File
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming, text_columns
from ontokit.mirror.loaders.omop_ancestors import Pairs, reduced
from ontokit.mirror.loaders.omop_tables import read_columns
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import Kind
from ontokit.mirror.systems import OMOP, code_type, system_named

_INVALID = pa.array(["D", "U"])  # deleted, or upgraded to another
# From an ancestor to a descendant. The RELATIONSHIP table, if there is one, has the whole list.
_ANCESTRY = [
    "ATC - RxNorm",
    "Constitutes",
    "Contained in",
    "Has quantified form",
    "Has tradename",
    "RxNorm ing of",
    "RxNorm inverse is a",
]
_LINKS_AT_ONCE = 500_000


def read_omop(tables: dict[str, File], path: Path, sources: Collection[str] | None) -> Incoming:
    """Read OMOP's vocabularies, or only `sources`. Links through the others are kept."""
    if not tables.keys() & {"concept_ancestor", "concept_relationship"}:
        raise InputError(
            f"{path} has neither CONCEPT_ANCESTOR nor CONCEPT_RELATIONSHIP, and so no hierarchy. "
            "Put either beside CONCEPT."
        )
    if "concept_relationship" not in tables:
        log.warning(f"{path} has no CONCEPT_RELATIONSHIP, so no code maps to a standard concept.")
    reader = _Reader(tables, None if not sources or OMOP in sources else set(map(_sab, sources)))
    return Incoming(Kind.OMOP, _release(tables), {atoms: reader.atoms(), links: reader.links()})


def _sab(vocabulary: str) -> str:
    """Name a vocabulary as UMLS does where ontokit knows it by that name."""
    name = re.sub(r"[^A-Z0-9]+", "_", vocabulary.upper()).strip("_") or "NONE"
    return system_named(name).source or name


def _release(tables: dict[str, File]) -> str:
    if "vocabulary" in tables:
        for batch in read_columns(tables["vocabulary"], "vocabulary_id", "vocabulary_version"):
            for row in batch.to_pylist():
                if row["vocabulary_id"] == "None" and row["vocabulary_version"]:
                    return str(row["vocabulary_version"])  # that of the whole
    return UNKNOWN_RELEASE


class _Reader:
    """Numbers the concepts as their atoms go by, and then links them."""

    def __init__(self, tables: dict[str, File], sabs: set[str] | None) -> None:
        self.tables, self.sabs = tables, sabs
        self.seen: set[str] = set()
        self.ids: pd.Index[int] = pd.Index([], dtype="int64")
        self.is_standard: Mask = np.zeros(0, bool)  # a class counts as one
        self.is_class: Mask = np.zeros(0, bool)

    def atoms(self) -> Iterator[pa.Table]:
        kept: list[pa.Table] = []
        # Athena leaves CPT's concepts apart and unnamed, until the user has run its utility.
        for name in sorted(self.tables.keys() & {"concept", "concept_cpt4"}):
            earlier = pa.concat_tables(kept)["concept_id"] if kept else None
            for batch in self._concepts(self.tables[name]):
                if earlier is not None:
                    batch = batch.filter(~np.isin(batch["concept_id"], earlier))
                kept.append(batch.select(["concept_id", "standard_concept"]))
                yield _atom_rows(batch)
        self._check_selection(sum(map(len, kept)))
        concepts = pa.concat_tables(kept)
        self.ids = pd.Index(concepts["concept_id"].to_numpy())
        self.is_standard = pc.is_in(concepts["standard_concept"], pa.array(["S", "C"])).to_numpy()
        self.is_class = pc.equal(concepts["standard_concept"], "C").to_numpy()
        if not self.ids.is_unique:
            twice = self.ids[self.ids.duplicated()][0]
            raise InputError(f"CONCEPT has the concept_id {twice} twice. Keep one of its rows.")

    def _concepts(self, file: File) -> Iterator[pa.Table]:
        needed = "concept_id concept_name vocabulary_id concept_code"
        for batch in read_columns(file, needed, "standard_concept invalid_reason"):
            vocabularies = batch["vocabulary_id"].combine_chunks().dictionary_encode()
            sabs = [_sab(name) for name in vocabularies.dictionary.to_pylist()]
            self.seen.update(sabs)
            for name, values in {"sab": sabs, "tty": list(map(code_type, sabs))}.items():
                column = pa.array(values, pa.string()).take(vocabularies.indices)
                batch = batch.append_column(name, column)
            yield batch.filter(pc.is_in(batch["sab"], pa.array(self.sabs))) if self.sabs else batch

    def _check_selection(self, count: int) -> None:
        for sab in sorted((self.sabs or set()) - self.seen):
            offered = get_close_matches(sab, sorted(self.seen), 5, 0.3) or sorted(self.seen)[:12]
            raise InputError(f"CONCEPT has no vocabulary {sab}. Try --sources {','.join(offered)}")
        if not count:
            raise InputError("There are no concepts to load: CONCEPT is empty.")

    def links(self) -> Iterator[pa.Table]:
        has_ancestry = np.zeros(len(self.ids), bool)
        if "concept_ancestor" in self.tables:
            whole, alone = reduced(self._ancestors(has_ancestry), self.is_class)
            yield from self._link_rows(whole, rel="PAR", rela="")
            yield from self._link_rows(alone, rel="RQ", rela="classifies")
        if "concept_relationship" in self.tables:
            is_a, maps_to = self._relationships(has_ancestry)
            yield from self._link_rows(is_a, rel="PAR", rela="")
            yield from self._link_rows(maps_to, rel="RQ", rela="classifies")

    def _ancestors(self, has_ancestry: Mask) -> Iterator[Pairs]:
        columns = "descendant_concept_id ancestor_concept_id"
        for batch in read_columns(self.tables["concept_ancestor"], columns):
            below, above = self._numbered(*batch.columns)
            has_ancestry[below] = True
            yield Pairs(below[below != above], above[below != above])

    def _relationships(self, has_ancestry: Mask) -> tuple[Pairs, Pairs]:
        """Return the "Is a" and "Maps to" pairs. CONCEPT_ANCESTOR, where given, replaces "Is a"."""
        is_a, maps_to = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        ancestry = [] if has_ancestry.any() else self._ancestry()
        columns = "concept_id_1 concept_id_2 relationship_id"
        for batch in read_columns(self.tables["concept_relationship"], columns, "invalid_reason"):
            batch = batch.filter(pc.invert(pc.is_in(batch["invalid_reason"], _INVALID)))
            below, above = self._related(batch, ["Is a"], ["Subsumes"])
            is_a.append(_keys(below, above)[~has_ancestry[below]])
            below, above = self._related(batch, [], ancestry)
            is_a.append(_keys(below, above)[self.is_standard[below] & self.is_standard[above]])
            maps_to.append(_keys(*self._related(batch, ["Maps to"], ["Mapped from"])))
        return _distinct(np.concatenate(is_a)), _distinct(np.concatenate(maps_to))

    def _ancestry(self) -> list[str]:
        if "relationship" not in self.tables:
            return _ANCESTRY
        batches = read_columns(self.tables["relationship"], "relationship_id defines_ancestry")
        rows = [row for batch in batches for row in batch.to_pylist()]
        defining = {row["relationship_id"] for row in rows if row["defines_ancestry"] == "1"}
        return sorted(defining - {"Is a", "Maps to", "Mapped from"})

    def _related(self, batch: pa.Table, upward: list[str], downward: list[str]) -> Pairs:
        up, down = (
            batch.filter(pc.is_in(batch["relationship_id"], pa.array(names, pa.string())))
            for names in (upward, downward)
        )
        below = np.concatenate([up["concept_id_1"], down["concept_id_2"]])
        above = np.concatenate([up["concept_id_2"], down["concept_id_1"]])
        return self._numbered(below[below != above], above[below != above])

    def _numbered(self, *ids: pa.Array) -> Pairs:
        """Leave out a pair with an end that CONCEPT lacks."""
        below, above = (self.ids.get_indexer(pd.Index(np.asarray(end))) for end in ids)
        known = (below >= 0) & (above >= 0)
        return Pairs(below[known].astype(np.int32), above[known].astype(np.int32))

    def _link_rows(self, pairs: Pairs, rel: str, rela: str) -> Iterator[pa.Table]:
        for start in range(0, len(pairs.below), _LINKS_AT_ONCE):
            below, above = (self.ids.to_numpy()[end[start:][:_LINKS_AT_ONCE]] for end in pairs)
            yield text_columns(cui1=_cuis(below), rel=rel, cui2=_cuis(above), rela=rela, sab=OMOP)


def _keys(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    return np.asarray(below.astype(np.int64) << 32 | above)


def _distinct(keys: np.ndarray) -> Pairs:
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return Pairs((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32))


def _cuis(ids: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(OMOP, pc.cast(ids, pa.string()), ":")


def _atom_rows(batch: pa.Table) -> pa.Table:
    cuis, code = _cuis(batch["concept_id"]), batch["concept_code"]
    name = pc.replace_substring(batch["concept_name"], "\0", " ")  # PostgreSQL cannot store it
    code = pc.if_else(pc.equal(code, ""), batch["concept_id"].cast(pa.string()), code)
    unnamed = pc.binary_join_element_wise(batch["sab"], code, " ")
    return text_columns(
        cui=cuis,
        aui=cuis,
        lat="ENG",
        sab=batch["sab"],
        tty=batch["tty"],
        code=code,
        str=pc.if_else(pc.equal(name, ""), unnamed, name),
        suppress=pc.if_else(pc.is_in(batch["invalid_reason"], _INVALID), "O", "N"),
        cited_by=OMOP,
    )
