"""A file as a reader gets it, and the limits on reading it."""

from __future__ import annotations

import io
import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from ..errors import shown
from ..limits import DEFAULTS, Limits
from .flaw import Fault, Kind

CHUNK = 2**18
CONTEXT = 36  # characters on each side of a fault


class Source:
    """The file at `path`, whose bytes are in `stream`. `before` is the version that it replaces."""

    def __init__(
        self, path: str, stream: BinaryIO, before: BinaryIO | None = None, limits: Limits = DEFAULTS
    ) -> None:
        self.path, self.stream, self.before, self.limits = path, stream, before, limits
        self.size = stream.seek(0, io.SEEK_END)
        stream.seek(0)

    def head(self, size: int) -> bytes:
        """The first bytes. The stream is left at its start."""
        self.stream.seek(0)
        data = self.stream.read(size)
        self.stream.seek(0)
        return data

    def tail(self, size: int) -> bytes:
        """The last bytes."""
        self.stream.seek(max(0, self.size - size))
        return self.stream.read(size)

    def take(self, size: int) -> bytes:
        """The next bytes, which the format says must be there."""
        data = self.stream.read(size)
        if len(data) < size:
            raise Fault(Kind.CUT, f"it stops after {self.size} bytes, before the end of its data")
        return data

    def reach(self, size: int) -> None:
        """Require that the file is as long as its header says."""
        if self.size < size:
            raise Fault(Kind.CUT, f"it has {self.size} bytes of the {size} that its header counts")

    def expect(self, *signatures: bytes) -> None:
        """Require that the file starts with one of these."""
        if not self.head(max(map(len, signatures))).startswith(signatures):
            raise Fault(Kind.INVALID, "it does not start with the signature of that format")

    def data(self, limit: int) -> bytes:
        """All the bytes, for a parser that cannot take them in parts."""
        if self.size > limit:
            raise Fault(Kind.TOO_LARGE, f"it has {self.size} bytes, and the limit is {limit}")
        return self.head(self.size)

    def text(self, limit: int) -> str:
        """All the text. A byte that is not UTF-8 reads as U+FFFD, and so hides nothing."""
        data = self.data(limit)
        return data.decode(json.detect_encoding(data), "replace")

    @contextmanager
    def open_text(self, encoding: str | None = None) -> Iterator[TextIO]:
        """The same text as a stream, with its line ends as they are."""
        detected = json.detect_encoding(self.head(4))
        text = io.TextIOWrapper(self.stream, encoding or detected, "replace", newline="")
        try:
            yield text
        finally:
            text.detach()

    def lines(self) -> Generator[str, None, None]:
        """Each line of the text. A NUL reads as U+FFFD, since `csv` stops at one in Python 3.10."""
        limit = self.limits.line_characters
        with self.open_text() as text:
            while line := text.readline(limit + 1):
                if len(line) > limit:
                    raise Fault(Kind.TOO_LARGE, f"a line has more than {limit} characters")
                yield line.replace("\0", "\ufffd")

    def passage(self, line: int, column: int) -> str:
        """The text around a place, fit for a message."""
        if not line:
            return ""
        with self.open_text() as text:
            while line > 1 and (piece := text.readline(CHUNK)):
                line -= piece.endswith(("\n", "\r"))
            skip = column - CONTEXT
            while skip > 0 and (piece := text.read(min(skip, CHUNK))):
                skip -= len(piece)
            return shown(text.readline(2 * CONTEXT).strip())
