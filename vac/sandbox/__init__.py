"""Runs a command that can write only where it is told to, and leaves no process behind.

Linux's Landlock enforces it. Reading, the network, and a file's mode, owner and times are not
restricted: this shuts a door on an agent's mistakes, and is no prison for hostile code.
"""

from __future__ import annotations

import marshal
import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence

from . import warden

__all__ = ["MAX_OUTPUT", "Unavailable", "available", "run"]

MAX_OUTPUT = 64 * 2**20
CHUNK = 2**16
LONGEST_POLL = 3600  # poll(2) counts milliseconds in an int
PIPE_ROOM = 4096  # a pipe that polls as writable takes this much without blocking

StrPath = str | os.PathLike[str]


class Unavailable(RuntimeError):
    """The kernel cannot enforce the sandbox, so the command was not started."""


def available() -> bool:
    """Whether `run` can confine a command here."""
    return warden.abi() >= warden.ABI_TRUNCATE and os.path.exists("/proc/self/stat")


def run(
    argv: Sequence[StrPath],
    *,
    writable: Iterable[StrPath] | StrPath,
    timeout: float,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
    input: bytes | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run `argv`, able to write only to the existing folders and files in `writable`.

    Output is captured; a command that prints more than MAX_OUTPUT is killed. When the command ends
    or `subprocess.TimeoutExpired` is raised, every process that it started is gone.

    `timeout` is in seconds, `cwd` and `env` default to the caller's, and `input` is all that the
    command reads. Raises `Unavailable` if the kernel cannot confine it, and `OSError` if the
    program, `cwd` or a writable path is missing.
    """
    if isinstance(argv, str | bytes) or not argv:
        raise ValueError('argv is a list, such as ["sh", "-c", command]')
    if not available():
        raise Unavailable("the sandbox needs Linux 6.2 or later, with Landlock turned on")
    places = [writable] if isinstance(writable, str | os.PathLike) else writable
    order = (
        [os.fsencode(word) for word in argv],
        [os.fsencode(place) for place in places],
        os.fsencode(os.curdir if cwd is None else cwd),
        {os.fsencode(k): os.fsencode(v) for k, v in (os.environ if env is None else env).items()},
    )
    deadline = time.monotonic() + timeout
    line, far_end = socket.socketpair()
    with line, far_end, _start_warden(far_end) as process:
        try:
            line.sendall(marshal.dumps(order))
            stdout, stderr, ended = _exchange(process, input or b"", deadline)
        finally:
            line.shutdown(socket.SHUT_WR)  # the warden's cue to kill whatever still runs
            process.wait()
        if len(stdout) + len(stderr) > MAX_OUTPUT:
            stderr += b"\nvac.sandbox: killed after %d bytes of output\n" % MAX_OUTPUT
            return subprocess.CompletedProcess(argv, -signal.SIGKILL, stdout, stderr)
        if not ended:
            raise subprocess.TimeoutExpired(argv, timeout, stdout, stderr)
        return subprocess.CompletedProcess(argv, _outcome(line, stderr), stdout, stderr)


def _start_warden(far_end: socket.socket) -> subprocess.Popen[bytes]:
    # A new interpreter, because forking a process that has threads is not safe. Popen closes every
    # other descriptor, which matters: Landlock has no say over a file that is already open.
    with far_end:
        far_end.setblocking(True)  # whatever socket.setdefaulttimeout says
        return subprocess.Popen(
            [sys.executable, "-I", "-S", warden.__file__, str(far_end.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[far_end.fileno()],
            start_new_session=True,
        )


def _exchange(
    process: subprocess.Popen[bytes], data: bytes, deadline: float
) -> tuple[bytes, bytes, bool]:
    """`Popen.communicate` with a bound on memory: (stdout, stderr, whether both ended)."""
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr
    received: dict[object, bytearray] = {stdout: bytearray(), stderr: bytearray()}
    unsent = memoryview(data)
    with selectors.PollSelector() as pipes:
        pipes.register(stdin, selectors.EVENT_WRITE)
        pipes.register(stdout, selectors.EVENT_READ)
        pipes.register(stderr, selectors.EVENT_READ)
        while pipes.get_map() and sum(map(len, received.values())) <= MAX_OUTPUT:
            left = deadline - time.monotonic()
            if left <= 0:
                break
            for key, _ in pipes.select(min(left, LONGEST_POLL)):
                if key.fileobj is stdin:
                    unsent = _feed(key.fd, unsent)
                    if not unsent:
                        pipes.unregister(stdin)
                        stdin.close()
                elif chunk := os.read(key.fd, CHUNK):
                    received[key.fileobj] += chunk
                else:
                    pipes.unregister(key.fileobj)
        return bytes(received[stdout]), bytes(received[stderr]), not pipes.get_map()


def _feed(pipe: int, data: memoryview) -> memoryview:
    """Writes what the pipe has room for, and returns what remains to be sent."""
    try:
        return data[os.write(pipe, data[:PIPE_ROOM]) :]
    except BrokenPipeError:  # the command does not want the rest
        return data[:0]


def _outcome(line: socket.socket, stderr: bytes) -> int:
    """The command's return code, or the error that kept it from starting."""
    report = line.recv(CHUNK)
    if not report:
        raise subprocess.SubprocessError(f"the sandbox's warden died: {stderr[-CHUNK:]!r}")
    kind, number, text, name = marshal.loads(report)
    if kind == warden.UNCONFINED:
        raise Unavailable(f"the kernel refused to confine the command: {text}")
    if kind == warden.NOT_STARTED:
        raise OSError(number, text, name)
    return int(number)
