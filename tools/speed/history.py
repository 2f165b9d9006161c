"""What the ledger costs: after many tasks, for a large database, and in a hard diff.

python -m tools.speed.history [tasks] [database] [diff]
"""

from __future__ import annotations

import argparse
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from .commands import ENVIRONMENT, VAC, commit_all, place_in, run, with_peak
from .samples import MIB
from .timing import bar, duration, in_turns, table

GROWTH_BAR, MEMORY_BAR, DATABASE_BAR, DIFF_BAR = 12, 200, 5, 20
NOTHING = [sys.executable, "-S", "-c", "pass"]
ROW_BYTES = 1000
MANY_TASKS = """
import sys
from vac import Workspace
root, ledger, count = sys.argv[1:]
for number in range(int(count)):
    with Workspace(root, ["report.md"], watch=True, ledger=ledger) as ws:
        ws.write_and_verify("report.md", f"# Report\\n\\nWe finished {number} works.\\n")
"""
ONE_ROW = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
with db:
    db.execute("insert into t values ('one more')")
db.close()
"""


def after_tasks(base: Path, count: int) -> dict[str, tuple[float, float]]:
    """The seconds and megabytes of running `count` tasks, and of each command after them."""
    place = place_in(base)
    tasks = [sys.executable, "-c", MANY_TASKS, str(base / "root"), str(base / "ledger"), str(count)]
    costs = {"All the tasks, in one process": with_peak(tasks)}
    for command in "log", "log --all", "log report.md", "diff", "undo --dry-run", "run":
        child = ["--", *NOTHING] if command == "run" else []
        words = [*VAC, *command.split(), *place, *child]
        costs[f"`vac {command}`"] = sorted(with_peak(words) for _ in range(3))[1]
    return costs


def tasks(base: Path, count: int) -> None:
    few, many = (after_tasks(base / str(each), each) for each in (count // 10, count))
    rows = (
        [name, *(f"{duration(seconds)}, {peak:.0f} MB" for seconds, peak in (few[name], cost))]
        for name, cost in many.items()
    )
    table(["On disk", f"{count // 10:,} tasks", f"{count:,} tasks"], rows)
    growth = max(many[name][0] / few[name][0] for name in few)
    bar("the most that any of them grows", growth, at_most=GROWTH_BAR)
    bar("the most memory, in MB", max(peak for _, peak in many.values()), at_most=MEMORY_BAR)


def database(base: Path, megabytes: int, journal: str) -> None:
    """This process keeps the database open, as a server would."""
    place, file = place_in(base), base / "root/app.db"

    def ledger_after(*command: str) -> int:
        run([*VAC, "run", *place, "--", *command])
        return sum(each.stat().st_size for each in (base / "ledger").rglob("*") if each.is_file())

    with closing(sqlite3.connect(file)) as db:
        db.execute(f"pragma journal_mode = {journal}")
        with db:
            db.execute("create table t (a)")
            rows = [(ROW_BYTES,)] * (megabytes * 10**6 // ROW_BYTES)
            db.executemany("insert into t values (randomblob(?))", rows)
        db.execute("pragma wal_checkpoint(truncate)")
        size = file.stat().st_size
        before = ledger_after(*NOTHING)
        assert before > size / 2, "the database was not kept"
        added = ledger_after(sys.executable, "-c", ONE_ROW, str(file)) - before
    name = f"MiB added when a database of {size / 10**6:.0f} MB (journal: {journal}) gains a row"
    bar(name, added / MIB, at_most=DATABASE_BAR)


def diff(base: Path, count: int) -> None:
    place, file = place_in(base), base / "root/rows.txt"
    lines = [f"Row {number} holds a value.\n" for number in range(count)]
    file.write_text("".join(lines), encoding="utf-8")
    commit_all(file.parent)
    random.Random(0).shuffle(lines)
    (base / "shuffled").write_text("".join(lines), encoding="utf-8")
    run([*VAC, "run", *place, "--", "cp", str(base / "shuffled"), str(file)])
    commands = {"vac": [*VAC, "diff", *place], "git": ["git", "-C", str(file.parent), "diff"]}
    printed = subprocess.check_output(commands["vac"], env=ENVIRONMENT, text=True)
    times = in_turns({who: partial(run, each) for who, each in commands.items()}, seconds=3)
    name = f"`vac diff` of {count:,} reordered lines ({duration(times['vac'])})"
    if "\n@@ " in printed:
        bar(f"{name}, times git's time", times["vac"] / times["git"], at_most=DIFF_BAR)
    else:
        print(f"- {name} shows none of them. git takes {duration(times['git'])}. vac says:")
        print(printed)


def main(argv: Sequence[str] = ()) -> None:
    parts = ["tasks", "database", "diff"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART")
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--megabytes", type=int, default=150, help="the database's size")
    parser.add_argument("--lines", type=int, default=30_000, help="how many are reordered")
    parser.add_argument("--disk", type=Path, help="a folder on a real disk")
    args = parser.parse_args(argv)
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(dir=args.disk) as base:
        if "tasks" in args.parts:
            tasks(Path(base), args.tasks)
        if "database" in args.parts:
            for journal in "delete", "wal":
                database(Path(base, journal), args.megabytes, journal)
        if "diff" in args.parts:
            diff(Path(base, "diff"), args.lines)


if __name__ == "__main__":
    main(sys.argv[1:])
