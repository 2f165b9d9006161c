"""The numbers and strings in a file, where its boundaries are likeliest to lie."""

from __future__ import annotations

import enum
import math
import random
import re
import string
import sys
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from importlib import import_module
from itertools import islice
from types import CodeType
from typing import Any

MAX_TEXT = 200
MAX_NUMBER = 10**40
MAX_ITEMS = 100
MAX_DEPTH = 4
SAMPLES_PER_PATTERN = 12
EXTRA_REPEATS = 3
LOOKS_LIKE_PATTERN = re.compile(r"\\[dwsb]|\[.+\]|[.)][*+?]|\(.*\|.*\)")
CATEGORIES = {"DIGIT": string.digits, "SPACE": " \t", "WORD": "abcXYZ019_"}


def mine(thing: Any, depth: int = 0) -> Iterator[int | float | str]:
    """The constants in compiled code, or in a value that the file computed as it loaded."""
    if isinstance(thing, enum.Enum):
        yield from mine(thing.value, depth + 1)
    elif type(thing) in (int, float):
        if abs(thing) < MAX_NUMBER:
            yield thing
    elif isinstance(thing, Decimal):
        yield from mine(float(thing) if thing.is_finite() else math.nan)
    elif isinstance(thing, bytes):
        yield from mine(thing.decode("latin-1"))
    elif isinstance(thing, re.Pattern):
        yield from mine(thing.pattern)
    elif type(thing) is str and len(thing) <= MAX_TEXT:
        yield thing
        if LOOKS_LIKE_PATTERN.search(thing):
            yield from _samples(thing)
        with suppress(ValueError):
            yield from mine(float(thing))
    elif isinstance(thing, CodeType):
        for each in thing.co_consts:
            yield from mine(each)
    elif isinstance(thing, dict | list | tuple | set | frozenset) and depth < MAX_DEPTH:
        for each in islice(thing.items() if isinstance(thing, dict) else thing, MAX_ITEMS):
            yield from mine(each, depth + 1)


def _samples(pattern: str) -> list[str]:
    """Strings that are likely to match. They are only inputs, so a miss does no harm."""
    rng = random.Random(0)
    try:
        parser = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
        return [_sample(parser.parse(pattern), rng)[:MAX_TEXT] for _ in range(SAMPLES_PER_PATTERN)]
    except Exception:  # not a pattern after all, or the private parser has changed
        return []


def _sample(nodes: Any, rng: random.Random) -> str:
    text = ""
    for code, argument in nodes:
        match str(code):
            case "LITERAL":
                text += chr(argument)
            case "RANGE":
                text += chr(rng.randint(*argument))
            case "CATEGORY":
                text += rng.choice(CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), "x-"))
            case "IN" if str(argument[0][0]) != "NEGATE":
                text += _sample([rng.choice(argument)], rng)
            case "IN" | "ANY" | "NOT_LITERAL":
                text += rng.choice(CATEGORIES["WORD"])
            case "BRANCH":
                text += _sample(rng.choice(argument[1]), rng)
            case "SUBPATTERN":
                text += _sample(argument[-1], rng)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = argument
                top = most if most < MAX_TEXT else least + EXTRA_REPEATS
                count = rng.choice((least, top, rng.randint(least, top)))
                text += "".join(_sample(inner, rng) for _ in range(min(count, MAX_TEXT)))
    return text
