"""The files that claims are about. No path leaves the target, and no file can make a read hang."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from ..errors import shown
from ..read.text import as_text
from .finding import Undecided

MAX_FILE = 2**31
MAX_TEXT = 2**26
MAX_HELD = 2**28
CHUNK = 2**20
# Should a FIFO take the file's place after it was looked at, opening it must not wait.
NO_WAIT = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)

T = TypeVar("T")


class File:
    """A regular file as it was when first looked at. `name` is its path inside the target."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name, self.label = path, name, shown(name)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Undecided(f"{self.label} is not a regular file")
        if status.st_size > MAX_FILE:
            raise Undecided(f"{self.label} is larger than the limit of {MAX_FILE} bytes")
        self.size, self._identity = status.st_size, _identity(status)
        self.views: dict[Hashable, Any] = {}

    def open(self) -> BinaryIO:
        stream = open(self.path, "rb", opener=lambda p, flags: os.open(p, flags | NO_WAIT))  # noqa: SIM115
        if _identity(os.fstat(stream.fileno())) != self._identity:
            stream.close()
            raise Undecided(f"{self.label} changed while it was being checked")
        return stream

    def confirm(self) -> None:
        """Raises `Undecided` unless this still is the file that was read and hashed."""
        self.open().close()

    def view(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(self, *arguments)`, worked out once however many claims ask, even if it fails."""
        key = make, *arguments
        if key not in self.views:
            try:
                self.views[key] = make(self, *arguments)
            except Undecided as error:
                self.views[key] = error
        if isinstance(self.views[key], Undecided):
            raise self.views[key].with_traceback(None)
        made: T = self.views[key]
        return made

    @property
    def data(self) -> bytes:
        return self.view(_read)

    def text(self, encoding: str | None) -> str:
        """The whole file, in which a byte that cannot be decoded is a lone surrogate."""
        if self.size > MAX_TEXT:
            raise Undecided(f"{self.label} is larger than the limit of {MAX_TEXT} bytes for text")
        with as_text(self.open(), encoding) as stream:
            try:
                text = stream.read()
            except UnicodeError:
                raise Undecided(f"{self.label} is not valid {stream.encoding}") from None
        if "\0" in text:
            raise Undecided(f"{self.label} is not text")
        return text

    @cached_property
    def sha256(self) -> str:
        if (_read,) in self.views:
            return hashlib.sha256(self.data).hexdigest()
        digest = hashlib.sha256()
        with self.open() as stream:
            for _ in range(0, self.size, CHUNK):
                digest.update(stream.read(CHUNK))
        return digest.hexdigest()


def _read(file: File) -> bytes:
    with file.open() as stream:
        data = stream.read(file.size + 1)
    if len(data) != file.size:
        raise Undecided(f"{file.label} changed while it was being read")
    return data


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return stat.S_IFMT(status.st_mode), status.st_ino, status.st_size, status.st_mtime_ns


class Target:
    """A directory, or one file. `root` is the directory, or the one that holds the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        real = Path(os.path.realpath(path))
        self.only: Path | None = None if os.path.isdir(real) else real
        self.root = real.parent if self.only else real
        self._given = os.fspath(path)
        self._files: dict[Path, File] = {}
        self._located: dict[tuple[str | None, bool], tuple[Path, str]] = {}

    def locate(self, name: str | None, *, alone: bool = True) -> tuple[Path, str]:
        """The real path of `name`, and its name inside the root. It need not exist.

        With `alone`, a target that is one file offers no other.
        """
        if (name, alone) not in self._located:
            self._located[name, alone] = self._locate(name, alone=alone)
        return self._located[name, alone]

    def _locate(self, name: str | None, *, alone: bool) -> tuple[Path, str]:
        path = self.only if name is None else self._resolve(name)
        if path is None:
            raise Undecided("the target is a directory, so the claim needs a path inside it")
        if alone and self.only not in (None, path):
            raise Undecided(f"the claim is about {shown(name or '')}, which is not the target")
        return path, path.relative_to(self.root).as_posix()

    def file(self, name: str | None, *, alone: bool = True) -> File:
        """The file that `locate` finds. Claims about one file share what was read of it."""
        path, inside = self.locate(name, alone=alone)
        try:
            file = self._files.pop(path, None) or File(path, inside)
        except OSError as error:
            raise Undecided(f"{shown(inside)} cannot be read: {error.strerror}") from None
        if not file.views:
            self._make_room()
        self._files[path] = file
        return file

    def _make_room(self) -> None:
        """Forget what was read of the files that were used longest ago."""
        held = 0
        for file in reversed(self._files.values()):
            held += file.size if file.views else 0
            if held > MAX_HELD:
                file.views.clear()

    def _resolve(self, name: str) -> Path:
        if self.only and name in (self._given, os.path.basename(self._given)):
            return self.only
        try:
            path = Path(os.path.realpath(self.root / name.replace("\\", "/")))
            # At a symlink loop, realpath gives up and leaves the links after it unresolved.
            if path.is_relative_to(self.root) and Path(os.path.realpath(path)) == path:
                return path
        except (OSError, ValueError):
            raise Undecided(f"{shown(name)} is not a valid path") from None
        raise Undecided(f"{shown(name)} is outside the target; give a path inside it")
