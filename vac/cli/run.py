"""Run any agent in the root, then judge the files that it owes.

This fails if the command does, or if a file is absent, empty, stale, gutted or damaged. It
also fails if any other file is lost, which `vac undo` mends. With nothing required, that is all
that it looks for. The command keeps the terminal, standard input and signals. With --json its
standard output goes to standard error, and the audit's state is all that is printed.

example:
  vac run --require report.md,summary.csv -- my-agent "write the weekly report"
  vac run -- my-agent "tidy up"
"""

from __future__ import annotations

import argparse
import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from ..errors import Problem, listing
from ..hosts import tasks
from ..state import Audit
from ..tool import wording
from ..tool.parts import interrupt
from ..workspace import Workspace
from . import UsageError, child, contract, output, report

STDERR = 2
BRIEF_VARIABLE = "VAC_BRIEF"
MAKE_AGAIN = "What it wrote may be cut off, and does not count."
UNFINISHED = Problem("invalid", "The file was still being written when the command ended.")
BROKE_OFF = Problem(
    "stale", "The try that wrote this file broke off.", "Write it again, whole, or remove it."
)
# A shell reports a command that was stopped on purpose, by one of these, as 128 and its number.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "vac run [--require FILES] [options] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.add_argument(
        "--tries",
        metavar="N",
        type=contract.whole_number,
        help=f"run the command up to N times; the file ${BRIEF_VARIABLE} says what is left",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_seconds,
        help="stop the command and its children after this long, and fail that try",
    )
    contract.configure(parser)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if (seconds := float(text)) > 0:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UsageError("name the command to run: vac run --require report.md -- my-agent")
    if args.tries == 0:
        raise UsageError("--tries must be 1 or more")
    # The command may delete the current folder, after which no relative path leads anywhere.
    args.root = args.root.absolute()
    if args.ledger is not True:
        args.ledger = args.ledger.absolute()
    orders = contract.orders(args, guards=True)
    if not (orders.has_a_contract or args.root.exists()):
        # A mistyped -C would find no vac.toml, and pass for having lost nothing.
        raise UsageError(f"there is no folder {args.root}")
    with output.progress("Keeping what is there"):
        ws = tasks.seal(orders, "run", output.complain)
    task, audit = ws._history.task, Audit()
    assert task
    with tempfile.TemporaryDirectory(prefix="vac-") as folder:
        variables = {
            tasks.ROOT_VARIABLE: str(ws.root),
            tasks.LEDGER_VARIABLE: str(task.tables.home),
            "PWD": str(ws.root),
        }
        for number in range(1, (args.tries or 1) + 1):
            if args.tries:
                variables[BRIEF_VARIABLE] = _write_brief(folder, ws, audit)
            audit, was_stopped = _try(args, ws, command, {**os.environ, **variables})
            if audit.complete or was_stopped or number == (args.tries or 1) or not ws.task_id:
                break
            output.complain(f"try {number} of {args.tries} failed: {report.conclusion(audit)}")
    with ws._turn():
        ws._end(audit)
    if not args.json:
        output.say()
    return report.tell(args, ws, task, audit)


def _write_brief(folder: str, ws: Workspace, last: Audit) -> str:
    from ..hosts.brief import brief  # It loads the claims.

    lines = [brief(ws), *wording.failed_commands(last)]
    lines += [f"The last try broke off: {last.failure}. {MAKE_AGAIN}"] if last.failure else []
    file = Path(folder, "brief.txt")
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(file)


def _try(
    args: argparse.Namespace, ws: Workspace, command: list[str], env: dict[str, str]
) -> tuple[Audit, bool]:
    """Run the command once, and return the audit and whether a person stopped the command."""
    root, task = str(ws.root), ws._task
    receipts = task.receipts.copy()

    def files() -> list[str]:
        return [f"{root}/{path}" for name in task.contract.names for path in task.paths_of(name)]

    try:
        stdout = STDERR if args.json else None
        ending = child.run(command, ws.root, env, stdout, files=files, timeout=args.timeout)
    except OSError as error:
        ws.audit(end=True, failure="the command could not be started")
        raise UsageError(f"cannot run {command[0]} in {root}: {error.strerror}") from error
    unfinished = [file.removeprefix(f"{root}/") for file in ending.unfinished]
    failure = _mishap(ending.status) or _left_unfinished(unfinished)
    if ending.timed_out:
        failure = f"the command timed out after {args.timeout:g} s"
    with output.progress("Auditing"):
        if failure and args.tries:  # It may have been cut off anywhere, and the next may not know.
            tasks.disown(ws, files(), BROKE_OFF)
            tasks.withhold_adoptions(ws, receipts, BROKE_OFF)  # by its hook, or by `vac audit`
        for path in unfinished:
            interrupt(ws, path, UNFINISHED)
        ws._adopt_all(unless=unfinished)
        audit = ws.audit(failure=failure)
    was_stopped = any(ending.status in (-number, 128 + number) for number in STOP_SIGNALS)
    return audit, was_stopped and not ending.timed_out


def _left_unfinished(paths: list[str]) -> str | None:
    if not paths:
        return None
    return f"the command did not wait for a process that was still writing {listing(paths)}"


def _mishap(status: int) -> str | None:
    if status >= 0:
        return f"the command exited with code {status}" if status else None
    if status == -signal.SIGINT:
        return "the command was interrupted (SIGINT)"
    names = {int(number): number.name for number in signal.Signals}
    return f"the command was killed by {names.get(-status, f'signal {-status}')}"
