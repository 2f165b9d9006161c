"""`command`: a command, run in the target's folder, ends with this exit code and output."""

from __future__ import annotations

import os
import re
import subprocess
import sys

from ...errors import shown
from ..claim import Claim
from ..finding import Finding, Undecided
from . import child, process

LIMITS = child.Limits(memory=2**33, seconds=600, file_bytes=2**32)
SPARE_SECONDS = 10  # in which the child stops the command and reports
MAX_SHOWN_LINES, MAX_SHOWN_LINE = 20, 200
WEIGHT = 0.5
SHARED_MEMORY = "/dev/shm"  # where `multiprocessing` keeps its locks
# What a command needs to find the user's tools.
PASSED_ON = ("PATH", "PATHEXT", "COMSPEC", "HOME", "USERPROFILE", "USER", "LANG", "VIRTUAL_ENV")
NOT_STARTED = (126, 127, 9009)  # as sh and cmd report it
AT_A_LIMIT = (-9, -24, -25, 137, 152, 153)  # SIGKILL, SIGXCPU and SIGXFSZ, directly or from sh
MAYBE_CONFINED = re.compile(
    r"permission denied|PermissionError|EACCES|MemoryError|out of memory|cannot allocate memory"
    r"|(failed|unable|could not) (to )?(allocate|reserve)|is not recognized as an internal",
    re.IGNORECASE,
)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def command(claim: Claim) -> Finding:
    run = claim.texts("run") if isinstance(claim.fields["run"], list) else claim.text("run")
    if not run:
        raise Undecided("run is empty, so the claim says nothing")
    env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    env["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    env["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    root = str(claim.target.root)
    if claim.target.only and not claim.target.only.exists():
        raise Undecided(f"{shown(claim.target.only.name)} does not exist")
    return child.ask(
        "shell",
        LIMITS,
        writable=[root, *filter(os.path.isdir, [SHARED_MEMORY])],
        run=run,
        expected=claim.integer("exit_code") if claim.has("exit_code") else 0,
        contains=claim.text("contains") if claim.has("contains") else "",
        seconds=LIMITS.seconds - SPARE_SECONDS,
        root=root,
        env=env,
    )


def answer(
    run: str | list[str], expected: int, contains: str, seconds: int, root: str, env: dict[str, str]
) -> Finding:
    """Runs the command and judges it. This is the child's part."""
    label = f"`{shown(run if isinstance(run, str) else ' '.join(run))}`"
    os.environ.update(env)
    try:
        code, output = process.run(
            run, seconds, shell=isinstance(run, str), cwd=root, stderr=subprocess.STDOUT
        )
    except process.OverLimit as error:
        raise Undecided(f"{label} {error}") from None
    except (OSError, ValueError) as error:
        raise Undecided(f"{label} could not be started: {error}") from None
    output = COLOUR.sub("", output)
    lines = [shown(line, MAX_SHOWN_LINE) for line in output.strip().split("\n")[-MAX_SHOWN_LINES:]]
    evidence = {"exit_code": code, "output": "\n".join(lines)}
    said = f"{label} exits with {code}"
    last = f"; its last line is: {lines[-1]}" if lines[-1] else ""
    # "5 passed" is not in "25 passed", nor "ran 1" in "ran 12".
    found = re.search(rf"(?!(?<=\d)\d){re.escape(contains)}(?!(?<=\d)\d)", output)
    sign = MAYBE_CONFINED.search(output)
    failed_as_claimed = bool(contains) or not sign  # and not for a reason that vac gave it
    if code == expected and found and (code == 0 or failed_as_claimed):
        said += f", and prints {shown(contains)}" if contains else ""
        return Finding(True, said, evidence, WEIGHT, "tested")
    if code in NOT_STARTED + AT_A_LIMIT:
        raise Undecided(f"{said}, so it did not start or was stopped{last}", **evidence)
    if sign:
        cause = f'{said}, but says "{sign[0]}", which vac\'s confinement may have caused{last}'
        raise Undecided(cause, **evidence)
    wrong = f"not {expected}" if code != expected else f"but does not print {shown(contains)}"
    return Finding(False, f"{said}, {wrong}{last}", evidence)
