"""Do claims on functions, calls, references and reachability agree with objdump's listing?

    python -m tools.claims.callgraph DIR...

Judges the x86-64 and ARM64 ELF files in the folders. The extent of each function comes from
readelf, and its code from objdump (Debian's binutils-multiarch reads both architectures). Exits
with 1 on a wrong verdict.
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vac.claims import INCONCLUSIVE, VERIFIED, verify

from .corpus import binaries

SAMPLE = 60
START_INSTRUCTIONS = 16
MACHINES = {b"\x3e\0": "x86-64", b"\xb7\0": "ARM64"}
LINE = re.compile(r"^ *([0-9a-f]+):\t(?:bnd |notrack |addr32 )?(\S+)[ \t]*(.*)", re.MULTILINE)
BRANCH = re.compile(r"call|j\w+|bl?|b\.\w+|[ct]bn?z")
TARGET = re.compile(r"\b([0-9a-f]+) <([^>]*)>")
LOW_BITS = re.compile(r"add \w+, (\w+), #(\w+)")
Question = tuple[dict[str, Any], bool]


@dataclass
class Function:
    """`callees` has addresses and names, and `exits` the targets of the jumps that leave it."""

    end: int
    instructions: list[int] = field(default_factory=list)
    callees: set[int | str] = field(default_factory=set)
    exits: set[int | str] = field(default_factory=set)
    references: set[int] = field(default_factory=set)


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout


def by_objdump(path: Path) -> dict[int, Function]:
    """Return the functions of the section .text, by their start."""
    frames = output("readelf", "--debug-dump=frames,no-follow-links", path)
    extents = re.findall(r" FDE .*pc=(\w+)\.\.(\w+)", frames)
    functions = {int(start, 16): Function(int(end, 16)) for start, end in extents}
    defined = defaultdict(set)
    symbols = output("readelf", "-sW", path)
    for address, name in re.findall(r": (\w+) +\w+ I?FUNC +\w+ +\w+ .*?\d ([^@\s]+)", symbols):
        if int(address, 16):
            defined[name].add(int(address, 16))
    starts, pages = sorted(functions), dict[str, int]()
    listing = output("objdump", "-d", "--no-show-raw-insn", "-j", ".text", path)
    for place, mnemonic, operands in LINE.findall(listing):
        address = int(place, 16)
        start = starts[bisect(starts, address) - 1] if starts else 0
        if start not in functions or not start <= address < functions[start].end:
            continue
        function, target = functions[start], TARGET.search(operands)
        function.instructions.append(address)
        to = int(target[1], 16) if target else 0
        if BRANCH.fullmatch(mnemonic) or mnemonic in ("ret", "br"):
            pages.clear()
        if target and BRANCH.fullmatch(mnemonic):
            name = target[2].partition("@")[0]
            ends: set[int | str] = set() if "*" in operands.split("<")[0] else {to}
            if "@" in target[2] and "+" not in target[2] and ("@plt" in target[2] or not ends):
                ends |= {name, *(defined[name] if len(defined[name]) == 1 else ())}
            if mnemonic in ("call", "bl"):
                function.callees |= ends
            elif not start <= to < function.end:
                function.exits |= ends
        elif mnemonic == "adrp":
            pages[operands.partition(",")[0]] = to
        elif target and ("#" in operands or mnemonic == "adr"):
            function.references.add(to)
        elif (low := LOW_BITS.fullmatch(f"{mnemonic} {operands}")) and low[1] in pages:
            function.references.add(pages[low[1]] + int(low[2], 0))
        if mnemonic != "adrp":
            pages.pop(operands.partition(",")[0].replace("w", "x"), None)
    return {start: each for start, each in functions.items() if each.instructions}


def questions(functions: dict[int, Function], entry: int, rng: random.Random) -> Iterator[Question]:
    """Yield true and false claims, each with its truth."""

    def some(values: Any, count: int) -> list[Any]:
        return rng.sample(sorted(values, key=str), min(count, len(values)))

    called = {callee for each in functions.values() for callee in each.callees}
    referred = {address for each in functions.values() for address in each.references}
    for start in some(functions, SAMPLE):
        function = functions[start]
        yield {"kind": "function_at", "offset": start}, True
        for inside in some(set(function.instructions) - {start} - called, 1):
            yield {"kind": "function_at", "offset": inside}, False
        for callee in some(function.callees, 8):
            yield {"kind": "calls", "from": start, "to": callee}, True
        for other in some(called - function.callees - function.exits, 4):
            yield {"kind": "calls", "from": start, "to": other}, False
        for address in some(function.references, 4):
            yield {"kind": "references", "from": start, "to": address}, True
        # The listing shows all of x86-64's references, but only the plainest of ARM64's.
        if any(address % 4 for address in function.instructions):
            others = referred - function.references - function.callees - function.exits
            for address in some(others, 2):
                yield {"kind": "references", "from": start, "to": address}, False
    reached = [entry] if entry in functions else []
    # The entry hands the address of main to the C library, which calls it.
    if reached and len(functions[entry].instructions) <= START_INSTRUCTIONS:
        reached += functions[entry].references & functions.keys()
    for start in reached:
        reached += sorted((functions.keys() & functions[start].callees) - set(reached))
    for start in some(reached, SAMPLE):
        yield {"kind": "reachable_from_entry", "offset": start}, True


def machine(path: Path) -> str | None:
    with path.open("rb") as stream:
        header = stream.read(20)
    is_linked = header.startswith(b"\x7fELF\2") and header[16] in (2, 3)
    return MACHINES.get(header[18:]) if is_linked else None


def compare(paths: list[Path]) -> Counter[str]:
    tally = Counter[str](wrong=0)
    for path in filter(machine, paths):
        entry = re.findall(r"Entry point address: +(\w+)", output("readelf", "-h", path))[0]
        asked = list(questions(by_objdump(path), int(entry, 16), random.Random(path.name)))
        results = verify([{**claim, "space": "va"} for claim, _ in asked], path).results
        tally[f"files, {machine(path)}"] += bool(asked)
        for (claim, truth), result in zip(asked, results, strict=True):
            if result.verdict != INCONCLUSIVE and (result.verdict == VERIFIED) != truth:
                tally["wrong"] += 1
                print("wrong", path, claim, result.detail)
            tally[f"{claim['kind']}, {str(truth).lower()}: {result.verdict.lower()}"] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=40, help="files from each package")
    args = parser.parse_args()
    tally = compare(list(binaries(args.folders, args.most)))
    for label, count in sorted(tally.items()):
        print(f"{count:7} {label}")
    return int(bool(tally["wrong"]) or len(tally) == 1)


if __name__ == "__main__":
    raise SystemExit(main())
