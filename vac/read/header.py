"""Which of a table's first rows is its header. Where the file leaves that open, so does this."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .numbers import dates, folded, number

MAX_PREAMBLE = 20
MAX_TITLES = 3
# So many rows are seldom in order, or all written alike, by chance.
TELLING_ORDER, TELLING_STYLE = 5, 2
YEAR = re.compile(r"(19|20)\d\d")
MISSING = {"", "-", "?", "na", "n/a", "nan", "null", "none"}
HEADING = re.compile(
    r"(\w+[ _])?(name|id|title|item|label|value|type|kind|category|status|description|code|key"
    r"|e-?mail|url|address|city|country|region|date|year|amount|price|count|qty|quantity|score)"
    r"|名称|姓名|标题|编号|数量|金额"
)
TITLE = re.compile(rf"^#|:$|\b{YEAR.pattern}\b|\S+ \S+ \S|(?i:\b(list|report)\b)")


class TableError(ValueError):
    """The table cannot be read, or can be read in two ways.

    The message never holds the file's text. `cells` has the row at fault, if there is one.
    """

    def __init__(self, cause: str, cells: Iterable[str] = ()) -> None:
        super().__init__(cause)
        self.cells = list(cells)


class Row(NamedTuple):
    """A row's cells, without the blanks around each. `line` is the line on which it ends."""

    line: int
    cells: list[str]
    after_gap: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max(at for at, cell in enumerate(self.cells, 1) if cell)

    @property
    def has_value(self) -> bool:
        """Whether a cell is a number or a date."""
        return any(map(_is_value, self.cells))

    @property
    def names_columns(self) -> bool:
        """Whether it reads as a header: it has words, and no figure but for a run of years."""
        values = list(filter(_is_value, self.cells))
        return len(values) != 1 and len(values) < self.filled and all(map(YEAR.fullmatch, values))

    def places(self, name: str) -> list[int]:
        """The columns of that name. Letter case and spacing count only to tell two apart."""
        exact = [at for at, cell in enumerate(self.cells) if cell == name.strip()]
        return exact or [at for at, cell in enumerate(self.cells) if folded(cell) == folded(name)]


@dataclass(frozen=True)
class Headers:
    """The rows that may be the header, from the top. If `certain`, there is one, and it is."""

    rows: list[Row]
    certain: bool

    def choose(self, columns: Collection[str]) -> Row:
        """The one that has all of `columns`, or else the last, in which they will be missed."""
        fitting = [row for row in self.rows if all(map(row.places, columns))]
        if self.certain or (columns and len(fitting) <= 1):
            return (fitting or self.rows)[-1]
        lines = " or ".join(str(row.line) for row in self.rows)
        raise TableError(f"it is not certain that the header is on line {lines}")


def commonest_width(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in counts.items()), default=(0, 1))


def find_headers(rows: list[Row], prose: set[int]) -> Headers:
    """The header is the first row as wide as the table, unless the rows around it cast doubt.

    `prose` has the lines with a space after their separators, as a sentence has.
    """
    width = min(commonest_width(rows)[1], max(row.extent for row in rows))
    start = next(at for at, row in enumerate(rows) if row.extent >= width)
    first, below = rows[start], rows[start + 1 :]
    double_spaced = len(below) > 1 and all(row.after_gap for row in below[1:])

    def set_apart(row: Row) -> bool:
        return row.after_gap and not double_spaced

    like_a_title = bool(below) and first.line in prose and below[0].line not in prose
    if later := _words_above_values(rows[start:], width):
        titles = [row for row in rows[start:] if row.line < later.line]
        apart = set_apart(later) or (like_a_title and later is below[0])
        worded = width == 1 or all(row.line in prose or _titled(row) for row in titles)
        plainly_header = _all_named(later) or (apart and (worded or _named(later)))
        if plainly_header and not _is_table(titles):
            return Headers([later], certain=True)
        return Headers([first, later], certain=False)
    # A header may leave its last columns unnamed, and so pass for a title.
    above = [row for row in rows[:start][-1:] if row.filled > 1 and not set_apart(first)]
    if above and first.has_value:
        return Headers(above, certain=False)
    if any(row.has_value for row in below):
        return Headers([first], certain=not _may_be_data(first, below))
    # There are only words, so no column of numbers shows where the data starts.
    if like_a_title or (below and width <= 2 and set_apart(below[0])):
        return Headers([first, below[0]], certain=False)
    if _named(first) and not any(map(_named, above)) and not first.has_value:
        return Headers([first], certain=True)
    possible = [*above, first, *_headings_below(first, below)]
    like_data = _may_be_data(first, below) or _blends(first, below)
    return Headers(possible, certain=len(possible) == 1 and not like_data)


def _is_table(rows: list[Row]) -> bool:
    """Whether the rows above a header are a table of their own, and not its title."""
    return _named(rows[0]) or any(number(cell) for row in rows[1:] for cell in row.cells)


def _all_named(row: Row) -> bool:
    return all(HEADING.fullmatch(folded(cell)) for cell in row.cells)


def _is_value(cell: str) -> bool:
    return bool(number(cell) or dates(cell))


def _named(row: Row) -> bool:
    return any(HEADING.fullmatch(folded(cell)) for cell in row.cells)


def _titled(row: Row) -> bool:
    return bool(TITLE.search(row.cells[0]))


def _column(rows: list[Row], at: int) -> list[str]:
    cells = (cell for row in rows for cell in row.cells[at : at + 1])
    return [cell for cell in cells if cell.lower() not in MISSING]


def _words_above_values(rows: list[Row], width: int) -> Row | None:
    """A row after the first that is all words, right above a column of numbers or dates."""
    for at, row in enumerate(rows[1:MAX_PREAMBLE], 1):
        if row.extent < width or row.has_value:
            continue
        for column, cell in enumerate(row.cells):
            under = _column(rows[at + 1 :], column)
            if cell.lower() not in MISSING and under and all(map(_is_value, under)):
                return row if at == 1 or row.after_gap or not rows[at - 1].has_value else None
    return None


def _may_be_data(row: Row, below: list[Row]) -> bool:
    """A header holds no values, but for years above other numbers."""
    under = below[0].cells if below else []
    return any(
        _is_value(cell)
        and not (YEAR.fullmatch(cell) and not YEAR.fullmatch("".join(under[at : at + 1])))
        for at, cell in enumerate(row.cells)
    )


def _headings_below(first: Row, below: list[Row]) -> list[Row]:
    """The rows of words that may be the header, if `first` is a title."""
    found = [row for row in below[:MAX_TITLES] if _named(row)]
    if not found and below and first.extent == 1:
        title, second = first.cells[0], below[0].cells[0]
        styles = [_style(cell) for cell in _column(below[1:], 0)]
        odd = len(styles) >= TELLING_STYLE and len(set(styles)) == 1 and _style(second) != styles[0]
        if odd or _titled(first) or re.search(rf"(?i)\b{re.escape(second)}(e?s)?\b", title):
            return below[:1]
    return found


def _style(cell: str) -> tuple[bool, ...]:
    return cell.islower(), cell.isupper(), "@" in cell, any(map(str.isdecimal, cell))


def _blends(row: Row, below: list[Row]) -> bool:
    """Whether a cell is like those under it: the same word, the same form, or first in order."""
    for at, cell in enumerate(row.cells):
        under = _column(below, at)
        if _form(cell) in map(_form, under):
            return True
        words = [each.casefold() for each in (cell, *under)]
        in_order = len(set(words)) > TELLING_ORDER and words == sorted(words)
        if in_order and _style(cell) == _style(under[0]):
            return True
    return False


def _form(cell: str) -> str:
    """The same for two addresses, and for two codes that differ in their digits alone."""
    address = re.search(r"\w@\w|://", cell)
    return address[0][1] if address else re.sub(r"\d+", "0", cell)
