"""One episode in either arm. A live model and a recording go through the same loops."""

import json
import tempfile
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from comparison_judge import Ruling, judge, says_done
from comparison_tasks import SYSTEM, TASKS, Task

from adapters import openai_function
from vac import Receipt, Workspace, WriteRefused, WriteTool
from vac.proposal import Request
from vac.tool.loop import is_cut_off

Json = dict[str, Any]
# Given a request's `messages` and `tools`, the next turn: `message`, `finish_reason` and `tokens`.
Model = Callable[[Json], Json | None]

MAX_TURNS = 6
PLAIN_DESCRIPTION = "Write a text file."


class OutOfTurns(Exception):
    pass


@dataclass
class Episode:
    """`turns` also notes what the model had just `heard`, and the `decisions` on its calls."""

    task: str
    arm: str
    model: Model
    turns: list[Json] = field(default_factory=list)
    cut_short: bool = False
    audit: bool | None = None
    rulings: list[Ruling] = field(default_factory=list)

    def create(self, **request: Any) -> Json:
        turn = self.model(request) if len(self.turns) < MAX_TURNS else None
        if turn is None:
            raise OutOfTurns
        heard: list[str] = []
        for message in request["messages"] if self.turns else ():
            heard = [] if message["role"] == "assistant" else [*heard, message["content"]]
        self.turns.append({**turn, "heard": heard, "decisions": []})
        # A copy, since the adapter blanks a call that was cut off.
        return {"choices": [deepcopy(turn)]}

    def decide(self, decision: str) -> None:
        self.turns[-1]["decisions"].append(decision)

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
        episode.rulings = [judge(root, file) for file in task.files]
    return episode


def with_vac(root: Path, task: Task, episode: Episode, messages: list[Json]) -> None:
    """The file names and nothing else: a floor or a check would hand vac the judge's answers."""

    class Observed(Workspace):
        def submit(self, request: Request) -> Receipt:
            try:
                receipt = super().submit(request)
            except WriteRefused as refusal:
                episode.decide(refusal.reason)
                raise
            episode.decide("written")
            return receipt

    ws = Observed(root, [file.path for file in task.files])
    try:
        openai_function.run(ws, episode.create, messages)
    finally:
        episode.audit = bool(ws.end_task())


def with_plain_tool(root: Path, task: Task, episode: Episode, messages: list[Json]) -> None:
    """The usual loop: run each call, and stop when the model makes none."""
    tool = openai_function.definition(WriteTool(Workspace(root, [task.files[0].path])))
    tool["function"]["description"] = PLAIN_DESCRIPTION
    while True:
        message = episode.create(messages=messages, tools=[tool])["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            try:
                text = plain_write(root, call["function"])
                episode.decide("written")
            except (OSError, ValueError, LookupError, TypeError) as error:
                text = f"Error: {getattr(error, 'strerror', None) or error}"
                episode.decide("error")
                if isinstance(error, json.JSONDecodeError):
                    call["function"]["arguments"] = "{}"  # As the adapter does, for the server.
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


ARMS = {"plain": with_plain_tool, "vac": with_vac}
