"""One name for a file on a disk that ignores letter case, or how an accent is encoded.

vac remembers files by their paths, so all the spellings of one file must lead to one path. Inode
numbers cannot tell: exFAT through FUSE gives each spelling its own.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize


def as_stored(root: str, path: str) -> str:
    """Return `path`, with each name that exists spelt as its folder lists it."""
    folder = root
    for name in path.split("/"):
        others = {name.swapcase()}
        if not name.isascii():  # Disks disagree about letters such as "ß", but not about ASCII.
            others.add("".join(c.swapcase() if c.isascii() else c for c in name))
            others |= {normalize("NFC", name), normalize("NFD", name)}
        with suppress(OSError, ValueError):  # A folder can be open to use and closed to listing.
            if any(os.access(f"{folder}/{other}", os.F_OK) for other in others - {name}):
                name = _as_listed(folder, name)
        folder = f"{folder}/{name}"
    return folder[len(root) + 1 :]


def _as_listed(folder: str, name: str) -> str:
    os.lstat(f"{folder}/{name}")  # If only the other spelling exists, the disk keeps them apart.
    moment = os.stat(folder).st_mtime_ns, int(time.monotonic())
    if _folded(name) not in _listing(folder, moment):
        _listing.cache_clear()
    alike = _listing(folder, moment).get(_folded(name), [name])
    return min(alike, key=lambda other: (other != name, other.lower() != name.lower()))


@lru_cache(maxsize=8)
def _listing(folder: str, moment: object) -> dict[str, list[str]]:
    """Group a folder's names by `_folded`. The cache spares an audit one listing for each file."""
    groups: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        groups.setdefault(_folded(name), []).append(name)
    return groups


def _folded(name: str) -> str:
    return normalize("NFD", name).casefold()
