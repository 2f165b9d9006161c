"""Finds bytes in a large file without scanning all of it for each claim.

One pass notes which byte values each block holds. A search then looks only into the blocks that
hold every value of the pattern's first bytes, which for most patterns is a few in a hundred.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..target import File

BLOCK = 2**10
# Each block is noted with this much of the next, for a match that straddles the two.
OVERLAP = 32
VALUES = 256
RUNS = re.compile(b"\0\0*")

Pattern = Sequence[int | None]  # None matches any byte.


class Sieve:
    def __init__(self, file: File) -> None:
        self._data = file.data
        view, zeros = memoryview(self._data), memoryview(bytes(BLOCK + OVERLAP))
        # maketrans is the quickest way to a table that has 0 at each value present in a block.
        self._table = bytearray()
        for start in range(0, len(view), BLOCK):
            block = view[start : start + BLOCK + OVERLAP]
            self._table += bytes.maketrans(block, zeros[: len(block)])
        self._lacking: dict[int, int] = {}

    def _blocks(self, pattern: Pattern) -> bytes:
        """A byte for each block, 0 where a match may start."""
        ruled_out = 0
        for value in filter(None, set(pattern[:OVERLAP])):
            if value not in self._lacking:
                self._lacking[value] = int.from_bytes(self._table[value::VALUES], "little")
            ruled_out |= self._lacking[value]
        return ruled_out.to_bytes(len(self._table) // VALUES, "little")

    def matches(self, pattern: Pattern, start: int = 0) -> Iterator[int]:
        """Each offset from `start` at which the pattern matches, overlapping matches too."""
        # `re` is quick only if what it looks for begins with a fixed byte.
        lead = next((at for at, value in enumerate(pattern) if value is not None), 0)
        search = re.compile(
            b"".join(b"." if v is None else re.escape(bytes([v])) for v in pattern[lead:]), re.S
        ).search
        for run in RUNS.finditer(self._blocks(pattern), start // BLOCK):
            at, end = max(start, run.start() * BLOCK) + lead, run.end() * BLOCK + len(pattern) - 1
            while match := search(self._data, at, end):
                yield match.start() - lead
                at = match.start() + 1

    def first(self, pattern: Pattern, start: int = 0) -> int | None:
        return next(self.matches(pattern, start), None)

    def agreeing(self, pattern: Pattern, offset: int) -> int:
        """How many of the pattern's first bytes match at `offset`."""
        there = self._data[offset : offset + len(pattern)]
        pairs = enumerate(zip(pattern, there, strict=False))
        return next((at for at, (want, have) in pairs if want not in (None, have)), len(there))

    def nearest(self, pattern: Pattern) -> int | None:
        """Where the longest start of an absent pattern matches, or else its second half."""
        half = (len(pattern) + 1) // 2
        best, at = None, self.first(pattern[:half])
        while at is not None:
            best, at = at, self.first(pattern[: self.agreeing(pattern, at) + 1], at + 1)
        if best is None and (at := self.first(pattern[-half:], len(pattern) - half)) is not None:
            return at - (len(pattern) - half)
        return best
