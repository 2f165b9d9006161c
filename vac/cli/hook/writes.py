"""What a coding agent's tool call would leave on disk.

Where that is not certain (the tool would fail, or match loosely), the content is None and only the
name is judged. A guess could refuse honest work, and the audit at "done" sees the real bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .. import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Arguments = dict[str, Any]

Read = Callable[[str], str | None]  # a file's text: "" if it is absent, None if it is not known
Writes = Iterator[tuple[str, str | None]]


def _string(arguments: Arguments, key: str) -> str:
    value = arguments.get(key)
    if not isinstance(value, str):
        raise UsageError(f"the tool call has no text under {key!r}")
    return value


def _whole_file(arguments: Arguments, read: Read) -> Writes:
    yield _string(arguments, "file_path"), _string(arguments, "content")


def _edits(arguments: Arguments, read: Read) -> Writes:
    path = _string(arguments, "file_path")
    text = read(path)
    for edit in arguments.get("edits", [arguments]):
        old, new = _string(edit, "old_string"), _string(edit, "new_string")
        every = bool(edit.get("replace_all") or edit.get("allow_multiple"))
        text = None if text is None else _replaced(text, old, new, every)
    yield path, text


def _replaced(text: str, old: str, new: str, every: bool) -> str | None:
    if not old:
        return None if text else new
    if old not in text:  # the tools show a model a CRLF file with plain line ends
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    found = text.count(old)
    return text.replace(old, new) if found == 1 or (found and every) else None


def _notebook(arguments: Arguments, read: Read) -> Writes:
    yield _string(arguments, "notebook_path"), None


def _patch(arguments: Arguments, read: Read) -> Writes:
    from .patch import outcome

    return outcome(_string(arguments, "command"), read)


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
