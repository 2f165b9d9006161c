"""Try vac's damage rules on a git history before you trust them.

    python tools/replay_history.py REPO...            # honest edits: how many are refused?
    python tools/replay_history.py --damage REPO...   # damaged files: how many are caught?

Each change to a text file is replayed through the gates, as a write of a required file over its
previous version, in a temporary folder. The repositories are only read.
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from damage_files import DAMAGES, Write, as_text

from vac import Workspace, WriteRefused, damage
from vac.damage.change import Change
from vac.damage.rules import RULES

MAX_BYTES = 8 * 2**20
HALVING = "halving"


class Repository:
    def __init__(self, path: Path) -> None:
        self.git = ["git", "-C", str(path)]
        self.name = Path(os.path.abspath(path)).name.removesuffix(".git")

    def changes(self, statuses: str) -> Iterator[tuple[str, str, str, str]]:
        """(commit, path, old blob, new blob) of each change to a regular file, newest first."""
        options = ["--no-merges", "--no-renames", "--raw", "--no-abbrev", "--root", "--format=%H"]
        command = [*self.git, "log", "-z", *options, f"--diff-filter={statuses}"]
        log = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        fields, commit = iter(log.decode(errors="replace").split("\0")), ""
        for field in fields:
            if not field.lstrip().startswith(":"):
                commit = field.strip()
                continue
            _, mode, old, new, _ = field.split()
            path = next(fields)
            if mode.startswith("100") and old != new:
                yield commit, path, old, new

    def __enter__(self) -> Repository:
        command = [*self.git, "cat-file", "--batch"]
        self.reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *error: object) -> None:
        self.reader.communicate()

    def read(self, blob: str) -> bytes | None:
        """None if the clone lacks the blob, or it is more than a write may hold."""
        assert self.reader.stdin and self.reader.stdout
        self.reader.stdin.write(f"{blob}\n".encode())
        self.reader.stdin.flush()
        size = self.reader.stdout.readline().split()[-1]
        if not size.isdigit():
            return None
        data = self.reader.stdout.read(int(size) + 1)[:-1]
        return data if len(data) <= MAX_BYTES else None


def refusal(write: Write, *, allow_shrink: bool = False) -> tuple[str, str] | None:
    """The rule and the detail, if the gates refuse this write."""
    with tempfile.TemporaryDirectory() as root:
        try:
            # Without a contract first: a name that this platform cannot hold is no damage.
            target = Workspace.idle(root).resolve(write.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(write.old)
            workspace = Workspace(root, [f"./{write.path}"], allow_shrink=allow_shrink)
            workspace.preview(write.path, write.text, append=write.append)
        except WriteRefused as refused:
            return _rule(write, refused.reason), refused.detail
    return None


def _rule(write: Write, reason: str) -> str:
    new = (write.old if write.append else b"") + write.text.encode()
    change = Change(write.path, write.old, new, append=write.append)
    if reason == "malformed" and (finding := damage.malformed(change, required=True)):
        return finding.rule
    if reason == "overwrite":
        return finding.rule if (finding := damage.lost(change)) else HALVING
    return reason


def replay(repositories: list[Path], verbose: bool) -> None:
    names = {rule.name for rule in RULES}
    totals: Counter[str] = Counter()
    for path in repositories:
        counts: Counter[str] = Counter()
        with Repository(path) as repository:
            for commit, name, old_blob, new_blob in repository.changes("M"):
                old, text = repository.read(old_blob), as_text(repository.read(new_blob))
                if old is None or text is None:
                    continue
                counts["edits"] += 1
                if refused := refusal(Write(name, old, text)):
                    rule, detail = refused
                    counts[rule] += 1
                    counts["damage rules"] += rule in names
                    if verbose and rule in names:
                        print(f"{commit[:10]} {name!r} [{rule}] {detail}")
        print(f"{repository.name}: {_summary(counts)}", flush=True)
        totals.update(counts)
    if len(repositories) > 1:
        print(f"all: {_summary(totals)}")


def _summary(counts: Counter[str]) -> str:
    edits, shares = counts["edits"], ("damage rules", HALVING)
    parts = [f"{name} {counts[name]} ({counts[name] / max(edits, 1):.3%})" for name in shares]
    rules = [f"{name} {n}" for name, n in counts.most_common() if name not in ("edits", *shares)]
    summary = f"{edits} edits; refused by {', '.join(parts)}"
    return f"{summary}; of all: {', '.join(rules)}" if rules else summary


def _sound_files(path: Path, versions: int) -> Iterator[tuple[str, bytes]]:
    """The newest versions of each file that the gates accept as they are, and binary files."""
    seen: Counter[str] = Counter()
    with Repository(path) as repository:
        for _, name, _, blob in repository.changes("AM"):
            seen[name] += 1
            if seen[name] <= versions and (data := repository.read(blob)):
                text = as_text(data)
                if text is None or not refusal(Write(name, data, text)):
                    yield name, data


def spoil(repositories: list[Path], versions: int, verbose: bool) -> None:
    made: Counter[str] = Counter()
    visible: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for path in repositories:
        for name, data in _sound_files(path, versions):
            for kind, spoiler in DAMAGES.items():
                write = spoiler(name, data, random.Random(f"{kind} {name} {len(data)}"))
                if write is None:
                    continue
                made[kind] += 1
                if not write.visible:
                    continue
                visible[kind] += 1
                # With halving lifted, so that it takes none of the credit.
                if refusal(write, allow_shrink=True):
                    caught[kind] += 1
                elif verbose:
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
    parser.add_argument("--damage", action="store_true", help="damage each file in every way")
    parser.add_argument("--versions", type=int, default=2, help="of each file to damage (2)")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each refusal or miss")
    args = parser.parse_args()
    try:
        if args.damage:
            spoil(args.repositories, args.versions, args.verbose)
        else:
            replay(args.repositories, args.verbose)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"cannot read the history: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
