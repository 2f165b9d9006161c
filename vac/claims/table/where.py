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
from itertools import compress, count, repeat

from ...read.numbers import Number, dates, folded, number
from .. import undecoded
from ..claim import quoted
from ..finding import Undecided
from .sheet import Sheet
from .tally import BLANK, COMMA, NO_VALUE, Column

MANY, MAX_REMEMBERED = 2**10, 2**17
OPERATORS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
COMPARISON = re.compile(rf"({'|'.join(OPERATORS)})\s*([^,]+)")
LIKE_A_COMPARISON = re.compile("[<>=≤≥≠]|!=")
LIKE_A_PATTERN = re.compile(r"[*|=]|&&| or ", re.IGNORECASE)
DAY_AND_TIME = re.compile(r"\d[\d\s:./+TZ-]*(?:[AP]M|UTC)?", re.IGNORECASE)
USAGE = 'where must map columns to single values, as {"region": "north", "size": ">2"}'
TRUTHS = ("true", "false")

# The samples that meet a condition (True), or may (None).
Answers = dict[str, bool | None]


class Cell:
    """A text, and what it may mean."""

    def __init__(self, raw: str) -> None:
        self.raw = raw.strip()
        self.text = unicodedata.normalize("NFC", self.raw)
        self.folded = _loosely(self.text)
        self.number: Number | None = number(self.text)
        self.numbers = set() if self.number is None else self.number.values
        self.days = set() if self.number else dates(self.text)
        self.digits = [int(digits[:20]) for digits in re.findall(r"\d+", self.text)]

    @property
    def form(self) -> str:
        """The same for two cells that could be values of one column."""
        if self.number:
            return "percentage" if self.number.unit == "%" else "number"
        if self.days:
            return "day"
        if self.folded in TRUTHS:
            return "truth"
        return re.sub(r"\d+", "0", self.text) if DAY_AND_TIME.fullmatch(self.text) else "words"


def _loosely(text: str) -> str:
    """The same for spellings that differ in accents or quotation marks too."""
    text = folded(text).strip("'\"")
    if text.isascii():
        return text
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


@dataclass(frozen=True)
class Condition:
    """What one cell must be.

    Attributes:
        text: The value, as the claim spells it.
        limit: The number that the cell must equal, or that `operator` compares it with.
        is_truth: The claim gave true or false, and not a string.
        spelt: The number after `operator`, with its unit and its other reading.
    """

    text: str
    limit: Decimal | None = None
    operator: str = ""
    is_truth: bool = False
    spelt: Number | None = None

    @classmethod
    def of(cls, wanted: object) -> Condition:
        if wanted is None:
            return cls("")
        if isinstance(wanted, bool):
            return cls(str(wanted), is_truth=True)
        if isinstance(wanted, int) or (isinstance(wanted, float) and math.isfinite(wanted)):
            return cls(str(wanted), Decimal(str(wanted)))
        if not isinstance(wanted, str):
            raise Undecided(USAGE)
        comparison = COMPARISON.fullmatch(wanted.strip())
        limit = number(comparison[2]) if comparison else None
        if comparison and limit:
            return cls(wanted.strip(), limit.point, comparison[1], spelt=limit)
        return cls(wanted.strip())

    @cached_property
    def cell(self) -> Cell:
        return Cell(self.text)


def conditions(where: object) -> list[tuple[str, Condition]]:
    """Each column's name with a condition. A list gives several comparisons, as for a range."""
    if not isinstance(where, Mapping) or not all(isinstance(name, str) for name in where):
        raise Undecided(USAGE)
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
        self._answers: dict[Condition, Answers] = {}
        conditions = set(conditions)
        cells = [condition.cell for condition in conditions]
        limits = {each.limit for each in conditions if each.limit is not None}
        self._limits = sorted(limits.union(*(cell.numbers for cell in cells)))
        # A float is on a limit if an odd number of these are below or on it.
        floats = sorted(set(map(float, self._limits)))
        self._edges = [edge for at in floats for edge in (at, math.nextafter(at, math.inf))]
        self._between: dict[int, str] = {}
        self._days = {day for cell in cells for day in cell.days}
        self._named = {cell.folded for cell in cells} | {*TRUTHS, *map(folded, BLANK)}
        self._outlines = {undecoded.outline(cell.text).lower() for cell in cells}
        self._only_words = not (self._limits or self._days or any(not c.text for c in cells))

    def sort(self, cells: list[str]) -> list[str]:
        """The sample of each cell. Ids and amounts are too many to remember, so they are ranked."""
        many_numbers = bool(self._limits) and len(self) >= MANY
        numbers = self._column.floats(cells) if many_numbers else None
        if numbers is None:
            return list(map(self.__getitem__, cells))
        ranks = list(map(bisect_right, repeat(self._edges), numbers))
        samples = list(map(self._between.get, ranks, repeat("")))
        for at in compress(count(), map(operator.not_, samples)) if "" in samples else ():
            samples[at] = self[cells[at]]
            if ranks[at] % 2 == 0:
                self._between[ranks[at]] = samples[at]
        return samples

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
        if _loosely(raw) in self._named:
            return raw
        if not raw.isascii() and self._sheet.has_unknown_bytes:
            outlines = {outline.lower() for outline in undecoded.outlines(raw)}
            if not outlines.isdisjoint(self._outlines):
                return frozenset(outlines)
        if self._only_words:
            return None
        if parsed := number(raw.strip()):
            ranks = self._rank(parsed.point), self._rank(parsed.comma)
            return "number", ranks, "," in raw, parsed.unit
        cell = Cell(raw)
        return raw if cell.days & self._days else ("words", bool(cell.days), bool(cell.digits))

    def _rank(self, value: Decimal | None) -> int | None:
        """Where it lies among the limits: even between two, and odd on one."""
        if value is None:
            return None
        return bisect_left(self._limits, value) + bisect_right(self._limits, value)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """The samples, once the column has been read."""
        return {raw: Cell(raw) for raw in self._samples.values()}

    @cached_property
    def _values(self) -> dict[str, Decimal]:
        """The samples that are one number, however the column may be read."""
        possible = {raw: self._column.values(c.number) for raw, c in self.cells.items() if c.number}
        return {raw: values.pop() for raw, values in possible.items() if len(values) == 1}

    @cached_property
    def _texts(self) -> set[str]:
        return {cell.text for cell in self.cells.values()}

    def answers(self, condition: Condition) -> Answers:
        if condition not in self._answers:
            limit = condition.limit
            found = self._by_text(condition) if limit is None else self._by_number(condition, limit)
            self._answers[condition] = found
        return self._answers[condition]

    def _by_text(self, condition: Condition) -> Answers:
        wanted = condition.cell.text
        if wanted not in self._texts and LIKE_A_COMPARISON.match(wanted):
            operators = ", ".join(OPERATORS)
            raise Undecided(f"where takes {operators} before a number, not {quoted(wanted)}")
        answers = {raw: self._is_text(condition, cell) for raw, cell in self.cells.items()}
        answers = {raw: answer for raw, answer in answers.items() if answer is not False}
        if wanted and not answers:
            self._doubt_absence(condition.cell)
        return answers

    def _doubt_absence(self, wanted: Cell) -> None:
        """A range, a month or a pattern equals no cell, but was not meant to choose no row."""
        filled = [cell for cell in self.cells.values() if cell.text not in BLANK]
        forms = {cell.form for cell in filled}
        if LIKE_A_PATTERN.search(wanted.text):
            cause = "where takes one whole value, and no pattern or list"
        elif forms and forms.isdisjoint(["words", wanted.form]):
            cause = f"where takes one whole value, and the cells are like {quoted(filled[0].raw)}"
        else:
            return
        raise Undecided(f"no cell is {quoted(wanted.text)}; {cause}")

    def _doubt_limit(self, condition: Condition) -> None:
        """The limit must be written as the column is: ">10%" says nothing sure of 0.12."""
        limit, said = condition.spelt, quoted(condition.text)
        if limit is None:
            return
        if self._column.marks == [COMMA] and limit.comma not in (None, limit.point):
            raise Undecided(f"the column has decimal commas, so {said} can be read in two ways")
        fitting = ["%"] if limit.unit == "%" else ["", limit.unit]
        for cell in self.cells.values() if limit.unit else ():
            if cell.number and any(cell.number.values) and cell.number.unit not in fitting:
                raise Undecided(f"{said} has another unit than the cell {quoted(cell.raw)}")

    def _by_number(self, condition: Condition, limit: Decimal) -> Answers:
        # If a cell is spelt like the condition, as an age band ">60" is, 70 is in doubt.
        is_band = bool(condition.operator) and condition.cell.text in self._texts
        self._doubt_limit(condition)
        compare = OPERATORS.get(condition.operator, operator.eq)
        meeting = compress(self._values, map(compare, self._values.values(), repeat(limit)))
        answers: Answers = dict.fromkeys(meeting, None if is_band else True)
        for raw in self._others:
            cell = self.cells[raw]
            if cell.number:
                outcomes = {compare(each, limit) for each in self._column.values(cell.number)}
                answer = outcomes.pop() if len(outcomes) == 1 else None
            else:
                answer = (
                    cell.text == condition.cell.text if is_band else _no_number(condition, cell)
                )
            if answer is not False:
                answers[raw] = answer
        return answers

    @cached_property
    def _others(self) -> list[str]:
        return [raw for raw in self.cells if raw not in self._values]

    def _is_text(self, condition: Condition, cell: Cell) -> bool | None:
        wanted = condition.cell
        if cell.text == wanted.text:
            return True
        if wanted.folded in TRUTHS and cell.folded == wanted.folded:
            return True
        if condition.is_truth:  # "yes" or 1 may mean the same.
            return False if cell.folded in TRUTHS or cell.text in BLANK else None
        if not wanted.text and cell.text in NO_VALUE:
            return self._column.is_numeric or None
        if cell.folded == wanted.folded or not cell.numbers.isdisjoint(wanted.numbers):
            return None
        if not cell.text.isascii() and self._sheet.has_unknown_bytes:
            return None if undecoded.may_be(cell.raw, wanted.text) else False
        return bool(wanted.days) and _same_day(wanted, cell, literal=wanted.text in self._texts)


def _no_number(condition: Condition, cell: Cell) -> bool | None:
    """Whether a cell that is not a number meets a condition on one."""
    if cell.text in BLANK:
        # SQL leaves such a row out of "not 3", and pandas counts it.
        return None if condition.operator == "!=" else False
    return None if condition.operator or cell.digits or cell.folded in TRUTHS else False


def _same_day(wanted: Cell, cell: Cell, *, literal: bool) -> bool | None:
    """`literal` says that the column also has the day spelt as it is wanted."""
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
