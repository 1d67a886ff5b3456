"""Read a part of the mirror's graph as the sources give it, with a few queries for each level."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from sys import intern

from learner.progress import progress_bar
from ontokit.hierarchy.cycles import reach
from ontokit.mirror import Mirror, carries_code
from ontokit.mirror.groupers import BUNDLED_CCS, groupers_among
from ontokit.mirror.links import AtomRow, coded_atoms, concept_atoms, links_down, links_up
from ontokit.mirror.store import ROOTS
from ontokit.mirror.systems import OMOP, omop_id

# Plain tuples, since there may be a million of each.
SourceCode = tuple[str, str]  # source, code
SourceTerm = tuple[str, str, str]  # CUI, source, code: a concept as one code of one source has it
SourceLink = tuple[SourceTerm, SourceTerm, str, bool]  # child, parent, source, classifies


class Walk:
    """The links above some concepts, up to the roots, and the codes of all concepts on the way.

    A classification ties one code to a group outside its source: such as an
    ontology's concept that cross-references the code.
    """

    def __init__(self, mirror: Mirror, sources: Collection[str]) -> None:
        self.mirror = mirror
        self.groupers = groupers_among(mirror, sources)  # these are no part of the mirror's graph
        self.sources = frozenset(sources) - {BUNDLED_CCS, *(each.sab for each in self.groupers)}
        self.concepts: set[str] = set()
        self.links: list[SourceLink] = []
        self.carriers: dict[SourceCode, list[SourceTerm]] = {}  # those that stand for each code
        self.titles: dict[SourceCode, tuple[int, str, str]] = {}  # the least is the code's own name
        self.citations: dict[SourceCode, set[SourceTerm]] = defaultdict(set)
        self._maps_to: dict[str, set[str]] = defaultdict(set)  # by OMOP concept
        self._atc: set[str] = set()
        self._terms: dict[str, SourceTerm] = {}  # by AUI
        self._looked_up: set[SourceCode] = set()
        self._has_citations = any(
            source.kind.cites_codes and sab in self.sources
            for sab, source in mirror.sources().items()
        )

    def concepts_of(self, codes: Iterable[SourceCode]) -> set[str]:
        """Return the concepts that have or cite these codes. Skip codes already looked up."""
        new = set(codes) - self._looked_up
        self._looked_up |= new
        return self._add_atoms(coded_atoms(self.mirror, new))

    def down(self, concepts: Iterable[str], levels: float = float("inf")) -> set[str]:
        """Return the concepts and all that any link puts below them, before repair."""
        reached = set(concepts)
        frontier = set(reached)
        with progress_bar("Descending", None, " concepts") as bar:
            while frontier and levels > 0:
                bar.update(len(frontier))
                below = {intern(row[0]) for row in links_down(self.mirror, frontier, self.sources)}
                frontier = (below | self._cited_concepts(frontier)) - reached
                reached |= frontier
                levels -= 1
        return reached

    def siblings(self, concepts: Iterable[str]) -> set[str]:
        """Return all that any link puts under a parent of these concepts, before repair."""
        return self.down({row[2] for row in links_up(self.mirror, concepts, self.sources)}, 1)

    def up(self, concepts: Iterable[str], every_code: bool) -> None:
        """Read all that is above the concepts. With `every_code`, above all their codes too."""
        rows = []
        frontier = set(concepts)
        with progress_bar("Ascending", None, " concepts") as bar:
            while frontier:
                self.concepts |= frontier
                bar.update(len(frontier))
                self._add_atoms(concept_atoms(self.mirror, frontier, self.sources))
                above = set()
                found = links_up(self.mirror, frontier, self.sources)
                for cui, aui, parent, parent_aui, sab, groups in found:
                    if groups and sab == OMOP:
                        self._maps_to[cui].add(parent)
                        above.add(parent)
                    # SRC ties the top of every source to its root, followed or not.
                    elif sab != ROOTS or aui in self._terms or not aui:
                        sab, parent = intern(sab), intern(parent)
                        rows.append((self._term(cui, aui, sab), parent, parent_aui, sab, groups))
                        above.add(parent)
                if every_code or self._has_citations:
                    above |= self.concepts_of(chain(self.carriers, self._cited_codes()))
                frontier = above - self.concepts
        self.links = [
            (child, self._term(parent, aui, sab), sab, bool(groups))
            for child, parent, aui, sab, groups in rows
        ]
        self._link_citations()
        self._terms.clear()

    def mapped_concepts(self) -> dict[SourceCode, set[str]]:
        """Return the concepts that OMOP maps each code to. Its subcodes do not inherit them."""
        mapped: dict[SourceCode, set[str]] = {}
        for code, terms in self.carriers.items() if self._maps_to else ():
            cuis = {term[0] for term in (*terms, *self.citations.get(code, ()))}
            # A drug's code is in the classes of the drug that it maps to. An ATC class is not.
            mapped[code] = reach(cuis - self._atc, self._maps_to)
            mapped[code].update(*(self._maps_to.get(cui, ()) for cui in cuis))
        return mapped

    def widths(self, terms: Collection[SourceTerm]) -> dict[SourceTerm, int]:
        """Count each term's children and grandchildren in its own source."""
        cuis = {cui for cui, _, _ in terms}
        term_of = {
            aui: (cui, sab, code)
            for cui, aui, sab, _, code, _, _ in concept_atoms(self.mirror, cuis, self.sources)
        }
        children = defaultdict(set)
        for cui, aui, parent_aui in self._children(cuis):
            if term_of.get(parent_aui) in terms:
                children[term_of[parent_aui]].add((cui, aui))
        grandchildren = defaultdict(set)
        below = {cui for own in children.values() for cui, _ in own}
        for cui, aui, parent_aui in self._children(below):
            grandchildren[parent_aui].add((cui, aui))
        return {
            term: len(children[term].union(*(grandchildren[aui] for _, aui in children[term])))
            for term in terms
        }

    def _children(self, cuis: set[str]) -> Iterator[tuple[str, str, str]]:
        for cui, aui, _, parent_aui, _, groups in links_down(self.mirror, cuis, self.sources):
            if parent_aui and not groups:
                yield cui, aui, parent_aui

    def _term(self, cui: str, aui: str, sab: str) -> SourceTerm:
        term = self._terms.get(aui)
        return term if term and term[0] == cui else (cui, sab, "")

    def _add_atoms(self, atoms: Iterable[AtomRow]) -> set[str]:
        """File the atoms, and return the concepts of those that carry or cite a code."""
        concepts = set()
        for cui, aui, sab, tty, code, name, cited_by in atoms:
            if aui in self._terms:
                continue
            cui, sab = intern(cui), intern(sab)
            term = (cui, sab, "" if code == "NOCODE" else code)
            key = (sab, code)
            if cited_by:
                if cited_by in self.sources:
                    self.citations[key].add((cui, cited_by, ""))
                    self._offer_title(key, (2, aui, name))
                    concepts.add(cui)
                    if cited_by == OMOP:
                        self._add_omop_id(cui, sab, name)
                continue
            if term[2] and carries_code(sab, tty):
                carriers = self.carriers.setdefault(key, [])
                if term not in carriers:
                    carriers.append(term)
                self._offer_title(key, (tty not in ("PT", "HT"), aui, name))
                concepts.add(cui)
            if aui:
                self._terms[aui] = term
        return concepts

    def _add_omop_id(self, cui: str, sab: str, name: str) -> None:
        """Record an OMOP concept's id as one of its codes, since no atom carries it."""
        code = OMOP, omop_id(cui)
        self.carriers[code], self.titles[code] = [(cui, *code)], (0, cui, name)
        if sab == "ATC":
            self._atc.add(cui)

    def _offer_title(self, code: SourceCode, title: tuple[int, str, str]) -> None:
        if title < self.titles.setdefault(code, title):
            self.titles[code] = title

    def _cited_codes(self) -> Iterator[SourceCode]:
        return (code for code in self.citations if code[0] in self.sources)

    def _cited_concepts(self, concepts: set[str]) -> set[str]:
        if not self._has_citations:
            return set()
        atoms = concept_atoms(self.mirror, concepts, self.sources)
        codes = {
            (sab, code)
            for _, _, sab, _, code, _, cited_by in atoms
            if cited_by in self.sources and sab in self.sources
        }
        return {
            cui
            for cui, _, sab, tty, _, _, cited_by in coded_atoms(self.mirror, codes)
            if not cited_by and carries_code(sab, tty)
        }

    def _link_citations(self) -> None:
        """Put a cited code under the citing concepts: with its own concept, if it has one."""
        for code, citers in self.citations.items():
            if own := self.carriers.get(code):
                self.links += [(term, citer, citer[1], True) for term in own for citer in citers]
            elif code[0] in self.sources:
                self.carriers[code] = [(cui, *code) for cui, _, _ in citers]
