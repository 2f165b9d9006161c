"""Expectations on rows and records: `columns`, `min_rows` and `keeps`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse, islice
from typing import Any

from ..contract import Expect
from ..damage.shells import are_fillers
from ..errors import Problem, listing, plural, shown
from ..read.change import File
from ..read.json_values import leaves
from ..read.tables import Table, records
from ..read.version import Version

LINE = r"(?<![^\r\n])[^\r\n]*\S"
JSON = "json", "jsonl", "ipynb"
NOT_A_LIST = Problem("check", "The file must be a JSON list of objects.", "Send it as one.")
KEEP = "Keep all that was there, unchanged, and only add to it."


def columns(expect: Expect, file: File) -> Problem | None:
    """The table's header, or every object in the list, has each of the columns."""
    if file.kind.name in JSON:
        if not isinstance(file.json, list) or set(map(type, file.json)) - {dict}:
            return NOT_A_LIST
        for number, record in enumerate(file.json, 1):
            if absent := [repr(column) for column in expect.columns if column not in record]:
                cause = f"Record {number} lacks the key {listing(absent)}."
                return Problem("check", cause, "Give every record that key.")
        return None
    headers = _table(expect, file).headers
    lacking = ([repr(name) for name in expect.columns if not row.places(name)] for row in headers)
    if absent := min(lacking, key=len):
        advice = f"Give it a header row with the columns {listing([*map(repr, expect.columns)])}."
        return Problem("check", f"The table lacks the column {listing(absent)}.", advice)
    return None


def min_rows(expect: Expect, file: File) -> Problem | None:
    """The table has so many rows under its header, or the list so many records."""
    needed = expect.min_rows

    def count(rows: Any) -> int:
        return len([*islice(filterfalse(are_fillers, rows), needed)])

    if not needed:
        return None
    if file.kind.name not in JSON:
        table = _table(expect, file)
        fitting = [row for row in table.headers if all(map(row.places, expect.columns))]
        counts = [count(table.records(header)) for header in fitting or table.headers]
        if (has := min(counts)) < needed == max(counts):
            raise ValueError("it is not certain which of its first rows is the header")
    elif isinstance(file.json, list):
        values = ([str(leaf) for _, leaf in leaves(item) if leaf is not None] for item in file.json)
        has = count(records(values))
    else:
        return NOT_A_LIST
    cause = f"The file has {plural(has, 'row')} of data, and it needs at least {needed}."
    advice = "Send every row, and invent none. A row of totals does not count."
    return None if has >= needed else Problem("check", cause, advice)


def keeps(earlier: Sequence[Version], expect: Expect, file: File) -> Problem | None:
    """The file still has every line, or every JSON record, that sealing found in it."""
    start, found, original = (File(file.path, version) for version in earlier)
    # What a failed task added must stay too, unless that task spoilt the file.
    if start.version is not found.version:
        try:
            is_cut = not (file.kind.name in JSON or found.data.endswith(b"\n"))
            original = start if is_cut or _dropped(start, found) else found
        except ValueError:
            original = start
    lost, unit = _dropped(original, file), "record" if file.kind.name in JSON else "line"
    cause = f"The file no longer has {plural(len(lost), unit)} that it had when the task began."
    return Problem("check", cause, KEEP, shown(lost[0], 200)) if lost else None


def _table(expect: Expect, file: File) -> Any:
    if file.kind.name != "xlsx":
        return file.table
    from ..claims.finding import Undecided
    from ..claims.table import workbook

    try:
        saved = workbook.read(file.version.open, "the workbook", expect.sheet)
    except Undecided as error:
        which = f"the sheet {expect.sheet!r}" if expect.sheet else "one sheet that is not empty"
        cause = f"the workbook must have {which}" if "sheets" in error.evidence else error
        raise ValueError(cause) from error
    return Table(Version(saved.csv).open, separator=",")


def _dropped(old: File, new: File) -> list[str]:
    if new.kind.name in JSON:
        value = new.json  # A file that does not parse is spoilt, even if there was none before.
        return _lost(old.json, value) if old.end else []
    before, after = (Counter(re.findall(LINE, each.full_text)) for each in (old, new))
    return list((before - after).elements())


def _lost(old: object, new: object) -> list[str]:
    """Return the records of `old` that `new` lacks: the items of lists, the members of objects."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [f"{key}: {each}" for key in old for each in _lost(old[key], new.get(key, ...))]
    if not (isinstance(old, list) and isinstance(new, list)):
        old, new = [old], [new]
    spelt = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=repr).encode
    return list((Counter(map(spelt, old)) - Counter(map(spelt, new))).elements())
