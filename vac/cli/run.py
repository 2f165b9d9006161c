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

from ..disk import globs
from ..errors import listing
from ..hosts import tasks
from ..state import Audit
from ..tool import wording
from ..workspace import Workspace
from . import UsageError, child, contract, hook_silence, output, report

STDERR = 2
BRIEF_VARIABLE = "VAC_BRIEF"
MAY_BE_CUT = "Read what it delivered, since prose that stops halfway passes every check."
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
        ws = tasks.seal(orders, supersede=True, tell=output.complain, run=True)
    task = str(ws.task_id)
    originals = report.kept(ws)
    if args.tries:
        audit = _try_repeatedly(args, ws, command)
    else:
        audit = _try(args, ws, command, {}, retry=False)
    if warning := hook_silence.warning(orders, task, command):
        output.complain(warning)
    if not args.json:
        output.say()
    return report.tell(args, ws, audit, originals)


def _try_repeatedly(args: argparse.Namespace, ws: Workspace, command: list[str]) -> Audit:
    from ..hosts.brief import brief  # It loads the claims.

    last = Audit()
    with tempfile.TemporaryDirectory(prefix="vac-") as folder:
        file = Path(folder, "brief.txt")
        for number in range(1, args.tries + 1):
            lines = [brief(ws), *wording.failed_commands(last), ""]
            if last.failure:
                lines.insert(-1, f"The last try broke off: {last.failure}. {MAY_BE_CUT}")
            file.write_text("\n".join(lines), encoding="utf-8")
            last = _try(args, ws, command, {BRIEF_VARIABLE: str(file)}, retry=number < args.tries)
            if ws.task_id is None:
                break
            output.complain(f"try {number} of {args.tries} failed: {report.conclusion(last)}")
    return last


def _try(
    args: argparse.Namespace,
    ws: Workspace,
    command: list[str],
    variables: dict[str, str],
    *,
    retry: bool,
) -> Audit:
    """Run the command once and judge the task. That ends it, unless another try is due."""
    for_hooks = tasks.run_variables(ws, contract.place(args))
    env = {**os.environ, **variables, **for_hooks, "PWD": str(ws.root)}
    try:
        ending = child.run(
            command,
            ws.root,
            env,
            STDERR if args.json else None,
            files=lambda: _required_files(ws),
            timeout=args.timeout,
        )
    except OSError as error:
        ws.abandon("the command could not be started")
        raise UsageError(f"cannot run {command[0]} in {ws.root}: {error.strerror}") from error
    unfinished = [Path(file).relative_to(ws.root).as_posix() for file in ending.unfinished]
    if ending.timed_out:
        was_stopped = False
        failure: str | None = f"the command timed out after {args.timeout:g} s"
    else:
        was_stopped = any(ending.status in (-number, 128 + number) for number in STOP_SIGNALS)
        failure = _mishap(ending.status) or _left_unfinished(unfinished)
    with output.progress("Auditing"):
        return ws.audit(
            adopt=True,
            end=True,
            retry=retry and not was_stopped,
            failure=failure,
            unfinished=unfinished,
        )


def _required_files(ws: Workspace) -> list[str]:
    """Return the full path of each required name, and of each file that a pattern matches now."""
    owed, paths = ws.contract, []
    for name in ws.contract_names:
        assert owed is not None
        if name in owed.patterns:
            paths += globs.find(str(ws.root), owed.globs_of(name))
        else:
            paths.append(owed.path_of(name))
    return [str(ws.root / path) for path in paths]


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
