"""Finding the files that globs match, without walking more of the tree than they can reach."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from .paths import OWN_NAMES, matches

# What tools fill by themselves. A glob reaches into one of these only by naming it.
TOOLS_FOLDERS = frozenset([".git", "__pycache__", "node_modules"])
TOOLS_MARKS = frozenset(["pyvenv.cfg", "CACHEDIR.TAG"])


def find(root: str, globs: Iterable[str]) -> list[str]:
    """Return the paths under `root` that match, relative to it. No link is followed."""
    found: set[str] = set()
    for glob in globs:
        found.update(path for path in _candidates(root, glob) if matches(path, (glob,)))
    return sorted(found)


def _candidates(root: str, glob: str) -> Iterator[str]:
    glob = glob.replace("\\", "/")
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    if "/" not in glob:
        parts.insert(0, "**")
    elif glob.endswith("/"):
        parts.append("**")
    if ".." in parts:
        return
    fixed = list(takewhile(lambda part: not set(part) & set("*?["), parts[:-1]))
    depth = None if "**" in parts else len(parts) - len(fixed)
    yield from _walk(root, "".join(f"{part}/" for part in fixed), depth)


def _walk(root: str, top: str, depth: int | None) -> Iterator[str]:
    """Yield all but the folders under `top`, at most `depth` levels down."""
    waiting = [(top, 1)]
    while waiting:
        folder, level = waiting.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            continue
        if folder != top and not TOOLS_MARKS.isdisjoint(is_folder):
            continue
        for name in is_folder.keys() - set(OWN_NAMES):
            if not is_folder[name]:
                yield folder + name
            elif level != depth and name not in TOOLS_FOLDERS:
                waiting.append((f"{folder}{name}/", level + 1))


def literally(path: str) -> str:
    """Return the glob that matches `path`, which is relative to the root, and nothing else."""
    return "./" + re.sub(r"([*?[])", r"[\1]", path)
