"""Rows that are added to a table in a way that spoils it."""

from __future__ import annotations

import csv
from itertools import islice
from typing import TYPE_CHECKING

from ..errors import Problem
from .change import Change
from .scan import EDGE, WINDOW, lines_of, regex
from .wording import problem_at

if TYPE_CHECKING:  # The table reader is slow to import, and few writes need it.
    from ..formats.table_layout import Row, Table

ABOVE_THE_HEADER = 10  # Lines of titles and notes.
# Letter case, quotes and spaces do not make another header.
INCIDENTAL = b"\"' \xef\xbb\xbf"
# An empty line and a title start another table, which has a header of its own.
NEXT_TABLE = rb"\n\n[^\n,;\t|]+\n\Z"
HEADER_AGAIN = "the table's header comes again"
ONE_HEADER = "Send the table with one header."


def glued(change: Change) -> Problem | None:
    """A whole row is appended to a whole last row that has no line end."""
    old = change.old or b""
    part = change.new[len(old) : len(old) + WINDOW]
    if not change.append or old.endswith(b"\n") or not part.partition(b"\n")[0].strip():
        return None
    from ..formats.table_layout import NO_SEPARATOR

    table = _table(old)
    if not table or table.separator == NO_SEPARATOR:
        return None
    rows = (old[-WINDOW:].rpartition(b"\n")[2], part.partition(b"\n")[0])
    width = len(table.headers.rows[-1].cells)
    if any(_width(row, table.separator) != width for row in rows):
        return None
    what = "the appended row would run into the file's last row, which has no line end"
    advice = "Send the same part again with a line break in front."
    return problem_at("overwrite", change, len(old), what, advice)


def header_again(change: Change) -> Problem | None:
    """The header, which the table had once, is also among its rows."""
    old = change.old or b""
    top = _bare(b"\n".join(islice(lines_of(old[:WINDOW]), ABOVE_THE_HEADER))).splitlines()
    added = b"\n%b\n" % _bare(change.added)
    if not any(b"\n%b\n" % line in added for line in top):
        return None
    header = _header(old)
    if not header or _second_place(old, header) or not (again := _second_place(change.new, header)):
        return None
    advice = "Send only the new rows." if change.append else ONE_HEADER
    return problem_at("overwrite", change, again, HEADER_AGAIN, advice)


def two_headers(change: Change) -> Problem | None:
    """The first line of a new table of figures comes again, as when a loop writes it each time."""
    first_line, _, below = change.new[:WINDOW].partition(b"\n")
    if change.old or b"\n%b\n" % first_line not in change.new:
        return None
    header = _header(change.new)
    has_figures = regex(rb"\d").search(below.partition(b"\n")[0])
    if not header or not has_figures or not (again := _second_place(change.new, header)):
        return None
    return problem_at("malformed", change, again, HEADER_AGAIN, ONE_HEADER)


def names_columns(row: Row) -> bool:
    """Whether the row reads as a header: it has words, and no figure but for a run of years."""
    years = [cell for cell in row.cells if regex(r"(?:19|20)\d\d").fullmatch(cell)]
    others = row._replace(cells=[cell for cell in row.cells if len(years) < 2 or cell not in years])
    return not others.has_value and any(regex(r"[^\W\d]").search(cell) for cell in others.cells)


def _table(data: bytes) -> Table | None:
    from ..formats.table_layout import Table, TableError

    try:
        return Table(data)
    except TableError:
        return None


def _width(row: bytes, separator: str) -> int:
    """The number of cells, or 0 if the row stops inside quotes."""
    try:
        return len(
            next(csv.reader([row.decode(errors="replace")], delimiter=separator, strict=True))
        )
    except csv.Error:
        return 0


def _header(data: bytes) -> bytes | None:
    """The header's line, unless the table may have none and start with a row of values."""
    table = _table(data)
    if not table:
        return None
    row = table.headers.rows[-1]
    line = next(islice(data[:WINDOW].split(b"\n"), row.line - 1, None), b"")
    return _bare(line) if names_columns(row) else None


def _second_place(data: bytes, header: bytes) -> int | None:
    """Where the header stands a second time in one table."""
    lines = regex(rb"(?m)^.+").finditer(data)
    starts = (line.start() for line in lines if _bare(line[0]) == header)
    for start in islice(starts, 1, None):
        if not regex(NEXT_TABLE).search(data, max(0, start - EDGE), start):
            return start
    return None


def _bare(text: bytes) -> bytes:
    return text.lower().translate(None, INCIDENTAL)
