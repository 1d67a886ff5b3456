"""Where the notation's text is split, and when a name needs quotes so that it is not."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_CONTROL = "\x00-\x1f\x7f-\x9f\u2028\u2029"
_WRAPPED = "['\u2018\u201c](.*)['\u2019\u201d]"  # by a shell's user, or by a word processor
_SIGN = "<=|>=|==|!=|<>|[=<>≥≤≠]"
_UNSAFE = rf'[{_CONTROL}]|\|_|\]\s*(&|#|<=|and\b)|^[\s"]|\s$|^$|^{_WRAPPED}$'
_NEEDS_QUOTES = {
    "column": re.compile(rf"{_UNSAFE}|^\[|\]$|(^|\s)({_SIGN})(\s|$)|^each .* of "),
    "value": re.compile(rf"{_UNSAFE}|,|\.\.|^\."),
    "concept": re.compile(rf"{_UNSAFE}|^no "),
}
_RELATION = re.compile(rf"({_SIGN})|(?<=\s)(has no|has|not in|in)(?=\s)")
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≥": ">=", "≤": "<="}


class Clause(NamedTuple):
    """One condition as it is written, such as `age`, `>=` and `65`."""

    subject: str
    relation: str
    operand: str


def quoted(text: str, role: str) -> str:
    """Return a `column`, `value` or `concept` as the notation writes it: in quotes if need be."""
    unpaired = '"' in text and (text.count('"') % 2 or "\\" in text)
    if not unpaired and not _NEEDS_QUOTES[role].search(text):
        return text
    written = json.dumps(text, ensure_ascii=False)
    return re.sub(f"[{_CONTROL}]", lambda found: f"\\u{ord(found[0]):04x}", written)


def unquoted(text: str) -> str:
    text = text.strip()
    if _QUOTED.fullmatch(text):
        try:
            return str(json.loads(text, strict=False))
        except ValueError:  # a lone backslash stands for itself
            return text[1:-1]
    wrapped = re.fullmatch(_WRAPPED, text)
    return wrapped[1] if wrapped else text


def _outside_quotes(pattern: str | re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, _QUOTED.sub(lambda found: '"' * len(found[0]), text))


def halves(text: str, separator: str) -> list[tuple[str, str]]:
    """Return what stands before and after each match of `separator` outside quotes."""
    return [(text[: m.start()], text[m.end() :]) for m in _outside_quotes(separator, text)]


def split(text: str, separator: str) -> list[str]:
    """Split at each match of `separator` outside quotes."""
    edges = [0, *(edge for m in _outside_quotes(separator, text) for edge in m.span()), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def condition_texts(text: str) -> list[str]:
    """Split a conjunction, and take off the brackets. The & in `ward = A&E` joins nothing."""
    parts: list[str] = []
    for piece in split(text, r"&|(?<=\])\s+(?:and|AND)\s+(?=\[)"):
        last = parts[-1].strip() if parts else ""
        if last.startswith("["):
            runs_on = not last.endswith("]")
        else:
            runs_on = bool(last) and not piece.lstrip().startswith("[") and not clauses(piece)
        parts.append(f"{parts.pop()}&{piece}" if runs_on else piece)
    return [re.sub(r"(?s)^\[(.*)\]$", r"\1", part.strip()).strip() for part in parts]


def clauses(text: str) -> list[Clause]:
    """Return each way to read a condition, the likeliest first: a name may hold `in` or `<`."""
    found = list(_outside_quotes(_RELATION, text))
    signs = [match for match in found if match[1]]
    spaced = [sign for sign in signs if text[sign.start() - 1 : sign.end() + 1] == f" {sign[0]} "]
    first_sign = next(iter(spaced + signs), None)
    return [
        Clause(text[: m.start()].strip(), _SPELLINGS.get(m[0], m[0]), text[m.end() :].strip())
        for m in sorted(found, key=lambda match: match is not first_sign)
    ]
