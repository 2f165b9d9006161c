"""Judge the open task from the disk. Without --adopt, this changes nothing.

example:
  vac audit --adopt
  vac audit -C out --json
"""

import argparse

from . import report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--adopt",
        action="store_true",
        help="first put required files that were made without the gate through its checks",
    )


def run(args: argparse.Namespace) -> int:
    return report.on_open_task(args, end=False)
