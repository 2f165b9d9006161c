"""What a coding agent's tool call would leave on disk.

Where that is not certain (the tool would fail, or match loosely), the text is None and only the
name is judged. A guess could refuse honest work, so the real bytes are looked at afterwards.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ... import edits
from ...contract import MAX_BYTES
from ...disk.paths import locate
from ...errors import WriteRefused
from ...proposal import Mode
from .protocol import BadEvent, HookEvent, Json

# Gemini CLI searches 50 folders, and does not count those that git ignores.
SEARCHED_FOLDERS = 1000


class Write(NamedTuple):
    """A file that a tool would change, by its absolute path, and its text afterwards."""

    path: str
    text: str | None
    mode: Mode


class Files(NamedTuple):
    """The files under `root`, as a tool that runs in `cwd` names them."""

    root: str
    cwd: str

    def absolute(self, path: str) -> str:
        return os.path.join(self.cwd, path)

    def real(self, path: str) -> str | None:
        """Return where `path` leads, relative to the root, if a file can be there."""
        with suppress(WriteRefused):
            return locate(self.root, self.absolute(path)).real
        return None

    def real_paths(self, writes: list[Write]) -> list[str]:
        return [path for write in writes if (path := self.real(write.path))]

    def is_inside(self, path: str) -> bool:
        try:
            locate(self.root, self.absolute(path))
        except WriteRefused as refusal:
            return refusal.reason != "escape"
        return True

    def data(self, path: str) -> bytes | None:
        """Return the bytes of a file: none if it is absent, and None if they are not known."""
        real = self.real(path)
        if real is None:
            return None
        try:
            with open(os.path.join(self.root, real), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            return b"" if isinstance(error, FileNotFoundError) else None
        return data if len(data) <= MAX_BYTES else None

    def text(self, path: str) -> str | None:
        """Do the same for a file of UTF-8."""
        data = self.data(path)
        with suppress(UnicodeDecodeError):
            return None if data is None else data.decode()
        return None

    def namesakes(self, path: str) -> list[str]:
        """Return the files in the nearest subfolders whose path ends with `path`."""
        found, waiting = [], deque([self.cwd])
        for _ in range(SEARCHED_FOLDERS):
            if not waiting:
                break
            with suppress(OSError), os.scandir(waiting.popleft()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        waiting += [] if entry.name in (".git", "node_modules") else [entry.path]
                    elif entry.name == os.path.basename(path):
                        found.append(entry.path)
        return [each for each in found if each.endswith(os.path.normpath(path))]


def of(event: HookEvent, files: Files) -> list[Write] | None:
    """Return what the tool of `event` writes inside the root, or None if it is no file tool."""
    name, arguments = event.text("tool_name"), event.fields.get("tool_input")
    tool = next((tools[name] for tools in TOOLS.values() if name in tools), None)
    if tool is None:
        return None
    if not isinstance(arguments, dict):
        raise BadEvent("the event has no tool_input")
    return [write for write in tool(arguments, files) if files.is_inside(write.path)]


def _string(arguments: Json, key: str) -> str:
    value = arguments.get(key)
    if not isinstance(value, str):
        raise BadEvent(f"the tool call has no text under {key!r}")
    return value


def _whole_file(arguments: Json, files: Files) -> Iterator[Write]:
    path = files.absolute(_string(arguments, "file_path"))
    yield Write(path, _string(arguments, "content"), Mode.WRITE)


def _claude_edits(arguments: Json, files: Files) -> Iterator[Write]:
    path = _string(arguments, "file_path")
    text = before = files.text(path)
    for edit in arguments.get("edits", [arguments]):
        old, new = _string(edit, "old_string"), _string(edit, "new_string")
        everywhere = bool(edit.get("replace_all"))
        after = _replaced(text, old, new, everywhere=everywhere)
        if after is not None and old and not new and not old.endswith("\n"):
            # To delete a passage also deletes the line end that follows it, if one does.
            with_line_end = _replaced(text, old + "\n", new, everywhere=everywhere)
            after = after if with_line_end is None else with_line_end
        text = after
    yield Write(files.absolute(path), text, Mode.WRITE if before == "" else Mode.EDIT)


def _gemini_edit(arguments: Json, files: Files) -> Iterator[Write]:
    given, old, new = (_string(arguments, key) for key in ("file_path", "old_string", "new_string"))
    paths = [files.absolute(given)]
    if old and not os.path.isabs(given) and not os.path.exists(paths[0]):
        paths = files.namesakes(given)  # It edits such a file if it finds exactly one.
    for path in paths:
        before = files.text(path) if len(paths) == 1 else None
        text = _replaced(before, old, new, everywhere=bool(arguments.get("allow_multiple")))
        yield Write(path, text, Mode.WRITE if before == "" else Mode.EDIT)


def _replaced(text: str | None, old: str, new: str, *, everywhere: bool) -> str | None:
    if text is None:
        return None
    if not old:  # That is how these tools create a file.
        return None if text else new
    with suppress(edits.EditFailed):
        return edits.replaced(text, old, new, everywhere=everywhere)
    return None


def _notebook(arguments: Json, files: Files) -> Iterator[Write]:
    yield Write(files.absolute(_string(arguments, "notebook_path")), None, Mode.EDIT)


def _patch(arguments: Json, files: Files) -> Iterator[Write]:
    from ...edits.patch import outcome

    patch = _string(arguments, "command")
    for path, text in outcome(patch, files.text):
        is_whole = f"*** Add File: {path}" in patch
        yield Write(files.absolute(path), text, Mode.WRITE if is_whole else Mode.EDIT)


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
