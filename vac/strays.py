"""What changed beside the contract. This is only reported, so timestamps are evidence enough."""

from __future__ import annotations

import os
from contextlib import suppress

from .disk.paths import OWN_NAMES, matches
from .task import Task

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


def find_strays(root: str, task: Task, sealed: Tree) -> list[str]:
    now = survey(root)
    changed = [path for path, mark in now.items() if sealed.get(path) != mark]
    changed += [path for path in sealed if path not in now]
    owed = set(map(task.contract.path_of, task.contract.names))
    return sorted(
        path
        for path in changed
        if path not in owed and path not in task.wrote and not matches(path, task.contract.allow)
    )
