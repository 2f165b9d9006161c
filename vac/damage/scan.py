"""Ways to look at a large text without copying it or holding its lines."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

WINDOW = 2**16
EDGE = 512  # The bytes at either end of a file that hold its first or last line.
STRETCH = 32  # Cues that are closer than this are found together.

# Patterns are compiled on first use. One that repeats a group bounds the repeat, because `re`
# keeps a record of every round.
regex = cache(re.compile)


def line_at(data: bytes, position: int) -> int:
    """The number of the line that holds `position`."""
    return data.count(b"\n", 0, position) + 1


def line_around(data: bytes, position: int) -> tuple[int, int]:
    """Where the line that holds `position` starts and ends, at most `EDGE` bytes either way."""
    earliest, latest = max(0, position - EDGE), min(len(data), position + EDGE)
    end = data.find(b"\n", position, latest)
    return data.rfind(b"\n", earliest, position) + 1 or earliest, latest if end < 0 else end


def lines_of(data: bytes) -> Iterator[bytes]:
    """The lines that are not blank, stripped."""
    return filter(None, map(bytes.strip, io.BytesIO(data)))


def end_of(data: bytes) -> int:
    """Where the text ends, before any blanks and NULs."""
    end = len(data)
    while end and not (kept := data[max(0, end - EDGE) : end].rstrip(b" \t\n\r\f\v\0")):
        end = max(0, end - EDGE)
    return end and max(0, end - EDGE) + len(kept)


def tail_of(data: bytes) -> bytes:
    """The last `EDGE` bytes of the text."""
    end = end_of(data)
    return data[max(0, end - EDGE) : end]


def first_line(data: bytes) -> bytes:
    """The first line that is not blank, stripped. Of a long one, its start."""
    return data[:EDGE].lstrip().partition(b"\n")[0].rstrip()


def last_line(data: bytes) -> bytes:
    """The last line that is not blank, stripped. Of a long one, its end."""
    return tail_of(data).rpartition(b"\n")[2].lstrip()


def windows(data: bytes, separator: bytes = b"\n") -> Iterator[tuple[int, bytes]]:
    """The text in pieces that end behind a separator, each with its position."""
    start = 0
    while start < len(data):
        stop = data.find(separator, start + WINDOW) + 1 or len(data)
        yield start, data[start:stop]
        start = stop


def has_any(data: bytes, cues: Iterable[bytes]) -> bool:
    """Whether one of `cues` is in the text. That is many times as fast as a search by pattern."""
    for cue in cues:  # noqa: SIM110 (this is called a dozen times for each write)
        if cue[0] in data and cue[-1] in data and cue in data:
            return True
    return False


def has_any_lowered(data: bytes, cues: Iterable[bytes]) -> bool:
    """The same in any letter case, for cues in lower case."""
    return any(has_any(window.lower(), cues) for _, window in windows(data))


def lines_with(data: bytes, cues: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """The starts and ends of runs of lines, in order, that hold each cue in any letter case."""
    for offset, window in windows(data):
        text, done = window.lower(), 0
        if not has_any(text, cues):
            continue
        for start, end in sorted(run for cue in cues for run in _runs_with(text, cue)):
            if end > done:
                yield offset + max(start, done), offset + end
                done = end


def _runs_with(text: bytes, cue: bytes) -> Iterator[tuple[int, int]]:
    position = text.find(cue) if cue[0] in text else -1
    while position >= 0:
        end = text.find(b"\n", position + STRETCH) + 1 or len(text)
        yield text.rfind(b"\n", 0, position) + 1, end
        position = text.find(cue, end)
