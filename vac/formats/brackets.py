"""Source code for which the standard library has no parser: it must not end with brackets open.

Each language says what its strings and comments look like, since a bracket in one does not count.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from . import javascript, literals
from .flaw import Fault, Kind
from .literals import Span
from .source import Source

OPENERS = {")": "(", "]": "[", "}": "{"}
TAIL = 200

# How the code may not end, once its comments are gone and each string has become a quote.
OPERATOR = r"(?:[,=.&|?:]|=>)\Z"
SCRIPT_HEAD = (
    r"(?:^|\n)(?:import\b[^\"=(;\n]*|(?:export )?(?:async )?(?:class|interface|enum) [^{};\n]*"
    r"|export|export default|(?:export )?(?:const|let|var)|\} from)\Z"
)
GO_HEAD = r"(?:^|\n)(?:func|import|(?:type|const|var)(?: \w+)?)\Z"
AFTER_A_STATEMENT = r"[;}]\s*[^\s;{}][^;{}]*(?<![\s;])\Z"


def with_jsx(source: Source) -> None:
    _check(source, javascript.with_jsx, f"{OPERATOR}|{SCRIPT_HEAD}")


def typescript(source: Source) -> None:
    # Qt's translations and MPEG transport streams are also called `.ts`.
    head = source.head(TAIL)
    is_video = head[:1] == head[188:189] == b"G" and b"\0" in head
    if not is_video and not head.startswith(b"<?xml"):
        _check(source, javascript.without_jsx, f"{OPERATOR}|{SCRIPT_HEAD}")


def go(source: Source) -> None:
    _check(source, literals.go, f"{OPERATOR}|{GO_HEAD}")


def rust(source: Source) -> None:
    _check(source, literals.rust, AFTER_A_STATEMENT)


def java(source: Source) -> None:
    _check(source, literals.java, AFTER_A_STATEMENT)


def c(source: Source) -> None:
    _check(source, literals.c, macros=True)


def c_sharp(source: Source) -> None:
    _check(source, literals.c_sharp, macros=True)


def css(source: Source) -> None:
    _check(source, literals.css, r"\}\s*[^\s;{}@][^;{}@]*\Z")


def _check(
    source: Source,
    find_literals: Callable[[str], Iterator[Span]],
    unfinished: str | None = None,
    *,
    macros: bool = False,
) -> None:
    text = source.text(source.limits.code_bytes)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    end = len(text.rstrip())
    try:
        code = _code(text, find_literals(text)).rstrip()
    except literals.Unclosed as unclosed:
        what = f"{unclosed.what} that opens at line {_line(text, unclosed.start)} is never closed"
        raise Fault.at(Kind.CUT, what, text, end) from None
    opened = _innermost_open(code)
    if opened is None:
        if unfinished and re.search(unfinished, code[-TAIL:]):
            raise Fault.at(Kind.CUT, "it stops in the middle of a statement", text, end)
        return
    what = f"the '{code[opened]}' that opens at line {_line(text, opened)} is never closed"
    # A file whose last line closes something at the margin was written to its end.
    if not code.rpartition("\n")[2].startswith(tuple(OPENERS)):
        raise Fault.at(Kind.CUT, what, text, end)
    if not macros:
        raise Fault.at(
            Kind.INVALID, "this bracket, or one inside it, is never closed", text, opened
        )


def _code(text: str, spans: Iterator[Span]) -> str:
    """The text at the same length, with comments blanked and strings filled with quotes."""
    pieces: list[str] = []
    position = 0
    for start, end, filler in spans:
        pieces += text[position:start], filler * (end - start)
        position = end
    return "".join(pieces) + text[position:]


def _innermost_open(code: str) -> int | None:
    """The offset of the last bracket that is still open at the end."""
    left_open = [
        (opener, closer)
        for closer, opener in OPENERS.items()
        if code.count(opener) > code.count(closer)
    ]
    return max((_last_unmatched(code, *pair) for pair in left_open), default=None)


def _last_unmatched(code: str, opener: str, closer: str) -> int:
    """Going back from the end, each closer uses up one opener."""
    position = last_closer = len(code)
    while True:
        position = code.rfind(opener, 0, position)
        last_closer = code.rfind(closer, 0, last_closer)
        if position > last_closer:
            return position


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
