"""Checks on what a developer passes in, and the options that the environment sets."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from .disk.paths import spelling
from .errors import ContractViolation, WriteRefused, shown

StrPath = str | os.PathLike[str]
Names = Iterable[StrPath]

EVERYTHING = "**"
DELIVERY, MIN_BYTES, MIN_LINES = "VAC_DELIVERY", "VAC_MIN_BYTES", "VAC_MIN_LINES"
SEPARATORS = "[,，;；\r\n]"


def count(value: object, option: str) -> int:
    """Return `value`, which must be a whole number that is not negative."""
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise ContractViolation(f"{option} must be a whole number, 0 or more: {shown(repr(value))}")
    return value


def flag(value: object, option: str) -> bool:
    """Return `value`, which must be true or false."""
    if not isinstance(value, bool):
        raise ContractViolation(f"{option} must be true or false, not {shown(repr(value))}")
    return value


def paths(values: object, option: str) -> tuple[str, ...]:
    """Return `values`, which must be a list of file names or globs."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ContractViolation(f"{option} must be a list of names, not {shown(repr(values))}")
    try:
        return tuple(map(spelling, values))
    except WriteRefused as refusal:
        raise ContractViolation(f"{option}: {refusal}") from None


def globs(value: object, option: str) -> tuple[str, ...]:
    """Return the globs of an option that is `True` for every file, or `False` for none."""
    if isinstance(value, bool):
        return (EVERYTHING,) if value else ()
    return paths(value, option)


def texts(values: object, option: str) -> tuple[str, ...]:
    """Return `values`, which must be a list of texts that are not blank."""
    if isinstance(values, list | tuple) and all(map(_is_text, values)):
        return tuple(values)
    raise ContractViolation(f"{option} must be a list of texts, not {shown(repr(values))}")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def split_names(text: str) -> list[str]:
    """Return the names in a list as people type it."""
    return [name.strip() for name in re.split(SEPARATORS, text) if name.strip()]


class Demand(NamedTuple):
    """Required files, and the least size of each."""

    names: list[str]
    min_bytes: int
    min_lines: int


def from_environment(min_bytes: int, min_lines: int) -> Demand | None:
    """Return what `VAC_DELIVERY` asks for, if it is set. Of two least sizes, the higher holds."""
    if DELIVERY not in os.environ:
        return None
    names = split_names(os.environ[DELIVERY])
    if not names:
        raise ContractViolation(f"{DELIVERY} is set but names no file")
    return Demand(names, max(min_bytes, _number(MIN_BYTES)), max(min_lines, _number(MIN_LINES)))


def warn_of_unused_variables() -> None:
    """Say so, once, if the environment sets a least size but names no file."""
    unused = [name for name in (MIN_BYTES, MIN_LINES) if name in os.environ]
    if unused and DELIVERY not in os.environ:
        _warn_once(f"vac: without {DELIVERY}, {' and '.join(unused)} can have no effect")


@cache
def _warn_once(message: str) -> None:
    print(message, file=sys.stderr)


def _number(variable: str) -> int:
    text = os.environ.get(variable, "0")
    try:
        return count(int(text), variable)
    except ValueError:
        raise ContractViolation(f"{variable} must be a whole number: {shown(text)!r}") from None
