"""Keep control characters from users' files out of the terminal, which would obey them."""

import io
import re
from typing import TextIO

# All but the tab and the line ends, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class EscapingStream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(escaped(text))
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        """The stream is not this object's to close."""

    def isatty(self) -> bool:
        return self._stream.isatty()
