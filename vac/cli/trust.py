"""Show the commands in the root's vac.toml, and agree that vac may run them.

The consent holds for this root, and for as long as the file stays as it is now.

example:
  vac trust -C out
"""

import argparse

from ..contract_file import read
from ..hosts import trust
from . import EXIT_PASSED, UsageError, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> int:
    place = contract.place(args)
    file = place.found_file()
    if file is None:
        raise UsageError(f"there is no vac.toml in {place.real_root}")
    wishes = read(file, place.real_root)
    commands = wishes.options.get("must_pass", ())
    trust.remember(place, wishes)
    if args.json:
        output.emit({"file": str(file), "sha256": wishes.file_sha256, "commands": commands})
    elif commands:
        output.say(
            ("Trusted", "green"), f": until {file} changes, vac may run in {place.real_root}"
        )
        for command in commands:
            # In full: a long command must not hide anything in a part that is left out.
            print("  " + (command if command.isprintable() else ascii(command)))
    else:
        output.say(f"{file} has no command to run.")
    return EXIT_PASSED
