"""The settings that make an agent call the hook. They are printed, never installed."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import sysconfig
from pathlib import Path

from .. import UsageError, output, sealing
from .writes import TOOLS

TIMEOUT_SECONDS = 600  # an agent goes on without a hook that is late, and large files take time

# agent: (its settings file, its event before a write, its event at "done", a second in its units)
AGENTS = {
    "claude": (".claude/settings.local.json", "PreToolUse", "Stop", 1),
    "codex": (".codex/hooks.json", "PreToolUse", "Stop", 1),
    "gemini": (".gemini/settings.json", "BeforeTool", "AfterAgent", 1000),
}


def show(args: argparse.Namespace) -> None:
    if args.print not in AGENTS:
        raise UsageError(f"--print takes one of: {', '.join(AGENTS)}")
    file, before_write, done, second = AGENTS[args.print]
    call = {"type": "command", "command": _command(args)}
    hooks = [{**call, "timeout": TIMEOUT_SECONDS * second}]
    matcher = f"^({'|'.join(TOOLS[args.print])})$"
    events: dict[str, object] = {
        "SessionStart": [{"hooks": hooks}],
        before_write: [{"matcher": matcher, "hooks": hooks}],
        done: [{"hooks": hooks}],
    }
    if args.require:
        events["SessionEnd"] = [{"hooks": [call]}]
    output.emit({"hooks": events})
    output.say(f"Merge this into {file}.", file=sys.stderr)
    if not args.require:
        advice = "It guards a task from `vac run` or `vac seal --require FILES --allow '**'`."
        output.say(advice, file=sys.stderr)


def _command(args: argparse.Namespace) -> str:
    # Every path is absolute: the agent may change folder, and have another PATH.
    options: list[tuple[str, object]] = [("-C", args.root)]
    if args.ledger is not True:
        options.append(("--ledger", args.ledger))
    if args.require:
        args.allow = args.allow or [sealing.EVERYTHING]
        sealing.contract(args)  # better to object now than in every conversation
        options += [("--require", ",".join(args.require))]
        options += [("--allow", pattern) for pattern in args.allow]
        options += [("--allow-shrink", pattern) for pattern in args.allow_shrink]
        rest = {"--min-bytes": args.min_bytes, "--min-lines": args.min_lines}
        options += [pair for pair in {**rest, "--claims": args.claims}.items() if pair[1]]
    words = [*_program(), "hook"]
    for option, value in options:
        text = value.absolute().as_posix() if isinstance(value, Path) else str(value)
        words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    if args.require and args.allow_exec:
        words.append("--allow-exec")
    return output.shell_line(words)


def _program() -> list[str]:
    # `python -m` puts the current folder first, where a project's json.py would replace Python's.
    scripts = sysconfig.get_path("scripts")
    if script := shutil.which(os.path.join(scripts, "vac.exe" if os.name == "nt" else "vac")):
        return [Path(script).as_posix()]
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [Path(sys.executable).as_posix(), *safe_path, "-m", "vac"]
