"""Describe a binary: its format, architecture, entry point and sections, and the engines at hand.

    vac inspect libz.so --json

Exits with 3 unless it is a sound ELF, PE or Mach-O file. Of a universal Mach-O file, it lists the
architectures and describes the first.
"""

from __future__ import annotations

import argparse
from typing import Any

from ..claims.binary import engines
from ..claims.binary.formats import entry_offset, image, slices
from ..claims.finding import Undecided
from ..claims.target import Target
from . import EXIT_PASSED, EXIT_UNKNOWN, UsageError, output
from .verify import find


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")


def run(args: argparse.Namespace) -> int:
    path = find(args.root, args.file)
    if path.is_dir():
        raise UsageError(f"{args.file} is a directory; name a file")
    facts: dict[str, Any] = {
        **dict.fromkeys(("size", "sha256", "format", "arch", "bits", "base", "entry")),
        "entry_offset": None,
        "other_archs": [],
        "sections": [],
        "engines": {name: engines.version(name) for name in engines.EXTRAS},
        "problem": None,
    }
    try:
        file = Target(path).file(None)
        facts.update(size=file.size, sha256=file.sha256)
        binary, *others = map(image, slices(file))
        facts["other_archs"] = [each.arch for each in others]
        facts.update(format=binary.format, arch=binary.arch, bits=binary.bits, base=binary.base)
        facts.update(entry=binary.entry or None, entry_offset=entry_offset(binary))
        facts["sections"] = [
            {"name": each.name, "address": each.address, "offset": each.offset, "size": each.size}
            for each in binary.sections
        ]
    except Undecided as error:
        facts["problem"] = str(error)
    if args.json:
        output.emit(facts)
    else:
        _show(facts)
    return EXIT_UNKNOWN if facts["problem"] else EXIT_PASSED


def _show(facts: dict[str, Any]) -> None:
    rows: list[list[output.Cell]] = []
    if facts["format"]:
        entry = "none" if facts["entry"] is None else f"va {facts['entry']:#x}"
        if facts["entry_offset"] is not None:
            entry += f", file offset {facts['entry_offset']:#x}"
        rows += [
            ["format", f"{facts['format']}, {facts['bits']} bit"],
            ["architecture", ", and also ".join([facts["arch"], *facts["other_archs"]])],
            ["image base", f"{facts['base']:#x}"],
            ["entry point", entry],
        ]
    if facts["sha256"]:
        rows += [["size", output.size(facts["size"])], ["sha256", facts["sha256"]]]
    for name, version in facts["engines"].items():
        rows.append([name, version or f"missing ({engines.install_command(name)})"])
    output.table(rows)
    if facts["sections"]:
        output.say()
        columns = ("address", "offset", "size")
        output.table(
            [
                [(title, "bold") for title in ("section", *columns)],
                *([each["name"], *(hex(each[c]) for c in columns)] for each in facts["sections"]),
            ]
        )
    if facts["problem"]:
        output.complain(facts["problem"])
