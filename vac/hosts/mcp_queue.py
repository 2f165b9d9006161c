"""Runs the MCP server's calls one at a time and in order, while the event loop stays free."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TypeVar

from ..disk.folder import Folder
from ..limits import DEFAULTS

Result = TypeVar("Result")


class CallQueue:
    """The one thread that uses the workspace at `root`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._closing = False

    async def run(
        self, call: Callable[[], Result], *, if_dropped: Callable[[], None] = lambda: None
    ) -> Result:
        """Make `call` once the earlier ones are done, and no other process holds the root.

        If the request is cancelled or that wait times out, `if_dropped` is called in its place.
        A call that has begun runs to its end.
        """
        cancelled = threading.Event()

        def in_turn() -> Result:
            try:
                # The call's own wait for the lock could not be given up.
                with suppress(FileNotFoundError), closing(Folder(self._root)) as root:
                    root.lock(DEFAULTS)
                if cancelled.is_set():
                    raise InterruptedError("the request was cancelled")
            except OSError:
                if_dropped()
                raise
            return call()

        job = asyncio.wrap_future(self._thread.submit(in_turn))
        try:
            return await asyncio.shield(job)
        except asyncio.CancelledError:
            job.add_done_callback(asyncio.Future.exception)  # Nobody is left to hear of it.
            if not self._closing:
                cancelled.set()
            raise

    async def close(self) -> None:
        """Finish the calls that have come. The SDK cancels them when the client's input ends."""
        self._closing = True
        await asyncio.wrap_future(self._thread.submit(lambda: None))
