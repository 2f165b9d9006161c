"""Where the time of a small edit goes. Steps are timed alone, as a profiler distorts them."""

from __future__ import annotations

import hashlib
import os
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

from vac import damage
from vac.damage.change import Change
from vac.disk.file import Stream

from .bars import in_turns, timed
from .samples import versions
from .writers import floor, library
from .writes import SIZES, duration, table

CASES = [("py", "1 KiB"), ("py", "64 KiB"), ("py", "4 MiB"), ("json", "64 KiB"), ("json", "4 MiB")]
ROUNDS = 60


def steps(base: Path, kind: str, size: str) -> dict[str, float]:
    before, text = versions(kind, "ASCII", SIZES[size], "small edit")
    old, new, name = (before or "").encode(), text.encode(), f"file.{kind}"
    for folder in "floor", "vac":
        os.mkdir(base / folder)
    bare, write = floor(base / "floor", name), library(base / "vac", name)
    file = Stream(str(base / "floor" / name), len(new))

    def rules() -> bool:
        change = Change(name, old, new)
        return not (damage.malformed(change, required=True) or damage.lost(change))

    def whole() -> float:
        write(before or "", False)
        return timed(partial(write, text, False))()

    jobs = {
        "The floor": timed(lambda: bare(text, False) or True),
        "SHA-256": timed(lambda: hashlib.sha256(new)),
        "Counting lines": timed(lambda: new.count(b"\n")),
        "Reading the old file, and reading back": timed(lambda: sum(map(len, chain(file, file)))),
        "Finding the change, and the damage rules": timed(rules),
        "The whole write": whole,
    }
    return dict(zip(jobs, in_turns(ROUNDS, *jobs.values()), strict=True))


def main(tmpfs: Path) -> None:
    columns = []
    for case in CASES:
        with tempfile.TemporaryDirectory(dir=tmpfs) as base:
            columns.append(steps(Path(base), *case))
    rows = ([step] + [duration(column[step] * 1e6) for column in columns] for step in columns[0])
    table(["On tmpfs", *map(", ".join, CASES)], rows)
