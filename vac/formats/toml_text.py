"""TOML, by `tomllib`, which came with Python 3.11."""

import re

import tomllib

from .source import Cut, Fault, Source, TooLarge, without_quotations

# The parser's time and memory grow with the square of the number of a key's parts.
MAX_KEY_PARTS = 100
KEY_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\."""
LONG_KEY = rf"(?m)(?:^|[\[{{,])(?:{KEY_PART}){{{MAX_KEY_PARTS}}}"


def document(source: Source) -> None:
    text = source.text(source.limits.tree_bytes)
    if re.search(LONG_KEY, text):
        raise TooLarge(f"a key has more than {MAX_KEY_PARTS} parts")
    try:
        tomllib.loads(text)
    except ValueError as error:
        what, _, place = str(error).partition(" (at ")
        if "end of document" in place:
            raise Cut.at("it stops before a value or a table's name is complete", text) from None
        line, column = re.findall(r"\d+", f"0 0 {place}")[-2:]
        raise Fault(without_quotations(what), int(line), int(column)) from None
