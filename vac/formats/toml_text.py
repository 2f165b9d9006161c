"""TOML, by `tomllib`, which came with Python 3.11."""

import re
from importlib import import_module

from .source import Cut, Fault, Source, TooLarge, without_quotations

tomllib = import_module("tomllib")

PLACE = re.compile(r" \(at line (\d+), column (\d+)\)\Z")
AT_THE_END = " (at end of document)"
# The parser's time and memory grow with the square of the number of a key's parts.
MAX_KEY_PARTS = 100
KEY_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\."""
LONG_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{KEY_PART}){{{MAX_KEY_PARTS}}}")


def document(source: Source) -> None:
    text = source.text(source.limits.tree_bytes)
    if key := LONG_KEY.search(text):
        what = f"a key has more than {MAX_KEY_PARTS} parts"
        raise TooLarge.at(what, text, key.start())
    try:
        tomllib.loads(text)
    except ValueError as error:
        message = str(error)
        if message.endswith(AT_THE_END):
            what = "it stops before a value or a table's name is complete"
            raise Cut.at(what, text) from None
        place = PLACE.search(message)
        line, column = map(int, place.groups()) if place else (0, 0)
        raise Fault(without_quotations(PLACE.sub("", message)), line, column) from None
