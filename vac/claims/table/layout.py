"""Finds a table's separator and header from its first rows, then streams the rest."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..claim import quoted
from ..finding import Undecided
from ..target import File
from .cells import dates, folded, number

SAMPLE_CHARACTERS = 2**18
SAMPLE_ROWS = 200
MAX_PREAMBLE = 20
# Where two fit, the earlier wins: commas also stand in numbers and in prose.
SEPARATORS = "\t;|,"
SEPARATED = re.compile(f"[{SEPARATORS}]")
NO_SEPARATOR = "\x1f"
DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
NOT_A_TABLE = re.compile(r'\s*(\{\s*["}]|\[\s*[]["{\d]|<[?!a-z]|%PDF-)')
TABLE_SUFFIXES = (".csv", ".tsv")
RULE = re.compile(r"[-=:+ ]*-[-=:+ ]*|```[a-z]*")
YEAR = re.compile(r"(19|20)\d\d")
MISSING = {"", "-", "?", "na", "n/a", "nan", "null", "none"}


class Row(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        return max(at for at, cell in enumerate(self.cells, 1) if cell)


class Layout(NamedTuple):
    """`headers` are the rows that may be the header. Unless `certain`, a column's name decides."""

    separator: str
    headers: list[Row]
    certain: bool


class Table:
    def __init__(self, file: File, columns: list[str]) -> None:
        self._file, layout = file, file.view(_layout)
        self.separator = layout.separator
        wanted = set(map(folded, columns))
        fitting = [row for row in layout.headers if wanted <= set(map(folded, row.cells))]
        if not layout.certain and (not columns or len(fitting) > 1):
            lines = " or ".join(str(row.line) for row in layout.headers)
            raise Undecided(
                f"it is not certain that the header of {file.label} is on line {lines}; "
                "name a column that every row fills"
            )
        self.header = (fitting or layout.headers)[0 if fitting else -1]

    def column(self, name: str) -> int:
        cells = self.header.cells
        places = [at for at, cell in enumerate(cells) if cell == name.strip()]
        places = places or [at for at, cell in enumerate(cells) if folded(cell) == folded(name)]
        if len(places) != 1:
            raise Undecided(
                f"{self._file.label} has {len(places) or 'no'} columns named {quoted(name)}; "
                f"its header is {quoted(cells, 360)}",
                columns=cells,
            )
        return places[0]

    def rows(self) -> Iterator[Row]:
        """The rows under the header, each with a cell for every column."""
        header, label = self.header, self._file.label
        width = len(header.cells)
        with self._file.text() as stream:
            for row in _rows(stream, self.separator, label):
                if row.line <= header.line:
                    continue
                if len(row.cells) != width:
                    if row.extent > width or len(row.cells) < header.extent:
                        raise Undecided(
                            f"line {row.line} of {label} has {len(row.cells)} cells, but the "
                            f"header on line {header.line} has {width}: {quoted(row.cells)}"
                        )
                    row.cells.extend([""] * (width - len(row.cells)))
                if row.cells == header.cells:
                    raise Undecided(f"line {row.line} of {label} repeats the header")
                yield row


def _rows(lines: Iterable[str], separator: str, label: str) -> Iterator[Row]:
    """The rows that hold something. Dashes alone, or a code fence, do not."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    gap = False
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            joined = "".join(cells)
            if joined and not (joined[0] in "-=:+`" and RULE.fullmatch(joined)):
                yield Row(reader.line_num, cells, gap)
                gap = False
            else:
                gap = True
    except csv.Error as error:
        raise Undecided(f"line {reader.line_num} of {label} is not valid CSV: {error}") from None


def _sample(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(Undecided):  # The wrong separator, or a fault that the full pass will report.
        for row in _rows(lines, separator, ""):
            rows.append(row)
            if len(rows) == SAMPLE_ROWS:
                break
    return rows


def _layout(file: File) -> Layout:
    with file.text() as stream:
        lines = stream.readlines(SAMPLE_CHARACTERS)
    if NOT_A_TABLE.match("".join(lines[:MAX_PREAMBLE])):
        raise Undecided(f"{file.label} starts like JSON, markup or PDF, and not like a table")
    if lines and (declared := DECLARED.fullmatch(lines[0])) and declared[1] in SEPARATORS:
        separator, lines[0] = declared[1], "\n"
    else:
        separator = _separator(lines)
    rows = _sample(lines, separator)
    if not rows:
        raise Undecided(f"{file.label} has no row that can be read as a header")
    # Prose has a space after its commas.
    prose = {at for at, line in enumerate(lines, 1) if separator == "," and ", " in line}
    headers, certain = _headers(rows, prose)
    if separator == NO_SEPARATOR:
        uncut = any(SEPARATED.search(row.cells[0]) and not _has_value(row) for row in rows)
        certain &= file.name.lower().endswith(TABLE_SUFFIXES) and not uncut
    return Layout(separator, headers, certain)


def _width(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in counts.items()), default=(0, 1))


def _separator(lines: list[str]) -> str:
    """The one that cuts the most rows alike, under a header that it cuts too."""
    whole = [row.cells[0] for row in _sample(lines, NO_SEPARATOR)]
    words = [line for line in whole if not number(line)]
    if len(words) < len(whole) and not any(map(SEPARATED.search, words)):
        return NO_SEPARATOR  # One column, perhaps with decimal commas.
    best, most = NO_SEPARATOR, 0
    for separator in SEPARATORS:
        rows = _sample(lines, separator)
        count, _ = _width(rows)
        first = next((at for at, row in enumerate(rows) if len(row.cells) > 1), 0)
        if first and count <= max(1, (len(rows) - first) / 2):
            continue
        # Decimal commas cut every row alike too, and a title's commas would then tip the scale.
        if count and any("," in cell and number(cell) for cell in rows[-1].cells):
            count += MAX_PREAMBLE
        if count > most:
            best, most = separator, count
    return best


def _is_value(cell: str) -> bool:
    return bool(number(cell.removesuffix("%").strip()) or dates(cell))


def _headers(rows: list[Row], prose: set[int]) -> tuple[list[Row], bool]:
    """The first row that is as wide as the table, unless the rows around it cast doubt on it."""
    _, width = _width(rows)
    full = min(width, max(row.extent for row in rows))
    start = next(at for at, row in enumerate(rows) if row.extent >= full)
    first, below = rows[start], rows[start + 1 :]
    spaced = all(row.after_gap for row in below[1:]) and len(below) > 1
    # A header may leave its last columns unnamed, and so pass for a title.
    above = [row for row in rows[:start][-1:] if row.filled > 1 and (spaced or not first.after_gap)]
    like_a_title = bool(below) and first.line in prose and below[0].line not in prose
    if later := _heading_values(rows[start:], full):
        # What stands apart above a header is a title, unless it is a table of its own.
        apart = (later.after_gap and not spaced) or (like_a_title and later is below[0])
        titles = [row for row in rows[start:] if row.line < later.line]
        if apart and not any(number(cell) for row in titles[1:] for cell in row.cells):
            return [later], True
        return [first, later], False
    like_a_title |= bool(below) and full <= 2 and below[0].after_gap and not spaced
    if like_a_title and not any(map(_has_value, below)):
        return [first, below[0]], False
    if above and _has_value(first):
        return above, False
    if above and not any(map(_has_value, below)):
        return [*above, first], False
    return [first], not _may_be_data(first, below)


def _has_value(row: Row) -> bool:
    return any(map(_is_value, row.cells))


def _heading_values(rows: list[Row], full: int) -> Row | None:
    """A row after the first that is all words, right above a column of numbers or dates."""
    for at, row in enumerate(rows[1:MAX_PREAMBLE], 1):
        if row.extent < full or _has_value(row):
            continue
        for column, cell in enumerate(row.cells):
            under = [each.cells[column] for each in rows[at + 1 :] if column < len(each.cells)]
            under = [each for each in under if each.lower() not in MISSING]
            if cell.lower() not in MISSING and under and all(map(_is_value, under)):
                return row if at == 1 or row.after_gap or not _has_value(rows[at - 1]) else None
    return None


def _may_be_data(row: Row, below: list[Row]) -> bool:
    """A header holds no values, but for years above other numbers."""
    under = below[0].cells if below else []
    return any(
        _is_value(cell)
        and not (YEAR.fullmatch(cell) and not YEAR.fullmatch("".join(under[at : at + 1])))
        for at, cell in enumerate(row.cells)
    )
