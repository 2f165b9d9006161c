"""A file's bytes and the figures taken from them. A file too large to hold keeps only its ends."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress

from .text import to_utf8, wide_encoding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Thread

HOLD = 16 * 2**20
EDGE = 2**16
CHUNK = 2**18
WORTH_A_THREAD = 2**20


class Content:
    """`data` is all of it if `whole`, else its start and its end. Each figure is taken once."""

    __slots__ = ("_extent", "_hashing", "_sha256", "breaks", "data", "size", "whole")

    def __init__(self, data: bytes) -> None:
        self.data, self.size, self.whole = data, len(data), True
        self.breaks: int | None = None
        self._sha256: str | None = None
        self._extent: tuple[int, int] | None = None
        self._hashing: Thread | None = None

    @classmethod
    def scan(cls, chunks: Iterable[bytes]) -> Content:
        """Take the figures of a stream in constant memory."""
        digest, size, breaks, head, tail = hashlib.sha256(), 0, 0, b"", b""
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
            breaks += chunk.count(b"\n")
            room = EDGE - len(head)
            head += chunk[:room]
            tail = (tail + chunk[max(room, len(chunk) - EDGE) :])[-EDGE:]
        content = cls(head + tail)
        content.size, content.breaks, content._sha256 = size, breaks, digest.hexdigest()
        content.whole = len(content.data) == size
        return content

    def extended(self, part: bytes) -> Content:
        """This, with `part` appended. One pass hashes both versions."""
        longer, digest = Content(self.data + part), hashlib.sha256(self.data)
        self._sha256 = digest.hexdigest()
        digest.update(part)
        longer._sha256 = digest.hexdigest()
        longer.breaks = self.count_breaks() + part.count(b"\n")
        return longer

    def pieces(self) -> Sequence[bytes | memoryview]:
        if 0 < self.size <= CHUNK:
            return (self.data,)
        view = memoryview(self.data)
        return [view[at : at + CHUNK] for at in range(0, len(view), CHUNK)]

    def count_breaks(self) -> int:
        if self.breaks is None:
            self.breaks = self.data.count(b"\n")
        return self.breaks

    def hash_ahead(self) -> None:
        """hashlib lets go of the GIL, so another core can hash while the gates run."""
        if self.size >= WORTH_A_THREAD:
            from threading import Thread

            thread = Thread(target=self._hash)
            with suppress(RuntimeError):  # No thread to be had, as in an exit handler.
                thread.start()
                self._hashing = thread

    def _hash(self) -> str:
        self._sha256 = hashlib.sha256(self.data).hexdigest()
        return self._sha256

    @property
    def sha256(self) -> str:
        if self._hashing:
            self._hashing.join()
        return self._sha256 or self._hash()

    @property
    def binary(self) -> bool:
        """Not text in any encoding, so that its count of lines is chance."""
        return b"\0" in self.data and not wide_encoding(self.data)

    @property
    def lines(self) -> int:
        """A line ends at \\n, and an unfinished last line counts."""
        return self.count_breaks() + (self.data[-1:] not in b"\n")

    @property
    def extent(self) -> tuple[int, int]:
        """Bytes and lines as UTF-8 would have them, so that leaving UTF-16 is not shrinking."""
        if self._extent is None:
            narrow = to_utf8(self.data) if self.whole else self.data
            counted = self if narrow is self.data else Content(narrow)
            self._extent = counted.size, counted.lines
        return self._extent
