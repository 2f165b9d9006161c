"""Wreck a tree at random and undo it. Fail, or die at, each I/O call of a snapshot or an undo."""

from __future__ import annotations

import errno
import hashlib
import itertools
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vac import Contract, Workspace
from vac.errors import VacError

from .faults import fork, interposed

Tree = dict[str, tuple[int, object]]

GUARD = Contract([], allow=["**"], guard_only=True)
OPERATIONS = "seal", "end", "undo"
RANDOM_TREES = 1000
NAMES = "a", "b", "c.txt", "d e", "é"
FILE_MODES, FOLDER_MODES = (0o600, 0o644, 0o755, 0o444), (0o700, 0o755, 0o750, 0o555)
# What SQLite asks of the kernel. Python cannot come between the two, but strace can.
SQLITE_CALLS = "pwrite64", "pread64", "fdatasync", "ftruncate"


def tree(root: Path) -> Tree:
    """The kind, mode and content of everything under `root`."""
    found: Tree = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in (*folders, *files)):
            mode = path.lstat().st_mode
            content: object = os.readlink(path) if stat.S_ISLNK(mode) else None
            content = path.read_bytes() if stat.S_ISREG(mode) else content
            found[path.relative_to(root).as_posix()] = mode, content
    return found


def shell_step(root: Path, outside: Path, chance: random.Random) -> None:
    """Do one thing that a shell might. A step that makes no sense where it lands does nothing."""
    present = [root / path for path in sorted(tree(root))]
    folders = [root, *(path for path in present if path.is_dir() and not path.is_symlink())]
    new = chance.choice(folders) / chance.choice(NAMES)
    old = chance.choice(present or [new])
    text = chance.choice([b"", b"same\n", chance.randbytes(chance.randrange(1, 300))])

    def write(path: Path, mode: str) -> None:
        if not path.is_symlink():
            with open(path, mode) as file:
                file.write(text)

    def remove() -> None:
        shutil.rmtree(old) if old in folders else old.unlink()

    def edit_unseen() -> None:
        if not old.is_symlink():
            info = old.stat()
            old.write_bytes(chance.randbytes(len(old.read_bytes())))
            os.utime(old, ns=(info.st_atime_ns, info.st_mtime_ns))

    def chmod() -> None:
        if not old.is_symlink():
            old.chmod(chance.choice(FOLDER_MODES if old in folders else FILE_MODES))

    def swap() -> None:
        was_folder = old in folders
        remove()
        if not was_folder:
            old.mkdir()
        write(old if was_folder else old / "a", "wb")

    def swap_for_a_link() -> None:
        remove()
        old.symlink_to(chance.choice([outside, outside / "a"]))

    steps: list[Callable[[], object]] = [
        *[lambda: write(new, "wb"), new.mkdir] * 3,
        lambda: write(old, "ab"),
        lambda: write(old, "wb"),
        lambda: old.rename(new),
        lambda: new.symlink_to(chance.choice([*NAMES, "..", str(outside)])),
        lambda: os.link(old, new, follow_symlinks=False),
        *(remove, edit_unseen, chmod, swap, swap_for_a_link),
    ]
    with suppress(OSError):
        chance.choice(steps)()


class Scene:
    """A root with a ledger, and beside it a folder that nothing may touch."""

    def __init__(self, base: Path) -> None:
        self.root, self.ledger, self.outside = base / "root", base / "ledger", base / "outside"
        for folder in self.root, self.outside:
            folder.mkdir()
        (self.outside / "a").write_bytes(b"not yours\n")
        self._outside = tree(self.outside)

    def workspace(self) -> Workspace:
        return Workspace.idle(self.root, ledger=self.ledger, watch=True)

    def seal(self) -> Workspace:
        ws = self.workspace()
        ws.seal(GUARD)
        return ws

    def furnish(self) -> Tree:
        for name in "kept.txt", "gutted.txt", "gone/deep/file", "to-folder", "to-link/a", "ro/a":
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(f"what {name} held\n".encode() * 9)
        (self.root / "gone/deep/file").chmod(0o600)
        (self.root / "gone").chmod(0o750)
        (self.root / "ro").chmod(0o555)
        (self.root / "link").symlink_to("kept.txt")
        return tree(self.root)

    def wreck(self) -> None:
        for name in "gutted.txt", "ro/a":
            (self.root / name).write_bytes(b"pass\n")
        for name in "gone", "to-link":
            shutil.rmtree(self.root / name)
        for name in "to-folder", "link":
            (self.root / name).unlink()
        (self.root / "to-link").symlink_to(self.outside)
        (self.root / "to-folder").mkdir()
        (self.root / "to-folder/new.txt").write_bytes(b"the agent's work\n")

    def check_undo(self, before: Tree, *, force: bool = False) -> None:
        assert self.workspace().undo(force=force)
        assert tree(self.root) == before, set(tree(self.root).items()) ^ set(before.items())
        assert tree(self.outside) == self._outside, "it wrote outside the root"


@contextmanager
def scene(where: str | None) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(dir=where) as base:
        try:
            yield Scene(Path(base))
        finally:
            for folder, _, _ in os.walk(base):
                os.chmod(folder, 0o700)


def random_tasks(seed: int, where: str | None = None) -> None:
    """Two tasks of random steps on a random tree, each of them undone."""
    chance = random.Random(seed)
    with scene(where) as now:
        for _ in range(2):
            for _ in range(25):
                shell_step(now.root, now.outside, chance)
            before, ws = tree(now.root), now.seal()
            while tree(now.root) == before or chance.random() < 0.92:
                shell_step(now.root, now.outside, chance)
                if chance.random() < 0.1:
                    ws.delivery_state()
            if tree(now.root) == before:
                (now.root / "one more").touch()
            ws.end_task()
            now.check_undo(before)


# Runs a job with a fault at its Nth call, and says whether it got that far.
Fault = Callable[[Scene, str, int], bool]


def each_call(operation: str, fault: Fault, where: str | None = None, stride: int = 1) -> int:
    """Apply `fault` at every call of "seal", "end" or "undo". Returns how many calls there were."""
    for nth in itertools.count(0, stride):
        with scene(where) as now:
            before = now.furnish()
            if operation != "seal":
                now.workspace().seal(GUARD, detach=True)
                now.wreck()
            if operation == "undo":
                Workspace.resume(now.root, now.ledger).end_task()
            reached = fault(now, operation, nth)
            _carry_on(now, operation, before)
            if not reached:
                return nth
    raise AssertionError


def act(root: str | Path, ledger: str | Path, operation: str) -> None:
    if operation == "end":
        Workspace.resume(root, ledger).end_task()
    elif operation == "undo":
        Workspace.idle(root, ledger=ledger).undo()
    else:
        ws = Workspace.idle(root, ledger=ledger, watch=True)
        ws.seal(GUARD, detach=True)


def _carry_on(now: Scene, operation: str, before: Tree) -> None:
    if operation == "seal":
        assert tree(now.root) == before
        try:
            lost = Workspace.resume(now.root, now.ledger).unkept()
        except VacError:
            lost = None
        if lost:  # Sealing said that it could not read something, so the task is not started.
            Workspace.resume(now.root, now.ledger).end_task()
        if lost is None or lost:
            act(now.root, now.ledger, "seal")
        now.wreck()
    with suppress(VacError):
        act(now.root, now.ledger, "end")
    # A task whose last tree could not be kept still ends, but its end says nothing to an undo.
    now.check_undo(before, force=operation == "end")
    # What the undo replaced is not lost either.
    now.workspace().restore("gutted.txt", hashlib.sha256(b"pass\n").hexdigest())


def failing(now: Scene, operation: str, nth: int, *, onwards: bool = False) -> bool:
    calls = itertools.count()

    def before(name: str) -> None:
        number = next(calls)
        if number == nth or (onwards and number > nth):
            raise OSError(errno.ENOSPC if name == "write" else errno.EIO, f"{name} failed")

    with suppress(VacError), interposed(before):
        act(now.root, now.ledger, operation)
    return next(calls) > nth


def failing_onwards(now: Scene, operation: str, nth: int) -> bool:
    return failing(now, operation, nth, onwards=True)


def killing(now: Scene, operation: str, nth: int) -> bool:
    calls = itertools.count()

    def before(name: str) -> None:
        if next(calls) == nth:
            os.kill(os.getpid(), signal.SIGKILL)

    def job() -> None:
        with interposed(before):
            act(now.root, now.ledger, operation)

    status = os.waitpid(fork(job), 0)[1]
    assert status in (0, signal.SIGKILL)
    return bool(status)


def inside_sqlite(call: str, effect: str) -> Fault:
    """A fault at a system call on the database or its journal. `effect` is in strace's words."""

    def fault(now: Scene, operation: str, nth: int) -> bool:
        now.workspace().note("make the ledger's folder")
        database = next(now.ledger.iterdir()) / "contents.sqlite"
        trace = now.ledger.with_name("trace")
        code = (
            "import contextlib, sys; from tools.torture.undo import VacError, act\n"
            "with contextlib.suppress(VacError): act(*sys.argv[1:])"
        )
        command = ["strace", "-o", str(trace), "-P", str(database), "-P", f"{database}-journal"]
        command += ["-e", f"trace={call}", "-e", f"inject={call}:{effect}:when={nth + 1}"]
        command += [sys.executable, "-c", code, str(now.root), str(now.ledger), operation]
        assert subprocess.call(command) in (0, -signal.SIGKILL)
        return trace.read_text(encoding="utf-8").count(f"{call}(") > nth

    return fault


def main(where: str | None) -> None:
    for seed in range(RANDOM_TREES):
        random_tasks(seed, where)
    print(f"undid {2 * RANDOM_TREES} tasks of random shell steps")
    faults: dict[str, list[Fault]] = {
        "failed once": [failing],
        "failed from then on": [failing_onwards],
        "killed": [killing],
    }
    if shutil.which("strace"):
        for name, effect in ("failed", "error=EIO"), ("killed", "signal=KILL"):
            faults[f"{name} inside SQLite"] = [inside_sqlite(call, effect) for call in SQLITE_CALLS]
    for name, kinds in faults.items():
        calls = sum(each_call(step, fault, where) for step in OPERATIONS for fault in kinds)
        print(f"sealing, ending and undoing, {name}: each of {calls} calls", flush=True)
