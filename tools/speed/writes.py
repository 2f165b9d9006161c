"""One write through the library and the tool, beside the peers."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from . import chart
from .samples import KIB, MIB, Text, Work, versions
from .timing import bar, duration, in_turns, size_name, table, timed
from .writers import BARE, PEER, WRITERS, Write, Writer

USUAL_SIZES = (KIB, 64 * KIB, 4 * MIB)
SIZES = sorted([*USUAL_SIZES, *(10 * size for size in USUAL_SIZES)])
LARGEST_REAL = 640 * KIB
SECONDS_A_CASE = 0.2
CHANGE_BAR, REWRITE_BAR, DISK_BAR = 1.2, 6, 1.5


def measure(
    where: Path, text: Text, size: int, work: Work, writers: Mapping[str, Writer]
) -> dict[str, float]:
    """The seconds that each writer takes, in a folder of its own."""
    old, sent = versions(text, size, work)
    append = work is Work.APPEND

    def job(write: Write, file: Path) -> float:
        if work is Work.NEW:
            file.unlink(missing_ok=True)
        elif work is Work.OUTSIDE:
            file.write_bytes(old.encode())
        else:
            write(old, False)
        return timed(write, sent, append)

    with tempfile.TemporaryDirectory(dir=where) as base:
        files = {who: Path(base, who, text.file_name) for who in writers}
        jobs = {}
        for who, file in files.items():
            file.parent.mkdir()
            jobs[who] = partial(job, writers[who](file.parent, file.name), file)
        times = in_turns(jobs, SECONDS_A_CASE * len(writers) / 2)
        expected = (old + sent if append else sent).encode()
        assert all(file.read_bytes() == expected for file in files.values())
    return times


def main(disk: Path, tmpfs: Path, out: Path | None) -> None:
    @cache
    def pair(text: Text, size: int, work: Work) -> tuple[float, float]:
        times = measure(tmpfs, text, size, work, {who: WRITERS[who] for who in ("vac", PEER)})
        return times["vac"], times[PEER]

    def cell(text: Text, size: int, work: Work) -> str:
        too_slow = work is Work.REWRITE and size == SIZES[-1] and text is not Text.PROSE
        if too_slow or (text is Text.READMES and size > LARGEST_REAL):
            return ""
        ours, theirs = pair(text, size, work)
        return f"{duration(ours)} ({ours / theirs:.1f})"

    table(
        [f"On tmpfs (in brackets, times {PEER}'s time)", *map(size_name, SIZES)],
        (
            [f"{text.value}, {work.value}", *(cell(text, size, work) for size in SIZES)]
            for text, work in itertools.product(Text, Work)
        ),
    )
    places = {"tmpfs": tmpfs, "disk": disk}
    columns = {
        (place, size): measure(places[place], Text.PROSE, size, Work.CHANGE, WRITERS)
        for place, size in itertools.product(places, USUAL_SIZES)
    }
    table(
        ["One line of prose changed", *(f"{place}, {size_name(size)}" for place, size in columns)],
        ([who, *(duration(times[who]) for times in columns.values())] for who in WRITERS),
    )

    bars = [(text, size, Work.CHANGE, CHANGE_BAR) for text in Text for size in USUAL_SIZES[:2]]
    bars += [(text, 64 * KIB, Work.REWRITE, REWRITE_BAR) for text in (Text.READMES, Text.TRAILING)]
    for text, size, work, most in bars:
        ours, theirs = pair(text, size, work)
        name = f"{text.value}, {size_name(size)}, {work.value}, times {PEER}'s time"
        bar(name, ours / theirs, at_most=most)
    on_disk = columns["disk", KIB]
    bar("1 KiB on disk, times the bare write", on_disk["vac"] / on_disk[BARE], at_most=DISK_BAR)
    if out:
        shown = {
            f"{place}, {size_name(size)}": {who: times[who] for who in (BARE, "vac", PEER)}
            for (place, size), times in columns.items()
        }
        (out / "speed.svg").write_bytes(chart.draw(shown).encode())
