"""The `write_file` tool: all that a model reads or sends, whatever the framework."""

from __future__ import annotations

from ..disk.paths import MAX_NAME
from ..errors import WriteNotVerified, WriteRefused, plural, shown
from ..gates import listing
from ..receipt import Receipt
from ..workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How often an adapter sends a model back to work before it lets the run end, undelivered.
SEND_BACKS = 3
REMEMBERED_REFUSALS = 256
# Some frameworks reject a description of more than 1,024 characters.
NAMES_ROOM, ALLOW_ROOM = 560, 140
PROBLEMS_LISTED = 10

REPEAT = "This is a repeat of a call that was refused before, so change it as described."


class Reply:
    """`text` is for the model. It says all that `is_error` says, since some APIs have no flag."""

    __slots__ = ("is_error", "text")

    def __init__(self, text: str, is_error: bool) -> None:
        self.text, self.is_error = text, is_error

    def __repr__(self) -> str:
        return f"Reply({self.text!r}, is_error={self.is_error})"


class WriteTool:
    name = "write_file"

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._refused: set[int] = set()

    @property
    def description(self) -> str:
        text = "Write a text file and verify it on disk. Send real content, no placeholder."
        if contract := self.workspace.contract:
            names = listing(contract, contract.names, NAMES_ROOM)
            text += f" You must deliver these files, under exactly these names: {names}."
            floors = (contract.min_bytes, "byte"), (contract.min_lines, "line")
            if needs := " and ".join(plural(*floor) for floor in floors if floor[0]):
                text += f" Each needs at least {needs}."
            allow = shown(", ".join(contract.allow), ALLOW_ROOM)
            text += f" You may also write: {allow}." if allow else " Other names are refused."
        return f"{text} A long file can be sent in parts, with append set to true."

    @property
    def parameters(self) -> dict[str, Any]:
        """A JSON Schema that strict mode takes: every property required, and no others."""
        from .arguments import ARGUMENTS

        return {
            "type": "object",
            "properties": {key: dict(schema) for key, schema in ARGUMENTS.items()},
            "required": list(ARGUMENTS),
            "additionalProperties": False,
        }

    def call(self, arguments: object, *, cut_off: bool = False) -> Reply:
        """Run one call, given as JSON text or a mapping. Only `ContractViolation` is raised.

        Pass `cut_off` where the framework saw the token limit: it may have repaired the arguments.
        """
        from .arguments import Mistake, read  # Not at the top: `import vac` can do without json.

        write: object = arguments
        try:
            write = path, content, append = read(arguments, cut_off)
            receipt = self.workspace.write_and_verify(path, content, append)
        except (Mistake, WriteRefused) as refusal:
            repeat = f" {REPEAT}" if self._is_repeat(write, refusal) else ""
            return Reply(f"Error: nothing was delivered. {refusal}{repeat}", True)
        except WriteNotVerified as fault:
            again = "Send the whole file once more, not as an append" if fault.replaced else "Retry"
            text = f"The disk failed, not your content. {fault} {again}; if that fails, report it."
            return Reply(f"Error: nothing was delivered. {text}", True)
        return Reply(self._success(receipt), False)

    def unfinished(self) -> str | None:
        """Audit the disk. None if nothing is owed, else what sends the model back to work."""
        contract = self.workspace.contract
        problems = self.workspace.delivery_state()["problems"]
        self.workspace.require_standing()
        if not (contract and problems):
            return None
        lines = [
            f"- {shown(contract.path_of(name), MAX_NAME)}: {problem}"
            for name, problem in list(problems.items())[:PROBLEMS_LISTED]
        ]
        if len(problems) > PROBLEMS_LISTED:
            lines.append(f"- and {len(problems) - PROBLEMS_LISTED} more")
        return "\n".join(
            [
                "You are not done. These files are still owed:",
                *lines,
                f"Call {self.name} for each of them. If you cannot, say that it is not delivered.",
            ]
        )

    def _success(self, receipt: Receipt) -> str:
        figures = f"{plural(receipt.bytes, 'byte')}, {plural(receipt.lines, 'line')}"
        text = f"Wrote and verified {shown(receipt.path, MAX_NAME)}: {figures}."
        contract, owed = self.workspace.contract, self.workspace.owed
        if receipt.delivery_complete:
            return f"{text} All required files are delivered."
        if not (contract and owed):
            return f"{text} Nothing else was owed at the last audit." if contract else text
        if finding := owed.get(contract.match(receipt.path) or ""):
            text += f" It does not count yet, so append the rest or replace it. {finding}"
        return f"{text} Still owed: {listing(contract, owed)}."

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
