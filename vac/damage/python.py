"""Python that stops mid-construct.

A small lexer of its own gives the same answer on every interpreter: `ast` would refuse syntax newer
than itself, print warnings, and run out of stack. It lets a mistake in mid-file pass.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from vac.damage.change import Change
from vac.damage.scan import EDGE, LINE_ENDS, WINDOW, regex, start_of, unescaped
from vac.damage.wording import cut_off
from vac.errors import plural

MAX_NESTING = 50
SHORT = 2**10
DEFINITIONS = (b"def ", b"class ", b"async def ", b"if __name__")
MAX_STEPS = 200_000  # through f-strings, which cost a round of Python each

_COMMENT = rb"#[^\r\n]*"
_STRING = rb"""(?:\"\"\".*?\"\"\"|'''.*?'''|"(?!"")[^"\n]*["\n]|'(?!'')[^'\n]*['\n])"""
# Everything but f-strings and t-strings, whose fields may hold any quote since Python 3.12.
PLAIN = rb"""(?s)(?:[^'"#]+|%b|(?<![fFtT])(?<![fFtT][rR])%b){1,1000}""" % (_COMMENT, _STRING)
COMMENT_OR_STRING = rb"(?s)%b|%b" % (_COMMENT, _STRING)
FORMATTED = rb"(?i)(?:^|\W)(?:r?[ft]|[ft]r)\Z"
IN_TEXT = rb"%b|\{\{?|\n"
IN_FIELD = rb"""[][(){}:'"]|#[^\n]*"""

OPEN_ENDED = (
    rb"(?:[-+/%&|^~<>=!@:\\]|(?<!import )(?<!import)\*|(?:[)\]}\"]|\b[^\W\d]\w*)\."
    rb"|\b(?:and|as|assert|async|await|del|else|from|global|import|in|is|nonlocal|not|or))\Z"
)
UNFINISHED_STATEMENT = (
    rb"(?:async +)?(?:class|def|elif|else|except|finally|for|if|try|while|with)\b[^:]*\Z"
    rb"|@|from\b(?!.*\bimport\b)|(?:from|import)\b[^;]*,\Z|async +\w+\Z"
)
# The start of `if`, `in`, `is`, `and`, `as`, `or`, `not`, `else` or `from` after an operand.
HALF_A_KEYWORD = rb"""([\w)\]}"]+) +(?:i|an?|o|no?|e|els?|f|fro?)\Z"""
PAIRED = rb"\b(?:if|else|lambda)\b|:"
BRACKET = rb"([][(){}])"
NOT_ASCII = rb"[\x80-\xff]+"
TRY = rb"try *:"
STATEMENTS = frozenset(
    b"assert async await break class continue def elif else except finally for from import pass "
    b"print raise return self try while with yield".split()
)
TAKE_AN_OPERAND = frozenset(
    b"and as assert await del else exec from global if import in is nonlocal not or print raise "
    b"return yield".split()
)


def cut(change: Change, kind: str) -> str | None:
    data = change.new
    if data.endswith(LINE_ENDS) or change.excerpt:
        return None
    try:
        start = _last_definition(data)
        where = None if start and not _open_construct(data[start:]) else _open_construct(data)
    except RecursionError:
        where = f"with f-strings nested more than {MAX_NESTING} deep"
    return where and cut_off(change, where)


def _last_definition(data: bytes) -> int:
    """Where a long file's last top-level definition starts, or 0. What precedes it is not cut."""
    start = len(data) > SHORT and max(data.rfind(b"\n" + word, -WINDOW) for word in DEFINITIONS) + 1
    in_a_string = start and any(data.count(quote, 0, start) % 2 for quote in (b'"""', b"'''"))
    return 0 if in_a_string else start


def _open_construct(data: bytes) -> str | None:
    # An escaped line end becomes a lone CR, which ends a comment but not a string.
    text = unescaped(data, b"\"'").replace(b"\\\r\n", b"\\\r").replace(b"\\\n", b"\\\r")
    position, depth, steps, code = start_of(text), 0, iter(range(MAX_STEPS)), bytearray()
    while position < len(text):
        if plain := regex(PLAIN).match(text, position):
            piece = regex(COMMENT_OR_STRING).sub(_emptied, plain[0])
            depth += _depth(piece)
            code += piece[-WINDOW:]
            position = plain.end()
        else:
            try:
                position = _string_end(text, position, steps, 0)
            except StopIteration:
                return None
            if position > len(text):
                return "inside a string"
            code += b'""'
    if depth > 0:
        return f"with {plural(depth, 'bracket')} still open"
    tail = regex(NOT_ASCII).sub(b"_", bytes(code[-WINDOW:]))
    return _open_statement(tail.replace(b"\\\r", b" ").rstrip().splitlines())


def _emptied(found: re.Match[bytes]) -> bytes:
    return b"" if found[0].startswith(b"#") else b'""'


def _depth(code: bytes) -> int:
    return len(code.translate(None, b")]}")) - len(code.translate(None, b"([{"))


def _string_end(text: bytes, start: int, steps: Iterator[int], nesting: int) -> int:
    """Where the string whose quote is at `start` ends; past the text if it never does."""
    if nesting > MAX_NESTING:
        raise RecursionError
    quote = text[start : start + 1]
    if text.startswith(quote * 3, start):
        quote *= 3
    formatted = regex(FORMATTED).search(text[max(0, start - len(" rf")) : start])
    position = start + len(quote)
    while found := regex(IN_TEXT % quote).search(text, position):
        next(steps)
        position = found.end()
        if found[0] == quote or (found[0] == b"\n" and len(quote) == 1):
            return position
        if found[0] == b"{" and formatted:
            position = _expression_end(text, position, steps, nesting)
    return len(text) + 1


def _expression_end(text: bytes, position: int, steps: Iterator[int], nesting: int) -> int:
    """Where a field's expression ends. The format after a colon reads like the string's text."""
    depth = 0
    while found := regex(IN_FIELD).search(text, position):
        next(steps)
        position, mark = found.end(), found[0]
        if mark in b"\"'":
            position = _string_end(text, found.start(), steps, nesting + 1)
        elif depth <= 0 and mark in b":}":
            return position
        elif len(mark) == 1:
            depth += _depth(mark)
    return len(text)


def _open_statement(lines: list[bytes]) -> str | None:
    """Judges the last lines of code, whose brackets pair up and whose strings are emptied."""
    statements = _statements_from_the_end(lines)
    statement, previous = next(statements, b""), next(statements, b"")
    half = regex(HALF_A_KEYWORD).search(statement[-EDGE:])
    if (
        regex(OPEN_ENDED).search(statement[-EDGE:])
        or regex(UNFINISHED_STATEMENT).match(statement)
        or (half and half[1] not in TAKE_AN_OPERAND)
        or _lacks_second_half(statement)
        or (previous.startswith(b"@") and b":" not in statement)
        or (previous and _is_half_a_word(statement, lines))
    ):
        return "in the middle of a statement"
    indent = WINDOW
    for line in reversed(lines):
        line = line.expandtabs()
        if (code := line.lstrip()) and len(line) - len(code) < indent:
            if regex(TRY).match(code):
                return "inside a try block that has no except or finally"
            indent = len(line) - len(code)
        if not indent:
            break
    return None


def _statements_from_the_end(lines: list[bytes]) -> Iterator[bytes]:
    """Logical lines, without what their brackets hold."""
    depth, kept = 0, []
    for line in reversed(lines):
        for part in reversed(regex(BRACKET).split(line)):
            outside = depth == 0
            depth -= _depth(part)
            if outside or depth == 0:
                kept.append(part)
        if depth <= 0 and line.strip():
            yield b" ".join(b"".join(reversed(kept)).split())
            depth, kept = 0, []


def _is_half_a_word(statement: bytes, lines: list[bytes]) -> bool:
    """`ret` on a line of its own parses, but no such name is in use."""
    if len(statement) < 2 or not any(word[:-1].startswith(statement) for word in STATEMENTS):
        return False
    return len(re.findall(rb"\b%b\b" % statement, b" ".join(lines))) == 1


def _lacks_second_half(statement: bytes) -> bool:
    """`a if b` with no `else`, or `lambda a` with no colon."""
    words = regex(PAIRED).findall(statement, 1)
    return words[-1:] in ([b"if"], [b"lambda"])
