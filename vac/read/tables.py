"""Reads a table as people save it: finds its separator and header, then streams its rows.

A table that cannot be read raises a `ValueError`, whose message holds none of the file's text.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, dropwhile, islice
from typing import Any

from .header import MAX_PREAMBLE, Row, commonest_width, find_headers
from .numbers import number
from .text import as_text

SAMPLE_CHARACTERS, SAMPLE_ROWS = 2**18, 200
BLOCK_ROWS = 256  # Fewer than the 700 new lists at which Python starts to look for garbage.
# Where two fit, the earlier wins: commas also stand in numbers and in prose.
SEPARATORS, NO_SEPARATOR = "\t;|,", "\x1f"
DECLARED = rf'(?i)"?sep=([{SEPARATORS}])"?\s*'
NOT_A_TABLE = r'\s*(\{\s*["}]|\[\s*([]["{]|\d+,)|<[?!a-z]|%PDF-)'
# The first words of a row that sums up the others, as "North Total" does, and of a footnote.
TOTAL = r"(?:grand |sub-?)?total(?:s|e|es)?|sum|summe|gesamt|итого|合计|总计|小计|合計|總計"
NOTE = r"(?:sources?|notes?):|(?:数据)?来源|备?注[:：]"
TOTAL_LABEL = rf"(?i)[*_]*(?:(?:{TOTAL})\s?([:：(].*)?|overall|.+ (?-i:Total|TOTAL))[*_]*"
UNITS = r"(?:,[^\d,]{0,6})+"  # The cells of a row of units, which has no label.

read = partial(csv.reader, skipinitialspace=True)
# Some rows as the file has them, empty ones too, after the lines on which they end.
Block = tuple[Sequence[int], list[list[str]]]


class Table:
    """A table of separated values, whose bytes `source` opens. At first only its top is read.

    Attributes:
        separator: What stands between cells, or `NO_SEPARATOR` if there is one column.
        sample: The first rows, and `headers` those of them that may be the header.
    """

    def __init__(self, source: Any, encoding: str | None = None, separator: str = "") -> None:
        self.text: Any = lambda: as_text(source(), encoding)
        with self.text() as stream:
            lines = stream.readlines(SAMPLE_CHARACTERS) or [""]
        start = "".join(lines[:MAX_PREAMBLE])
        if "\0" in start or (not separator and re.match(NOT_A_TABLE, start)):
            raise ValueError(
                "it is not text, or starts like JSON, markup or PDF and not like a table"
            )
        if declared := re.fullmatch(DECLARED, lines[0]):
            separator, lines[0] = declared[1], "\n"
        self.separator = separator = separator or find_separator(lines)
        self.sample = rows = _sample(lines, separator)
        if not rows:
            raise ValueError("it has no row that can be read as a header")
        if rows[2:] and all(row.after_gap for row in rows[2:]):  # It is double-spaced.
            rows = [row._replace(after_gap=False) for row in rows]
        prose = {
            at for at, line in enumerate(lines, 1) if separator in ",;" and f"{separator} " in line
        }
        self.headers = find_headers(rows, prose)

    def blocks(self, header: Row) -> Iterator[Block]:
        """Yield all that stands under `header`, for a reader that must be fast."""
        with self.text() as stream:
            yield from _blocks(
                islice(stream, header.line, None), self.separator, header.line, BLOCK_ROWS
            )

    def rows(self, header: Row) -> Iterator[Row]:
        """Yield the rows under `header` that hold something, however many cells each has."""
        return rows_of(self.blocks(header), self.separator)

    def records(self, header: Row) -> Iterator[list[str]]:
        """Yield the cells of those that count as rows, which a row of units at the top does not."""
        rows = (row.cells for row in self.rows(header) if row.cells != header.cells)
        return records(dropwhile(lambda cells: re.fullmatch(UNITS, ",".join(cells)), rows))


def records(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Leave out notes and rows of totals. A total that is all there is may be the answer."""
    first = list(islice(rows, 2))
    for cells in chain(first, rows):
        label = next(filter(None, cells), "")
        is_the_answer = len(first) == 1 and re.search("[1-9]", "".join(cells))
        is_note = len(cells) == 1 and re.match(f"(?i)# |{NOTE}", label)
        if is_the_answer or not (is_note or re.fullmatch(TOTAL_LABEL, label)):
            yield cells


def rows_of(blocks: Iterable[Block], separator: str, after_gap: bool = False) -> Iterator[Row]:
    """Yield the rows that are not empty, a rule of dashes or a code fence."""
    for line, raw in chain.from_iterable(zip(*block, strict=True) for block in blocks):
        row = Row(line, list(map(str.strip, raw)), after_gap)
        joined = "".join(row.cells)
        # Outside Markdown, a lone dash is a cell without a value.
        is_rule = re.fullmatch(r"[=:+ ]*-[-=:+ ]*|```[a-z]*", joined)
        after_gap = bool(
            not joined or (is_rule and (separator == "|" or max(map(len, row.cells)) > 1))
        )
        if not after_gap:
            yield row


def find_separator(lines: list[str]) -> str:
    """Return the one that cuts the most rows alike, under a header that it cuts too."""
    whole = [row.cells[0] for row in _sample(lines, NO_SEPARATOR)]
    words = [line for line in whole if not number(line)]
    if words != whole and not re.search(f"[{SEPARATORS}]", "".join(words)):
        return NO_SEPARATOR  # One column, perhaps with decimal commas.
    counts = {NO_SEPARATOR: 0}
    for separator in filter("".join(lines).count, SEPARATORS):
        rows = _sample(lines, separator)
        count, _ = commonest_width(rows)
        first = next((at for at, row in enumerate(rows) if row.cells[1:]), 0)
        # A header with no row under it is set apart from its title.
        is_alone = (
            first and first == len(rows) - 1 and (rows[first].after_gap or lines[0][0] == "#")
        )
        if count and (not first or is_alone or count > max(1, (len(rows) - first) / 2)):
            # Decimal commas cut every row alike too, and a title's commas would tip the scale.
            has_commas = any("," in cell and number(cell) for cell in rows[-1].cells)
            counts[separator] = count + MAX_PREAMBLE * has_commas
    return max(counts, key=counts.__getitem__)


def _blocks(lines: Iterator[str], separator: str, before: int, size: int) -> Iterator[Block]:
    while text := list(islice(lines, size)):
        reader = read(chain(text, lines), delimiter=separator, strict=True)
        try:
            rows = list(islice(reader, len(text)))
        except csv.Error as error:
            # Spreadsheets take text after a closing quotation mark. A stray mark can also swallow
            # rows, so that is allowed only if each line is still a row.
            rows = []
            with suppress(csv.Error):
                rows = list(read([*text, ""], delimiter=separator))[:-1]
            if len(rows) != len(text) or reader.line_num > len(text):
                raise ValueError(
                    f"line {before + reader.line_num} is not valid CSV: {error}"
                ) from None
        ends: Sequence[int] = range(before + 1, before + len(rows) + 1)
        if reader.line_num > len(rows):  # A quoted cell spans several lines.
            lengths = (len(re.split(r"\r\n?|\n", ",".join(row))) for row in rows)
            ends = list(accumulate(lengths, initial=before))[1:]
        yield ends, rows
        before = ends[-1]


def _sample(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(ValueError):  # The wrong separator, or a fault that the full pass will report.
        rows += islice(rows_of(_blocks(iter(lines), separator, 0, 1), separator), SAMPLE_ROWS)
    return rows
