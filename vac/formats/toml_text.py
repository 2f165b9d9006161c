"""TOML, by `tomllib`, which came with Python 3.11."""

from __future__ import annotations

import re
from importlib import import_module

from .flaw import Fault, Kind, without_quotations
from .source import Source

tomllib = import_module("tomllib")

PLACE = re.compile(r" \(at line (\d+), column (\d+)\)\Z")
AT_THE_END = " (at end of document)"
KEY_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\."""


def document(source: Source) -> None:
    text, depth = source.text(source.limits.tree_bytes), source.limits.depth
    # The parser's time and memory grow with the square of a key's parts.
    if long_key := re.search(rf"(?m)^[ \t]*\[{{0,2}}(?:{KEY_PART}){{{depth}}}", text):
        raise Fault.at(Kind.TOO_LARGE, f"a key has more than {depth} parts", text, long_key.start())
    try:
        tomllib.loads(text)
    except ValueError as error:
        message = str(error)
        if message.endswith(AT_THE_END):
            what = "it stops before a value or a table's name is complete"
            raise Fault.at(Kind.CUT, what, text, len(text.rstrip())) from None
        place = PLACE.search(message)
        line, column = map(int, place.groups()) if place else (0, 0)
        raise Fault(
            Kind.INVALID, without_quotations(PLACE.sub("", message)), line, column
        ) from None
