"""Whether a table's first row is surely its header, as a count of its rows needs to know."""

import re

from ...read.header import YEAR, Row, column, is_value, style
from ...read.tables import NO_SEPARATOR, SEPARATORS, Table

TELLING_ORDER = 5  # So many rows are seldom in order by chance.


def is_certain(table: Table) -> bool:
    """Whether only one row may be the header, and that is no row of data."""
    header, *others = table.headers
    below = [row for row in table.sample if row.line > header.line]
    is_uncut = table.separator == NO_SEPARATOR and any(
        re.search(f"[{SEPARATORS}]", row.cells[0]) and not row.values for row in table.sample
    )
    if others or is_uncut or _has_values(header, below):
        return False
    if any(row.values for row in below):
        return header.extent >= below[0].extent or not below[0].values
    return bool(header.headings) or not _blends(header, below)


def _has_values(row: Row, below: list[Row]) -> bool:
    """A header holds no values, but for years above other numbers."""
    under = below[0].cells if below else []
    return any(
        is_value(cell)
        and not (re.fullmatch(YEAR, cell) and not re.fullmatch(YEAR, "".join(under[at : at + 1])))
        for at, cell in enumerate(row.cells)
    )


def _blends(row: Row, below: list[Row]) -> bool:
    """Whether a cell is like those under it: the same word, the same form, or first in order."""
    for at, cell in enumerate(row.cells):
        under = column(below, at)
        if _form(cell) in map(_form, under):
            return True
        words = [each.casefold() for each in (cell, *under)]
        in_order = len(set(words)) > TELLING_ORDER and words == sorted(words)
        if in_order and style(cell) == style(under[0]):
            return True
    return False


def _form(cell: str) -> str:
    """The same for two addresses, and for two codes that differ in their digits alone."""
    address = re.search(r"\w@\w|://", cell)
    return address[0][1] if address else re.sub(r"\d+", "0", cell)
