"""What a coding agent's tool call would leave on disk.

Where that is not certain (the tool would fail, or match loosely), the content is None and only the
name is judged. A guess could refuse honest work, and the audit at "done" sees the real bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ... import edits
from ...edits.patch import Read, outcome
from ...proposal import Mode

Arguments = dict[str, Any]
Writes = Iterator[tuple[str, str | None, Mode]]  # a path, its text afterwards, and how it came


class BadEvent(Exception):
    """What the agent's program sent is not an event that the hook can read."""


def _string(arguments: Arguments, key: str) -> str:
    value = arguments.get(key)
    if not isinstance(value, str):
        raise BadEvent(f"the tool call has no text under {key!r}")
    return value


def _whole_file(arguments: Arguments, read: Read) -> Writes:
    yield _string(arguments, "file_path"), _string(arguments, "content"), Mode.WRITE


def _edits(arguments: Arguments, read: Read) -> Writes:
    path = _string(arguments, "file_path")
    text = read(path)
    mode = Mode.EDIT if text else Mode.WRITE
    for edit in arguments.get("edits", [arguments]):
        old, new = _string(edit, "old_string"), _string(edit, "new_string")
        everywhere = bool(edit.get("replace_all") or edit.get("allow_multiple"))
        text = None if text is None else _replaced(text, old, new, everywhere=everywhere)
    yield path, text, mode


def _replaced(text: str, old: str, new: str, *, everywhere: bool) -> str | None:
    if not old:  # That is how these tools create a file.
        return None if text else new
    try:
        return edits.replaced(text, old, new, everywhere=everywhere)
    except edits.EditFailed:
        return None


def _notebook(arguments: Arguments, read: Read) -> Writes:
    yield _string(arguments, "notebook_path"), None, Mode.EDIT


def _patch(arguments: Arguments, read: Read) -> Writes:
    patch = _string(arguments, "command")
    for path, text in outcome(patch, read):
        is_whole = f"*** Add File: {path}" in patch
        yield path, text, Mode.WRITE if is_whole else Mode.EDIT


# agent: {tool: what it would write}
TOOLS: dict[str, dict[str, Callable[[Arguments, Read], Writes]]] = {
    "claude": {
        "Write": _whole_file,
        "Edit": _edits,
        "MultiEdit": _edits,
        "NotebookEdit": _notebook,
    },
    "codex": {"apply_patch": _patch},
    "gemini": {"write_file": _whole_file, "replace": _edits},
}
