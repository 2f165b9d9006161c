"""Open a task: name the files that are owed, and note what is there now.

The task stays open until `vac end`. Required files that exist are copied, for `vac restore`.

example:
  vac seal --require report.md,summary.csv --min-lines 5
  my-agent "write the weekly report"
  vac audit --adopt
  vac end
"""

import argparse

from . import EXIT_PASSED, output, report, sealing

configure = sealing.configure


def run(args: argparse.Namespace) -> int:
    ws = sealing.seal(args, detach=True)
    if args.json:
        output.emit({"task": ws.task_id, "root": str(ws.root), "required": ws.contract_names})
    else:
        output.say(("Sealed", "green"), f": {', '.join(ws.contract_names)} owed in {ws.root}.")
        output.say(f"When the agent is done: {report.command(args, 'end', '--adopt')}")
    return EXIT_PASSED
