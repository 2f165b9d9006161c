"""A table as a claim reads it: each row has a cell for every column."""

from __future__ import annotations

from collections.abc import Iterator

from ...formats import table_layout
from ...formats.table_layout import Row, TableError
from ..claim import quoted
from ..finding import Undecided
from ..target import File


class Table:
    def __init__(self, file: File, columns: list[str]) -> None:
        self._file = file
        try:
            self._table = table_layout.Table(file.open)
            self.header = self._table.header(columns)
        except TableError as error:
            raise Undecided(f"{file.label}: {error}") from None
        self.separator = self._table.separator

    def column(self, name: str) -> int:
        places, cells = self.header.places(name), self.header.cells
        if len(places) != 1:
            raise Undecided(
                f"{self._file.label} has {len(places) or 'no'} columns named {quoted(name)}; "
                f"its header is {quoted(cells, 360)}",
                columns=cells,
            )
        return places[0]

    def rows(self) -> Iterator[Row]:
        header, label = self.header, self._file.label
        width = len(header.cells)
        try:
            for row in self._table.rows(header):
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
        except TableError as error:
            raise Undecided(f"{label}: {error}") from None
