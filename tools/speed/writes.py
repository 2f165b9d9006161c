"""One write, for each size, format, script, kind of work and file system."""

from __future__ import annotations

import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from . import chart
from .samples import FORMATS, WORDS, versions
from .writers import CANNOT_APPEND, WRITERS, Writer

SIZES = {"1 KiB": 2**10, "64 KiB": 2**16, "4 MiB": 4 * 2**20, "8 MiB": 8 * 2**20}
WORK = ("new file", "small edit", "full rewrite", "append")
PEER = "resilient-write"
SECONDS_A_CASE, FEWEST_ROUNDS, MOST_ROUNDS = 0.5, 11, 200


class Case(NamedTuple):
    disk: str
    size: str
    work: str
    kind: str
    script: str


def measure(case: Case, where: Path, writers: Mapping[str, Writer]) -> dict[str, float]:
    """Median microseconds. The writers take turns, in an order shuffled for each round."""
    old, text = versions(case.kind, case.script, SIZES[case.size], case.work)
    append, name, chance = case.work == "append", f"file.{case.kind}", random.Random(0)
    before, after = (old or "").encode(), ((old or "") + text if append else text).encode()
    with tempfile.TemporaryDirectory(dir=where) as base:
        files = {
            who: Path(base, who, name) for who in writers if not append or who not in CANNOT_APPEND
        }
        for file in files.values():
            file.parent.mkdir()
        writes = {who: writers[who](file.parent, name) for who, file in files.items()}
        times: dict[str, list[float]] = {who: [] for who in files}
        deadline = time.perf_counter() + SECONDS_A_CASE
        for number in range(MOST_ROUNDS):
            if number > FEWEST_ROUNDS and time.perf_counter() > deadline:
                break
            for who in chance.sample(list(files), len(files)):
                files[who].unlink(missing_ok=True)
                if before:
                    files[who].write_bytes(before)
                start = time.perf_counter()
                writes[who](text, append)
                times[who].append(time.perf_counter() - start)
        assert all(file.read_bytes() == after for file in files.values())
    return {who: statistics.median(taken[1:]) * 1e6 for who, taken in times.items()}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in head, ["---"] * len(head), *rows:
        print("|", " | ".join(row), "|")
    print()


def duration(microseconds: float) -> str:
    return f"{microseconds:.0f} µs" if microseconds < 1000 else f"{microseconds / 1000:.1f} ms"


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def main(disk: Path, tmpfs: Path, out: Path | None) -> None:
    places = {"tmpfs": tmpfs, "disk": disk}
    cases = itertools.starmap(Case, itertools.product(places, SIZES, WORK, FORMATS, WORDS))
    results = {case: measure(case, places[case.disk], WRITERS) for case in cases}

    def select(*start: str, kinds: Sequence[str] = FORMATS) -> list[dict[str, float]]:
        return [
            r for case, r in results.items() if case[: len(start)] == start and case.kind in kinds
        ]

    def typical(who: str, *start: str) -> float:
        return statistics.median(row[who] for row in select(*start, kinds=FORMATS[:-1]))

    print(f"Times as fast as {PEER}, on tmpfs: median (lowest to highest)\n")
    table(
        ["Size", "Formats", *WORK],
        (
            [size, ", ".join(kinds)]
            + [
                spread([r[PEER] / r["vac"] for r in select("tmpfs", size, w, kinds=kinds)])
                for w in WORK
            ]
            for kinds in (FORMATS[:-1], FORMATS[-1:])
            for size in SIZES
        ),
    )
    print("A small edit: the median over scripts and formats other than JSON\n")
    columns = list(itertools.product(places, SIZES))
    table(
        ["", *map(", ".join, columns)],
        ([who] + [duration(typical(who, *at, "small edit")) for at in columns] for who in WRITERS),
    )
    ratios = [row["vac"] / row["floor"] for row in select("disk", "1 KiB")]
    print(f"1 KiB on disk, times the floor: {spread(ratios)}")
    ratios = [row["vac"] / row[PEER] for row in select("tmpfs", "64 KiB", "full rewrite")]
    print(f"Every line changed, 64 KiB on tmpfs, times the time of {PEER}: {spread(ratios)}")
    if out:
        lines = [[*Case._fields, *WRITERS]]
        lines += [
            [*c, *(f"{r[w]:.0f}" if w in r else "" for w in WRITERS)] for c, r in results.items()
        ]
        (out / "speed.tsv").write_bytes("".join("\t".join(row) + "\n" for row in lines).encode())
        shown = ("floor", "vac", PEER)
        times = {
            size: {who: typical(who, "tmpfs", size, "small edit") for who in shown}
            for size in SIZES
        }
        (out / "speed.svg").write_bytes(chart.draw(times, PEER, duration).encode())
