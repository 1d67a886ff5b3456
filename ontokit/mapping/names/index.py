"""Rank a vocabulary's concepts by how well one of their names says what a given name says.

A name scores by the share of the query that it holds, and loses for each word of its own that makes
it narrower. Rare words weigh more. Among equals, the concept with more under it comes first.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy.sparse import csc_array

from ontokit.mapping.entries import MappedConcept
from ontokit.mapping.names.vocabulary import Name, Vocabulary, read_vocabulary
from ontokit.mapping.names.wording import EQUIVALENTS, NEGATED, rewordings, words_of
from ontokit.mirror import Mirror, code_node
from ontokit.mirror.codes import source_of

# Chosen on the development names of benchmarks/names.py.
_NARROWER = 0.6  # the most that a name loses by words of its own
_OPTIONAL = 0.01  # the weight of a word that does not narrow a name, against one that does
_WIDTH = 0.012  # gained for each factor of e in the concepts below
_INDIRECTION = 3
_SPECIAL = 0.9
_FILED = 0.97
_SUPPRESSED = 0.9
_REWORDED = 0.95
_EQUIVALENT, _ENDING = 0.9, 0.8  # the credit for "renal" as kidney, and "diabetic" as diabetes
_ROOT = 0.6
_RANGE = 0.95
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
_ENDINGS = re.compile(
    r"(?<=\w{3})(ical|osis|otic|ism|ing|ion|ive|ous|ary|a[lr]|i[acs]|u[ms]|ed|[aey])$"
)
_MOST_READINGS = 3  # of one abbreviation
_MOST_INITIALS = 5
_DEEPEST = 40

Floats = NDArray[np.float64]


class Hit(NamedTuple):
    """A concept's best name, with a score of about 1 for the same words."""

    name: Name
    score: float


def name_index(mirror: Mirror, system: str) -> "NameIndex":
    return _cached_index(mirror, mirror.stamp, system)


@lru_cache(maxsize=3)
def _cached_index(mirror: Mirror, stamp: str, system: str) -> "NameIndex":
    # In UMLS the two ICDs share concepts, and so synonyms. In the sample they do not.
    borrows = system == "icd9cm" and mirror.is_sample and source_of(mirror, "icd10cm")
    lender = partial(name_index, mirror, "icd10cm") if borrows else None
    return NameIndex(read_vocabulary(mirror, system), lender)


class NameIndex:
    """A vocabulary's names in memory, as a sparse matrix of names by words.

    For a name that it does not know, it also tries the title that the `lender` has for it.
    """

    def __init__(self, vocabulary: Vocabulary, lender: Callable[[], "NameIndex"] | None) -> None:
        self._lender = lender
        self.concepts, self._parents, self.names = vocabulary
        self._exact = defaultdict(list)
        for name in self.names:
            self._exact[_folded(name.text)].append(name)
        self.widths = _descendants(len(self.concepts), self._parents)
        self._forms = lru_cache(maxsize=1 << 14)(self._find_forms)

    def exact(self, text: str) -> list[Name]:
        """Return the names that differ from `text` at most in case and spacing."""
        return self._exact.get(_folded(text), [])

    def is_under(self, concept: int, heading: int) -> bool:
        """Say whether a concept is this heading or one of its descendants."""
        level = {concept}
        for _ in range(_DEEPEST):
            if heading in level or not level:
                break
            level = {parent for child in level for parent in self._parents.get(child, ())}
        return heading in level

    def search(self, text: str, limit: int) -> list[Hit]:
        """Return the best name of each of the `limit` best concepts."""
        scores = self._scores(text)
        for wording in dict.fromkeys(self._wordings(text)):
            if wording != text:
                np.maximum(scores, _REWORDED * self._scores(wording), out=scores)
        if self._lender and scores.max(initial=0) < _KNOWN:
            for name, score in (lender := self._lender()).search(text, 1):
                if score > scores.max(initial=0):
                    title = lender.concepts[name.concept].name
                    np.maximum(scores, _REWORDED * score * self._scores(title), out=scores)
        rows = np.flatnonzero(scores >= max(_LEAST_SCORE, scores.max(initial=0) / 3))
        best: dict[int, Hit] = {}
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            best.setdefault(self.names[row].concept, Hit(self.names[row], scores[row]))
            if len(best) == limit:
                break
        return list(best.values())

    def left_over(self, text: str, name: Name) -> str:
        """Return the words of `text` that this name does not account for."""
        held = {self._words.get(word) for word in chain(*words_of(name.text))}

        def is_held(word: str) -> bool:
            words = [word for wording in self._wordings(word) for word in words_of(wording)[0]]
            return any(held.intersection(self._forms(word)) for word in words)

        return " ".join(word for word in re.findall(r"\w{2,}", text) if not is_held(word))

    def _scores(self, text: str) -> Floats:
        matrix, weights, totals, priors = self._matrix
        essential, optional = words_of(text)
        asked = dict.fromkeys(optional, 0.5) | dict.fromkeys(essential, 1.0)
        found, explained = np.zeros((2, len(self.names)))
        wanted = 0.0
        for word, share in asked.items():
            forms = self._forms(word)
            weight = share * (weights[next(iter(forms))] if forms else weights.max(initial=1) / 2)
            wanted += weight
            counted = np.zeros(len(self.names), bool)  # a name counts by its best form alone
            for column, credit in forms.items():
                span = slice(*matrix.indptr[column : column + 2])
                fresh = ~counted[matrix.indices[span]]
                rows = matrix.indices[span][fresh]
                counted[rows] = True
                found[rows] += credit * weight
                explained[rows] += matrix.data[span][fresh]
        rows = np.flatnonzero(found)
        narrower = 1 - np.minimum(explained[rows] / totals[rows], 1)
        found[rows] *= (1 - _NARROWER * narrower**0.7) * priors[rows] / (wanted or 1)
        return np.asarray(found)

    @cached_property
    def _parsed(self) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
        return [words_of(name.text) for name in self.names]

    @cached_property
    def _words(self) -> dict[str, int]:
        words = set(chain.from_iterable(chain.from_iterable(self._parsed)))
        return {word: column for column, word in enumerate(sorted(words))}

    @cached_property
    def _lexicon(self) -> list[str]:
        return list(self._words)

    @cached_property
    def _matrix(self) -> tuple[csc_array, Floats, Floats, Floats]:
        """Return the matrix, each word's weight in a query, and each name's sum and prior."""
        shape = len(self.names), len(self._words)

        def holds(part: int) -> csc_array:
            lists = [parts[part] for parts in self._parsed]
            rows = np.repeat(np.arange(shape[0]), list(map(len, lists)))
            columns = np.fromiter(map(self._words.get, chain.from_iterable(lists)), np.int64)
            return csc_array((np.ones(len(rows)), (rows, columns)), shape).sign()

        matrix = holds(0).maximum(_OPTIONAL * holds(1))
        frequency = np.diff(matrix.indptr)
        weights = np.log(1 + shape[0] / (frequency + 10))
        weights[[self._words[word] for word in _LIGHT if word in self._words]] *= 0.4
        narrowing = np.sqrt(weights)  # a common word, such as "injury", narrows almost as much
        narrowing[[self._words[word] for word in _INDIRECT if word in self._words]] *= _INDIRECTION
        matrix.data *= np.repeat(narrowing, frequency)
        priors = 1 + _WIDTH * np.log1p(self.widths)
        nodes = (code_node(system, code) for system, code, _, _ in self.concepts)
        priors[[bool(_SPECIAL_CHAPTERS.match(node)) for node in nodes]] *= _SPECIAL
        priors[list(map(is_range, self.concepts))] *= _RANGE
        priors = priors[[name.concept for name in self.names]]
        priors[[name.kind != "synonym" for name in self.names]] *= _FILED
        priors[[name.suppress != "N" for name in self.names]] *= _SUPPRESSED
        return matrix, weights, matrix.sum(axis=1), priors

    def _find_forms(self, word: str) -> dict[int, float]:
        """Return the columns of the words that may stand for it, best first, with credits."""
        known = word in self._words
        credits = self._other_endings(word, known)
        credits |= dict.fromkeys(EQUIVALENTS.get(word, ()), _EQUIVALENT)
        if word.startswith(NEGATED):
            credits = {word[1:]: 0.3}
        elif slips := min(len(word) // (9 if known else 5), 1 if known else 2):
            near = process.extract(word, self._lexicon, scorer=OSA.distance, score_cutoff=slips)
            credits |= {form: (0.8 if known else 1) - 0.07 * edits for form, edits, _ in near}
        ranked = sorted((credits | {word: 1.0}).items(), key=lambda form: -form[1])
        return {self._words[form]: credit for form, credit in ranked if form in self._words}

    def _other_endings(self, word: str, known: bool) -> dict[str, float]:
        """Find hypertensive for hypertension and, with less credit, mandible for mandibular.

        A long word may have been cut short. A short one is whole: UTI is not in utilities.
        """
        stem, root = _stem(word), word[: max(5, len(word) - 4)]
        first = min(stem, root, key=len)
        start, end = (bisect_left(self._lexicon, first + last) for last in ("", "\U0010ffff"))
        credits = {}
        for form in self._lexicon[start:end]:
            if _stem(form) == stem or (len(word) >= 5 and not known and form.startswith(word)):
                credits[form] = _ENDING
            elif len(word) >= 6 and form.startswith(root) and len(form) <= len(root) + 4:
                credits[form] = _ROOT
        return credits

    def _wordings(self, text: str) -> Iterator[str]:
        """Yield rewordings, then the text with words joined, parted or read as initials."""
        reworded = rewordings(text)
        yield from reworded
        text = text.lower()
        words = re.findall(r"[^\W\d_]+", text)
        for one, other in pairwise(words):
            if one + other in self._words:
                yield re.sub(rf"\b{one}\W+{other}\b", one + other, text)
        for word in words:
            if not self._is_known(word) and len(rewordings(word)) == 1:
                halves = [(word[:cut], word[cut:]) for cut in range(4, min(len(word), 40) - 3)]
                readings = [" ".join(pair) for pair in halves if all(map(self._is_known, pair))]
                if len(word) <= _MOST_INITIALS and (len(word) > 2 or len(words) == 1):
                    readings += self._initials.get(word, [])[:_MOST_READINGS]
                yield from (re.sub(rf"\b{word}\b", reading, text) for reading in readings)

    def _is_known(self, text: str) -> bool:
        return all(word in self._words for word in words_of(text)[0])

    @cached_property
    def _initials(self) -> dict[str, list[str]]:
        """Return the short names by their initials: titles first, and those of short codes."""
        short = [
            (name.kind != "synonym", len(self.concepts[name.concept].code), name.text, essential)
            for name, (essential, _) in zip(self.names, self._parsed, strict=True)
            if 2 <= len(essential) <= _MOST_INITIALS and "other" not in essential
        ]
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for *_, text, essential in sorted(short):
            words = re.findall(r"[^\W\d_]{2,}", text.lower())
            words = [word for word in words if set(words_of(word)[0]) & set(essential)]
            found["".join(word[0] for word in words)][" ".join(words)] = None
        return {initials: list(readings) for initials, readings in found.items()}


def is_range(concept: MappedConcept) -> bool:
    """Say whether a concept is a block or a chapter of ICD, which no record is ever coded as."""
    return concept.system.startswith("icd") and "-" in concept.code


def _stem(word: str) -> str:
    return _ENDINGS.sub("", word)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _descendants(size: int, parents: dict[int, list[int]]) -> Floats:
    """Count the concepts below each, by way of one parent apiece. A cycle ends at `_DEEPEST`."""
    up = np.full(size, -1)
    up[list(parents)] = [min(found) for found in parents.values()]
    counts, level = np.zeros(size), up
    for _ in range(_DEEPEST):
        level = level[level >= 0]
        counts += np.bincount(level, minlength=size)
        level = up[level]
    return counts
