"""One of the two files, in a process of its own that can be replaced when it hangs or dies."""

from __future__ import annotations

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from typing import Any

from ...errors import shown
from ..finding import Undecided
from .outcomes import DIES, FAILS, SLOW, Outcome
from .subject import Subject

MAX_LOAD_SECONDS = 15
# A call is stopped by the processor time that it has used, which a busy machine does not change.
# The clock on the wall is left for a call that sleeps, and for systems without such a timer.
HAS_TIMER = hasattr(signal, "setitimer")
MIN_WAIT_SECONDS = 10 if HAS_TIMER else 3
TWIN_CLOCK_SHIFT = 123_456_789.0


class Side:
    """A `twin` has another hash seed and another clock, to show code that depends on either."""

    def __init__(self, role: str, path: str, source: bytes, *, twin: bool = False) -> None:
        self.role, self.path, self.source, self.twin = role, path, source, twin
        self.stalled = False  # the wall clock has stopped a call
        self._start()

    def _start(self) -> None:
        forks = "fork" in multiprocessing.get_all_start_methods() and not self.twin
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        os.environ["PYTHONHASHSEED"] = str(int(self.twin))
        self._pipe, far = context.Pipe()
        self._process = context.Process(target=_serve, args=(far,), kwargs={"twin": self.twin})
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

    def send(self, method: str, *args: object, seconds: float = 0) -> None:
        """Starts a method of `Subject`, with `seconds` of processor time unless that is 0."""
        if not self._loaded:
            self._loaded = True
            self.ask("load", self.path, self.source)
        try:
            self._pipe.send((method, args, seconds))
        except OSError:
            raise Undecided(f"the {self.role} ended its process between two calls") from None

    def receive(self, seconds: float) -> Any:
        """The answer to `send`. Without one, an `Outcome` says why, and the process is replaced."""
        wait = max(seconds, MIN_WAIT_SECONDS)
        outcome = Outcome(SLOW, seconds=seconds)
        try:
            if self._pipe.poll(wait):
                return self._pipe.recv()
            self.stalled = True
        except (EOFError, OSError):
            self._process.join(wait)
            status = self._process.exitcode
            if not (HAS_TIMER and status == -signal.SIGPROF):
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


def _serve(pipe: Any, *, twin: bool) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.chdir(tempfile.mkdtemp())
    if twin:
        clock = time.time
        time.time = lambda: clock() + TWIN_CLOCK_SHIFT
    subject = Subject()
    while True:
        method, args, seconds = pipe.recv()
        if HAS_TIMER:
            signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        try:
            pipe.send(getattr(subject, method)(*args))
        except BaseException as error:
            pipe.send(Outcome(FAILS, text=f"with {type(error).__name__}: {shown(str(error), 200)}"))
