"""Source code for which the standard library has no parser: it must not end with brackets open.

Each language says what its strings and comments look like, since a bracket in one does not count.
"""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator

from . import javascript, literals
from .flaw import Fault, Kind
from .literals import Span
from .source import Source

OPENERS = {")": "(", "]": "[", "}": "{"}
LONG_LINE = 200
MPEG_PACKET = 188
MID_STATEMENT = "it stops in the middle of a statement"
# A macro such as END_FOREACH may close a bracket, so that a whole file seems to lack one.
CLOSING_MACRO = re.compile(r"(?<![A-Z])END|(?m:^)[ \t]*#[ \t]*define\b[^{\n]*\}")

# Last lines that cannot end a file, once comments are gone and strings have become quotes.
OPERATORS = (",", "=", "=>", "&", "|", "?", ":", "<", ").")
SCRIPT_HEAD = (
    r"import(?: [^\"=(;]*)?|export(?: \*)?(?: \w+)?|(?:export .*)?\} from|@\w+(?:\(.*\))?"
    r"|(?:export )?(?:default )?"
    r"(?:const|let|var|type \w+|(?:class|interface|enum) [^{};]*|(?:async )?function(?: \w+)?)"
)
GO_HEAD = r"package|import|func(?: \([^()]*\))?(?: \w+)?|(?:type|const|var)(?: \w+)?"


def with_jsx(source: Source) -> None:
    Code(source, javascript.with_jsx).check(unfinished=SCRIPT_HEAD)


def typescript(source: Source) -> None:
    # Qt's translations and MPEG transport streams are also called `.ts`.
    head = source.head(2 * MPEG_PACKET)
    is_video = head[::MPEG_PACKET] == b"GG" and b"\0" in head
    if not is_video and not head.startswith(b"<?xml"):
        Code(source, javascript.without_jsx).check(unfinished=SCRIPT_HEAD)


def go(source: Source) -> None:
    code = Code(source, literals.go)
    code.check(unfinished=GO_HEAD)
    if not code.bare:
        raise code.cut("it stops before its package clause")


def rust(source: Source) -> None:
    Code(source, literals.rust).check(statements=True)


def java(source: Source) -> None:
    Code(source, literals.java).check(statements=True)


def c(source: Source) -> None:
    Code(source, literals.c).check(macros=True)


def c_sharp(source: Source) -> None:
    Code(source, literals.c_sharp).check()


def css(source: Source) -> None:
    Code(source, literals.css).check(statements=True)


class Code:
    """A source file. `bare` is its text with comments blanked and strings filled with quotes."""

    def __init__(self, source: Source, find_literals: Callable[[str], Iterator[Span]]) -> None:
        text = source.text(source.limits.code_bytes)
        self._text = text if "\n" in text else text.replace("\r", "\n")
        try:
            self.bare = _without(self._text, find_literals(self._text)).rstrip()
        except literals.Unclosed as unclosed:
            raise self._never_closed(unclosed.what, unclosed.start) from None

    def check(
        self, *, unfinished: str = "", statements: bool = False, macros: bool = False
    ) -> None:
        """Raise a fault if the code ends with a bracket or a statement open.

        Args:
            unfinished: Matches a last line that only starts a statement.
            statements: In this language, each statement ends with a semicolon or a brace.
            macros: The language has macros, which may hide a bracket.
        """
        last_line = self.bare.rpartition("\n")[2]
        # A file whose last line closes something at the margin was written to its end.
        reaches_the_end = last_line.startswith(tuple(OPENERS))
        opened = _innermost_open(self.bare)
        if opened is not None and not reaches_the_end:
            raise self._never_closed(f"the '{self.bare[opened]}'", opened)
        if opened is not None and not (macros and CLOSING_MACRO.search(self._text)):
            what = "this bracket, or one inside it, is never closed"
            raise Fault.at(Kind.INVALID, what, self._text, opened)
        if statements and not reaches_the_end and _has_trailing_words(self.bare):
            raise self.cut(MID_STATEMENT)
        if unfinished and self._is_unfinished(last_line, unfinished):
            raise self.cut(MID_STATEMENT)

    def cut(self, what: str) -> Fault:
        return Fault.at(Kind.CUT, what, self._text, len(self._text.rstrip()))

    def _never_closed(self, what: str, start: int) -> Fault:
        line = self._text.count("\n", 0, start) + 1
        return self.cut(f"{what} that opens at line {line} is never closed")

    def _is_unfinished(self, last_line: str, unfinished: str) -> bool:
        # A sentence ends with a full stop too, but a line end follows it.
        at_a_dot = last_line.endswith(".") and self._text.endswith(".")
        if at_a_dot or last_line.endswith(OPERATORS):
            return True
        return len(last_line) < LONG_LINE and re.fullmatch(unfinished, last_line) is not None


def _without(text: str, spans: Iterator[Span]) -> str:
    """The text at the same length, with each span filled in."""
    bare, position = io.StringIO(), 0
    for start, end, filler in spans:
        bare.write(text[position:start] + filler * (end - start))
        position = end
    return bare.getvalue() + text[position:]


def _has_trailing_words(code: str) -> bool:
    """Whether something follows the last whole statement."""
    return not code.endswith((";", "}")) and (";" in code or "}" in code)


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
