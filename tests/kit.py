"""What the tests of the core share."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from vac import Contract, Workspace, WriteRefused
from vac.limits import Limits

PROJECT = Path(__file__).resolve().parent.parent
TEXT = "# Review\n\n25 pieces were published.\n"
SMALL = Limits(file_in_memory=1000)  # A larger file is read in pieces.

# For tests that sync thousands of times.
MEMORY_DISK = "/dev/shm" if os.access("/dev/shm", os.W_OK) and hasattr(os, "fork") else None

needs_toml = pytest.mark.skipif(sys.version_info < (3, 11), reason="needs tomllib")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
needs_modes = pytest.mark.skipif(not hasattr(os, "fchown"), reason="needs POSIX permissions")
needs_fifo = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
needs_dir_fd = pytest.mark.skipif(not os.supports_dir_fd, reason="needs directory descriptors")


def rows(count, word="row"):
    return "".join(f"{word} {number:04}\n" for number in range(count))


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def listing(root):
    """Every entry under `root`, with the bytes of the regular files."""
    return {
        path.relative_to(root).as_posix(): path.is_file() and path.read_bytes()
        for path in root.rglob("*")
    }


@contextmanager
def refused(reason, root):
    """The block is refused for `reason`, in words fit for a model, and changes nothing."""
    before = listing(root)
    with pytest.raises(WriteRefused) as caught:
        yield caught
    detail = caught.value.detail
    assert caught.value.reason == reason, caught.value
    assert listing(root) == before
    assert len(detail) < 600 and detail.isprintable()
    assert not any(word in detail for word in (str(root), "allow_shrink", "max_bytes", "locks="))


@contextmanager
def watched(root, ledger, **options):
    """A task that requires nothing, as `vac run` alone opens one. It ends with the block."""
    ws = Workspace.idle(root, ledger=ledger, watch=True, **options)
    ws.seal(Contract([], allow=["**"], guard_only=True))
    yield ws
    ws.end_task()


def python(code, *arguments, **options):
    """Start a real process that can import vac."""
    path = os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **options,
    )


def as_ordinary_user(folder, job):
    """Run `job` where permissions bind. The superuser forks and steps down for that."""
    if os.geteuid():
        job()
        return
    from tools.torture.faults import fork

    nobody = 65534
    for path in folder, *folder.rglob("*"):
        os.chown(path, nobody, nobody)

    def step_down():
        os.setuid(nobody)
        job()

    assert os.waitpid(fork(step_down), 0)[1] == 0


def shell_python(code):
    """A shell command that runs `code`, which has no double quote."""
    return f'"{sys.executable}" -S -c "{code}"'
