"""A claim's fields, read strictly: a field of the wrong type makes the claim inconclusive."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from ..errors import shown
from .finding import Undecided
from .target import File, Target

MAX_CLAIMS_BYTES = 2**24
MAX_NEAREST = 5
INTEGER = re.compile(r"[-+]?(?:(0[xX][0-9a-fA-F]{1,32})|0|[1-9][0-9]{0,39})")

DECIMAL = re.compile(r"[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][-+]?\d{1,3})?%?")


class Claim:
    """What a kind's function is given. An optional field that is null counts as left out.

    Attributes:
        observing: The claim asks for the value, and states none.
        batch: The claims of this call with the same kind and path, which one read may answer.
        files: The files that the claim has asked for.
    """

    def __init__(self, fields: dict[str, Any], target: Target, *, observing: bool = False) -> None:
        self.fields, self.target, self.observing = fields, target, observing
        self.batch = [self]
        self.files: dict[str, File] = {}

    def has(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def text(self, name: str, default: str | None = None) -> str:
        value = self.fields[name] if self.has(name) else default
        if not isinstance(value, str):
            raise Undecided(f"{name} must be a string, not {quoted(value)}")
        if not value.strip():
            raise Undecided(f"{name} is blank, so the claim says nothing")
        return value

    def texts(self, name: str) -> list[str]:
        values = self.fields.get(name)
        if not isinstance(values, list | tuple) or not all(isinstance(v, str) for v in values):
            raise Undecided(f"{name} must be a list of strings, not {quoted(values)}")
        return list(values)

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.text(name, default).strip().lower()
        if value not in choices:
            raise Undecided(f"{name} must be one of {', '.join(choices)}, not {quoted(value)}")
        return value

    def integer(self, name: str) -> int:
        """A whole number from zero up, which may be written as "0x1f" or "31"."""
        value = self.fields.get(name)
        if isinstance(value, str) and INTEGER.fullmatch(value.strip()):
            value = int(value, 0)
        if type(value) is not int or value < 0:
            raise Undecided(f'{name} must be 0 or more, as 31 or "0x1f", not {quoted(value)}')
        return value

    def bounded(self, name: str, default: int, limit: int) -> int:
        """A whole number from 1 to `limit`."""
        value = self.integer(name) if self.has(name) else default
        if not 0 < value <= limit:
            raise Undecided(f"{name} must be from 1 to {limit}")
        return value

    def decimal(self, name: str) -> Decimal:
        """A number with the digits that were given, which a string keeps better than a float."""
        value = self.fields[name]
        text = str(value).strip() if isinstance(value, str | int | float | Decimal) else ""
        if INTEGER.fullmatch(text):
            return Decimal(int(text, 0))
        if not DECIMAL.fullmatch(text):
            raise Undecided(f'{name} must be a number, as 1234.5 or "1234.5", not {quoted(value)}')
        return Decimal(text.removesuffix("%"))

    def encoding(self) -> str | None:
        """The field `encoding`, if the claim has it."""
        if not self.has("encoding"):
            return None
        name = self.text("encoding")
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise Undecided(f'encoding must be a name like "cp1252", not {quoted(name)}') from None
        return name

    def file(self, name: str = "path") -> File:
        """The file that the field `name` names. The result is recorded against its hash."""
        file = self.target.file(self.text(name) if self.has(name) else None, alone=name == "path")
        self.files[file.name] = file
        return file


def load(path: str | os.PathLike[str]) -> list[Any]:
    """The claims in a JSON file. Raises `OSError`, or `ValueError` with the cause."""
    with open(path, "rb") as stream:
        return parse(stream.read(MAX_CLAIMS_BYTES + 1))


def parse(data: bytes | str) -> list[Any]:
    """The claims in JSON text: one object, or a list."""
    if len(data) > MAX_CLAIMS_BYTES:
        raise ValueError(f"the claims are larger than {MAX_CLAIMS_BYTES} bytes")
    try:
        claims = json.loads(data, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the claims are not valid JSON: {error}") from None
    if not isinstance(claims, dict | list):
        raise ValueError("the claims must be a JSON object, or a list of them")
    return claims if isinstance(claims, list) else [claims]


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quoted(key)} stands twice in one object")
        found[key] = value
    return found


def quoted(value: object, limit: int = 120) -> str:
    """Somebody else's value, spelt as JSON and fit for a message."""
    return shown(json.dumps(value, ensure_ascii=False, default=str), limit)


def nearest(name: str, names: Iterable[str]) -> list[str]:
    """The few names most like `name`, whatever their letter case."""
    folded = {each.casefold(): each for each in names}
    return [folded[each] for each in get_close_matches(name.casefold(), folded, MAX_NEAREST)]
