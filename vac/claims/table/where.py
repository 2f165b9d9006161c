"""The conditions of `where`. A cell meets one, fails it, or (None) may be read either way."""

from __future__ import annotations

import math
import operator
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from ...formats.table_cells import Number, dates, folded, number
from .. import undecoded
from ..claim import quoted
from ..finding import Undecided
from .sheet import Sheet
from .tally import BLANK, NO_VALUE, Column

MAX_REMEMBERED = 2**14
OPERATORS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
COMPARISON = re.compile(rf"({'|'.join(OPERATORS)})\s*([^,]+)")
LIKE_A_COMPARISON = re.compile("[<>=≤≥≠]|!=")
PLAIN = re.compile(r"-?\d{1,15}(\.\d\d?)?")
TRUTHS = ("true", "false")


class Cell:
    """A text, and what it may mean."""

    def __init__(self, raw: str) -> None:
        self.raw = raw.strip()
        self.text = unicodedata.normalize("NFC", self.raw)
        self.folded = folded(self.text)
        self.number: Number | None = number(self.text)
        self.numbers = set() if self.number is None else self.number.values
        self.days = set() if self.number else dates(self.text)
        self.digits = [int(digits[:20]) for digits in re.findall(r"\d+", self.text)]


@dataclass(frozen=True)
class Condition:
    """What one cell must be: `text` as a `kind` of value, or as `operator` compares it."""

    text: str
    kind: type = str
    operator: str = ""
    limit: Decimal | None = None

    @classmethod
    def of(cls, wanted: object) -> Condition:
        if wanted is None or isinstance(wanted, bool):
            return cls("") if wanted is None else cls(str(wanted), bool)
        if isinstance(wanted, int) or (isinstance(wanted, float) and math.isfinite(wanted)):
            return cls(str(wanted), Decimal, limit=Decimal(str(wanted)))
        if not isinstance(wanted, str):
            raise Undecided('where must map columns to single values, as {"region": "north"}')
        comparison = COMPARISON.fullmatch(wanted.strip())
        limit = number(comparison[2]) if comparison else None
        if comparison and limit:
            return cls(wanted.strip(), str, comparison[1], limit.point)
        return cls(wanted.strip())

    @cached_property
    def cell(self) -> Cell:
        return Cell(self.text)


def conditions(where: object) -> list[tuple[str, Condition]]:
    """Each column's name with a condition. A list gives several comparisons, as for a range."""
    if not isinstance(where, Mapping) or not all(isinstance(name, str) for name in where):
        raise Undecided('where must map columns to single values, as {"region": "north"}')
    found = []
    for name, wanted in where.items():
        several = isinstance(wanted, list | tuple)
        each = list(map(Condition.of, wanted if several else [wanted]))
        if not each or (several and not all(condition.operator for condition in each)):
            raise Undecided('a list in where must hold comparisons, as [">2", "<=5"]')
        found += [(name, condition) for condition in each]
    return found


class Sorter(dict[str, str]):
    """Maps each cell of a column to a sample: the first cell that all its conditions treat alike.

    Rows are grouped by their samples, so that a condition is tried on a few cells, and only once
    the whole column has shown how it is to be read.
    """

    def __init__(self, sheet: Sheet, conditions: Iterable[Condition]) -> None:
        self._sheet, self._column = sheet, Column(sheet.separator)
        self._samples: dict[Hashable, str] = {}
        self._answers: dict[Condition, dict[str, bool | None]] = {}
        conditions = set(conditions)
        cells = [condition.cell for condition in conditions]
        limits = {each.limit for each in conditions if each.limit is not None}
        self._limits = sorted(limits.union(*(cell.numbers for cell in cells)))
        self._floats = [*map(float, self._limits), math.inf]
        self._days = {day for cell in cells for day in cell.days}
        self._named = {cell.folded for cell in cells} | {*TRUTHS, *map(folded, BLANK)}
        self._outlines = {undecoded.outline(cell.text).lower() for cell in cells}
        self._only_words = not (self._limits or self._days or any(not c.text for c in cells))

    def __missing__(self, raw: str) -> str:
        key = self._key(raw)
        if key not in self._samples:
            self._samples[key] = raw
            if raw.strip() not in BLANK:
                self._column.read(raw.strip())
        sample = self._samples[key]
        if len(self) < MAX_REMEMBERED:
            self[raw] = sample
        return sample

    def _key(self, raw: str) -> Hashable:
        """Equal for two cells only if no condition can tell them apart."""
        if self._limits and (plain := PLAIN.fullmatch(raw)):  # Ids and amounts are many.
            value = float(raw)
            at = bisect_left(self._floats, value)
            return raw if self._floats[at] == value else (at, not plain[1])
        if folded(raw) in self._named:
            return raw
        if not raw.isascii() and self._sheet.has_unknown_bytes:
            outlines = {outline.lower() for outline in undecoded.outlines(raw)}
            if not outlines.isdisjoint(self._outlines):
                return frozenset(outlines)
        if self._only_words:
            return None
        cell = Cell(raw)
        if cell.days & self._days:
            return raw
        if cell.number is None:
            return "words", bool(cell.days), bool(cell.digits)
        return "number", self._rank(cell.number.point), self._rank(cell.number.comma), "," in raw

    def _rank(self, value: Decimal | None) -> int | None:
        """Where it lies among the limits: even between two, and odd on one."""
        if value is None:
            return None
        return bisect_left(self._limits, value) + bisect_right(self._limits, value)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """The samples, once the column has been read."""
        return {raw: Cell(raw) for raw in self._samples.values()}

    def answers(self, condition: Condition) -> dict[str, bool | None]:
        """The samples that meet the condition, or may."""
        if condition not in self._answers:
            wanted = condition.cell.text
            literal = any(cell.text == wanted for cell in self.cells.values())
            if not literal and condition.limit is None and LIKE_A_COMPARISON.match(wanted):
                operators = ", ".join(OPERATORS)
                raise Undecided(f"where takes {operators} before a number, not {quoted(wanted)}")
            test = self._number if condition.limit is not None else self._text
            answers = {raw: test(condition, cell, literal) for raw, cell in self.cells.items()}
            self._answers[condition] = {k: v for k, v in answers.items() if v is not False}
        return self._answers[condition]

    def _number(self, condition: Condition, cell: Cell, literal: bool) -> bool | None:
        """`literal` says that some cell is spelt like the condition, as an age band ">60" is."""
        assert condition.limit is not None
        if cell.number is None:
            if condition.operator and literal:
                return cell.text == condition.cell.text
            if cell.text in BLANK:
                # SQL leaves such a row out of "not 3", and pandas counts it.
                return None if condition.operator == "!=" else False
            return None if condition.operator or cell.digits else False
        compare = OPERATORS.get(condition.operator, operator.eq)
        values = [cell.number.point, cell.number.comma]
        if len(cell.numbers) > 1 and len(marks := self._column.marks) == 1:
            values = [values[marks[0]]]
        answers = {compare(value, condition.limit) for value in values if value is not None}
        if answers == {False}:
            return False
        return True if answers == {True} and not (condition.operator and literal) else None

    def _text(self, condition: Condition, cell: Cell, literal: bool) -> bool | None:
        wanted = condition.cell
        if cell.text == wanted.text:
            return True
        if condition.kind is bool:
            is_known = cell.folded in TRUTHS or cell.text in BLANK
            return cell.folded == wanted.folded if is_known else None
        if not wanted.text and cell.text in NO_VALUE:
            return self._column.is_numeric or None
        if cell.folded == wanted.folded or not cell.numbers.isdisjoint(wanted.numbers):
            return None
        if not cell.text.isascii() and self._sheet.has_unknown_bytes:
            return None if undecoded.may_be(cell.raw, wanted.text) else False
        return _same_day(wanted, cell, literal) if wanted.days else False


def _same_day(wanted: Cell, cell: Cell, literal: bool) -> bool | None:
    if not cell.days:
        # Such as a day that a spreadsheet saved as a serial number.
        return None if cell.digits else False
    if cell.days.isdisjoint(wanted.days):
        return False
    if len(cell.days | wanted.days) == 1:
        return True
    # Whichever comes first in this column, day or month, 1/2/2026 is not its 2/1/2026.
    swapped = len(cell.days) == len(wanted.days) and cell.digits != wanted.digits
    return False if literal and swapped else None
