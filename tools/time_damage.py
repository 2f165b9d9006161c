"""What the rules on damage cost on 8 MiB of the worst shapes."""

import time
import tracemalloc

from vac import damage
from vac.read.change import Change
from vac.read.version import Version

LARGEST = 8 * 2**20
WORST_NAMES = ("a.py", "a.js", "a.md", "a.csv", "a.html", "a.json")
WORST_UNITS = (b"a", b" ", b"\n", b"[", b"(", b"<", b"#\n", b"/*", b"<!--", b"<script </script ")
WORST_LINES = (b"```\n", b"'',", b"\\n", b"# ...\n", b"wait...\n", b"[Your Name](a)\n")


def judge(name: str, new: bytes) -> None:
    change = Change(name, Version(b"old\n"), Version(new))
    _ = damage.malformed(change, required=True), damage.lost(change)


def main() -> None:
    times, peaks = [], []
    for unit in WORST_UNITS + WORST_LINES:
        new = unit * (LARGEST // len(unit) - 1) + b"x"
        for name in WORST_NAMES:
            start = time.process_time()
            judge(name, new)
            times.append((time.process_time() - start, name, unit))
            tracemalloc.start()
            judge(name, new)
            peaks.append((tracemalloc.get_traced_memory()[1] / LARGEST, name, unit))
            tracemalloc.stop()
    print("slowest of 8 MiB: {:.2f} s, {} of {!r}".format(*max(times)))
    print("most memory: {:.1f} times its size, {} of {!r}".format(*max(peaks)))


if __name__ == "__main__":
    main()
