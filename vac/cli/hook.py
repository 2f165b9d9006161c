"""The hook of Claude Code, Codex and Gemini CLI. It reads one event from standard input.

It keeps the tree at each prompt, for `vac diff` and `vac undo`, and stops damaged writes. At "done"
it sends the agent back once for what was lost, and up to three times for what a contract asks. The
contract is that of these options, of the project's vac.toml, or of `vac run` or `vac seal`. Without
-C, the root is the project that the agent works in.

example:
  vac hook --print claude --require report.md     # prints the settings to paste
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from ..hosts import hook
from ..hosts.hook import project
from ..hosts.hook.protocol import END, HookEvent
from . import EXIT_PASSED, EXIT_USAGE, UsageError, contract, output

MAX_EVENT = 64 * 2**20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--print",
        metavar="AGENT",
        type=lambda name: name.lower().replace(" ", "-").partition("-")[0],
        help="print the settings for claude, codex or gemini; no file is changed",
    )
    parser.set_defaults(root=None)
    contract.configure(parser)


def run(args: argparse.Namespace) -> int:
    root_is_given, args.root = args.root is not None, args.root or Path()
    if args.print is not None:
        from . import hook_settings

        orders = contract.orders(args, guards=True)
        hook_settings.show(args.print, orders, root_is_given=root_is_given)
        return EXIT_PASSED
    try:
        event = HookEvent(_read_event())
        place = project.place(contract.place(args), event, root_is_given=root_is_given)
        args.root, args.ledger = place.root, place.ledger
        answer = hook.answer(contract.orders(args, guards=True), event)
    except (Exception, KeyboardInterrupt) as error:
        # Exit code 1 is the only one that all three agents show to the person as a fault. Gemini
        # CLI takes 3 for a block, and a block that is not counted would never end.
        why = str(error) or repr(error)
        raise UsageError(f"the hook failed and checked nothing: {why}") from error
    if event.moment == END and answer.notices:
        output.complain(answer.message)  # By now, only what a failing hook prints is shown.
        return EXIT_USAGE
    if data := answer.as_data(event):
        output.emit(data)
    return EXIT_PASSED


def _read_event() -> object:
    if sys.stdin.isatty():
        raise UsageError("it expects an agent's event on standard input. See `vac hook --help`.")
    data = sys.stdin.buffer.read(MAX_EVENT + 1)
    if len(data) > MAX_EVENT:
        raise UsageError(f"the event is larger than {output.size(MAX_EVENT)}")
    try:
        return json.loads(data)
    except ValueError as error:
        raise UsageError(f"standard input is not JSON ({error})") from error
