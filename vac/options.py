"""The options of a workspace, and checks on all that a developer passes in."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from .disk.paths import inside, spelling
from .errors import ContractViolation, WriteRefused, shown

StrPath = str | os.PathLike[str]
Names = Iterable[StrPath]

MAX_BYTES = 8 * 2**20
EVERYTHING = "**"
DELIVERY = "VAC_DELIVERY"


@dataclass(frozen=True)
class Options:
    """The arguments of `Workspace` that hold with or without a contract.

    They are sealed with the contract, so that every process that joins the task obeys them.
    """

    allow_shrink: tuple[str, ...] = ()
    allow_same: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    must_pass: tuple[str, ...] = ()
    max_bytes: int = MAX_BYTES
    locks: bool = True
    watch: bool = False
    adopt: bool = False

    @classmethod
    def of(cls, root: str, **given: Any) -> Options:
        """Make options as people give them. Raises `ContractViolation` for a bad one."""
        checked = {key: CHECKS[key](value, key) for key, value in given.items()}
        for key in checked.keys() & {"allow_shrink", "allow_same", "protect", "ignore"}:
            checked[key] = tuple(_from_root(root, glob, key) for glob in checked[key])
        return cls(**checked)


def require(is_right: object, option: str, wanted: str, value: object) -> None:
    """Raise `ContractViolation`, naming the option, unless its value `is_right`."""
    if not is_right:
        raise ContractViolation(f"{option} must be {wanted}, not {shown(repr(value))}")


def count(value: Any, option: str) -> Any:
    """Return `value`, which must be a whole number that is not negative."""
    require(type(value) is int and value >= 0, option, "a whole number, 0 or more", value)
    return value


def flag(value: object, option: str) -> bool:
    """Return `value`, which must be true or false."""
    require(isinstance(value, bool), option, "true or false", value)
    return bool(value)


def texts(values: Any, option: str) -> tuple[str, ...]:
    """Return `values`, which must be a list of texts that are not blank."""
    is_list = isinstance(values, list | tuple)
    is_right = is_list and all(isinstance(each, str) and each.strip() for each in values)
    require(is_right, option, "a list of texts", values)
    return tuple(values)


def paths(values: Any, option: str) -> tuple[str, ...]:
    """Return `values`, which must be a list of file names or globs."""
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    require(is_list, option, "a list of names", values)
    try:
        return tuple(map(spelling, values))
    except WriteRefused as refusal:
        raise ContractViolation(f"{option}: {refusal}") from None


def globs(value: object, option: str) -> tuple[str, ...]:
    """Return the globs of an option that may also be `True` for every file, or `False`."""
    return (EVERYTHING,) * value if isinstance(value, bool) else paths(value, option)


CHECKS: dict[str, Any] = {
    "allow_shrink": globs,
    "allow_same": globs,
    "protect": paths,
    "ignore": paths,
    "must_pass": texts,
    "max_bytes": count,
    "adopt": flag,
    "locks": lambda value, option: value is not False,
    "watch": lambda value, option: bool(value),
}


def _from_root(root: str, glob: str, option: str) -> str:
    """An absolute path, as it stands, would match nothing."""
    require(".." not in re.split(r"[/\\]", glob), option, "inside the root", glob)
    relative = os.path.isabs(glob) and inside(root, os.path.realpath(glob))
    return f"./{relative}" if relative else glob


def split_names(text: str) -> list[str]:
    """Return the names in a list as people type it."""
    return [name.strip() for name in re.split("[,，;；\r\n]", text) if name.strip()]


def from_environment(**sizes: int) -> dict[str, Any]:
    """Return the `names` that `VAC_DELIVERY` asks for, if it is set, and the least sizes.

    Of a size in `sizes` and one in its variable, such as `VAC_MIN_BYTES`, the higher holds.
    """
    variables = {key: name for key in sizes if (name := f"VAC_{key.upper()}") in os.environ}
    if DELIVERY not in os.environ:
        if variables:
            _warn_once(f"vac: without {DELIVERY}, {' and '.join(variables.values())} has no effect")
        return {}
    names = split_names(os.environ[DELIVERY])
    require(names, DELIVERY, "a list of names", os.environ[DELIVERY])
    for key, name in variables.items():
        require(os.environ[name].strip().isdecimal(), name, "a whole number", os.environ[name])
        sizes[key] = max(sizes[key], int(os.environ[name]))
    return {"names": names, **sizes}


@cache
def _warn_once(message: str) -> None:
    print(message, file=sys.stderr)


def freeze(value: Any) -> Any:
    """Return a copy of JSON data that is read-only at every depth, and is still JSON data."""
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    return FrozenList(map(freeze, value)) if isinstance(value, list | tuple) else value


def _refuse(*arguments: object, **options: object) -> NoReturn:
    raise TypeError("this is part of a contract, and cannot be changed")


class FrozenDict(dict[str, Any]):
    """A dict without the methods that would change it."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> Any:
        return freeze, (dict(self),)


class FrozenList(list[Any]):
    """A list without the methods that would change it."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> Any:
        return freeze, (list(self),)
