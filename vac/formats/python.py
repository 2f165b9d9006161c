"""Python, by `ast`."""

import ast
import re
import symtable
import sys
import threading
import warnings
from importlib.util import decode_source

from .newer_python import Rewriting
from .source import Cut, Fault, Source, without_quotations

FILENAME = "<vac>"
NEVER_ENDS = ("unterminated triple-quoted", "unexpected EOF")
OWES_MORE = ("unterminated", "expected 'except'")
NEXT_STATEMENT = r"(?m)^(?:\w|\s*(?:def|class|return) )"
PYTHON_2 = "Missing parentheses in call to"
# `catch_warnings` is not safe between threads, and neither is `ast` in some releases of 3.11.
PARSING = threading.Lock()


def module(source: Source) -> None:
    try:
        text = decode_source(source.data(source.limits.tree_bytes))
    except (SyntaxError, ValueError, LookupError):
        raise Fault("it is not in UTF-8, or in an encoding that it declares") from None
    if _error_in(text) is None:
        return
    older = Rewriting(text)  # The file may be written for a later Python than this one.
    if error := _error_in(older.text):
        fault = Cut if _is_cut(older.code, error) else Fault
        raise fault(without_quotations(error.msg), error.lineno or 0, error.offset or 0)
    for offset, expression in older.fields:
        if not expression.strip() or _error_in(Rewriting(f"({expression}\n)").text):
            raise Fault.at("a field of an f-string is no expression", text, offset)


def _error_in(text: str) -> SyntaxError | None:
    # In 3.10, `ast` crashes on a very long chain of operators. `symtable` runs the same parser.
    parse = ast.parse if sys.version_info >= (3, 11) else symtable.symtable
    with PARSING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=FILENAME)
        try:
            parse(text, FILENAME, "exec")
        except SyntaxError as error:
            return error
        except ValueError:  # It has a NUL, or a declared encoding gave a lone surrogate.
            return SyntaxError("it has a character that source code cannot have")
    return None


def _is_cut(code: str, error: SyntaxError) -> bool:
    """Whether the text stops inside a string or a bracket, or the parser stumbled at its end."""
    line, _, below = code.split("\n", (error.lineno or 1) - 1)[-1].rstrip().partition("\n")
    if sum(map(code.count, "([{")) > sum(map(code.count, ")]}")):
        # In a file of Python 2, the parser never gets as far as that bracket.
        return error.msg.startswith(PYTHON_2) or not re.search(NEXT_STATEMENT, below)
    is_the_last_word = " " not in line[error.offset :] or error.msg.startswith(OWES_MORE)
    return error.msg.startswith(NEVER_ENDS) or (is_the_last_word and not below)
