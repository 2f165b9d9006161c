"""Each command as a user runs it, in a new process, in a small tree and one ten times as large."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .timing import duration, in_turns, table, timed

VAC = [sys.executable, "-m", "vac"]
BASELINE = [sys.executable, "-c", "import dataclasses, hashlib, json, pathlib"]
TREES, PER_FOLDER, ROUNDS = (1000, 10_000), 100, 5
ADOPTED_BYTES = 2**28
LINES = "".join(f"Line {number} of the weekly report.\n" for number in range(100))
# It writes the report, and adds a line to one file in a hundred.
AGENT = """
import glob, os
open('report.md', 'w').write(f'# Report\\n\\nWe finished {os.getpid()} works.\\n')
for name in glob.glob('*/0.txt'):
    open(name, 'a').write(f'Seen by {os.getpid()}.\\n')
"""
# Run from a small process, as a child's peak memory starts from its parent's.
PEAK = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "_, status, usage = os.wait4(child.pid, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
)


def run(command: Sequence[str], cwd: Path | None = None) -> float:
    return timed(partial(subprocess.run, command, stdout=subprocess.DEVNULL, cwd=cwd, check=True))


def _place(base: Path) -> list[str]:
    (base / "root").mkdir(exist_ok=True)
    return ["-C", str(base / "root"), "--ledger", str(base / "ledger")]


def each_command(base: Path, files: int) -> dict[str, float]:
    """They run in the order of a task's life. The first round, with no ledger, is left out."""
    place, root, agent = _place(base), base / "root", [sys.executable, "-S", "-c", AGENT]
    for number in range(files):
        file = root / str(number // PER_FOLDER) / f"{number % PER_FOLDER}.txt"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{LINES}{number}\n", encoding="utf-8")

    def vac(command: str, *options: str) -> float:
        return run([*VAC, command, *place, *options])

    steps = {
        "`vac seal`": partial(vac, "seal", "--require=report.md"),
        "`vac handoff`": partial(vac, "handoff"),
        "The agent alone": partial(run, agent, root),
        "`vac audit --adopt`": partial(vac, "audit", "--adopt"),
        "`vac audit`": partial(vac, "audit"),
        "`vac end`": partial(vac, "end"),
        "`vac run` with that agent": partial(vac, "run", "--require=report.md", "--", *agent),
        "`vac log`": partial(vac, "log"),
        "`vac diff`": partial(vac, "diff"),
        "`vac undo`": partial(vac, "undo"),
        "`vac restore`": partial(vac, "restore", "report.md"),
    }
    times = defaultdict(list)
    for _ in range(ROUNDS + 1):
        for name, step in steps.items():
            times[name].append(step())
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def starts() -> None:
    commands = {
        "Python with `import dataclasses, hashlib, json, pathlib`": BASELINE,
        "Python with `from vac import Workspace`": [
            sys.executable,
            "-c",
            "from vac import Workspace",
        ],
        "`vac --help`": [*VAC, "--help"],
    }
    times = in_turns({name: partial(run, each) for name, each in commands.items()}, seconds=3)
    table(["A new process", "Time"], ([name, duration(each)] for name, each in times.items()))


def adopting(base: Path) -> None:
    run([*VAC, "seal", *_place(base), "--require=export.csv"])
    block = b"".join(b"%d,some text,%d\n" % (row, row * row) for row in range(2**15))
    with open(base / "root/export.csv", "wb") as file:
        while file.tell() < ADOPTED_BYTES:
            file.write(block)
    started = time.perf_counter()
    command = [sys.executable, "-S", "-c", PEAK, *VAC, "audit", "--adopt", *_place(base)]
    peak = int(subprocess.check_output(command)) / 1000
    taken = duration(time.perf_counter() - started)
    print(f"- `vac audit --adopt` on a table of {ADOPTED_BYTES >> 20} MiB: {taken}, {peak:.0f} MB")


def main() -> None:
    starts()
    columns = {}
    for files in TREES:
        with tempfile.TemporaryDirectory() as base:
            columns[f"{files:,} files"] = each_command(Path(base), files)
    small, large = columns.values()
    rows = ([name, duration(small[name]), duration(large[name])] for name in small)
    table(["On disk", *columns], rows)
    with tempfile.TemporaryDirectory() as base:
        adopting(Path(base))


if __name__ == "__main__":
    main()
