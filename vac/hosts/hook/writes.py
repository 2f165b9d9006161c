"""What a coding agent's tool call would leave on disk.

Where that is not certain (the tool would fail, or match loosely), the text is None and only the
name is judged. A guess could refuse honest work, so the real bytes are looked at afterwards.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ... import damage, edits
from ...disk import globs
from ...disk.paths import locate
from ...errors import WriteRefused
from ...options import MAX_BYTES
from ...proposal import Request
from ...read.change import Change
from ...read.contracts import literally
from ...read.version import Version
from ...workspace import Workspace
from .protocol import AFTER_TOOL, BEFORE_TOOL, BadEvent, HookEvent, Json


class Write(NamedTuple):
    """A file that a tool would change, its text afterwards, and whether that is an "edit"."""

    path: str
    text: str | None
    how: str = "edit"


class Files(NamedTuple):
    """The files under `root`, as a tool that runs in `cwd` names them."""

    root: str
    cwd: str

    def real(self, path: str) -> str | None:
        """Return where `path` leads, relative to the root, if a file can be there."""
        with suppress(WriteRefused):
            return locate(self.root, os.path.join(self.cwd, path)).real
        return None

    def text(self, path: str) -> str | None:
        """Return a file's text: none if it is absent, and None if that is not known."""
        try:
            with open(f"{self.root}/{self.real(path) or ''}", "rb") as file:
                data = file.read(MAX_BYTES + 1)
            return data.decode() if len(data) <= MAX_BYTES else None
        except (OSError, UnicodeError) as error:
            return "" if isinstance(error, FileNotFoundError) else None


def of(event: HookEvent, root: str) -> list[Write]:
    """Return what the tool of `event` writes inside `root`, with paths from there."""
    name, arguments = event.text("tool_name"), event.fields.get("tool_input")
    tool = next((tools[name] for tools in TOOLS.values() if name in tools), None)
    if tool is None or event.moment not in (BEFORE_TOOL, AFTER_TOOL):
        return []
    if not isinstance(arguments, dict):
        raise BadEvent("the event has no tool_input")
    files = Files(root, event.cwd)
    found = [(files.real(write.path), write) for write in tool(arguments, files)]
    return [write._replace(path=path) for path, write in found if path]


def preview(ws: Workspace, write: Write) -> None:
    """Take `write` through gates 1 to 3, and raise `WriteRefused` if the tool must not run."""
    path = "./" + write.path
    if write.text is None:
        ws.preview(path)
    elif ws._write(Request(path, write.text, write.how, preview=True), then_audit=False).withheld:
        old = Files(str(ws.root), str(ws.root)).text(path) or ""
        if fault := lasting_fault(write.path, Version(old.encode()), Version(write.text.encode())):
            raise fault


def lasting_fault(path: str, old: Version, new: Version) -> WriteRefused | None:
    """Return the refusal of an edit, if it leaves damage that nobody means to mend later."""
    problem = damage.lasting(Change(path, old, new))
    return WriteRefused.of(path, problem) if problem else None


def _string(arguments: Json, key: str) -> str:
    value = arguments.get(key) if isinstance(arguments, dict) else None
    if not isinstance(value, str):
        raise BadEvent(f"the tool call has no text under {key!r}")
    return value


def _whole_file(arguments: Json, files: Files) -> Iterator[Write]:
    yield Write(_string(arguments, "file_path"), _string(arguments, "content"), "write")


def _claude_edits(arguments: Json, files: Files) -> Iterator[Write]:
    path = _string(arguments, "file_path")
    text = before = files.text(path)
    if not isinstance(changes := arguments.get("edits", [arguments]), list):
        raise BadEvent("the tool call's edits are not a list")
    for edit in changes:
        old, new = _string(edit, "old_string"), _string(edit, "new_string")
        everywhere = bool(edit.get("replace_all"))
        after = _replaced(text, old, new, everywhere=everywhere)
        if after is not None and old and not new and not old.endswith("\n"):
            # To delete a passage also deletes the line end that follows it, if one does.
            with_line_end = _replaced(text, old + "\n", new, everywhere=everywhere)
            after = after if with_line_end is None else with_line_end
        text = after
    yield Write(path, text, "write" if before == "" else "edit")


def _gemini_edit(arguments: Json, files: Files) -> Iterator[Write]:
    given, old, new = (_string(arguments, key) for key in ("file_path", "old_string", "new_string"))
    paths = [given]
    if old and not (os.path.isabs(given) or os.path.exists(os.path.join(files.cwd, given))):
        # It edits a file whose path ends so, if it finds exactly one.
        paths = globs.find(files.cwd, [f"**/{literally(given)}"], exact=True)
    for path in paths:
        before = files.text(path) if len(paths) == 1 else None
        text = _replaced(before, old, new, everywhere=bool(arguments.get("allow_multiple")))
        yield Write(path, text, "write" if before == "" else "edit")


def _replaced(text: str | None, old: str, new: str, *, everywhere: bool) -> str | None:
    if text is None:
        return None
    if not old:  # That is how these tools create a file.
        return None if text else new
    with suppress(edits.EditFailed):
        return edits.replaced(text, old, new, everywhere=everywhere)
    return None


def _notebook(arguments: Json, files: Files) -> Iterator[Write]:
    yield Write(_string(arguments, "notebook_path"), None)


def _patch(arguments: Json, files: Files) -> Iterator[Write]:
    from ...edits.patch import outcome

    patch = _string(arguments, "command")
    for path, text in outcome(patch, files.text):
        yield Write(path, text, "write" if f"*** Add File: {path}" in patch else "edit")


# program: {tool: what it would write}
TOOLS: dict[str, dict[str, Callable[[Json, Files], Iterator[Write]]]] = {
    "claude": {
        "Write": _whole_file,
        "Edit": _claude_edits,
        "MultiEdit": _claude_edits,
        "NotebookEdit": _notebook,
    },
    "codex": {"apply_patch": _patch},
    "gemini": {"write_file": _whole_file, "replace": _gemini_edit},
}
