"""Expectations on rows and records: `columns`, `min_rows` and `keeps`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from ..contract import Expect
from ..damage.fillers import is_filler
from ..errors import Problem, listing, plural, shown
from ..formats.table_layout import Row, Table, TableError
from ..read.version import Version
from .reading import WORKBOOKS, CannotTell, File, is_json, json_of, sheet_of, text_of

NOT_A_LIST = Problem("check", "The file must be a JSON list of objects.", "Send it as one.")
KEEP = "Keep all that was there, unchanged, and only add to it."


def columns(expect: Expect, file: File) -> Problem | None:
    """The table's header, or every object in the list, has each of the columns."""
    if is_json(file.path):
        return _keys(expect, json_of(file.new, file.path))
    with _table(file) as table:
        absent = min((_absent(expect, row) for row in table.headers.rows), key=len)
    if not absent:
        return None
    advice = f"Give it a header row with the columns {listing(list(map(repr, expect.columns)))}."
    return Problem("check", f"The table lacks the column {listing(absent)}.", advice)


def min_rows(expect: Expect, file: File) -> Problem | None:
    """The table has so many rows under its header, or the list so many records."""
    needed = expect.min_rows
    if not needed:
        return None
    if is_json(file.path):
        value = json_of(file.new, file.path)
        if not isinstance(value, list):
            return NOT_A_LIST
        has = len(value)
    else:
        with _table(file) as table:
            has = _count_rows(table, expect, needed)
    if has >= needed:
        return None
    cause = f"The file has {plural(has, 'row')} of data, and it needs at least {needed}."
    return Problem("check", cause, "Send every row, and invent none.")


def keeps(expect: Expect, file: File) -> Problem | None:
    """The file still has every line, or every JSON record, that sealing found in it."""
    # What a failed task added must stay too, unless that task spoilt the file.
    original = file.must_differ_from  # That is never a draft which this task's shell has made.
    if file.start is not file.found:
        try:
            is_cut = not (is_json(file.path) or file.found.utf8.endswith(b"\n"))
            is_spoilt = is_cut or bool(_dropped(file.start, file.found, file.path))
        except CannotTell:
            is_spoilt = True
        original = file.start if is_spoilt else file.found
    lost, unit = _dropped(original, file.new, file.path), "record" if is_json(file.path) else "line"
    if not lost:
        return None
    cause = f"The file no longer has {plural(len(lost), unit)} that it had when the task began."
    return Problem("check", cause, KEEP, shown(lost[0], 200))


def _dropped(old: Version, new: Version, path: str) -> list[str]:
    if is_json(path) and new:
        json_of(new, path)  # A file that does not parse is spoilt, even if there was none before.
    if not old or not (was := text_of(old)).strip():
        return []
    if is_json(path):
        return _lost(json_of(old, path), json_of(new, path))
    return list((_lines(was) - _lines(text_of(new))).elements())


@contextmanager
def _table(file: File) -> Iterator[Table]:
    try:
        is_workbook = file.path.lower().endswith(WORKBOOKS)
        yield (Table(sheet_of(file.new), separator=",") if is_workbook else Table(file.new.open))
    except TableError as error:
        raise CannotTell(str(error)) from error


def _absent(expect: Expect, header: Row) -> list[str]:
    return [repr(column) for column in expect.columns if not header.places(column)]


def _count_rows(table: Table, expect: Expect, needed: int) -> int:
    """Count up to `needed`. A doubt about which row is the header matters only if it decides."""

    def under(header: Row) -> int:
        rows = (row for row in table.rows(header) if _holds_data(row, header))
        return sum(1 for _ in islice(rows, needed))

    counts = {under(header) for header in table.headers.rows}
    if min(counts) >= needed or max(counts) < needed:
        return max(counts)
    return under(table.header(expect.columns))


def _holds_data(row: Row, header: Row) -> bool:
    """Neither the header a second time nor a row of "TODO" makes up the number."""
    return row.cells != header.cells and not all(is_filler(cell) for cell in row.cells if cell)


def _keys(expect: Expect, value: object) -> Problem | None:
    if not isinstance(value, list) or not all(isinstance(record, dict) for record in value):
        return NOT_A_LIST
    for number, record in enumerate(value, 1):
        if absent := [repr(column) for column in expect.columns if column not in record]:
            cause = f"Record {number} lacks the key {listing(absent)}."
            return Problem("check", cause, "Give every record that key.")
    return None


def _lines(text: str) -> Counter[str]:
    return Counter(line.rstrip() for line in text.split("\n") if line.strip())


def _lost(old: object, new: object) -> list[str]:
    """Return the records of `old` that `new` lacks: the items of lists, the members of objects."""
    if isinstance(old, list) and isinstance(new, list):
        return list((Counter(map(_spelt, old)) - Counter(map(_spelt, new))).elements())
    if isinstance(old, dict) and isinstance(new, dict):
        lost = []
        for key, value in old.items():
            records = _lost(value, new[key]) if key in new else [_spelt(value)]
            lost += [f"{_spelt(key)}: {record}" for record in records]
        return lost
    return [] if _spelt(old) == _spelt(new) else [_spelt(old)]


def _spelt(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
