"""JSON, its dialects, JSON Lines and notebooks."""

import json
import re
from collections import Counter
from typing import Any

from ..read.change import File
from ..read.json_values import STRING, leaves, without_comments
from .source import Cut, Empty, Fault, Source, require, without_quotations

TAKES_COMMENTS = (
    r"(?i)(?:^|/)(?:\.(?:vscode|devcontainer|zed|cursor|gemini|theia|codesandbox)/.+"
    r"|(?:[^/]*\.)?(?:[tj]sconfig|appsettings|api-extractor|devcontainer|eslintrc)(?:[._-][^/]*)?"
    r"|\.?(?:babelrc|babel\.config|biome|cspell|deno|jscsrc|jshintrc|keybindings|launchsettings"
    r"|language-configuration|markdownlint|nx|oxlintrc|pyrightconfig|renovate|rush|swcrc|tsdoc"
    r"|tslint|turbo|typedoc))\.json$|\.jsonc$"
)
# What is left of a word, a number or an escape when the text stops inside it.
HALF_A_TOKEN = r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4})?\s*\Z"
ONE_VALUE = (
    "Send the whole file as one JSON value, with no comments, trailing commas or text around it."
)
ONE_A_LINE = "Send the whole file, with one JSON value on each line."

# With `len` for hooks, no object is kept and no number converted, so any number of digits passes.
# `int` raises a ValueError for NaN and Infinity, which Python reads and JSON does not allow.
VALIDATOR = json.JSONDecoder(
    object_pairs_hook=len, parse_int=len, parse_float=len, parse_constant=int
)
NOTEBOOK = json.JSONDecoder(parse_int=len, parse_float=len)  # Jupyter writes NaN into outputs.


def document(source: Source) -> None:
    """One JSON value, unless the file's name or the version before it shows a dialect."""
    if _passes(_strict, source):
        return
    usual = _with_comments if re.search(TAKES_COMMENTS, source.path) else _strict
    before = source.before and Source(source.path, source.before, None, source.limits)
    dialects = (usual, lines, _with_comments) if before and before.head(2**10).strip() else ()
    next((each for each in dialects if _passes(each, before)), usual)(source)


def lines(source: Source) -> None:
    """A JSON value on each line that is not blank."""
    with source.open_text() as text:
        remaining = source.lines(text)
        for number, line in enumerate(remaining, 1):
            try:
                if not line.isspace():
                    _parse(line.rstrip("\r\n"))
            except Fault as fault:
                if any(map(str.strip, remaining)):  # Only the last can have been cut off.
                    fault.kind, fault.says = Fault.kind, Fault.says
                fault.line, fault.advice = number, ONE_A_LINE
                raise


def notebook(source: Source) -> None:
    """A JSON object with a list of cells. Notebooks of version 3 have worksheets instead."""
    value = _parse(source.text(source.limits.json_bytes), NOTEBOOK)
    cells = value.get("cells", value.get("worksheets")) if isinstance(value, dict) else None
    are_cells = isinstance(cells, list) and set(map(type, cells)) <= {dict}
    require(are_cells, 'it has no list of objects under "cells"')
    if not cells:
        raise Empty("the notebook has no cell")


def contents(file: File) -> Counter[object]:
    """Count the cells of a notebook, or the values of other JSON, each with its key."""
    if file.kind.name != "ipynb":
        return Counter((key, repr(value)) for key, value in leaves(file.json))
    return Counter(
        (cell["cell_type"], "".join(cell["source"]), repr(cell.get("attachments") or None))
        for cell in map(dict, file.json["cells"])
    )


def _strict(source: Source) -> None:
    _parse(source.text(source.limits.json_bytes))


def _with_comments(source: Source) -> None:
    _parse(without_comments(source.text(source.limits.json_bytes)))


def _passes(read: Any, source: Any) -> bool:
    try:
        read(source)
    except (Fault, RecursionError):
        return False
    return True


def _parse(text: str, decoder: json.JSONDecoder = VALIDATOR) -> Any:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        is_half = error.msg != "Extra data" and re.compile(HALF_A_TOKEN).match(text, error.pos)
        if is_half or error.msg.startswith("Unterminated string"):
            raise Cut.at("it stops before the JSON value is complete", text) from None
        what = without_quotations(error.msg.removesuffix(" at"))
        raise Fault.at(what, text, error.pos, ONE_VALUE) from None
    except ValueError:
        at = next(m.start() for m in re.finditer(f"{STRING}|(NaN|-?Infinity)", text) if m[1])
        raise Fault.at("NaN and Infinity are no JSON", text, at, "Use null instead.") from None
