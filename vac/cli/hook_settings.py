"""The settings that make an agent call the hook. They are printed, never installed."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

from ..hosts.hook.writes import TOOLS
from ..hosts.orders import LISTS, Orders
from ..options import EVERYTHING
from . import UsageError, output

TIMEOUT_SECONDS = 600  # an agent goes on without a hook that is late, and large files take time

# agent: (its settings file, its event before a write, its event at "done", a second in its units)
AGENTS = {
    "claude": (".claude/settings.local.json", "PreToolUse", "Stop", 1),
    "codex": (".codex/hooks.json", "PreToolUse", "Stop", 1),
    "gemini": (".gemini/settings.json", "BeforeTool", "AfterAgent", 1000),
}


def show(agent: str, orders: Orders) -> None:
    """Print the settings that make `agent` call the hook with `orders`."""
    if agent not in AGENTS:
        raise UsageError(f"--print takes one of: {', '.join(AGENTS)}")
    file, before_write, done, second = AGENTS[agent]
    call = {"type": "command", "command": _command(orders)}
    hooks = [{**call, "timeout": TIMEOUT_SECONDS * second}]
    matcher = f"^({'|'.join(TOOLS[agent])})$"
    events: dict[str, object] = {
        "SessionStart": [{"hooks": hooks}],
        before_write: [{"matcher": matcher, "hooks": hooks}],
        done: [{"hooks": hooks}],
    }
    if orders.has_a_contract:
        events["SessionEnd"] = [{"hooks": [call]}]
    output.emit({"hooks": events})
    output.say(f"Merge this into {file}.", file=sys.stderr)
    if not orders.has_a_contract:
        advice = "It guards a task from `vac run` or `vac seal --require FILES --allow '**'`."
        output.say(advice, file=sys.stderr)


def _command(orders: Orders) -> str:
    # Every path is absolute: the agent may change folder, and have another PATH.
    options: list[tuple[str, object]] = [("-C", orders.root)]
    if orders.ledger is not True:
        options.append(("--ledger", orders.ledger))
    if orders.require:
        orders = replace(orders, allow=orders.allow or [EVERYTHING])
        options.append(("--require", ",".join(orders.require)))
    if orders.names_a_contract:
        orders.contract()  # Better to object now than in every conversation.
    for key in LISTS:
        options += [(f"--{key.replace('_', '-')}", value) for value in getattr(orders, key)]
    rest = {
        "--contract": orders.contract_file,
        "--min-bytes": orders.min_bytes,
        "--min-lines": orders.min_lines,
        "--claims": orders.claims,
    }
    options += [(option, value) for option, value in rest.items() if value]
    words = [*_program(), "hook"]
    for option, value in options:
        text = value.absolute().as_posix() if isinstance(value, Path) else str(value)
        words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    if orders.allow_exec:
        words.append("--allow-exec")
    return output.shell_line(words)


def _program() -> list[str]:
    # `python -m` puts the current folder first, where a project's json.py would replace Python's.
    scripts = sysconfig.get_path("scripts")
    if script := shutil.which(os.path.join(scripts, "vac.exe" if os.name == "nt" else "vac")):
        return [Path(script).as_posix()]
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [Path(sys.executable).as_posix(), *safe_path, "-m", "vac"]
