"""The SQLite databases among a root's files.

A database's latest rows may be in a log beside it, and closing any descriptor of it drops all of
this process's locks on it. So one that has a log is only ever opened through SQLite.
"""

from __future__ import annotations

import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from ..errors import Obstacle
from ..read.version import Size, Version
from .tables import Tables

MAGIC = b"SQLite format 3\0"
LOGS = "-wal", "-journal"
SIDES = (*LOGS, "-shm")
LOCKED = "the database is locked"


def owner_of(path: str) -> str:
    """Return the database that `path` would be a side file of, going by its name, or ""."""
    return path.rpartition("-")[0] if path.endswith(SIDES) else ""


def logs_of(full: str) -> list[str]:
    """Return the logs that lie beside a file."""
    return [full + suffix for suffix in LOGS if os.path.isfile(full + suffix)]


def is_in_use(full: str) -> bool:
    """Whether some program seems to have the database open."""
    from ..sandbox.writers import writer_of

    return bool(logs_of(full) or writer_of(full))


def extent(version: Version) -> Size:
    """Return a file's size. Deleting rows frees a database's pages, and leaves it as long."""
    header = version.data
    if not header.startswith(MAGIC):
        return version.extent
    page = int.from_bytes(header[16:18], "big")
    free = int.from_bytes(header[36:40], "big")
    return Size(version.size - free * (2**16 if page == 1 else page))


@contextmanager
def copy_of(tables: Tables, full: str) -> Iterator[str | None]:
    """Yield the path of a copy with all committed rows, or None if SQLite cannot open the file.

    Raises:
        Obstacle: If it stays locked.
    """
    import shutil

    with _scratch(tables) as folder:
        copy, twin = f"{folder}/copy", f"{folder}/twin"
        is_copied = _backup(tables, f"{Path(full).as_uri()}?mode=ro", copy)
        if is_copied is None:  # Its writer died, and recovering from that takes writing.
            for path in full, *logs_of(full):
                shutil.copyfile(path, twin + path.removeprefix(full))
            is_copied = _backup(tables, twin, copy)
        yield copy if is_copied and os.path.getsize(full) else None


def put_back(tables: Tables, version: Version, full: str) -> bool:
    """Restore into the database at `full`, so that its users see that. False if there is none.

    Raises:
        Obstacle: If it stays locked, or is in use and cannot take these pages.
    """
    if not (version.data.startswith(MAGIC) and os.path.getsize(full)):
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
