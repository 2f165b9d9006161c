"""One of the two files, in a process of its own that can be replaced when it hangs or dies."""

from __future__ import annotations

import multiprocessing
import os
import tempfile
import threading
import time
from typing import Any

from ...errors import shown
from ..finding import Undecided
from .outcomes import DIES, FAILS, SLOW, Outcome
from .subject import Subject

MAX_LOAD_SECONDS = 15
TWIN_CLOCK_SHIFT = 123_456_789.0


class Side:
    """A `twin` has another hash seed and another clock, to show code that depends on either."""

    def __init__(self, role: str, path: str, source: bytes, *, twin: bool = False) -> None:
        self.role, self.path, self.source, self.twin = role, path, source, twin
        self._start()

    def _start(self) -> None:
        forks = "fork" in multiprocessing.get_all_start_methods() and not self.twin
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        os.environ["PYTHONHASHSEED"] = str(int(self.twin))
        self._pipe, far = context.Pipe()
        self._process = context.Process(target=_serve, args=(far, self.twin))
        self._process.start()
        far.close()
        self._loaded = False

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def restart(self) -> None:
        self.stop()
        self._start()

    def send(self, method: str, *args: object) -> None:
        if not self._loaded:
            self._loaded = True
            self.ask("load", self.path, self.source)
        try:
            self._pipe.send((method, args))
        except OSError:
            raise Undecided(f"the {self.role} ended its process between two calls") from None

    def receive(self, seconds: float) -> Any:
        """The answer to `send`. Without one, an `Outcome` says why, and the process is replaced."""
        try:
            if self._pipe.poll(seconds):
                return self._pipe.recv()
            outcome = Outcome(SLOW)
        except (EOFError, OSError):
            self._process.join(seconds)
            status = self._process.exitcode
            outcome = Outcome(DIES, status, text=f"with status {status}")
        self.restart()
        return outcome

    def ask(self, method: str, *args: object) -> Any:
        """The result of a method of `Subject` that has to succeed."""
        self.send(method, *args)
        answer = self.receive(MAX_LOAD_SECONDS)
        if isinstance(answer, Outcome):
            raise Undecided(f"as it loads, the {self.role} {answer}")
        return answer


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _serve(pipe: Any, twin: bool) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.chdir(tempfile.mkdtemp())
    if twin:
        clock = time.time
        time.time = lambda: clock() + TWIN_CLOCK_SHIFT
    subject = Subject()
    while True:
        method, args = pipe.recv()
        try:
            pipe.send(getattr(subject, method)(*args))
        except BaseException as error:
            pipe.send(Outcome(FAILS, text=f"with {type(error).__name__}: {shown(str(error), 200)}"))
