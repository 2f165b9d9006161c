"""Times each command as a user runs it, in a new process, and holds three of them to a bar.

python -m tools.speed.commands [--files 100000] [--gigabytes 2]
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

VAC = [sys.executable, "-m", "vac"]
BASELINE = [sys.executable, "-c", "import dataclasses, hashlib, json, pathlib"]
HOOK_BAR, RUN_BAR, MEMORY_BAR = 2.0, 2.0, 100.0  # times the baseline, seconds, megabytes
ROUNDS, SLOW_ROUNDS = 41, 5
PER_FOLDER = 100
REPORT = "".join(f"Line {number} of the weekly report.\n" for number in range(200))
AGENT = [sys.executable, "-S", "-c", "import os; open('report.md', 'a').write(str(os.getpid()))"]
# Run from a small process, as a child's peak memory starts from its parent's.
PEAK = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "_, status, usage = os.wait4(child.pid, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
)


class Bench:
    """A root with a ledger of its own."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "root"
        self.root.mkdir(parents=True)
        self.place = ["-C", str(self.root), "--ledger", str(folder / "ledger")]
        (self.root / "report.md").write_text(REPORT, encoding="utf-8")

    def vac(self, command: str, *options: str, event: object = None) -> float:
        return timed([*VAC, command, *self.place, *options], json.dumps(event))

    def hook(self, name: str, session: str = "bench", **fields: object) -> float:
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.root), **fields}
        return self.vac("hook", "--require", "report.md", event=event)

    def before_write(self) -> float:
        call = {"file_path": str(self.root / "report.md"), "content": REPORT + "One more line.\n"}
        return self.hook("PreToolUse", tool_name="Write", tool_input=call)


def timed(argv: Sequence[str], stdin: str = "", cwd: Path | None = None) -> float:
    # An installed package has its bytecode, whatever this shell says.
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    subprocess.run(
        argv, input=stdin.encode(), stdout=subprocess.DEVNULL, cwd=cwd, env=env, check=True
    )
    return time.perf_counter() - started


def medians(rounds: int, steps: dict[str, Callable[[], float]]) -> dict[str, float]:
    """The steps take turns, so that a busy machine slows them all alike."""
    samples = [[step() for step in steps.values()] for _ in range(rounds)]
    return dict(zip(steps, map(statistics.median, zip(*samples, strict=True)), strict=True))


def each_command(bench: Bench) -> dict[str, float]:
    sessions = map(str, count())
    steps: dict[str, Callable[[], float]] = {
        "the import baseline": lambda: timed(BASELINE),
        "vac --help": lambda: timed([*VAC, "--help"]),
        "vac seal": lambda: bench.vac("seal", "--require", "report.md"),
        "a trivial agent alone": lambda: timed(AGENT, cwd=bench.root),
        "vac audit --adopt": lambda: bench.vac("audit", "--adopt"),
        "vac audit": lambda: bench.vac("audit"),
        "vac end": lambda: bench.vac("end"),
        "vac run, with that agent": lambda: bench.vac("run", "--require=report.md", "--", *AGENT),
        "vac log": lambda: bench.vac("log"),
        "vac restore": lambda: bench.vac("restore", "report.md"),
    }
    times = medians(SLOW_ROUNDS, steps)
    start = {"vac hook, at the start": lambda: bench.hook("SessionStart", next(sessions))}
    times |= medians(SLOW_ROUNDS, start)
    bench.hook("SessionStart")
    timed(AGENT, cwd=bench.root)
    return times | medians(SLOW_ROUNDS, {'vac hook, at "done"': lambda: bench.hook("Stop")})


def in_a_large_repository(bench: Bench, files: int) -> tuple[float, float, float, float]:
    """Seconds: what `vac run` adds, in all and of CPU; the hook before a write; the baseline."""
    for number in range(files):
        folder = bench.root / f"package{number // PER_FOLDER**2}" / f"module{number // PER_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.py").touch()
    runs = {
        "with": lambda: bench.vac("run", "--require", "report.md", "--", *AGENT),
        "without": lambda: timed(AGENT, cwd=bench.root),
    }
    before = os.times()
    run = medians(SLOW_ROUNDS, runs)
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    bench.hook("SessionStart")
    hook = medians(ROUNDS, {"hook": bench.before_write, "baseline": lambda: timed(BASELINE)})
    return run["with"] - run["without"], cpu / SLOW_ROUNDS, hook["hook"], hook["baseline"]


def adopting(bench: Bench, size: int) -> tuple[float, float]:
    """The peak megabytes and the seconds of `vac audit --adopt` on a new table of `size` bytes."""
    bench.vac("seal", "--require", "export.csv")
    block = b"".join(b"%d,some text,%d\n" % (row, row * row) for row in range(2**15))
    with open(bench.root / "export.csv", "wb") as file:
        while file.tell() < size:
            file.write(block)
    started = time.perf_counter()
    argv = [sys.executable, "-S", "-c", PEAK, *VAC, "audit", "--adopt", *bench.place]
    peak = int(subprocess.check_output(argv)) * (1 if sys.platform == "darwin" else 1024)
    return peak / 1e6, time.perf_counter() - started


def main(argv: Sequence[str] = ()) -> int:
    """Print the figures. Returns 0 if every bar is met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--gigabytes", type=float, default=2)
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        for name, seconds in each_command(Bench(Path(folder, "small"))).items():
            print(f"{name:<28}{seconds * 1000:6.0f} ms")
        added, cpu, hook, baseline = in_a_large_repository(Bench(Path(folder, "large")), args.files)
        peak, seconds = adopting(Bench(Path(folder, "heavy")), int(args.gigabytes * 2**30))
    among = f"among {args.files:,} files"
    compared = f"{hook * 1000:.1f} ms against {baseline * 1000:.1f} ms"
    bars = [
        (f"hook before a write, {among} ({compared})", hook / baseline, HOOK_BAR, "x baseline"),
        (f"vac run adds, {among} ({cpu:.2f} s of CPU)", added, RUN_BAR, "s"),
        (f"memory to adopt {args.gigabytes:g} GiB (in {seconds:.1f} s)", peak, MEMORY_BAR, "MB"),
    ]
    for name, value, bar, unit in bars:
        print(
            f"{name}: {value:.2f} {unit}; the bar of {bar:g} is",
            "met" if value <= bar else "MISSED",
        )
    return 0 if all(value <= bar for _, value, bar, _ in bars) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
