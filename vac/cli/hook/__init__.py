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
from contextlib import suppress
from pathlib import Path

from ...errors import WriteRefused, shown
from ...gates import NAME_ROOM, listing
from ...tool import SEND_BACKS
from ...workspace import MAX_BYTES, Workspace
from .. import EXIT_FAILED, EXIT_PASSED, UsageError, output, sealing
from .conversation import GAVE_UP, PASSED, SENT_BACK, Conversation, TaskLost
from .writes import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...task import Event

BLOCK = EXIT_FAILED  # to all three agents: stop, and show standard error to the model
MAX_EVENT = 64 * 2**20
MAX_FINDINGS = 10
LOST = "You cannot mend this. Change no more files, and tell the user to start a new conversation."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--print",
        metavar="AGENT",
        type=lambda name: name.lower().replace(" ", "-").partition("-")[0],
        help="print the settings for claude, codex or gemini; no file is changed",
    )
    parser.set_defaults(root=None)
    sealing.configure(parser)


def run(args: argparse.Namespace) -> int:
    sealing.required(args)
    if args.print is not None:
        from . import settings

        args.root = args.root or Path()
        settings.show(args)
        return EXIT_PASSED
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # an agent reads it
    try:
        args.root = args.root or _project()
        event = _read_event()
        handler = HANDLERS.get(event["hook_event_name"], _other)
        return handler(args, event, Conversation(args, event.get("session_id")))
    except (Exception, KeyboardInterrupt) as error:
        # Exit code 1 is the only one that all three agents show to the person as a fault. Gemini
        # CLI takes 3 for a block, and a block that is not counted would never end.
        raise UsageError(
            f"the hook failed and checked nothing: {str(error) or repr(error)}"
        ) from error


def _project() -> Path:
    # Claude Code starts a hook wherever the agent's last `cd` led.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    inside = project and Path.cwd().is_relative_to(os.path.realpath(project))
    return Path(project) if project and inside else Path()


def _read_event() -> Event:
    if sys.stdin.isatty():
        raise UsageError("it expects an agent's event on standard input. See `vac hook --help`.")
    data = sys.stdin.buffer.read(MAX_EVENT + 1)
    if len(data) > MAX_EVENT:
        raise UsageError(f"the event is larger than {output.size(MAX_EVENT)}")
    try:
        event = json.loads(data)
    except ValueError as error:
        raise UsageError(f"standard input is not JSON ({error})") from error
    if not (isinstance(event, dict) and isinstance(event.get("hook_event_name"), str)):
        raise UsageError("the event has no hook_event_name")
    return event


def _start(args: argparse.Namespace, event: Event, conversation: Conversation) -> int:
    from ..handoff import brief

    # Compaction is the one start that no person asked for.
    starting = event.get("source") != "compact"
    if starting:
        conversation.enter(resumed=event.get("source") == "resume")
    try:
        ws = conversation.task(starting=starting)
    except TaskLost as lost:
        raise UsageError(f"{lost}. Run `vac end`, and start a new conversation.") from lost
    if ws:
        context = {"hookEventName": "SessionStart", "additionalContext": brief(ws)}
        output.emit({"hookSpecificOutput": context})
    return EXIT_PASSED


def _end(args: argparse.Namespace, event: Event, conversation: Conversation) -> int:
    conversation.leave()
    return EXIT_PASSED


def _other(args: argparse.Namespace, event: Event, conversation: Conversation) -> int:
    """Nothing to judge. But what a shell writes before the seal would be stale, so seal now."""
    if args.require:
        with suppress(TaskLost):
            conversation.task(shared=True)
    return EXIT_PASSED


def _before_write(args: argparse.Namespace, event: Event, conversation: Conversation) -> int:
    name, arguments = event.get("tool_name"), event.get("tool_input")
    if not isinstance(name, str):
        raise UsageError("the event has no tool_name")
    tool = next((tools[name] for tools in TOOLS.values() if name in tools), None)
    if tool is None:
        return _other(args, event, conversation)
    if not isinstance(arguments, dict):
        raise UsageError("the event has no tool_input")
    root, cwd = Workspace.idle(args.root), os.path.abspath(event.get("cwd") or os.curdir)
    try:
        writes = [
            (os.path.join(cwd, path), text)
            for path, text in tool(arguments, lambda path: _text(root, os.path.join(cwd, path)))
        ]
        writes = [(path, text) for path, text in writes if _is_inside(root, path)]
        if not writes:
            return _other(args, event, conversation)
        if ws := conversation.task(shared=True):
            for path, text in writes:
                ws.preview(path, text)
    except WriteRefused as refusal:
        return _block(f"vac stopped this write, and nothing was changed. {refusal}")
    except TaskLost as lost:
        return _block(f"vac stopped this write: {lost}. {LOST}")
    return EXIT_PASSED


def _is_inside(root: Workspace, path: str) -> bool:
    try:
        root.resolve(path)
    except WriteRefused as refusal:
        return refusal.reason != "escape"
    return True


def _text(root: Workspace, path: str) -> str | None:
    try:
        with open(root.resolve(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
        return data.decode() if len(data) <= MAX_BYTES else None
    except FileNotFoundError:
        return ""
    except (WriteRefused, OSError, UnicodeDecodeError):
        return None


def _done(args: argparse.Namespace, event: Event, conversation: Conversation) -> int:
    try:
        ws = conversation.task()
    except TaskLost as lost:
        ws, findings, advice = sealing.idle(args), [f"{str(lost).capitalize()}."], LOST
    else:
        if ws is None:
            return _tell_person("no task is open here, so nothing was checked.")
        findings, advice = _findings(ws), "Put this right, then finish."
    times, summary = conversation.times_sent_back(ws), " ".join(findings)
    if not findings:
        if times:
            conversation.note(ws, PASSED)
        return EXIT_PASSED
    # Noted first, or a failing ledger would block for ever. No finding: it may quote the content.
    conversation.note(ws, SENT_BACK if times < SEND_BACKS else GAVE_UP, _owed(ws))
    if times < SEND_BACKS:
        return _block("vac: the task is not complete.", *(f"- {f}" for f in findings), advice)
    step = "`vac log` lists the versions that `vac restore` can put back."
    return _tell_person(f"FAILED after {SEND_BACKS} send-backs. {summary} {step}")


def _findings(ws: Workspace) -> list[str]:
    """What keeps the audit from passing."""
    from .. import judging

    state = judging.judge(ws, adopt=True)
    found = [f"{shown(name, NAME_ROOM)}: {problem}" for name, problem in state["problems"].items()]
    found += [f"{r['verdict']} claim: {r['detail']}" for r in judging.doubted_claims(state)]
    if len(found) > MAX_FINDINGS:
        found[MAX_FINDINGS:] = [f"And {len(found) - MAX_FINDINGS} more."]
    return found if found or state else ["There is no claim to verify."]


def _owed(ws: Workspace) -> str:
    if ws.contract is None:
        return "failed: the conversation's task was lost"
    return f"failed: {listing(ws.contract, ws.owed) or 'the claims'}"


def _block(*lines: str) -> int:
    for line in lines:
        output.say(line, file=sys.stderr)
    return BLOCK


def _tell_person(message: str) -> int:
    output.emit({"systemMessage": f"vac: {shown(message, output.MAX_LINE)}"})
    return EXIT_PASSED


HANDLERS = {
    "SessionStart": _start,
    "PreToolUse": _before_write,
    "BeforeTool": _before_write,
    "Stop": _done,
    "AfterAgent": _done,
    "SessionEnd": _end,
}
