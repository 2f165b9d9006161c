"""Python, by `ast`."""

import ast
import sys
import threading
import warnings
from importlib.util import decode_source
from typing import Any

from .source import Cut, Fault, Source, without_quotations

FILENAME = "<vac>"
NEVER_ENDS = ("unterminated triple-quoted", "unexpected EOF")
PYTHON_2 = "Missing parentheses in call to"
# `catch_warnings` is not safe between threads, and neither is `ast` in some releases of 3.11.
PARSING = threading.Lock()


def module(source: Source) -> None:
    data = source.data(source.limits.tree_bytes)
    try:
        text = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        what = "it is not in UTF-8, or in an encoding that it declares"
        raise Fault(what, advice="Send the whole file in UTF-8.") from None
    if _error_in(text) is None:
        return
    # The file may be written for a later Python than this one.
    from .newer_python import Rewriting

    older = Rewriting(text)
    if error := _error_in(older.text):
        what = without_quotations(error.msg)
        if _is_cut(older, error):
            raise Cut.at(what, text)
        raise Fault(what, error.lineno or 0, error.offset or 0)
    for offset, expression in older.fields:
        if not expression.strip() or _error_in(f"({expression}\n)"):
            raise Fault.at("a field of an f-string is no expression", text, offset)


def _error_in(text: str) -> SyntaxError | None:
    with PARSING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=FILENAME)
        try:
            _parse(text)
        except SyntaxError as error:
            return error
        except ValueError:  # It has a NUL, or a declared encoding gave a lone surrogate.
            return SyntaxError("it has a character that source code cannot have")
    return None


def _parse(text: str) -> None:
    if sys.version_info >= (3, 11):
        ast.parse(text, FILENAME)
    else:
        # There, `ast` crashes on a very long chain of operators. This runs the same parser.
        import symtable

        symtable.symtable(text, FILENAME, "exec")


def _is_cut(older: Any, error: SyntaxError) -> bool:
    """Whether nothing is wrong with the text but that it stops."""
    if error.msg.startswith(NEVER_ENDS):
        return True
    if error.msg.startswith(PYTHON_2):
        return bool(older.closers)  # The parser never gets to the end of such a file.
    code = older.code.rstrip()
    last_line = code.count("\n") + 1
    if older.closers:
        closed = _error_in(f"{older.text}\n{older.closers}")
        return closed is None or (closed.end_lineno or 0) >= last_line
    line, column = error.lineno or 0, error.offset or 0
    if error.msg.startswith("expected an indented block"):
        return code.endswith(":") and line >= last_line
    if error.msg.startswith("expected 'except'"):
        return line >= last_line
    # Otherwise the parser must have stumbled at the last word, or inside a string on the last line.
    rest = code.rpartition("\n")[2][max(0, column - 1) :]
    at_the_end = " " not in rest or error.msg.startswith("unterminated")
    return line > last_line or (line == last_line and at_the_end)
