"""What the damage rules cost on 8 MiB of the worst shapes."""

from __future__ import annotations

import time
import tracemalloc

from vac import damage
from vac.damage import Change

LARGEST = 8 * 2**20
WORST_NAMES = ("a.py", "a.js", "a.md", "a.csv", "a.html", "a.json")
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
    _ = damage.malformed(change, required=True) or damage.shell(change) or damage.lost(change)


def main() -> None:
    times, peaks = [], []
    for unit in WORST_UNITS:
        new = unit * (LARGEST // len(unit) - 1) + b"x"
        for name in WORST_NAMES:
            start = time.process_time()
            judge(name, b"old\n", new)
            times.append((time.process_time() - start, name, unit))
            tracemalloc.start()
            judge(name, b"old\n", new)
            peaks.append((tracemalloc.get_traced_memory()[1] / LARGEST, name, unit))
            tracemalloc.stop()
    print("slowest of 8 MiB: {:.2f} s, {} of {!r}".format(*max(times)))
    print("most memory: {:.1f} times its size, {} of {!r}".format(*max(peaks)))


if __name__ == "__main__":
    main()
