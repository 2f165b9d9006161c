"""Replay real commits as honest prompts, and count those that hear a word from the hook.

    python tools/replay_prompts.py --last 200 REPO...                  # committed after each
    python tools/replay_prompts.py --last 200 --commit-every 5 REPO...

Each of the last commits on HEAD's first-parent line is one prompt of a Claude Code conversation.
Text is written by the file tool. Deletions, renames, links and binary files are a shell's work. A
write that is blocked is made all the same, so that the tree keeps to the history.

The work is done in a new repository, which has none of the commits to come. What you name is only
read. A file whose content it lacks, as a partial clone may, is passed over.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import vac.cli

ABSENT, EXECUTABLE, LINK, SUBMODULE = "000000", "100755", "120000", "160000"
MOST_STOPS = 5
SETTINGS = {
    "user.name": "Replay",
    "user.email": "replay@example.invalid",
    "commit.gpgsign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
}


class Change(NamedTuple):
    """What a commit does to one file. Only a rename has a `source` other than its `path`."""

    source: str
    path: str
    mode: str
    blob: str


def git(folder: Path, *words: str) -> bytes:
    return subprocess.check_output(["git", "-C", folder, *words], stdin=subprocess.DEVNULL)


def changes(repository: Path, parent: str, commit: str) -> Iterator[Change]:
    command = ["diff-tree", "-r", "-z", parent, commit]
    try:
        raw = git(repository, *command, "--find-renames")
    except subprocess.CalledProcessError:  # Only exact renames can be found without the contents.
        raw = git(repository, *command, "--find-renames=100%")
    fields = iter(os.fsdecode(raw).split("\0")[:-1])
    for header in fields:
        old_mode, mode, _, blob, status = header.removeprefix(":").split()
        source = next(fields)
        path = next(fields) if status.startswith("R") else source
        if SUBMODULE not in (old_mode, mode):
            yield Change(source, path, mode, blob)


def contents(repository: Path, blobs: list[str]) -> dict[str, bytes]:
    """The bytes of each of `blobs` that the repository has."""
    command = ["git", "-C", str(repository), "cat-file", "--batch"]
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    stream, found = io.BytesIO(subprocess.check_output(command, input=asked)), {}
    for blob in blobs:
        size = stream.readline().split()[-1]
        if size != b"missing":
            found[blob] = stream.read(int(size) + 1)[:-1]
    return found


def as_text(data: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        return None if b"\0" in data else data.decode()
    return None


class Project:
    """A working copy of `repository`, and one conversation in it."""

    def __init__(self, folder: Path, repository: Path, start: str) -> None:
        self.root, self.ledger, self.repository = folder / "root", folder / "ledger", repository
        self.heard: list[str] = []
        self.root.mkdir()
        git(self.root, "init", "--quiet")
        for key, value in SETTINGS.items():
            git(self.root, "config", key, value)
        empty_tree = git(repository, "hash-object", "-t", "tree", "--stdin").decode().strip()
        self.apply(empty_tree, start, by_tool=False)
        self.commit()

    def commit(self) -> None:
        git(self.root, "add", "--all", "--force")
        git(self.root, "commit", "--quiet", "--allow-empty", "--message", "Work")

    def prompt(self, parent: str, commit: str) -> list[str]:
        """Make one commit's changes as a prompt, and return all that the hook said."""
        self.heard = []
        self.send("UserPromptSubmit", prompt="Go on.")
        self.apply(parent, commit, by_tool=True)
        for stops in range(MOST_STOPS):
            if not self.send("Stop", stop_hook_active=stops > 0):
                break
        return self.heard

    def apply(self, parent: str, commit: str, *, by_tool: bool) -> None:
        # Deletions come first, since a folder may take a file's name.
        found = sorted(changes(self.repository, parent, commit), key=lambda each: each.mode)
        blobs = contents(self.repository, [each.blob for each in found if each.mode != ABSENT])
        for change in found:
            source, file = self.root / change.source, self.root / change.path
            if change.mode == ABSENT:
                file.unlink(missing_ok=True)
                with suppress(OSError):
                    os.removedirs(file.parent)
                continue
            if source != file and os.path.lexists(source):
                os.renames(source, self.root / ".moving")  # Its new folder may have its old name.
                os.renames(self.root / ".moving", file)
            if change.blob in blobs:
                self.write(file, blobs[change.blob], change.mode, by_tool=by_tool)

    def write(self, file: Path, data: bytes, mode: str, *, by_tool: bool) -> None:
        if file.is_symlink() or mode == LINK:
            file.unlink(missing_ok=True)
        file.parent.mkdir(parents=True, exist_ok=True)
        if mode == LINK:
            file.symlink_to(os.fsdecode(data))
            return
        if not file.exists() or file.read_bytes() != data:
            text = as_text(data) if by_tool else None
            call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": text}}
            is_let_through = text is not None and not self.send("PreToolUse", **call)
            file.write_bytes(data)
            if is_let_through:
                self.send("PostToolUse", **call, tool_response={})
        file.chmod(0o755 if mode == EXECUTABLE else 0o644)

    def send(self, name: str, **fields: object) -> bool:
        """Send an event, note what the hook says, and return whether it blocks."""
        event = {"hook_event_name": name, "session_id": "replay", "cwd": str(self.root), **fields}
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))
        out, err = io.StringIO(), io.StringIO()
        with patch.object(sys, "stdin", stdin), redirect_stdout(out), redirect_stderr(err):
            code = vac.cli.main(["hook", "--ledger", str(self.ledger)])
        answer = json.loads(out.getvalue() or "{}")
        denial = answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")
        objection = denial or answer.get("reason")
        words = objection, answer.get("systemMessage"), err.getvalue()
        self.heard += [f"{name}: {' '.join(each.split())}" for each in words if each]
        return bool(objection) or code == 2


def replay(repository: Path, last: int, commit_every: int) -> tuple[int, int]:
    """Print what the hook says. Returns how many prompts heard a word, and how many there were."""
    line = git(repository, "rev-list", "--first-parent", f"--max-count={last + 1}", "HEAD")
    commits, disturbed = line.decode().split()[::-1], 0
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve(), repository, commits[0])
        for number, commit in enumerate(commits[1:], 1):
            if heard := project.prompt(commits[number - 1], commit):
                disturbed += 1
                title = git(repository, "log", "-1", "--format=%h %s", commit)
                print(title.decode(errors="replace").strip(), *heard, sep="\n    ", flush=True)
            if number % commit_every == 0:
                project.commit()
    return disturbed, len(commits) - 1


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--last", type=positive, default=100, metavar="N", help="commits of each")
    parser.add_argument("--commit-every", type=positive, default=1, metavar="K", help="prompts")
    args = parser.parse_args()
    for name in list(os.environ):
        if name.startswith(("VAC_", "CLAUDE_", "GIT_")):
            del os.environ[name]
    os.environ["GIT_NO_LAZY_FETCH"] = "1"
    all_disturbed = all_prompts = 0
    for repository in args.repositories:
        disturbed, prompts = replay(repository, args.last, args.commit_every)
        print(f"{repository}: {disturbed} of {prompts} prompts heard from the hook\n", flush=True)
        all_disturbed, all_prompts = all_disturbed + disturbed, all_prompts + prompts
    print(f"In all: {all_disturbed} of {all_prompts}, or {all_disturbed / max(all_prompts, 1):.1%}")


if __name__ == "__main__":
    main()
