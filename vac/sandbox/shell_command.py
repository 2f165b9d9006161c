"""Running the commands that must pass."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from ..errors import shown
from ..state import Command
from ..verdict import FAILED, PASSED, UNKNOWN

OUTPUT_BYTES = 2000
# A POSIX shell's codes for a program that it cannot execute, and for one that it cannot find.
NOT_STARTED = (126, 127)


def run(command: str, root: str, seconds: float) -> Command:
    """Run `command` through the shell in `root`, and stop it after `seconds`."""
    # A file and not a pipe, which a server that the command left running would hold open.
    with tempfile.TemporaryFile() as output:
        try:
            code = _wait_for(command, root, output.fileno(), seconds)
        except (OSError, ValueError) as error:  # The second is for a NUL in the command.
            return Command(command, UNKNOWN, f"could not start: {shown(str(error))}")
        output.seek(max(0, os.fstat(output.fileno()).st_size - OUTPUT_BYTES))
        tail = output.read(OUTPUT_BYTES).decode(errors="replace").strip()
    if code is None:
        status, outcome = UNKNOWN, f"did not finish in {seconds:g} s"
    elif code < 0:
        status, outcome = UNKNOWN, f"was killed by signal {-code}"
    elif code in NOT_STARTED:
        status, outcome = UNKNOWN, "could not start"
    else:
        status, outcome = FAILED if code else PASSED, f"exited with code {code}"
    return Command(command, status, outcome, code, tail)


def _wait_for(command: str, root: str, output: int, seconds: float) -> int | None:
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.poll() is None:
            _kill_with_children(process)


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
