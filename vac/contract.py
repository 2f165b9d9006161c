"""What is owed. A contract is checked once, when it is made, and never changes."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import MappingProxyType

from .disk.paths import is_absolute, locate, nfc, spelling
from .errors import ContractViolation, WriteRefused, shown

TYPE_CHECKING = False  # Importing typing would add a fifth to the time of `import vac`.
if TYPE_CHECKING:
    from typing import Any

Check = Callable[[bytes], object]
Names = Iterable["str | os.PathLike[str]"]

DELIVERY = "VAC_DELIVERY"
FLOORS = {"min_bytes": "VAC_MIN_BYTES", "min_lines": "VAC_MIN_LINES"}
SEPARATORS = "[,，;；\r\n]"

_warned = False


@dataclass(frozen=True, init=False)
class Contract:
    """The required `names`, and the floors and `checks` that bind them.

    A bare name matches at any depth; a name with a slash, or any name if `pinned`, at that path.
    `terms` is JSON data that an outer layer seals along with the rest.
    """

    names: tuple[str, ...]
    min_bytes: int
    min_lines: int
    allow: tuple[str, ...]
    pinned: bool
    checks: Mapping[str, Check] = field(compare=False)
    terms: Mapping[str, Any] = field(compare=False)
    _spelt: dict[str, str] = field(compare=False, repr=False)
    _named: dict[str, str] = field(compare=False, repr=False)

    def __init__(
        self,
        names: Names,
        *,
        min_bytes: int = 0,
        min_lines: int = 0,
        allow: Names = (),
        checks: Mapping[str, Check] | None = None,
        pinned: bool = False,
        terms: Mapping[str, Any] | None = None,
    ) -> None:
        named: dict[str, str] = {}
        spelt: dict[str, str] = {}
        for name in strings(names, "required files"):
            key, path = _read_name(name, pinned)
            if named.setdefault(key, name) == name:
                spelt[name] = path
        if not named:
            raise ContractViolation("a contract needs at least one required file")
        if not isinstance(checks, Mapping | None):
            raise ContractViolation("checks must map required names to functions")
        bound = {}
        for name, check in (checks or {}).items():
            owner = named.get(_read_name(strings([name], "checks")[0], pinned)[0])
            if owner is None or not callable(check):
                fault = "is not callable" if owner else "is for a file that is not required"
                raise ContractViolation(f"the check for {name!r} {fault}")
            bound[owner] = check
        vars(self).update(
            names=tuple(spelt),
            min_bytes=count(min_bytes, "min_bytes"),
            min_lines=count(min_lines, "min_lines"),
            allow=strings(allow, "allow"),
            pinned=pinned,
            checks=MappingProxyType(bound),
            terms=MappingProxyType(dict(terms or {})),
            _spelt=spelt,
            _named=named,
        )

    def __reduce__(self) -> tuple[object, ...]:
        return partial(Contract, **self.as_data(), checks=dict(self.checks)), ()

    def match(self, path: str) -> str | None:
        """The required name that a file at `path` would deliver."""
        path = path if path.isascii() else nfc(path)
        return self._named.get("/" + path) or self._named.get(path.rpartition("/")[2])

    def path_of(self, name: str) -> str:
        """The literal path of a required name, in the contract's spelling."""
        return self._spelt[name]

    def respell(self, name: str, path: str) -> str:
        """`path`, which matches `name`, in the contract's spelling."""
        return path[: path.rfind("/") + 1] + name if self.floats(name) else self._spelt[name]

    def as_data(self) -> dict[str, Any]:
        """All but the checks, as JSON data and as arguments for `Contract`."""
        keys = "names", "min_bytes", "min_lines", "allow", "pinned"
        return {key: getattr(self, key) for key in keys} | {"terms": dict(self.terms)}

    def floats(self, name: str) -> bool:
        """Whether `name` is bare."""
        return self._named.get(nfc(name)) == name and "/" not in name


def _read_name(name: str, pinned: bool) -> tuple[str, str]:
    """The key under which a name is matched (a pinned one starts with `/`), and its path."""
    path = name.replace("\\", "/")
    if pinned or "/" in path:
        path = posixpath.normpath(path) if not path.endswith("/") else "."
        key = "/" + path
    else:
        key = path
    if path in (".", "..") or path.startswith("../") or is_absolute(name):
        raise ContractViolation(f"{shown(name)!r} does not name a file inside the root")
    return nfc(key), path


def relative(root: str, names: object, what: str) -> list[str]:
    """`names`, with the absolute ones pinned to their place under `root`."""
    return [_relative(root, name) for name in strings(names, what)]


def _relative(root: str, name: str) -> str:
    try:
        target = locate(root, name, must_fit=False)
    except WriteRefused as refusal:
        raise ContractViolation(f"a required file could never be written: {refusal}") from None
    return f"./{target.asked}" if is_absolute(name) else name


def strings(values: object, what: str) -> tuple[str, ...]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ContractViolation(f"{what} must be a list of names, not {shown(repr(values))}")
    try:
        return tuple(map(spelling, values))
    except WriteRefused as refusal:
        raise ContractViolation(f"{what}: {refusal}") from None


def count(value: object, what: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise ContractViolation(f"{what} must be a whole number, 0 or more: {shown(repr(value))}")
    return value


def split_names(text: str) -> list[str]:
    """The names in a list as people type it."""
    return [name.strip() for name in re.split(SEPARATORS, text) if name.strip()]


def warn_of_idle_floors() -> None:
    global _warned
    floors = [name for name in FLOORS.values() if name in os.environ]
    if floors and DELIVERY not in os.environ and not _warned:
        _warned = True
        print(
            f"vac: without {DELIVERY}, {' and '.join(floors)} can have no effect", file=sys.stderr
        )


def from_environment() -> tuple[list[str], dict[str, int]] | None:
    """The names and floors that the environment asks for."""
    if DELIVERY not in os.environ:
        return None
    names = split_names(os.environ[DELIVERY])
    if not names:
        raise ContractViolation(f"{DELIVERY} is set but names no file")
    return names, {option: _floor(name) for option, name in FLOORS.items() if name in os.environ}


def _floor(variable: str) -> int:
    try:
        return count(int(os.environ[variable]), variable)
    except ValueError:
        text = shown(os.environ[variable])
        raise ContractViolation(f"{variable} must be a whole number: {text!r}") from None
