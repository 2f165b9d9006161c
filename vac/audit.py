"""The audit. It believes bytes only: not a timestamp, not a receipt alone, not an earlier audit."""

from __future__ import annotations

import os
import stat
from collections import OrderedDict
from contextlib import suppress

from .contract import Contract
from .disk.file import Stream
from .disk.paths import locate
from .errors import WriteRefused
from .task import Task
from .verdict import Outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .task import Event

# hashlib lets go of the GIL, so past this many bytes threads pay for their start.
PARALLEL_FROM = 16 * 2**20
MAX_THREADS = 8

MISSING = "There is no file at this path."
NO_RECEIPT = "A file is there, but this task did not deliver it."
SWAPPED = "The file has changed since it was delivered."
OUTRANKED = "It was delivered in a subfolder, but another file of this name is now at the top."
IRREGULAR = "What is there is not a regular file inside the workspace."


class State(Outcome):
    """The result of an audit, true only when complete."""


def find_problems(root: str, task: Task, fresh: str | None = None) -> dict[str, str]:
    """Each name that is not delivered, and why. `fresh` has just been read back, under the lock."""
    if task.contract.names == (fresh,):
        return {}
    names = [name for name in task.contract.names if name != fresh]

    def examine(name: str) -> str | None:
        return _problem(root, task.contract, name, task.receipts.get(name))

    problems = None
    if len(names) > 1 and sum(r["bytes"] for r in task.receipts.values()) > PARALLEL_FROM:
        with suppress(RuntimeError):  # No pool can be had once the main thread has ended.
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
                problems = list(pool.map(examine, names))
    problems = problems or list(map(examine, names))
    found = {name: problem for name, problem in zip(names, problems, strict=True) if problem}
    task.owed = OrderedDict(found)
    return found


def _problem(root: str, contract: Contract, name: str, receipt: Event | None) -> str | None:
    path = "./" + (receipt["path"] if receipt else contract.path_of(name))
    try:
        target = locate(root, path)
        if receipt and outranked(root, contract, name, target.real):
            return OUTRANKED
        full = os.path.join(root, target.real)
        size = os.lstat(full).st_size
        if receipt is None:
            return NO_RECEIPT
        if size != receipt["bytes"] or Stream(full, size + 1).sha256() != receipt["sha256"]:
            return SWAPPED
    except (WriteRefused, FileNotFoundError):
        return IRREGULAR if os.path.lexists(os.path.join(root, path)) else MISSING
    except OSError as error:
        return f"The file cannot be read: {error.strerror}."
    return f"The file is unfinished. {receipt['finding']}" if "finding" in receipt else None


def outranked(root: str, contract: Contract, name: str | None, real: str) -> bool:
    """Whether `name` is bare and a file other than `real` stands under it at the root."""
    if name is None or name == real or not contract.floats(name) or contract.match(name) != name:
        return False
    top = os.path.join(root, name)
    try:
        if stat.S_ISDIR(os.lstat(top).st_mode):
            return False
    except FileNotFoundError:
        return False
    return os.path.realpath(top) != os.path.realpath(os.path.join(root, real))


def state_of(task: Task | None, problems: dict[str, str], strays: list[str]) -> State:
    names = task.contract.names if task else ()
    files: dict[str, Any] = {
        name: {key: task.receipts[name][key] for key in ("path", "bytes", "sha256")}
        for name in names
        if task and name not in problems
    }
    return State(
        complete=bool(names) and not problems,
        written=list(files),
        missing=[name for name in names if problems.get(name) == MISSING],
        unverified=[name for name in names if problems.get(name, MISSING) != MISSING],
        files=files,
        problems=problems,
        strays=strays,
    )
