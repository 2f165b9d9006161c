"""Works out what Codex's `apply_patch` would do. The grammar is in its `apply-patch` crate."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

Read = Callable[[str], str | None]  # a file's text: "" if it is absent, None if it is not known

MOVE, END_OF_FILE = "*** Move to: ", "*** End of File"


def outcome(patch: str, read: Read) -> Iterator[tuple[str, str | None]]:
    """Each path that the patch touches, and its text afterwards."""
    files: dict[str, str | None] = {}
    for action, path, lines in _sections(patch):
        if action == "Add":
            files[path] = "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
        elif action == "Delete":
            files[path] = None
        else:
            text = files[path] if path in files else read(path)
            if lines and lines[0].startswith(MOVE):
                files[path] = None
                path = lines.pop(0).removeprefix(MOVE).strip()
            files[path] = None if text is None else _updated(text, lines)
    yield from files.items()


def _sections(patch: str) -> list[tuple[str, str, list[str]]]:
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        # Within an update, a leading space makes a line of context, whatever follows it.
        marker = line.rstrip() if sections and sections[-1][0] == "Update" else line.strip()
        if marker == "*** End Patch":
            break
        if header := re.fullmatch(r"\*\*\* (Add|Delete|Update) File: (.+)", marker):
            sections.append((header[1], header[2], []))
        elif sections:
            sections[-1][2].append(line)
    return sections


def _updated(text: str, changes: list[str]) -> str | None:
    lines = text.removesuffix("\n").split("\n") if text else []
    # Codex overlooks white space at the end of a line, and so a carriage return.
    haystack = _joined(lines)
    result: list[str] = []
    appended: list[str] = []
    copied = line = offset = 0  # `offset` is where `lines[line]` starts in the haystack
    for anchor, old, new, at_end in _chunks(changes):
        for sought in ([anchor] if anchor else [], old):
            if not sought:
                continue
            needle = _joined(sought)
            earliest = len(haystack) - len(needle) if at_end and sought is old else 0
            found = haystack.find(needle, max(offset, earliest))
            if found < 0:
                return None
            line += haystack.count("\n", offset, found) + len(sought)
            offset = found + len(needle) - 1
        if old:
            result += lines[copied : line - len(old)] + new
            copied = line
        else:
            appended += new
    return "".join(line + "\n" for line in result + lines[copied:] + appended)


def _joined(lines: list[str]) -> str:
    return "\n" + "".join(line.rstrip() + "\n" for line in lines)


def _chunks(changes: list[str]) -> list[tuple[str, list[str], list[str], bool]]:
    """(the line to look for first, old lines, new lines, whether they end the file)"""
    groups = [["@@"]]
    for line in changes:
        if line.startswith("@@"):
            groups.append([])
        groups[-1].append(line)
    chunks = []
    for header, *body in groups:
        while body and not body[-1]:
            body.pop()
        at_end = body[-1:] == [END_OF_FILE]
        old = [line[1:] for line in body if line[:1] in ("", " ", "-")]
        new = [line[1:] for line in body if line[:1] in ("", " ", "+")]
        chunks.append((header.removeprefix("@@")[1:], old, new, at_end))
    return chunks
