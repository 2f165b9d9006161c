"""The little that vac needs to know of a git repository."""

from __future__ import annotations

import mmap
import os
import re
from contextlib import suppress
from pathlib import Path

GIT = ".git"


def git_head(root: str) -> str:
    """The branch and commit of the repository that holds `root`, or "" if there is none.

    The files are read directly, since git may not be installed and takes longer to start.
    """
    while not os.path.exists(git := os.path.join(root, GIT)):
        if root == (root := os.path.dirname(root)):
            return ""
    if os.path.isfile(git):  # A linked worktree, or a submodule.
        git = os.path.join(root, _text(git).removeprefix("gitdir: "))
    shared = os.path.join(git, _text(os.path.join(git, "commondir")))
    head = _text(os.path.join(git, "HEAD"))
    if not head.startswith("ref: "):
        return head
    branch = head.removeprefix("ref: ")
    if commit := _text(os.path.join(shared, branch)):
        return f"{commit} {branch}"
    for line in _text(os.path.join(shared, "packed-refs")).splitlines():
        if line.endswith(f" {branch}"):
            return line
    # No commit yet, or refs in the reftable format, whose list changes whenever one of them does.
    return f"{_text(os.path.join(git, 'reftable', 'tables.list'))} {branch}"


def has_lost_commit(root: str, head: str) -> bool:
    """Whether the repository at `root` lacks the commit that `git_head` once gave as `head`.

    That is what `rm -rf .git && git init` leaves. Where it cannot be told, the answer is no.
    """
    commit, objects = head.partition(" ")[0], Path(root, GIT, "objects")
    if not re.fullmatch("[0-9a-f]{40,64}", commit) or not objects.is_dir():
        return False
    with suppress(OSError, ValueError):
        is_loose = (objects / commit[:2] / commit[2:]).exists()
        may_be_borrowed = (objects / "info" / "alternates").exists()
        is_packed = any(_lists(index, commit) for index in objects.glob("pack/*.idx"))
        return not (is_loose or may_be_borrowed or is_packed)
    return False


def _lists(index: Path, commit: str) -> bool:
    """A pack's index holds the name of each of its objects as plain bytes."""
    with index.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as names:
        return names.find(bytes.fromhex(commit)) >= 0


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except (OSError, ValueError):
        return ""
