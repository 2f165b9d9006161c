"""A tool call's arguments as models really send them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..errors import shown

# `content` comes last, so that a call which is cut off cannot lose its other arguments.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "path": {"type": "string", "description": "Where to write, relative to the workspace."},
    "append": {"type": "boolean", "description": "True adds to the end. False replaces the file."},
    "more": {"type": "boolean", "description": "True if further parts of this file follow."},
    "replace": {
        "type": ["string", "null"],
        "description": "To edit: the exact passage that content takes the place of. Else null.",
    },
    "content": {
        "type": "string",
        "description": "The file's whole text, one part of it, or the new passage.",
    },
}
FLAGS = {None: False, False: False, True: True, "false": False, "true": True}

IN_PARTS = (
    "Send the file in shorter parts: each but the last with more set to true, and each but the "
    "first with append set to true."
)


@dataclass(frozen=True)
class Call:
    """The arguments of one call."""

    path: str
    content: str
    append: bool = False
    more: bool = False
    replace: str | None = None
    lacks_append: bool = False  # It broke off before it said whether it is one.


class Mistake(Exception):
    """The arguments do not describe a write. The message is for the model."""


class CutOff(Mistake):
    """The call stopped before its end."""


def read(arguments: object, *, cut_off: bool) -> Call:
    """Return the call that `arguments`, as JSON text or a mapping, describe. Raises `Mistake`."""
    if cut_off:
        raise CutOff(f"The call was cut off by the token limit. {IN_PARTS}")
    if isinstance(arguments, str):
        arguments = _parse(arguments)
    if not isinstance(arguments, Mapping):
        raise Mistake(f"The arguments are {_kind(arguments)}. Send an object: path and content.")
    for key in arguments:
        if key not in ARGUMENTS:
            raise Mistake(f"'{shown(str(key))}' is unknown. Send only {', '.join(ARGUMENTS)}.")
    path, passage = arguments.get("path"), arguments.get("replace")
    if not isinstance(path, str):
        raise Mistake(f"'path' is {_kind(path)}. Send the file's name as a string.")
    if not isinstance(passage, str | None) and passage is not False:
        raise Mistake(f"'replace' is {_kind(passage)}. Send the passage as a string, or null.")
    content = _content(
        arguments.get("content"), as_json=path.lower().endswith(".json") and not passage
    )
    append, more = _flag(arguments, "append"), _flag(arguments, "more")
    if passage and (append or more):
        raise Mistake(
            "An edit cannot have 'append' or 'more'. Set them to false, or 'replace' to null."
        )
    return Call(path, content, append, more, passage or None)


def salvage(arguments: object) -> Call:
    """Return what can be made out of a call that `read` rejects. What cannot is empty."""
    if isinstance(arguments, str):
        arguments = _start_of(arguments)
    if not isinstance(arguments, Mapping):
        return Call("", "")
    path, passage = arguments.get("path"), arguments.get("replace")
    misnamed = (value for key, value in arguments.items() if key not in ARGUMENTS)
    content = arguments.get("content", next(misnamed, None))
    return Call(
        path if isinstance(path, str) else "",
        content if isinstance(content, str) else "",
        append=arguments.get("append") in (True, "true"),
        more=arguments.get("more") in (True, "true"),
        replace=passage if isinstance(passage, str) and passage else None,
        lacks_append="append" not in arguments,
    )


def _start_of(text: str) -> object:
    """Return the members of a JSON object as far as it can be read, the last of them in part."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        text = text if error.msg.startswith("Unterminated") else text[: error.pos]
    except (ValueError, RecursionError):
        return None
    without_half_an_escape = re.sub(r"\\(u[0-9a-fA-F]{0,3})?\Z", "", text)
    without_last_member = text[: text.rfind(",")]
    attempts = [text, text + "}", without_half_an_escape + '"}', without_last_member + "}"]
    if re.search(r'"path"\s*:\s*"[^"]*\Z', text):  # Half a path is the name of another file.
        del attempts[2]
    for attempt in attempts:
        with suppress(ValueError, RecursionError):
            return json.loads(attempt, strict=False)
    return None


def _content(value: object, *, as_json: bool) -> str:
    if value is None:
        raise Mistake(f"'content' is missing or null. Send it. If it was too long: {IN_PARTS}")
    if as_json and isinstance(value, dict | list):
        return _serialise(value)
    if not isinstance(value, str):
        raise Mistake(f"'content' is {_kind(value)}. Send the file's text as one string.")
    return value


def _flag(arguments: Mapping[str, object], key: str) -> bool:
    value = arguments.get(key)
    flag = value.lower() if isinstance(value, str) else value
    if not isinstance(flag, bool | str | None) or flag not in FLAGS:
        raise Mistake(f"'{key}' is {_kind(value)}. Send true or false.")
    return FLAGS[flag]


def _parse(text: str) -> object:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        is_an_object = text.lstrip()[:1] in "{" and error.msg != "Extra data"
        never_closed = is_an_object and "}" not in text[error.pos :]
        if never_closed or error.msg.startswith("Unterminated"):
            raise CutOff(f"The arguments' JSON is cut off before its end. {IN_PARTS}") from None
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
