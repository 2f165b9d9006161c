"""What a task must deliver, and the rules of its writes. Neither changes once it is made."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .disk.paths import inside, is_absolute, locate, matches, nfc
from .errors import ContractViolation, WriteRefused, shown
from .expect import Expect
from .frozen import FrozenDict, freeze
from .options import Names, StrPath, count, flag, globs, paths, texts

Check = Callable[[bytes], object]
Required = Names | Mapping[Any, Expect | None]

MAX_BYTES = 8 * 2**20
NO_EXPECTATION = Expect()


@dataclass(frozen=True, init=False)
class Contract:
    """The files that a task must deliver.

    A name without a slash is *bare*, and counts in any folder. A name with a slash counts at that
    path only. A name with `*` is a pattern, which any number of files can match.

    Args:
        names: The required names, or a mapping from each to its `Expect`.
        min_bytes: The least size of each required file.
        min_lines: The least number of lines of each.
        allow: Globs for other files that may be written.
        checks: A function for each of some names. It gets the bytes, and must return a pass.
        pinned: Whether bare names count at the top of the root only.
        terms: JSON data to seal with the rest. What is under "claims" must be verified.
        guard_only: Whether `names` may be empty, for a task that only must not lose anything.

    Raises:
        ContractViolation: If there is no name, or an argument is invalid.
    """

    names: tuple[str, ...]
    min_bytes: int
    min_lines: int
    allow: tuple[str, ...]
    pinned: bool
    expect: Mapping[str, Expect] = field(hash=False)
    checks: Mapping[str, Check] = field(compare=False)
    terms: Mapping[str, Any] = field(compare=False)
    patterns: tuple[str, ...] = field(compare=False, repr=False)
    _paths: Mapping[str, str] = field(compare=False, repr=False)  # by name
    _names: Mapping[str, str] = field(compare=False, repr=False)  # by `_key`
    _starts: Mapping[str, str] = field(compare=False, repr=False)  # of its matches, by pattern

    def __init__(
        self,
        names: Required,
        *,
        min_bytes: int = 0,
        min_lines: int = 0,
        allow: Names = (),
        checks: Mapping[str, Check] | None = None,
        pinned: bool = False,
        terms: Mapping[str, Any] | None = None,
        guard_only: bool = False,
    ) -> None:
        by_key: dict[str, str] = {}
        for name in paths(names, "required files"):
            by_key.setdefault(_key(name, pinned=pinned), name)
        if not by_key and not guard_only:
            raise ContractViolation("a contract needs at least one required file")
        unique = tuple(by_key.values())
        vars(self).update(
            names=unique,
            min_bytes=count(min_bytes, "min_bytes"),
            min_lines=count(min_lines, "min_lines"),
            allow=paths(allow, "allow"),
            pinned=pinned,
            terms=freeze(terms or {}),
            patterns=tuple(name for name in unique if "*" in name),
            _paths={name: _path(name) for name in unique},
            _names=by_key,
        )
        vars(self).update(expect=self._bind_expectations(names), checks=self._bind_checks(checks))
        vars(self).update(_starts={name: self._fixed_start(name) for name in self.patterns})

    def match(self, path: str) -> str | None:
        """Return the required name that a file at `path` would deliver, if any."""
        if "*" in path and self.patterns:
            return None  # A pattern is not a name to write to.
        path = nfc(path)
        name = self._names.get("/" + path) or self._names.get(posixpath.basename(path))
        return name or next(iter(self.patterns_matching(path)), None)

    def patterns_matching(self, path: str) -> list[str]:
        """Return the required patterns that `path` matches."""
        path = nfc(path)
        possible = (name for name, start in self._starts.items() if path.startswith(start))
        return [name for name in possible if matches(path, self.globs_of(name))]

    def globs_of(self, pattern: str) -> tuple[str, ...]:
        """Return `pattern` as globs, with brackets read as a set and as they stand, like `[id]`."""
        glob = pattern if self.is_bare(pattern) else "./" + self._paths[pattern]
        return tuple({glob, glob.replace("[", "[[]")})

    def expectations(self, name: str, path: str) -> list[Expect]:
        """Return all that is expected of the file at `path`, which delivers `name`."""
        names = dict.fromkeys([name, *self.patterns_matching(path)])
        return [self.expect[each] for each in names if each in self.expect]

    def is_bare(self, name: str) -> bool:
        """Whether `name` counts in any folder."""
        return not self.pinned and "/" not in name and "\\" not in name

    def path_of(self, name: str) -> str:
        """Return the path that `name` spells, relative to the root."""
        return self._paths[name]

    def respell(self, name: str, path: str) -> str:
        """Return `path`, which matches `name`, in the contract's Unicode spelling."""
        if name in self.patterns:
            return path
        if self.is_bare(name):
            return posixpath.join(posixpath.dirname(path), name)
        return self._paths[name]

    def as_data(self) -> dict[str, Any]:
        """Return everything but the checks as JSON data, which `from_data` reads."""
        keys = "names", "min_bytes", "min_lines", "allow", "pinned", "terms"
        expect = {name: each.as_data() for name, each in self.expect.items()}
        return {key: getattr(self, key) for key in keys} | ({"expect": expect} if expect else {})

    @classmethod
    def from_data(
        cls, data: Mapping[str, Any], checks: Mapping[str, Check] | None = None
    ) -> Contract:
        """Make the contract that `as_data` described, with these checks."""
        options = dict(data)
        expect = options.pop("expect", {})
        names = {name: Expect(**expect[name]) if name in expect else None for name in data["names"]}
        del options["names"]
        return cls(names, **options, checks=checks, guard_only=True)

    def __reduce__(self) -> tuple[object, ...]:
        return partial(Contract.from_data, self.as_data(), dict(self.checks)), ()

    def _fixed_start(self, pattern: str) -> str:
        """Return what every path that matches `pattern` starts with."""
        return "" if self.is_bare(pattern) else re.split(r"[*?[]", nfc(self._paths[pattern]))[0]

    def _required(self, name: StrPath, option: str) -> str | None:
        """Return the contract's own spelling of `name`, if it is required."""
        return self._names.get(_key(paths([name], option)[0], pinned=self.pinned))

    def _bind_expectations(self, names: Required) -> Mapping[str, Expect]:
        bound: dict[str, Expect] = {}
        for given, expect in names.items() if isinstance(names, Mapping) else ():
            if expect is None or expect == NO_EXPECTATION:
                continue
            if not isinstance(expect, Expect):
                raise ContractViolation(
                    f"{given!r} must map to an Expect, not {shown(repr(expect))}"
                )
            name = self._required(given, "required files")
            assert name is not None
            if bound.setdefault(name, expect) != expect:
                raise ContractViolation(f"{name!r} is required twice, with different expectations")
            if expect.min_files != 1 and name not in self.patterns:
                raise ContractViolation(f"min_files is for a name with *, and {name!r} has none")
        return FrozenDict(bound)

    def _bind_checks(self, checks: object) -> Mapping[str, Check]:
        if not isinstance(checks, Mapping | None):
            raise ContractViolation("checks must map required names to functions")
        bound = {}
        for given, check in (checks or {}).items():
            name = self._required(given, "checks")
            if name is None:
                raise ContractViolation(
                    f"the check for {given!r} is for a file that is not required"
                )
            if not callable(check):
                raise ContractViolation(f"the check for {given!r} is not callable")
            bound[name] = check
        return FrozenDict(bound)


@dataclass(frozen=True)
class Rules:
    """The options of `Workspace` that hold with or without a contract.

    They are sealed with the contract, so that every process that joins the task obeys them.
    """

    allow_shrink: tuple[str, ...] = ()
    allow_same: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    must_pass: tuple[str, ...] = ()
    max_bytes: int = MAX_BYTES
    locks: bool = True
    watch: bool = False
    adopt: bool = False

    def may_shrink(self, path: str) -> bool:
        """Whether the file at `path` may be gutted or deleted."""
        return matches(path, self.allow_shrink)

    @classmethod
    def of(cls, **options: Any) -> Rules:
        """Make rules from options as people give them. Raises `ContractViolation` for a bad one."""
        return cls(**{key: RULE_READERS[key](value, key) for key, value in options.items()})


RULE_READERS: dict[str, Callable[[Any, str], Any]] = {
    "allow_shrink": globs,
    "allow_same": globs,
    "protect": paths,
    "must_pass": texts,
    "max_bytes": count,
    "locks": lambda value, option: value is not False,
    "watch": lambda value, option: bool(value),
    "adopt": flag,
}


def as_globs(root: str, protect: tuple[str, ...]) -> tuple[str, ...]:
    """Spell out a folder's name and an absolute path, which as they stand would match nothing."""
    spelt = []
    for glob in protect:
        if os.path.isabs(glob) and (relative := inside(root, os.path.realpath(glob))):
            glob = "./" + relative
        if ".." in glob.replace("\\", "/").split("/"):
            raise ContractViolation(f"protect must stay inside the root: {shown(glob)}")
        is_folder = os.path.isdir(os.path.join(root, glob.lstrip("/")))
        spelt.append(glob.rstrip("/\\") + "/" if is_folder else glob)
    return tuple(spelt)


def inside_root(root: str, names: Any, option: str) -> Any:
    """Return a list of names, or a mapping from them, with none of them absolute."""
    relative = [_inside_root(root, name) for name in paths(names, option)]
    if not isinstance(names, Mapping):
        return relative
    merged: dict[str, Any] = {}
    for name, value in zip(relative, names.values(), strict=True):
        if merged.get(name) is None:
            merged[name] = value
        elif value not in (None, merged[name]):
            raise ContractViolation(f"{option}: {name!r} is given twice, with different values")
    return merged


def _inside_root(root: str, name: str) -> str:
    stand_in = name.replace("*", "\N{ASTERISK OPERATOR}")  # Windows reserves the real one.
    try:
        target = locate(root, stand_in, must_fit=False)
    except WriteRefused as refusal:
        fault = f"[{refusal.reason}] {shown(name)}: {refusal.detail}"
        raise ContractViolation(f"a required file could never be written: {fault}") from None
    if not is_absolute(name):
        return name
    return "./" + target.asked.replace("\N{ASTERISK OPERATOR}", "*")


def _path(name: str) -> str:
    path = posixpath.normpath(name.replace("\\", "/"))
    leaves_root = path == ".." or path.startswith("../") or is_absolute(name)
    if leaves_root or path == "." or name.endswith(("/", "\\")):
        raise ContractViolation(f"{shown(name)!r} does not name a file inside the root")
    return path


def _key(name: str, *, pinned: bool) -> str:
    """Return what `name` is looked up by: a bare name itself, and any other as `/` and its path."""
    is_path = pinned or "/" in name or "\\" in name
    return nfc("/" + _path(name) if is_path else _path(name))
