"""Runs a program from the child, with bounds on its time and its output."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

MAX_OUTPUT = 2**24
CHUNK = 2**16
DRAIN_SECONDS = 5  # a daemon that the program started may hold the pipe open for good


class OverLimit(Exception):
    """The program was stopped. The message completes a sentence about it."""


def run(argv: str | list[str], seconds: float, **options: Any) -> tuple[int, str]:
    """The program's exit code and standard output. `options` go to `subprocess.Popen`."""
    process = subprocess.Popen(argv, 0, stdout=subprocess.PIPE, start_new_session=True, **options)
    output, late = bytearray(), threading.Event()

    def kill() -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)

    def read() -> None:
        assert process.stdout
        with process.stdout as stream:
            while chunk := stream.read(CHUNK):
                output.extend(chunk)
                if len(output) > MAX_OUTPUT:
                    kill()
                    break

    def expire() -> None:
        late.set()
        kill()

    reader, timer = threading.Thread(target=read), threading.Timer(seconds, expire)
    reader.start()
    timer.start()
    process.wait()
    timer.cancel()
    kill()  # whatever it left running
    reader.join(DRAIN_SECONDS)
    if len(output) > MAX_OUTPUT:
        raise OverLimit(f"printed more than {MAX_OUTPUT} bytes")
    if late.is_set():
        raise OverLimit(f"did not end in {seconds} s")
    return process.returncode, output.decode(errors="replace").replace("\r\n", "\n")
