"""Times 500 mixed claims on a library of 100 MB or more, beside reverify with its engines.

    python -m tools.speed.claims [LIBRARY]

LIBRARY is an x86-64 ELF file, by default the system's libLLVM (Debian: libllvm15). reverify is
installed into an environment of its own in the cache folder. Both run as commands, in turns, on the
same claims file. Exits with 1 if vac is not 10 times faster, or gives a wrong verdict.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools import environments
from tools.claims.agreement import by_readelf
from vac.claims import REFUTED, VERIFIED
from vac.claims.binary.engines import need
from vac.claims.binary.formats import image
from vac.claims.target import Target

PEER = "reverify[full]==0.10.0"
MIN_BYTES = 10**8
ROUNDS_OF_TEN = 50
GOAL = 10


def mixed(path: Path, rng: random.Random) -> Iterator[tuple[dict[str, Any], bool]]:
    """As many claims of each of the ten binary kinds, half of them near misses, and their truth."""
    file, truth, capstone = Target(path).file(None), by_readelf(path), need("capstone")
    data, sections = file.data, {each.name: each for each in image(file).sections}
    code, constants = sections[".text"], sections[".rodata"]
    strings = re.findall(rb"[A-Za-z ]{12,40}", data[constants.offset :][: constants.size])
    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    for turn in range(ROUNDS_OF_TEN):
        miss = turn % 2
        for kind, field, names in (
            ("section_present", "name", truth.sections),
            ("export_present", "name", truth.exports),
            ("import_present", "function", list(truth.imports)),
        ):
            name = rng.choice(names) + "q" * miss
            yield {"kind": kind, field: name}, name in names
        for size in (2, 4, 8):
            at = rng.randrange(len(data) - size)
            value = int.from_bytes(data[at : at + size], "little") ^ miss
            yield {"kind": f"u{8 * size}_at", "offset": at, "expected": value}, not miss
        at = rng.randrange(len(data) - 16)
        content = data[at : at + 15] + bytes([data[at + 15] ^ miss])
        yield {"kind": "bytes_at", "offset": at, "expected": content.hex()}, not miss
        text = rng.choice(strings) + b"q" * miss
        yield {"kind": "string_present", "value": text.decode()}, text in data
        at = code.offset + rng.randrange(code.size - 16)
        head, tail = data[at : at + 4], data[at + 5 : at + 9] + bytes([data[at + 9] ^ 0x55 * miss])
        present = re.search(re.escape(head) + b"." + re.escape(tail), data, re.DOTALL)
        pattern = f"{head.hex(' ')} ?? {tail.hex(' ')}"
        yield {"kind": "pattern_present", "pattern": pattern}, bool(present)
        at = data.index(b"\x41\x57\x41\x56", code.offset + rng.randrange(code.size // 2))
        mnemonics = [each[2] for each in decoder.disasm_lite(data[at : at + 64], at, 4)]
        mnemonics[-1] = "cpuid" if miss else mnemonics[-1]
        yield {"kind": "instructions", "offset": at, "mnemonics": mnemonics}, not miss


def _children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def timed(command: list[str], truths: list[bool]) -> tuple[float, int]:
    """The seconds of CPU time that it took, and how many of its verdicts are not the right one."""
    started = _children_seconds()
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    seconds = _children_seconds() - started
    pairs = zip(json.loads(printed)["results"], truths, strict=True)
    return seconds, sum(got["verdict"] != (VERIFIED if true else REFUTED) for got, true in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    found = max(Path("/usr/lib").glob("*/libLLVM*.so*"), key=os.path.getsize, default=None)
    parser.add_argument("library", nargs="?", type=Path, default=found)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if args.library is None or args.library.stat().st_size < MIN_BYTES:
        parser.error(f"name a library of {MIN_BYTES} bytes or more")
    claims, truths = zip(*mixed(args.library, random.Random(0)), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "claims.json").write_text(json.dumps(claims), encoding="utf-8")
        asked = ["verify", str(args.library), "--claims-file", f"{folder}/claims.json", "--json"]
        commands = {
            "vac": [sys.executable, "-m", "vac", *asked, "--ledger", f"{folder}/ledger"],
            "reverify": [str(environments.installed("reverify", [PEER]) / "reverify"), *asked],
        }
        runs = [{n: timed(c, list(truths)) for n, c in commands.items()} for _ in range(args.runs)]
    print(f"{len(claims)} claims on {args.library.name}, {args.library.stat().st_size} bytes")
    medians = {name: statistics.median(run[name][0] for run in runs) for name in commands}
    for name, seconds in medians.items():
        print(f"{name:9}{seconds:6.2f} s of CPU, {runs[0][name][1]} verdicts wrong or missing")
    ratio = medians["reverify"] / medians["vac"]
    print(f"vac is {ratio:.1f} times as fast (medians of {args.runs} runs)")
    return int(ratio < GOAL or any(run["vac"][1] for run in runs))


if __name__ == "__main__":
    raise SystemExit(main())
