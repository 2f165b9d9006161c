"""Answers any number of questions about a table in one pass, without holding its rows."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from itertools import product
from typing import TypeVar

from ...read.header import Row
from ...read.numbers import number
from .. import undecoded
from ..claim import quoted
from ..finding import Undecided
from .sheet import TOTAL_LABEL, Part, Sheet, is_note, label
from .tally import Column, Tally
from .where import Answers, Condition, Sorter

# Cells wait until each group has about so many, since a tally is fast only on many at once.
PER_GROUP = 2**8
MIN_WAITING, MAX_WAITING = 2**12, 2**18
MIN_UNLABELLED = 4  # In fewer rows, the last one is often a sum by chance.
ROUNDING = Decimal("0.01")  # How far a total may be from the sum of its rounded parts.
SUMMING = re.compile(r"\b(tota+l|(ins)?gesamt|sum|somme|all\b|overall)|итого|[计計]", re.IGNORECASE)

# A group of rows, by the samples of its cells in the columns that the conditions are about.
Key = tuple[str, ...]
T = TypeVar("T")
Waiting = defaultdict[Key | str, list[T]]


@dataclass(frozen=True)
class Question:
    """A statistic of a column, or with none the count of rows, in the rows that meet `where`."""

    stat: str
    column: int | None
    where: tuple[tuple[int, Condition], ...]

    @property
    def sorted_by(self) -> tuple[int, ...]:
        return tuple(sorted({at for at, _ in self.where}))


class Grouping:
    """The rows, grouped by some columns, with a tally of each column that is asked about."""

    def __init__(self, sorters: dict[int, Sorter], columns: dict[int, Column]) -> None:
        self.sorters, self._columns = sorters, columns
        self.stats: dict[int, set[str]] = {}
        self.rows: Counter[Key] = Counter()
        self.tallies: dict[tuple[Key, int], Tally] = {}
        self.totals: defaultdict[Key, dict[int, Row]] = defaultdict(dict)
        self.notes: dict[Key, Row] = {}
        self.last_key: Key = ()
        self._cells: defaultdict[int, Waiting[str]] = defaultdict(lambda: defaultdict(list))
        self._numbers: defaultdict[int, Waiting[float]] = defaultdict(lambda: defaultdict(list))
        self._waiting_rows = 0

    def add(self, part: Part, numbers: dict[int, list[float] | None]) -> None:
        """`numbers` has the columns that are asked about as floats, where that loses nothing."""
        samples = [sorter.sort(part.column(at)) for at, sorter in self.sorters.items()]
        self.last_key = tuple(each[-1] for each in samples)
        for at, row in part.labelled.items():
            key = tuple(each[at] for each in samples)
            if is_note(row):
                self.notes.setdefault(key, row)
            else:
                self.totals[key].setdefault(label(row), row)
        if not self.stats:
            self.rows.update(zip(*samples, strict=True) if samples else [()] * len(part.rows))
            return
        keys: Sequence[Key | str] = [()] * len(part.rows)
        if samples:  # One sample is much quicker to look up than a tuple of it.
            keys = samples[0] if len(samples) == 1 else list(zip(*samples, strict=True))
        for at, stats in self.stats.items():
            if floats := "distinct" not in stats and numbers[at]:
                _distribute(keys, floats, self._numbers[at])
            else:
                _distribute(keys, part.column(at), self._cells[at])
        self._waiting_rows += len(part.rows)
        if self._waiting_rows >= min(MAX_WAITING, MIN_WAITING + PER_GROUP * len(self.rows)):
            self.flush()

    def flush(self) -> None:
        for at in self.stats:
            for key, cells in self._cells.pop(at, {}).items():
                self._tally(key, at, len(cells)).add(cells)
            for key, numbers in self._numbers.pop(at, {}).items():
                self._tally(key, at, len(numbers)).add_floats(numbers)
        self._waiting_rows = 0

    def _tally(self, samples: Key | str, at: int, rows: int) -> Tally:
        """The tally that these rows go into. They are counted with the first column."""
        key = (samples,) if isinstance(samples, str) else samples
        if at == next(iter(self.stats)):
            self.rows[key] += rows
        if (key, at) not in self.tallies:
            self.tallies[key, at] = Tally(self._columns[at], self.stats[at])
        return self.tallies[key, at]


def _distribute(keys: Sequence[Key | str], values: list[T], waiting: Waiting[T]) -> None:
    for key, value in zip(keys, values, strict=True):
        waiting[key].append(value)


class Scan:
    """Reads the table once for `questions`. Only those can be answered afterwards."""

    def __init__(self, sheet: Sheet, header: Row, questions: Collection[Question]) -> None:
        self.sheet, self.header = sheet, header
        self._columns = {at: Column(sheet.separator) for at in range(len(header.cells))}
        self._grouping_of = self._plan(questions)
        self._first: list[str] = []
        self._last: Row | None = None
        groupings = set(self._grouping_of.values())
        measured = {at for grouping in groupings for at in grouping.stats}
        for part in sheet.parts(header):
            self._first, self._last = self._first or part.rows[0], part.last
            numbers = {at: self._columns[at].floats(part.column(at)) for at in measured}
            for grouping in groupings:
                grouping.add(part, numbers)
        for grouping in groupings:
            grouping.flush()
        self._adds_up = cache(partial(_adds_up, sheet, header))

    def _plan(self, questions: Collection[Question]) -> dict[Question, Grouping]:
        """Groups by few columns are unions of groups by more, so they need no work of their own."""
        conditions = defaultdict(list)
        for question in questions:
            for at, condition in question.where:
                conditions[at].append(condition)
        sorters = {at: Sorter(self.sheet, each) for at, each in conditions.items()}
        groupings: dict[tuple[int, ...], Grouping] = {}
        plan = {}
        for question in sorted(questions, key=lambda each: -len(each.sorted_by)):
            needed = question.sorted_by
            by = next((by for by in groupings if set(needed) <= set(by)), needed)
            if by not in groupings:
                groupings[by] = Grouping({at: sorters[at] for at in by}, self._columns)
            plan[question] = groupings[by]
            if question.column is not None:
                groupings[by].stats.setdefault(question.column, set()).add(question.stat)
        return plan

    def answer(self, question: Question) -> tuple[int, Tally | None]:
        """The number of rows that meet the conditions, and the tally of their cells."""
        grouping = self._grouping_of[question]
        keys = self._chosen(question, grouping)
        rows = sum(map(grouping.rows.__getitem__, keys))
        _doubt_labelled(grouping, keys, question)
        self._doubt_first(question)
        if self._last and grouping.last_key in keys:
            self._doubt_last(self._last, question, rows)
        if question.column is None:
            return rows, None
        tallies = [grouping.tallies[key, question.column] for key in keys]
        return rows, Tally.union(self._columns[question.column], question.stat, tallies)

    def cell(self, column: int, text: str) -> str:
        return self.sheet.cell(self.header, column, text)

    def _chosen(self, question: Question, grouping: Grouping) -> list[Key]:
        answers = [
            _all_of(sorter, [condition for column, condition in question.where if column == at])
            for at, sorter in grouping.sorters.items()
        ]
        keys: Iterable[Key] = product(*answers)
        if math.prod(map(len, answers)) > len(grouping.rows):
            keys = (key for key in grouping.rows if all(map(dict.__contains__, answers, key)))
        chosen = list(filter(grouping.rows.__contains__, keys))
        for place, (at, answer) in enumerate(zip(grouping.sorters, answers, strict=True)):
            if None not in answer.values():
                continue
            for sample in (key[place] for key in chosen if answer[key[place]] is None):
                cause = f"{self.cell(at, sample.strip())} may or may not be what where means"
                if not sample.isascii() and self.sheet.has_unknown_bytes:
                    cause += f"; the file {undecoded.CAUSE}"
                raise Undecided(cause)
        return chosen

    def _doubt_first(self, question: Question) -> None:
        """Statistical offices put "All regions" above the regions."""
        first = tuple(map(str.strip, self._first))
        is_summing = first and SUMMING.search(first[0]) and 0 not in question.sorted_by
        if is_summing and self._adds_up(first):
            raise Undecided(f"the first row may be a total, not data: {quoted(first)}")

    def _doubt_last(self, last: Row, question: Question, rows: int) -> None:
        alone_after_gap = last.after_gap and last.extent == 1 < self.header.extent
        if alone_after_gap and question.column in (None, 0):
            raise _not_data(last, "a footnote")
        if _may_be_sum(last, question, rows) and self._adds_up(tuple(last.cells)):
            raise _not_data(last, "a total")


def _doubt_labelled(grouping: Grouping, keys: list[Key], question: Question) -> None:
    for key in filter(grouping.totals.__contains__, keys):
        for at, row in grouping.totals[key].items():
            if at not in question.sorted_by:  # Otherwise the claim asks for the total.
                raise _not_data(row, "a total")
    if question.column in (None, 0):  # A footnote has nothing in any other column.
        for key in filter(grouping.notes.__contains__, keys):
            raise _not_data(grouping.notes[key], "a footnote")


def _adds_up(sheet: Sheet, header: Row, cells: tuple[str, ...]) -> bool:
    """Whether a number in this row is the sum of the others in its column."""
    numbers = {at: parsed for at, cell in enumerate(cells) if (parsed := number(cell))}
    tallies = {at: Tally(Column(sheet.separator), ["sum"]) for at in numbers}
    for part in sheet.parts(header) if numbers else ():
        for at, tally in tallies.items():
            tally.add(part.column(at))
    slack = ROUNDING if cells[0] else 0  # Without a label, a near miss is more likely chance.
    return any(
        value and abs(reading.total - 2 * value) <= abs(value) * slack
        for at, tally in tallies.items()
        for reading in tally.readings
        for value in numbers[at].values
    )


def _may_be_sum(last: Row, question: Question, rows: int) -> bool:
    """Whether the last row reads like a total, unless the claim chooses rows by its label."""
    labels = {at for at, cell in enumerate(last.cells) if TOTAL_LABEL.fullmatch(cell)}
    name = last.cells[0]
    is_unreadable = undecoded.within(name) and "" in undecoded.outlines(name)
    if is_unreadable or SUMMING.search(name):
        labels.add(0)
    if labels:
        return labels.isdisjoint(question.sorted_by)
    return not name and rows >= MIN_UNLABELLED


def _all_of(sorter: Sorter, conditions: list[Condition]) -> Answers:
    """The samples that meet every one of the conditions, or may."""
    if not conditions:
        return dict.fromkeys(sorter.cells, True)
    answers, *others = map(sorter.answers, conditions)
    for other in others:
        answers = {raw: answers[raw] and other[raw] for raw in answers if raw in other}
    return answers


def _not_data(row: Row, what: str) -> Undecided:
    hint = f"; it {undecoded.CAUSE}" if undecoded.within(row.cells[0]) else ""
    return Undecided(f"line {row.line} may be {what}, not data: {quoted(row.cells)}{hint}")
