"""Finds a table's separator and header from its first rows, then streams the rest."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..claim import quoted
from ..finding import Undecided
from ..target import File
from .cells import folded, number
from .header import MAX_PREAMBLE, Row, commonest_width, has_value, headers

SAMPLE_CHARACTERS = 2**18
SAMPLE_ROWS = 200
# Where two fit, the earlier wins: commas also stand in numbers and in prose.
SEPARATORS = "\t;|,"
SEPARATED = re.compile(f"[{SEPARATORS}]")
NO_SEPARATOR = "\x1f"
DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
NOT_A_TABLE = re.compile(r'\s*(\{\s*["}]|\[\s*([]["{]|\d+,)|<[?!a-z]|%PDF-)')
TABLE_SUFFIXES = (".csv", ".tsv")
RULE = re.compile(r"[-=:+ ]*-[-=:+ ]*|```[a-z]*")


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
                "name a column that every row fills, or add a header if it has none"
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
    """The rows that hold something. A rule of dashes, or a code fence, does not."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    gap = False
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            joined = "".join(cells)
            ruled = joined[:1] in "-=:+`" and RULE.fullmatch(joined)
            # Outside Markdown, a lone dash is a cell without a value.
            if joined and not (ruled and (separator == "|" or max(map(len, cells)) > 1)):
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
    prose = {
        at for at, line in enumerate(lines, 1) if separator in ",;" and f"{separator} " in line
    }
    candidates, certain = headers(rows, prose)
    if separator == NO_SEPARATOR:
        uncut = any(SEPARATED.search(row.cells[0]) and not has_value(row) for row in rows)
        certain &= file.name.lower().endswith(TABLE_SUFFIXES) and not uncut
    return Layout(separator, candidates, certain)


def _separator(lines: list[str]) -> str:
    """The one that cuts the most rows alike, under a header that it cuts too."""
    whole = [row.cells[0] for row in _sample(lines, NO_SEPARATOR)]
    words = [line for line in whole if not number(line)]
    if len(words) < len(whole) and not any(map(SEPARATED.search, words)):
        return NO_SEPARATOR  # One column, perhaps with decimal commas.
    best, most = NO_SEPARATOR, 0
    for separator in SEPARATORS:
        rows = _sample(lines, separator)
        count, _ = commonest_width(rows)
        first = next((at for at, row in enumerate(rows) if len(row.cells) > 1), 0)
        if first and count <= max(1, (len(rows) - first) / 2):
            continue
        # Decimal commas cut every row alike too, and a title's commas would then tip the scale.
        if count and any("," in cell and number(cell) for cell in rows[-1].cells):
            count += MAX_PREAMBLE
        if count > most:
            best, most = separator, count
    return best
