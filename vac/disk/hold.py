"""A lock that says "somebody is looking after this task", for exactly as long as that is true."""

from __future__ import annotations

import gc
import sys
import weakref
from contextlib import suppress
from typing import Any

from .folder import Folder

# The holds of this process, by their folder.
_holds: weakref.WeakValueDictionary[str, Hold] = weakref.WeakValueDictionary()


class Hold:
    """Locks the folder at `path` until `release`.

    The lock also goes when the process dies, when the hold is dropped, and when the asyncio task
    that took it is cancelled, since a traceback may keep that task's variables alive for long.
    """

    def __init__(self, path: str) -> None:
        self._folder = Folder(path)
        self._folder.lock()
        self.owner = _current_task()
        if self.owner:
            # Adding the same function for each hold would make a long-lived task grow.
            self.owner.remove_done_callback(_release_cancelled)
            self.owner.add_done_callback(_release_cancelled)
        _holds[path] = self

    def release(self) -> None:
        """Give up the lock. Calling it again does nothing."""
        _holds.pop(self._folder.path, None)
        self._folder.close()


def is_held(path: str) -> bool:
    """Say whether any process has a hold on the folder at `path`."""
    _release_cancelled()  # Whoever awaited a cancelled task may get here before its callback.
    if path in _holds:
        gc.collect()  # The hold may have been dropped as part of a cycle.
    with suppress(FileNotFoundError), Folder(path) as folder:
        return not folder.try_lock()
    return False


def _release_cancelled(finished: object = None) -> None:
    for reference in _holds.valuerefs():
        hold = reference()
        if hold and hold.owner and hold.owner.cancelled():
            hold.release()


def _current_task() -> Any:
    # Importing asyncio is slow, and a program that has not done so has no task.
    if asyncio := sys.modules.get("asyncio"):
        with suppress(RuntimeError):
            return asyncio.current_task()
    return None
