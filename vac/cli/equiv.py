"""Run two versions of a function on the same inputs, and show one on which they differ.

Python: inputs are made from --inputs, the reference's doctests and type hints, and the constants in
both files. Results, exception types, changes to the arguments and termination are compared. Without
--function, that is done for each public function and method of the reference.

C: two whole programs get integers as their arguments, and the first integer printed is compared.

examples:
  vac equiv old.py new.py --function price --allow-exec
  vac equiv old.py new.py --inputs calls.json --allow-exec    # [[4999, "EU"], [0, "US"]]
  vac equiv old.c new.c --nargs 1 --allow-exec
"""

from __future__ import annotations

import argparse
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..claims import VERIFIED, Result, verify
from ..claims.claim import MAX_CLAIMS_BYTES
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, UsageError, output
from .verify import COLOURS, find, remember

MAX_EARLIER = 8
CALL = re.compile(r"[\w.]+\(.*\)")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REFERENCE", help="the version that is taken to be right")
    add("candidate", metavar="CANDIDATE", help="the version to check")
    add("--function", metavar="NAME", help="compare only this function, or Class.method")
    add("--inputs", metavar="FILE", help="calls to try first: a JSON list, or one call a line")
    add("--nargs", type=int, metavar="N", help="how many integers a C program takes (default 2)")
    add("--allow-exec", action="store_true", help="let both files run (or set VAC_ALLOW_EXEC=1)")


def run(args: argparse.Namespace) -> int:
    paths = {}
    for role in ("reference", "candidate"):
        paths[role] = os.path.realpath(find(args.root, getattr(args, role)))
        if not os.path.isfile(paths[role]):
            raise UsageError(f"the {role} {getattr(args, role)} is not a file")
    try:
        folder = Path(os.path.commonpath([os.path.dirname(path) for path in paths.values()]))
    except ValueError:
        raise UsageError("the two files must be on the same drive") from None
    claim = {"kind": "functions_equiv", **paths, "function": args.function, "nargs": args.nargs}
    if args.inputs is not None:
        claim["inputs"] = _read_inputs(find(args.root, args.inputs))
    with output.progress("comparing"):
        report = verify(claim, folder, allow_exec=args.allow_exec)
    (result,) = report["results"]
    if args.json:
        output.emit({**result, **report})
    else:
        _show(result)
    remember(args, report, folder)
    return EXIT_FAILED if report["refuted"] else EXIT_PASSED if report else EXIT_UNKNOWN


def _read_inputs(path: Path) -> list[object]:
    """A JSON list, or else one input a line: JSON, or a call such as `f({1, 2})`."""
    with path.open("rb") as stream:
        data = stream.read(MAX_CLAIMS_BYTES)
    try:
        text = data.decode(json.detect_encoding(data))
        with suppress(ValueError):
            if isinstance(whole := json.loads(text), list) and whole:
                return whole
        lines = filter(None, map(str.strip, text.split("\n")))
        inputs = [line if CALL.fullmatch(line) else json.loads(line) for line in lines]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a JSON list, nor one input a line: {error}") from None
    if inputs in ([], [[]]):
        raise UsageError(f"{path} holds no input")
    return inputs


def _show(result: Result) -> None:
    verdict, evidence = result["verdict"], result["evidence"]
    strength = f" ({result['strength']})" if verdict == VERIFIED else ""
    head = verdict + strength, COLOURS[verdict]
    if witness := evidence.get("witness"):
        output.say(head, f" {evidence['functions'][0]} differs")
        before = witness["before"]
        if len(before) > MAX_EARLIER:
            before = [f"{len(before)} other calls, which --json lists"]
        rows = [("after", call) for call in before]
        rows += [(key, witness[key]) for key in ("call", "reference", "candidate")]
        output.table([(f"  {label}", text) for label, text in rows])
    else:
        output.say(head, f" {result['detail']}")
        for doubt in evidence.get("doubts", [])[1:]:
            output.say(f"  also: {doubt}")
    if confinement := evidence.get("confinement"):
        output.say((f"confinement: {', '.join(confinement)}", "dim"))
