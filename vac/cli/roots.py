"""List each root that has a ledger, with the ledger's size and its last use.

example:
  vac roots
"""

import argparse

from ..history.roots import roots
from . import EXIT_PASSED, output


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> int:
    found = roots(args.ledger)
    if args.json:
        output.emit(found)
    elif found:
        output.table(
            [
                [
                    (each["used"], "dim"),
                    output.size(each["bytes"]),
                    each["root"] or f"unreadable: {each['path']}",
                ]
                for each in found
            ]
        )
    else:
        output.say("Nothing is kept for any root.")
    return EXIT_PASSED
