"""An undo gives back the tree that a task found, and destroys nothing to do so."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from kit import MEMORY_DISK, as_ordinary_user, listing, needs_modes, put, rows, watched

from tools.torture import undo as torture
from vac import ContractViolation, Workspace, WriteRefused
from vac.limits import Limits


@pytest.fixture
def store(tmp_path):
    return tmp_path / "ledger"


def idle(root, store, **options):
    return Workspace.idle(root, ledger=store, **options)


@needs_modes
@pytest.mark.parametrize("seed", range(3))
def test_random_shell_steps_are_undone(seed):
    torture.random_tasks(seed, MEMORY_DISK)


def test_an_undo_keeps_what_it_replaces_and_a_second_goes_no_further(root, store):
    with watched(root, store):
        put(root / "src/a.py", rows(9))
    put(root / ".env", "KEY=1\n")
    before = listing(root)
    with watched(root, store):
        (root / ".env").unlink()
        put(root / "src/a.py", "pass\n")
        put(root / "new/b.txt", "work\n")
    with watched(root, store):
        pass
    after, ws = listing(root), idle(root, store)

    plan = ws.undo(dry_run=True)
    assert (plan.restored, plan.removed) == ([".env", "src/a.py"], ["new", "new/b.txt"])
    assert listing(root) == after
    assert ws.undo() == plan and listing(root) == before
    again = ws.undo()
    assert (again.task, again.restored, again.removed) == (plan.task, [], [])
    ws.restore("new/b.txt")
    assert (root / "new/b.txt").read_bytes() == b"work\n"


def test_an_undo_during_a_later_task_is_not_taken_for_that_tasks_work(root, store):
    put(root / ".env", "KEY=1\n")
    with watched(root, store):
        (root / ".env").unlink()
    with watched(root, store):
        first = idle(root, store).undo()
        assert first.restored == [".env"] and idle(root, store).undo().task == first.task
    assert idle(root, store).undo().task == first.task and (root / ".env").exists()


def test_only_the_given_paths_are_undone_and_a_typo_is_an_error(root, store):
    for name in "a/b/c.txt", "a/d.txt", "ab.txt":
        put(root / name, name)
    with watched(root, store):
        shutil.rmtree(root / "a")
        put(root / "ab.txt", "changed")
    ws = idle(root, store)
    pytest.raises(WriteRefused, ws.restore, "a/b").match("a folder, which an undo")
    assert ws.undo([root / "a/b"]).restored == ["a", "a/b", "a/b/c.txt"]
    assert ws.undo(["./a/"]).restored == ["a/d.txt"]
    assert (root / "ab.txt").read_bytes() == b"changed"
    for wrong in "nothing.txt", "../outside", "":
        pytest.raises(ContractViolation, ws.undo, [wrong])


def test_what_changed_after_the_task_is_left_alone_and_named(root, store):
    for name in "edited", "deleted", "remade", "plain":
        put(root / name, "old\n")
    with watched(root, store):
        for name in "edited", "deleted", "plain", "made/theirs":
            put(root / name, "the agent's\n")
        (root / "remade").unlink()
    (root / "deleted").unlink()
    for name in "edited", "remade", "made/mine":
        put(root / name, "mine\n")
    undone = idle(root, store).undo()
    assert list(undone.left) == ["deleted", "edited", "made", "remade"]
    mine = dict.fromkeys(["edited", "remade", "made/mine"], b"mine\n")
    assert listing(root) == {**mine, "made": False, "plain": b"old\n"}


def test_what_is_not_kept_is_never_destroyed(root, store):
    limits = Limits(kept_file_bytes=100)
    for name in "big", "moved", "deleted":
        put(root / name, rows(50, name))
    put(root / "small", "old\n")
    with watched(root, store, limits=limits):
        put(root / "big", "gutted\n")
        put(root / "small", rows(50))
        put(root / "new", rows(60))
        put(root / "node_modules/x.js", "installed\n")
        (root / "moved").rename(root / "elsewhere")
        (root / "deleted").unlink()
    after = listing(root)
    undone = idle(root, store, limits=limits).undo()
    assert listing(root) == after and not undone
    assert list(undone.left) == ["elsewhere", "new", "node_modules"]
    assert list(undone.failed) == ["big", "deleted", "moved", "small"]


def test_a_task_without_an_end_needs_force_unless_it_is_the_workspaces_own(root, store):
    with watched(root, store):
        put(root / "a.md", rows(9))
    with watched(root, store) as ws:
        (root / "a.md").unlink()
        with pytest.raises(ContractViolation, match="never recorded"):
            idle(root, store).undo()
        assert ws.undo().restored == ["a.md"]
        (root / "a.md").unlink()
        assert idle(root, store).undo(force=True).restored == ["a.md"]
        assert idle(root, store).undo(force=True).removed == []
        assert ws.verify_all_delivered()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("layout", ["loose", "packed", "worktree"])
def test_a_moved_head_needs_force(tmp_path, store, layout):
    def git(*words):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(["git", *who, *words], cwd=top, check=True, capture_output=True)
        if layout == "packed":
            subprocess.run(["git", "pack-refs", "--all"], cwd=top, check=True)

    top = put(tmp_path / "top/sub/a.md", "one\n").parent.parent
    for words in ["init"], ["add", "."], ["commit", "-m", "one"]:
        git(*words)
    if layout == "worktree":
        git("worktree", "add", "../other")
        top = tmp_path / "other"
    ws = idle(top / "sub", store)
    with watched(ws.root, store):
        put(ws.root / "a.md", "two\n")
    assert ws.undo(dry_run=True).restored == ["a.md"]
    git("commit", "-am", "two")
    with pytest.raises(ContractViolation, match="HEAD"):
        ws.undo()
    assert ws.undo(force=True).restored == ["a.md"]


@pytest.mark.skipif(os.mkdir not in os.supports_dir_fd, reason="needs folder descriptors")
def test_folders_nested_past_the_longest_path_stop_neither_audit_nor_undo(root, store):
    put(root / ".env", "KEY=1\n")
    with watched(root, store) as ws:
        (root / ".env").unlink()
        fd = os.open(root, os.O_RDONLY)
        for name in ["d" * 200] * 25:
            os.mkdir(name, dir_fd=fd)
            parent, fd = fd, os.open(name, os.O_RDONLY, dir_fd=fd)
            os.close(parent)
        os.close(fd)
        assert ws.delivery_state()["losses"] == {".env": "deleted"}
    assert ws.undo().restored == [".env"]
    with watched(root, store):
        assert (root / ".env").exists()


def test_a_deleted_root_comes_back(root, store):
    put(root / "a/b.txt", rows(3))
    before = listing(root)
    with watched(root, store):
        shutil.rmtree(root)
    assert idle(root, store).undo() and listing(root) == before


@needs_modes
def test_closed_files_and_folders_are_opened_again(tmp_path):
    def job():
        root, store = tmp_path / "root", tmp_path / "ledger"
        for name in "closed/a", "closed/b", "read-only/c", "d":
            put(root / name, rows(3))
        (root / "read-only").chmod(0o555)
        before = torture.tree(root)
        with watched(root, store):
            put(root / "read-only/c", "changed\n")
            (root / "closed/b").unlink()
            for name in "closed", "d":
                (root / name).chmod(0)
        assert idle(root, store).undo() and torture.tree(root) == before

    with torture.scene(None) as scene:
        tmp_path = scene.root.parent
        as_ordinary_user(tmp_path, job)


def database_with_rows_in_its_log(path, count):
    """As a program that was killed leaves it."""
    live = path.parent.parent / "live.db"
    with closing(sqlite3.connect(live, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); PRAGMA wal_checkpoint")
        db.executemany("INSERT INTO t VALUES (?)", [(n,) for n in range(count)])
        for suffix in "", "-wal":
            shutil.copy(f"{live}{suffix}", f"{path}{suffix}")
    live.unlink()


def count_rows(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT count(*) FROM t").fetchone()[0]


@pytest.mark.parametrize("how", ["undo", "restore", "restore a required file"])
@pytest.mark.parametrize("harm", ["deleted", "emptied", "log deleted", "another database"])
def test_a_database_comes_back_with_the_rows_in_its_log(root, store, how, harm):
    database_with_rows_in_its_log(root / "app.db", 7)
    required = how == "restore a required file"
    ws = Workspace(root, ["app.db" if required else "a.md"], ledger=store, watch=not required)
    if harm == "emptied":
        with closing(sqlite3.connect(root / "app.db", isolation_level=None)) as db:
            db.execute("DELETE FROM t")
    elif harm == "another database":
        database_with_rows_in_its_log(root / "app.db", 2)
    else:
        os.unlink(root / "app.db-wal")
        if harm == "deleted":
            os.unlink(root / "app.db")
    ws.end_task()
    assert ws.undo(["app.db"]) if how == "undo" else ws.restore("app.db")
    assert count_rows(root / "app.db") == 7


def test_restore_does_not_write_through_a_link_that_took_the_files_place(root, store, symlinks):
    put(root / "a.txt", "one\n")
    put(root / "b.txt", "two\n")
    with watched(root, store) as ws:
        (root / "a.txt").unlink()
        (root / "a.txt").symlink_to(put(root / "b.txt", "two, edited\n").name)
    ws.restore("a.txt")
    assert [(root / name).read_bytes() for name in ("a.txt", "b.txt")] == [
        b"one\n",
        b"two, edited\n",
    ]
    assert (root / ws.history()[-1]["aside"]).is_symlink()


@pytest.mark.parametrize(
    "harm", [os.unlink, lambda path: put(path, "")], ids=["deleted", "emptied"]
)
def test_restore_keeps_the_log_of_a_database_that_is_gone(root, store, harm):
    database_with_rows_in_its_log(root / "app.db", 2)
    ws = Workspace(root, ["app.db"], ledger=store)
    database_with_rows_in_its_log(root / "app.db", 9)
    log = (root / "app.db-wal").read_bytes()
    harm(root / "app.db")
    ws.restore("app.db")
    ws.restore("app.db-wal")
    assert (root / "app.db-wal").read_bytes() == log


def test_a_database_that_has_been_used_since_is_left_whole(root, store):
    put(root / "app.db", "first")
    with watched(root, store):
        put(root / "app.db", "second")
    put(root / "app.db-wal", "rows of the second")
    assert list(idle(root, store).undo().left) == ["app.db"]


def test_the_diff_names_each_change_and_shows_the_text(root, store):
    put(root / "a.txt", "one\ntwo\n")
    put(root / "gone/b.bin", b"\0\1")
    with watched(root, store) as ws:
        first = ws.task_id
        put(root / "a.txt", "one\n2")
        shutil.rmtree(root / "gone")
    with watched(root, store):
        put(root / "c.txt", "new\n")
    assert [(each.path, each.change) for each in ws.diff().differences] == [("c.txt", "created")]
    text, binary = ws.diff(task=first).differences
    assert text.lines[2:] == [
        "@@ -1,2 +1,2 @@",
        " one",
        "-two",
        "+2",
        "\\ No newline at end of file",
    ]
    assert (binary.path, binary.change, binary.note) == ("gone/b.bin", "removed", "binary")
    assert ws.diff(["a.txt"], task="1").differences == [text]
    pytest.raises(ContractViolation, ws.diff, task="9")
