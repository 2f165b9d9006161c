"""Claims the textbook prologue (push, mov, sub) at each binary's entry, judged against objdump.

    python -m tools.claims.prologue DIR...

A refuted claim is made again from its evidence, and judged again. Needs capstone, and Debian's
binutils-multiarch for ARM. Exits with 1 on any verdict that objdump does not bear out.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections import Counter
from pathlib import Path

from vac.claims import INCONCLUSIVE, REFUTED, VERIFIED, verify
from vac.claims.binary.formats import entry_offset, image
from vac.claims.target import Target

from .corpus import binaries

TEXTBOOK = ["push", "mov", "sub"]
WINDOW = 64
CONFIDENCE = 0.95


def by_objdump(objdump: str, path: Path) -> list[str]:
    """The first mnemonics at the entry point, which objdump finds by itself."""

    def run(*options: str) -> str:
        command = [objdump, *options, str(path)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def listed(start: int, *options: str) -> str:
        span = f"--start-address={start}", f"--stop-address={start + WINDOW}"
        return run("-d", "--no-show-raw-insn", *options, *span)

    header = run("-f")
    entry = int(re.findall(r"start address (\w+)", header)[0], 16)
    style = ["-Mintel"] if "i386" in header else []
    if "architecture: arm" in header and entry & 1:
        style, entry = ["-Mforce-thumb"], entry - 1
    elif "architecture: arm" in header:
        # An even entry is not Thumb code, but objdump would guess from the nearest symbol.
        entry = int(re.findall(r"File Offset: (\w+)", listed(entry, "-dF"))[0], 16)
        style = ["-D", "-bbinary", "-marm"]
    listing = listed(entry, *style)
    return re.findall(r"^ *[0-9a-f]+:\t(\S+)", listing, re.MULTILINE)[: len(TEXTBOOK)]


def experiment(objdump: str, paths: list[Path]) -> Counter[str]:
    tally = Counter[str]()
    for path in paths:
        binary = image(Target(path).file(None))
        if (offset := entry_offset(binary)) is None:
            continue
        truth = by_objdump(objdump, path)
        claim = {"kind": "instructions", "offset": offset, "mnemonics": TEXTBOOK}
        first = second = verify(claim, path).results[0]
        if first.verdict == REFUTED:
            claim["mnemonics"] = first.evidence["actual"][: len(TEXTBOOK)]
            second = verify(claim, path).results[0]
        wrong = truth != TEXTBOOK
        right = bool(second) and claim["mnemonics"] == truth
        tally.update(
            {
                "binaries": 1,
                f"  {binary.format} {binary.arch}": 1,
                "guess wrong": wrong,
                "false VERIFIED": wrong and first.verdict == VERIFIED,
                "false REFUTED": not wrong and first.verdict == REFUTED,
                "inconclusive": first.verdict == INCONCLUSIVE,
                "right after one round": right,
            }
        )
        if not right:
            print(path, truth, second.detail)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=12, help="files from each package")
    parser.add_argument("--objdump", default="objdump")
    args = parser.parse_args()
    tally = experiment(args.objdump, list(binaries(args.folders, args.most)))
    for label in sorted(tally, key=lambda label: label if label.startswith(" ") else ""):
        print(f"{tally[label]:6} {label}")
    if tally["guess wrong"] and not tally["false VERIFIED"]:
        # Clopper-Pearson, one-sided, for no event in n trials.
        bound = 1 - (1 - CONFIDENCE) ** (1 / tally["guess wrong"])
        print(f"the rate of false VERIFIED is below {bound:.2%}, with {CONFIDENCE:.0%} confidence")
    faults = tally["false VERIFIED"] + tally["false REFUTED"]
    return int(bool(faults) or not 0 < tally["right after one round"] == tally["binaries"])


if __name__ == "__main__":
    raise SystemExit(main())
