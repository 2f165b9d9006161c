"""Runs a command as if vac were not there: same terminal, same descriptors, each signal once.

The command stays in vac's process group, so Ctrl-C and a `kill` of the group reach it directly. A
signal sent to vac alone must be passed on, but passing on the others would double them, and a
second Ctrl-C means "quit now" to most agents. No system call tells the two apart, so a third
process in the group stands witness: if it got the signal too, so did the command.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK"
SIGNALS = [int(getattr(signal, name)) for name in NAMES if hasattr(signal, name)]
WITNESS = f"""
import os, signal
for number in {SIGNALS}:
    if signal.getsignal(number) != signal.SIG_IGN:
        signal.signal(number, lambda *_: os._exit(1))
os.read(0, 1)
"""


class _Relay:
    def __init__(self) -> None:
        self.command: subprocess.Popen[bytes] | None = None
        self.early: list[int] = []
        # A Windows console gives Ctrl-C to every process, and there is no other kind of signal.
        self.witness = None if os.name == "nt" else _witness()

    def __call__(self, number: int, frame: object) -> None:
        if self.witness is None:
            return
        witness, self.witness = self.witness, _witness()
        seen = _dismiss(witness)
        if self.command is None:
            self.early.append(number)
        elif not seen or _has_left_the_group(self.command):
            self.command.send_signal(number)


def _has_left_the_group(command: subprocess.Popen[bytes]) -> bool:
    """`timeout` and `setsid` do so, and are then out of reach of Ctrl-C."""
    try:
        return os.getpgid(command.pid) != os.getpgrp()
    except ProcessLookupError:
        return False


def run(argv: list[str], cwd: Path, env: dict[str, str], stdout: int | None) -> int:
    """The command's exit status, or minus the signal that ended it."""
    if os.name == "nt":  # CreateProcess finds neither agent.cmd nor a program in `cwd`
        argv = [shutil.which(str(cwd / argv[0])) or shutil.which(argv[0]) or argv[0], *argv[1:]]
    relay = _Relay()
    # What `nohup` or a shell's `&` ignores, the command must inherit as ignored.
    caught = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, relay) for number in caught}
    try:
        relay.command = subprocess.Popen(argv, cwd=cwd, env=env, stdout=stdout, close_fds=False)
        for number in relay.early:
            relay.command.send_signal(number)
        return relay.command.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if relay.witness:
            _dismiss(relay.witness)


def _witness() -> subprocess.Popen[bytes]:
    argv, quiet = [sys.executable, "-I", "-S", "-c", WITNESS], subprocess.DEVNULL
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def _dismiss(witness: subprocess.Popen[bytes]) -> bool:
    """Whether it had been signalled."""
    witness.communicate()
    return witness.returncode != 0
