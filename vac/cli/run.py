"""Run any agent in the root, then judge the files that it owes.

This fails if the command does, or if a file is absent, empty, stale, gutted or damaged. The
command keeps the terminal, standard input and signals. With --json its standard output goes to
standard error, and the audit's state is all that is printed.

example:
  vac run --require report.md,summary.csv -- my-agent "write the weekly report"
"""

from __future__ import annotations

import argparse
import os
import signal

from . import UsageError, child, output, report, sealing

STDERR = 2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "vac run --require FILES [options] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    sealing.configure(parser)


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UsageError("name the command to run: vac run --require report.md -- my-agent")
    ws = sealing.seal(args, supersede=True)
    originals = report.kept(ws)
    env = {**os.environ, "PWD": str(ws.root), sealing.TASK_VARIABLE: str(ws.task_id)}
    try:
        status = child.run(command, ws.root, env, STDERR if args.json else None)
    except OSError as error:
        ws.end_task()
        raise UsageError(f"cannot run {command[0]} in {ws.root}: {error.strerror}") from error
    if mishap := _mishap(status):
        ws.note("command_failed", detail=mishap)
    if not args.json:
        output.say()
    return report.judge_and_tell(args, ws, originals, adopt=True, end=True, mishap=mishap)


def _mishap(status: int) -> str | None:
    if status >= 0:
        return f"the command exited with code {status}" if status else None
    if status == -signal.SIGINT:
        return "the command was interrupted (SIGINT)"
    names = {int(number): number.name for number in signal.Signals}
    return f"the command was killed by {names.get(-status, f'signal {-status}')}"
