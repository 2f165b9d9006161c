"""Delete all that the ledger keeps for this root: its tasks, its trees and every earlier version.

The root itself is not touched. Afterwards nothing can be undone or restored.

example:
  vac forget -C out
  vac forget --all
"""

import argparse
from contextlib import suppress

from ..errors import ContractViolation
from ..history import roots
from ..hosts import tasks
from . import EXIT_PASSED, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every root that has no open task")


def run(args: argparse.Namespace) -> int:
    with output.progress("Deleting"):
        if args.all:
            root, freed = None, roots.forget_all(args.ledger, output.complain)
        else:
            ws = tasks.idle(contract.place(args))
            root, freed = str(ws.root), ws.forget()
    if args.json:
        output.emit({"root": root, "bytes": freed})
    elif freed:
        output.say(
            ("Forgot", "green"),
            f" {root or 'every root with no open task'}: {output.size(freed)} deleted.",
        )
    else:
        output.say(f"There is nothing to delete{f' for {root}' if root else ''}.")
        with suppress(ContractViolation):
            above = root and tasks.nearest(contract.place(args)).root
            if above:
                output.say(f"Its files are kept with {above}. To delete all that, run this there.")
    return EXIT_PASSED
