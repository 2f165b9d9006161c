"""Times `vac seal` as a whole process, beside a commit of the same tree to a second git repository.

python -m tools.speed.snapshots [--tree DIR] [--files 10000] [--disk DIR]
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import BASELINE, ENVIRONMENT, GIT, VAC, with_peak

FILES, COPIES = 10_000, 10
COLD_ROUNDS, WARM_ROUNDS = 3, 11
FIRST_BAR, UNCHANGED_BAR, GROWTH_BAR, MEMORY_BAR, WALK_BAR = 3.0, 2.5, 12, 200, 2.0
BARE_WALK = """
import os, sys
folders = [sys.argv[1]]
while folders:
    with os.scandir(folders.pop()) as entries:
        for entry in entries:
            if entry.name == ".git":
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            else:
                entry.stat(follow_symlinks=False)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s ({self.cpu:.3f} s of CPU)"


def measured(*commands: Sequence[str]) -> Cost:
    started, cpu = time.perf_counter(), 0.0
    for command in commands:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert not child.returncode, command
        cpu += usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu)


def in_turns(rounds: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """The median costs. The jobs take turns, so that a busy machine slows them all alike."""
    samples = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Cost(*map(statistics.median, zip(*(vars(cost).values() for cost in costs), strict=True)))
        for costs in zip(*samples, strict=True)
    ]


class Bench:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.ledger, self.git = root.with_name("ledger"), root.with_name("git")
        self.place = ["-C", str(root), "--ledger", str(self.ledger)]

    def seal(self, *, first: bool = False) -> Cost:
        if first:
            shutil.rmtree(self.ledger, ignore_errors=True)
        cost = measured([*VAC, "seal", "--require", "report.md", *self.place])
        subprocess.call([*VAC, "end", *self.place], stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        return cost

    def megabytes_of_a_first_seal(self) -> float:
        shutil.rmtree(self.ledger, ignore_errors=True)
        _, megabytes = with_peak([*VAC, "seal", "--require", "report.md", *self.place])
        shutil.rmtree(self.ledger)
        return megabytes

    def seal_after_an_edit(self) -> Cost:
        (self.root / "edited.txt").write_text(str(time.time()), encoding="utf-8")
        return self.seal()

    def commit(self, *, first: bool = False) -> Cost:
        if first:
            shutil.rmtree(self.git, ignore_errors=True)
            subprocess.run(["git", "init", "-q", "--bare", self.git], check=True)
        git = [*GIT, f"--git-dir={self.git}", f"--work-tree={self.root}"]
        return measured([*git, "add", "-A"], [*git, "commit", "-q", "--allow-empty", "-m", "tree"])

    def walk(self) -> Cost:
        return measured([sys.executable, "-c", BARE_WALK, str(self.root)])


def copy_files(source: Path, target: Path, most: int, *, salt: bytes = b"") -> tuple[int, int]:
    """Copy the first files of `source`, each with `salt` added. Returns their number and size."""
    count = size = 0
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(set(folders) - {"__pycache__", "node_modules", ".git"})
        for file in (Path(folder, name) for name in sorted(names)):
            if count == most:
                return count, size
            if file.is_file():
                copy = target / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                count, size = count + 1, size + copy.write_bytes(file.read_bytes() + salt)
    return count, size


def main(argv: Sequence[str] = ()) -> int:
    """Print the figures. Returns 0 if every bar is met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, default=sysconfig.get_path("stdlib"))
    parser.add_argument("--files", type=int, default=FILES, help="how many to take from the tree")
    parser.add_argument("--disk", type=Path, default="/var/tmp", help="a folder on a real disk")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory(dir=args.disk) as base:
        bench = Bench(Path(base, "root"))
        count, size = copy_files(args.tree, bench.root / "0", args.files)
        os.sync()
        print(f"{count:,} files of {size / 2**20:.0f} MiB")
        first, git_first = in_turns(
            COLD_ROUNDS, lambda: bench.seal(first=True), lambda: bench.commit(first=True)
        )
        again, git_again = in_turns(WARM_ROUNDS, bench.seal, bench.commit)
        print(f"the first time: vac {first}; git {git_first}")
        print(f"with nothing changed: vac {again}; git {git_again}")

        few = bench.megabytes_of_a_first_seal()
        for copy in range(1, COPIES):
            copy_files(args.tree, bench.root / str(copy), args.files, salt=b"%d" % copy)
        os.sync()
        many = bench.megabytes_of_a_first_seal()
        (large,) = in_turns(COLD_ROUNDS, lambda: bench.seal(first=True))
        edited, walk, start = in_turns(
            COLD_ROUNDS, bench.seal_after_an_edit, bench.walk, lambda: measured(BASELINE)
        )
        print(
            f"{COPIES} times the files, the first time: {large}; {many:.0f} MB, up from {few:.0f}"
        )
        print(f"after one edit: {edited}; a bare walk {walk}; a bare start {start}")
    bars = [
        ("git's first time over vac's", git_first.seconds / first.seconds, FIRST_BAR, float("inf")),
        ("vac over git, with nothing changed", again.seconds / git_again.seconds, 0, UNCHANGED_BAR),
        ("growth of CPU time", large.cpu / first.cpu, 0, GROWTH_BAR),
        ("megabytes of memory", many, 0, MEMORY_BAR),
        ("vac, less a start, over the walk", (edited.cpu - start.cpu) / walk.cpu, 0, WALK_BAR),
    ]
    for name, value, low, high in bars:
        print(f"{name}: {value:.2f}; the bar is {'met' if low <= value <= high else 'MISSED'}")
    return 0 if all(low <= value <= high for _, value, low, high in bars) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
