"""JSON, its dialects, JSON Lines and notebooks, by the standard parser."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import closing
from typing import NoReturn

from .flaw import Fault, Kind, without_quotations
from .source import Source

TAKES_COMMENTS = (
    r"(?i)(?:^|/)(?:\.(?:vscode|devcontainer|zed|cursor|theia|codesandbox)/.+"
    r"|(?:[^/]*\.)?(?:[tj]sconfig|appsettings|api-extractor|devcontainer|eslintrc)(?:[._-][^/]*)?"
    r"|\.?(?:babelrc|babel\.config|biome|cspell|deno|jscsrc|jshintrc|keybindings|launchsettings"
    r"|language-configuration|markdownlint|nx|oxlintrc|pyrightconfig|renovate|rush|swcrc|tsdoc"
    r"|tslint|turbo|typedoc))\.json$"
)
# Each of these patterns steps over strings, and has what it looks for in its group.
STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
COMMENT = rf"{STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*"
TRAILING_COMMA = rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])"
CONSTANT = rf"{STRING}|(NaN|-?Infinity)"
# What is left of a word, a number or an escape when the text stops inside it.
HALF_A_TOKEN = r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4})?\s*\Z"

ONE_VALUE = (
    "Send the whole file as one JSON value, with no comments, trailing commas or text around it."
)
ONE_A_LINE = "Send the whole file, with one JSON value on each line."


class NotANumber(ValueError):
    """The text has NaN or Infinity, which Python reads and JSON does not allow."""


def _refuse_constant(name: str) -> NoReturn:
    raise NotANumber


# With `len` for hooks, no object is kept and no number converted, so any number of digits passes.
VALIDATOR = json.JSONDecoder(
    object_pairs_hook=len, parse_int=len, parse_float=len, parse_constant=_refuse_constant
)
# Jupyter itself writes NaN into outputs.
NOTEBOOK = json.JSONDecoder(parse_int=len, parse_float=len)


def document(source: Source) -> None:
    """One JSON value, unless the file's name or the version before it shows a dialect."""
    try:
        _strict(source)
    except Fault as fault:
        dialect = _dialect(source)
        if dialect is None or (fault.kind is Kind.TOO_LARGE and dialect is not lines):
            raise
        dialect(source)


def with_comments(source: Source) -> None:
    """One JSON value, with comments and trailing commas."""
    text = source.text(source.limits.json_bytes)
    for pattern in COMMENT, TRAILING_COMMA:
        text = re.sub(pattern, _blanked, text)
    _parse(text, advice="")


def lines(source: Source) -> None:
    """A JSON value on each line that is not blank."""
    with closing(source.lines()) as remaining:
        for number, line in enumerate(remaining, 1):
            if line.isspace():
                continue
            try:
                _parse(line.rstrip("\r\n"), advice=ONE_A_LINE)
            except Fault as fault:
                if fault.kind is Kind.CUT and any(map(str.strip, remaining)):
                    what = "the line ends before its value does"
                    raise Fault(Kind.INVALID, what, number, advice=ONE_A_LINE) from None
                fault.line = number
                raise


def notebook(source: Source) -> None:
    """A JSON object with a list of cells. Notebooks of version 3 have worksheets instead."""
    value = _parse(source.text(source.limits.json_bytes), NOTEBOOK, advice=ONE_VALUE)
    cells = value.get("cells", value.get("worksheets")) if isinstance(value, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise Fault(Kind.INVALID, 'it has no list of objects under "cells"')
    if not cells:
        raise Fault(Kind.EMPTY, "the notebook has no cell")


def _strict(source: Source) -> None:
    _parse(source.text(source.limits.json_bytes), advice=ONE_VALUE)


def _dialect(source: Source) -> Callable[[Source], None] | None:
    if source.before is not None:
        before = Source(source.path, source.before, limits=source.limits)
        if not _passes(_strict, before):
            for dialect in lines, with_comments:
                if _passes(dialect, before) and before.head(2**10).strip():
                    return dialect
    return with_comments if re.search(TAKES_COMMENTS, source.path) else None


def _passes(read: Callable[[Source], None], source: Source) -> bool:
    try:
        read(source)
    except (Fault, RecursionError):
        return False
    return True


def _blanked(found: re.Match[str]) -> str:
    """Blanks take the place of what the group found, so that lines and columns still hold."""
    return re.sub(".", " ", found[0]) if found[1] else found[0]


def _parse(text: str, decoder: json.JSONDecoder = VALIDATOR, *, advice: str) -> object:
    try:
        return decoder.decode(text)
    except NotANumber:
        offset = next(found.start() for found in re.finditer(CONSTANT, text) if found[1])
        what = "NaN and Infinity are not JSON numbers"
        raise Fault.at(Kind.INVALID, what, text, offset, advice="Use null instead.") from None
    except json.JSONDecodeError as error:
        if _ends_early(error):
            what = "it stops before the JSON value is complete"
            raise Fault.at(Kind.CUT, what, text, len(text.rstrip())) from None
        what = without_quotations(error.msg.removesuffix(" at"))
        raise Fault(Kind.INVALID, what, error.lineno, error.colno, advice=advice) from None


def _ends_early(error: json.JSONDecodeError) -> bool:
    if error.msg.startswith("Unterminated string"):
        return True
    return error.msg != "Extra data" and bool(re.compile(HALF_A_TOKEN).match(error.doc, error.pos))
