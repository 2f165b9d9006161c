"""Runs a command as if vac were not there: same terminal, same descriptors, each signal once.

The command stays in vac's process group, so Ctrl-C and a `kill` of the group reach it directly. A
signal sent to vac alone must be passed on, but passing on the others would double them, and a
second Ctrl-C means "quit now" to most agents. No system call tells the two apart, so a third
process in the group stands witness: if it got the signal too, so did the command.
"""

from __future__ import annotations

import math
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..disk.file import stamp
from ..sandbox.writers import still_writing
from .family import Family

REAP_EVERY, QUIET, PATIENCE = 0.1, 2.0, 5.0  # in seconds

NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK"
SIGNALS = [int(getattr(signal, name)) for name in NAMES if hasattr(signal, name)]
WITNESS = f"""
import os, signal
for number in {SIGNALS}:
    if signal.getsignal(number) != signal.SIG_IGN:
        signal.signal(number, lambda *_: os._exit(1))
os.read(0, 1)
"""


@dataclass(frozen=True)
class Ending:
    """How a command ended.

    `status` is its exit status, or minus the signal that ended it. `unfinished` are the files that
    something was still writing when vac stopped waiting.
    """

    status: int
    timed_out: bool
    unfinished: tuple[str, ...]


def run(
    argv: list[str],
    cwd: Path,
    env: dict[str, str],
    stdout: int | None,
    *,
    files: Callable[[], Iterable[str]],
    timeout: float | None = None,
) -> Ending:
    """Run a command, and then give what it left running a moment to finish `files`.

    After `timeout` seconds, the command and all that it started are stopped. Otherwise nothing is,
    so a server can stay. Raises `OSError` if the command cannot be started.
    """
    if os.name == "nt":  # CreateProcess finds neither agent.cmd nor a program in `cwd`.
        argv = [shutil.which(str(cwd / argv[0])) or shutil.which(argv[0]) or argv[0], *argv[1:]]
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    with Family() as family:
        with _Relay() as relay:
            env = env | family.environment
            command = subprocess.Popen(argv, cwd=cwd, env=env, stdout=stdout, close_fds=False)
            relay.pass_on_to(command)
            while command.poll() is None and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    command.wait(REAP_EVERY)
                family.reap(is_waited_for=relay.has_started)
            timed_out = command.returncode is None
        if timed_out:
            family.stop(command)
        unfinished = _wait_until_still(files, family)
    return Ending(command.returncode, timed_out, tuple(unfinished))


def _wait_until_still(files: Callable[[], Iterable[str]], family: Family) -> list[str]:
    """Wait a little for the files to be finished, and return those that still are not.

    A program that opens a file for each line is seldom seen with it open. So for as long as one
    could be running, each file must also stand still for a while.
    """
    start, stamps, changed_at = time.monotonic(), dict[str, object](), dict[str, float]()
    while True:
        now, quiet = time.monotonic(), QUIET if family.members() else 0
        for path in files():
            if (seen := stamp(os.path.realpath(path))) != stamps.get(path):
                stamps[path], changed_at[path] = seen, now
        busy = [
            path for path, then in changed_at.items() if now - then < quiet or still_writing(path)
        ]
        if (not busy and now - start >= quiet) or now - start >= PATIENCE:
            return busy
        time.sleep(REAP_EVERY)


class _Relay:
    """Inside its `with` block, passes on to the command each signal that it did not get itself."""

    def __init__(self) -> None:
        self._command: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        # A Windows console gives Ctrl-C to every process, and there is no other kind of signal.
        self._witness = None if os.name == "nt" else _witness()

    def __enter__(self) -> _Relay:
        # What `nohup` or a shell's `&` ignores, the command must inherit as ignored.
        caught = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        self._handlers = {number: signal.signal(number, self._on_signal) for number in caught}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._witness:
            _dismiss(self._witness)

    def pass_on_to(self, command: subprocess.Popen[bytes]) -> None:
        """Name the command, and send it the signals that came while it was starting."""
        self._command = command
        for number in self._early:
            command.send_signal(number)

    def has_started(self, pid: int) -> bool:
        """Say whether `pid` is the command or the witness."""
        return any(child.pid == pid for child in (self._command, self._witness) if child)

    def _on_signal(self, number: int, frame: object) -> None:
        if self._witness is None:
            return
        witness, self._witness = self._witness, _witness()
        went_to_the_group = _dismiss(witness)
        if self._command is None:
            self._early.append(number)
        elif not went_to_the_group or _has_left_the_group(self._command):
            self._command.send_signal(number)


def _has_left_the_group(command: subprocess.Popen[bytes]) -> bool:
    """Say whether `command` is out of reach of Ctrl-C, as it is under `timeout` or `setsid`."""
    try:
        return os.getpgid(command.pid) != os.getpgrp()
    except ProcessLookupError:
        return False


def _witness() -> subprocess.Popen[bytes]:
    argv, quiet = [sys.executable, "-I", "-S", "-c", WITNESS], subprocess.DEVNULL
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def _dismiss(witness: subprocess.Popen[bytes]) -> bool:
    """End the witness, and say whether it had been signalled."""
    witness.communicate()
    return witness.returncode != 0
