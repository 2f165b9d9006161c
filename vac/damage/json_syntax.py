"""Finds the first fault in JSON text, with the standard parser but in bounded memory.

Parsed whole, a text takes up to twenty times its size in objects. So the parser gets one window at
a time, behind a short lead that puts it in the state where the last window left it. All that it may
say of a window before the last is that the text ends too early.
"""

from __future__ import annotations

import json

from vac.damage.scan import WINDOW, regex, unescaped

MAX_DEPTH = 500
MAX_QUOTES = WINDOW  # A window with more has a fault, which the parser finds.
PAIRING_ROUNDS = 3
TOO_DEEP = f"Arrays and objects are nested more than {MAX_DEPTH} deep"
ENDS_EARLY = "The text ends before the value does"

# After a comma, or after six letters: valid JSON has those only in a string, past any escape.
WINDOW_END = rb",|[A-Za-z\x80-\xff]{6}"
CONSTANT = rb'(?:[^"NI]+|"[^"]*"){1,1000}'
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))

Fault = tuple[int, str]


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number; use null")


# `len` spares the conversion of numbers, and Python's limit on the digits of an integer.
_parse = json.JSONDecoder(parse_int=len, parse_float=len, parse_constant=_no_constant).decode


def first_fault(data: bytes | bytearray, start: int = 0) -> Fault | None:
    """The offset and the cause, unless `data[start:]` is exactly one JSON value."""
    lead = b""
    while True:
        found = len(data) > start + WINDOW and regex(WINDOW_END).search(data, start + WINDOW)
        end = found.end() if found else len(data)
        text, last, offset = lead + data[start:end], end == len(data), start - len(lead)
        try:
            if not last or (len(text) > MAX_DEPTH and _openers(text) > MAX_DEPTH):
                lead = _lead(text)
            # Latin-1 keeps offsets in bytes, and the parser refuses the rest outside strings.
            _parse(text.decode("latin-1"))
        except json.JSONDecodeError as error:
            if error.pos < len(text) and not error.msg.startswith("Unterminated string"):
                return offset + error.pos, error.msg.removesuffix(" at")
            if last:
                return len(data), ENDS_EARLY
        except RecursionError:
            return start, TOO_DEEP
        except ValueError as error:
            return offset + _constant_at(unescaped(text)), str(error)
        if last:
            return None
        start = end


def _openers(text: bytes) -> int:
    return text.count(b"[") + text.count(b"{")


def _lead(text: bytes) -> bytes:
    """A short text that leaves a parser as `text` does, which ends at a comma or in a string."""
    text = unescaped(text)
    marks = text.translate(None, NOT_STRUCTURE).replace(b'""', b"")
    parts = marks.split(b'"', MAX_QUOTES)
    brackets = b"".join(parts[::2])
    for _ in range(PAIRING_ROUNDS):
        brackets = brackets.replace(b"[]", b"").replace(b"{}", b"")
    stack = bytearray()
    for bracket in brackets:
        if bracket in b"]}":
            del stack[-1:]
        elif len(stack) < MAX_DEPTH:
            stack.append(bracket)
        else:
            raise RecursionError
    lead = bytes(stack).replace(b"{", b'{"":')
    if len(parts) % 2:
        return lead + b"0,"
    is_value = not stack or text[: text.rfind(b'"')].rstrip().endswith(b":")
    return lead + (b'"' if is_value else b'0,"')


def _constant_at(text: bytes) -> int:
    position = 0
    while skipped := regex(CONSTANT).match(text, position):
        position = skipped.end()
    return position
