"""Ways to look at a large text without copying it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

BOM = b"\xef\xbb\xbf"
WINDOW = 2**16
LINE_ENDS = (b"\n", b"\r")
EDGE = 512  # bytes at either end of a file that hold its first or last line

# Patterns are compiled on first use. One that repeats a group bounds the repeat, because `re`
# keeps a record of every round.
regex = cache(re.compile)


def start_of(data: bytes) -> int:
    return len(BOM) if data.startswith(BOM) else 0


def line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def tail_of(data: bytes) -> bytes:
    """The end of the text, before any blanks."""
    tail = data[-EDGE:].rstrip()
    return tail if len(tail) > EDGE // 2 or len(data) <= EDGE else data.rstrip()[-EDGE:]


def last_line(data: bytes) -> bytes:
    """The last line that is not blank, stripped; of a long one, its end."""
    return tail_of(data).rpartition(b"\n")[2].lstrip()


def windows(data: bytes, start: int, end: int) -> Iterator[bytes]:
    """`data[start:end]` in pieces that end where lines do."""
    while start < end:
        stop = data.find(b"\n", start + WINDOW, end) + 1 or end
        yield data[start:stop]
        start = stop


def unescaped(data: bytes, quotes: bytes = b'"') -> bytes:
    """`data` at the same length, with every quote that a backslash escapes filled in."""
    if b"\\" in data:
        for escaped in b"\\" + quotes:
            data = data.replace(b"\\%c" % escaped, b"__")
    return data
