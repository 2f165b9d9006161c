"""A write of 1 KiB with one line changed, in this checkout of vac and in another.

python -m tools.speed.against CHECKOUT
"""

from __future__ import annotations

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .commands import CHECKOUT, ENVIRONMENT
from .samples import KIB, Text, Work, versions
from .timing import Job, duration, in_turns, table

SECONDS_A_CASE = 1
# One process cannot import both. For each line that this reads, it prints the time of one write.
WRITER = """
import json, pathlib, statistics, sys, time, vac
assert pathlib.Path(vac.__file__).parents[1] == pathlib.Path.cwd(), vac.__file__
root, ledger, name, old, new = json.loads(sys.argv[1])
ws = vac.Workspace(root, [name], ledger=ledger)
for _ in sys.stdin:
    times = []
    for _ in range(11):
        ws.write_and_verify(name, old)
        start = time.perf_counter()
        ws.write_and_verify(name, new)
        times.append(time.perf_counter() - start)
    print(statistics.median(times), flush=True)
"""


@contextmanager
def writer(checkout: Path, where: Path, text: Text, has_ledger: bool) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(dir=where) as base:
        ledger = f"{base}/ledger" if has_ledger else None
        work = [f"{base}/root", ledger, text.file_name, *versions(text, KIB, Work.CHANGE)]
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, json.dumps(work)],
            cwd=checkout,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        ) as child:

            def job() -> float:
                assert child.stdin and child.stdout
                child.stdin.write(b"\n")
                return float(child.stdout.readline())

            yield job


def compare(other: Path, where: Path, text: Text, has_ledger: bool) -> list[str]:
    with ExitStack() as stack:
        jobs = {
            who: stack.enter_context(writer(checkout, where, text, has_ledger))
            for who, checkout in (("this", CHECKOUT), ("other", other))
        }
        ours, theirs = in_turns(jobs, SECONDS_A_CASE).values()
    return [duration(ours), duration(theirs), f"{ours / theirs:.2f}"]


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the folder that holds the other `vac`")
    parser.add_argument("--disk", type=Path, default="/var/tmp", help="a folder on a real disk")
    parser.add_argument("--tmpfs", type=Path, default="/dev/shm", help="a folder in memory")
    args = parser.parse_args(argv)
    if not (args.checkout / "vac/__init__.py").is_file():
        parser.error(f"{args.checkout} is no checkout of vac")
    places = {"tmpfs": args.tmpfs.resolve(), "disk": args.disk.resolve()}
    rows = (
        [
            f"{text.value}, on {place}{', with a ledger' if has_ledger else ''}",
            *compare(args.checkout, places[place], text, has_ledger),
        ]
        for place, text, has_ledger in itertools.product(
            places, (Text.PROSE, Text.TABLE), (False, True)
        )
    )
    table(["One line of 1 KiB changed", "This checkout", "The other", "Ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
