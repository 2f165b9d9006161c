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

from ..claims import INCONCLUSIVE, REFUTED, VERIFIED, verify
from . import EXIT_FAILED, EXIT_PASSED, EXIT_UNKNOWN, UsageError, output

MAX_EARLIER = 8
ENDINGS = {
    VERIFIED: ("green", EXIT_PASSED),
    REFUTED: ("red", EXIT_FAILED),
    INCONCLUSIVE: ("yellow", EXIT_UNKNOWN),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF.py", help="the version that is taken to be right")
    add("candidate", metavar="CAND.py", help="the version to check")
    add("--function", metavar="NAME", help="compare only this function, or Class.method")
    add("--allow-exec", action="store_true", help="let both files run (or set VAC_ALLOW_EXEC=1)")


def run(args: argparse.Namespace) -> int:
    paths = {}
    for role in ("reference", "candidate"):
        given = getattr(args, role)
        paths[role] = os.path.realpath(args.root / given)
        if not os.path.isfile(paths[role]):
            raise UsageError(f"the {role} {given} is not a file")
    try:
        folder = os.path.commonpath([os.path.dirname(path) for path in paths.values()])
    except ValueError:
        raise UsageError("the two files must be on the same drive") from None
    claim = {"kind": "functions_equiv", **paths, "function": args.function}
    with output.progress("comparing"):
        report = verify(claim, folder, allow_exec=args.allow_exec)
    (result,) = report["results"]
    colour, code = ENDINGS[result.verdict]
    if args.json:
        output.emit({**result, **report})
        return code
    strength = f" ({result.strength})" if result.verdict == VERIFIED else ""
    if witness := result.evidence.get("witness"):
        output.say((result.verdict, colour), f" {result.evidence['functions'][0]} differs")
        before = witness["before"]
        if len(before) > MAX_EARLIER:
            before = [f"{len(before)} other calls, which --json lists"]
        rows = [("after", call) for call in before]
        rows += [(key, witness[key]) for key in ("call", "reference", "candidate")]
        output.table([(f"  {label}", text) for label, text in rows])
    else:
        output.say((result.verdict + strength, colour), f" {result.detail}")
        for doubt in result.evidence.get("doubts", [])[1:]:
            output.say(f"  also: {doubt}")
    if confinement := result.evidence.get("confinement"):
        output.say((f"confinement: {', '.join(confinement)}", "dim"))
    return code
