"""An open folder, which is also the lock on it.

The kernel drops that lock when its holder dies, so it cannot go stale. Locks are taken from the
root downwards, so workspaces nested in each other exclude one another and cannot deadlock.
"""

from __future__ import annotations

import errno
import os
import re
import stat
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar

from ..errors import Obstacle
from ..limits import Limits
from .paths import CREATE, LOCK_NAME, TEMP_NAME

if sys.platform == "win32":
    import _winapi
    import hashlib
else:
    import fcntl

# The kinds of file system that one kernel has to itself.
LOCAL = "ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|ramfs|rootfs|overlay|(v|ex)fat|ntfs3?|fuseblk"


class Folder:
    """The folder `name` inside `parent`, or at that path if there is no parent.

    No link is followed. Closing the folder, or dropping it, releases its lock.

    Attributes:
        fd: Its descriptor. Windows has none.
        share: While it is locked as a folder that other machines may write to, the module for that.
    """

    fd: int | None = None
    share: Any = None
    _lock: int | None = None  # `fd`, a pipe on Windows, or on a share a file
    # A forked child must drop its parent's locks, and nothing else knows where they all are.
    _locked: ClassVar[Any] = weakref.WeakSet()

    def __init__(self, name: str, parent: Folder | None = None) -> None:
        self.path: str = f"{parent.path}{os.sep}{name}" if parent else name
        if sys.platform != "win32":
            flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
            self.fd = os.open(name, flags, dir_fd=parent.fd if parent else None)
        else:
            info = os.lstat(self.path)
            is_junction = info.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
            if is_junction or not stat.S_ISDIR(info.st_mode):
                raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))

    def at(self, name: str) -> str:
        """Return what to call `name` in a system call that is given `dir_fd=self.fd`."""
        return name if self.fd is not None else f"{self.path}{os.sep}{name}"

    def call(self, function: Callable[..., Any], name: str, *more: int) -> Any:
        """Make a system call, such as `os.unlink`, on `name` in this folder."""
        return function(self.at(name), *more, dir_fd=self.fd)

    def look(self, name: str) -> os.stat_result | None:
        """Return what stands under `name`, if anything does."""
        if self.share:
            self.share.refresh(self, name)
        return look(self.at(name), self.fd)

    def lock(self, limits: Limits) -> None:
        """Wait for the lock, or raise `Obstacle`."""
        self._locked.add(self)
        # On Windows, realpath has turned a mapped drive into \\server\share.
        if (
            self.path.startswith("\\\\")
            if self.fd is None
            else _is_shared(os.fstat(self.fd).st_dev, self.path)
        ):
            from . import share

            self.share, self._lock = share, share.lock(self, limits, _pauses(limits))
            return
        pauses = _pauses(limits)
        while not self._try_lock():
            next(pauses)

    def create_temp(self, mode: int, limits: Limits) -> Any:
        """Create vac's temporary file in this locked folder, and return its descriptor."""
        if not self.share:
            with suppress(FileExistsError):
                return self.call(os.open, TEMP_NAME, CREATE, mode)
            if not self.look(LOCK_NAME):  # No other machine is at work, so it is a dead writer's.
                self.call(os.unlink, TEMP_NAME)
                return self.call(os.open, TEMP_NAME, CREATE, mode)
        from . import share

        return share.claim(self, TEMP_NAME, mode, limits, _pauses(limits))

    def sync(self) -> None:
        """Make the folder's list of names durable."""
        try:
            if self.fd is not None:
                sync(self.fd)
        except OSError as error:
            # Some file systems cannot sync a folder. PostgreSQL forgives the same two errors.
            if error.errno not in (errno.EBADF, errno.EINVAL):
                raise

    def close(self) -> None:
        """Release the lock and the descriptor. Calling it again does nothing."""
        lock, fd = self._lock, self.fd
        if lock is not None and self.share:
            self.share.release(self, lock)
        elif lock is not None and sys.platform == "win32":
            _winapi.CloseHandle(lock)
        elif lock is not None:
            # Closing is not enough while a child between fork and exec shares the descriptor.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_UN)
        self._lock = self.fd = None
        close(fd)

    __del__ = close

    def _try_lock(self) -> bool:
        with suppress(BlockingIOError, PermissionError):
            if sys.platform == "win32":
                self._lock = _first_pipe(self.path)
            elif self.fd is not None:
                # flock(2) belongs to the open, not to the process, so it excludes threads too.
                fcntl.flock(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._lock = self.fd
        return self._lock is not None

    @classmethod
    def _disown(cls) -> None:
        for folder in list(cls._locked):
            close(folder.share and folder._lock)
            folder._lock = None
            folder.close()


if sys.platform == "win32":

    def _first_pipe(path: str) -> int | None:
        """Windows cannot lock a folder, but only one handle can be a named pipe's first."""
        key = hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()
        mode = _winapi.PIPE_ACCESS_INBOUND | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE
        local_only, busy = 0x8, 231
        try:
            return _winapi.CreateNamedPipe(rf"\\.\pipe\vac-{key}", mode, local_only, 1, 0, 0, 0, 0)
        except OSError as error:
            if error.winerror != busy:
                raise
            return None

else:
    os.register_at_fork(after_in_child=Folder._disown)


@lru_cache
def _is_shared(device: int, _path: str) -> bool:
    """Whether other machines may be writing to a disk.

    The answer is kept for each path, since a later mount can get an unmounted disk's number.
    """
    try:
        with open("/proc/self/mountinfo", encoding="utf-8", errors="replace") as table:
            mounts = [line.split() for line in table]
    except OSError:  # With no table to ask, trust only the system's own disk.
        return device != os.stat("/tmp").st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    kinds = [fields[fields.index("-") + 1] for fields in mounts if fields[2] == number]
    return not all(re.fullmatch(LOCAL, kind) for kind in kinds)


def _pauses(limits: Limits) -> Iterator[None]:
    """Sleep before each step, until the time is up. A blocking flock would have no time limit."""
    deadline = time.monotonic() + limits.lock_seconds
    while time.monotonic() < deadline:
        time.sleep(0.0005)
        yield
    raise Obstacle(
        errno.ETIMEDOUT,
        f"another writer has held the lock for {limits.lock_seconds:g} s, perhaps to run a slow "
        "check. Try again when it is done, or make the check quicker",
    )


def look(path: str, dir_fd: int | None = None) -> os.stat_result | None:
    """Return what stands at `path`, if anything does. A failing disk is not taken for absence."""
    try:
        return os.lstat(path, dir_fd=dir_fd)
    except (FileNotFoundError, NotADirectoryError):
        return None


def sync(fd: int) -> None:
    """Flush `fd` to the drive. Never retry this: a second fsync can succeed with the data gone."""
    if sys.platform == "darwin":
        try:
            # Apple's fsync(2) stops at the drive's cache. Not every file system has this call.
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(fd)


def close(fd: int | None) -> None:
    """Close a descriptor that was only read, or is already synced. An error here loses nothing."""
    if fd is not None:
        with suppress(OSError):
            os.close(fd)


def make_folder(path: str, mode: int = 0o777) -> None:
    """Create `path` and its parents so that they survive a power cut."""
    parent = os.path.dirname(path)
    if parent != path and not os.path.isdir(path):
        make_folder(parent, mode)
        os.makedirs(path, mode, exist_ok=True)
        with suppress(PermissionError):
            Folder(parent).sync()
