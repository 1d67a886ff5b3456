"""A graph in memory: numbered terms, and the pairs that each predicate links."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learner.data.examples import Floats, Indices, Mask
from learner.errors import InputError
from learner.progress import log
from ontokit.graphs import terms
from ontokit.graphs.sources import Triples, node_term
from ontokit.graphs.terms import BLANK, NODE, NUMBER, TEXT
from ontokit.tables import is_number
from ontokit.tables.numbers import NumberFormat, likelier_mark, parse_numbers, shown_mark

Pairs = tuple[Indices, Indices]  # subjects and objects
_NO_PAIRS = (np.zeros(0, np.int32), np.zeros(0, np.int32))
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class Store:
    terms: NDArray[np.object_]
    numbers: Floats
    """For each term its number, or NaN."""
    links: dict[str, Pairs]
    """By predicate, with no pair twice."""
    predicate_terms: dict[str, int]
    prefixes: dict[str, str]
    untyped: frozenset[str]
    """The predicates that come from a table."""

    @classmethod
    def of(cls, parts: Sequence[Triples]) -> "Store":
        every = np.array([*chain.from_iterable(part.terms for part in parts)], object)
        places, distinct = pd.factorize(every)
        starts = np.cumsum([0, *(len(part.terms) for part in parts)])
        pairs, own, untyped = defaultdict(list), {}, set()
        for part, start in zip(parts, starts, strict=False):
            triples = places[start:].astype(np.int32)[part.triples]
            for term, rows in groups(triples[:, 1]):
                pairs[predicate := distinct[term][1:]].append(triples[rows, ::2])
                own[predicate] = term
                untyped |= {predicate} if part.untyped else set()
        links = {name: _distinct(*np.concatenate(pairs[name]).T) for name in sorted(pairs)}
        prefixes = {short: iri for part in parts for short, iri in part.prefixes.items()}
        numbers = np.full(len(distinct), np.nan)
        return cls(distinct, numbers, links, own, prefixes, frozenset(untyped))

    def pairs(self, predicate: str) -> Pairs:
        return self.links.get(predicate, _NO_PAIRS)

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return self.terms.astype("U1")

    @cached_property
    def is_node(self) -> Mask:
        return np.isin(self.kinds, [NODE, BLANK])

    @cached_property
    def is_class(self) -> Mask:
        found = np.zeros(len(self.terms), bool)
        found[np.concatenate([self.pairs(terms.TYPE)[1], *self.pairs(terms.SUBCLASS)])] = True
        return found & self.is_node

    @cached_property
    def predicates(self) -> list[str]:
        """The predicates that paths may follow: all but the built-in ones, such as rdf:type."""
        return [name for name in self.links if not name.startswith(terms.BUILT_IN)]

    def labels(self, wanted: Iterable[int]) -> dict[int, str]:
        """Return each term's label, in English if there is a choice, or else its name in words."""
        own = np.fromiter(wanted, np.int64)
        found = defaultdict(list)
        for rank, (subjects, objects) in enumerate(map(self.pairs, terms.LABELS)):
            rows = np.isin(subjects, own)
            for subject, term in zip(subjects[rows], self.terms[objects[rows]], strict=True):
                if text := " ".join(term[1:].split()):
                    found[int(subject)].append((term[0] == terms.FOREIGN, rank, text))
        return {
            place: min(found[place])[2] if place in found else self._unlabelled(place)
            for place in own.tolist()
        }

    def _unlabelled(self, place: int) -> str:
        name = self.terms[place][1:]
        if self.is_class[place] or name in self.links:
            return terms.spaced(name)
        return " ".join((terms.local_name(name) if self.is_node[place] else name).split()) or '""'

    @cached_property
    def predicate_labels(self) -> dict[str, str]:
        labels = self.labels(self.predicate_terms.values())
        return {name: labels[self.predicate_terms[name]] for name in self.predicates}

    def _exactly(self, names: Iterable[str]) -> Indices:
        """Return the place of each node, or -1. A name may be short, as ex:p1 is."""
        wanted = pd.Series([node_term(name) for name in names], dtype=object)
        index = pd.Index(self.terms, dtype=object)
        places: Indices = index.get_indexer(pd.Index(wanted))
        absent = np.flatnonzero(places < 0)
        spelt = [NODE + self.expanded(term[1:]) for term in wanted.iloc[absent]]
        places[absent] = index.get_indexer(pd.Index(spelt, dtype=object))
        return places

    def expanded(self, name: str) -> str:
        short, colon, rest = name.partition(":")
        return self.prefixes[short] + rest if colon and short in self.prefixes else name

    def nodes(self, names: Sequence[str]) -> Indices:
        """Return each node's index in `terms`, given its IRI or its local name."""
        places = self._exactly(names)
        absent = {names[row]: row for row in np.flatnonzero(places < 0).tolist()}
        for place in np.flatnonzero(self.kinds == NODE) if absent else ():
            if (name := terms.local_name(self.terms[place][1:])) in absent:
                if (other := places[absent[name]]) >= 0:
                    both = " or ".join(term[1:] for term in self.terms[[other, place]])
                    raise InputError(f"The node {name} could be {both}. Write its whole IRI.")
                places[absent[name]] = place
        if unknown := [name for name, row in absent.items() if places[row] < 0]:
            more = f" and {len(unknown) - 5:,} more" * (len(unknown) > 5)
            raise InputError(
                f"The graph has no node {', '.join(unknown[:5])}{more}. Spell each as the graph "
                "does, or remove its row."
            )
        return places

    def with_numbers(
        self, listed: Indices, numeric: Collection[str], nominal: Collection[str]
    ) -> "Store":
        """Return the graph with the objects of each numeric predicate read as numbers."""
        has_links = np.zeros(len(self.terms), bool)
        has_links[np.concatenate([listed, *(pairs[0] for pairs in self.links.values())])] = True
        every, numbers, links, unclear = [self.terms], [self.numbers], dict(self.links), []
        for predicate in (name for name in self.predicates if name not in nominal):
            subjects, objects = self.links[predicate]
            distinct, places = np.unique(objects, return_inverse=True)
            values = self._numbers(predicate, distinct, predicate in numeric)
            if values is None:
                continue
            if predicate not in numeric and has_links[distinct].mean() > 0.5:
                unclear.append(terms.local_name(predicate))
            # The number 42 and the node 42 must be two terms.
            read = np.isfinite(values)
            kept, merged = np.unique(values[read], return_inverse=True)
            distinct[read] = sum(map(len, every)) + merged
            links[predicate] = _distinct(subjects, distinct[places])
            every.append(np.full(len(kept), NUMBER, object))
            numbers.append(kept)
        if unclear:
            raise InputError(
                f"The objects of {', '.join(unclear)} could be numbers or the names of nodes. Name "
                "each predicate in --numeric if they are numbers, or in --nominal if not."
            )
        return replace(
            self, terms=np.concatenate(every), numbers=np.concatenate(numbers), links=links
        )

    def _numbers(self, predicate: str, objects: Indices, asked: bool) -> Floats | None:
        """Return the number of each object, or None if the predicate is not numeric."""
        name, kinds = terms.local_name(predicate), self.kinds[objects]
        texts = [term[1:] for term in self.terms[objects]]
        if predicate in self.untyped:
            return _table_numbers(name, texts) if asked or _look_numeric(texts) else None
        if asked or NUMBER in kinds:
            values = pd.to_numeric(pd.Series(texts), errors="coerce").notna()
            literal = values.to_numpy() & ~self.is_node[objects]
            return np.where(literal, np.array(texts, object), "nan").astype(np.float64)
        if len(texts) > _FEW_NUMBERS and (kinds == TEXT).all() and _look_numeric(texts):
            log.warning(
                f"The values of {name} are texts in the graph, and are read as categories. If "
                f"they are numbers, add --numeric {name}."
            )
        return None


def groups(keys: Indices) -> Iterable[tuple[int, Indices]]:
    """Return each distinct key with its rows."""
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
    return ((int(keys[rows[0]]), rows) for rows in parts)


def _distinct(subjects: Indices, objects: Indices) -> Pairs:
    keys = np.sort(subjects.astype(np.int64) << 32 | objects)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def _look_numeric(texts: Sequence[str]) -> bool:
    """Return whether most are numbers, and none has a leading zero as codes do."""
    sample = texts[:: len(texts) // 1000 + 1]
    padded = any(text[:1] == "0" and text[1:2].isdigit() for text in sample)
    return 2 * sum(map(is_number, sample)) > len(sample) and not padded


def _table_numbers(name: str, texts: Sequence[str]) -> Floats:
    try:
        if stray := next((text for text in texts if not is_number(text)), None):
            raise InputError(
                f"{stray[:40]!r} stands among numbers. Write a number there, or ? if it is "
                f"unknown. If they are categories, add --nominal {name}."
            )
        return parse_numbers(texts, NumberFormat(shown_mark(texts) or likelier_mark(texts)))
    except InputError as error:
        raise InputError(f"In {name}, {error}") from error
