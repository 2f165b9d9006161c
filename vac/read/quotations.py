"""Where a text only quotes: strings and comments in source code, samples and quotes in prose."""

import re
from array import array
from collections.abc import Iterable
from contextlib import suppress

from . import javascript, literals, markdown
from .kinds import Kind

MARKUP = (
    r"(?s:<(?P<name>pre|code|textarea|script)\b.*?(?:</(?P=name)>|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z))"
)
QUOTATION = (
    r""""[^"\n]{1,300}"|“.{1,300}?”|「.{1,300}?」|«.{1,300}?»|(?<!\w)'[^'\n]{1,300}'(?!\w)"""
)
# Code, and from the line end before it, a line that is indented or starts with ">".
SET_APART = rf"{markdown.FILLER}[{markdown.FILLER}\n]*|\n(?:  |\t|>(?!>{{4}})).*"
FAMILIES = {"table": r'"[^"]*"?', "page": f"{MARKUP}|{QUOTATION}"}


def bounds(text: str, kind: Kind) -> "array[int]":
    """Return the start and the end of each such passage, in one rising sequence."""
    found = array("q")
    with suppress(literals.Unclosed, RecursionError):  # What is never closed quotes nothing.
        for start, end, *_ in _spans(text, kind):
            found.extend((start, end - 1))
    return found


def spans_in_source(text: str, language: str) -> Iterable[literals.Span]:
    """Return the strings and comments of source code, or raise `Unclosed`."""
    if language in ("javascript", "tsx", "typescript"):
        return javascript.Scanner(text, jsx=language != "typescript").spans()
    return literals.spans(text, language)


def _spans(text: str, kind: Kind) -> Iterable[tuple[int, int] | literals.Span]:
    pattern = FAMILIES.get("page" if kind.name in ("xml", "svg", "plist") else kind.family)
    if not pattern and kind.family in ("source", "data"):
        return spans_in_source(text, kind.name)
    if not pattern:
        text, pattern = markdown.prose(text, markdown.FILLER), f"{SET_APART}|{FAMILIES['page']}"
    return (found.span() for found in re.finditer(pattern, text))
