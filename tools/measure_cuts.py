"""Cuts real files, and counts how many of the cuts `vac.formats` stops.

    pip install tree-sitter tree-sitter-{c,c-sharp,cpp,css,go,java,javascript,rust,typescript}
    python tools/measure_cuts.py [-v] REPO...

Every file at each repository's HEAD is checked uncut, and `-v` lists those that are flagged. A
sample of each format is then cut at a random byte or character, and text also at a random line end.
Source code is also shown to a real parser: `ast` for Python, and tree-sitter for the rest.
"""

from __future__ import annotations

import argparse
import ast
import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from random import Random

from real_edits import Repository

from vac import formats
from vac.read.kinds import kind_of

MIN_LINES = 10
MAX_CUT_BYTES = 2**18
GRAMMARS = {
    "javascript": "javascript",
    "typescript": "typescript",
    "go": "go",
    "rust": "rust",
    "java": "java",
    "css": "css",
    "c": "c",
    "c++": "cpp",
    "c#": "c_sharp",
}


@dataclass(frozen=True)
class File:
    path: str
    data: bytes

    def flaw(self) -> formats.Flaw | None:
        return formats.check(self.path, io.BytesIO(self.data))


def files_at_head(path: Path) -> Iterator[File]:
    with Repository(path) as repository:
        for name, data in repository.files():
            yield File(f"{path}/{name}", data)


def parser_objects(language: str, file: File) -> bool:
    if language == "python":
        try:
            ast.parse(file.data)
        except SyntaxError:
            return True
        return False
    tree_sitter = import_module("tree_sitter")
    function = "language"
    if language == "typescript":
        function = "language_tsx" if file.path.endswith("x") else "language_typescript"
    grammar = getattr(import_module(f"tree_sitter_{GRAMMARS[language]}"), function)()
    parser = tree_sitter.Parser(tree_sitter.Language(grammar))
    return bool(parser.parse(file.data).root_node.has_error)


def cut_anywhere(file: File, random: Random) -> File:
    if is_binary(file):
        return File(file.path, file.data[: random.randrange(1, len(file.data))])
    text = file.data.decode(errors="replace").rstrip()
    return File(file.path, text[: random.randrange(1, len(text))].encode())


def cut_at_a_line_end(file: File, random: Random) -> File:
    lines = file.data.rstrip().splitlines(keepends=True)
    return File(file.path, b"".join(lines[: random.randrange(1, len(lines))]))


def is_binary(file: File) -> bool:
    return kind_of(file.path).family == "binary"


def can_be_cut(file: File) -> bool:
    if is_binary(file):
        return True
    return len(file.data) <= MAX_CUT_BYTES and file.data.strip().count(b"\n") >= MIN_LINES


def share(verdicts: list[bool]) -> str:
    return f"{sum(verdicts) / len(verdicts):.1%}" if verdicts else ""


def measure(name: str, files: list[File], sample: int, *, verbose: bool) -> list[object]:
    whole = []
    for file in files:
        flaw = file.flaw()
        if flaw is None:
            whole.append(file)
        elif verbose:
            print(f"{file.path}: {flaw.cause} [{flaw.quote}]")
    random = Random(name)
    random.shuffle(whole)
    has_parser = name == "python" or name in GRAMMARS
    chosen: list[File] = []
    for file in filter(can_be_cut, whole):
        # A parser that objects to the uncut file would seem to see every cut.
        if len(chosen) < sample and not (has_parser and parser_objects(name, file)):
            chosen.append(file)
    cells: list[object] = [name, len(files), len(files) - len(whole), len(chosen)]
    for cut in cut_anywhere, cut_at_a_line_end:
        cuts = [cut(file, random) for file in chosen if cut is cut_anywhere or not is_binary(file)]
        cells.append(share([file.flaw() is not None for file in cuts]))
        cells.append(share([parser_objects(name, file) for file in cuts if has_parser]))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--sample", type=int, default=500, help="files to cut of each format")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    by_format: defaultdict[str, dict[bytes, File]] = defaultdict(dict)
    for repository in options.repositories:
        for file in files_at_head(repository):
            # An empty file is refused by a rule of its own.
            if file.data.strip() and (name := formats.name_of(file.path)):
                by_format[name].setdefault(file.data, file)
    table = [
        measure(name, list(files.values()), options.sample, verbose=options.verbose)
        for name, files in sorted(by_format.items())
    ]
    print("| Format | Files | Flagged uncut | Cut | Anywhere | Parser | At a line end | Parser |")
    for cells in table:
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
