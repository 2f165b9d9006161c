"""The settings that make an agent call the hook. They are printed, never installed."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..hosts.hook.protocol import CLAUDE_EVENTS, CODEX_EVENTS, GEMINI_EVENTS, Json, Moment
from ..hosts.hook.writes import TOOLS
from ..hosts.orders import LISTS, Orders
from ..options import EVERYTHING
from . import UsageError, output

# An agent goes on without a hook that is late, and at "done" the hook may run a test suite.
SECONDS, SECONDS_AT_DONE, SECONDS_AT_END = 600, 3600, 3


@dataclass(frozen=True)
class Agent:
    """What differs between the programs' settings.

    Attributes:
        file: Where a project's hooks go.
        other_tools: Patterns for the tools that may change any file.
        loading: What it takes for the hooks in `file` to load.
        second: One second, in the unit of its timeouts.
    """

    file: str
    events: Mapping[str, Moment]
    other_tools: tuple[str, ...]
    loading: str
    second: int = 1


AGENTS = {
    "claude": Agent(
        ".claude/settings.local.json",
        CLAUDE_EVENTS,
        ("Bash", "PowerShell", "mcp__.*"),
        "Claude Code loads hooks unless it is started with --bare.",
    ),
    "codex": Agent(
        ".codex/hooks.json",
        CODEX_EVENTS,
        ("Bash", "mcp__.*"),
        "Codex skips hooks, without a word, until you trust them. Start codex in the project, "
        "trust the folder, and trust the hooks under /hooks. Do that again if they change.",
    ),
    "gemini": Agent(
        ".gemini/settings.json",
        GEMINI_EVENTS,
        ("run_shell_command", "mcp_.*"),
        "Gemini CLI loads a project's hooks only if it is started in that very folder and you "
        "trust it (/permissions, or GEMINI_CLI_TRUST_WORKSPACE=true), and not with --skip-trust. "
        "The hooks of vac's extension always load.",
        second=1000,
    ),
}


def show(name: str, orders: Orders, *, root_is_given: bool) -> None:
    """Print the settings that make the agent `name` call the hook with `orders`."""
    if name not in AGENTS:
        raise UsageError(f"--print takes one of: {', '.join(AGENTS)}")
    output.emit(settings(name, _command(orders, names_root=root_is_given)))
    output.say(f"Merge this into {AGENTS[name].file}. {AGENTS[name].loading}", file=sys.stderr)


def settings(name: str, command: str) -> Json:
    """Return the settings that make the agent `name` run `command` at each event of the hook's."""
    agent, events = AGENTS[name], {}
    for event, moment in agent.events.items():
        seconds = {Moment.DONE: SECONDS_AT_DONE, Moment.END: SECONDS_AT_END}.get(moment, SECONDS)
        call = {"type": "command", "command": command, "timeout": seconds * agent.second}
        entry: Json = {"hooks": [call]}
        if moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
            entry = {"matcher": f"^({'|'.join([*TOOLS[name], *agent.other_tools])})$", **entry}
        events[event] = [entry]
    return {"hooks": events}


def program() -> list[str]:
    """Return the words that start this vac, whatever the folder and PATH."""
    # `python -m` puts the current folder first, where a project's json.py would replace Python's.
    scripts = sysconfig.get_path("scripts")
    if script := shutil.which(os.path.join(scripts, "vac.exe" if os.name == "nt" else "vac")):
        return [Path(script).as_posix()]
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [Path(sys.executable).as_posix(), *safe_path, "-m", "vac"]


def _command(orders: Orders, *, names_root: bool) -> str:
    # Every path is absolute: the agent may change folder, and have another PATH.
    options: list[tuple[str, object]] = []
    if names_root or orders.names_a_contract:
        options.append(("-C", orders.root))
    if orders.ledger is not True:
        options.append(("--ledger", orders.ledger))
    if orders.require:
        orders = replace(orders, allow=orders.allow or [EVERYTHING])
        options.append(("--require", ",".join(orders.require)))
    if orders.names_a_contract:
        orders.contract()  # Better to object now than in every conversation.
    for key in LISTS:
        options += [(f"--{key.replace('_', '-')}", value) for value in getattr(orders, key)]
    for key in "contract_file", "min_bytes", "min_lines", "claims", "keep_file", "keep_tree":
        if getattr(orders, key) != getattr(Orders, key):
            option = "contract" if key == "contract_file" else key.replace("_", "-")
            options.append((f"--{option}", getattr(orders, key)))
    words = [*program(), "hook"]
    for option, value in options:
        text = value.absolute().as_posix() if isinstance(value, Path) else str(value)
        words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    if orders.allow_exec:
        words.append("--allow-exec")
    return output.shell_line(words)
