"""Fail, or die at, the Nth I/O call of an operation, for every N."""

from __future__ import annotations

import errno
import hashlib
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

from vac import Workspace, WriteNotVerified, WriteRefused

# Each operation, without and with a ledger. There is no restoring without one.
CASES = [*itertools.product(("create", "overwrite", "append"), (False, True)), ("restore", True)]
CALLS = (
    "open close read write lseek fsync ftruncate replace mkdir rmdir unlink stat lstat fstat "
    "listdir scandir fchmod fchown listxattr getxattr setxattr removexattr"
)
NAME = "out/sub/report.md"
FIRST, SECOND, THIRD = (b"line %d of a version\n" % number * 6 for number in (1, 2, 3))
SHORT_WRITE = 100
TEMP_NAME = ".vac-partial.tmp"
PROJECT = Path(__file__).resolve().parents[2]
# What SQLite asks of the kernel. Python cannot come between the two, but strace can.
SQLITE_CALLS = "pwrite64", "pread64", "fdatasync", "ftruncate", "unlink"
EFFECTS = {"failed": "error=EIO", "killed": "signal=KILL"}


@contextmanager
def interposed(before: Callable[[str], None], short: bool = False) -> Iterator[None]:
    """Call `before` ahead of each I/O call. With `short`, a write takes only a few bytes."""

    def wrap(name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            if name == "close":  # close(2) frees the descriptor even when it fails.
                real(*args)
                return before(name)
            before(name)
            if short and name == "write":
                return real(args[0], args[1][:SHORT_WRITE])
            return real(*args, **options)

        return call

    real = {name: getattr(os, name) for name in CALLS.split() if hasattr(os, name)}
    with ExitStack() as stack:
        vars(os).update({name: wrap(name, call) for name, call in real.items()})
        stack.callback(vars(os).update, real)
        if sys.platform != "win32":
            import fcntl

            stack.enter_context(mock.patch.object(fcntl, "flock", wrap("flock", fcntl.flock)))
        yield


def under_strace(ledger: Path, call: str, effect: str, nth: int, statement: str) -> bool:
    """Run a statement with a fault at the Nth `call` on the ledger's file or on its journal.

    `effect` is in strace's words. Returns whether there was an Nth call.
    """
    (database,) = ledger.glob("*.sqlite")
    trace = ledger.with_name("trace")
    code = f"import contextlib, vac\nwith contextlib.suppress(vac.errors.VacError): {statement}"
    command = ["strace", "-o", str(trace), "-P", str(database), "-P", f"{database}-journal"]
    command += ["-e", f"trace={call}", "-e", f"inject={call}:{effect}:when={nth + 1}"]
    status = subprocess.call([*command, sys.executable, "-c", code], cwd=PROJECT)
    assert status in (0, -signal.SIGKILL), "an error that is not vac's own"
    return trace.read_text(encoding="utf-8").count(f"{call}(") > nth


def act(ws: Workspace, operation: str) -> None:
    if operation == "restore":
        ws.restore(NAME)
    else:
        ws.write_and_verify(NAME, THIRD, append=operation == "append")


class Scene:
    """A workspace just before one operation, and what may be found there afterwards."""

    def __init__(self, base: Path, operation: str, ledger: bool) -> None:
        self.root, self.ledger = base / "root", base / "ledger" if ledger else None
        self.operation, self.file = operation, self.root / NAME
        self.ws = Workspace(self.root, [NAME], ledger=self.ledger)
        self.old = None if operation == "create" else SECOND
        self.new = {"append": SECOND + THIRD, "restore": FIRST}.get(operation, THIRD)
        for version in (FIRST, SECOND)[operation != "restore" :] if self.old else ():
            self.ws.write_and_verify(NAME, version)

    def act(self) -> None:
        act(self.ws, self.operation)

    def found(self) -> bytes | None:
        return self.file.read_bytes() if self.file.exists() else None

    def check_and_carry_on(self) -> None:
        found = self.found()
        assert found in (self.old, self.new), f"neither version: {found!r}"
        ws = Workspace.resume(self.root, self.ledger) if self.ledger else self.ws
        if state := ws.delivery_state():
            assert found is not None and found != FIRST, "a false receipt"
            assert state["files"][NAME]["sha256"] == hashlib.sha256(found).hexdigest()
        else:
            assert found is None or found == self.new, "the old receipt was lost"
        if self.ledger and self.old and found != self.old:
            ws.restore(NAME, hashlib.sha256(self.old).hexdigest())
            assert self.found() == self.old, "the replaced version was lost"
        assert ws.write_and_verify(NAME, b"later\n" * (len(self.new) + 100)).delivery_complete
        assert not list(self.root.rglob(TEMP_NAME))
        self.ws.end_task()


@contextmanager
def scene(operation: str, ledger: bool, where: str | None) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(dir=where) as base:
        yield Scene(Path(base), operation, ledger)


def fail_each(operation: str, ledger: bool, onwards: bool, where: str | None = None) -> int:
    """Fail call N (and with `onwards` all later ones), for every N. Returns how many there were."""
    for nth in itertools.count():
        with scene(operation, ledger, where) as now:
            if not _fail_at(now, nth, onwards):
                return nth
    raise AssertionError


def _fail_at(now: Scene, nth: int, onwards: bool) -> bool:
    calls = itertools.count()

    def before(name: str) -> None:
        number = next(calls)
        if number == nth or (onwards and number > nth):
            raise OSError(errno.ENOSPC if name == "write" else errno.EIO, f"{name} failed")

    try:
        with interposed(before, short=True):
            now.act()
    except (WriteNotVerified, WriteRefused) as error:
        replaced = isinstance(error, WriteNotVerified) and error.replaced
        assert now.found() == (now.new if replaced else now.old), f"untrue: {error}"
        assert isinstance(error.__cause__, OSError), f"no cause: {error}"
        if not onwards:
            assert not list(now.root.rglob(TEMP_NAME))
            assert now.found() or not list(now.root.iterdir()), "a new folder was left"
            assert not (replaced and now.ws.verify_all_delivered()), "a receipt despite the error"
    else:
        assert now.found() == now.new
    now.check_and_carry_on()
    return next(calls) > nth


def kill_each(operation: str, ledger: bool, where: str | None = None) -> int:
    """SIGKILL a process at call N, for every N. Returns how many there were."""
    for nth in itertools.count():
        with scene(operation, ledger, where) as now:
            killed = dies_at(nth, now.act, short=True)
            now.check_and_carry_on()
            if not killed:
                return nth
    raise AssertionError


def dies_at(nth: int, job: Callable[[], object], short: bool = False) -> bool:
    """Run `job` in a child that is killed at its Nth I/O call. Returns whether it got that far."""
    calls = itertools.count()

    def before(name: str) -> None:
        if next(calls) == nth:
            os.kill(os.getpid(), signal.SIGKILL)

    def doomed() -> None:
        with interposed(before, short):
            job()

    status = os.waitpid(fork(doomed), 0)[1]
    assert status in (0, signal.SIGKILL)
    return bool(status)


def each_inside_sqlite(operation: str, call: str, effect: str, where: str | None = None) -> int:
    """Apply `effect` at SQLite's Nth `call`, for every N. Returns how many there were."""
    for nth in itertools.count():
        with scene(operation, True, where) as now:
            assert now.ledger
            ws = f"vac.Workspace.resume({str(now.root)!r}, {str(now.ledger)!r})"
            statement = f"from tools.torture.faults import act; act({ws}, {operation!r})"
            reached = under_strace(now.ledger, call, effect, nth, statement)
            now.check_and_carry_on()
            if not reached:
                return nth
    raise AssertionError


def kill_at_random(times: int, seed: int, where: str | None = None) -> int:
    """Kill a busy writer `times` times. Returns how many kills left a temp file behind."""
    chance, interrupted = random.Random(seed), 0
    versions = [b"%d, a row of one version\n" % number * 3000 for number in range(3)]
    whole = {*versions, *(version + THIRD for version in versions)}
    for number in range(times):
        with scene("overwrite", bool(number % 2), where) as now:

            def write(ws: Workspace = now.ws) -> None:
                for version in itertools.cycle(versions):
                    ws.write_and_verify(NAME, version)
                    ws.write_and_verify(NAME, THIRD, append=True)

            child = fork(write)
            time.sleep(chance.uniform(0, 0.03))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            interrupted += any(now.root.rglob(TEMP_NAME))
            found = now.found()
            assert found == now.old or found in whole
            now.new = found or b""
            now.check_and_carry_on()
    return interrupted


def fork(job: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    with suppress(BaseException):
        job()
        os._exit(0)
    os._exit(1)
