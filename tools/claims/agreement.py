"""Do true and near-miss claims on sections, exports and imports agree with readelf and pefile?

    python -m tools.claims.agreement DIR...

Needs binutils and `pip install pefile`. Exits with 1 on a wrong or an inconclusive verdict, unless
the claim names a library for an ELF symbol that the file pairs with none.
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from vac.claims import INCONCLUSIVE, REFUTED, VERIFIED, verify

from .corpus import binaries

SAMPLE = 25
SYMBOL = re.compile(
    r"^ *\d+: \w+ +\w+ \w+ +(?:GLOBAL|WEAK|UNIQUE) +(\w+)(?: +\[.*?\])? +(\w+) ([^@\s]+)"
    r"(?:@\S+)?(?: \((\d+)\))?$",
    re.MULTILINE,
)


@dataclass
class Truth:
    """What the judge says. `imports` maps a function to the libraries that it is paired with."""

    label: str
    sections: list[str]
    exports: list[str]
    libraries: list[str] = field(default_factory=list)
    imports: dict[str, set[str]] = field(default_factory=dict)


def by_readelf(path: Path) -> Truth:
    command = ["readelf", "--wide", "-hSdV", "--dyn-syms", str(path)]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    label = " ".join(re.findall(r"^  (?:Class|Machine): +(.*)", text, re.MULTILINE))
    truth = Truth(label, re.findall(r"^ +\[ *[1-9]\d*\] (\S+)", text, re.MULTILINE), [])
    truth.libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", text)
    sources = {
        number: needs.split()[0]
        for needs in text.split(" File: ")[1:]
        for number in re.findall(r"Name: \S+ +Flags: .*? Version: (\d+)", needs)
    }
    for visibility, index, name, version in SYMBOL.findall(text):
        if index != "UND" and visibility in ("DEFAULT", "PROTECTED"):
            truth.exports.append(name)
        if index == "UND" or version:
            truth.imports.setdefault(name, set()).update([sources[version]] if version else [])
    return truth


def by_pefile(path: Path) -> Truth:
    pefile = import_module("pefile")
    pe = pefile.PE(str(path), fast_load=True, max_symbol_exports=2**20)
    tables = ("EXPORT", "IMPORT", "DELAY_IMPORT")
    pe.parse_data_directories(
        [pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{t}"] for t in tables]
    )
    exported = pe.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(pe, "DIRECTORY_ENTRY_EXPORT") else []
    truth = Truth(
        "PE " + pefile.MACHINE_TYPE[pe.FILE_HEADER.Machine].removeprefix("IMAGE_FILE_MACHINE_"),
        [section.Name.rstrip(b"\0").decode() for section in pe.sections],
        [e.name.decode() for e in exported if e.name] + [f"#{e.ordinal}" for e in exported],
    )
    for entry in (e for table in tables[1:] for e in getattr(pe, f"DIRECTORY_ENTRY_{table}", ())):
        truth.libraries.append(library := entry.dll.decode())
        for each in entry.imports:
            name = f"#{each.ordinal}" if each.import_by_ordinal else each.name.decode()
            truth.imports.setdefault(name, set()).add(library)
            # pefile has tables of its own for some libraries' ordinals.
            if each.name and not re.fullmatch(rb"ord\d+", each.name):
                truth.imports.setdefault(each.name.decode(), set()).add(library)
    return truth


def questions(truth: Truth, rng: random.Random) -> Iterator[tuple[dict[str, Any], str]]:
    """Each claim, with the verdict that is right for it."""

    def some(names: list[str]) -> list[str]:
        return rng.sample(names, min(SAMPLE, len(names)))

    def with_near_misses(names: list[str]) -> list[str]:
        return [v for n in some(names) for v in (n, n[:-1], n + "W", n[1:], n.swapcase()) if v]

    def answer(holds: bool) -> str:
        return VERIFIED if holds else REFUTED

    for name in with_near_misses(truth.sections):
        yield {"kind": "section_present", "name": name}, answer(name in truth.sections)
    for name in with_near_misses(truth.exports) + some(list(truth.imports)):
        yield {"kind": "export_present", "name": name}, answer(name in truth.exports)
    for name in with_near_misses(list(truth.imports)):
        yield {"kind": "import_present", "function": name}, answer(name in truth.imports)
    for name in some([name for name in truth.imports if truth.imports[name]]):
        lib, miss = min(truth.imports[name]), name + "x"
        if miss not in truth.imports:
            yield {"kind": "import_present", "lib": lib, "function": miss}, REFUTED
    for lib in truth.libraries:
        yield {"kind": "import_present", "lib": lib}, answer(True)
        yield {"kind": "import_present", "lib": f"x{lib}"}, answer(False)
        for name in some(list(truth.imports)):
            sources = {each.lower() for each in truth.imports[name]}
            right = answer(lib.lower() in sources) if sources else INCONCLUSIVE
            yield {"kind": "import_present", "lib": lib, "function": name}, right


def compare(paths: list[Path]) -> tuple[Counter[str], Counter[str]]:
    """How many files there are of each sort, and how many claims had each outcome."""
    files, outcomes = Counter[str](), Counter[str](wrong=0, inconclusive=0)
    for path in paths:
        truth = by_pefile(path) if path.read_bytes().startswith(b"MZ") else by_readelf(path)
        files[truth.label] += 1
        asked = list(questions(truth, random.Random(path.name)))
        results = verify([claim for claim, _ in asked], path).results
        for (claim, right), result in zip(asked, results, strict=True):
            if result.verdict != right:
                outcome = "inconclusive" if result.verdict == INCONCLUSIVE else "wrong"
                print(outcome, path, claim, result.detail)
            elif result.verdict != INCONCLUSIVE:
                outcome = f"rightly {result.verdict.lower()}"
            else:
                outcome = "open: the file pairs the function with no library"
            outcomes[outcome] += 1
    return files, outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=60, help="files from each package")
    args = parser.parse_args()
    files, outcomes = compare(list(binaries(args.folders, args.most)))
    for title, counts in (("files", files), ("claims", outcomes)):
        print(f"{counts.total():7} {title}")
        for label, count in sorted(counts.items()):
            print(f"{count:11} {label}")
    return int(bool(outcomes["wrong"] or outcomes["inconclusive"] or not files))


if __name__ == "__main__":
    raise SystemExit(main())
