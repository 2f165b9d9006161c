"""Which of a table's first rows is its header. Where the file leaves that open, so does this."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from .cells import dates, folded, number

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


def commonest_width(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(((count, width) for width, count in counts.items()), default=(0, 1))


def has_value(row: Row) -> bool:
    return any(map(_is_value, row.cells))


def headers(rows: list[Row], prose: set[int]) -> tuple[list[Row], bool]:
    """The rows that may be the header, and whether there is one that certainly is.

    It is the first row that is as wide as the table, unless the rows around it cast doubt on it.
    `prose` has the lines with a space after their separators.
    """
    full = min(commonest_width(rows)[1], max(row.extent for row in rows))
    start = next(at for at, row in enumerate(rows) if row.extent >= full)
    first, below = rows[start], rows[start + 1 :]
    spaced = all(row.after_gap for row in below[1:]) and len(below) > 1
    like_a_title = bool(below) and first.line in prose and below[0].line not in prose
    if later := _heading_values(rows[start:], full):
        # What stands above a header is a title, unless it is a table of its own.
        titles = [row for row in rows[start:] if row.line < later.line]
        apart = (later.after_gap and not spaced) or (like_a_title and later is below[0])
        worded = full == 1 or all(row.line in prose or _titled(row) for row in titles)
        own_table = _named(first) or any(number(cell) for row in titles[1:] for cell in row.cells)
        headings = all(HEADING.fullmatch(folded(cell)) for cell in later.cells)
        if not own_table and ((apart and (worded or _named(later))) or headings):
            return [later], True
        return [first, later], False
    # A header may leave its last columns unnamed, and so pass for a title.
    above = [row for row in rows[:start][-1:] if row.filled > 1 and (spaced or not first.after_gap)]
    if above and has_value(first):
        return above, False
    if any(map(has_value, below)):
        return [first], not _may_be_data(first, below)
    # Words alone: no column of numbers shows where the data starts.
    if below and (like_a_title or (full <= 2 and below[0].after_gap and not spaced)):
        return [first, below[0]], False
    if _named(first) and not any(map(_named, above)) and not has_value(first):
        return [first], True
    others = [*above, first, *_headings_below(first, below)]
    return others, len(others) == 1 and not (_may_be_data(first, below) or _blends(first, below))


def _is_value(cell: str) -> bool:
    return bool(number(cell.removesuffix("%").strip()) or dates(cell))


def _named(row: Row) -> bool:
    return any(HEADING.fullmatch(folded(cell)) for cell in row.cells)


def _titled(row: Row) -> bool:
    return bool(TITLE.search(row.cells[0]))


def _column(rows: list[Row], at: int) -> list[str]:
    cells = (cell for row in rows for cell in row.cells[at : at + 1])
    return [cell for cell in cells if cell.lower() not in MISSING]


def _heading_values(rows: list[Row], full: int) -> Row | None:
    """A row after the first that is all words, right above a column of numbers or dates."""
    for at, row in enumerate(rows[1:MAX_PREAMBLE], 1):
        if row.extent < full or has_value(row):
            continue
        for column, cell in enumerate(row.cells):
            under = _column(rows[at + 1 :], column)
            if cell.lower() not in MISSING and under and all(map(_is_value, under)):
                return row if at == 1 or row.after_gap or not has_value(rows[at - 1]) else None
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
