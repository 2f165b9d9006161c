"""Compares two C programs by the first integer that each prints. Runs in the child."""

from __future__ import annotations

import base64
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from ...errors import shown
from ..finding import Finding, Undecided
from . import process, shapes
from .draw import Drawer

ROLES = ("reference", "candidate")
# Signed overflow wraps, so that no verdict rests on what the optimiser makes of it.
FLAGS = ("-O0", "-w", "-fwrapv", "-save-temps")
COMPILE_SECONDS, RUN_SECONDS, COSTLY_SECONDS = 25, 3, 0.05
DRAWS, MAX_CONSTANTS, MIN_INPUTS, REPEATS, MAX_STOPPED = 300, 50, 20, 10, 3
READS_64_BITS = re.compile(rb"\b(?:atoll?|strtou?ll?)\b")
WEIGHT = 0.8
INTEGER = re.compile(r"(?<![\w.])-?(?:(0[xX][0-9a-fA-F]{1,40})|[0-9]{1,40})(?!\w|\.\d)")
INSTRUCTION = re.compile(rb"^\s+[a-z].*", re.MULTILINE)
LITERAL = re.compile(rb"(?<![\w.])(?:0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,18})")


class Run(NamedTuple):
    """What a program did with one input. `fault` is empty if it came to its own end."""

    number: int | None = None
    fault: str = ""
    output: str = ""
    failed: bool = False  # its exit code is not 0
    stopped: bool = False

    @property
    def numbers(self) -> list[str]:
        return re.findall(r"-?\d+", self.output)

    def __str__(self) -> str:
        return self.fault or f"prints {'no integer' if self.number is None else self.number}"


def answer(files: list[list[str]], cc: str, nargs: int, inputs: list[list[int]]) -> Finding:
    sources = [base64.b64decode(source) for _, source in files]
    programs = [_build(cc, ROLES[at], files[at][0], sources[at]) for at in (0, 1)]
    printed, doubts, remarks, stopped = list[int](), list[str](), dict[str, str](), 0
    for args in dict.fromkeys([*map(tuple, inputs), *_draw(sources, nargs)]):
        call, given = f"the arguments {' '.join(map(str, args))}", list(args) in inputs
        old, new, seconds = _both(programs, args)
        told = f"on {call} the reference {old}, but the candidate {new}"
        if (stopped := stopped + (old.stopped or new.stopped)) == MAX_STOPPED:
            break
        if old.fault or new.fault:
            if given or old.stopped or old.fault != new.fault:
                doubts.append(told)
            remarks.setdefault("both crash", call)
        elif old.number != new.number:
            again = (_both(programs, args)[:2] for _ in range(REPEATS))
            if any(list(map(str, both)) != [str(old), str(new)] for both in again):
                raise Undecided(f"{told}; another time they did otherwise")
            witness = {"call": call, "reference": str(old), "candidate": str(new), "before": []}
            return Finding(False, told, {"functions": ["main"], "witness": witness})
        elif old.failed != new.failed or (old.number is None and old.output != new.output):
            doubts.append(f"on {call} they differ in their exit code or their other output")
        elif old.numbers != new.numbers:
            doubts.append(f"on {call} only the first integer that they print is the same")
        elif old.number is not None:
            printed.append(old.number)
            if old.output != new.output:
                remarks.setdefault("the rest of their output differs", call)
        huge = not given and max(map(abs, args), default=0) > shapes.HUGE
        if huge and seconds > COSTLY_SECONDS and _both(programs, args)[2] > COSTLY_SECONDS:
            remarks["nothing larger was tried, because they are slow"] = call
            break
    if nargs and (len(printed) < MIN_INPUTS or len(set(printed)) == 1):
        doubts.append(f"they print too few different integers; do they take {nargs} (nargs)?")
    elif not printed:
        doubts.append("they print no integer")
    evidence = {"functions": ["main"], "inputs": len(printed)}
    if doubts:
        raise Undecided(doubts[0], **evidence)
    notes = [f"{what} on {call}" for what, call in remarks.items()]
    detail = "; ".join([f"the programs agree on {len(printed)} inputs", *notes])
    weight = 0.0 if sources[0].split() == sources[1].split() else WEIGHT
    return Finding(True, detail, {**evidence, "remarks": notes}, weight, "tested")


def _build(cc: str, role: str, path: str, source: bytes) -> str:
    Path(f"{role}.c").write_bytes(source)
    argv = [cc, *FLAGS, "-iquote", os.path.dirname(path), "-o", role, f"{role}.c", "-lm"]
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(cc), os.defpath])  # for its linker
    try:
        code, output = process.run(argv, COMPILE_SECONDS, stderr=subprocess.STDOUT)
    except process.OverLimit as error:
        raise Undecided(f"on the {role}, the compiler {error}") from None
    if code:
        first = re.search(r".*(error|undefined).*", output)
        raise Undecided(f"the {role} does not compile: {shown(first[0] if first else output, 200)}")
    return os.path.abspath(role)


def _constants(role: str, source: bytes) -> list[int]:
    """The numbers in the source, and in its assembly, which has macros and 60 * 60 worked out."""
    assembly = b"".join(path.read_bytes() for path in Path().glob(f"{role}*.s"))
    text = b"\n".join([source, *INSTRUCTION.findall(assembly)])
    return [int(literal, 0) for literal in LITERAL.findall(text)]


def _draw(sources: list[bytes], nargs: int) -> list[tuple[int, ...]]:
    """Random inputs, and each constant and its neighbours in each place. The smallest is first."""
    old, new = map(_constants, ROLES, sources)
    constants, shared = list(dict.fromkeys(old + new)), set(old) & set(new)
    limit = 2**63 if READS_64_BITS.search(sources[0]) else 2**31
    drawer, shape = Drawer(constants), shapes.Shape("all", (shapes.Shape("int"),) * nargs)
    drawn = [shapes.atoms(drawer.draw(shape, limit - 1)) for _ in range(DRAWS)]
    changed_first = sorted(constants, key=shared.__contains__)
    for constant in (0, 2**31 - 1, limit - 1, *changed_first[:MAX_CONSTANTS]):
        near = (constant - 1, constant, constant + 1, -constant)
        for at, number in ((at, number) for at in range(nargs) for number in near):
            drawn.append([number if i == at else drawer.rng.randint(1, 9) for i in range(nargs)])
    fitted = {tuple((n + limit) % (2 * limit) - limit for n in args) for args in drawn}
    return sorted(fitted, key=lambda args: (max(map(abs, args), default=0), args))


def _both(programs: list[str], args: tuple[int, ...]) -> tuple[Run, Run, float]:
    """What each program does, and the processor time of the two."""
    before = sum(os.times()[2:4])
    old, new = (_run([program, *map(str, args)]) for program in programs)
    return old, new, sum(os.times()[2:4]) - before


def _run(argv: list[str]) -> Run:
    try:
        code, output = process.run(argv, RUN_SECONDS)
    except process.OverLimit as error:
        return Run(fault=str(error), stopped=True)
    if code not in range(256):  # a signal, or an exception on Windows
        return Run(fault=f"crashes (status {code})")
    first = INTEGER.search(output)
    number = int(first[0], 16 if first[1] else 10) if first else None
    return Run(number, output=output, failed=code != 0)
