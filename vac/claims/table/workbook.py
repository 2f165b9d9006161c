"""One sheet of an Excel workbook, as the CSV that the table reader takes. It needs openpyxl."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time
from importlib import import_module
from typing import Any, BinaryIO

from ...errors import shown
from ..claim import quoted
from ..finding import Undecided

SUFFIXES = (".xlsx", ".xlsm")
MAX_UNPACKED = 2**28
MAX_CELLS = 2**25
INSTALL = "pip install 'verifiable-agent-core[formats]'"
UNCOMPUTED = "is a formula that was never calculated; save the workbook from a spreadsheet program"


@dataclass(frozen=True)
class Saved:
    """`uncomputed` has, by column, the first formula for which the file holds no value."""

    label: str
    csv: bytes
    uncomputed: dict[int, str]


def read(open_file: Callable[[], BinaryIO], label: str, name: str | None) -> Saved:
    """The sheet of that name, or else the only one that is not empty."""
    try:
        openpyxl = import_module("openpyxl")
    except ImportError:
        raise Undecided(f"reading a workbook needs openpyxl: {INSTALL}") from None
    try:
        with open_file() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions.
            if sum(each.file_size for each in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED:
                raise Undecided(f"{label} unpacks to more than {MAX_UNPACKED} bytes")
            # openpyxl gives either a formula or its value, so each takes a reader.
            values = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(stream, read_only=True)
            for sheet in (*values.worksheets, *formulas.worksheets):
                sheet.reset_dimensions()  # Some programs state them wrongly.
            title = _title(label, values.worksheets, name)
            return _saved(f"{label} (sheet {quoted(title)})", values[title], formulas[title])
    except Undecided:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, XML or a bad value raises.
        raise Undecided(f"{label} is not a readable workbook: {shown(str(error))}") from None


def _title(label: str, sheets: list[Any], name: str | None) -> str:
    titles: list[str] = [sheet.title for sheet in sheets]
    if name is None:
        fitting = [sheet.title for sheet in sheets if any(map(_is_filled, sheet.values))]
    else:
        fitting = [title for title in titles if title.strip().casefold() == name.strip().casefold()]
    if len(fitting) != 1:
        cause = f'{label} has the sheets {quoted(titles, 360)}; name one as "sheet"'
        raise Undecided(cause, sheets=titles)
    return str(fitting[0])


def _is_filled(row: tuple[object, ...]) -> bool:
    return any(value is not None for value in row)


def _saved(label: str, values: Any, formulas: Any) -> Saved:
    rows: list[list[str]] = []
    uncomputed: dict[int, str] = {}
    width = 0
    for cells, sources in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        row = [_text(cell.value) for cell in cells]
        for at, (cell, source) in enumerate(zip(cells, sources, strict=True)):
            # A formula that gave an empty text has no value either, but is typed as text.
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                uncomputed.setdefault(at, source.coordinate)
                if not row[0]:  # It may be a row of totals, which nothing else would show.
                    raise Undecided(f"{source.coordinate} of {label} {UNCOMPUTED}")
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        if width * len(rows) > MAX_CELLS:
            raise Undecided(f"{label} has more than {MAX_CELLS} cells")
    text = io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return Saved(label, text.getvalue().encode("utf-8"), uncomputed)


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    return "" if value is None else str(value)
