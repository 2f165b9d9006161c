"""`command`: a command, run in the target's folder, ends with this exit code and output."""

from __future__ import annotations

import os
import re
import subprocess
import sys

from ...errors import shown
from ..claim import Claim
from ..finding import Finding, Undecided
from ..passages import INSIDE_NUMBER
from . import child, process

LIMITS = child.Limits(memory=2**33, seconds=600, file_bytes=2**32)
SPARE_SECONDS = 10  # in which the child stops the command and reports
MAX_SHOWN_LINES, MAX_SHOWN_LINE = 20, 200
WEIGHT = 0.5
SHARED_MEMORY = "/dev/shm"  # where `multiprocessing` keeps its locks
# What a command needs to find the user's tools.
PASSED_ON = ("PATH", "PATHEXT", "COMSPEC", "HOME", "USERPROFILE", "USER", "LANG", "VIRTUAL_ENV")
NOT_STARTED = (126, 127, 9009)  # as sh and cmd report it
STOPPING = (1, 2, 9, 15, 24, 25)  # SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXCPU and SIGXFSZ
STOPPED = tuple(code for signal in STOPPING for code in (-signal, 128 + signal))
MAYBE_CONFINED = re.compile(
    r"permission denied|PermissionError|EACCES|MemoryError|out of memory|cannot allocate memory"
    r"|(failed|unable|could not) (to )?(allocate|reserve)|is not recognized as an internal"
    r"|operation not permitted|unable to open database file|readonly database|out of pty devices",
    re.IGNORECASE,
)
# The exit code of `pytest | tail` is that of tail.
LAST_FILTER = re.compile(r"\|\s*(tail|head|tee|cat|true)\b[^|;]*$")
MIN_VARIABLE = 4  # A shorter name is in the output by chance.
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def command(claim: Claim) -> Finding:
    is_line = not isinstance(claim.fields["run"], list | tuple)
    run = claim.text("run") if is_line else claim.texts("run")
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
        variables=list(os.environ),
    )


def answer(
    run: str | list[str],
    expected: int,
    contains: str,
    seconds: int,
    root: str,
    env: dict[str, str],
    variables: list[str],
) -> Finding:
    """Runs the command and judges it, in the child. `variables` names all that the user has set."""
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
    if code == expected and contains and _prints(output, contains):
        return Finding(True, f"{said}, and prints {shown(contains)}", evidence, WEIGHT, "tested")
    as_claimed = code == expected and not contains
    if as_claimed and code == 0 and (masking := _masking(run)):
        cause = f"{said}, but that is only the exit code of {masking}; leave it out{last}"
        raise Undecided(cause, **evidence)
    # A failure that the claim expects must not be one that vac brought about.
    doubt = _confined(output, variables) if code or not as_claimed else ""
    if as_claimed and not doubt:
        return Finding(True, said, evidence, WEIGHT, "tested")
    if code in NOT_STARTED + STOPPED:
        raise Undecided(f"{said}, so it did not start or was stopped{last}", **evidence)
    if doubt:
        raise Undecided(f"{said}, but {doubt}{last}", **evidence)
    wrong = f"not {expected}" if code != expected else f"but does not print {shown(contains)}"
    return Finding(False, f"{said}, {wrong}{last}", evidence)


def _prints(output: str, text: str) -> bool:
    """Whether the text stands there whole: "5 passed" is not in "25 passed", nor "0%" in "1.0%"."""
    whole = f"(?!{INSIDE_NUMBER.pattern})"
    return bool(re.search(whole + re.escape(text) + whole, output))


def _masking(run: str | list[str]) -> str:
    """The last program of a pipe, if it succeeds whatever came before it."""
    if not isinstance(run, str) or "pipefail" in run:
        return ""
    last = LAST_FILTER.search(run)
    return last[1] if last else ""


def _confined(output: str, variables: list[str]) -> str:
    """What in the output suggests that the command would have done otherwise outside vac."""
    if sign := MAYBE_CONFINED.search(output):
        return f'says "{sign[0]}", which vac\'s confinement may have caused'
    withheld = {name for name in variables if name not in os.environ and len(name) >= MIN_VARIABLE}
    if named := withheld.intersection(re.findall(r"\w+", output)):
        return f"speaks of {min(named)}, a variable that vac does not pass on; set it in the line"
    return ""
