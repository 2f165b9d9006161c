"""Where the time of a write goes. A clock is put around each step, as a profiler distorts them."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from vac import Workspace, damage, formats, gates, workspace
from vac.session import Session

from .samples import KIB, MIB, Text, Work, versions
from .timing import duration, size_name, table, timed
from .writers import library

CASES = [
    (Text.PROSE, KIB, Work.CHANGE),
    (Text.PROSE, 64 * KIB, Work.CHANGE),
    (Text.TABLE, 64 * KIB, Work.CHANGE),
    (Text.PROSE, 4 * MIB, Work.CHANGE),
    (Text.PROSE, 64 * KIB, Work.REWRITE),
    (Text.READMES, 64 * KIB, Work.REWRITE),
]
# No step runs inside another.
STEPS = {
    "Resolving the path": (Workspace, "_aim"),
    "Reading the old file and its past": (workspace, "propose"),
    "Gate 2: finding the change, and the rules on damage": (damage, "malformed"),
    "Gate 2: is it only a shell?": (damage, "shell"),
    "Gate 2: the format": (formats, "judge"),
    "Gate 3: the rules on losses, and counting lines": (gates.overwrite, "check"),
    "Gate 4: write, sync, rename and read back": (gates.write, "commit"),
    "Hashing and recording": (Session, "record_write"),
    "The audit for `delivery_complete`": (Workspace, "_audit_quickly"),
}
REST, WHOLE = "The lock, and all else", "The whole write"
ROUNDS = 100


def steps(root: Path, text: Text, size: int, work: Work) -> dict[str, float]:
    old, sent = versions(text, size, work)
    write = library(root, text.file_name)
    latest: dict[str, float] = {}

    def clocked(name: str, step: Callable[..., object]) -> Callable[..., object]:
        def run(*arguments: object, **options: object) -> object:
            start = time.perf_counter()
            result = step(*arguments, **options)
            latest[name] = time.perf_counter() - start
            return result

        return run

    times = defaultdict(list)
    with ExitStack() as stack:
        for name, (owner, step) in STEPS.items():
            stack.enter_context(patch.object(owner, step, clocked(name, getattr(owner, step))))
        for _ in range(ROUNDS):
            write(old, False)
            whole = timed(write, sent, False)
            for name, seconds in {
                **latest,
                REST: whole - sum(latest.values()),
                WHOLE: whole,
            }.items():
                times[name].append(seconds)
    return {name: statistics.median(times[name]) for name in [*STEPS, REST, WHOLE]}


def main(tmpfs: Path) -> None:
    columns = {}
    for text, size, work in CASES:
        with tempfile.TemporaryDirectory(dir=tmpfs) as root:
            name = f"{text.value}, {size_name(size)}, {work.value}"
            columns[name] = steps(Path(root), text, size, work)
    rows = (
        [step, *(duration(column[step]) for column in columns.values())]
        for step in [*STEPS, REST, WHOLE]
    )
    table(["On tmpfs", *columns], rows)
