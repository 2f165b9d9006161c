"""Reads the changes that people and agents really made to files, from commits or transcripts.

Nothing here uses vac, and the repositories are only read.
"""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

MAX_BYTES = 8 * 2**20
# Where the Entire command line keeps the transcripts of a repository's sessions.
TRANSCRIPT_BRANCH = "entire/checkpoints/v1"
# Git LFS commits this in place of what was written.
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# How coding agents sign a commit: as its author, or in a trailer.
AGENT = re.compile(
    r"(?im)\A(?:claude|copilot|cursor agent)$|\A.*(?:\(aider\)|gpt-engineer|lovable|devin-ai|codex)"
    r"|^co-authored-by: (?:claude|aider|copilot|cursor|codex|gemini)"
)


@dataclass(frozen=True)
class Edit:
    """One write of one file.

    Attributes:
        source: The commit or the tool call that made it.
        path: The file, relative to the project.
        old: The file before, or None if it is new.
        new: The file afterwards.
        search: For a search and replace, the passage that the agent named.
        replacement: For a search and replace, what the agent put in its place.
        everywhere: Whether the agent asked for every occurrence to be replaced.
        hunks: For a search and replace, the patch that the agent's own tool recorded.
    """

    source: str
    path: str
    old: bytes | None
    new: bytes
    search: str | None = None
    replacement: str | None = None
    everywhere: bool = False
    hunks: tuple[dict[str, Any], ...] = ()


class Repository:
    """A git repository, with or without a work tree. Use it in a `with` statement."""

    def __init__(self, path: Path) -> None:
        self._git = ["git", "-C", str(path)]

    def __enter__(self) -> Repository:
        command = [*self._git, "cat-file", "--batch"]
        self._reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *error: object) -> None:
        self._reader.communicate()

    def commit_edits(self, *, agents_only: bool = False, created: bool = False) -> Iterator[Edit]:
        """Each change to a regular file, newest first. With `created`, new files count too."""
        wanted = self._agent_commits() if agents_only else None
        options = ["--no-merges", "--no-renames", "--raw", "--no-abbrev", "--root", "--format=%H"]
        fields = iter(self._run("log", *options, f"--diff-filter={'AM' if created else 'M'}"))
        commit = ""
        for field in fields:
            if not field.lstrip().startswith(":"):
                commit = field.strip()
                continue
            _, mode, old_blob, new_blob, status = field.split()
            path = next(fields)
            if not mode.startswith("100") or old_blob == new_blob:
                continue
            if wanted is not None and commit not in wanted:
                continue
            old, new = self._read(old_blob), self._read(new_blob)
            has_the_old = old is not None or status == "A"
            if has_the_old and new is not None and not new.startswith(LFS_POINTER):
                yield Edit(commit[:10], path, old, new)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The path and the bytes of each regular file at HEAD."""
        for entry in self._run("ls-tree", "-r", "HEAD"):
            details, _, path = entry.partition("\t")
            if details.startswith("100") and (data := self._read(details.split()[2])) is not None:
                yield path, data

    def transcript_lines(self, branch: str = TRANSCRIPT_BRANCH) -> Iterator[bytes]:
        """The lines of every `full.jsonl` on the branch."""
        for entry in self._run("ls-tree", "-r", branch):
            if entry.endswith("full.jsonl"):
                yield from (self._read(entry.split()[2]) or b"").split(b"\n")

    def _agent_commits(self) -> set[str]:
        entries = (entry.partition("\n") for entry in self._run("log", "--format=%H%n%an%n%B"))
        return {commit for commit, _, signed in entries if AGENT.search(signed)}

    def _run(self, verb: str, *arguments: str) -> list[str]:
        command = [*self._git, verb, "-z", *arguments]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return output.decode(errors="replace").split("\0")

    def _read(self, blob: str) -> bytes | None:
        """The blob, or None if the clone lacks it or it is more than a write may hold."""
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        size = self._reader.stdout.readline().split()[-1]
        if not size.isdigit():
            return None
        data = self._reader.stdout.read(int(size) + 1)[:-1]
        return data if len(data) <= MAX_BYTES else None


def transcript_edits(lines: Iterable[bytes]) -> Iterator[Edit]:
    """Each Write and Edit call that succeeded in Claude Code transcripts, once.

    The result of such a call holds the whole file as it was, so no other state is needed.
    """
    seen = set()
    for line in lines:
        if b'"originalFile"' not in line:
            continue
        try:
            edit = _edit_of(json.loads(line))
        except (ValueError, LookupError, TypeError):  # A cut line, or another kind of record.
            continue
        # A session that was saved several times repeats its earlier calls.
        if edit and edit.source not in seen:
            seen.add(edit.source)
            yield edit


def _edit_of(record: dict[str, Any]) -> Edit | None:
    result = record["toolUseResult"]
    call = record["message"]["content"][0]["tool_use_id"]
    path = _relative(result["filePath"], record.get("cwd", ""))
    before = result["originalFile"]
    old = None if before is None else before.encode()
    if "content" in result:
        return Edit(call, path, old, result["content"].encode())
    search, replacement = result["oldString"], result["newString"]
    if before is None or search not in before:
        return None
    everywhere = bool(result.get("replaceAll"))
    after = before.replace(search, replacement, -1 if everywhere else 1)
    hunks = tuple(result.get("structuredPatch", ()))
    return Edit(call, path, old, after.encode(), search, replacement, everywhere, hunks)


def _relative(path: str, folder: str) -> str:
    """The path within the session's folder or, for a file outside it, the bare name."""
    file = PureWindowsPath(path)  # It takes either separator.
    return (
        file.relative_to(folder).as_posix() if folder and file.is_relative_to(folder) else file.name
    )
