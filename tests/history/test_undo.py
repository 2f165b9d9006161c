"""An undo gives back the tree that a task found, and destroys nothing to do so."""

import gzip
import os
import re
import shutil
import sys
import time

import pytest
from kit import (
    MEMORY_DISK,
    TEXT,
    aged,
    as_ordinary_user,
    commit,
    git,
    idle,
    listing,
    needs_git,
    needs_modes,
    put,
    remove,
    repository,
    rows,
    watched,
)

from tools.torture import undo as torture
from vac import ContractViolation, Workspace, WriteRefused
from vac.limits import Limits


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
    undone = ws.undo()
    assert (undone.restored, undone.removed) == (plan.restored, plan.removed)
    assert listing(root) == before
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


@needs_git
@pytest.mark.parametrize("layout", ["loose", "packed", "worktree"])
def test_a_moved_head_needs_force(tmp_path, store, layout):
    top = repository(put(tmp_path / "top/sub/a.md", "one\n").parent.parent)
    if layout == "worktree":
        git(top, "worktree", "add", "../other")
        top = tmp_path / "other"
    ws = idle(top / "sub", store)
    with watched(ws.root, store):
        put(ws.root / "a.md", "two\n")
    assert ws.undo(dry_run=True).restored == ["a.md"]
    commit(top)
    if layout == "packed":
        git(top, "pack-refs", "--all")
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
    assert (root / "a.txt.aside").is_symlink()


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


def test_an_undo_is_a_task_that_can_be_undone_in_turn(root, store):
    put(root / "a.txt", rows(9))
    before = listing(root)
    with watched(root, store) as ws:
        first = ws.task_id
        put(root / "a.txt", rows(12))
        put(root / "new/b.txt", TEXT)
    after = listing(root)
    plan, undone = ws.undo(dry_run=True), ws.undo()
    assert plan.task == undone.task == first and listing(root) == before
    assert re.fullmatch(r"00000002-[0-9a-f]{8}", undone.by), "a dry run is no task"
    changes = {each.path: each.change for each in ws.diff(task=undone.by).differences}
    assert changes == {"a.txt": "changed", "new/b.txt": "removed"}
    redone = ws.undo(task=undone.by)
    assert redone.task == undone.by and listing(root) == after
    assert ws.undo(task="3").task == redone.by and listing(root) == before


def test_lost_puts_back_only_what_was_lost(root, store):
    for name in "deleted", "gutted", "edited", "since":
        put(root / name, rows(9, name))
    put(root / "broken.json", "[1, 2, 3]")
    before = listing(root)
    with watched(root, store) as ws:
        remove(root / "deleted")
        for name in "gutted", "since", "new":
            put(root / name, "x\n")
        put(root / "broken.json", "[1, 2, 3,")
        put(root / "edited", rows(12))
    put(root / "since", "mine\n")
    undone = ws.undo(lost=True)
    assert (undone.restored, undone.removed) == (["broken.json", "deleted", "gutted"], [])
    assert list(undone.left) == ["since"]
    kept = {"edited": rows(12).encode(), "new": b"x\n", "since": b"mine\n"}
    assert listing(root) == before | kept
    assert ws.undo(["since"], task=undone.task).restored == ["since"]
    assert listing(root)["since"] == before["since"]


def test_lost_puts_back_the_version_that_was_lost(root, store):
    put(root / "a.md", rows(20, "found"))
    ws = Workspace(root, ["a.md"], ledger=store, watch=True)
    ws.write_and_verify("a.md", rows(20, "delivered"))
    remove(root / "a.md")
    assert ws.end_task()["losses"] == {"a.md": "deleted"}
    assert ws.undo(lost=True) and listing(root) == {"a.md": rows(20, "delivered").encode()}


@pytest.mark.parametrize("how", [{"lost": True}, {"paths": ["a.md"]}], ids=["lost", "named"])
def test_losses_and_named_paths_need_no_force(root, store, how):
    put(root / "a.md", rows(9))
    with watched(root, store):
        remove(root / "a.md")
        put(root / "new.md", TEXT)
        assert idle(root, store).undo(**how).restored == ["a.md"]
    assert set(listing(root)) == {"a.md", "new.md"}


def test_since_undoes_that_task_and_all_later_ones_as_one_task(root, store):
    trees = []
    for number in range(1, 4):
        with watched(root, store) as ws:
            put(root / "a.txt", rows(9 + number))
            put(root / f"{number}.txt", f"Made by task {number}.\n")
        trees.append(listing(root))
    mine = {"mine.txt": put(root / "mine.txt", TEXT).read_bytes()}
    undone = ws.undo(since="2")
    assert undone.removed == ["2.txt", "3.txt"] and listing(root) == trees[0] | mine
    assert ws.undo(task=undone.by) and listing(root) == trees[2] | mine


def test_a_bare_undo_passes_over_a_task_that_changed_only_what_comes_and_goes(root, store):
    put(root / "a.txt", "one\n")
    put(root / "dev.log", "up\n")
    with watched(root, store) as ws:
        edit = ws.task_id
        put(root / "a.txt", "two\n")
    with watched(root, store):
        put(root / "dev.log", "up\nGET /\n")
    assert ws.undo().task == edit
    assert listing(root) == {"a.txt": b"one\n", "dev.log": b"up\nGET /\n"}


def test_what_comes_and_goes_is_left_alone_unless_it_was_lost_or_is_named(root, store):
    for name in "a.txt", "dev.log", "audit.log":
        put(root / name, f"{name}\n")
    with watched(root, store, protect=["audit.log"]) as ws:
        for name in "a.txt", "dev.log", "audit.log", "server.pid":
            put(root / name, "changed\n")
    undone = ws.undo()
    assert undone and undone.restored == ["a.txt", "audit.log"]
    assert list(undone.left) == ["dev.log", "server.pid"]
    assert ws.undo(["dev.log"], task=undone.task).restored == ["dev.log"]


@pytest.mark.parametrize("place", ["thesis.txt", "new/thesis.txt"])
def test_a_file_that_was_only_moved_in_is_not_removed(root, store, tmp_path, place):
    thesis = aged(put(tmp_path / "thesis.txt", rows(40)))
    with watched(root, store) as ws:
        put(root / "new/made.txt", TEXT)
        thesis.rename(root / place)
    undone = ws.undo()
    assert place in undone.left and "new/made.txt" in undone.removed
    assert listing(root)[place] == rows(40).encode()


def test_an_old_file_is_removed_if_its_bytes_go_back_elsewhere(root, store):
    old = aged(put(root / "a.txt", rows(40)))
    with watched(root, store) as ws:
        old.rename(root / "b.txt")
    assert ws.undo() and listing(root) == {"a.txt": rows(40).encode()}


def test_nothing_is_removed_if_anything_cannot_be_put_back(root, store):
    limits, data = Limits(kept_file_bytes=1000), rows(200).encode()
    put(root / "big.txt", data)
    put(root / "small.txt", "old\n")
    with watched(root, store, limits=limits) as ws:
        put(root / "big.txt.gz", gzip.compress(data))
        remove(root / "big.txt")
        for name in "small.txt", "new/note.txt":
            put(root / name, TEXT)
    undone = ws.undo()
    assert not undone and list(undone.failed) == ["big.txt"]
    assert (undone.restored, undone.removed) == (["small.txt"], [])
    assert set(listing(root)) == {"big.txt.gz", "new", "new/note.txt", "small.txt"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these")
@pytest.mark.parametrize(
    "name", ["caf\udce9", "a\nb", "a\\b", " ", "~", "-x", "C:x", "*", "n" * 255], ids=range(9)
)
def test_any_name_that_a_tree_can_hold_is_put_back(root, store, name):
    put(root / name / name, rows(9))
    before = listing(root)
    with watched(root, store) as ws:
        remove(root / name)
    assert ws.undo(lost=True) and listing(root) == before


@pytest.mark.parametrize(("source", "rescued"), [("in/r.txt",) * 2, ("../r.txt", "r.txt.aside")])
def test_an_older_file_that_was_moved_over_another_is_not_overwritten(root, store, source, rescued):
    aged(put(root / source, rows(9, "moved")))
    put(root / "r.txt", rows(30, "mine"))
    with watched(root, store) as ws:
        (root / source).replace(root / "r.txt")
    assert ws.undo(lost=True)
    assert (root / "r.txt").read_bytes() == rows(30, "mine").encode()
    assert (root / rescued).read_bytes() == rows(9, "moved").encode()


def test_an_archive_stays_if_a_file_that_it_may_hold_does_not_come_back(root, store):
    put(root / "app.log", rows(9))
    with watched(root, store) as ws:
        put(root / "logs.tgz", gzip.compress(rows(9).encode()))
        remove(root / "app.log")
    assert sorted(ws.undo().left) == ["app.log", "logs.tgz"] and (root / "logs.tgz").exists()


def test_what_moved_into_a_lost_file_comes_back_with_it(root, store):
    main, helpers = ("".join(f"{name}{n} = {n}\n" for n in range(30)) for name in ("a", "b"))
    put(root / "main.py", main)
    put(root / "helpers.py", helpers)
    before = listing(root)
    with watched(root, store) as ws:
        put(root / "main.py", f"{main}{helpers}def cut(:\n")
        (root / "helpers.py").unlink()
        assert ws.delivery_state()["losses"] == {"main.py": "broken"}
    assert idle(root, store).undo(lost=True) and listing(root) == before


def test_a_file_in_the_place_of_a_lost_folder_is_set_aside(root, store):
    put(root / "notes/a.txt", rows(40))
    with watched(root, store):
        remove(root / "notes")
        put(root / "notes", "New work.\n")
    assert idle(root, store).undo(lost=True)
    assert (root / "notes/a.txt").read_text() == rows(40)
    assert (root / "notes.aside").read_text() == "New work.\n"


def test_since_goes_back_as_far_as_an_edit_between_the_tasks(root, store):
    file = put(root / "a.txt", rows(40))
    with watched(root, store):
        put(file, rows(41))
    put(file, rows(41) + "Mine.\n")
    with watched(root, store):
        file.unlink()
    undone = idle(root, store).undo(since="1")
    assert undone.restored == [*undone.left] == ["a.txt"]
    assert file.read_text() == rows(41) + "Mine.\n"


def test_since_leaves_a_file_that_was_made_between_the_tasks_and_only_moved_in(root, store):
    with watched(root, store):
        put(root / "a.txt", rows(40))
    download = put(root.parent / "download.txt", rows(40, "mine"))
    os.utime(download, (time.time(), time.time()))
    time.sleep(0.05)  # A file's time may lag a little behind a task's.
    with watched(root, store):
        download.rename(root / "download.txt")
    assert idle(root, store).undo(since="1").removed == ["a.txt"]
