"""The running figures of a column's cells, in exact arithmetic."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from itertools import filterfalse

from ...formats.table_cells import MAX_EXPONENT, MAX_NUMBER, Number, number

# Enough digits for any sum of cells to be exact.
EXACT = Context(prec=4 * (MAX_EXPONENT + MAX_NUMBER))
# A float has 53 bits. Below this, the error of a sum stays under half of its last digit.
MAX_EXACT_FLOAT = 2**49
# How programs write that there is no value. Among words, each may also be a word.
NO_VALUE = frozenset(
    ["NA", "N/A", "NULL", "NaN", "na", "n/a", "null", "nan", "Null", "NAN", "#N/A", "<NA>", "None"]
)
BLANK = NO_VALUE | {""}
AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
POINT, COMMA = MARKS = 0, 1


class Column:
    """What the cells of a whole column show about how each of them is to be read."""

    def __init__(self, separator: str) -> None:
        self.has_numbers = self.has_words = self.has_commas = False
        self.ruled_out: dict[int, str] = {}  # For a decimal mark, a cell that cannot have it.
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

    def include(self, other: Reading) -> None:
        self.count += other.count
        self.total = EXACT.add(self.total, other.total)
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        self.values += other.values

    def figure(self, stat: str) -> Fraction:
        if stat == "median":
            self.values.sort()
            middle = self.values[(self.count - 1) // 2], self.values[self.count // 2]
            return sum(Fraction(str(value)) for value in middle) / Fraction(2)
        if stat == "mean":
            return Fraction(self.total) / self.count
        return Fraction({"sum": self.total, "min": self.least, "max": self.most}[stat])


class Tally:
    """What `stats` need to know of some cells of a column.

    Attributes:
        filled: The number of cells that are neither empty nor in `NO_VALUE`.
        no_value: The cells that are in `NO_VALUE`.
        spellings: The different cells, if `distinct` is asked for.
        units: For each currency sign, "%" or "", a cell that has it.
        word: A cell that is not a number.
        two_ways: A cell whose value depends on the decimal mark.
    """

    def __init__(self, column: Column, stats: Collection[str]) -> None:
        self.column, self._stats = column, stats
        self.filled = 0
        self.no_value: Counter[str] = Counter()
        self.spellings: set[str] = set()
        self.readings = Reading(), Reading()
        self.units: dict[str, str] = {}
        self.word = self.two_ways = ""

    def add(self, cells: list[str]) -> None:
        if not self._add_plain(cells):
            cells = list(map(str.strip, cells))
            self.no_value.update(filter(NO_VALUE.__contains__, cells))
            cells = list(filterfalse(BLANK.__contains__, cells))
            if not self._add_plain(cells):
                self._add_any(cells)
        self.filled += len(cells)
        if "distinct" in self._stats:
            self.spellings.update(cells)

    def include(self, other: Tally) -> None:
        self.filled += other.filled
        self.no_value.update(other.no_value)
        if "distinct" in self._stats:
            self.spellings |= other.spellings
        for mine, theirs in zip(self.readings, other.readings, strict=True):
            mine.include(theirs)
        self.units = other.units | self.units
        self.word, self.two_ways = self.word or other.word, self.two_ways or other.two_ways

    def _add_any(self, cells: list[str]) -> None:
        only_counting = set(self._stats) <= {"count", "distinct"}
        values: tuple[list[Decimal], list[Decimal]] = [], []
        for cell, times in Counter(cells).items():
            if only_counting and self.column.has_words:
                return
            parsed = self.column.read(cell)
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
                kept: list[float | Decimal] = [*numbers] if "median" in self._stats else []
                reading.include(Reading(len(numbers), total, min(numbers), max(numbers), kept))

    def _add_plain(self, cells: list[str]) -> bool:
        """Add them at once if all are like -12.5, which is ten times as fast as one by one."""
        shapes = ",".join(cells).encode("ascii", "replace").translate(AS_ZEROS)
        if not cells or shapes.translate(None, b"0.-,"):
            return False
        try:
            numbers = list(map(float, cells))
        except ValueError:
            return False
        places = 0
        while b"." + b"0" * (places + 1) in shapes and places < MAX_NUMBER:
            places += 1
        least, most = min(numbers), max(numbers)
        if len(numbers) * max(-least, most) * 10**places >= MAX_EXACT_FLOAT:
            return False
        if places and COMMA not in self.column.ruled_out:
            self.column.read(next(cell for cell in cells if "." in cell))
            if COMMA not in self.column.ruled_out:
                return False
        total = Decimal(f"{math.fsum(numbers):.{places}f}")
        reading = Reading(len(numbers), total, Decimal(repr(least)), Decimal(repr(most)))
        if "median" in self._stats:
            reading.values += numbers
        for mark in [POINT] if places else MARKS:
            self.readings[mark].include(reading)
        self.column.has_numbers = True
        if least or most:
            self.units.setdefault("", cells[numbers.index(least or most)])
        return True
