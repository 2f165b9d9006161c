"""A file's bytes, and the figures that are taken from them, each at most once."""

from __future__ import annotations

import codecs
import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import BinaryIO, NamedTuple

from .text import to_utf8

CHUNK = 2**18
EDGE = 2**16
BLANKS = b" \t\r\n"

Opener = Callable[[], BinaryIO]


class Size(NamedTuple):
    """How large a file, or a part of one, is."""

    bytes: int
    lines: int


NOTHING = Size(0, 0)


class Content:
    """The bytes of one version of a file, in `data`. With `from_str`, they are surely UTF-8."""

    whole = True  # `data` is all of it.
    from_str = False

    def __init__(self, data: bytes, *, from_str: bool = False) -> None:
        self.data, self.size, self.from_str = data, len(data), from_str

    def open(self) -> BinaryIO:
        """Return a stream of all the bytes."""
        return io.BytesIO(self.data)

    def pieces(self) -> Iterable[bytes | memoryview]:
        """Return all the bytes, in pieces that can be gone through more than once."""
        view = memoryview(self.data)
        return [view[at : at + CHUNK] for at in range(0, self.size, CHUNK)]

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def line_ends(self) -> int:
        return self.data.count(b"\n")

    @property
    def lines(self) -> int:
        """The number of lines. An unfinished last line counts."""
        unfinished = self.size > 0 and not self.data.endswith(b"\n")
        return self.line_ends + unfinished

    @cached_property
    def utf8(self) -> bytes:
        """`data`, converted if it is UTF-16 or UTF-32, as Windows PowerShell writes text."""
        return to_utf8(self.data)

    @cached_property
    def extent(self) -> Size:
        """The size as UTF-8, so that a change of encoding is not taken for shrinking."""
        counted = Content(self.utf8) if self.whole and self.is_wide else self
        return Size(counted.size, counted.lines)

    @property
    def is_wide(self) -> bool:
        """Whether it is UTF-16 or UTF-32."""
        return self.utf8 is not self.data

    @property
    def is_binary(self) -> bool:
        """Whether it is text in no encoding, so that its number of lines is chance."""
        return b"\0" in self.utf8 and not self.is_text

    @cached_property
    def is_text(self) -> bool:
        """Whether it is Unicode text. A stray NUL, or a cut in the last character, is allowed."""
        if self.is_wide:
            return True
        head = self.data[:512]
        if 8 * head.count(0) > len(head):
            return False
        sample = self.data if self.whole else self.data[:EDGE]
        try:
            return self.from_str or sample.isascii() or codecs.utf_8_decode(sample)[1] > 0
        except UnicodeDecodeError:
            return False

    def starts_with(self, other: Content) -> bool:
        """Whether this is `other` with more after it."""
        if not (0 < other.size < self.size and self.data.startswith(other.data[:EDGE])):
            return False
        if self.whole and other.whole:
            return self.data.startswith(other.data)
        digest, left = hashlib.sha256(), other.size
        for piece in self.pieces():
            digest.update(piece[:left])
            left -= len(piece)
            if left <= 0:
                break
        return digest.hexdigest() == other.sha256

    def says_the_same(self, other: Content) -> bool:
        """Whether the two differ at most in line ends, a BOM, and blanks at either end."""
        if self.is_binary or other.is_binary:
            return self.sha256 == other.sha256
        if self.whole and other.whole:
            return _plain(self.utf8) == _plain(other.utf8)
        return self.gist == other.gist

    @cached_property
    def gist(self) -> str:
        """A hash that ignores all blanks, for comparing files that are too large to hold."""
        digest = hashlib.sha256()
        for number, piece in enumerate(map(bytes, self.pieces())):
            text = piece.removeprefix(codecs.BOM_UTF8) if number == 0 else piece
            digest.update(text.translate(None, BLANKS))
        return digest.hexdigest()


class LargeContent(Content):
    """A file that is too large to hold. `data` is its first and its last 64 KiB, joined.

    `source` opens the file. It is None once the file may have changed, if no copy was kept.
    """

    def __init__(self, source: Opener, size: int) -> None:
        self.source: Opener | None = source
        self.size, self.whole = size, False
        digest, size, line_ends, head, tail = hashlib.sha256(), 0, 0, b"", b""
        for chunk in self:
            digest.update(chunk)
            size += len(chunk)
            line_ends += chunk.count(b"\n")
            room = EDGE - len(head)
            head += chunk[:room]
            tail = (tail + chunk[max(room, len(chunk) - EDGE) :])[-EDGE:]
        self.data, self.size = head + tail, size
        self.sha256, self.line_ends = digest.hexdigest(), line_ends
        self.whole = len(self.data) == size

    def __iter__(self) -> Iterator[bytes]:
        left = self.size
        with self.open() as file:
            while left and (chunk := file.read(min(left, CHUNK))):
                left -= len(chunk)
                yield chunk

    def open(self) -> BinaryIO:
        if self.whole:
            return super().open()
        if self.source is None:
            raise FileNotFoundError("only the start and the end of this version were kept")
        return self.source()

    def pieces(self) -> Iterable[bytes | memoryview]:
        return self

    def detach(self) -> None:
        """Take the last figure that needs the file, which may change from now on."""
        if not self.is_binary:
            self.gist  # noqa: B018 (it is cached)
        self.source = None


def opened(content: Content | None) -> AbstractContextManager[BinaryIO | None]:
    """Open an earlier version. It opens as None if there is none, or it was not kept."""
    try:
        return content.open() if content else nullcontext()
    except FileNotFoundError:
        return nullcontext()


def _plain(text: bytes) -> bytes:
    text = text.removeprefix(codecs.BOM_UTF8).strip()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
