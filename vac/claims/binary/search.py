"""Finds bytes in a large file without scanning all of it for each claim.

One pass notes which byte values each block holds. A search then looks only into the blocks that
hold every value of the pattern's first bytes, which for most patterns is a small part of the file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ..target import File

BLOCK = 2**10
# Each block is noted with this much of the next, for a match that straddles the two.
OVERLAP = 32
VALUES = 256
RUNS = re.compile(b"\0\0*")
# The nearest match is only a hint, so each step towards it looks into no more runs of blocks.
MAX_HINT_RUNS = 2**10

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
        self._columns: dict[int, tuple[int, int]] = {}

    def _column(self, value: int) -> tuple[int, int]:
        """How many blocks hold the value, and a number with a byte for each: 0 if it does."""
        if value not in self._columns:
            column = self._table[value::VALUES]
            self._columns[value] = column.count(0), int.from_bytes(column, "little")
        return self._columns[value]

    def matches(self, pattern: Pattern, start: int = 0, most: int | None = None) -> Iterator[int]:
        """Each offset from `start` at which the pattern matches, overlapping matches too."""
        columns = [
            (*self._column(v), at) for at, v in enumerate(pattern[:OVERLAP]) if v is not None
        ]
        ruled_out = 0
        for _, column, _ in columns:
            ruled_out |= column
        blocks = ruled_out.to_bytes(len(self._table) // VALUES, "little")
        # `re` is quickest when it starts at a rare byte, so what precedes that is a look-behind.
        lead = min(columns, default=(0,))[-1]
        parts = [b"." if value is None else re.escape(bytes([value])) for value in pattern]
        source = b"%b(?<=%b)" % (b"".join(parts[lead:]), b"".join(parts) if lead else b"")
        search, data, reach = re.compile(source, re.DOTALL).search, self._data, len(pattern) - 1
        for run in islice(RUNS.finditer(blocks, start // BLOCK), most):
            first, last = run.span()
            at, end = max(start, first * BLOCK) + lead, last * BLOCK + reach
            while match := search(data, at, end):
                yield match.start() - lead
                at = match.start() + 1

    def first(self, pattern: Pattern, start: int = 0, most: int | None = None) -> int | None:
        return next(self.matches(pattern, start, most), None)

    def agreeing(self, pattern: Pattern, offset: int) -> int:
        """How many of the pattern's first bytes match at `offset`."""
        there = self._data[offset : offset + len(pattern)]
        pairs = enumerate(zip(pattern, there, strict=False))
        return next((at for at, (want, have) in pairs if want not in (None, have)), len(there))

    def nearest(self, pattern: Pattern) -> int | None:
        """Where a long start of an absent pattern matches, or else its second half."""
        half = (len(pattern) + 1) // 2
        best, at = None, self.first(pattern[:half])
        while at is not None:
            longer = pattern[: self.agreeing(pattern, at) + 1]
            best, at = at, self.first(longer, at + 1, MAX_HINT_RUNS)
        if best is None and (at := self.first(pattern[-half:], len(pattern) - half)) is not None:
            return at - (len(pattern) - half)
        return best
