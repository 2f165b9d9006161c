"""Print a brief for an agent that starts afresh: the contract, what is delivered and owed, and the
verified and refuted claims whose files are unchanged. All of it comes from the disk and the ledger.

    vac handoff -C out
"""

from __future__ import annotations

import argparse

from ..hosts import tasks
from ..hosts.brief import brief, facts
from . import EXIT_PASSED, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> int:
    ws = tasks.current(contract.place(args))
    if args.json:
        output.emit(facts(ws))
    else:
        for line in brief(ws).splitlines():
            output.quote(line)
    return EXIT_PASSED
