"""File contents by their SHA-256, each stored once.

A snapshot's many small files go into one SQLite database, in one transaction. A large file, or a
single version that a write replaces, is a plain file named by its hash.
"""

from __future__ import annotations

import errno
import hashlib
import io
import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, BinaryIO

from ..content import Content, LargeContent
from ..disk.file import LockedFile, Pieces, Stream, open_to_read
from ..disk.folder import Folder, make_folder
from ..errors import ContractViolation
from .place import unwritable, writing_in

if TYPE_CHECKING:
    import sqlite3

DATABASE, VERSIONS = "contents.sqlite", "versions"
PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600
BLOCK = 4096  # The least that a file takes on most disks.

# With TRUNCATE and FULL, a commit is durable without a sync of the folder. Hashes land all over
# the index, so the cache (in KiB) has room for that of a large tree. It is counted in pages,
# whose size therefore comes first.
SETTINGS = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = TRUNCATE;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -24000;
"""
SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
CREATE TABLE IF NOT EXISTS contents (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
"""


class NotKept(ContractViolation):
    """A content that the ledger should hold is missing, or no longer has its hash."""


class Contents:
    """Contents held in memory, as a workspace without a ledger holds them.

    With `behind`, this is a scratch layer over other contents. It holds a snapshot's listings
    and no file, which is enough to compare the tree with an earlier one.
    """

    def __init__(self, behind: Contents | None = None) -> None:
        self._behind = behind
        self._held: dict[str, bytes] = {}

    def add(self, data: bytes) -> str:
        """Store `data` by the next `commit`, and return its hash."""
        sha256 = hashlib.sha256(data).hexdigest()
        self._held[sha256] = data
        return sha256

    def add_file(self, data: bytes) -> str:
        """`add` for the content of a file."""
        return hashlib.sha256(data).hexdigest() if self._behind else self.add(data)

    def keep(self, sha256: str, pieces: Pieces, size: int) -> None:
        """Store one content of any size, durably. Memory has no room for it."""

    def commit(self) -> None:
        """Make all that was added durable."""

    def pieces(self, sha256: str) -> Pieces:
        """A content, in pieces. Raises `NotKept`, at the latest after the last piece."""
        if sha256 in self._held:
            return [self._held[sha256]]
        if self._behind:
            return self._behind.pieces(sha256)
        raise NotKept(f"no copy of {sha256} is held")

    def read(self, sha256: str) -> bytes:
        """Return a whole content. Raises `NotKept`."""
        return b"".join(self.pieces(sha256))

    def content(self, sha256: str, hold: int) -> Content:
        """Return a content for the gates: only its ends if it is over `hold` bytes."""
        return Content(self.read(sha256))


class StoredContents(Contents):
    """The contents in a ledger's folder. The caller holds the root's lock until `close`."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._database = os.path.join(folder, DATABASE)
        self._versions = os.path.join(folder, VERSIONS)
        self._connection: sqlite3.Connection | None = None
        self.bytes_added = 0

    def has(self, sha256: str) -> bool:
        if self._plain_size(sha256) is not None:
            return True
        return bool(self._select("SELECT 1 FROM contents WHERE sha256 = ?", sha256))

    def add(self, data: bytes) -> str:
        sha256 = hashlib.sha256(data).hexdigest()
        if sha256 not in self._plain_files:
            added = self._execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", sha256, data)
            self.bytes_added += added.rowcount * len(data)
        return sha256

    def keep(self, sha256: str, pieces: Pieces, size: int) -> None:
        if self.has(sha256):
            return
        with writing_in(self._versions):
            make_folder(self._versions, PRIVATE_FOLDER)
        store_file(self._versions, sha256, pieces, size)
        self.bytes_added += max(size, BLOCK)

    def commit(self) -> None:
        if self._connection and self._connection.in_transaction:
            self._execute("COMMIT")

    def pieces(self, sha256: str) -> Pieces:
        path = self._path_of(sha256)
        if (size := self._plain_size(sha256)) is not None:
            return Checked(Stream(path, size), sha256, path)
        if rows := self._select("SELECT CAST(data AS BLOB) FROM contents WHERE sha256 = ?", sha256):
            return Checked([rows[0][0] or b""], sha256, self._database)
        raise NotKept(f"the ledger has lost its copy {path}")

    def open(self, sha256: str) -> BinaryIO:
        """Return a stream of a content, which the caller must check."""
        if self._plain_size(sha256) is None:
            return io.BytesIO(self.read(sha256))
        return open_to_read(self._path_of(sha256))

    def content(self, sha256: str, hold: int) -> Content:
        size = self._plain_size(sha256) or 0
        if size <= hold:
            return super().content(sha256, hold)
        content = LargeContent(partial(self.open, sha256), size)
        if content.sha256 != sha256:
            raise NotKept(f"the copy in {self._path_of(sha256)} has changed")
        return content

    def sizes(self) -> dict[str, int]:
        """The room that each content takes, by its hash."""
        sizes = dict(self._select("SELECT sha256, length(data) FROM contents"))
        with suppress(FileNotFoundError), os.scandir(self._versions) as entries:
            sizes |= {entry.name: max(entry.stat().st_size, BLOCK) for entry in entries}
        return sizes

    def delete(self, hashes: Collection[str]) -> None:
        """Delete these contents, and give their room back to the file system."""
        for sha256 in hashes:
            try:
                os.unlink(self._path_of(sha256))
            except FileNotFoundError:
                self._execute("DELETE FROM contents WHERE sha256 = ?", sha256)
        vars(self).pop("_plain_files", None)
        if self._connection:
            self.commit()
            with self._connected() as connection:
                connection.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        """Drop what was not committed."""
        vars(self).pop("_plain_files", None)
        if self._connection:
            connection, self._connection = self._connection, None
            connection.close()

    def _path_of(self, sha256: str) -> str:
        return os.path.join(self._versions, sha256)

    def _plain_size(self, sha256: str) -> int | None:
        try:
            return os.stat(self._path_of(sha256)).st_size if sha256 else None
        except FileNotFoundError:
            return None

    @cached_property
    def _plain_files(self) -> set[str]:
        try:
            return set(os.listdir(self._versions))
        except FileNotFoundError:
            return set()

    def _has_database(self) -> bool:
        try:
            return bool(os.stat(self._database))
        except FileNotFoundError:
            return False

    def _select(self, query: str, *values: object) -> list[Any]:
        """A ledger that never took a snapshot has no database, and reading does not make one."""
        if self._connection is None and not self._has_database():
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._connected() as connection:
            return connection.execute(statement, values)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            import sqlite3
        except ImportError as error:
            cause = "this Python was built without sqlite3, which vac needs to keep a tree"
            raise ContractViolation(f"{cause}. Use a Python that has it.") from error
        try:
            yield self._connection or self._connect()
        except (sqlite3.Error, UnicodeError) as error:
            raise self._explained(error) from error

    def _connect(self) -> sqlite3.Connection:
        import sqlite3

        if not self._has_database():
            # SQLite would make it readable by all. Its journal takes this mode too.
            with writing_in(self._database), Folder(os.path.dirname(self._database)) as folder:
                os.close(os.open(self._database, os.O_WRONLY | os.O_CREAT, PRIVATE_FILE))
                folder.sync()
        connection = sqlite3.connect(self._database)
        try:
            connection.executescript(SETTINGS)
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                connection.executescript(SCHEMA)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _explained(self, error: Exception) -> Exception:
        """SQLite's error as the rest of vac tells it. Python 3.10 gives only the message."""
        for words, number in (
            ("is full", errno.ENOSPC),
            ("readonly", errno.EROFS),
            ("unable to open", errno.EACCES),
            ("is locked", errno.EBUSY),
            ("I/O error", errno.EIO),
        ):
            if words in str(error):
                return unwritable(self._database, OSError(number, os.strerror(number)))
        return NotKept(f"{self._database} is damaged ({error}). `vac forget` starts afresh.")


class Checked:
    """Pieces that raise `NotKept` at their end unless they have the hash that they should."""

    def __init__(self, pieces: Pieces, sha256: str, source: str) -> None:
        self._pieces, self._sha256, self._source = pieces, sha256, source

    def __iter__(self) -> Iterator[bytes | memoryview]:
        digest = hashlib.sha256()
        for piece in self._pieces:
            digest.update(piece)
            yield piece
        if digest.hexdigest() != self._sha256:
            raise NotKept(f"the copy in {self._source} has changed")


def store_file(folder: str, name: str, pieces: Pieces, size: int) -> None:
    """Write one of the ledger's own files: whole or not at all, durably, and privately."""
    with writing_in(folder), Folder(folder) as opened, closing(LockedFile(opened, name)) as file:
        file.open()
        file.replace(pieces, size, PRIVATE_FILE)
