"""Scores `vac equiv`, and CrossHair if given, on refactorings with and without a bug.

    python tools/equiv_bench.py [BATCH ...] [--only TEXT] [--crosshair PATH/TO/crosshair]

The pairs in tools/equiv_pairs/ are model-written and model-labelled. A pair starts with
"=== bug NAME" or "=== same NAME". Lines that start with "-" are the reference's alone, and those
with "+" the candidate's. The reference's last function is the one compared.

Exits with 1 if vac finds under 95% of the bugs, or refutes an equivalent pair.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

PAIRS = Path(__file__).with_name("equiv_pairs")
MIN_FOUND = 0.95
CROSSHAIR_CPU_SECONDS, CROSSHAIR_WALL_SECONDS = 5, 120
DIFFERS, AGREES, UNSURE = "differs", "agrees", "unsure"


class Pair(NamedTuple):
    name: str
    bug: bool
    reference: str
    candidate: str


def read(batch: Path) -> Iterator[Pair]:
    for block in batch.read_text(encoding="utf-8").split("=== ")[1:]:
        title, *lines = block.splitlines(keepends=True)
        label, name = title.strip().split(" ", 1)
        reference, candidate = (
            "".join(line[1:] for line in lines if line[0] != other) for other in "+-"
        )
        yield Pair(name, label == "bug", reference, candidate)


def vac(folder: str, function: str) -> tuple[str, str]:
    options = ["old.py", "new.py", "--function", function, "--allow-exec", "-C", folder]
    options += ["--ledger", f"{folder}-ledger"]
    argv = [sys.executable, "-m", "vac", "equiv", *options]
    done = subprocess.run(argv, capture_output=True, encoding="utf-8")
    return {0: AGREES, 2: DIFFERS}.get(done.returncode, UNSURE), done.stdout + done.stderr


def crosshair(program: str, folder: str, function: str) -> tuple[str, str]:
    argv = [program, "diffbehavior", f"old.{function}", f"new.{function}"]
    argv += [
        "--exception_equivalence=SAME_TYPE",
        f"--per_condition_timeout={CROSSHAIR_CPU_SECONDS}",
    ]
    try:
        done = subprocess.run(
            argv, cwd=folder, capture_output=True, encoding="utf-8", timeout=CROSSHAIR_WALL_SECONDS
        )
    except subprocess.TimeoutExpired:
        return UNSURE, "timed out"
    said = done.stdout + done.stderr
    if "Given:" in said:
        return DIFFERS, said
    return AGREES if "No differences found" in said else UNSURE, said


def _cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def score(label: str, tool: Callable[[str, str], tuple[str, str]], pairs: list[Pair]) -> bool:
    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    seconds, cpu = [], []
    for pair in pairs:
        with tempfile.TemporaryDirectory() as scratch:
            os.mkdir(folder := os.path.join(scratch, "pair"))
            Path(folder, "old.py").write_text(pair.reference, encoding="utf-8")
            Path(folder, "new.py").write_text(pair.candidate, encoding="utf-8")
            started, spent = time.perf_counter(), _cpu()
            answer, said = tool(folder, re.findall(r"^def (\w+)", pair.reference, re.M)[-1])
            seconds.append(time.perf_counter() - started)
            cpu.append(_cpu() - spent)
        counts[pair.bug][answer] += 1
        mark = "ok  " if answer == (DIFFERS if pair.bug else AGREES) else "MISS"
        print(
            f"{mark} {seconds[-1]:5.2f} s  {pair.name}: {' '.join(said.split())[:200]}", flush=True
        )
    bugs, same = counts[True], counts[False]
    print(
        f"{label}: found {bugs[DIFFERS]} of {bugs.total()} bugs ({bugs[AGREES]} passed, "
        f"{bugs[UNSURE]} undecided); {same[DIFFERS]} alarms on {same.total()} equivalent pairs "
        f"({same[UNSURE]} undecided); median {statistics.median(seconds):.2f} s, "
        f"of CPU {statistics.median(cpu):.2f} s; longest {max(seconds):.1f} s"
    )
    return bugs[DIFFERS] >= MIN_FOUND * bugs.total() and not same[DIFFERS]


def main() -> int:
    batches = sorted(path.stem for path in PAIRS.glob("*.txt"))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("batches", nargs="*", metavar="BATCH", help=f"of {', '.join(batches)}")
    parser.add_argument("--only", default="", help="only pairs with this in their name")
    parser.add_argument("--crosshair", help="the crosshair program, in an environment of its own")
    args = parser.parse_args()
    passed = True
    for batch in args.batches or batches:
        if pairs := [pair for pair in read(PAIRS / f"{batch}.txt") if args.only in pair.name]:
            passed &= score(f"vac, {batch}", vac, pairs)
            if args.crosshair:
                program = str(Path(args.crosshair).absolute())
                score(f"CrossHair, {batch}", partial(crosshair, program), pairs)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
