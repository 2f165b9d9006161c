"""A new required file in each format, beside the peer's write and the standard parser alone."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vac import Workspace

from .. import environments
from .format_samples import SAMPLES, Sample
from .samples import KIB
from .timing import bar, duration, in_turns, size_name, table, timed

SIZES = (KIB, 64 * KIB, 640 * KIB)
SECONDS_A_CASE, BAR = 0.1, 1.25


def measure(tmpfs: Path, name: str, sample: Sample, size: int) -> tuple[float, float]:
    """The seconds of vac, and those of the peer together with the parser."""
    from resilient_write.safe_write import safe_write

    data = sample.make(size)
    with tempfile.TemporaryDirectory(dir=tmpfs) as base:
        ws, theirs = Workspace(Path(base, "vac"), [name]), Path(base, name)

        def parse_and_write() -> None:
            if sample.parse:
                sample.parse(data)
            safe_write([theirs.parent], path=str(theirs), content_bytes=data)

        def anew(file: Path, write: Callable[[], object]) -> float:
            file.unlink(missing_ok=True)
            return timed(write)

        jobs = {
            "vac": partial(anew, ws.root / name, partial(ws.write_and_verify, name, data)),
            "peer": partial(anew, theirs, parse_and_write),
        }
        times = in_turns(jobs, SECONDS_A_CASE)
        assert ws.delivery_state()["files"][name]["format"], f"{name} was not parsed"
    return times["vac"], times["peer"]


def main(tmpfs: Path) -> None:
    environments.node_modules()  # The samples of JavaScript and TypeScript come from there.
    rows, ratios = [], {size: list[float]() for size in SIZES}
    for extension, sample in SAMPLES.items():
        rows.append([extension, "yes" if sample.parse else "none"])
        for size in SIZES:
            ours, theirs = measure(tmpfs, f"file.{extension}", sample, size)
            rows[-1].append(f"{duration(ours)} ({ours / theirs:.2f})")
            if sample.parse:
                ratios[size].append(ours / theirs)
    table(["Format", "Standard parser", *map(size_name, SIZES)], rows)
    for size, values in ratios.items():
        within = f"{sum(value <= BAR for value in values)} of {len(values)} are within it"
        name = f"The median format with a parser, {size_name(size)} ({within})"
        bar(name, statistics.median(values), at_most=BAR)
