"""One name for a file on a disk that ignores letter case, or how an accent is encoded.

vac remembers files by their paths, so all the spellings of one file must lead to one path. Inode
numbers cannot tell: exFAT through FUSE gives each spelling its own.
"""

import os
import time
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize


def as_stored(root: str, path: str) -> str:
    """Return `path`, with each name that exists spelt as its folder lists it."""
    folder = root
    for name in path.split("/"):
        # Disks disagree about letters such as "ß", but not about ASCII.
        swapped = name.encode(errors="replace").swapcase().decode()
        others = {swapped, name.swapcase(), normalize("NFC", name), normalize("NFD", name)}
        with suppress(OSError):  # A folder can be open to use and closed to listing.
            if any(os.path.lexists(f"{folder}/{other}") for other in others - {name}):
                name = _as_listed(folder, name)
        folder = f"{folder}/{name}"
    return folder[len(root) + 1 :]


def _as_listed(folder: str, name: str) -> str:
    os.lstat(f"{folder}/{name}")  # If only the other spelling exists, the disk keeps them apart.
    if name in _listing(folder, os.stat(folder).st_mtime_ns, time.time() // 1):
        return name
    alike = [each for each in os.listdir(folder) if _folded(each) == _folded(name)]
    return min(alike, key=lambda other: other.lower() != name.lower(), default=name)


@lru_cache(maxsize=8)
def _listing(folder: str, *moment: float) -> set[str]:
    """The cache spares an audit one listing for each file."""
    return set(os.listdir(folder))


def _folded(name: str) -> str:
    return normalize("NFD", name).casefold()
