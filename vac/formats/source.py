"""A file as a format's reader gets it, and the fault that the reader raises."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ..errors import shown
from ..limits import Limits
from ..read.kinds import kind_of
from ..read.text import as_text, decode
from .flaw import ADMITS_NOTHING, Flaw, Kind

CHUNK = 2**18
CONTEXT = 36  # characters on each side of a fault

# For each kind of fault, how the message starts and what it advises.
MESSAGES = {
    Kind.CUT: ("looks cut off", "Send the whole file."),
    Kind.INVALID: ("is not valid {}", "Correct that, and send the whole file."),
    Kind.EMPTY: ("holds nothing", "Put the real content in it, or report that there is none."),
    Kind.TOO_LARGE: (
        "is past a limit for {}",
        "Make it smaller or flatter, or stop and report that it cannot be checked.",
    ),
}
REMAKE = (
    "Make the file with a program that writes this format, and let it finish. If you cannot run "
    "one, stop and report that."
)
# Parsers quote names and values from the file. Punctuation and keywords give nothing away.
HARMLESS = rf"'(?:[^\w']*(?:\\\w)?[^\w']*|<[a-z ]+>|print|exec|{'|'.join(keyword.kwlist)})'"
QUOTED = rf"""({HARMLESS})|(?<!\w)(['"])(?:\\.|(?!\2)[^\\])*\2"""


class Fault(Exception):
    """A reader's objection, at a `line` and `column` that count from 1 if it has them.

    `what` is a clause with none of the file's text. One that has a `rule` spares a file that is
    not required.
    """

    def __init__(
        self,
        kind: Kind,
        what: str,
        line: int = 0,
        column: int = 0,
        advice: str = "",
        rule: str = "",
    ) -> None:
        super().__init__(kind, what, line, column, advice, rule)

    @classmethod
    def at(cls, kind: Kind, what: str, text: str, offset: int, advice: str = "") -> Fault:
        """Return the fault at `text[offset]`."""
        line = text.count("\n", 0, offset) + 1
        return cls(kind, what, line, offset - text.rfind("\n", 0, offset), advice)

    @classmethod
    def cut(cls, what: str, text: str) -> Fault:
        """Return the fault of a text that stops too early."""
        return cls.at(Kind.CUT, what, text, len(text.rstrip()))


def without_quotations(message: str) -> str:
    """Return a parser's message, less whatever it quotes from the file."""
    return shown(re.sub(QUOTED, lambda found: found[1] or "'...'", message), 160).rstrip(".")


class Source:
    """The file at `path`, whose bytes are in `stream`. `before` is the version that it replaces."""

    def __init__(
        self, path: str, stream: BinaryIO, before: BinaryIO | None, limits: Limits
    ) -> None:
        self.path, self.stream, self.before, self.limits = path, stream, before, limits
        self.kind, self._family = kind_of(path)
        self.size = stream.seek(0, 2)
        stream.seek(0)

    def flaw(self, reader: Callable[[Source], None]) -> Flaw | None:
        """Run a format's reader, and put its fault into whole sentences."""
        try:
            reader(self)
            return None
        except Fault as raised:
            fault = raised
        except RecursionError:
            fault = Fault(Kind.TOO_LARGE, "it is nested more deeply than its parser can follow")
        except MemoryError:
            fault = Fault(Kind.TOO_LARGE, "its parser ran out of memory")
        kind, what, line, column, own_advice, rule = fault.args
        start, advice = MESSAGES[kind]
        title = self.kind.title() if self._family == "source" else self.kind.upper()
        place = f" at line {line}" * bool(line) + f", column {column}" * bool(line and column)
        cause = f"The file {start.format(title)}{place}: {what.rstrip('?')}."
        if kind is Kind.EMPTY:
            return Flaw("empty", cause, advice, "", kind, option=ADMITS_NOTHING)
        if self._family == "binary" and kind is not Kind.TOO_LARGE:
            advice = REMAKE
        quote = self._passage(line, column) if line else ""
        return Flaw("malformed", cause, own_advice or advice, quote, kind, rule)

    def head(self, size: int) -> bytes:
        """Return the first bytes, and leave the stream at its start."""
        self.stream.seek(0)
        data = self.stream.read(size)
        self.stream.seek(0)
        return data

    def tail(self, size: int) -> bytes:
        """Return the last bytes."""
        self.stream.seek(max(0, self.size - size))
        return self.stream.read(size)

    def take(self, size: int) -> bytes:
        """Return the next bytes, which the format says must be there."""
        self.reach(self.stream.tell() + size)
        return self.stream.read(size)

    def reach(self, size: int) -> None:
        """Require that the file has so many bytes."""
        if self.size < size:
            raise Fault(Kind.CUT, f"it stops after {self.size} bytes, before the end of its data")

    def expect(self, *signatures: bytes) -> None:
        """Require that the file starts with one of these."""
        if not self.head(16).startswith(signatures):
            raise Fault(Kind.INVALID, "it does not start with the signature of that format")

    def data(self, limit: int) -> bytes:
        """Return all the bytes, for a parser that cannot take them in parts."""
        if self.size > limit:
            raise Fault(Kind.TOO_LARGE, f"it has {self.size} bytes, and the limit is {limit}")
        return self.head(self.size)

    def text(self, limit: int) -> str:
        """Return all the text."""
        return decode(self.data(limit))

    @contextmanager
    def open_text(self, encoding: str | None = None) -> Iterator[Any]:
        """Yield the text as a stream. A byte that cannot be decoded reads as U+FFFD."""
        text: Any = as_text(self.stream, encoding, "replace")
        try:
            yield text
        finally:
            text.detach()

    def lines(self, text: Any) -> Iterator[str]:
        """Yield each line of such a stream. A NUL reads as U+FFFD, for `csv` in Python 3.10."""
        limit = self.limits.line_characters
        while line := text.readline(limit + 1):
            if len(line) > limit:
                raise Fault(Kind.TOO_LARGE, f"a line has more than {limit} characters")
            yield line.replace("\0", "\ufffd")

    def _passage(self, line: int, column: int) -> str:
        with self.open_text() as text:
            while line > 1 and (piece := text.readline(CHUNK)):
                line -= piece.endswith(("\n", "\r"))
            text.read(max(0, column - CONTEXT))
            return shown(text.readline(2 * CONTEXT).strip())
