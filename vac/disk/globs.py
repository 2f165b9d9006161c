"""Globs: whether a path matches one, and finding the files that do.

`*` stays within one folder, and `**` stands for any number of folders. A glob without a slash
matches at any depth. A folder's name stands for all that is in it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile

from .paths import OWN_NAMES, nfc

# What tools fill by themselves, by a folder's name or by a file in it.
TOOLS_FOLDERS = {".git", "__pycache__", "node_modules"}
TOOLS_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}


def matches(path: str, globs: Iterable[str], *, exact: bool = False) -> bool:
    """Whether any of `globs` matches `path` or, unless `exact`, one of the folders that hold it."""
    return any(_matches(nfc(path).split("/"), _parts(glob), exact) for glob in globs)


def admits(path: str, globs: Iterable[str]) -> bool:
    """Do the same for an option that permits something. There, `docs/*` stays out of subfolders."""
    return any(matches(path, [glob], exact=glob.endswith("*")) for glob in globs)


def find(root: str, globs: Iterable[str], *, exact: bool = False) -> list[str]:
    """Return the paths under `root` that match, without following a link.

    A glob reaches into a folder that tools fill only by naming it.
    """
    found = {
        path
        for glob in globs
        for path in _walk(root, _parts(glob), exact)
        if matches(path, [glob], exact=exact)
    }
    return sorted(found)


@lru_cache(maxsize=4096)
def _parts(glob: str) -> tuple[str, ...]:
    glob = nfc(glob).replace("\\", "/")
    if glob.endswith("/"):
        glob += "**"
    elif "/" not in glob:
        glob = "**/" + glob
    return tuple(part for part in glob.split("/") if part not in ("", "."))


def _walk(root: str, parts: tuple[str, ...], exact: bool) -> Iterator[str]:
    """Yield the files under the glob's fixed start, no deeper than it can reach."""
    top = "/".join(takewhile(re.compile(r"[^*?[]*").fullmatch, parts))
    if os.path.lexists(f"{root}/{top}") and not os.path.isdir(f"{root}/{top}"):
        yield top
    waiting = [top]
    for folder in waiting:
        with suppress(OSError):
            entries = {entry.name: entry for entry in os.scandir(f"{root}/{folder}")}
            if folder != top and TOOLS_MARKS & entries.keys():
                continue
            for name in entries.keys() - OWN_NAMES:
                path = f"{folder}/{name}".lstrip("/")
                too_deep = exact and "**" not in parts and path.count("/") + 1 >= len(parts)
                if not entries[name].is_dir(follow_symlinks=False):
                    yield path
                elif not too_deep and name not in TOOLS_FOLDERS:
                    waiting.append(path)


def _matches(names: list[str], parts: tuple[str, ...], exact: bool) -> bool:
    # `reached` holds each number of names that the parts so far can account for.
    reached = {0}
    for number, part in enumerate(parts, 1):
        if part == "**":
            # At the end it stands for what is inside a folder, and so for one name or more.
            reached = set(range(min(reached) + (number == len(parts)), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatchcase(names[i], part)}
        if not reached:
            return False
    return len(names) in reached or not exact
