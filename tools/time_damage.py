"""What the damage rules cost: on ordinary writes, and on 8 MiB of the worst shapes."""

from __future__ import annotations

import argparse
import json
import time
import tracemalloc
from pathlib import Path

from vac import damage
from vac.change import Change

LARGEST = 8 * 2**20
ROUNDS = 7
SAMPLES = {
    "a.py": Path(argparse.__file__).read_bytes(),
    "a.md": b"## Week 12\n\nSales in the north rose by 2 percent, and fell in the south.\n\n",
    "a.csv": b"17,topic 17,899\n",
    "a.json": json.dumps({"id": 7, "name": "topic", "tags": ["a", "b"]}, indent=2).encode()
    + b",\n",
}
WORST_NAMES = ("a.py", "a.md", "a.csv", "a.html", "a.xml", "a.json", "tsconfig.json")
WORST_UNITS = (
    b"a",
    b" ",
    b"\n",
    b"[",
    b"(",
    b"<",
    b"#\n",
    b"/*",
    b"<!--",
    b"<script </script ",
    b"```\n",
    b"'',",
    b"\\n",
)


def judge(name: str, old: bytes | None, new: bytes) -> None:
    change = Change(name, old, new)
    _ = damage.malformed(change, required=True) or damage.lost(change)


def seconds(name: str, old: bytes | None, new: bytes, repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        judge(name, old, new)
    return (time.process_time() - start) / repeats


def ordinary(name: str, size: int) -> list[float]:
    unit = SAMPLES[name]
    new = (unit * (size // len(unit) + 1))[:size]
    if name == "a.json":
        new = b"[" + unit * (size // len(unit)) + b"0]\n"
    new = new[: new.rfind(b"\n") + 1]
    middle = new.find(b"\n", len(new) // 2)
    olds = None, new[:middle] + b" " + new[middle:], new.replace(b"\n", b" \n")
    repeats = 1 + 2**18 // size
    return [min(seconds(name, old, new, repeats) for _ in range(ROUNDS)) for old in olds]


def worst() -> None:
    times, peaks = [], []
    for unit in WORST_UNITS:
        new = unit * (LARGEST // len(unit) - 1) + b"x"
        for name in WORST_NAMES:
            times.append((seconds(name, b"old\n", new, 1), name, unit))
            tracemalloc.start()
            judge(name, b"old\n", new)
            peaks.append((tracemalloc.get_traced_memory()[1] / LARGEST, name, unit))
            tracemalloc.stop()
    print("slowest of 8 MiB: {:.2f} s, {} of {!r}".format(*max(times)))
    print("most memory: {:.1f} times its size, {} of {!r}".format(*max(peaks)))


def main() -> None:
    print(f"{'microseconds':<16}{'new file':>12}{'small edit':>12}{'every line':>12}")
    for size in 2**10, 2**16, 2**22:
        for name in SAMPLES:
            costs = "".join(f"{cost * 1e6:>12.0f}" for cost in ordinary(name, size))
            print(f"{size // 2**10:>5} KiB {name:<6}{costs}", flush=True)
    worst()


if __name__ == "__main__":
    main()
