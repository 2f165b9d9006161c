"""A lock that says "somebody is looking after this task", for exactly as long as that is true.

It goes when the process dies, when its folder object is dropped, and when the asyncio task that
took it is cancelled, since a traceback may keep that task's variables alive for long.
"""

from __future__ import annotations

import gc
import sys
import weakref
from contextlib import suppress
from typing import Any

from ..disk.folder import Folder, make_folder
from ..errors import Obstacle
from ..limits import Limits

AT_ONCE = Limits(lock_seconds=0.01, abandoned_seconds=0)
_asyncio_tasks: weakref.WeakKeyDictionary[Folder, Any] = weakref.WeakKeyDictionary()


def take(path: str) -> Folder:
    """Make the folder `path`, and return it locked. Closing it gives up the hold."""
    make_folder(path, 0o700)
    folder = Folder(path)
    folder.lock(AT_ONCE)
    # Importing asyncio is slow, and a program that has not done so has no task.
    with suppress(KeyError, RuntimeError):
        if task := sys.modules["asyncio"].current_task():
            _asyncio_tasks[folder] = task
            task.remove_done_callback(_release_cancelled)  # A long-lived task would grow.
            task.add_done_callback(_release_cancelled)
    return folder


def is_held(path: str) -> bool:
    """Whether any process has a hold on `path`."""
    _release_cancelled()  # Whoever awaited a cancelled task may get here before its callback.
    gc.collect()  # The hold may have been dropped as part of a cycle.
    try:
        Folder(path).lock(AT_ONCE)
    except (FileNotFoundError, Obstacle) as error:
        return isinstance(error, Obstacle)
    return False


def _release_cancelled(finished: object = None) -> None:
    for folder, task in list(_asyncio_tasks.items()):
        if task.cancelled():
            folder.close()
