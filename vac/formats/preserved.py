"""Changes that make a file much smaller, and provably lose none of its content."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from . import rows


def keeps_content(path: str, old: bytes, new: bytes) -> bool:
    """Whether `new` provably holds all that `old` did.

    That is so for JSON in which every old value still stands under its key, as often as before,
    and for a notebook that still has every cell, with or without outputs.
    """
    row = rows.find(path)
    if row is None or row.name not in ("json", "jsonl", "ipynb"):
        return False
    contents = _cells if row.name == "ipynb" else _values
    try:
        return Counter(contents(old)) <= Counter(contents(new))
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return False  # What cannot be read proves nothing.


def _values(data: bytes) -> Iterator[Hashable]:
    """Each value that holds no other, with the nearest key above it."""
    pending: list[tuple[str | None, object]] = [(None, _documents(data))]
    while pending:
        key, value = pending.pop()
        if isinstance(value, tuple) and value:
            yield from ((name, "holds more") for name, inner in value if _is_nested(inner))
            pending.extend(value)
        elif isinstance(value, list) and value:
            pending.extend((key, item) for item in value)
        elif not _is_nested(value):
            yield key, type(value), value


def _is_nested(value: object) -> bool:
    return isinstance(value, (tuple, list))


def _documents(data: bytes) -> list[object]:
    """One JSON value, or one for each line. An object is a tuple of pairs, so no key is lost."""
    from decimal import Decimal

    parse = json.JSONDecoder(
        object_pairs_hook=tuple, parse_int=Decimal, parse_float=Decimal, parse_constant=str
    ).decode
    text = data.decode(json.detect_encoding(data), "surrogateescape")
    try:
        return [parse(text)]
    except json.JSONDecodeError:
        return [parse(line) for line in text.split("\n") if line.strip()]


def _cells(data: bytes) -> Iterator[Hashable]:
    cells: list[dict[str, Any]] = json.loads(data)["cells"]
    for cell in map(dict, cells):
        attachments = json.dumps(cell.get("attachments") or {}, sort_keys=True)
        # A source is one string, or a list of lines.
        yield cell["cell_type"], "".join(cell["source"]), attachments
