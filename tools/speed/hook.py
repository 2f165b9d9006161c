"""Times `vac hook` as a whole process in a large tree, beside a bare start and a bare walk.

python -m tools.speed.hook [--files 100000]
"""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from .commands import BASELINE, ENVIRONMENT, PER_FOLDER, VAC, commit_all, run
from .snapshots import BARE_WALK
from .timing import bar, duration, table

WRITE_BAR, WALK_BAR = 2, 2
ROUNDS = 15
SOURCE = "".join(f"def f{number}():\n    return {number}\n\n\n" for number in range(50))


def cpu(argv: Sequence[str], stdin: str = "", cwd: Path | None = None) -> float:
    """Run a command that has nothing to say, and return its seconds of CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    said = subprocess.check_output(argv, input=stdin, cwd=cwd, env=ENVIRONMENT, text=True)
    assert said.strip() in ("", "{}"), said
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Project:
    """A repository of small files, and a conversation in it that edits a module at each prompt."""

    def __init__(self, folder: Path, files: int) -> None:
        self.root, self._ledger = folder / "root", folder / "ledger"
        for number in range(files):
            module = self.root / f"package{number // PER_FOLDER**2}/module{number // PER_FOLDER}"
            module.mkdir(parents=True, exist_ok=True)
            (module / f"file{number}.py").write_text(f"NUMBER = {number}\n", encoding="utf-8")
        self._edited = self.root / "app.py"
        self._edited.write_text(SOURCE, encoding="utf-8")
        self._call: dict[str, str] = {}
        commit_all(self.root)

    def hook(self, name: str, **fields: object) -> float:
        event = {"hook_event_name": name, "session_id": "bench", "cwd": str(self.root), **fields}
        return cpu([*VAC, "hook", "--ledger", str(self._ledger)], json.dumps(event), self.root)

    def before_a_write(self) -> float:
        self._call = {"file_path": str(self._edited), "content": f"{SOURCE}NOW = {time.time()}\n"}
        return self.hook("PreToolUse", tool_name="Write", tool_input=self._call)

    def after_the_write(self) -> float:
        self._edited.write_text(self._call["content"], encoding="utf-8")
        return self.hook("PostToolUse", tool_name="Write", tool_input=self._call)

    def keep_all(self) -> float:
        """A prompt keeps only what it can in a few seconds, and `vac run` keeps all."""
        return run([*VAC, "run", "--ledger", str(self._ledger), "--", *BASELINE], self.root)


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    files = parser.parse_args(argv).files
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), files)
        print(f"the first `vac run`, among {files:,} files: {duration(project.keep_all())}\n")
        steps: dict[str, Callable[[], float]] = {
            "A bare start": partial(cpu, BASELINE),
            "A bare walk": partial(cpu, [sys.executable, "-c", BARE_WALK, str(project.root)]),
            "A prompt": partial(project.hook, "UserPromptSubmit"),
            "Before a write": project.before_a_write,
            "After it": project.after_the_write,
            '"Done"': partial(project.hook, "Stop"),
        }
        rounds = [[step() for step in steps.values()] for _ in range(ROUNDS)]
    times = list(map(statistics.median, zip(*rounds, strict=True)))
    table(["A new process", "CPU time"], zip(steps, map(duration, times), strict=True))
    start, walk, prompt, write, _, done = times
    bar("before a write, in bare starts", write / start, at_most=WRITE_BAR)
    bar("a prompt less a bare start, in bare walks", (prompt - start) / walk, at_most=WALK_BAR)
    bar('"done" less a bare start, in bare walks', (done - start) / walk, at_most=WALK_BAR)


if __name__ == "__main__":
    main(sys.argv[1:])
