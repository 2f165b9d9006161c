"""What a required file must hold, as data. `vac.expectations` checks it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .disk.paths import is_absolute
from .errors import ContractViolation, shown
from .frozen import freeze
from .options import StrPath, count, flag, paths, texts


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
        keeps: Whether it must still have every line, or JSON record, that it had at sealing.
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
        for key in "min_bytes", "min_lines", "min_files":
            count(getattr(self, key), key)
        if self.min_rows is not None:
            count(self.min_rows, "min_rows")
        for key in "keeps", "cite_all":
            flag(getattr(self, key), key)
        for key in "contains", "lacks", "headings", "columns":
            object.__setattr__(self, key, texts(getattr(self, key), key))
        object.__setattr__(self, "cites", _sources(self.cites))
        object.__setattr__(self, "schema", _schema(self.schema))
        if self.cite_all and not self.cites:
            raise ContractViolation("cite_all needs cites, the sources that may be cited")

    def as_data(self) -> dict[str, Any]:
        """Return the keys that are set, as JSON data and as arguments for `Expect`."""
        values = ((key, getattr(self, key.name)) for key in fields(self))
        return {key.name: value for key, value in values if value != key.default}


def _sources(value: object) -> tuple[str, ...]:
    sources = paths(value, "cites")
    for glob in sources:
        if is_absolute(glob) or ".." in glob.replace("\\", "/").split("/"):
            raise ContractViolation(f"cites must stay inside the root, and {shown(glob)} does not")
    return sources


def _schema(value: object) -> object:
    if value is None or isinstance(value, Mapping):
        return freeze(value)
    if isinstance(value, str | os.PathLike):
        return paths([value], "schema")[0]
    raise ContractViolation(f"schema must be a path or a mapping, not {shown(repr(value))}")
