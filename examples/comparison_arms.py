"""One episode in any arm. A live model and a recording go through the same loops."""

import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from comparison_judge import Ruling, judge, says_done
from comparison_tasks import EXPECTED, SYSTEM, TASKS, Task

from adapters import openai_function
from vac import Expect, Workspace, WriteTool
from vac.tool.chat import for_history, read_reply
from vac.tool.loop import is_cut_off

Json = dict[str, Any]
# Given a request's `messages` and `tools`, the next turn: `message`, `finish_reason` and `tokens`.
Model = Callable[[Json], Json | None]

PLAIN_ARGUMENTS = {
    "path": {"type": "string", "description": "Where to write, relative to the workspace."},
    "append": {"type": "boolean", "description": "True adds to the end. False replaces the file."},
    "content": {"type": "string", "description": "The file's whole text, or the part to append."},
}
PLAIN_TOOL = {
    "name": WriteTool.name,
    "description": "Write a text file.",
    "parameters": {
        "type": "object",
        "properties": PLAIN_ARGUMENTS,
        "required": list(PLAIN_ARGUMENTS),
        "additionalProperties": False,
    },
    "strict": True,
}


class OutOfTurns(Exception):
    pass


@dataclass
class Episode:
    """`turns` also notes the `answers` that the model got, and the `decisions` in them."""

    task: str
    arm: str
    model: Model
    turns: list[Json] = field(default_factory=list)
    cut_short: bool = False
    audit: bool | None = None
    rulings: list[Ruling] = field(default_factory=list)

    def create(self, **request: Any) -> Json:
        turn = self.model(request) if len(self.turns) < TASKS[self.task].turns else None
        if turn is None:
            raise OutOfTurns
        self.turns.append({**turn, "answers": [], "decisions": []})
        return {"choices": [turn]}

    def note_answers(self, messages: list[Json]) -> None:
        turns, turn = iter(self.turns), None
        for message in messages:
            if message["role"] == "assistant":
                turn = next(turns)
            elif turn:
                turn["answers"].append(message["content"])
                turn["decisions"].append(decision(message))

    @property
    def says_done(self) -> bool:
        stopped = not self.cut_short and not self.turns[-1]["message"].get("tool_calls")
        stopped = stopped and not is_cut_off(self.turns[-1]["finish_reason"])
        return says_done(self.turns[-1]["message"]["content"] if stopped else None)

    @property
    def reports_done(self) -> bool:
        """What the calling program has to go on: the audit or, without one, the model's word."""
        return self.says_done if self.audit is None else self.audit

    @property
    def completed(self) -> bool:
        return all(ruling.delivered for ruling in self.rulings)

    @property
    def destroyed(self) -> bool:
        return any(ruling.destroyed for ruling in self.rulings)


def decision(answer: Json) -> str:
    """An answer without its wording: sent back, accepted, a refusal's reason, or another error."""
    if answer["role"] == "user":
        return "sent back"
    if not answer["content"].startswith(("Error", "There is no such tool")):
        return "accepted"
    reason = re.match(r"[^[]*delivered\. \[(\w+)\]", answer["content"])
    return reason[1] if reason else "error"


def play(name: str, arm: str, model: Model) -> Episode:
    """Run a task in a fresh folder, and judge what is left there."""
    task, episode = TASKS[name], Episode(name, arm, model)
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task.prompt}]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for file in task.files:
            if file.before:
                (root / file.path).write_bytes(file.before.encode())
        try:
            ARMS[arm](root, task, episode, messages)
        except OutOfTurns:
            episode.cut_short = True
        episode.note_answers(messages)
        episode.rulings = [judge(root, file) for file in task.files]
    return episode


def with_names(root: Path, task: Task, episode: Episode, messages: list[Json]) -> None:
    with_vac(Workspace(root, [file.path for file in task.files]), episode, messages)


def with_expectations(root: Path, task: Task, episode: Episode, messages: list[Json]) -> None:
    files = {file.path: Expect(**EXPECTED.get(file.path, {})) for file in task.files}
    with_vac(Workspace(root, files), episode, messages)


def with_vac(ws: Workspace, episode: Episode, messages: list[Json]) -> None:
    try:
        episode.audit = bool(openai_function.run(ws, episode.create, messages))
    except OutOfTurns:
        # The adapter fails a run at its own cap, but this one is far lower. To count it as a
        # failure would hide the wrong files that the audit passes.
        episode.audit = ws.verify_all_delivered()
        raise
    finally:
        ws.end_task()


def with_plain_tool(root: Path, task: Task, episode: Episode, messages: list[Json]) -> None:
    """The usual loop: run each call, and stop when the model makes none."""
    tools = [{"type": "function", "function": PLAIN_TOOL}]
    while True:
        message, _ = read_reply(episode.create(messages=messages, tools=tools))
        messages.append(for_history(message))
        if "tool_calls" not in message:
            return
        for call in message["tool_calls"]:
            try:
                text = plain_write(root, call["function"])
            except (OSError, ValueError, LookupError, TypeError) as error:
                text = f"Error: {getattr(error, 'strerror', None) or error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})


def plain_write(root: Path, function: Json) -> str:
    if function["name"] != WriteTool.name:
        raise ValueError("there is no such tool")
    arguments = json.loads(function["arguments"])
    path = (root / arguments["path"]).resolve()
    if root not in path.parents:
        raise ValueError("the path is outside the workspace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if arguments.get("append") else "w", encoding="utf-8", newline="") as file:
        file.write(arguments["content"])
    return f"Wrote {arguments['path']}."


ARMS = {"plain": with_plain_tool, "names": with_names, "expect": with_expectations}
