"""A table as claims read it: every row has a cell for each column, and some may not be data."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

from ...read import tables
from ...read.header import Row
from ...read.tables import NO_SEPARATOR, Block, Table, rows_of
from .. import undecoded
from ..claim import quoted
from ..finding import Undecided
from ..target import CHUNK, File
from . import headed, workbook

TABLE_SUFFIXES = (".csv", ".tsv", *workbook.SUFFIXES)
# An average is no row of totals, and is as little likely to be data.
TOTAL = f"{tables.TOTAL}|average|mean"
TOTAL_LABEL = re.compile(rf"{tables.TOTAL_LABEL}|(?:average|mean)\s?([:：(].*)?")
NOTE_LABEL = re.compile(tables.NOTE, re.IGNORECASE)
INITIALS = "-=:+`*_GgSsTtAaMmNnИи合总小總数来备注"


@dataclass(frozen=True)
class Part:
    """Some rows of data, whose cells may still have blanks around them.

    `labelled` has those that call themselves a total or a footnote, by their place in `rows`.
    """

    rows: list[list[str]]
    last: Row
    labelled: dict[int, Row]

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.rows]


class Sheet:
    """A file of separated values, or one sheet of a workbook."""

    def __init__(self, file: File, name: str | None, encoding: str | None) -> None:
        self.label = file.label
        self._may_be_prose = not file.name.lower().endswith(TABLE_SUFFIXES)
        self._uncomputed: dict[int, str] = {}
        self._lines: dict[tuple[int, int, str], int] = {}
        with self._explained():
            if file.name.lower().endswith(workbook.SUFFIXES):
                saved = workbook.read(file.open, file.label, name)
                self.label, self._uncomputed = saved.label, saved.uncomputed
                self._table = Table(partial(io.BytesIO, saved.csv), separator=",")
            elif name is not None:
                raise Undecided(f"{file.label} is not a workbook, so it has no sheet")
            else:
                self._table = Table(file.open, encoding)
        self.separator = self._table.separator

    @cached_property
    def has_unknown_bytes(self) -> bool:
        with self._explained(), self._table.text() as stream:
            return any(map(undecoded.within, iter(partial(stream.read, CHUNK), "")))

    def header(self, names: list[str]) -> Row:
        """The header, which `names` settle if the file leaves it open."""
        advice = "name a column that every row fills, or add a header if it has none"
        if not names and self._may_be_prose and self.separator == NO_SEPARATOR:
            raise Undecided(f"it is not certain that {self.label} is a table; {advice}")
        headers = self._table.headers
        fitting = [row for row in headers if all(map(row.places, names))]
        if (names and len(fitting) <= 1) or headed.is_certain(self._table):
            return (fitting or headers)[-1]
        lines = " or ".join(str(row.line) for row in headers)
        cause = f"it is not certain that the header is on line {lines}"
        raise Undecided(f"{self.label}: {cause}; {advice}")

    def column(self, header: Row, name: str) -> int:
        places = header.places(name)
        if len(places) != 1:
            cells = list(map(undecoded.replaced, header.cells))
            cause = f"{self.label} has {len(places) or 'no'} columns named {quoted(name)}"
            if not (name + "".join(cells)).isascii() and self.has_unknown_bytes:
                cause += f", but {undecoded.CAUSE}"
            raise Undecided(f"{cause}; its header is {quoted(cells, 360)}", columns=cells)
        if place := self._uncomputed.get(places[0]):
            raise Undecided(f"{place} of {self.label} {workbook.UNCOMPUTED}")
        return places[0]

    def parts(self, header: Row) -> Iterator[Part]:
        """The rows under the header. Most blocks show by their first cells that all is data."""
        width, heading = len(header.cells), re.escape(header.cells[0])
        initials = re.escape(INITIALS + header.cells[0][:1])  # They spare most rows the rest.
        special = re.compile(
            rf"\n(?=[\s{initials}])[^\S\n]*"
            rf"(?:[-=:+ ]*\s*\n|```|{heading}\s*\n|[*_]*(?i:{TOTAL}|{tables.NOTE}))"
        )
        after_gap = False
        with self._explained():
            for block in self._table.blocks(header):
                ends, raws = block
                if len(raws) > 1 and set(map(len, raws)) == {width}:
                    firsts = "\n".join([row[0] for row in raws])
                    if " total" not in firsts.lower() and not special.search(f"\n{firsts}\n"):
                        last = Row(ends[-1], list(map(str.strip, raws[-1])))
                        yield Part(raws, last, {})
                        after_gap = False
                        continue
                rows = list(self._rows(block, header, after_gap=after_gap))
                after_gap = not rows or rows[-1].line != ends[-1]
                if rows:
                    labelled = {
                        at: row for at, row in enumerate(rows) if _is_total(row) or is_note(row)
                    }
                    raw = dict(zip(ends, raws, strict=True))
                    cells = [raw[row.line] + row.cells[len(raw[row.line]) :] for row in rows]
                    yield Part(cells, rows[-1], labelled)

    def _rows(self, block: Block, header: Row, *, after_gap: bool) -> Iterator[Row]:
        width = len(header.cells)
        for row in rows_of([block], self.separator, after_gap):
            line, raw = row.line, list(row.cells)
            is_short = len(raw) < header.extent and not is_note(row)
            if is_short or (len(raw) > width and row.extent > width):
                raise Undecided(
                    f"line {line} of {self.label} has {len(raw)} cells, but the header on line "
                    f"{header.line} has {width}: {quoted(row.cells)}"
                )
            row.cells.extend([""] * (width - len(raw)))
            if row.cells == header.cells:
                raise Undecided(f"line {line} of {self.label} repeats the header")
            yield row

    def cell(self, header: Row, column: int, text: str) -> str:
        """A cell, for a message. Only then is its line looked for."""
        key = header.line, column, text
        if key not in self._lines:
            rows = self._table.rows(header)
            holding = (row for row in rows if "".join(row.cells[column : column + 1]) == text)
            self._lines[key] = next(holding, header).line
        heading = quoted(header.cells[column])
        return f"the cell {quoted(text)} (line {self._lines[key]}, column {heading})"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise Undecided(f"{self.label}: {error}") from None


def _is_total(row: Row) -> bool:
    return bool(TOTAL_LABEL.fullmatch(row.cells[label(row)]))


def is_note(row: Row) -> bool:
    return bool(NOTE_LABEL.match(row.cells[0])) and row.extent == 1


def label(row: Row) -> int:
    """The place of the row's first filled cell."""
    return next(at for at, cell in enumerate(row.cells) if cell)
