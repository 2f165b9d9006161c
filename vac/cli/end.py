"""Audit the open task afresh, and close it whatever the result.

example:
  vac end --adopt
"""

import argparse

from . import audit, report

configure = audit.configure


def run(args: argparse.Namespace) -> int:
    return report.on_open_task(args, end=True)
