"""Try vac's gates on a git history before you trust them.

    python tools/replay_history.py REPO...                # every edit: how many are stopped?
    python tools/replay_history.py --agent REPO...        # what coding agents committed
    python tools/replay_history.py --transcripts REPO...  # Claude Code's own Write and Edit calls
    python tools/replay_history.py --damage REPO...       # damaged files: how many are caught?

Each change to a text file is sent as a model's write of a required file, over its previous
version, in a temporary folder. With --transcripts, an argument is a repository with the branch
entire/checkpoints/v1, or a .jsonl file. What you name is only read.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from damage_files import DAMAGES, Write, as_text
from real_edits import Edit, Repository, transcript_edits

from vac import Workspace, WriteRefused, formats
from vac.errors import Problem
from vac.proposal import Request
from vac.tool.others import OthersLines

HALVING = "halving"
# These follow from the contract's own terms, and do not depend on a judgement of the content.
COUNTED_APART = (HALVING, "stale", "blank")


class Objection(NamedTuple):
    """Why a write was refused or withheld."""

    rule: str
    detail: str


def objection(write: Write, *, allow_shrink: bool = False) -> Objection | None:
    """Send the write through the gates as the tool does, and say what stops it, if anything."""
    request = Request(
        write.path, write.text, "append" if write.append else "write", from_model=OthersLines()
    )
    with tempfile.TemporaryDirectory() as root:
        try:
            target = Workspace.idle(root).resolve(write.path)
        except WriteRefused:  # A name that this platform cannot hold is no damage.
            return None
        if write.old is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(write.old)
        workspace = Workspace(root, [f"./{write.path}"], allow_shrink=allow_shrink)
        try:
            workspace._write(request)
        except WriteRefused as refused:
            return Objection(_rule(write, refused.problem), refused.detail)
        problems = [*workspace.audit().problems.values()]
    return Objection(_rule(write, problems[0]), problems[0].detail) if problems else None


def _rule(write: Write, problem: Problem) -> str:
    if rule := getattr(problem, "rule", ""):
        return str(rule)
    names = {
        "malformed": f"format:{formats.name_of(write.path)}",
        "overwrite": HALVING,
        "empty": "shell" if write.text.strip() else "blank",
    }
    return names.get(problem.reason, problem.reason)


def _edits(path: Path, options: argparse.Namespace) -> Iterator[Edit]:
    if options.transcripts and path.is_file():
        with path.open("rb") as lines:
            yield from transcript_edits(lines)
        return
    with Repository(path) as repository:
        if options.transcripts:
            yield from transcript_edits(repository.transcript_lines())
        else:
            yield from repository.commit_edits(agents_only=options.agent, created=options.agent)


def replay(options: argparse.Namespace) -> None:
    """Print how many of the real writes each rule stops."""
    all_writes, totals = 0, Counter[str]()
    for path in options.repositories:
        writes, counts = 0, Counter[str]()
        for edit in _edits(path, options):
            if (text := as_text(edit.new)) is None:
                continue
            writes += 1
            if stopped := objection(Write(edit.path, edit.old, text)):
                counts[stopped.rule] += 1
                if options.verbose:
                    print(f"{edit.source} {edit.path!r} [{stopped.rule}] {stopped.detail}")
        print(f"{path}: {_summary(writes, counts)}", flush=True)
        all_writes += writes
        totals.update(counts)
    if len(options.repositories) > 1:
        print(f"all: {_summary(all_writes, totals)}")


def _summary(writes: int, counts: Counter[str]) -> str:
    by_rule = {name: count for name, count in counts.most_common() if name not in COUNTED_APART}
    groups = {"content rules": sum(by_rule.values())} | {
        name: counts[name] for name in COUNTED_APART
    }
    shares = (f"{name} {count} ({count / max(writes, 1):.3%})" for name, count in groups.items())
    summary = f"{writes} writes; stopped by {', '.join(shares)}"
    rules = ", ".join(f"{name} {count}" for name, count in by_rule.items())
    return f"{summary}; by rule: {rules}" if rules else summary


def _sound_files(path: Path, versions: int) -> Iterator[tuple[str, bytes]]:
    """The newest versions of each file that the gates accept as a new file, and binary files."""
    seen: Counter[str] = Counter()
    with Repository(path) as repository:
        for edit in repository.commit_edits(created=True):
            seen[edit.path] += 1
            if seen[edit.path] > versions or not edit.new:
                continue
            text = as_text(edit.new)
            if text is None or not objection(Write(edit.path, None, text)):
                yield edit.path, edit.new


def spoil(options: argparse.Namespace) -> None:
    """Print how many files that were damaged in each way are stopped."""
    made, visible, caught = Counter[str](), Counter[str](), Counter[str]()
    for path in options.repositories:
        for name, data in _sound_files(path, options.versions):
            for kind, spoiler in DAMAGES.items():
                write = spoiler(name, data, random.Random(f"{kind} {name} {len(data)}"))
                if write is None:
                    continue
                made[kind] += 1
                if not write.visible:
                    continue
                visible[kind] += 1
                # With halving lifted, so that it takes none of the credit.
                if objection(write, allow_shrink=True):
                    caught[kind] += 1
                elif options.verbose:
                    print(f"missed [{kind}] {name!r}: {write.note or write.text[-80:]!r}")
    print(f"{'damage':<24}{'files':>8}{'visible':>9}{'caught':>8}{'share':>8}")
    for kind in DAMAGES:
        share = f"{caught[kind] / visible[kind]:.1%}" if visible[kind] else "-"
        print(f"{kind:<24}{made[kind]:>8}{visible[kind]:>9}{caught[kind]:>8}{share:>8}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", metavar="REPO", nargs="+", type=Path)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--agent", action="store_true", help="only agents' commits, new files too")
    mode.add_argument("--transcripts", action="store_true", help="read Claude Code's transcripts")
    mode.add_argument("--damage", action="store_true", help="damage each file in every way")
    parser.add_argument("--versions", type=int, default=1, help="of each file to damage (1)")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each refusal or miss")
    options = parser.parse_args()
    try:
        (spoil if options.damage else replay)(options)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"cannot read the history: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
