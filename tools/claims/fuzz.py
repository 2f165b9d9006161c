"""Feeds cut and mutated files to every parser: ELF, PE, Mach-O, Protobuf, CSV, JSON and text.

    python -m tools.claims.fuzz DIR... [--cases N] [--seed N]

Exits with 1 on a crash, a slow case, a memory blow-up, or a cut file that refutes what the whole
one verifies about its sections or symbols.
"""

from __future__ import annotations

import argparse
import faulthandler
import json
import random
import tempfile
import time
import traceback
import tracemalloc
from collections import Counter
from pathlib import Path
from typing import Any

from vac.claims import REFUTED, verify
from vac.claims.binary.formats import entry_offset, image
from vac.claims.target import Target

from .corpus import binaries

MAX_SEED_BYTES = 2**18
MAX_SECONDS, HANG_SECONDS = 2.0, 60
MAX_MEMORY = 2**26
HEADERS = 2**11
EDGES = (b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0")
MARKS = (*(bytes([c]) for c in b'",;\t\n\r[{\\-.e( '), b"9" * 400, b"e999", b"\\ud800", b"\xff")

Seed = tuple[bytes, list[dict[str, Any]]]

TEXT_SEEDS: list[Seed] = [
    (
        b'Sales\n\nday;item;price\n2026-01-02;"a;b";1.234,50\n03.01.2026;c;(2,5)\n2026-01-04;d;7\n',
        [
            {"kind": "csv_stat", "stat": "count", "expected": 3},
            {"kind": "csv_stat", "stat": "mean", "column": "price", "expected": 413},
            {"kind": "csv_stat", "stat": "distinct", "column": "price", "expected": 3},
            {"kind": "csv_stat", "stat": "count", "where": {"day": "2026-01-04"}, "expected": 1},
            {"kind": "csv_stat", "stat": "count", "where": {"price": 7}, "expected": 1},
        ],
    ),
    (
        b'{"a": [1, 2.5e3, {"b": "one two\\nthree"}], "c": null}',
        [
            {"kind": "json_value", "pointer": "/a/1", "expected": 2500.0},
            {"kind": "json_value", "pointer": "/a/2/b/0", "expected": "o"},
            {"kind": "json_value", "pointer": "", "expected": {"a": [], "c": None}},
            {"kind": "text_present", "value": "one two three"},
        ],
    ),
    (
        bytes.fromhex("082a 12026f6b 1a020801 250000c03f"),
        [
            {"kind": "protobuf_field", "field": 3, "type": "nested_message"},
            {"kind": "protobuf_field", "field": 4, "value": 1.5},
            {"kind": "emulate_result", "offset": 0},
        ],
    ),
]


def binary_seed(path: Path) -> Seed:
    """A file, with claims that are true of it and reach every table."""
    binary = image(Target(path).file(None))
    entry = {"offset": entry_offset(binary) or 0, "mnemonics": ["nop"]}
    return path.read_bytes(), [
        *({"kind": "section_present", "name": each.name} for each in binary.sections[-1:]),
        *({"kind": "export_present", "name": name} for name in binary.exports[:1]),
        *({"kind": "import_present", "function": f} for f in list(binary.imports.functions)[-1:]),
        {"kind": "instructions", **entry},
        {"kind": "emulate_result", "offset": entry["offset"]},
        {"kind": "calls", "from": entry["offset"]},
        {"kind": "function_at", "name": "main"},
        {"kind": "u32_at", "offset": binary.entry, "space": "va", "expected": 0},
    ]


def mutated(data: bytes, tokens: tuple[bytes, ...], rng: random.Random) -> bytes:
    """Most changes go to the two ends, where the headers are."""
    changed = bytearray(data)
    for _ in range(rng.choice((1, 2, 4, 16))):
        near = rng.randrange(min(HEADERS, len(changed)))
        at = rng.choice((near, near // 8, len(changed) - 1 - near, rng.randrange(len(changed))))
        token = rng.choice((rng.randbytes(1), rng.choice(tokens)))
        changed[at : at + (len(token) if tokens is EDGES else rng.randrange(2))] = token
    return bytes(changed)


def fuzz(seeds: list[Seed], cases: int, rng: random.Random, path: Path) -> Counter[str]:
    tally = Counter[str](faults=0)
    tracemalloc.start()
    for case in range(cases):
        is_text = rng.randrange(4) == 0
        data, claims = rng.choice(TEXT_SEEDS if is_text else seeds)
        cut = rng.randrange(4) == 0
        tokens = MARKS if is_text else EDGES
        path.write_bytes(data[: rng.randrange(len(data))] if cut else mutated(data, tokens, rng))
        tracemalloc.reset_peak()
        started = time.process_time()
        try:
            report = verify(claims, path)
            json.dumps(report, allow_nan=False)
            lost = [r for r in report.results if r.verdict == REFUTED and "_present" in r.kind]
            fault = lost[0].detail if cut and lost and not is_text else ""
            tally.update(result.verdict for result in report.results)
        except Exception:
            fault = traceback.format_exc()
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
        tally["slowest case, ms"] = max(tally["slowest case, ms"], round(seconds * 1000))
        tally["peak memory, KiB"] = max(tally["peak memory, KiB"], peak // 2**10)
        if fault or seconds > MAX_SECONDS or peak > MAX_MEMORY:
            tally["faults"] += 1
            print(f"case {case}: {seconds:.1f} s, {peak} bytes. {fault}")
        tally["cases"] += 1
    tracemalloc.stop()
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    paths = [p for p in binaries(args.folders, most=12) if p.stat().st_size <= MAX_SEED_BYTES]
    faulthandler.dump_traceback_later(HANG_SECONDS + args.cases / 10, exit=True)
    with tempfile.TemporaryDirectory() as folder:
        seeds, rng = list(map(binary_seed, paths)), random.Random(args.seed)
        tally = fuzz(seeds, args.cases, rng, Path(folder, "case.csv"))
    print(f"{len(seeds):8} binaries as seeds")
    for label, count in sorted(tally.items()):
        print(f"{count:8} {label}")
    return int(bool(tally["faults"]))


if __name__ == "__main__":
    raise SystemExit(main())
