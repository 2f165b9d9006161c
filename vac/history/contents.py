"""The bytes of files, each content once."""

from __future__ import annotations

import hashlib
import io
import json
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, BinaryIO

from ..errors import ContractViolation
from ..limits import MIB
from ..read.version import Size, Version
from .tables import Tables


class NotKept(ContractViolation):
    """A content that the ledger should hold is missing, or no longer has its hash."""


def add(
    tables: Tables, read: Callable[[int], bytes], size: int, earlier: Any = None
) -> tuple[str, int]:
    """Store up to `size` bytes that `read` gives, and return the content's hash and size.

    `earlier` are the chunks of the file's last version. If it has only grown, its last one grows.
    """
    digest, chunks = hashlib.sha256(), list[int]()
    while len(data := _fully(read, min(MIB, size - MIB * len(chunks)))) == MIB:
        digest.update(data)
        key = hashlib.sha256(data).digest()
        known = tables.value("SELECT number FROM chunk WHERE sha256 = ?", key)
        chunks.append(known or tables.write("INSERT INTO chunk VALUES (NULL, ?, ?)", key, data))
    digest.update(data)
    sha256, size = digest.hexdigest(), MIB * len(chunks) + len(data)
    if tables.value("SELECT chunks FROM content WHERE sha256 = ?", sha256):
        return sha256, size

    tail = json.loads(earlier)[-1] if earlier else None
    query = "SELECT data FROM chunk WHERE number = ? AND sha256 IS NULL"
    if tail and (start := tables.value(query, tail)) and data.startswith(start):
        tables.write("UPDATE chunk SET data = ? WHERE number = ?", data, tail)
    else:
        tail = tables.write("INSERT INTO chunk VALUES (NULL, NULL, ?)", data)
    again = "ON CONFLICT (sha256) DO UPDATE SET chunks = excluded.chunks"  # It had been pruned.
    values = sha256, size, str([*chunks, tail])
    tables.write(f"INSERT INTO content VALUES (NULL, ?, ?, ?, 0) {again}", *values)
    return sha256, size


def _fully(read: Callable[[int], bytes], size: int) -> bytes:
    """One read of a file on a share may give less than it has."""
    data = read(size)
    while len(data) < size and (more := read(size - len(data))):
        data += more
    return data


def stream(tables: Tables, sha256: str | None) -> BinaryIO:
    """Open a content, or raise `NotKept`."""
    query = "SELECT chunks, size FROM content WHERE sha256 = ? AND chunks IS NOT NULL"
    for chunks, size in tables.read(query, sha256):
        return io.BufferedReader(_Reader(tables, json.loads(chunks), size), min(size + 1, MIB))
    raise NotKept("there is no copy of it")


def load(tables: Tables, sha256: str | None) -> Version:
    """Return a content, checked against its hash, or raise `NotKept`."""
    size = tables.value("SELECT size FROM content WHERE sha256 = ?", sha256)
    version = Version.read(lambda: stream(tables, sha256), size, tables.limits.file_in_memory)
    if version.sha256 != sha256:
        raise NotKept(f"the copy in {tables.path} has changed")
    return version


class Kept(Version):
    """A version that an event names. Its bytes are fetched only if a gate asks for them."""

    def __init__(self, tables: Tables, sha256: str, size: int, extent: Any = None) -> None:
        self._tables, self.sha256, self.size = tables, sha256, size
        if extent:
            self.extent = Size(*extent)

    def __getattr__(self, name: str) -> Any:
        """Stand in for `data`, `whole` and `source`."""
        if name not in ("data", "whole", "source"):
            raise AttributeError(name)
        return getattr(self._fetched, name)

    def outline(self, *, with_gist: bool = False) -> Version:
        return self

    @cached_property
    def _fetched(self) -> Version:
        if self._tables.value("SELECT chunks FROM content WHERE sha256 = ?", self.sha256):
            return load(self._tables, self.sha256)
        return Version(b"").outline()

    @cached_property
    def line_ends(self) -> int:
        return self._fetched.line_ends


class _Reader(io.RawIOBase):
    def __init__(self, tables: Tables, chunks: list[int], size: int) -> None:
        self._tables, self._chunks, self._size, self._at = tables, chunks, size, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = (0, self._at, self._size)[whence] + offset
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        index, start = divmod(self._at, MIB)
        query = "SELECT substr(CAST(data AS BLOB), ?, ?) FROM chunk WHERE number = ?"
        count = min(len(buffer), self._size - self._at)
        data = self._tables.value(query, start + 1, count, self._chunks[index]) or b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def spare(tables: Tables, hashes: Iterable[str | None]) -> None:
    """Keep these contents for `Limits.lost_seconds`, whatever their size."""
    until = time.time() + tables.limits.lost_seconds
    for sha256 in hashes:
        tables.write("UPDATE content SET spared_until = ? WHERE sha256 = ?", until, sha256)
