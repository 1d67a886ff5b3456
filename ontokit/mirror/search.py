"""Find concepts by name: the index proposes, and one ranking serves both databases."""

from collections.abc import Container, Iterable, Iterator
from itertools import combinations
from math import log
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process
from sqlalchemy import Connection, func, select

from learner.errors import InputError
from ontokit.mirror.fulltext import Query, ensure_index, shortest_matches
from ontokit.mirror.queries import among
from ontokit.mirror.schema import atoms, lexicon
from ontokit.mirror.store import Mirror
from ontokit.mirror.words import normal_words

MAX_SEARCH_LENGTH = 3_000  # characters; the longest name in UMLS is a little shorter

_CLOSE_POOL, _LOOSE_POOL = 400, 60  # names fetched for a query with all the words, and with some
_RELAXED_WORDS = 6
_FORMS = 8
_AFTER_ALL = "\U0010ffff"


class NameMatch(NamedTuple):
    """An atom that matches. `score` is 100 if exact, 99 if normalised, and at most 98 if near."""

    cui: str
    aui: str
    sab: str
    tty: str
    code: str
    suppress: str
    match: Literal["exact", "normalised", "near"]
    score: float
    str: str


class _Word(NamedTuple):
    """A word of the query. `forms` are the indexed words that may stand for it, with a credit."""

    text: str
    weight: float
    forms: dict[str, float]


def search_names(
    mirror: Mirror, text: str, limit: int = 20, sources: Iterable[str] | None = None
) -> list[NameMatch]:
    """Return the best atom of each of the `limit` concepts whose names are nearest to `text`.

    An exact match differs at most in case and spacing; a normalised one has the same
    `normal_words`. Near matches may be misspelt, cut short, or share only some of the words.
    """
    if len(text) > MAX_SEARCH_LENGTH:
        raise InputError(f"A name has {len(text):,} characters. Keep it to {MAX_SEARCH_LENGTH:,}.")
    normal = normal_words(text)
    if not normal:
        return []
    ensure_index(mirror)
    sabs = sorted({sab.upper() for sab in sources or ()})
    with mirror.engine.connect() as connection:
        words = _query_words(connection, normal)
        auis = {
            aui
            for query, pool in _queries(words)
            for aui in shortest_matches(connection, query, max(pool, limit), sabs)
        }
        columns = atoms.c["cui", "aui", "sab", "tty", "code", "suppress", "str"]
        rows = connection.execute(select(*columns).where(among(atoms.c.aui, auis))).all()
    matches = [
        NameMatch._make([*atom, *_match_of(name, text, normal, words), name])
        for *atom, name in rows
    ]
    best: dict[str, NameMatch] = {}
    for match in sorted(matches, key=lambda m: (-m.score, m.suppress != "N", len(m.code), m)):
        best.setdefault(match.cui, match)
    return list(best.values())[:limit]


def _query_words(connection: Connection, normal: list[str]) -> list[_Word]:
    """Return the distinct words, the rarest first."""
    query = select(lexicon.c.word, lexicon.c.frequency).where(among(lexicon.c.word, normal))
    known = {row.word: row.frequency for row in connection.execute(query)}
    words = []
    for word in sorted(set(normal)):
        forms = _forms(connection, word, word in known) if _is_long(word, normal, known) else {}
        frequency = known.get(word) or max((count for _, count in forms.values()), default=1)
        credits = {form: credit for form, (credit, _) in forms.items()}
        credits |= {word: 1.0} if word in known else {}
        words.append(_Word(word, 1 / log(frequency + 20), credits))
    return sorted(words, key=lambda word: -word.weight)


def _is_long(word: str, normal: list[str], known: Container[str]) -> bool:
    """Say whether a word may have other forms: "inf" in "myocard inf" may, but not "UTI" alone."""
    return len(word) >= (5 if word in known or len(normal) == 1 else 3)


def _forms(connection: Connection, word: str, known: bool) -> dict[str, tuple[float, int]]:
    """Find longer words and other endings of a word, and corrections of an unknown one."""
    column = lexicon.c.word
    stem = word[: max(5, len(word) - 3)]  # hypertension, hypertensive
    found = connection.execute(
        select(lexicon)
        .where(column.between(stem, stem + _AFTER_ALL))
        .order_by(lexicon.c.frequency.desc(), column)
        .limit(_FORMS)
    )
    forms = {row.word: (0.7 if known else 0.9, row.frequency) for row in found}
    if not known:
        alike = select(lexicon).where(
            column.between(word[0], word[0] + _AFTER_ALL),
            func.length(column).between(len(word) - 2, len(word) + 2),
        )
        counts = {row.word: row.frequency for row in connection.execute(alike.order_by(column))}
        near = process.extract(word, list(counts), scorer=fuzz.ratio, score_cutoff=80, limit=3)
        forms |= {form: (score / 100, counts[form]) for form, score, _ in near}
    return forms


def _queries(words: list[_Word]) -> Iterator[tuple[Query, int]]:
    """Ask for the very words, then any of their forms, then all words but one, then each alone."""
    yield [[word.text] for word in words], _CLOSE_POOL
    groups = [list(word.forms) for word in words if word.forms][:_RELAXED_WORDS]
    for size in {len(groups), len(groups) - 1, 1} - {0, -1}:
        for some in combinations(groups, size):
            yield some, _CLOSE_POOL if size == len(groups) else _LOOSE_POOL


def _match_of(name: str, text: str, normal: list[str], words: list[_Word]) -> tuple[str, float]:
    if name.casefold().split() == text.casefold().split():
        return "exact", 100.0
    its = normal_words(name)
    if its == normal:
        return "normalised", 99.0
    credits = [max(word.forms.get(form, 0) for form in its) for word in words]
    found = sum(credit * word.weight for credit, word in zip(credits, words, strict=True))
    recall = found / sum(word.weight for word in words)
    precision = min(sum(credits) / len(its), 1)
    spelling = fuzz.ratio(" ".join(its), " ".join(normal)) / 100
    return "near", round(98 * (0.65 * recall + 0.25 * precision + 0.1 * spelling), 1)
