"""JSON and its dialects, by the standard parser."""

import json
import re
from collections.abc import Iterator
from decimal import Context, Decimal
from typing import Any

# Each of these patterns steps over strings, and has what it looks for in its group.
STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
COMMENT = rf"{STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*"
TRAILING_COMMA = rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])"
MAX_DIGITS = 400


def parse(text: str, *, by_line: bool = False) -> Any:
    """Return the value with exact numbers or, `by_line`, a list with the value of each line."""
    if by_line:
        return [parse(line) for line in text.split("\n") if line.strip()]
    return json.loads(text, parse_float=_exact)


def without_comments(text: str) -> str:
    """Return `text` with blanks for comments and trailing commas, so that positions still hold."""
    for pattern in COMMENT, TRAILING_COMMA:
        text = re.sub(pattern, lambda m: re.sub(".", " ", m[0]) if m[1] else m[0], text)
    return text


def leaves(value: object, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value that holds no other with the nearest key, and None for any other key."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield name, None
            yield from leaves(member, name)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value


def _exact(digits: str) -> int | Decimal:
    """JSON has one kind of number, so 1.0 is 1 and 2.50 is 2.5."""
    value = Decimal(digits)
    if value.adjusted() < MAX_DIGITS and value == value.to_integral():
        return int(value)
    return value.normalize(Context(len(digits)))
