"""Runs one job in a child process, as tightly confined as this system allows.

The answer comes back as JSON in a file, so nothing that the code prints can pass for it.
"""

from __future__ import annotations

import json
import mmap
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ... import sandbox
from ..finding import Finding, Undecided

ANSWER = "answer.json"
# Without these an interpreter may not start. No other variable is passed on.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")
START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import main; main()"


class Limits(NamedTuple):
    """What a job may use. `memory` is the address space of each of its processes."""

    memory: int = 2**30
    seconds: int = 60
    file_bytes: int = 2**24


def ask(module: str, limits: Limits, *, writable: Sequence[str] = (), **job: Any) -> Finding:
    """What `answer(**job)` of a module in this package finds. The evidence names the confinement.

    The job can write in a temporary folder of its own, and in `writable`.
    """
    confinement = ["child process", "scrubbed environment", "time limit"]
    argv = [sys.executable, "-c", START, str(Path(__file__).parents[3])]
    request = json.dumps([module, limits, job]).encode()
    with tempfile.TemporaryDirectory(prefix="vac-", ignore_cleanup_errors=True) as scratch:
        options: dict[str, Any] = {"cwd": scratch, "env": _environment(scratch), "input": request}
        try:
            if sandbox.available():
                confinement.append("Landlock sandbox")
                places = [scratch, *writable]
                done = sandbox.run(argv, writable=places, timeout=limits.seconds, **options)
            else:
                done = subprocess.run(argv, capture_output=True, timeout=limits.seconds, **options)
        except subprocess.TimeoutExpired:
            cause = f"the code gave no answer in {limits.seconds} s"
            raise Undecided(cause, confinement=confinement) from None
        except (OSError, subprocess.SubprocessError, sandbox.Unavailable) as error:
            raise Undecided(f"no child process could be run: {error}") from None
        try:
            answer, bounded = json.loads(Path(scratch, ANSWER).read_bytes())
        except (OSError, ValueError):
            cause = f"the code ended the process that ran it (status {done.returncode})"
            raise Undecided(cause, confinement=confinement) from None
    if bounded:
        confinement.append("memory limit")
    answer["evidence"]["confinement"] = confinement
    if "holds" not in answer:
        raise Undecided(answer["detail"], **answer["evidence"])
    return Finding(**answer)


def _environment(scratch: str) -> dict[str, str]:
    # `python -m` puts the working directory on the path, but what lies there is not installed.
    asked = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    unasked = {os.getcwd()} - {os.path.abspath(entry) for entry in asked if entry}
    path = [entry for entry in map(os.path.abspath, sys.path) if entry not in unasked]
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "XDG_CACHE_HOME"), scratch),
        "PATH": os.defpath,
        "PYTHONPATH": os.pathsep.join(path),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
        "OMP_NUM_THREADS": "1",  # a numeric library's threads would use up the address space
    }


def main() -> None:
    """The child's end of `ask`."""
    module, limits, job = json.loads(sys.stdin.buffer.read())
    path = Path(ANSWER).absolute()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
    bounded = _limit(Limits(*limits))
    try:
        finding = import_module(f".{module}", __package__).answer(**job)
        fields = ("holds", "detail", "evidence", "weight", "strength")
        answer = {name: getattr(finding, name) for name in fields}
    except Undecided as error:
        answer = {"detail": str(error), "evidence": error.evidence}
    except Exception as error:
        answer = {"detail": f"the check broke down: {error!r}", "evidence": {}}
    path.write_text(json.dumps([answer, bounded]), encoding="utf-8")
    os._exit(0)  # threads and exit handlers that the code left behind must not hold up the answer


def _limit(limits: Limits) -> bool:
    """Lowers this process's limits, and tells whether the one on memory is enforced."""
    try:
        resource = import_module("resource")
    except ImportError:
        return False
    wanted = {"AS": limits.memory, "CPU": limits.seconds, "FSIZE": limits.file_bytes, "CORE": 0}
    for name, limit in wanted.items():
        with suppress(ValueError, OSError):  # it is lower already, or the system has no such limit
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))
    try:
        mmap.mmap(-1, limits.memory).close()
    except OSError:
        return True
    return False
