"""Scores `functions_equiv` on real bugs, from clones that you make yourself.

    python tools/equiv_real.py quixbugs CLONE [--no-inputs]
    python tools/equiv_real.py more-itertools CLONE [--swap]

The repositories are jkoppel/QuixBugs and more-itertools/more-itertools on GitHub.
The mended code is the reference and the faulty code the candidate, or the reverse with --swap.
--busy N keeps N other processes spinning meanwhile. Exits with 1 if a bug is verified.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import pickle
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from vac.claims import VERIFIED, verify

# Commits that mend what a function returns or raises. Model-labelled, from their diffs.
FIXES = {
    "d992be0": "running_min",
    "958990e": "sliced",
    "f51a53b": "interleave_evenly",
    "d71c4ad": "locate",
    "be5793a": "gray_product",
    "06f3181": "nth_combination_with_replacement",
    "def2d82": "nth_permutation",
    "adeda34": "exactly_n",
    "cf186b5": "product_index",
    "cca3294": "last",
    "449dee2": "derangements",
    "53cbb6b": "distinct_permutations",
    "87b3f17": "distinct_permutations",
    "ab72fc8": "unique_in_window",
    "2d43036": "partial_product",
    "cd0a3a8": "iterate",
    "9245cd0": "split_after",
    "49a4b3c": "chunked_even",
    "fb89af0": "repeat_each",
    "2e81a56": "split_before",
}

Case = tuple[str, dict[str, Any]]  # a name, and the fields of its claim


def quixbugs(clone: Path, folder: Path, *, with_inputs: bool) -> Iterator[Case]:
    for side, source in (("good", "correct_python_programs"), ("bad", "python_programs")):
        shutil.copytree(clone / source, folder / side)
    for test in sorted(clone.glob("python_testcases/test_*.py")):
        name = test.stem.removeprefix("test_")
        fields = {"reference": f"good/{name}.py", "candidate": f"bad/{name}.py", "function": name}
        yield name, {**fields, "inputs": _test_inputs(clone, test, name) if with_inputs else None}


def _test_inputs(clone: Path, test: Path, name: str) -> list[Any]:
    table = clone / "json_testcases" / f"{name}.json"
    if table.exists():
        return [json.loads(line)[0] for line in table.read_text(encoding="utf-8").splitlines()]
    # The tests of graphs build their arguments in code, so they are run and their calls recorded.
    calls = []
    function = runpy.run_path(str(clone / "correct_python_programs" / f"{name}.py"))[name]

    def record(*args: object) -> Any:
        calls.append(f"{name}(*__import__('pickle').loads({pickle.dumps(args)!r}))")
        return function(*args)

    sys.path.append(str(test.parent))
    stand_ins: dict[str, Any] = {
        "pytest": SimpleNamespace(use_correct=True),
        f"correct_python_programs.{name}": SimpleNamespace(**{name: record}),
    }
    sys.modules.update(stand_ins)
    for key, each in runpy.run_path(str(test)).items():
        if key.startswith("test"):
            each()
    return calls


def more_itertools(clone: Path, folder: Path) -> Iterator[Case]:
    def git(*args: str) -> bytes:
        return subprocess.check_output(["git", "-C", clone, *args], stderr=subprocess.DEVNULL)

    for commit, name in FIXES.items():
        for side, revision in (("good", commit), ("bad", f"{commit}^")):
            package = folder / commit / side / "more_itertools"
            package.mkdir(parents=True)
            (package / "__init__.py").touch()
            for file in ("more.py", "recipes.py"):
                source = git("show", f"{revision}:more_itertools/{file}")
                (package / file).write_bytes(source)
                if f"\ndef {name}(".encode() in source:
                    home = f"more_itertools/{file}"
        fields = {"reference": f"{commit}/good/{home}", "candidate": f"{commit}/bad/{home}"}
        yield f"{commit} {name}", {**fields, "function": name}


def _spin() -> None:
    while True:
        pass


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", choices=("quixbugs", "more-itertools"))
    parser.add_argument("clone", type=Path)
    parser.add_argument("--no-inputs", action="store_true", help="leave QuixBugs' tests out")
    parser.add_argument("--swap", action="store_true", help="take the faulty code as reference")
    parser.add_argument("--only", default="", help="only cases with this in their name")
    parser.add_argument("--busy", type=int, default=0, metavar="N")
    args = parser.parse_args()
    for _ in range(args.busy):
        multiprocessing.Process(target=_spin, daemon=True).start()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        if args.corpus == "quixbugs":
            cases = quixbugs(args.clone, Path(scratch), with_inputs=not args.no_inputs)
        else:
            cases = more_itertools(args.clone, Path(scratch))
        for name, fields in cases:
            if args.only not in name:
                continue
            if args.swap:
                fields.update(reference=fields["candidate"], candidate=fields["reference"])
            claim = {"kind": "functions_equiv", **{k: v for k, v in fields.items() if v}}
            (result,) = verify(claim, scratch, allow_exec=True).results
            counts[result.verdict] += 1
            detail = result.detail.split(".py: ")[-1][:200]
            print(f"{result.verdict:12} {name}: {detail}", flush=True)
    print(", ".join(f"{count} {verdict.lower()}" for verdict, count in counts.most_common()))
    return 1 if counts[VERIFIED] else 0


if __name__ == "__main__":
    sys.exit(main())
