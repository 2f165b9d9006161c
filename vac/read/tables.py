"""Reads a table as people save it: finds its separator and header, then streams its rows."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, TextIO

from .header import MAX_PREAMBLE, Headers, Row, TableError, commonest_width, find_headers
from .numbers import number
from .text import as_text

SAMPLE_CHARACTERS = 2**18
SAMPLE_ROWS = 200
# Fewer than the 700 new lists at which Python starts to look for garbage.
BLOCK_ROWS = 256
# Where two fit, the earlier wins: commas also stand in numbers and in prose.
SEPARATORS = "\t;|,"
SEPARATED = re.compile(f"[{SEPARATORS}]")
NO_SEPARATOR = "\x1f"
DECLARED = re.compile(rf'"?sep=([{SEPARATORS}])"?\s*', re.IGNORECASE)
NOT_A_TABLE = re.compile(r'\s*(\{\s*["}]|\[\s*([]["{]|\d+,)|<[?!a-z]|%PDF-)')
LINE_END = re.compile(r"\r\n?|\n")
RULE = re.compile(r"[-=:+ ]*-[-=:+ ]*|```[a-z]*")


# The first words of a row that sums up the others, as "North Total" does, and of a footnote.
TOTAL = r"(?:grand |sub-?)?total(?:s|e|es)?|sum|summe|gesamt|итого|合计|总计|小计|合計|總計"
NOTE = r"(?:sources?|notes?):|(?:数据)?来源|备?注[:：]"
TOTAL_LABEL = re.compile(rf"(?i)[*_]*(?:(?:{TOTAL})\s?([:：(].*)?|.+ total)[*_]*")

read = partial(csv.reader, skipinitialspace=True)


@dataclass(frozen=True)
class Block:
    """Some rows as the file has them, empty ones too, for a reader that must be fast."""

    rows: list[list[str]]
    line_before: int
    last_line: int

    def lines(self) -> Iterator[int]:
        """The line on which each row ends. A quoted cell may span several."""
        line, one_each = self.line_before, self.last_line - self.line_before == len(self.rows)
        for row in self.rows:
            line += 1 if one_each else 1 + len(LINE_END.findall(",".join(row)))
            yield line


class Table:
    """A table of separated values. Only its first rows are read until `rows` is called.

    Args:
        source: The file's bytes, or a function that opens it anew for reading bytes.
        encoding: By default UTF-8, or UTF-16 or UTF-32 if the first bytes show that.
        separator: By default it is found from the first rows.

    Attributes:
        separator: What stands between cells; `NO_SEPARATOR` if there is one column.
        headers: The rows that may be the header.

    Raises:
        TableError: The file is not a table, or has no row.
    """

    def __init__(
        self,
        source: bytes | Callable[[], BinaryIO],
        encoding: str | None = None,
        *,
        separator: str | None = None,
    ) -> None:
        self._open = partial(io.BytesIO, source) if isinstance(source, bytes) else source
        self._encoding = encoding
        with self.text() as stream:
            try:
                lines = stream.readlines(SAMPLE_CHARACTERS)
            except UnicodeError:
                raise TableError(f"it is not valid {stream.encoding}") from None
        start = "".join(lines[:MAX_PREAMBLE])
        if "\0" in start:
            raise TableError("it is not text")
        if separator is None and NOT_A_TABLE.match(start):
            raise TableError("it starts like JSON, markup or PDF, and not like a table")
        if lines and (declared := DECLARED.fullmatch(lines[0])):
            self.separator, lines[0] = declared[1], "\n"
        else:
            self.separator = separator or find_separator(lines)
        self.headers = _headers(lines, self.separator)

    def header(self, columns: Collection[str] = ()) -> Row:
        """The header. Where the file leaves it open, it is the row that has all of `columns`.

        Raises:
            TableError: Neither the file nor `columns` settles it.
        """
        return self.headers.choose(columns)

    def rows(self, header: Row) -> Iterator[Row]:
        """The rows under `header` that hold something, however many cells each has.

        Raises:
            TableError: A quotation mark is left open, or a cell is
                longer than `csv.field_size_limit()`.
        """
        return _rows(self.blocks(header), self.separator)

    def records(self, header: Row) -> Iterator[list[str]]:
        """The cells of the rows that count as rows. It raises what `rows` does."""
        return records(row.cells for row in self.rows(header) if row.cells != header.cells)

    def blocks(self, header: Row) -> Iterator[Block]:
        """All that stands under `header`. It raises what `rows` does."""
        with self.text() as stream:
            yield from _blocks(stream, self.separator, skip=header.line, size=BLOCK_ROWS)

    def text(self) -> TextIO:
        """The whole file, opened anew."""
        return as_text(self._open(), self._encoding)


def records(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    """Leave out the rows of totals and the notes. A total that is all there is may be the answer."""
    rest = iter(rows)
    first = list(islice(rest, 2))
    for cells in chain(first, rest):
        label, *others = [*filter(None, cells)] or [""]
        is_the_answer = len(first) == 1 and re.search("[1-9]", "".join(others))
        is_note = len(cells) == 1 and re.match(f"(?i)# |{NOTE}", label)
        if is_the_answer or not (is_note or TOTAL_LABEL.fullmatch(label)):
            yield cells


def _blocks(lines: Iterable[str], separator: str, *, skip: int, size: int) -> Iterator[Block]:
    rest, before = iter(lines), skip
    try:
        list(islice(rest, skip))
        while text := list(islice(rest, size)):
            reader = read(chain(text, rest), delimiter=separator, strict=True)
            try:
                rows = list(islice(reader, len(text)))
                length = reader.line_num
            except csv.Error:
                # Spreadsheets take text after a closing quotation mark. A stray mark can also
                # swallow rows, so that is allowed only if each line is still a row.
                rows, length = list(read([*text, ""], delimiter=separator))[:-1], len(text)
                if len(rows) != length or reader.line_num > length:
                    raise
            yield Block(rows, before, before + length)
            before += length
    except csv.Error as error:
        raise TableError(f"line {before + reader.line_num} is not valid CSV: {error}") from None
    except UnicodeError as error:
        raise TableError(f"it cannot be decoded: {error}") from None


def _rows(blocks: Iterable[Block], separator: str) -> Iterator[Row]:
    after_gap = False
    for block in blocks:
        for line, raw in zip(block.lines(), block.rows, strict=True):
            row = Row(line, list(map(str.strip, raw)), after_gap)
            after_gap = is_gap(row.cells, separator)
            if not after_gap:
                yield row


def is_gap(cells: list[str], separator: str) -> bool:
    """Whether a row is empty, a rule of dashes or a code fence."""
    joined = "".join(cells)
    if not RULE.fullmatch(joined):
        return not joined
    # Outside Markdown, a lone dash is a cell without a value.
    return separator == "|" or max(map(len, cells)) > 1


def _sample(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(TableError):  # The wrong separator, or a fault that the full pass will report.
        for row in _rows(_blocks(lines, separator, skip=0, size=1), separator):
            rows.append(row)
            if len(rows) == SAMPLE_ROWS:
                break
    return rows


def _headers(lines: list[str], separator: str) -> Headers:
    rows = _sample(lines, separator)
    if not rows:
        raise TableError("it has no row that can be read as a header")
    spaced = {at for at, line in enumerate(lines, 1) if f"{separator} " in line}
    headers = find_headers(rows, prose=spaced if separator in ",;" else set())
    if separator == NO_SEPARATOR:
        uncut = any(SEPARATED.search(row.cells[0]) and not row.has_value for row in rows)
        return Headers(headers.rows, certain=headers.certain and not uncut)
    return headers


def find_separator(lines: list[str]) -> str:
    """The one that cuts the most rows alike, under a header that it cuts too."""
    whole = [row.cells[0] for row in _sample(lines, NO_SEPARATOR)]
    words = [line for line in whole if not number(line)]
    if len(words) < len(whole) and not any(map(SEPARATED.search, words)):
        return NO_SEPARATOR  # One column, perhaps with decimal commas.
    best, most = NO_SEPARATOR, 0
    for separator in SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows = _sample(lines, separator)
        count, _ = commonest_width(rows)
        first = next((at for at, row in enumerate(rows) if len(row.cells) > 1), 0)
        # A header with no row under it is set apart from its title.
        is_alone = 0 < first == len(rows) - 1 and (
            rows[first].after_gap or lines[0].startswith("#")
        )
        if first and not is_alone and count <= max(1, (len(rows) - first) / 2):
            continue
        # Decimal commas cut every row alike too, and a title's commas would then tip the scale.
        if count and any("," in cell and number(cell) for cell in rows[-1].cells):
            count += MAX_PREAMBLE
        if count > most:
            best, most = separator, count
    return best
