"""Delete all that the ledger keeps for this root: its logs, its trees and every earlier version.

The root itself is not touched. Afterwards nothing can be undone or restored.

example:
  vac forget -C out
"""

import argparse

from ..hosts import tasks
from . import EXIT_PASSED, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    """It has only the options that every command has."""


def run(args: argparse.Namespace) -> int:
    ws = tasks.idle(contract.place(args))
    with output.progress("Deleting"):
        freed = ws.forget()
    if args.json:
        output.emit({"root": str(ws.root), "bytes": freed})
    elif freed:
        output.say(("Forgot", "green"), f" {ws.root}: {output.size(freed)} deleted.")
    else:
        output.say(f"The ledger holds nothing about {ws.root}.")
    return EXIT_PASSED
