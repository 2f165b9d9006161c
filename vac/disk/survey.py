"""Telling which files have changed. That is only reported, so timestamps are evidence enough."""

from __future__ import annotations

import os
from contextlib import suppress

from .paths import OWN_NAMES

Tree = dict[str, int]


def survey(root: str) -> Tree:
    """A mark for each file outside `.git`, which differs once the file has changed."""
    tree: Tree = {}
    folders = [""]
    while folders:
        prefix = folders.pop()
        with suppress(OSError), os.scandir(os.path.join(root, prefix)) as entries:
            for entry in entries:
                if entry.name == ".git" or entry.name in OWN_NAMES:
                    continue
                try:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{prefix}{entry.name}/")
                    else:
                        # A program can set mtime back, but not ctime.
                        info = entry.stat(follow_symlinks=False)
                        tree[prefix + entry.name] = (
                            info.st_size + info.st_mtime_ns + info.st_ctime_ns
                        )
                except OSError:
                    continue
    return tree
