"""Which of a table's first rows is its header. Where the file leaves that open, so does this."""

import re
from collections import Counter
from typing import NamedTuple

from .numbers import dates, folded, number

MAX_PREAMBLE, MAX_TITLES = 20, 3
YEAR = r"(19|20)\d\d"
MISSING = r"(?i)|-|\?|n/?a|nan|null|none"
HEADING = (
    r"(?i)(\w+[ _])?(name|id|title|item|label|value|type|kind|category|status|description|code|key"
    r"|e-?mail|url|address|city|country|region|date|year|amount|price|count|qty|quantity|score)"
    r"|名称|姓名|标题|编号|数量|金额"
)
TITLE = rf"^#|:$|\b{YEAR}\b|\S+ \S+ \S|(?i:\b(list|report)\b)"


class Row(NamedTuple):
    """A row's cells, without the blanks around each. `line` is the line on which it ends."""

    line: int
    cells: list[str]
    after_gap: bool = False

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max(at for at, cell in enumerate(self.cells, 1) if cell)

    @property
    def values(self) -> list[str]:
        """The cells that are a number or a date."""
        return list(filter(is_value, self.cells))

    @property
    def headings(self) -> list[str]:
        """The cells that are the usual name of a column."""
        return [cell for cell in self.cells if re.fullmatch(HEADING, cell)]

    def places(self, name: str) -> list[int]:
        """The columns of that name. Letter case and spacing count only to tell two apart."""
        exact = [at for at, cell in enumerate(self.cells) if cell == name.strip()]
        return exact or [at for at, cell in enumerate(self.cells) if folded(cell) == folded(name)]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return bool(number(cell) or dates(cell))


def column(rows: list[Row], at: int) -> list[str]:
    """Return the cells of a column that have something in them."""
    return [cell for row in rows for cell in row.cells[at:][:1] if not re.fullmatch(MISSING, cell)]


def style(cell: str) -> tuple[bool, ...]:
    """Return what is alike in cells that are written alike."""
    return cell.islower(), cell.isupper(), "@" in cell, any(map(str.isdecimal, cell))


def commonest_width(rows: list[Row]) -> tuple[int, int]:
    """Return how many rows have the commonest number of cells above one, and that number."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(zip(counts.values(), counts, strict=True), default=(0, 1))


def find_headers(rows: list[Row], prose: set[int]) -> list[Row]:
    """Return the first row that is as wide as the table, or the rows that may be the header.

    `prose` has the lines with a space after their separators, as a sentence has.
    """
    width = min(commonest_width(rows)[1], max(row.extent for row in rows))
    start = next(at for at, row in enumerate(rows) if row.extent >= width)
    table = rows[start:]
    first, *below = table
    if not below:
        return table
    like_a_title = first.line in prose and below[0].line not in prose
    if count := _titles_above_values(table, width):
        titles, later = table[:count], table[count]
        is_apart = later.after_gap or (like_a_title and count == 1)
        are_worded = all(row.line in prose or re.search(TITLE, row.cells[0]) for row in titles)
        is_plain = later.headings == later.cells or (
            is_apart and (width == 1 or are_worded or later.headings)
        )
        are_a_table = first.headings or any(
            number(cell) for row in titles[1:] for cell in row.cells
        )
        return [later] if is_plain and not are_a_table else [first, later]
    # A header may leave its last columns unnamed, and so pass for a title.
    above = [row for row in rows[:start][-1:] if any(row.cells[1:]) and not first.after_gap]
    if any(row.values for row in table):
        return (first.values and above) or [first]
    # There are only words, so no column of numbers shows where the data starts.
    if like_a_title or (width <= 2 and below[0].after_gap):
        return table[:2]
    if first.headings and not any(row.headings for row in above):
        return [first]
    named = [row for row in below[:MAX_TITLES] if row.headings]
    return [*above, first, *(named or below[:1] * _may_be_a_title(first, below))]


def _titles_above_values(rows: list[Row], width: int) -> int:
    """Count the rows above one that is all words, and stands right above a column of values."""
    for at, row in enumerate(rows[1:MAX_PREAMBLE], 1):
        columns = (column(rows[at + 1 :], each) for each in range(width) if column([row], each))
        if (
            row.extent >= width
            and not row.values
            and any(each and all(map(is_value, each)) for each in columns)
        ):
            return at if at == 1 or row.after_gap or not rows[at - 1].values else 0
    return 0


def _may_be_a_title(first: Row, below: list[Row]) -> bool:
    """Whether the first row of a list of words may be its title, and the second its header."""
    title, second, rest = first.cells[0], below[0].cells[0], column(below[1:], 0)
    styles = set(map(style, rest))
    stands_out = len(rest) > 1 and len(styles) == 1 and style(second) not in styles
    is_worded = re.search(rf"{TITLE}|(?i:\b{re.escape(second)}(e?s)?\b)", title)
    return first.extent == 1 and bool(stands_out or is_worded)
