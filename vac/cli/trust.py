"""Show the commands in the root's vac.toml, and agree that vac may run them.

The consent holds for this root, and for as long as the file stays as it is now.

example:
  vac trust -C out
"""

import argparse
import hashlib

from ..hosts import tasks
from ..read.contracts import read
from . import EXIT_PASSED, UsageError, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> int:
    place = contract.place(args)
    file = place.found_file()
    if file is None:
        raise UsageError(f"there is no vac.toml in {place.real_root}")
    asked, data = read(file, place.real_root)
    commands, sha256 = asked.get("must_pass", ()), hashlib.sha256(data).hexdigest()
    ws = tasks.idle(place)
    with ws._turn():
        ws._history.tables.set("consent", sha256)
        ws._history.tables.commit()
    if args.json:
        output.emit({"file": str(file), "sha256": sha256, "commands": commands})
    elif commands:
        output.say(
            ("Trusted", "green"), f": until {file} changes, vac may run in {place.real_root}"
        )
        for command in commands:
            # In full: a long command must not hide anything in a part that is left out.
            output.quote("  " + (command if command.isprintable() else ascii(command)))
    else:
        output.say(f"{file} has no command to run.")
    return EXIT_PASSED
