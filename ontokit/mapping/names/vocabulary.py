"""Choose the vocabulary for a group of names, and fetch its concepts with all their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from ontokit.mapping.entries import Entry, MappedConcept
from ontokit.mirror import Mirror, among, carries_code, system_of
from ontokit.mirror.codes import source_of
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import ROOTS

_ONE_CATEGORY = re.compile(r"([A-Z]\w\w)-\1")
_UNSPECIFIED = ("{}", "{}, unspecified", "unspecified {}")


class Name(NamedTuple):
    """A name of the concept at index `concept`.

    A synonym means that very concept. An inclusion term, or the name of an ontology's term that
    cites the code, is only filed under it. An everyday name comes from common_conditions.csv.
    """

    text: str
    concept: int
    kind: Literal["synonym", "filed", "everyday"]
    suppress: str


class NamedConcepts(NamedTuple):
    """Concepts, the indices of each one's parents, and their names."""

    concepts: list[MappedConcept]
    parents: dict[int, list[int]]
    names: list[Name]


def vocabulary_of(entries: Iterable[Entry]) -> str | None:
    """Return the system that these rows of names were mapped to.

    It is the system of their candidates or, if those have several, that of most targets.
    """
    rows = list(entries)
    offered = Counter(t.system for row in rows for t in row.candidates if t.system)
    used = Counter(t.system for row in rows for t in row.targets if t.system)
    systems = offered if len(offered) == 1 else used or offered
    return max(systems, key=systems.__getitem__, default=None)


def best_vocabulary(mirror: Mirror, names: Collection[str]) -> str:
    """Return the system whose own names include most of these, if that is more than half.

    Else the names are everyday ones, for which ICD-10-CM has the inclusion terms.
    """
    plain = {" ".join(name.lower().split()) for name in names}
    name_of = {form.format(name): name for form in _UNSPECIFIED for name in plain}
    atom, lowered = atoms.c, func.lower(atoms.c.str)
    query = select(atom.sab, atom.tty, atom.code, lowered).where(
        among(lowered, name_of), atom.sab != ROOTS, atom.cited_by == ""
    )
    held = defaultdict(set)
    with mirror.engine.connect() as connection:
        for sab, tty, code, text in connection.execute(query):
            if carries_code(sab, tty):
                held[system_of(sab, code)].add(name_of[text])
    sources = mirror.sources()
    by_size = sorted(sources, key=lambda sab: -sources[sab].links)
    usual = [system for system in ("icd9cm", "icd10cm") if system.upper() in sources]
    order = [*usual, *map(str.lower, by_size), *sorted(held)]
    best = max(order, key=lambda system: len(held[system]))
    return best if 2 * len(held[best]) > len(plain) or not usual else usual[-1]


def read_vocabulary(mirror: Mirror, system: str) -> NamedConcepts:
    """Return a system's concepts, with their own names and other sources' synonyms."""
    sab = source_of(mirror, system)
    atom, link, is_sample = atoms.c, links.c, mirror.is_sample
    own = select(atom.code, atom.cui, atom.tty, atom.str, atom.suppress).where(atom.sab == sab)
    own = own.order_by(atom.code, atom.suppress != "N", atom.tty != "PT", atom.ts, atom.aui)
    others = select(atom.cui, atom.str, atom.suppress).where(
        atom.cui.in_(select(atom.cui).where(atom.sab == sab)),
        atom.sab.not_in([sab, ROOTS]),
        atom.cited_by == "",
    )
    above = select(link.cui1, link.cui2).where(link.sab == sab, link.rel == "PAR")
    with mirror.engine.connect() as connection:
        rows = connection.execute(own).all()
        synonyms = connection.execute(others.order_by(atom.aui)).all()
        edges = connection.execute(above).all()
    rows = [row for row in rows if system_of(sab or "", row[0]) == system]
    titles = {tty for tty in {row[2] for row in rows} if carries_code(sab or "", tty)}

    concepts: list[MappedConcept] = []
    index_of: dict[tuple[str, str], int] = {}
    first_of: dict[str, int] = {}  # by code
    for code, cui, tty, text, _ in rows:
        if tty in titles and (code, cui) not in index_of:
            index_of[code, cui] = len(concepts)
            first_of.setdefault(code, len(concepts))
            concept = MappedConcept(system, code, cui, text)
            concepts.append(concept._replace(system="", code="") if code == "NOCODE" else concept)

    names = []
    reached: dict[str, dict[int, bool]] = defaultdict(dict)  # by CUI; True if it is that concept
    for code, cui, tty, text, suppress in rows:
        if (index := index_of.get((code, cui), first_of.get(code))) is not None:
            same = reached[cui][index] = concepts[index].cui == cui
            # The sample gives an inclusion term its code's concept, where UMLS would not.
            same = same and (tty in titles or not is_sample)
            names.append(Name(text, index, "synonym" if same else "filed", suppress))
    for cui, text, suppress in synonyms:
        for index, same in reached[cui].items():
            names.append(Name(text, index, "synonym" if same else "filed", suppress))
    # The block C50-C50 is no wider than its one category, which has much the same name.
    doubles = {index for code, index in first_of.items() if _ONE_CATEGORY.fullmatch(code)}
    names = [name for name in names if name.concept not in doubles]

    by_cui = {concept.cui: index for index, concept in reversed(list(enumerate(concepts)))}
    parents = defaultdict(list)
    for child, parent in edges:
        if child != parent and child in by_cui and parent in by_cui:
            parents[by_cui[child]].append(by_cui[parent])
    return NamedConcepts(concepts, dict(parents), names)
