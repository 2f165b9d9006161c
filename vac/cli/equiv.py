"""Run two versions of a function on the same inputs, and show one on which they differ.

Inputs are made from the reference's type hints and from the constants in both files. Results,
exception types, changes to the arguments and termination are compared. Without --function, that is
done for each public function and method of the reference.

example:
  vac equiv old.py new.py --function price --allow-exec
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from ..claims import VERIFIED, Result, verify
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, UsageError, output
from .verify import COLOURS, find, remember

MAX_EARLIER = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF.py", help="the version that is taken to be right")
    add("candidate", metavar="CAND.py", help="the version to check")
    add("--function", metavar="NAME", help="compare only this function, or Class.method")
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
    claim = {"kind": "functions_equiv", **paths, "function": args.function}
    with output.progress("comparing"):
        report = verify(claim, folder, allow_exec=args.allow_exec)
    (result,) = report["results"]
    if args.json:
        output.emit({**result, **report})
    else:
        _show(result)
    remember(args, report, folder)
    return EXIT_FAILED if report["refuted"] else EXIT_PASSED if report else EXIT_UNKNOWN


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
