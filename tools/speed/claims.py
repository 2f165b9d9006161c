"""Times claims about binaries beside reverify with its engines.

    python -m tools.speed.claims [mixed] [kinds]

`mixed` checks 500 claims on bytes and symbols of the system's libLLVM (Debian: libllvm15), and
`kinds` 50 claims of each other kind on /bin/ls. Both need x86-64 Linux. reverify is installed into
environments of its own in the cache folder. Both programs run as commands, in turns, on the same
claims file. Exits with 1 if vac gives a wrong verdict, or is not 10 times as fast on `mixed`.
"""

from __future__ import annotations

import argparse
import compileall
import importlib
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import lief

import vac
from tools import environments
from tools.claims import callgraph
from tools.claims.agreement import by_readelf
from tools.claims.callgraph import Question
from vac.claims import INCONCLUSIVE, REFUTED, VERIFIED

PEER = "reverify", ["reverify[full]==0.10.0"]
# angr cannot be imported beside later versions of these two, and reverify then decides nothing.
PEER_WITH_ANGR = "reverify-angr", ["reverify[full,angr]==0.10.0", "bitstring<4.4", "pycparser==3.0"]
GRAPH_KINDS = ("function_at", "calls", "references", "reachable_from_entry")
CLAIMS_OF_A_KIND = 50
MIN_BYTES = 10**8
ROUNDS_OF_TEN = 50
GOAL = 10


def parsed(path: Path) -> lief.ELF.Binary:
    binary = lief.ELF.parse(path)
    assert binary, f"{path} is no ELF file"
    return binary


def mixed(path: Path, rng: random.Random) -> Iterator[Question]:
    """As many claims of each of the ten binary kinds, half of them near misses, and their truth."""
    truth, capstone = by_readelf(path), importlib.import_module("capstone")  # It has no types.
    data, binary = path.read_bytes(), parsed(path)
    sections = {each.name: each for each in binary.sections}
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


def by_kind(path: Path, rng: random.Random) -> Iterator[Question]:
    """Yield claims of the kinds that `mixed` leaves out, true and false ones in turn."""
    binary = parsed(path)
    imports = list(by_readelf(path).imports)
    for turn in range(CLAIMS_OF_A_KIND):
        miss, n = turn % 2, rng.randrange(3, 100)
        name = rng.choice(imports) + "q" * miss
        yield {"kind": "pe_import", "function": name}, not miss
        data = f"08{n:02x}12026f6b"
        yield {"kind": "protobuf_field", "data": data, "field": 1, "value": n + miss}, not miss
        expected = {"rax": 6 * n + miss}
        code = f"b806000000486bc0{n:02x}c3"
        yield {"kind": "emulate_result", "code": code, "expect_registers": expected}, not miss
        code, expr = f"486bc7{n:02x}4801f0c3", f"{n + miss}*x0 + x1"
        yield {"kind": "behavior_equiv", "code": code, "expr": expr}, not miss
        a, b = f"(x0|x1) - (x0&x1) + {n}", f"(x0^x1) + {n + miss}"
        yield {"kind": "prove_equiv", "a": a, "b": b}, not miss
    asked = list(callgraph.questions(callgraph.by_objdump(path), binary.entrypoint, rng))
    for claim, truth in rng.sample(asked, len(asked)):
        # reverify takes no virtual address in a file whose base is 0, where an RVA is the same.
        yield {**claim, "space": "va" if binary.imagebase else "rva"}, truth


def timed(command: list[str], truths: list[bool]) -> tuple[float, int, int]:
    """Return the seconds of CPU time that it took, its wrong verdicts and its missing ones."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, capture_output=True, check=False).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    verdicts = [each["verdict"] for each in json.loads(printed)["results"]]
    pairs = zip(verdicts, truths, strict=True)
    wrong = sum(verdict == (REFUTED if true else VERIFIED) for verdict, true in pairs)
    return seconds, wrong, verdicts.count(INCONCLUSIVE)


def race(label: str, path: Path, asked: list[Question], runs: int) -> tuple[float, int]:
    """Print a row of the table. Return how many times as fast vac is, and its wrong verdicts."""
    claims, truths = [claim for claim, _ in asked], [truth for _, truth in asked]
    name, requirements = PEER_WITH_ANGR if label in GRAPH_KINDS else PEER
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "claims.json").write_text(json.dumps(claims), encoding="utf-8")
        options = ["verify", str(path), "--claims-file", f"{folder}/claims.json", "--json"]
        commands = (
            [sys.executable, "-m", "vac", *options, "--ledger", f"{folder}/ledger"],
            [str(environments.installed(name, requirements) / "reverify"), *options],
        )
        turns = [[timed(command, truths) for command in commands] for _ in range(runs)]
    ours, theirs = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
    cells = [label, len(claims), f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}"]
    cells += [f"{wrong}, {missing}" for _, wrong, missing in turns[0]]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return theirs / ours, turns[0][0][1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    found = max(Path("/usr/lib").glob("*/libLLVM*.so*"), key=os.path.getsize, default=None)
    parser.add_argument("parts", nargs="*", default=["mixed", "kinds"])
    parser.add_argument("--library", type=Path, default=found, help="the file for mixed")
    parser.add_argument("--program", type=Path, default="/bin/ls", help="the file for kinds")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    # The peer's modules were compiled when it was installed.
    compileall.compile_dir(Path(vac.__file__).parent, quiet=1)
    print("| Kind | Claims | vac | reverify | Ratio | vac: wrong, open | reverify: wrong, open |")
    failed = False
    if "kinds" in args.parts:
        groups = defaultdict(list)
        for question in by_kind(args.program, random.Random(0)):
            groups[question[0]["kind"]].append(question)
        for kind, asked in groups.items():
            _, wrong = race(kind, args.program, asked[:CLAIMS_OF_A_KIND], args.runs)
            failed |= wrong > 0
    if "mixed" in args.parts:
        if args.library is None or args.library.stat().st_size < MIN_BYTES:
            parser.error(f"--library must name a file of {MIN_BYTES} bytes or more")
        ratio, wrong = race(
            "mixed", args.library, list(mixed(args.library, random.Random(0))), args.runs
        )
        failed |= wrong > 0 or ratio < GOAL
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
