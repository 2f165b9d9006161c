"""A tool call's arguments as models really send them."""

import json
from collections.abc import Mapping

from ..errors import shown

ARGUMENTS = {
    "path": {"type": "string", "description": "Where to write, relative to the workspace."},
    "content": {"type": "string", "description": "The file's whole text, or the part to append."},
    "append": {"type": "boolean", "description": "True adds to the end. False replaces the file."},
}
APPEND = {None: False, False: False, True: True, "false": False, "true": True}

IN_PARTS = "Send a shorter first part, then each further part with append set to true."
CUT_OFF = f"The call was cut off by the token limit. {IN_PARTS}"


class Mistake(Exception):
    """The arguments do not describe a write."""


def read(arguments: object, cut_off: bool) -> tuple[str, str, bool]:
    """The path, the content, and whether to append."""
    if cut_off:
        raise Mistake(CUT_OFF)
    if isinstance(arguments, str):
        arguments = _parse(arguments)
    if not isinstance(arguments, Mapping):
        raise Mistake(f"The arguments are {_kind(arguments)}. Send an object: path and content.")
    for key in arguments:
        if key not in ARGUMENTS:
            raise Mistake(f"'{shown(str(key))}' is unknown. Send only path, content and append.")
    path, content, append = map(arguments.get, ARGUMENTS)
    if not isinstance(path, str):
        raise Mistake(f"'path' is {_kind(path)}. Send the file's name as a string.")
    if content is None:
        raise Mistake(f"'content' is missing or null. Send it. If it was too long: {IN_PARTS}")
    if isinstance(content, dict | list) and path.lower().endswith(".json"):
        content = _serialise(content)
    if not isinstance(content, str):
        raise Mistake(f"'content' is {_kind(content)}. Send the file's text as one string.")
    flag = append.lower() if isinstance(append, str) else append
    if not isinstance(flag, bool | str | None) or flag not in APPEND:
        raise Mistake(f"'append' is {_kind(append)}. Send true or false.")
    return path, content, APPEND[flag]


def _parse(text: str) -> object:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        never_closed = (
            text.find("}", error.pos) < 0 and error.msg != "Extra data" and text.lstrip()[:1] in "{"
        )
        if never_closed or error.msg.startswith("Unterminated"):
            raise Mistake(f"The arguments' JSON is cut off before its end. {IN_PARTS}") from None
        fault = f"{error.msg}, at character {error.pos + 1}"
    except (RecursionError, ValueError, ArithmeticError):
        fault = "it is nested too deeply, or a number is too long"
    raise Mistake(f"The arguments are not valid JSON: {fault}. Escape quotes and backslashes.")


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        raise Mistake("A key appears twice in one object. Send one call for each file.")
    return members


def _exact(number: str) -> float:
    from decimal import Decimal

    if Decimal(repr(value := float(number))) != Decimal(number):
        raise Mistake(f"The number {shown(number)} would be rounded. Send 'content' as a string.")
    return value


# Not strict: a raw line end inside a string can only mean a line end.
_decode = json.JSONDecoder(strict=False, object_pairs_hook=_unique, parse_float=_exact).decode


def _serialise(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2) + "\n"
    except (TypeError, ValueError, RecursionError):
        raise Mistake("'content' cannot be written as JSON. Send it as a string.") from None


def _kind(value: object) -> str:
    kinds = {str: "a string", dict: "an object", list: "an array", bool: "a boolean"}
    if isinstance(value, int | float | None) and not isinstance(value, bool):
        return "missing or null" if value is None else "a number"
    return kinds.get(type(value), f"of type {type(value).__name__}")
