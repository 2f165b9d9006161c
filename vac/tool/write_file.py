"""The `write_file` tool."""

from __future__ import annotations

import textwrap
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ..disk.paths import MAX_NAME
from ..errors import Obstacle, WriteNotVerified, WriteRefused, listing, plural, shown
from ..proposal import Request
from ..read.kinds import kind_of
from ..receipt import Receipt
from ..workspace import Workspace
from . import arguments as reader
from . import wording
from .arguments import Call, Mistake
from .parts import Parts

# How often an adapter sends a model back to work before it lets the run end, undelivered.
SEND_BACKS = 3
REMEMBERED_REFUSALS = 256
# Some frameworks reject a longer description.
DESCRIPTION_ROOM = 1024
NAMES_ROOM, ALLOW_ROOM = 400, 140

PURPOSE = "Write a text file and verify it on disk. Send real content, no placeholder."
USAGE = (
    "To change one passage, put it in replace and its new text in content. "
    "Send a long file in parts: more=true on all but the last, append=true on all but the first."
)
FAILED = "Error: nothing was delivered."
DROPPED = "No part is held any longer, so begin again with the first."
REPEAT = "This is a repeat of a call that was refused before, so change it as described."

# By workspace, since a framework may make a new tool for each turn.
_parts: WeakKeyDictionary[Workspace, Parts] = WeakKeyDictionary()


@dataclass(frozen=True)
class Reply:
    """The answer to one call.

    Attributes:
        text: What to show the model. It says by itself whether the call failed.
        is_error: The same as a flag, for the APIs that have one.
    """

    text: str
    is_error: bool


class WriteTool:
    """The one tool that a model gets, in a form that any framework can wrap.

    Args:
        workspace: Where it writes. Nothing that a model sends can change the contract there.
    """

    name = "write_file"

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._refused: set[int] = set()
        self._one_at_a_time = threading.RLock()

    @property
    def description(self) -> str:
        """What the model is told about the tool and the contract, in at most 1,024 characters."""
        contract = self.workspace.contract
        if contract is None or not contract.names:
            return f"{PURPOSE} {USAGE}"
        names = listing(contract.names, NAMES_ROOM)
        start = f"{PURPOSE} You must deliver these files, under exactly these names: {names}."
        allow = shown(", ".join(contract.allow), ALLOW_ROOM)
        others = f"You may also write: {allow}." if allow else "Other names are refused."
        # What does not fit here is told in the refusal of a file that lacks it.
        room = DESCRIPTION_ROOM - len(f"{start}  {others} {USAGE}")
        terms = " ".join(wording.terms(contract, self.workspace._task.options))
        fitted = terms if len(terms) <= room else textwrap.shorten(terms, room, placeholder=" ...")
        return " ".join(filter(None, [start, fitted, others, USAGE]))

    @property
    def parameters(self) -> dict[str, Any]:
        """A JSON Schema that strict mode takes: all properties are required, and no others."""
        return {
            "type": "object",
            "properties": {key: dict(schema) for key, schema in reader.ARGUMENTS.items()},
            "required": list(reader.ARGUMENTS),
            "additionalProperties": False,
        }

    def call(self, arguments: object, *, cut_off: bool = False) -> Reply:
        """Run one call, and answer whatever the model sent.

        Args:
            arguments: The call's arguments, as JSON text or a mapping.
            cut_off: Pass true if the reply did not stop cleanly, as at the token limit. Some
                frameworks repair half a call into one that looks whole.

        Raises:
            ContractViolation: If the contract was tampered with, or the task was ended elsewhere.
        """
        with self._one_at_a_time:
            call = write = None
            try:
                call = reader.read(arguments, cut_off=cut_off)
                write = self._parts().add(self.workspace, call)
                if write is None:
                    return Reply(self._held(call), is_error=False)
                call = write
                return Reply(self._success(self._write(call)), is_error=False)
            except (Mistake, WriteRefused, WriteNotVerified) as error:
                with suppress(WriteNotVerified):
                    failed = call or reader.salvage(arguments)
                    self._parts().failed(self.workspace, failed, error)
                text = f"{FAILED} {self._explain(error, call or arguments)}"
                return Reply(f"{text} {DROPPED}" if write and write.more else text, is_error=True)

    def unfinished(self) -> str | None:
        """Audit the disk, and return what to tell a model that says it is done too early.

        Returns:
            None if the task is complete, or if there is none.

        Raises:
            ContractViolation: As `call` does.
        """
        audit = self.workspace.audit()
        self.workspace.require_standing()
        if audit.complete or not audit.has_task:
            return None
        lines = [f"- {finding}" for finding in wording.findings(audit)]
        if not audit.problems:
            return "\n".join(
                ["You are not done.", *lines, "Put this right, or say that you cannot."]
            )
        steps, binary = [], [name for name in audit.problems if kind_of(name).family == "binary"]
        if len(binary) < len(audit.problems):
            steps.append(f"Call {self.name} for each text file.")
        if binary:
            steps.append(f"Make {listing(binary)} with a program, since it is not text.")
        steps.append("If you cannot, say that it is not delivered.")
        return "\n".join(["You are not done. These files are still owed:", *lines, " ".join(steps)])

    def _parts(self) -> Parts:
        ws = self.workspace
        if ws not in _parts or _parts[ws].task_id != ws.task_id:
            _parts[ws] = Parts(ws.task_id)
        return _parts[ws]

    def _write(self, call: Call) -> Receipt:
        how = "edit" if call.replace else "append" if call.append else "write"
        request = Request(call.path, call.content, how, call.replace, self._parts().others_lines)
        receipt = self.workspace._write(request)
        self._parts().landed(self.workspace, call)
        return receipt

    def _held(self, call: Call) -> str:
        number = self._parts().count(self.workspace, call)
        place = f"part {number}" if number > 1 else "its first part, in place of any earlier ones"
        return (
            f"This text for {shown(call.path, MAX_NAME)} is held as {place}. Nothing is written "
            "yet. Send the next with append set to true, and the last with more set to false."
        )

    def _success(self, receipt: Receipt) -> str:
        ws = self.workspace
        figures = f"{plural(receipt.bytes, 'byte')}, {plural(receipt.lines, 'line')}"
        sentences = [f"Wrote and verified {shown(receipt.path, MAX_NAME)}: {figures}."]
        if receipt.withheld:
            sentences.append(f"It does not count yet. {receipt.withheld}")
        if ws.owed:
            sentences.append(f"Still owed: {listing(ws.owed)}.")
        elif receipt.delivery_complete and ws.contract_names:
            sentences.append("All required files are delivered.")
        elif failures := ws._task.last_audit.failures():
            sentences.append(f"At the last audit the task was not complete: {listing(failures)}.")
        elif ws.contract_names:
            sentences.append("No other file was owed at the last audit.")
        return " ".join(sentences)

    def _explain(self, error: Exception, call: object) -> str:
        if isinstance(error, WriteNotVerified):
            again = "Send the whole file once more, not as an append" if error.replaced else "Retry"
            is_obstacle = isinstance(error.__cause__, Obstacle | PermissionError)
            lead = (
                "Your content is not at fault"
                if is_obstacle
                else "The disk failed, not your content"
            )
            return f"{lead}. {error} {again}; if that fails, report it."
        return f"{error} {REPEAT}" if self._is_repeat(call, error) else str(error)

    def _is_repeat(self, call: object, refusal: Exception) -> bool:
        try:
            key = hash((repr(call), getattr(refusal, "reason", refusal.args)))
        except (RecursionError, ValueError):
            return False
        if key in self._refused:
            return True
        if len(self._refused) == REMEMBERED_REFUSALS:
            self._refused.clear()
        self._refused.add(key)
        return False
