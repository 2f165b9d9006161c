"""Taking turns with other machines, where a lock on a folder does not reach them.

What does reach them is that only one can create a file of a given name. Its creator also locks
it, so that on a share which forwards locks the others can see that it is still alive.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from functools import lru_cache

if sys.platform != "win32":
    import fcntl

CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)

# A file that has stood unchanged and unlocked for this many seconds is a dead writer's.
GRACE = 5.0

# The kinds of file system that one kernel has to itself.
LOCAL = frozenset(
    {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"}
    | {"tmpfs", "ramfs", "rootfs", "overlay", "vfat", "exfat", "ntfs", "ntfs3", "fuseblk"}
)


@lru_cache(maxsize=64)
def is_shared(root: str, device: int) -> bool:
    """Say whether other machines may be writing to `device`, a disk at or under `root`."""
    if sys.platform == "win32":
        return root.startswith("\\\\")  # realpath has turned a mapped drive into \\server\share.
    try:
        with open("/proc/self/mountinfo", encoding="utf-8", errors="replace") as table:
            mounts = [line.split() for line in table]
    except OSError:
        # With no table to ask, trust only the system's own disk.
        return not os.path.exists("/tmp") or device != os.stat("/tmp").st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    kinds = {fields[fields.index("-") + 1] for fields in mounts if fields[2] == number}
    return not kinds <= LOCAL


class Claim:
    """One writer's attempts to create the file `name`, which only one can have at a time."""

    def __init__(self, name: str, dir_fd: int | None, mode: int) -> None:
        self._name, self._dir_fd, self._mode = name, dir_fd, mode
        self._seen: object = None
        self._seen_since = 0.0

    def attempt(self) -> int | None:
        """Create and lock the file, and return its descriptor. None means that it exists."""
        try:
            fd = os.open(self._name, CREATE, self._mode, dir_fd=self._dir_fd)
        except FileExistsError:
            return None
        if sys.platform != "win32":  # There, a file that is open cannot be removed.
            with suppress(OSError):  # Without locks, the grace is all that protects it.
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return fd

    def remove_if_abandoned(self, grace: float) -> None:
        """Remove the file that is in the way, once it has shown no life for `grace` seconds."""
        with suppress(FileNotFoundError):
            now = identity(os.stat(self._name, dir_fd=self._dir_fd, follow_symlinks=False))
            if now != self._seen:
                self._seen, self._seen_since = now, time.monotonic()
                return
            still_for = time.monotonic() - self._seen_since
            # A writer does not hold its lock at the very start and end, so ask for a while.
            if still_for >= grace / 2 and is_locked(self._name, self._dir_fd):
                self._seen = None
            elif still_for >= grace:
                self._remove()

    def _remove(self) -> None:
        try:
            os.unlink(self._name, dir_fd=self._dir_fd)
        except PermissionError:
            if sys.platform != "win32":  # There, this is how a live writer shows.
                raise


def is_locked(name: str, dir_fd: int | None) -> bool:
    """Say whether the creator of a file can be seen to hold it still."""
    if sys.platform != "win32":
        try:
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=dir_fd)
            try:
                fcntl.flock(fd, fcntl.LOCK_SH | fcntl.LOCK_NB)
            finally:
                os.close(fd)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def refresh(name: str, dir_fd: int | None) -> None:
    """Make this client forget the size that it has cached for `name`.

    A call that would create the name has to ask the server. This one always fails.
    """
    with suppress(OSError):
        os.link(name, name, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)


def identity(info: os.stat_result | None) -> tuple[int, int, int] | None:
    """Return what changes when a file is written or replaced."""
    return (info.st_ino, info.st_size, info.st_mtime_ns) if info else None
