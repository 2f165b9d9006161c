"""Reading a file in the ways that expectations need, or saying why that cannot be done."""

from __future__ import annotations

import json
import unicodedata
from typing import NamedTuple

from ..read.text import to_utf8
from ..read.version import NOTHING, Version

MAX_BYTES = 256 * 2**20
WORKBOOKS = (".xlsx", ".xlsm")
JSON_LINES = (".jsonl", ".ndjson")
JSON = (".json", ".geojson", ".ipynb", *JSON_LINES)


class File(NamedTuple):
    """A required file as it would be (`new`), and its earlier versions in `FileHistory`."""

    root: str
    path: str
    new: Version
    start: Version = NOTHING
    found: Version = NOTHING
    must_differ_from: Version = NOTHING


class CannotTell(Exception):
    """An expectation cannot be evaluated. The message is a clause that holds no file's text."""


def text_of(content: Version) -> str:
    """Return the whole file as text. A byte that is not UTF-8 becomes a surrogate."""
    if content.is_binary:
        raise CannotTell("the file is not text")
    if content.size > MAX_BYTES:
        raise CannotTell(f"the file is over the limit of {MAX_BYTES // 2**20} MiB")
    with content.open() as file:
        return plain(to_utf8(file.read()).decode("utf-8-sig", "surrogateescape"))


def plain(text: str) -> str:
    """Return `text` with one kind of line end, and one spelling of each accent."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def is_json(path: str) -> bool:
    """Whether the name is that of JSON, or of JSON Lines."""
    return path.lower().endswith(JSON)


def json_of(content: Version, path: str) -> object:
    """Return the file's JSON value. That of JSON Lines is the list of its records."""
    text = text_of(content)
    try:
        if path.lower().endswith(JSON_LINES):
            return [_parse(line) for line in text.split("\n") if line.strip()]
        return _parse(text)
    except (ValueError, RecursionError) as error:
        raise CannotTell("the file is not plain JSON") from error


def _parse(text: str) -> object:
    def number(digits: str) -> float:
        value = float(digits)
        return int(value) if value.is_integer() else value  # JSON has one kind of number.

    return json.loads(text, parse_float=number)


def sheet_of(content: Version) -> bytes:
    """Return the one sheet of a workbook that is not empty, as CSV."""
    from ..claims.finding import Undecided
    from ..claims.table import workbook

    try:
        return workbook.read(content.open, "the workbook", None).csv
    except Undecided as error:
        several = "the workbook must have exactly one sheet that is not empty"
        raise CannotTell(several if "sheets" in error.evidence else str(error)) from error
