"""Normalise names here, so that no database's own tokeniser decides what matches."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_ACCENT_OR_POSSESSIVE = re.compile(r"[\u0300-\u036f]|['\u2019]s\b")
_PLURAL = re.compile(r"(?<=ss)es$|(?<=[^\dsui])s$")
_BRITISH = re.compile(r"[ao](?=e[a-z])")  # anaemia, oedema
_SILENT = frozenset({"of", "the", "nos", "unspecified"})
_LONGEST = 40


def normal_words(text: str) -> list[str]:
    """Return a name's words, sorted, without case, accents, punctuation, plurals or "NOS"."""
    plain = _ACCENT_OR_POSSESSIVE.sub("", unicodedata.normalize("NFKD", text).casefold())
    return sorted(_stem(word) for word in _WORD.findall(plain) if word not in _SILENT)


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    if word == "aids":  # the disease, far more often than the plural of aid
        return word
    singular = word[:-3] + "y" if word.endswith("ies") else _PLURAL.sub("", word)
    return _BRITISH.sub("", singular)[:_LONGEST] if len(singular) > 2 else word
