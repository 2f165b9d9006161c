"""The running figures of a column's cells, in exact arithmetic."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from itertools import filterfalse

from ...read.numbers import MAX_EXPONENT, MAX_NUMBER, Number, number

# Enough digits for any sum of cells to be exact.
EXACT = Context(prec=4 * (MAX_EXPONENT + MAX_NUMBER))
# A float has 53 bits. Below this, the error of a sum stays under half of its last digit.
MAX_EXACT_FLOAT = 2**49
# How programs write that there is no value. Among words, each may also be a word.
NO_VALUE = frozenset(
    ["NA", "N/A", "NULL", "NaN", "na", "n/a", "null", "nan", "Null", "NAN", "#N/A", "<NA>", "None"]
)
BLANK = NO_VALUE | {""}
# How people write it. These may also mean zero or "withheld", so they are never just skipped.
FILLERS = frozenset(
    ["-", "--", "–", "—", "?", ".", "..", "...", "\\N", "N.A.", "n.a.", "missing", "#DIV/0!"]
)
AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
COUNTS = {"count", "distinct"}
TOO_LONG = b"0" * (sys.float_info.dig + 1)
POINT, COMMA = MARKS = 0, 1


class Column:
    """What the cells of a whole column show about how each of them is to be read."""

    def __init__(self, separator: str) -> None:
        self.has_numbers = self.has_words = self.has_commas = False
        self.ruled_out: dict[int, str] = {}  # For a decimal mark, a cell that cannot have it.
        self.places = 0  # The most digits after the point in what `floats` has given.
        self._separator = separator

    def read(self, cell: str) -> Number | None:
        """The number in a cell that is not blank, if any."""
        parsed = number(cell)
        if parsed is None:
            self.has_words = True
            return None
        self.has_numbers = True
        self.has_commas |= "," in cell
        for mark in MARKS:
            if parsed[mark] is None:
                self.ruled_out.setdefault(mark, cell)
        return parsed

    def floats(self, cells: list[str]) -> list[float] | None:
        """The cells as floats, if all are plainly like -12.5 and short enough to lose no digit.

        That is ten times as fast as reading them one by one.
        """
        shapes = ",".join(cells).encode("ascii", "replace").translate(AS_ZEROS)
        if not cells or shapes.translate(None, b"0.-,") or TOO_LONG in shapes.translate(None, b"."):
            return None
        try:
            numbers = list(map(float, cells))
        except ValueError:
            return None
        if b"." in shapes and COMMA not in self.ruled_out:
            self.read(next(cell for cell in cells if "." in cell))
            if COMMA not in self.ruled_out:
                return None
        while b"." + b"0" * (self.places + 1) in shapes:
            self.places += 1
        self.has_numbers = True
        return numbers

    def values(self, parsed: Number) -> set[Decimal]:
        """What a number of this column may be."""
        by_mark = parsed.point, parsed.comma
        values = {value for mark in self.marks if (value := by_mark[mark]) is not None}
        return values or parsed.values

    @property
    def is_numeric(self) -> bool:
        return self.has_numbers and not self.has_words

    @property
    def marks(self) -> list[int]:
        """The decimal marks that the column may have."""
        possible = [mark for mark in MARKS if mark not in self.ruled_out]
        # Those who write 1.234 for a thousand do not separate cells with commas.
        return possible[:1] if self._separator == "," and not self.has_commas else possible


@dataclass
class Reading:
    """The figures of some numbers under one decimal mark. Only a median needs `values`."""

    count: int = 0
    total: Decimal = Decimal(0)
    least: Decimal = Decimal("Infinity")
    most: Decimal = Decimal("-Infinity")
    values: list[float | Decimal] = field(default_factory=list)

    def include(self, other: Reading, *, with_values: bool) -> None:
        self.count += other.count
        self.total = EXACT.add(self.total, other.total)
        if other.least < self.least:
            self.least = other.least
        if other.most > self.most:
            self.most = other.most
        if with_values:
            self.values += other.values

    def middle(self) -> list[Fraction]:
        """The two numbers in the middle, which are the same one if the count is odd."""
        self.values.sort()
        return [Fraction(str(self.values[at // 2])) for at in (self.count - 1, self.count)]

    def figure(self, stat: str) -> Fraction:
        if stat == "median":
            return sum(self.middle()) / Fraction(2)
        if stat == "mean":
            return Fraction(self.total) / self.count
        return Fraction({"sum": self.total, "min": self.least, "max": self.most}[stat])


class Tally:
    """What `stats` need to know of some cells of a column.

    Attributes:
        filled: The number of cells that are neither empty nor in `NO_VALUE`.
        no_value: The cells that are in `NO_VALUE`.
        fillers: The cells that are in `FILLERS`, as long as the column has no words.
        spellings: The different cells with any blanks around them, if `distinct` is asked for.
        units: For each currency sign, "%" or "", a cell that has it, if known.
        word: A cell that is not a number.
        two_ways: A cell whose value depends on the decimal mark.
    """

    def __init__(self, column: Column, stats: Collection[str]) -> None:
        self.column, self._stats = column, stats
        self.filled = 0
        self.no_value: Counter[str] = Counter()
        self.fillers: Counter[str] = Counter()
        self.spellings: set[str] = set()
        self.readings = Reading(), Reading()
        self.units: dict[str, str] = {}
        self.word = self.two_ways = ""

    def add(self, cells: list[str]) -> None:
        if "distinct" in self._stats:
            self.spellings.update(cell for cell in set(cells) if cell.strip() not in BLANK)
        cells = list(map(str.strip, cells))
        self.no_value.update(filter(NO_VALUE.__contains__, cells))
        cells = list(filterfalse(BLANK.__contains__, cells))
        if numbers := self.column.floats(cells):
            self.add_floats(numbers)
        else:
            self.filled += len(cells)
            self._add_any(cells)

    def add_floats(self, numbers: list[float]) -> None:
        """Add what `Column.floats` gave. A small enough sum of floats rounds to the exact one."""
        least, most, places = min(numbers), max(numbers), self.column.places
        if len(numbers) * max(-least, most) * 10**places < MAX_EXACT_FLOAT:
            total = Decimal(f"{math.fsum(numbers):.{places}f}")
        else:
            total = reduce(EXACT.add, map(Decimal, map(repr, numbers)))
        added = Reading(len(numbers), total, Decimal(repr(least)), Decimal(repr(most)))
        if "median" in self._stats:
            added.values += numbers
        for mark in MARKS:
            if mark not in self.column.ruled_out:
                self.readings[mark].include(added, with_values=True)
        self.filled += len(numbers)
        if least or most:
            self.units.setdefault("", "")

    @classmethod
    def union(cls, column: Column, stat: str, tallies: list[Tally]) -> Tally:
        """What the one `stat` needs of all these tallies together."""
        union, marks = cls(column, [stat]), column.marks
        for tally in tallies:
            union.filled += tally.filled
            if stat in COUNTS:
                union.no_value.update(tally.no_value)
                union.fillers.update(tally.fillers)
                union.spellings.update(tally.spellings if stat == "distinct" else ())
                continue
            for mark in marks:
                union.readings[mark].include(tally.readings[mark], with_values=stat == "median")
            union.units.update(tally.units)
            union.word, union.two_ways = union.word or tally.word, union.two_ways or tally.two_ways
        return union

    def _add_any(self, cells: list[str]) -> None:
        only_counting = set(self._stats) <= COUNTS
        values: tuple[list[Decimal], list[Decimal]] = [], []
        for cell, times in Counter(cells).items():
            if only_counting and self.column.has_words:
                return
            if cell in FILLERS:
                self.fillers[cell] += times
            parsed = None if cell in FILLERS else self.column.read(cell)
            if parsed is None:
                self.word = self.word or cell
                continue
            if parsed.point or parsed.comma:  # A zero is the same in any unit.
                self.units.setdefault(parsed.unit, cell)
            if parsed.point is not None:
                values[POINT].extend([parsed.point] * times)
            if parsed.comma is not None:
                values[COMMA].extend([parsed.comma] * times)
            if parsed.point != parsed.comma:
                self.two_ways = self.two_ways or cell
        for reading, numbers in zip(self.readings, values, strict=True):
            if numbers:
                total = reduce(EXACT.add, numbers)
                added = Reading(len(numbers), total, min(numbers), max(numbers), [*numbers])
                reading.include(added, with_values="median" in self._stats)
