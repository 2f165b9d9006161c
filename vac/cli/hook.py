"""The hook of Claude Code, Codex and Gemini CLI. It reads one event from standard input.

At a conversation's start it hands over the contract. Before a write it runs the gates. At "done"
it audits, and sends the agent back for what is owed, three times at most. With --require it seals
a task for each conversation; without, it joins the open one.

example:
  vac hook --print claude --require report.md     # prints the settings to paste
"""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
from pathlib import Path

from ..hosts import hook
from . import EXIT_FAILED, EXIT_PASSED, UsageError, contract, output

BLOCK = EXIT_FAILED  # To all three agents this means: stop, and show standard error to the model.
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
    if args.print is not None:
        from . import hook_settings

        args.root = args.root or Path()
        hook_settings.show(args.print, contract.orders(args))
        return EXIT_PASSED
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # An agent reads it.
    try:
        args.root = args.root or _project()
        answer = hook.answer(contract.orders(args), _read_event())
    except (Exception, KeyboardInterrupt) as error:
        # Exit code 1 is the only one that all three agents show to the person as a fault. Gemini
        # CLI takes 3 for a block, and a block that is not counted would never end.
        why = str(error) or repr(error)
        raise UsageError(f"the hook failed and checked nothing: {why}") from error
    if answer.data:
        output.emit(answer.data)
    for line in answer.objection:
        output.say(line, file=sys.stderr)
    return BLOCK if answer.objection else EXIT_PASSED


def _project() -> Path:
    # Claude Code starts a hook wherever the agent's last `cd` led.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    inside = project and Path.cwd().is_relative_to(os.path.realpath(project))
    return Path(project) if project and inside else Path()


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
