"""Whether another program is still writing a file, which may then look whole and not be."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from .share import identity

# A database stays open for as long as its program runs, and is whole between transactions.
SQLITE = b"SQLite format 3\0"

# In seconds: how long a file must stand still, how long vac waits for that, and how often it looks.
QUIET, PATIENCE, TICK = 2.0, 5.0, 0.05


def writer_of(path: str) -> str | None:
    """Name a program that has the regular file at `path` open for writing, if one can be seen."""
    with suppress(OSError):
        if stat.S_ISREG(os.stat(path).st_mode) and (writer := _find_writer(path)):
            with open(path, "rb") as file:
                return None if file.read(len(SQLITE)) == SQLITE else writer
    return None


def wait_until_still(
    paths: Callable[[], Iterable[str]], *, may_be_written: Callable[[], bool]
) -> list[str]:
    """Wait a little for the files to be finished, and return those that still are not.

    A program that opens a file for each line is seldom seen with it open. So for as long as
    `may_be_written` says that one could be running, each file must also stand still for a while.
    """
    start = time.monotonic()
    marks = {path: _mark(path) for path in paths()}
    changed_at = dict.fromkeys(marks, start)
    while True:
        quiet = QUIET if may_be_written() else 0
        now = time.monotonic()
        for path in paths():
            if (mark := _mark(path)) != marks.get(path):
                marks[path], changed_at[path] = mark, now
        busy = [path for path, then in changed_at.items() if now - then < quiet or writer_of(path)]
        is_settled = not busy and now - start >= quiet
        if is_settled or now - start >= PATIENCE:
            return busy
        time.sleep(TICK)


def _mark(path: str) -> object:
    try:
        return identity(os.stat(path))
    except OSError:
        return None


if sys.platform == "linux":
    import fcntl

    def _find_writer(path: str) -> str | None:
        if _has_no_writer(path):
            return None
        path = os.path.realpath(path)
        others = {name for name in os.listdir("/proc") if name.isdigit()} - {str(os.getpid())}
        for pid in sorted(others, key=int):
            with suppress(OSError):  # It has ended, or it is another user's.
                links = f"/proc/{pid}/fd"
                if any(_writes_to(f"{links}/{fd}", path) for fd in os.listdir(links)):
                    with open(f"/proc/{pid}/comm", encoding="utf-8", errors="replace") as name:
                        return f"{name.read().strip()} (process {pid})"
        return None

    def _has_no_writer(path: str) -> bool:
        """Spare the search where possible: a read lease is granted only if there is no writer."""
        import signal  # It is slow to import, and only an adoption needs it.

        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            # A writer that came just now would send SIGIO, which kills. SIGURG is ignored.
            fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError:
            return False
        finally:
            os.close(fd)
        return True

    def _writes_to(link: str, path: str) -> bool:
        try:
            # The link's own mode says how the file was opened.
            if not os.lstat(link).st_mode & stat.S_IWUSR:
                return False
            # The name goes first, since following every link could hang on a dead share.
            same_name = os.path.basename(os.readlink(link)) == os.path.basename(path)
            return same_name and os.path.samefile(link, path)
        except OSError:
            return False

elif sys.platform == "win32":
    import _winapi

    SHARE_READ_AND_DELETE, SHARING_VIOLATION = 0x1 | 0x4, 32

    def _find_writer(path: str) -> str | None:
        # An open that does not share writing fails while anybody has the file open to write.
        how = _winapi.GENERIC_READ, SHARE_READ_AND_DELETE, _winapi.NULL, _winapi.OPEN_EXISTING
        try:
            _winapi.CloseHandle(_winapi.CreateFile(path, *how, 0, _winapi.NULL))
        except OSError as error:
            return "a program" if error.winerror == SHARING_VIOLATION else None
        return None

else:

    def _find_writer(path: str) -> str | None:
        return None
