"""One version of a file: its bytes, and the figures that are taken from them, each at most once."""

from __future__ import annotations

import codecs
import hashlib
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import BinaryIO, NamedTuple

from ..disk.file import stamp
from ..errors import plural
from .files import sha256_of
from .text import to_utf8, wide_encoding

CHUNK, EDGE = 2**18, 2**16
# Unicode's categories for controls, blanks and marks, and the letters that look like blanks.
INVISIBLE, BLANK_GLYPHS = ("C", "Z", "Mn", "Me"), "\u115f\u1160\u2800\u3164\uffa0"


class Size(NamedTuple):
    """How large a file, or a part of one, is."""

    bytes: int = 0
    lines: int = 0

    def __str__(self) -> str:
        return f"{plural(self.lines, 'line')} and " * bool(self.lines) + plural(self.bytes, "byte")

    def is_under_half_of(self, old: Size, *, is_text: bool = True, least_lines: int = 4) -> bool:
        """Whether it has under half of the bytes of `old` or, as text, of its lines.

        A file with fewer than `least_lines` and under 1 KiB may shrink freely.
        """
        has_lines = old.lines >= least_lines
        if (has_lines or old.bytes >= 1024) and 2 * self.bytes < old.bytes:
            return True
        return has_lines and is_text and 2 * self.lines < old.lines


class Version:
    """The bytes of a file at one time. It is false if there are none, as when there is no file.

    Attributes:
        data: All of them if `whole`. Otherwise the first and the last 64 KiB, joined, or nothing.
        source: If they are not all in `data`, what opens them. None if they can no longer be had.
    """

    def __init__(self, data: bytes) -> None:
        self.data, self.size, self.whole = data, len(data), True
        self.source: Callable[[], BinaryIO] | None = None

    def __bool__(self) -> bool:
        return self.size > 0

    @classmethod
    def read(cls, source: Callable[[], BinaryIO], size: int, hold: float) -> Version:
        """Read the `size` bytes that `source` opens. Of over `hold`, only the ends are held."""
        with source() as file:
            if size <= max(hold, 2 * EDGE):
                return cls(file.read(size))
            version, digest = cls(file.read(EDGE)), hashlib.sha256()
            file.seek(size - EDGE)
            version.data += file.read(EDGE)
        version.size, version.whole, version.source, version.line_ends = size, False, source, 0
        for piece in version.pieces():
            digest.update(piece)
            version.line_ends += piece.count(b"\n")
        version.sha256 = digest.hexdigest()
        return version

    def or_equal(self, known: Version) -> Version:
        """Return `known` if it is held and has the same bytes, since it has its figures already."""
        is_held = vars(known).get("whole")  # Asking a ledger's version would fetch it.
        return known if self.whole and is_held and known.data == self.data else self

    def outline(self, *, with_gist: bool = False) -> Version:
        """Return a copy that has its figures and neither holds nor needs its bytes."""
        self.sha256, self.extent, self.lines, with_gist and self.gist  # noqa: B018 (they are cached)
        outline = copy(self)
        outline.data = outline.utf8 = self.data if self.source else b""
        outline.whole, outline.source = False, None
        return outline

    def open(self) -> BinaryIO:
        """Return a stream of all the bytes, or raise `FileNotFoundError`."""
        if self.whole:
            return io.BytesIO(self.data)
        if self.source is None:
            raise FileNotFoundError("this version was too large to keep")
        return self.source()

    def pieces(self) -> Iterator[bytes]:
        """Yield all the bytes, and no more even if the file has grown."""
        with self.open() as file:
            for start in range(0, self.size, CHUNK):
                yield file.read(min(CHUNK, self.size - start))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def line_ends(self) -> int:
        return self.data.count(b"\n")

    @cached_property
    def lines(self) -> int:
        """The number of lines. An unfinished last one counts, and a binary file has none."""
        return 0 if self.is_binary else self.line_ends + (self.data[-1:] not in b"\n")

    @cached_property
    def utf8(self) -> bytes:
        """`data`, converted if it is UTF-16 or UTF-32, as Windows PowerShell writes text."""
        return to_utf8(self.data)

    @cached_property
    def extent(self) -> Size:
        """The size as UTF-8, so that a change of encoding is not taken for shrinking."""
        counted = Version(self.utf8) if self.whole and self.is_wide else self
        return Size(counted.size, counted.lines)

    @property
    def can_open(self) -> bool:
        """Whether all of its bytes can still be had."""
        return bool(self.whole or self.source)

    @property
    def is_wide(self) -> bool:
        """Whether it is UTF-16 or UTF-32."""
        return self.utf8 is not self.data

    @property
    def is_binary(self) -> bool:
        """Whether it is text in no encoding."""
        return 0 in self.utf8 and not self.is_text

    @cached_property
    def is_text(self) -> bool:
        """Whether it is Unicode text. A stray NUL, or a cut in the last character, is allowed."""
        head, sample = self.data[:512], self.data if self.whole else self.data[:EDGE]
        if self.is_wide or 8 * head.count(0) > len(head):
            return self.is_wide
        try:
            return sample.isascii() or codecs.utf_8_decode(sample)[1] > 0
        except UnicodeDecodeError:
            return False

    def shows_something(self) -> bool:
        """Whether it has a visible character or, if it is no text, a byte that is not NUL."""
        if re.search(rb"[!-~]", self.utf8):
            return True
        if not self.is_text:
            return any(piece.strip(b"\0") for piece in self.pieces())
        texts = codecs.iterdecode(self.pieces(), wide_encoding(self.data) or "utf-8", "ignore")
        letters = (each for text in texts for each in set(text) if each not in BLANK_GLYPHS)
        return any(not unicodedata.category(each).startswith(INVISIBLE) for each in letters)

    def is_at(self, path: str) -> bool:
        """Whether the file at `path` has these bytes. An empty file is not `NOTHING`."""
        has_the_size = self is not NOTHING and stamp(path)[:1] == (self.size,)
        return has_the_size and sha256_of(path) == self.sha256

    def starts_with(self, other: Version) -> bool:
        """Whether this is `other` with more after it."""
        if not (0 < other.size < self.size and self.data.startswith(other.data[:EDGE])):
            return False
        return Version.read(self.open, other.size, hold=0).sha256 == other.sha256

    def after(self, start: Version) -> Version:
        """Return what follows `start` in this version or, if that is not held, the end of it."""
        return Version((self.data if self.whole else self.data[-EDGE:])[start.size - self.size :])

    def says_the_same(self, other: Version) -> bool:
        """Whether the two differ at most in line ends, a BOM, and blanks at either end."""
        if self.sha256 == other.sha256 or self.is_binary or other.is_binary:
            return self.sha256 == other.sha256
        if self.whole and other.whole:
            return self._plain() == other._plain()
        return self.gist == other.gist

    @cached_property
    def gist(self) -> bytes:
        """A hash that ignores all blanks, for comparing files that are too large to hold."""
        digest = hashlib.sha256()
        for piece in self.pieces() if self.can_open else ():
            digest.update(piece.removeprefix(codecs.BOM_UTF8).translate(None, b" \t\r\n"))
        return digest.digest()

    def _plain(self) -> list[bytes]:
        return self.utf8.removeprefix(codecs.BOM_UTF8).strip().splitlines()


NOTHING = Version(b"")
