"""Each command as a user runs it, in a new process, in a small tree and one ten times as large."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .timing import duration, in_turns, table, timed

CHECKOUT = Path(__file__).resolve().parents[2]
# An installed package has its bytecode, whatever this shell says.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(CHECKOUT)}
GIT = ["git", "-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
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
PEAK = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


def run(command: Sequence[str], cwd: Path | None = None) -> float:
    call = partial(subprocess.check_call, stdout=subprocess.DEVNULL, cwd=cwd, env=ENVIRONMENT)
    return timed(call, command)


def with_peak(command: Sequence[str]) -> tuple[float, float]:
    """Run a command, and return its seconds and the most megabytes that it held."""
    printed = subprocess.check_output([sys.executable, "-S", "-c", PEAK, *command], env=ENVIRONMENT)
    seconds, kibibytes = map(float, printed.split())
    return seconds, kibibytes * 1024 / 10**6


def commit_all(root: Path) -> None:
    for words in ["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "tree"]:
        run([*GIT, *words], root)


def place_in(base: Path) -> list[str]:
    (base / "root").mkdir(parents=True, exist_ok=True)
    return ["-C", str(base / "root"), "--ledger", str(base / "ledger")]


def each_command(base: Path, files: int) -> dict[str, float]:
    """They run in the order of a task's life. The first round, with no ledger, is left out."""
    place, root, agent = place_in(base), base / "root", [sys.executable, "-S", "-c", AGENT]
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
    run([*VAC, "seal", *place_in(base), "--require=export.csv"])
    block = b"".join(b"%d,some text,%d\n" % (row, row * row) for row in range(2**15))
    with open(base / "root/export.csv", "wb") as file:
        while file.tell() < ADOPTED_BYTES:
            file.write(block)
    seconds, peak = with_peak([*VAC, "audit", "--adopt", *place_in(base)])
    taken = duration(seconds)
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
