"""What a task must deliver. A contract never changes once it is made."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from .disk.globs import matches
from .disk.paths import is_absolute, locate, nfc
from .errors import ContractViolation, WriteRefused, shown
from .options import Names, StrPath, count, flag, freeze, paths, require, texts

Check = Callable[[bytes], object]


@dataclass(frozen=True, kw_only=True)
class Expect:
    """What one required file must hold. A file that does not is refused with the reason `check`.

        Workspace("work", {"summary.csv": Expect(columns=["studio", "works"], min_rows=3)})

    Attributes:
        min_bytes: The file's own least size.
        min_lines: The file's own least number of lines.
        contains: Texts that must each be in the file.
        lacks: Texts that must not be in it.
        headings: Markdown headings that it must have, each with something under it.
        columns: Columns that it must have, as a table or as a JSON list of objects.
        min_rows: Its least number of rows or records. 0 admits an empty table or list.
        keeps: Whether it must still have every line, or JSON record, that it started with.
        schema: A JSON Schema that it must meet: a mapping, or a path inside the root.
        min_files: For a name with `*`, how many matching files the task must make.
        cites: Globs of the sources that a report's links cite. Each link is checked.
        cite_all: Whether a figure that stands outside such a link is refused too.

    Raises:
        ContractViolation: If a value is of the wrong type, or a path leads out of the root.
    """

    min_bytes: int = 0
    min_lines: int = 0
    contains: Sequence[str] = ()
    lacks: Sequence[str] = ()
    headings: Sequence[str] = ()
    columns: Sequence[str] = ()
    min_rows: int | None = None
    keeps: bool = False
    schema: StrPath | Mapping[str, Any] | None = field(default=None, hash=False)
    min_files: int = 1
    cites: Sequence[str] = ()
    cite_all: bool = False

    def __post_init__(self) -> None:
        values = vars(self)
        for key, value in values.items():
            if key.startswith("min_") and (key, value) != ("min_rows", None):
                count(value, key)
            elif key in ("keeps", "cite_all"):
                flag(value, key)
            elif key in ("contains", "lacks", "headings", "columns"):
                values[key] = texts(value, key)
        values["cites"] = paths(self.cites, "cites")
        for glob in self.cites:
            require(not _leaves_root(glob), "cites", "inside the root", glob)
        is_data = isinstance(self.schema, Mapping | None)
        values["schema"] = freeze(self.schema) if is_data else paths([self.schema], "schema")[0]
        if self.cite_all and not self.cites:
            raise ContractViolation("cite_all needs cites, the sources that may be cited")

    def as_data(self) -> dict[str, Any]:
        """Return the keys that are set, as JSON data and as arguments for `Expect`."""
        values = vars(self)
        return {
            key.name: values[key.name] for key in fields(self) if values[key.name] != key.default
        }


Required = Names | Mapping[Any, Expect | None]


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
    _names: dict[str, str] = field(compare=False, repr=False)  # by `_key`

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
        vars(self).update(pinned=pinned, _names={})
        for name in paths(names, "required files"):
            self._names.setdefault(self._key(name), name)
        if not (self._names or guard_only):
            raise ContractViolation("a contract needs at least one required file")
        require(isinstance(checks, Mapping | None), "checks", "a mapping from names", checks)
        vars(self).update(
            names=tuple(self._names.values()),
            min_bytes=count(min_bytes, "min_bytes"),
            min_lines=count(min_lines, "min_lines"),
            allow=paths(allow, "allow"),
            expect=self._by_name(names if isinstance(names, Mapping) else {}, Expect),
            checks=self._by_name(checks or {}, Callable),
            terms=freeze(terms or {}),
        )
        for name, expect in self.expect.items():
            if expect.min_files != 1 and "*" not in name:
                raise ContractViolation(f"min_files is for a name with *, and {name!r} has none")

    def names_for(self, path: str) -> list[str]:
        """Return the required names that a file at `path` would deliver, the most exact first."""
        if "*" in path and self.patterns:
            return []  # A pattern is not a name to write to.
        path = nfc(path)
        exact = self._names.get("/" + path) or self._names.get(path.rpartition("/")[2])
        found = [name for name, globs in self.patterns.items() if matches(path, globs, exact=True)]
        return [exact, *found] if exact else found

    def expected(self, path: str) -> list[Expect]:
        """Return all that is expected of a file at `path`."""
        return [
            self.expect[name]
            for name in self.expect and self.names_for(path)
            if name in self.expect
        ]

    def is_bare(self, name: str) -> bool:
        """Whether `name` counts in any folder."""
        return not self.pinned and "/" not in name and "\\" not in name

    @staticmethod
    def path_of(name: str) -> str:
        """Return the path that `name` spells, relative to the root."""
        return posixpath.normpath(name.replace("\\", "/"))

    @cached_property
    def patterns(self) -> dict[str, tuple[str, ...]]:
        """Each name with `*`, as globs. Brackets are a set, and also themselves, as in `[id]`."""
        globs = {name: self._key(name) for name in self.names if "*" in name}
        return {name: (glob, glob.replace("[", "[[]")) for name, glob in globs.items()}

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Globs for the files that the required reports cite."""
        return tuple(glob for each in self.expect.values() for glob in each.cites)

    def as_data(self) -> dict[str, Any]:
        """Return everything but the checks as JSON data, which `from_data` reads."""
        keys = "names", "min_bytes", "min_lines", "allow", "pinned", "terms"
        expect = {name: each.as_data() for name, each in self.expect.items()}
        return {key: vars(self)[key] for key in keys} | ({"expect": expect} if expect else {})

    @classmethod
    def from_data(cls, data: Mapping[str, Any], checks: Any = None) -> Contract:
        """Make the contract that `as_data` described, with these checks."""
        rest = dict(data)
        expect = {name: Expect(**keys) for name, keys in rest.pop("expect", {}).items()}
        names = dict.fromkeys(rest.pop("names")) | expect
        return cls(names, **rest, checks=checks, guard_only=True)

    def _key(self, name: str) -> str:
        """Return what `name` is looked up by: itself if it is bare, or else `/` and its path."""
        path = self.path_of(name)
        is_file = path != "." and not name.endswith(("/", "\\")) and not _leaves_root(path)
        require(is_file and not is_absolute(name), "a name", "a file inside the root", name)
        return nfc(path if self.is_bare(name) else "/" + path)

    def _by_name(self, given: Mapping[Any, Any], kind: Any) -> Any:
        """Return `given`, whose values are of `kind`, under the contract's own spellings."""
        bound: dict[str, Any] = {}
        for spelt, value in zip(paths(given, "checks"), given.values(), strict=True):
            if value is None or value == Expect():
                continue
            name = self._names.get(self._key(spelt), "")
            require(name, "the name of a check", "a required file", spelt)
            require(isinstance(value, kind), f"the value for {spelt!r}", kind.__name__, value)
            if bound.setdefault(name, value) != value:
                raise ContractViolation(f"{name!r} is given twice, with different values")
        return freeze(bound)


def from_root(root: str, names: Any) -> Any:
    """Return a list of names, or a mapping from them, with the absolute ones made relative.

    Raises:
        ContractViolation: If a file could never be written under one of them.
    """
    spelt: list[str] = []
    for name in paths(names, "required files"):
        try:  # Windows reserves the asterisk, so another stands in for it.
            asked = locate(root, name.replace("*", "∗"), must_fit=False).asked
        except WriteRefused as refusal:
            fault = f"[{refusal.reason}] {shown(name)}: {refusal.detail}"
            raise ContractViolation(f"a required file could never be written: {fault}") from None
        spelt.append("./" + asked.replace("∗", "*") if is_absolute(name) else name)
    if not isinstance(names, Mapping):
        return spelt
    merged: dict[str, Any] = {}
    for name, value in zip(spelt, names.values(), strict=True):
        if merged.get(name) is None:
            merged[name] = value
        require(value in (None, merged[name]), f"each value for {name!r}", "the same", value)
    return merged


def _leaves_root(name: str) -> bool:
    return is_absolute(name) or ".." in re.split(r"[/\\]", name)
