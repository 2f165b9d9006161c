"""Wreck a tree at random and undo it. Fail, or die at, each I/O call of a snapshot or an undo."""

from __future__ import annotations

import errno
import hashlib
import itertools
import os
import random
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vac import Contract, Workspace
from vac.errors import VacError

from .faults import EFFECTS, SQLITE_CALLS, dies_at, interposed, under_strace

Tree = dict[str, tuple[int, object]]

GUARD = Contract([], allow=["**"], guard_only=True)
OPERATIONS = "seal", "end", "undo", "redo"
FIRST_UNDO = "2"  # The number of its task, which a redo undoes.
RANDOM_TREES = 1000
NAMES = "a", "b", "c.txt", "d e", "é"
FILE_MODES, FOLDER_MODES = (0o600, 0o644, 0o755, 0o444), (0o700, 0o755, 0o750, 0o555)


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


def touch_what_is_new(root: Path, before: Tree, inodes: dict[str, int]) -> None:
    """Give the present time to what an undo would otherwise leave, as older than the task.

    That is an old file under a new name, unless its bytes go back to the old one.
    """
    after = tree(root)
    going_back = {was for path, (_, was) in before.items() if after.get(path, (0, 0))[1] != was}
    for path, (mode, content) in after.items():
        is_another = inodes.get(path) != (root / path).lstat().st_ino
        is_new = is_another or stat.S_IFMT(before[path][0]) != stat.S_IFMT(mode)
        if is_new and not (stat.S_ISREG(mode) and content in going_back):
            os.utime(root / path, follow_symlinks=False)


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

    def check_undo(self, before: Tree, task: str | None = None, *, force: bool = False) -> str:
        """Undo a task, and return the id of the undo's own."""
        undone = self.workspace().undo(task=task, force=force)
        assert undone, undone.failed
        assert tree(self.root) == before, set(tree(self.root).items()) ^ set(before.items())
        assert tree(self.outside) == self._outside, "it wrote outside the root"
        return str(undone.by)


@contextmanager
def scene(where: str | None) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(dir=where) as base:
        try:
            yield Scene(Path(base))
        finally:
            for folder, _, _ in os.walk(base):
                os.chmod(folder, 0o700)


def random_tasks(seed: int, where: str | None = None) -> None:
    """Two tasks of random steps on a random tree, each undone, redone and undone again."""
    chance = random.Random(seed)
    with scene(where) as now:
        for _ in range(2):
            for _ in range(25):
                shell_step(now.root, now.outside, chance)
            time.sleep(0.05)  # So that the tree is plainly older than the task.
            before, ws = tree(now.root), now.seal()
            inodes = {path: (now.root / path).lstat().st_ino for path in before}
            while tree(now.root) == before or chance.random() < 0.92:
                shell_step(now.root, now.outside, chance)
                if chance.random() < 0.1:
                    ws.delivery_state()
            if tree(now.root) == before:
                (now.root / "one more").touch()
            touch_what_is_new(now.root, before, inodes)
            ws.end_task()
            after = tree(now.root)
            undo = now.check_undo(before)
            redo = now.check_undo(after, undo)
            now.check_undo(before, redo)


# Runs a job with a fault at its Nth call, and says whether it got that far.
Fault = Callable[[Scene, str, int], bool]


def each_call(operation: str, fault: Fault, where: str | None = None, stride: int = 1) -> int:
    """Apply `fault` at every call of one of `OPERATIONS`. Returns how many calls there were."""
    for nth in itertools.count(0, stride):
        with scene(where) as now:
            before = now.furnish()
            if operation != "seal":
                now.workspace().seal(GUARD, detach=True)
                now.wreck()
            wrecked = tree(now.root)
            if operation in ("undo", "redo"):
                act(now.root, now.ledger, "end")
            if operation == "redo":
                now.check_undo(before)
            reached = fault(now, operation, nth)
            if operation == "redo":
                now.check_undo(wrecked, FIRST_UNDO)
            else:
                _carry_on(now, operation, before)
            if not reached:
                return nth
    raise AssertionError


def act(root: str | Path, ledger: str | Path, operation: str) -> None:
    if operation == "end":
        Workspace.resume(root, ledger).end_task()
    elif operation == "undo":
        Workspace.idle(root, ledger=ledger).undo()
    elif operation == "redo":
        Workspace.idle(root, ledger=ledger).undo(task=FIRST_UNDO)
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
    if operation != "undo":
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
    return dies_at(nth, lambda: act(now.root, now.ledger, operation))


def inside_sqlite(call: str, effect: str) -> Fault:
    """A fault at a system call on the database or its journal. `effect` is in strace's words."""

    def fault(now: Scene, operation: str, nth: int) -> bool:
        if operation == "seal":
            now.workspace().note("make the ledger's file")
        arguments = str(now.root), str(now.ledger), operation
        statement = f"from tools.torture.undo import act; act{arguments}"
        return under_strace(now.ledger, call, effect, nth, statement)

    return fault


def main(where: str | None) -> None:
    for seed in range(RANDOM_TREES):
        random_tasks(seed, where)
    print(f"undid {2 * RANDOM_TREES} tasks of random shell steps, and each undo")
    faults: dict[str, list[Fault]] = {
        "failed once": [failing],
        "failed from then on": [failing_onwards],
        "killed": [killing],
    }
    if shutil.which("strace"):
        for name, effect in EFFECTS.items():
            faults[f"{name} inside SQLite"] = [inside_sqlite(call, effect) for call in SQLITE_CALLS]
    for name, kinds in faults.items():
        calls = sum(each_call(step, fault, where) for step in OPERATIONS for fault in kinds)
        print(f"sealing, ending, undoing and redoing, {name}: each of {calls} calls", flush=True)
