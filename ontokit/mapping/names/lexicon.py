"""A vocabulary's words, and which of them a user's word may stand for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ontokit.mapping.entries import MappedConcept
from ontokit.mapping.names.vocabulary import Name
from ontokit.mapping.names.wording import EQUIVALENTS, NEGATED, rewordings, words_of

_EQUIVALENT, _ENDING = 0.9, 0.8  # the credit for "renal" as kidney, and "diabetic" as diabetes
_ROOT = 0.6  # and for "mandibular" as mandible
_ENDINGS = re.compile(
    r"(?<=\w{3})(ical|osis|otic|ism|ing|ion|ive|ous|ary|a[lr]|i[acs]|u[ms]|ed|[aey])$"
)
_MOST_READINGS = 3  # of one abbreviation
_MOST_INITIALS = 5


class Lexicon:
    """The words of a vocabulary. `parsed` holds the result of `words_of` for each name."""

    def __init__(self, concepts: list[MappedConcept], names: list[Name]) -> None:
        self._concepts, self._names = concepts, names
        self.parsed = [words_of(name.text) for name in names]
        self._sorted = sorted(set(chain.from_iterable(chain.from_iterable(self.parsed))))
        self.columns = {word: column for column, word in enumerate(self._sorted)}
        everyday = (w for n, w in zip(names, self.parsed, strict=True) if n.kind == "everyday")
        self._common = sorted({word for essential, _ in everyday for word in essential})
        self.forms = lru_cache(maxsize=1 << 14)(self._find_forms)

    def _find_forms(self, word: str) -> dict[int, float]:
        """Return the columns of the words that may stand for it, best first, with credits."""
        known = word in self.columns
        credits = self._other_endings(word, known)
        credits |= dict.fromkeys(EQUIVALENTS.get(word, ()), _EQUIVALENT)
        if word.startswith(NEGATED):
            credits = {word[1:]: 0.3}
        elif max_edits := min(len(word) // (9 if known else 5), 1 if known else 2):
            near = process.extract(word, self._sorted, scorer=OSA.distance, score_cutoff=max_edits)
            credits |= {form: (0.8 if known else 1) - 0.07 * edits for form, edits, _ in near}
        if not known and len(word) >= 5:
            # A misspelling is more often of a common word, so that may be one edit further off.
            cutoff = min(len(word) // 5 + 1, 3)
            near = process.extract(word, self._common, scorer=OSA.distance, score_cutoff=cutoff)
            credits |= {form: 1 - 0.06 * edits for form, edits, _ in near if form[0] == word[0]}
        ranked = sorted((credits | {word: 1.0}).items(), key=lambda form: -form[1])
        return {self.columns[form]: credit for form, credit in ranked if form in self.columns}

    def _other_endings(self, word: str, known: bool) -> dict[str, float]:
        """Find hypertensive for hypertension and, with less credit, mandible for mandibular.

        A long word may have been cut short. A short one is whole: UTI is not in utilities.
        """
        stem, root = _stem(word), word[: max(5, len(word) - 4)]
        first = min(stem, root, key=len)
        start, end = (bisect_left(self._sorted, first + last) for last in ("", "\U0010ffff"))
        credits = {}
        for form in self._sorted[start:end]:
            if _stem(form) == stem or (len(word) >= 5 and not known and form.startswith(word)):
                credits[form] = _ENDING
            elif len(word) >= 6 and form.startswith(root) and len(form) <= len(root) + 4:
                credits[form] = _ROOT
        return credits

    def wordings(self, text: str) -> Iterator[str]:
        """Yield other wordings of a text, also with words joined, split or read as acronyms."""
        reworded = rewordings(text)
        yield from reworded
        text = text.lower().replace("non-", "non")
        words = re.findall(r"[^\W\d_]+", text)
        for one, other in pairwise(words):
            if one + other in self.columns:
                yield re.sub(rf"\b{one}\W+{other}\b", one + other, text)
        for word in words:
            if word != "non" and not self._is_known(word) and len(rewordings(word)) == 1:
                halves = [(word[:cut], word[cut:]) for cut in range(4, min(len(word), 40) - 3)]
                readings = [" ".join(pair) for pair in halves if all(map(self._is_known, pair))]
                # A combining form is joined by an o: laryngostenosis.
                readings += [
                    f"{first[:-1]} {second}"
                    for first, second in halves
                    if len(first) > 5 and first[-1] == "o" and self._is_known(second)
                ]
                if len(word) <= _MOST_INITIALS and (len(word) > 2 or len(words) == 1):
                    readings += self._initials.get(word, [])[:_MOST_READINGS]
                yield from (re.sub(rf"\b{word}\b", reading, text) for reading in readings)

    def _is_known(self, text: str) -> bool:
        return all(word in self.columns for word in words_of(text)[0])

    @cached_property
    def _initials(self) -> dict[str, list[str]]:
        """Return the short names by their initials: titles first, and those of short codes."""
        short = [
            (name.kind != "synonym", len(self._concepts[name.concept].code), name.text, essential)
            for name, (essential, _) in zip(self._names, self.parsed, strict=True)
            if 2 <= len(essential) <= _MOST_INITIALS
            and "other" not in essential
            and name.kind != "everyday"
        ]
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for *_, text, essential in sorted(short):
            words = re.findall(r"[^\W\d_]{2,}", text.lower())
            words = [word for word in words if set(words_of(word)[0]) & set(essential)]
            found["".join(word[0] for word in words)][" ".join(words)] = None
        return {initials: list(readings) for initials, readings in found.items()}


def _stem(word: str) -> str:
    return _ENDINGS.sub("", word)
