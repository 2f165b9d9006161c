"""What a task must deliver. A contract never changes once it is made."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .disk.globs import matches
from .disk.paths import is_absolute, locate, nfc
from .errors import ContractViolation, WriteRefused
from .options import Names, StrPath, checked, goes_up, require
from .read.frozen import freeze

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
        sheet: The sheet of a workbook that those two are about, if it has several.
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
    sheet: str | None = None
    keeps: bool = False
    schema: StrPath | Mapping[str, Any] | None = field(default=None, hash=False)
    min_files: int = 1
    cites: Sequence[str] = ()
    cite_all: bool = False

    def __post_init__(self) -> None:
        values = vars(self)
        for key, value in values.items():
            if key == "schema":
                is_data = isinstance(value, Mapping | None)
                values[key] = freeze(value) if is_data else checked(key, [value])[0]
            elif value is not getattr(Expect, key):
                values[key] = checked(key, value)
        for glob in self.cites:
            require(not (is_absolute(glob) or goes_up(glob)), "cites", "inside the root", glob)
        if self.cite_all and not self.cites:
            raise ContractViolation("cite_all needs cites, the sources that may be cited")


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
        root: The workspace's folder. With it, a name may be an absolute path in there.

    Attributes:
        expect: The `Expect` of each name that has one.
        patterns: Each name with `*`, as globs. Brackets are a set, and also themselves.
        sources: Globs for the files that the required reports cite.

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
    patterns: Mapping[str, Sequence[str]] = field(compare=False, repr=False)
    sources: tuple[str, ...] = field(repr=False)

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
        root: str = "",
    ) -> None:
        self._by_key: dict[str, str]
        vars(self).update(pinned=pinned, _by_key={})
        for name in _spelt(names, root):
            self._by_key.setdefault(self._key(name), name)
        require(self._by_key or guard_only, "a contract", "for at least one required file", names)
        require(isinstance(checks, Mapping | None), "checks", "a mapping from names", checks)
        expect = self._by_name(names if isinstance(names, Mapping) else {}, Expect, root)
        for name, each in expect.items():
            require(each.min_files == 1 or "*" in name, "min_files", "for a name with *", name)
        vars(self).update(
            names=tuple(self._by_key.values()),
            min_bytes=checked("min_bytes", min_bytes),
            min_lines=checked("min_lines", min_lines),
            allow=checked("allow", allow),
            expect=expect,
            checks=self._by_name(checks or {}, Callable, root),
            terms=freeze(terms or {}),
            patterns=freeze(
                {
                    name: [key, key.replace("[", "[[]")]
                    for key, name in self._by_key.items()
                    if "*" in name
                }
            ),
            sources=tuple(glob for each in expect.values() for glob in each.cites),
        )

    def names_for(self, path: str) -> list[str]:
        """Return the required names that a file at `path` would deliver, the most exact first."""
        if "*" in path and self.patterns:
            return []  # A pattern is not a name to write to.
        path = nfc(path)
        exact = self._by_key.get("/" + path) or self._by_key.get(path.rpartition("/")[2])
        found = [name for name, globs in self.patterns.items() if matches(path, globs, exact=True)]
        return [exact, *found] if exact else found

    def expected(self, path: str) -> list[Expect]:
        """Return all that is expected of a file at `path`."""
        return [self.expect[name] for name in self.names_for(path) if name in self.expect]

    def is_bare(self, name: str) -> bool:
        """Whether `name` is that of one file, which counts in any folder."""
        return not (self.pinned or re.search(r"[/\\*]", name))

    @staticmethod
    def path_of(name: str) -> str:
        """Return the path that `name` spells, relative to the root."""
        return posixpath.normpath(name.replace("\\", "/"))

    def _key(self, name: str) -> str:
        """Return what `name` is looked up by. That starts with `/`, unless any folder will do."""
        path = self.path_of(name)
        is_folder = path == "." or name.endswith(("/", "\\"))
        require(
            not (is_folder or is_absolute(name) or goes_up(path)),
            "a name",
            "a file inside the root",
            name,
        )
        return nfc("/" + path if self.pinned or re.search(r"[/\\]", name) else path)

    def _by_name(self, given: Mapping[Any, Any], kind: Any, root: str) -> Any:
        """Return `given`, whose values are of `kind`, under the contract's own spellings."""
        bound: dict[str, Any] = {}
        for spelt, value in zip(_spelt(given, root), given.values(), strict=True):
            if value not in (None, Expect()):
                name = self._by_key.get(self._key(spelt), "")
                require(name, "the name of a check", "a required file", spelt)
                require(isinstance(value, kind), f"the value for {spelt!r}", kind.__name__, value)
                require(bound.setdefault(name, value) == value, name, "given one value", value)
        return freeze(bound)


def _spelt(names: object, root: str) -> list[str]:
    """Return `names`, with the absolute ones made relative. Each must be able to name a file."""
    spelt = []
    for name in checked("required files", names):
        try:  # Windows reserves the asterisk, so another stands in for it.
            asked = root and locate(root, name.replace("*", "∗"), must_fit=False).asked
        except WriteRefused as refusal:
            raise ContractViolation(f"a required file could never be written: {refusal}") from None
        spelt.append("./" + asked.replace("∗", "*") if asked and is_absolute(name) else name)
    return spelt
