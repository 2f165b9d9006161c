"""Where ledgers are kept, and what to tell somebody when they cannot be kept there."""

from __future__ import annotations

import errno
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..disk.paths import inside
from ..disk.root import absolute
from ..errors import ContractViolation, Obstacle

ELSEWHERE = "put the ledger elsewhere with --ledger DIR, ledger= or XDG_STATE_HOME"


def find(root: str, location: object) -> str:
    """Return the folder that `location` stands for. `True` is the user's state directory.

    Raises:
        ContractViolation: If that is not a folder outside `root`.
    """
    if location is True:
        folder = _default(root)
    elif isinstance(location, str | os.PathLike) and location and "\0" not in str(location):
        folder = absolute(location)
    else:
        raise ContractViolation(f"ledger must be True or a path, not {location!r}")
    if inside(root, folder) is not None or os.path.isfile(folder):
        raise ContractViolation(f"the ledger must be a folder outside the root, not {folder}")
    for parent in Path(folder).parents:
        if os.path.exists(parent) and not os.path.isdir(parent):
            cause = f"the ledger cannot be written, since {parent} is not a folder"
            raise ContractViolation(f"{cause}. Mend that, or {ELSEWHERE}.")
    return folder


def vanished_neighbour(root: str, folder: str) -> str | None:
    """Return a root beside `root` that is gone and still has a task open, as after a rename."""
    for log in Path(folder).glob("*/current.jsonl"):
        with suppress(OSError, ValueError, KeyError, TypeError), open(log, "rb") as lines:
            other = str(json.loads(lines.readline())["root"])
            is_beside = os.path.dirname(other) == os.path.dirname(root)
            if not is_beside or os.path.lexists(other):
                continue
            if json.loads(lines.readline())["event"] == "seal":
                return other
    return None


@contextmanager
def writing_in(folder: str) -> Iterator[None]:
    """Say of an `OSError` in the block that it is the ledger's, and not the workspace's."""
    try:
        yield
    except Obstacle:
        raise
    except OSError as error:
        raise unwritable(folder, error) from error


def unwritable(folder: str, error: OSError) -> Obstacle:
    """Return `error`, met while writing to the ledger in `folder`, with what to do about it."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space on its disk" if is_full else "Make its folder writable"
    text = f"the ledger cannot be written: {error.strerror}. {remedy}, or {ELSEWHERE}"
    return Obstacle(error.errno, text, folder)


def _default(root: str) -> str:
    try:
        folder = absolute(_state_directory())
    except ContractViolation:
        raise ContractViolation(
            f"there is no home folder to keep the ledger in. Set HOME, or {ELSEWHERE}."
        ) from None
    if inside(root, folder) is not None:
        is_home = root == os.path.realpath(os.path.expanduser("~"))
        what = "is your home folder, and so holds" if is_home else "holds"
        raise ContractViolation(
            f"the root {what} the default ledger, {folder}, which must be outside the root "
            f"so that an agent cannot change it. Work in a subfolder, or {ELSEWHERE}."
        )
    return folder


def _state_directory() -> str:
    if base := os.environ.get("XDG_STATE_HOME"):
        return os.path.join(base, "vac")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or "~", "vac")
    return "~/Library/Application Support/vac" if sys.platform == "darwin" else "~/.local/state/vac"
