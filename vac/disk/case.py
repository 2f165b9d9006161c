"""One name for a file on a disk that ignores letter case, or how an accent is encoded.

vac remembers files by their paths, so all the spellings of one file must lead to one path. Inode
numbers cannot tell: exFAT through FUSE gives each spelling its own.
"""

from __future__ import annotations

import os
import time
import unicodedata
from functools import lru_cache


def as_stored(root: str, path: str) -> str:
    """Return `path`, with each name that exists spelt as its folder lists it."""
    names: list[str] = []
    for name in path.split("/"):
        folder = "/".join([root, *names])
        names.append(_listed_as(folder, name) if _is_in_doubt(folder, name) else name)
    return "/".join(names)


def folded(path: str) -> str:
    """Return a key that is the same for all the spellings that some disk takes for one."""
    return unicodedata.normalize("NFD", path).casefold()


def _is_in_doubt(folder: str, name: str) -> bool:
    """Say whether both `name` and another spelling of it exist. On most disks they do not."""
    others = {name.swapcase()}
    if not name.isascii():
        others |= {unicodedata.normalize(form, name) for form in ("NFC", "NFD")}
        # Disks disagree about letters such as "ß", but not about ASCII.
        others.add("".join(c.swapcase() if c.isascii() else c for c in name))
    others.discard(name)
    if not any(os.path.lexists(f"{folder}/{other}") for other in others):
        return False
    return os.path.lexists(f"{folder}/{name}")


def _listed_as(folder: str, name: str) -> str:
    try:
        version = os.stat(folder).st_mtime_ns, int(time.monotonic())
        if folded(name) not in _listing(folder, version):
            _listing.cache_clear()
        alike = _listing(folder, version).get(folded(name), [name])
    except OSError:  # A folder can be open to use and closed to listing.
        return name
    # The disk may keep some of these apart, so take the nearest.
    return min(alike, key=lambda other: (other != name, other.lower() != name.lower()))


@lru_cache(maxsize=8)
def _listing(folder: str, version: object) -> dict[str, list[str]]:
    """Group a folder's names by `folded`. The cache spares an audit one listing for each file."""
    groups: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        groups.setdefault(folded(name), []).append(name)
    return groups
