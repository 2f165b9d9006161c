"""The processes that a command starts, including those that outlive their parents.

On Linux, vac becomes the parent of every orphan, so none can slip away. On other Unix systems an
orphan is known by a variable in its environment. Windows knows only those with a living parent.
"""

from __future__ import annotations

import glob
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

MARK = "VAC_RUN"
PR_SET_CHILD_SUBREAPER = 36

# In seconds: how long a process has to obey a signal, and how often vac looks.
GRACE, TICK = 3.0, 0.02


class Family:
    """All that this process starts inside the `with` block. Add `environment` to a command's."""

    def __init__(self) -> None:
        self._token = os.urandom(8).hex()
        self.environment = {MARK: self._token}
        self._strangers: set[int] = set()

    def __enter__(self) -> Family:
        # A shell that replaced itself with vac may have handed down children of its own.
        self._strangers = self.members()
        _adopt_orphans(enable=True)
        return self

    def __exit__(self, *exception: object) -> None:
        _adopt_orphans(enable=False)

    def members(self) -> set[int]:
        """Return the ids of those that are running."""
        children: dict[int, list[int]] = {}
        for pid, parent in _parents(self._token):
            if pid not in self._strangers:
                children.setdefault(parent, []).append(pid)
        found: set[int] = set()
        waiting = children.pop(os.getpid(), [])
        while waiting:
            found.add(pid := waiting.pop())
            waiting += children.pop(pid, [])
        return found

    def reap(self, *, is_waited_for: Callable[[int], bool]) -> None:
        """Collect the orphans that have ended, as init would."""
        if sys.platform != "linux":
            return
        with suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if is_waited_for(ended.si_pid):
                    return
                os.waitpid(ended.si_pid, 0)

    def stop(self, command: subprocess.Popen[bytes]) -> None:
        """Ask `command` and all the others to end, and kill those that do not."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(command.pid)], capture_output=True)
            command.kill()
        else:
            # Only once, so that what they start in order to clean up can do its work.
            _send(signal.SIGTERM, self.members())
            for _ in self._survivors():
                pass
            for survivors in self._survivors():
                _send(signal.SIGKILL, survivors)
        with suppress(subprocess.TimeoutExpired):  # It may belong to another user by now.
            command.wait(GRACE)
        self.reap(is_waited_for=lambda pid: pid == command.pid)

    def _survivors(self) -> Iterator[set[int]]:
        """Yield the members again and again, until there are none or the grace is over."""
        deadline = time.monotonic() + GRACE
        while (members := self.members()) and time.monotonic() < deadline:
            yield members
            time.sleep(TICK)


def _send(number: int, pids: set[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _adopt_orphans(*, enable: bool) -> None:
    if sys.platform == "linux":
        with suppress(ImportError):  # Python can be built without ctypes.
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(enable), 0, 0, 0)


def _parents(token: str) -> Iterable[tuple[int, int]]:
    """Return the id of each running process, and its parent's."""
    if sys.platform == "win32":
        return ()
    return _from_proc() if sys.platform == "linux" else _from_ps(token)


def _from_proc() -> Iterator[tuple[int, int]]:
    for path in glob.iglob("/proc/[0-9]*/stat"):
        with suppress(OSError, ValueError), open(path, "rb") as file:  # It may just have ended.
            start, _, rest = file.read().rpartition(b")")
            state, parent, *_ = rest.split()
            if state != b"Z":
                yield int(start.split()[0]), int(parent)


def _from_ps(token: str) -> Iterator[tuple[int, int]]:
    """A process whose environment holds `token` is given as a child of this one."""
    argv = ["ps", "axeww", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "command="]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as ps:
        table = ps.communicate()[0]
    for pid, parent, state, rest in re.findall(rb"(?m)^ *(\d+) +(\d+) +(\S+)(.*)", table):
        if int(pid) != ps.pid and not state.startswith(b"Z"):
            yield int(pid), os.getpid() if token.encode() in rest else int(parent)
