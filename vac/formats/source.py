"""A file as a format's reader gets it, and the fault that the reader raises."""

import keyword
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from ..errors import shown
from ..limits import Limits
from ..read.kinds import kind_of
from ..read.text import as_text, decode
from .flaw import ADMITS_NOTHING, Flaw, Kind

CHUNK = 2**18
CONTEXT = 36  # characters on each side of a fault

REMAKE = (
    "Make the file with a program that writes this format, and let it finish. If you cannot run "
    "one, stop and report that."
)
# Parsers quote names and values from the file. Punctuation and keywords give nothing away.
HARMLESS = rf"'(?:[^\w']*(?:\\\w)?[^\w']*|<[a-z ]+>|print|exec|{'|'.join(keyword.kwlist)})'"
QUOTED = rf"""({HARMLESS})|(?<!\w)(['"])(?:\\.|(?!\2)[^\\])*\2"""


class Fault(Exception):
    """A reader's objection, at a `line` and `column` that count from 1 if it has them.

    `what` is a clause with none of the file's text. This class is for a file that is invalid.
    """

    kind, says, advice = Kind.INVALID, "is not valid {}", "Correct that, and send the whole file."
    rule = ""  # A fault that has one spares a file that is not required.

    def __init__(self, what: str, line: int = 0, column: int = 0, advice: str = "") -> None:
        self.what, self.line, self.column, self.advice = what, line, column, advice or self.advice

    @classmethod
    def at(cls, what: str, text: str, offset: int | None = None, advice: str = "") -> "Fault":
        """Return the fault at `text[offset]`, or else at the text's end."""
        before = text.rstrip() if offset is None else text[:offset]
        return cls(what, before.count("\n") + 1, len(before) - before.rfind("\n"), advice)


class Cut(Fault):
    kind, says, advice = Kind.CUT, "looks cut off", "Send the whole file."


class Empty(Fault):
    kind, says, advice = Kind.EMPTY, "holds nothing", "Put the real content in it."


class TooLarge(Fault):
    kind, says = Kind.TOO_LARGE, "is past a limit for {}"
    advice = "Make it smaller or flatter, or stop and report that it cannot be checked."


def require(is_valid: object, otherwise: str) -> None:
    """Raise a `Fault` that says `otherwise`, unless the file `is_valid`."""
    if not is_valid:
        raise Fault(otherwise)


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

    def flaw(self, reader: Any) -> Flaw | None:
        """Run a format's reader, and put its fault into whole sentences."""
        try:
            reader(self)
            return None
        except Fault as raised:
            fault = raised
        except (RecursionError, MemoryError):
            fault = TooLarge("it is nested too deeply for its parser, or that ran out of memory")
        place = f" at line {fault.line}, column {fault.column or 1}" * bool(fault.line)
        cause = f"The file {fault.says.format(self.kind.upper())}{place}: {fault.what.rstrip('?')}."
        if fault.kind is Kind.EMPTY:
            return Flaw("empty", cause, fault.advice, kind=fault.kind, option=ADMITS_NOTHING)
        advice = (
            REMAKE if self._family == "binary" and type(fault) is not TooLarge else fault.advice
        )
        quote = self._passage(fault.line, fault.column) if fault.line else ""
        return Flaw("malformed", cause, advice, quote, fault.kind, fault.rule)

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
            raise Cut(f"it stops after {self.size} bytes, before the end of its data")

    def expect(self, *signatures: bytes) -> None:
        """Require that the file starts with one of these."""
        require(
            self.head(16).startswith(signatures),
            "it does not start with the signature of that format",
        )

    def require_depth(self, depth: int) -> None:
        """Require that this is within the limit on nesting."""
        if depth > self.limits.depth:
            raise TooLarge(f"it is nested more than {self.limits.depth} levels deep")

    def data(self, limit: int) -> bytes:
        """Return all the bytes, for a parser that cannot take them in parts."""
        if self.size > limit:
            raise TooLarge(f"it has {self.size} bytes, and the limit is {limit}")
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
                raise TooLarge(f"a line has more than {limit} characters")
            yield line.replace("\0", "\ufffd")

    def _passage(self, line: int, column: int) -> str:
        with self.open_text() as text:
            while line > 1 and (piece := text.readline(CHUNK)):
                line -= piece.endswith(("\n", "\r"))
            for rest in range(column - CONTEXT, 0, -CHUNK):  # One line may be the whole file.
                text.read(min(rest, CHUNK))
            return shown(text.readline(2 * CONTEXT).strip())
