"""Rank a vocabulary's concepts by how well one of their names matches a query.

A name scores by the share of the query that it holds, and loses for each word of its own that makes
it narrower. Rare words weigh more. Among equals, the concept with more under it comes first.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache, partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ontokit.mapping.entries import MappedConcept
from ontokit.mapping.names.everyday import Condition, common_conditions
from ontokit.mapping.names.lexicon import Lexicon
from ontokit.mapping.names.vocabulary import Name, NamedConcepts, read_vocabulary
from ontokit.mapping.names.wording import words_of
from ontokit.mirror import Mirror, code_node
from ontokit.mirror.codes import source_of
from ontokit.mirror.words import normal_words

# Chosen on the development names of benchmarks/names.py.
_NARROWER = 0.6  # the most that a name loses by words of its own
_OPTIONAL = 0.01  # the weight of a word that does not narrow a name, against one that does
_GENERALITY = 0.012  # gained for each factor of e in the concepts below
_INDIRECTION = 3  # times the weight, for the words in _INDIRECT
_SPECIAL = 0.9  # this and the next few are factors of the score
_COMMON = 1.04
_RANGE = 0.95
_FILED = 0.97
_SUPPRESSED = 0.9
_REWORDED = 0.95
_INHERITED = 0.7  # the credit for a word that only another name, or an ancestor, holds
_KNOWN = 0.9  # a score that shows that the vocabulary has the name
_LEAST_SCORE = 0.12

_LIGHT = (
    *("and", "or", "in", "to", "due", "by"),
    *("site", "part", "disease", "disorder", "neoplasm", "primary"),
)
# A name with one of these is about what is left over, or not about having the condition now.
_INDIRECT = ("other", "history", "screening", "encounter", "sequela", "aftercare", "secondary")
# ICD's chapters on pregnancy, newborns, external causes and reasons for contact.
_SPECIAL_CHAPTERS = re.compile(r"icd10cm:[OPV-Z]|icd9cm:([EV]|6[3-7]|7[67])")
_KEPT_INDEXES = 4
_RESCORED = 300  # names that may gain by inherited words
_ANCESTORS = 6
_DEEPEST = 40

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Hit(NamedTuple):
    """A concept's best name, with a score of about 1 for the same words."""

    name: Name
    score: float


_indexes: dict[tuple[str, str], "NameIndex"] = {}  # by the mirror's stamp and the system


def name_index(mirror: Mirror, system: str) -> "NameIndex":
    """Return the index of a system's names. The last few are kept."""
    key = mirror.stamp, system
    if (index := _indexes.get(key)) is None:
        if len(_indexes) >= _KEPT_INDEXES:
            _indexes.clear()
        index = _indexes[key] = NameIndex(read_vocabulary(mirror, system))
    # In UMLS the two ICDs share concepts, and so synonyms. In the sample they do not.
    if system == "icd9cm" and mirror.is_sample and source_of(mirror, "icd10cm"):
        # Set it each time: the index may be from a copy of this mirror that has since gone.
        index.fallback = partial(name_index, mirror, "icd10cm")
    return index


class NameIndex:
    """A vocabulary's names in memory, as a sparse matrix of names by words.

    A query with no good match is looked up in `fallback`, and the title found there is tried too.
    """

    def __init__(self, vocabulary: NamedConcepts) -> None:
        self.fallback: Callable[[], NameIndex] | None = None
        self.concepts, self._parents, self.names = vocabulary
        self._exact = defaultdict(list)
        for name in self.names:
            self._exact[_folded(name.text)].append(name)
        self._by_code = {(c.system, c.code): n for n, c in reversed(list(enumerate(self.concepts)))}
        self._common = [
            (condition, concept)
            for condition in common_conditions()
            if (concept := self.concept_of(condition)) is not None
        ]
        self.names += [
            Name(name, concept, "everyday", "N")
            for condition, concept in self._common
            for name in condition.names
            if not name.isupper()
        ]
        self._up = np.full(len(self.concepts), -1)  # one parent of each concept
        self._up[list(self._parents)] = [min(found) for found in self._parents.values()]
        self.descendant_counts = _descendants(self._up)
        self._postings = lru_cache(maxsize=1 << 11)(self._find_postings)

    def exact(self, text: str) -> list[Name]:
        """Return the names that differ from `text` at most in case and spacing."""
        return self._exact.get(_folded(text), [])

    def with_words(self, text: str) -> list[Name]:
        """Return the vocabulary's own names that have the same `normal_words` as `text`."""
        known, matrix, words = self._lexicon.columns, self._matrix[0], normal_words(text)
        columns = [known[word] for word in words_of(text)[0] if word in known]
        holders = [matrix.indices[matrix.indptr[c] : matrix.indptr[c + 1]] for c in columns]
        rows = reduce(partial(np.intersect1d, assume_unique=True), holders) if holders else []
        names = (self.names[row] for row in rows)
        return [n for n in names if n.kind != "everyday" and normal_words(n.text) == words]

    def concept_of(self, condition: Condition) -> int | None:
        """Return a common condition's concept: by its code in ICD, and elsewhere by its title."""
        for system, code in condition.codes.items():
            if (system, code) in self._by_code:
                return self._by_code[system, code]
        same = {n.concept for n in self.exact(condition.title) if n[2:] == ("synonym", "N")}
        return same.pop() if len(same) == 1 else None

    def is_under(self, concept: int, heading: int) -> bool:
        """Return whether a concept is this heading or one of its descendants."""
        level = {concept}
        for _ in range(_DEEPEST):
            if heading in level or not level:
                break
            level = {parent for child in level for parent in self._parents.get(child, ())}
        return heading in level

    def search(self, text: str, limit: int) -> list[Hit]:
        """Return the best name of each of the `limit` best concepts."""
        scores = self._scores(text)
        for wording in dict.fromkeys(self._lexicon.wordings(text)):
            if wording != text:
                np.maximum(scores, _REWORDED * self._scores(wording), out=scores)
        if self.fallback and scores.max(initial=0) < _KNOWN:
            for name, score in (fallback := self.fallback()).search(text, 1):
                if score > scores.max(initial=0):
                    title = fallback.concepts[name.concept].name
                    np.maximum(scores, _REWORDED * score * self._scores(title), out=scores)
        rows = np.flatnonzero(scores >= max(_LEAST_SCORE, scores.max(initial=0) / 3))
        best: dict[int, Hit] = {}
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            best.setdefault(self.names[row].concept, Hit(self.names[row], scores[row]))
            if len(best) == limit:
                break
        return list(best.values())

    def unmatched_words(self, text: str, name: Name) -> str:
        """Return the words of `text` that this name does not account for."""
        held = {self._lexicon.columns.get(word) for word in chain(*words_of(name.text))}

        def is_held(word: str) -> bool:
            words = chain.from_iterable(words_of(text)[0] for text in self._lexicon.wordings(word))
            return any(held.intersection(self._lexicon.forms(word)) for word in words)

        return " ".join(word for word in re.findall(r"\w{2,}", text) if not is_held(word))

    def _scores(self, text: str) -> Floats:
        _, weights, totals, priors = self._matrix
        essential, optional = words_of(text)
        asked = dict.fromkeys(optional, 0.5) | dict.fromkeys(essential, 1.0)
        found, explained = np.zeros((2, len(self.names)))
        wanted = {}
        for word, share in asked.items():
            forms = self._lexicon.forms(word)
            weight = share * (weights[next(iter(forms))] if forms else weights.max(initial=1) / 2)
            wanted[word] = weight
            rows, credits, narrowing = self._postings(word)
            np.add.at(found, rows, credits * weight)
            np.add.at(explained, rows, narrowing)
        rows = np.flatnonzero(found > found.max(initial=0) / 3)
        narrower = 1 - np.minimum(explained[rows] / totals[rows], 1)
        factors = (1 - _NARROWER * narrower**0.7) * priors[rows] / (sum(wanted.values()) or 1)
        scores = np.zeros(len(self.names))
        scores[rows] = found[rows] * factors
        if len(wanted) > 1 and scores.max(initial=0) < _KNOWN:
            best = np.argsort(-scores[rows], kind="stable")[:_RESCORED]
            scores[rows[best]] += self._inherited(rows[best], wanted) * factors[best]
        return scores

    def _inherited(self, rows: Indices, weights: dict[str, float]) -> Floats:
        """Return what names gain by words in their concept's other names, or its ancestors'.

        So a title need not repeat what its heading or its inclusion terms say.
        """
        lineage = [self._concept_of_name[rows]]
        for _ in range(_ANCESTORS):
            lineage.append(np.where(self._up[lineage[-1]] < 0, lineage[-1], self._up[lineage[-1]]))
        gains = np.zeros(len(rows))
        for word, weight in weights.items():
            holders, credits, _ = self._postings(word)
            by_name, by_concept = np.zeros(len(self.names)), np.zeros(len(self.concepts))
            by_name[holders] = credits
            np.maximum.at(by_concept, self._concept_of_name[holders], credits)
            inherited = _INHERITED * by_concept[np.array(lineage)].max(axis=0)
            gains += weight * np.maximum(inherited - by_name[rows], 0)
        return gains

    @cached_property
    def _concept_of_name(self) -> Indices:
        return np.array([name.concept for name in self.names], np.intp)

    def _find_postings(self, word: str) -> tuple[Indices, Floats, Floats]:
        """Return the names that hold a word, with the credit and the weight of their best form."""
        forms = self._lexicon.forms(word)
        held = self._matrix[0][:, list(forms)]
        credits = np.repeat(list(forms.values()), np.diff(held.indptr))
        rows, best = np.unique(held.indices, return_index=True)
        return rows.astype(np.intp), credits[best], held.data[best]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.concepts, self.names)

    @cached_property
    def _matrix(self) -> tuple[csc_array, Floats, Floats, Floats]:
        """Return the matrix, each word's weight in a query, and each name's sum and prior."""
        column_of = self._lexicon.columns
        shape = len(self.names), len(column_of)

        def holds(part: int) -> csc_array:
            lists = [parts[part] for parts in self._lexicon.parsed]
            rows = np.repeat(np.arange(shape[0]), list(map(len, lists)))
            columns = np.fromiter(map(column_of.get, chain.from_iterable(lists)), np.int64)
            return csc_array((np.ones(len(rows)), (rows, columns)), shape).sign()

        matrix = holds(0).maximum(_OPTIONAL * holds(1))
        frequency = np.diff(matrix.indptr)
        weights = np.log(1 + shape[0] / (frequency + 10))
        weights[[column_of[word] for word in _LIGHT if word in column_of]] *= 0.4
        narrowing = np.sqrt(weights)  # a common word, such as "injury", narrows almost as much
        narrowing[[column_of[word] for word in _INDIRECT if word in column_of]] *= _INDIRECTION
        matrix.data *= np.repeat(narrowing, frequency)
        priors = 1 + _GENERALITY * np.log1p(self.descendant_counts)
        nodes = (code_node(system, code) for system, code, _, _ in self.concepts)
        priors[[bool(_SPECIAL_CHAPTERS.match(node)) for node in nodes]] *= _SPECIAL
        priors[list(map(is_range, self.concepts))] *= _RANGE
        priors[[concept for _, concept in self._common]] *= _COMMON
        priors = priors[self._concept_of_name]
        priors[[name.kind != "synonym" for name in self.names]] *= _FILED
        priors[[name.suppress != "N" for name in self.names]] *= _SUPPRESSED
        return matrix, weights, matrix.sum(axis=1), priors


def is_range(concept: MappedConcept) -> bool:
    """Return whether a concept is a block or a chapter of ICD, which no record is ever coded as."""
    return concept.system.startswith("icd") and "-" in concept.code


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _descendants(up: Indices) -> Floats:
    """Count the concepts below each, given each one's parent. A cycle ends at `_DEEPEST`."""
    size = len(up)
    counts, level = np.zeros(size), up
    for _ in range(_DEEPEST):
        level = level[level >= 0]
        counts += np.bincount(level, minlength=size)
        level = up[level]
    return counts
