"""What the adapters share: which stops to trust, and when a run is over."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..errors import Problem, shown
from ..state import State
from ..workspace import Workspace
from .parts import interrupt
from .write_file import SEND_BACKS, Reply, WriteTool

Functions = Mapping[str, Callable[..., object]]

MAX_TURNS = 50

# Every other reason may have cut the reply, and providers keep adding reasons. LangChain joins the
# reasons of a stream's chunks, so one that is sent twice arrives doubled.
CLEAN_STOP = re.compile(
    "(stop|end_turn|completed?|eos|eos_token|tool_calls?|tool_use|function_call)+", re.IGNORECASE
)
CALL_STOPS = ("tool_calls", "tool_use", "function_call")
# The keys under which frameworks pass on each provider's reason.
STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
# Asking again would only get the same answer.
DEAD_ENDS = ("refusal", "content_filter", "model_context_window_exceeded")

GO_ON = "You were cut off before the end. Go on from where you stopped, in shorter steps."
EARLIER_RUN = Problem("stale", "The file is from an earlier run.", "Write it anew.")


def is_cut_off(reason: object, *, call: bool = True) -> bool:
    """Whether a reply that stopped for this reason may be incomplete. No reason at all means yes.

    The caller's own stop sequence can cut a call, but is a proper end for text (`call=False`).
    """
    if reason == "stop_sequence":
        return call
    return not (isinstance(reason, str) and CLEAN_STOP.fullmatch(reason))


def stop_reason(metadata: Mapping[str, Any]) -> object:
    """The reason in a framework's notes on a reply, whichever provider gave it."""
    return next((metadata[key] for key in STOP_KEYS if metadata.get(key)), None)


def sendable(data: Any) -> Any:
    """A copy of JSON data that UTF-8 can carry: half an emoji becomes a question mark."""
    return json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"))


def first_object(text: str) -> str:
    """The JSON object in a ReAct action, without words or a fence around it; else all the text."""
    start = max(text.find("{"), 0)
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return text
    return text[start:end]


def answer(
    tool: WriteTool,
    name: object,
    arguments: object,
    *,
    cut_off: bool = False,
    functions: Functions | None = None,
) -> Reply:
    """Run a call to `write_file`, or to one of the caller's `functions`.

    A function gets the model's arguments by keyword, and its result goes back as text or JSON.
    The model is told of a call that cannot be made. What a function raises is not caught.
    """
    if name == tool.name:
        return tool.call(arguments, cut_off=cut_off)
    functions = functions or {}
    if not isinstance(name, str) or name not in functions:
        known = ", ".join([tool.name, *functions])
        return Reply(f"There is no such tool, so nothing was delivered. Use {known}.", True)
    if cut_off:
        return Reply("Error: the call was cut off, and did not run. Send it again.", True)
    signature = inspect.signature(functions[name])
    try:
        keywords: Any = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        signature.bind(**keywords)
    except (TypeError, ValueError, RecursionError) as error:
        return Reply(f"Error: the arguments do not fit {name}: {shown(str(error))}", True)
    result = functions[name](**keywords)
    text = result if isinstance(result, str) else json.dumps(result, default=str)
    return Reply(sendable(text), False)


class Supervisor:
    """Decides, each time that a model stops, whether it goes back to work."""

    def __init__(self, workspace: Workspace) -> None:
        self.tool = WriteTool(workspace)
        self._send_backs = 0
        self._run: object = None
        self._begun_task: str | None = None
        self._passed_task: str | None = None

    def begin(self, *, follow_up: bool = False, run: object = None) -> None:
        """Start another run of an agent that is used more than once.

        If the last run's task is still open, the files are owed afresh, so that this run cannot
        pass on that one's work. A `follow_up` in the same conversation keeps them. Where this is
        also called for each send-back, pass as `run` an object that is new with each run.
        """
        if run is not None and run is self._run:
            return
        self._run, self._send_backs = run, 0
        workspace = self.tool.workspace
        contract = workspace.contract
        has_passed = workspace.task_id == self._passed_task
        is_reused = has_passed or workspace.task_id == self._begun_task
        self._begun_task, self._passed_task = workspace.task_id, None
        if follow_up or contract is None or not is_reused:
            return
        if has_passed and not workspace.joined:
            workspace.end_task()
            workspace.seal(contract)
            self._begun_task = workspace.task_id
            return
        # A joined task is another process's to end. After a failed run, a new seal would make the
        # same text stale. So only mark the files as still to be written.
        with workspace._turn():
            entries = workspace._audit().entries
        for entry in entries:
            if entry.receipt:
                interrupt(workspace, entry.receipt.path, EARLIER_RUN)

    def objection(self, *, cut_off: bool = False, unanswered: Iterable[object] = ()) -> str | None:
        """What to tell a model that has stopped, or None if it is done.

        Pass `cut_off` if it did not stop by itself. `unanswered` holds the arguments of any calls
        to the tool that the framework could not parse, and so left out.
        """
        lines = [self.tool.call(arguments).text for arguments in unanswered]
        if cut_off:
            lines.append(GO_ON)
        if owed := self.tool.unfinished():
            lines.append(owed)
        self._passed_task = None if lines else self.tool.workspace.task_id
        return "\n".join(lines) or None

    def send_back(self, *, cut_off: bool = False, unanswered: Iterable[object] = ()) -> str | None:
        """`objection`, but after `SEND_BACKS` of them in one run, raise `GaveUp`."""
        objection = self.objection(cut_off=cut_off, unanswered=unanswered)
        if objection is None:
            return None
        if self._send_backs == SEND_BACKS:
            raise GaveUp(f"The agent gave up. {objection}")
        self._send_backs += 1
        return objection


class GaveUp(RuntimeError):
    """The model was sent back as often as it may be, and is still not done."""


class Loop:
    """The turns of a loop that calls a provider's API itself.

    Make one request for each step of the iteration. Answer the reply's calls or, if it has none,
    pass its stop reason to `send_back`. Afterwards, `state()` is the result.
    """

    def __init__(self, workspace: Workspace, max_turns: int = MAX_TURNS) -> None:
        self._supervisor = Supervisor(workspace)
        self.tool = self._supervisor.tool
        self._max_turns = max_turns
        self._over = False
        self._failure: str | None = f"the model was still at work after {max_turns} turns"

    def __iter__(self) -> Iterator[int]:
        for turn in range(self._max_turns):
            if self._over:
                return
            yield turn

    def send_back(self, reason: object) -> str | None:
        """The next user message for a model that made no call. None ends the loop."""
        if reason in DEAD_ENDS:
            self._end(f"the provider stopped the model, with the reason {reason}")
            return None
        # A provider that could not parse a call may leave it out, and still say that it made one.
        cut_off = is_cut_off(reason, call=False) or reason in CALL_STOPS
        try:
            message = self._supervisor.send_back(cut_off=cut_off)
        except GaveUp:
            self._end("the model's last reply was cut off" if cut_off else "the model gave up")
            return None
        if message is None:
            self._end(None)
        return message

    def state(self) -> State:
        """The audit. If the model did not finish, it is false, and its `failures` say why."""
        return self.tool.workspace.audit(failure=self._failure).as_state()

    def _end(self, failure: str | None) -> None:
        self._over = True
        self._failure = failure
