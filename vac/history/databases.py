"""The SQLite databases among a root's files.

A database's latest rows may be in a log beside it, and closing any descriptor of it drops all of
this process's locks on it. So one that has a log is only ever opened through SQLite.
"""

from __future__ import annotations

import errno
import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import Obstacle
from ..read.files import SQLITE, open_to_read
from ..read.version import Size, Version
from . import contents
from .tables import Tables

LOGS = "-wal", "-journal"
SIDES = (*LOGS, "-shm")
# The places in the header of the counters that a backup changes.
COUNTERS = (24, 28), (40, 44), (92, 100)
LOCKED = "the database is locked"


def owner_of(path: str) -> str:
    """Return the database that `path` would be a side file of, going by its name, or ""."""
    return path.rpartition("-")[0] if path.endswith(SIDES) else ""


def logs_of(full: str) -> list[str]:
    """Return the logs that lie beside a file."""
    return [full + suffix for suffix in LOGS if os.path.isfile(full + suffix)]


def is_in_use(full: str) -> bool:
    """Whether some program has the database open. A log may be one that a dead program left."""
    from ..sandbox.writers import writer_of

    try:
        with closing(sqlite3.connect(full, timeout=0)) as probe:
            # With a `-wal`, every other connection holds a lock that is in the way of this.
            probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.Error as error:
        return "locked" in str(error)
    return bool(writer_of(full))


def gist(open_it: Callable[[], BinaryIO], size: int) -> str | None:
    """Return a database's hash without the counters in its header, which a backup changes."""
    if not size or size % 512:  # A database is whole pages.
        return None
    with open_it() as file:
        if not (header := file.read(100)).startswith(SQLITE):
            return None
        digest = hashlib.sha256(header[32:40] + header[44:92])
        while piece := file.read(2**20):
            digest.update(piece)
    return digest.hexdigest()


def extent(version: Version) -> Size:
    """Return a file's size. Deleting rows frees a database's pages, and leaves it as long."""
    header = version.data
    if not header.startswith(SQLITE):
        return version.extent
    page = int.from_bytes(header[16:18], "big")
    free = int.from_bytes(header[36:40], "big")
    return Size(version.size - free * (2**16 if page == 1 else page))


def keep(tables: Tables, full: str, earlier: Any = None) -> tuple[str, int] | None:
    """Do as `contents.add` does, with all committed rows. None if SQLite cannot open the file.

    Raises:
        Obstacle: If it stays locked.
    """
    import shutil

    with open_to_read(full) as file:
        header = file.read(100)
    if not header.startswith(SQLITE):  # SQLite would delete the log of an empty file.
        return None
    with _scratch(tables) as folder:
        copy, twin = f"{folder}/copy", f"{folder}/twin"
        is_copied = _backup(tables, f"{Path(full).as_uri()}?mode=ro", copy)
        if is_copied is None:  # Its writer died, and recovering from that takes writing.
            for path in full, *logs_of(full):
                shutil.copyfile(path, twin + path.removeprefix(full))
            is_copied = _backup(tables, twin, copy)
        if not is_copied:
            return None
        with open(copy, "r+b") as file:
            # Unless the log has rows, the copy is then the very file, as git may have it.
            for start, end in COUNTERS:
                file.seek(start)
                file.write(header[start:end])
            file.seek(0)
            return contents.add(tables, file.read, os.path.getsize(copy), earlier)


def put_back(tables: Tables, version: Version, full: str) -> bool:
    """Restore into the database at `full`, so that its users see that. False if there is none.

    Raises:
        Obstacle: If it stays locked, or is in use and cannot take these pages.
    """
    if not (version.data.startswith(SQLITE) and os.path.getsize(full)):
        return False
    with _scratch(tables) as folder:
        with open(f"{folder}/copy", "wb") as copy:
            copy.writelines(version.pieces())
        is_restored = _backup(tables, copy.name, full)
    if is_restored is None and logs_of(full):
        raise Obstacle(errno.EBUSY, "the database is in use, and SQLite cannot restore into it")
    return bool(is_restored)


def remove_sides(full: str) -> None:
    """Remove the side files of a database that is gone. They would corrupt its successor."""
    for suffix in SIDES:
        with suppress(FileNotFoundError):
            os.unlink(full + suffix)


def _scratch(tables: Tables) -> AbstractContextManager[str]:
    import tempfile

    # If the process dies, `forget` finds this by its name.
    return tempfile.TemporaryDirectory(prefix=os.path.basename(tables.stem) + ".", dir=tables.home)


def _backup(tables: Tables, source: str, target: str) -> bool | None:
    """Return True if it was done, False if one is no database, and None if one is read-only."""
    deadline = time.monotonic() + tables.limits.database_seconds

    def give_up_in_time(status: int, remaining: int, total: int) -> None:
        is_busy = status in (5, 6)  # SQLITE_BUSY, SQLITE_LOCKED
        if is_busy and time.monotonic() > deadline:
            raise Obstacle(errno.EBUSY, LOCKED)

    try:
        with (
            closing(sqlite3.connect(source, 0, uri=source.startswith("file:"))) as one,
            closing(sqlite3.connect(target, 0)) as other,
        ):
            one.backup(other, progress=give_up_in_time, sleep=0.02)
    except sqlite3.OperationalError as error:
        if "readonly" in str(error) or "unable to open" in str(error):
            return None
        raise Obstacle(errno.EIO, f"SQLite says: {error}") from error
    except sqlite3.DatabaseError:
        return False
    return True
