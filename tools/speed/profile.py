"""Where the time of a write goes. The stack is sampled, as a tracing profiler distorts it."""

from __future__ import annotations

import signal
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from types import FrameType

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
REST, WHOLE = "All else", "The whole write"
SAMPLES, SECONDS_BETWEEN_SAMPLES = 2000, 0.001
LEAST_SHARE = 0.05  # A part that never takes this much of a write gets no row.


def part_of(frame: FrameType | None) -> str:
    """The module or package at the top of vac that holds the innermost of vac's frames."""
    while frame:
        package, *inside = frame.f_globals.get("__name__", "").split(".")
        if package == "vac" and inside:
            return f"`{inside[0]}`"
        frame = frame.f_back
    return REST


def shares(root: Path, text: Text, size: int, work: Work) -> tuple[float, dict[str, float]]:
    """The seconds of a write, and each part's share of them."""
    old, sent = versions(text, size, work)
    write = library(root, text.file_name)
    seen: Counter[str] = Counter()
    times, is_timing = [], False

    def sample(_: int, frame: FrameType | None) -> None:
        if is_timing:
            seen[part_of(frame)] += 1

    for content in old, sent:  # The first writes import modules.
        write(content, False)
    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, SECONDS_BETWEEN_SAMPLES, SECONDS_BETWEEN_SAMPLES)
    try:
        while seen.total() < SAMPLES:
            write(old, False)
            is_timing = True
            times.append(timed(write, sent, False))
            is_timing = False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return statistics.median(times), {part: count / seen.total() for part, count in seen.items()}


def main(tmpfs: Path) -> None:
    columns = {}
    for text, size, work in CASES:
        with tempfile.TemporaryDirectory(dir=tmpfs) as root:
            name = f"{text.value}, {size_name(size)}, {work.value}"
            columns[name] = shares(Path(root), text, size, work)
    large = {part for _, each in columns.values() for part in each if each[part] >= LEAST_SHARE}
    parts = sorted(large - {REST})
    cells = []
    for whole, each in columns.values():
        seconds = [whole * each.get(part, 0) for part in parts]
        cells.append(map(duration, [*seconds, whole - sum(seconds), whole]))
    table(["On tmpfs", *columns], zip([*parts, REST, WHOLE], *cells, strict=True))
