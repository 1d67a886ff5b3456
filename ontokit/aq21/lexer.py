"""The words and signs of a project file."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from learner.errors import InputError

ARROW = "-->"
_WORD = r"""(?:(?!-->)[^\s{}\[\],=&#"])+"""
_TOKEN = re.compile(rf'(\n)|#.*|("(?:[^"\\\n]|\\.)*")|(-->|[{{}}\[\],=&"])|({_WORD})')
_FREE_TEXT = re.compile(r"(?is)\bproblem_description\s*\{[^}]*\}")


class Token(NamedTuple):
    text: str
    is_sign: bool
    line: int


def word(text: str) -> str:
    """Return a name or value as a project file writes it: in quotes if it needs them."""
    return text if re.fullmatch(_WORD, text) else json.dumps(text, ensure_ascii=False)


class Tokens:
    def __init__(self, text: str, origin: str) -> None:
        self.origin, self.line = origin, 1
        self._rest = self._scan(_FREE_TEXT.sub(lambda free: "\n" * free[0].count("\n"), text))
        self.next: Token | None = next(self._rest, None)
        self._after_next = next(self._rest, None)

    def _scan(self, text: str) -> Iterator[Token]:
        line = 1
        for newline, quoted, sign, plain in map(re.Match.groups, _TOKEN.finditer(text)):
            line += bool(newline)
            if sign or plain:
                yield Token(sign or plain, bool(sign), line)
            elif quoted:
                try:
                    yield Token(json.loads(quoted, strict=False), False, line)
                except ValueError:
                    raise self.fault(f"write each \\ in {quoted} twice.", line) from None

    def fault(self, text: str, line: int | None = None) -> InputError:
        return InputError(f"{self.origin}, line {line or self.line}: {text}")

    def take(self) -> Token:
        token = self.next
        if token is None:
            raise self.fault("the file ends too soon. Close each { with a }.")
        self.line, self.next = token.line, self._after_next
        self._after_next = next(self._rest, None)
        return token

    def at(self, sign: str) -> bool:
        return self.next is not None and self.next.is_sign and self.next.text == sign

    def after_next_is(self, sign: str) -> bool:
        return self._after_next is not None and self._after_next[:2] == (sign, True)

    def skip(self, sign: str) -> bool:
        """Pass the sign if it comes next, and say whether it did."""
        return self.at(sign) and bool(self.take())

    def skip_word(self, keyword: str) -> bool:
        token = self.next
        return token is not None and token.text.lower() == keyword and bool(self.take())

    def expect(self, sign: str) -> None:
        if not self.skip(sign):
            found = self.take().text
            raise self.fault(f"expected {sign} before {found[:40]!r}.")

    def word(self) -> str:
        token = self.take()
        if token.is_sign:
            raise self.fault(f"expected a name or a value before {token.text}.")
        return token.text

    def number(self) -> float:
        text = self.word()
        try:
            return float(text)
        except ValueError:
            raise self.fault(f"expected a number, not {text[:40]!r}.") from None

    def block(self, start: str = "{", end: str = "}") -> Iterator[None]:
        """Yield once for each item between braces. Commas between items are optional."""
        self.expect(start)
        while not self.skip(end):
            yield
            self.skip(",")

    def words(self) -> list[str]:
        return [self.word() for _ in self.block()]
