"""The workspace's own folder: finding it from what was typed, and noticing that it has moved."""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress

from ..errors import ContractViolation, Obstacle, shown
from .folder import Folder, make_folder

FS_IOC_GETVERSION = 0x80087601


def absolute(path: str | os.PathLike[str]) -> str:
    """Return `path` with `~` expanded and no links in it.

    Raises `ContractViolation` if `~` stands for no home, which would make a folder of that name.
    """
    expanded = os.path.expanduser(os.fspath(path))
    first = expanded.replace(os.sep, "/").partition("/")[0]
    if first == "~" or (first.startswith("~") and not os.path.lexists(first)):
        raise ContractViolation(
            f"{shown(first)} in {shown(expanded)} stands for a home folder, and there is none. "
            "Set HOME, or give the full path."
        )
    return os.path.realpath(expanded)


class Root:
    """The folder at `path`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._identity: tuple[int, int, bytes] | None = None
        with suppress(OSError):  # Whatever is wrong with it, the first use will say.
            self._identity = _identity(path)

    def open(self) -> Folder:
        """Open the folder. One that was deleted is made again, but one that was renamed is not."""
        with suppress(FileNotFoundError):
            return Folder(self.path)
        if renamed := self.renamed():
            remedy = "Give it its old name again, or make a new folder of that name"
            raise Obstacle(errno.ENOENT, f"the root folder {renamed}. {remedy}")
        make_folder(self.path)
        self._identity = _identity(self.path)
        return Folder(self.path)

    def renamed(self) -> str | None:
        """Return "was renamed to ...", if the folder's parent now has it by another name."""
        if os.path.lexists(self.path):
            return None
        with suppress(OSError), os.scandir(os.path.dirname(self.path)) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and _identity(entry.path) == self._identity:
                    return f"was renamed to {shown(entry.name)!r}"
        return None


def _identity(path: str) -> tuple[int, int, bytes]:
    """Return what a folder keeps through a rename. The generation tells a reused inode apart."""
    info, generation = os.stat(path), b""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), Folder(path) as folder:
            assert folder.fd is not None
            generation = fcntl.ioctl(folder.fd, FS_IOC_GETVERSION, bytes(8))
    return info.st_dev, info.st_ino, generation
