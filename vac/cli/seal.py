"""Open a task: name the files that are owed, and note what is there now.

The task stays open until `vac end`. The whole tree is kept, for `vac diff` and `vac undo`.

example:
  vac seal --require report.md,summary.csv --min-lines 5
  my-agent "write the weekly report"
  vac audit --adopt
  vac end
"""

import argparse

from ..hosts import tasks
from ..hosts.commands import command_line
from . import EXIT_PASSED, UsageError, contract, output

configure = contract.configure


def run(args: argparse.Namespace) -> int:
    orders = contract.orders(args)
    if not orders.has_a_contract:
        raise UsageError("name the files to deliver, with --require, VAC_DELIVERY or a vac.toml")
    with output.progress("Keeping what is there"):
        ws = tasks.seal(orders, "seal", output.complain)
    if args.json:
        output.emit({"task": ws.task_id, "root": str(ws.root), "required": ws.contract_names})
    else:
        output.say(
            ("Sealed", "green"), f": {', '.join(ws.contract_names) or 'no file'} owed in {ws.root}."
        )
        end = command_line(["end", "--adopt"], args.root, args.ledger)
        output.say(f"When the agent is done: {end}")
    return EXIT_PASSED
