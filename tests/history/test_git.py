"""What git still has is no loss. What only vac has is."""

import os
from subprocess import CalledProcessError

import pytest
from kit import (
    TEXT,
    WINDOWS,
    agent,
    commit,
    database,
    git,
    needs_git,
    put,
    remove,
    repository,
    rows,
    server,
    sql,
    writes,
)

from vac import Contract, Workspace

pytestmark = needs_git

A, MINE = rows(40, "a"), rows(8, "mine")
ONE_LINE = "mine\n"  # So little that a renamed file is known by its lines, whatever its inode.


@pytest.fixture(autouse=True)
def project(root):
    for name in "a", "b":
        put(root / f"{name}.txt", rows(40, name))
    repository(root)


def guard(root, **options):
    """A task with no contract, as `vac run` alone opens."""
    ws = Workspace.idle(root, watch=True, **options)
    ws.seal(Contract([], allow=["**"], guard_only=True))
    return ws


def losses(ws):
    return ws.end_task()["losses"]


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize(
    "command", ["reset --hard", "checkout HEAD -- .", "restore --source=HEAD a.txt"]
)
def test_discarding_uncommitted_work_is_a_loss(vac, root, command, staged):
    put(root / "a.txt", A + MINE)
    if staged:
        git(root, "add", "a.txt")
    ran = vac(f"run -- git {command}")
    assert ran.code == 2 and "replaced" in ran.out and "a.txt" in ran.out
    assert vac("undo --lost").code == 0 and (root / "a.txt").read_bytes() == (A + MINE).encode()


def test_the_version_that_replaces_it_may_be_of_any_older_commit(root, ledger):
    put(root / "a.txt", rows(40, "second"))
    commit(root)
    put(root / "a.txt", rows(40, "second") + MINE)
    ws = guard(root, ledger=ledger)
    git(root, "checkout", "HEAD~", "--", "a.txt")
    assert losses(ws) == {"a.txt": "replaced"}


def test_a_reset_that_only_brings_lines_back_loses_none(root):
    put(root / "a.txt", rows(30, "a"))
    ws = guard(root)
    git(root, "reset", "--hard")
    assert losses(ws) == {}


def test_an_edit_that_the_task_commits_is_not_something_older(root):
    put(root / "a.txt", A + MINE)
    ws = guard(root)
    put(root / "a.txt", A + rows(8, "reworded"))
    commit(root)
    assert losses(ws) == {}


def test_allow_shrink_excuses_a_reset(root):
    put(root / "a.txt", A + MINE)
    ws = guard(root, allow_shrink=["a.txt"])
    git(root, "reset", "--hard")
    assert losses(ws) == {}


def test_cleaning_away_an_untracked_file_is_a_loss(root):
    put(root / "new.txt", MINE)
    ws = guard(root)
    git(root, "clean", "-fd")
    assert losses(ws) == {"new.txt": "deleted"}


@pytest.mark.parametrize("holder", ["branch", "tag", "nothing"])
def test_a_checkout_loses_nothing_that_can_still_be_reached(root, ledger, holder):
    git(root, "checkout", "-b", "topic")
    put(root / "a.txt", rows(40, "topic"))
    put(root / "new.txt", MINE)
    commit(root)
    ws = guard(root, ledger=ledger)
    git(root, "checkout", "main")
    if holder == "tag":
        git(root, "tag", "kept", "topic")
    if holder != "branch":
        git(root, "branch", "-D", "topic")
    lost = {"a.txt": "replaced", "new.txt": "deleted"} if holder == "nothing" else {}
    assert losses(ws) == lost


def test_a_detached_head_holds_its_commits(root):
    git(root, "checkout", "--detach")
    put(root / "new.txt", MINE)
    commit(root)
    ws = guard(root)
    remove(root / "new.txt")
    commit(root)
    assert losses(ws) == {}


def test_the_stash_holds_work_until_it_is_dropped(root):
    put(root / "a.txt", A + MINE)
    put(root / "new.txt", rows(9, "new"))
    ws = guard(root)
    git(root, "stash", "--include-untracked")
    assert ws.delivery_state()["losses"] == {}
    put(root / "b.txt", rows(41, "b"))
    git(root, "stash")
    assert ws.delivery_state()["losses"] == {}, "an older entry counts too"
    git(root, "stash", "clear")
    assert losses(ws) == {"a.txt": "replaced", "new.txt": "deleted"}


@pytest.mark.parametrize("step", ["commit", "add"])
def test_a_commit_of_the_task_holds_a_file_and_the_index_does_not(root, step):
    put(root / "new.txt", MINE)
    ws = guard(root)
    commit(root) if step == "commit" else git(root, "add", "-A")
    remove(root / "new.txt")
    assert losses(ws) == ({} if step == "commit" else {"new.txt": "deleted"})


def test_a_clean_file_whose_line_ends_git_converts_is_in_git(root):
    git(root, "config", "core.autocrlf", "true")
    remove(root / "a.txt")
    git(root, "checkout", "a.txt")
    assert b"\r\n" in (root / "a.txt").read_bytes()
    ws = guard(root)
    remove(root / "a.txt")
    assert losses(ws) == {}


@pytest.mark.parametrize("harm", ["os.remove('a.txt')", writes("a.txt", "x\n")], ids=["rm", "gut"])
@pytest.mark.parametrize(
    ("options", "code"),
    [("", 0), ("--require r.md --allow a.txt", 0), ("--require r.md", 2), ("--protect a.txt", 2)],
)
def test_a_committed_file_may_go_only_where_the_task_may_write(vac, harm, options, code):
    assert vac(f"run {options}", *agent(writes("r.md"), harm)).code == code


def test_git_excuses_no_broken_file(root):
    put(root / "c.json", "[1, 2, 3]")
    commit(root)
    ws = guard(root)
    put(root / "c.json", "[1, 2, 3,")
    assert losses(ws) == {"c.json": "broken"}


def test_a_pull_under_a_contract(root, tmp_path, monkeypatch):
    git(tmp_path, "clone", root, "clone")
    put(root / "a.txt", rows(40, "upstream"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T12:00:00")
    commit(root)
    ws = Workspace(tmp_path / "clone", ["r.md"], watch=True)
    git(ws.root, "pull", "--ff-only")
    ws.write_and_verify("r.md", TEXT)
    assert ws.end_task()


@pytest.mark.parametrize("place", ["below", "above"])
def test_the_repository_need_not_be_at_the_root(root, place):
    inner = put(root / "inner/c.txt", rows(40, "c")).parent
    repository(inner) if place == "below" else commit(root)
    put(inner / "new.txt", MINE)
    ws = guard(root if place == "below" else inner)
    for name in "c.txt", "new.txt":
        remove(inner / name)
    assert losses(ws) == {"inner/new.txt" if place == "below" else "new.txt": "deleted"}


@pytest.mark.parametrize("part", [".git", ".git/objects"])
@pytest.mark.parametrize("folder", ["", "inner/"])
def test_a_repository_that_no_longer_has_its_commit_is_deleted(root, folder, part):
    repository(put(root / "inner/c.txt", MINE).parent)
    ws = guard(root)
    remove(root / folder / part)
    assert losses(ws) == {f"{folder}.git": "deleted"}


def test_a_repository_that_was_made_anew_is_deleted(root, ledger):
    ws = guard(root, ledger=ledger)
    for step in ["commit", "--allow-empty", "--amend", "-m", "Amended"], ["gc"]:
        git(root, *step)
        assert ws.delivery_state()["losses"] == {}
    remove(root / ".git")
    git(root, "init")
    assert losses(ws) == {".git": "deleted"}


@pytest.mark.parametrize("how", ["is absent", "refuses"])
def test_where_git_cannot_be_asked_it_has_nothing(root, tmp_path, monkeypatch, how):
    if how == "is absent":
        monkeypatch.setenv("PATH", str(tmp_path))
    else:
        put(root / ".git/config", "[core]\nrepositoryformatversion = 99\n")
    ws = guard(root)
    remove(root / "a.txt")
    assert losses(ws) == {"a.txt": "deleted"}


def test_variables_that_point_at_another_repository_are_not_obeyed(root, tmp_path, monkeypatch):
    other = repository(put(tmp_path / "other/new.txt", MINE).parent)
    put(root / "new.txt", MINE)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(other))
    ws = guard(root)
    for name in "a.txt", "new.txt":
        remove(root / name)
    assert losses(ws) == {"new.txt": "deleted"}


@pytest.mark.skipif(WINDOWS, reason="needs sh")
def test_asking_git_changes_nothing_and_runs_no_monitor(root, tmp_path):
    monitor = put(tmp_path / "monitor", '#!/bin/sh\ntouch "$0.ran"\n')
    monitor.chmod(0o755)
    git(root, "config", "core.fsmonitor", str(monitor))
    os.utime(root / "b.txt", (1e9, 1e9))  # A plain `git status` would now rewrite the index.
    index = (root / ".git/index").read_bytes()
    put(root / "dist/app.txt", MINE)
    ws = guard(root)
    for name in "a.txt", "dist":
        remove(root / name)
    assert losses(ws) == {"dist/app.txt": "deleted"}
    assert (root / ".git/index").read_bytes() == index and not (tmp_path / "monitor.ran").exists()


@pytest.mark.parametrize("folder", ["dist", ".output", "tmp", "cache", "test-results"])
@pytest.mark.parametrize("is_ignored", [True, False])
def test_a_build_folder_comes_and_goes_if_git_ignores_it(root, folder, is_ignored):
    put(root / ".gitignore", f"{folder}/\n" if is_ignored else "*.o\n")
    put(root / folder / "made.txt", MINE)
    ws = guard(root)
    remove(root / folder)
    assert losses(ws) == ({} if is_ignored else {f"{folder}/made.txt": "deleted"})


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_what_is_ignored_may_be_said_above_the_root(root, rules):
    put(root / rules, "dist/\n")
    put(root / "web/dist/app.txt", MINE)
    ws = guard(root / "web")
    remove(root / "web/dist")
    assert losses(ws) == {}


def test_a_tracked_file_in_an_ignored_folder_does_not_come_and_go(root):
    put(root / ".gitignore", "build/\n")
    git(root, "add", "-f", put(root / "build/release.txt", MINE))
    commit(root)
    put(root / "build/made.txt", rows(9, "made"))
    ws = Workspace(root, ["r.md"], watch=True)
    remove(root / "build")
    assert losses(ws) == {"build/release.txt": "deleted"}


def test_a_gitignore_outside_a_repository_ignores_nothing(root):
    remove(root / ".git")
    put(root / ".gitignore", "dist/\n")
    put(root / "dist/app.txt", MINE)
    ws = guard(root)
    remove(root / "dist")
    assert losses(ws) == {"dist/app.txt": "deleted"}


def test_an_undo_leaves_whole_a_new_folder_that_holds_a_repository(root, store):
    ws = guard(root, ledger=store)
    repository(put(root / "cloned/deep/c.txt", MINE).parent.parent)
    put(root / "new.txt", TEXT)
    ws.end_task()
    undone = ws.undo()
    assert undone.removed == ["new.txt"] and "cloned" in undone.left
    assert git(root / "cloned", "status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["--lost", "new.txt"])
def test_a_moved_head_does_not_stop_an_undo_of_losses_or_of_named_paths(vac, root, how):
    put(root / "new.txt", MINE)
    commits = "import subprocess; subprocess.run('git commit --allow-empty -qm Work'.split())"
    assert vac("run", *agent("os.remove('new.txt')", commits)).code == 2
    assert vac("undo").code == 2 and not (root / "new.txt").exists()
    assert vac(f"undo {how}").code == 0 and (root / "new.txt").read_bytes() == MINE.encode()


def test_a_reset_that_takes_back_a_rename_loses_the_edits(root):
    git(root, "mv", "a.txt", "moved.txt")
    put(root / "moved.txt", A + ONE_LINE)
    ws = guard(root)
    git(root, "reset", "--hard")
    assert losses(ws) == {"moved.txt": "replaced"}


@pytest.mark.parametrize("name", ["moved.txt", "b.txt"], ids=["renamed", "merged"])
def test_a_reset_that_takes_back_a_move_loses_even_one_new_line(root, tmp_path, name):
    git(root, "rm", "a.txt")
    put(root / name, rows(40, "b") * (name == "b.txt") + A + ONE_LINE)
    git(root, "add", name)
    os.link(root / name, tmp_path / "held")  # So that no new file gets its inode.
    ws = guard(root)
    git(root, "reset", "--hard")
    assert losses(ws) == {name: "replaced"}


def test_a_discarded_change_of_indentation_is_a_loss(root):
    put(root / "a.txt", A.replace("a 0003", "    a 0003"))
    ws = guard(root)
    git(root, "reset", "--hard")
    assert losses(ws) == {"a.txt": "replaced"}


def test_a_clone_with_a_branch_that_was_never_pushed_is_lost_with_its_folder(root):
    git(root, "clone", ".", "clone")
    git(root / "clone", "checkout", "-b", "topic")
    put(root / "clone/c.txt", rows(9, "c"))
    commit(root / "clone")
    git(root / "clone", "checkout", "main")
    ws = guard(root)
    remove(root / "clone")
    assert losses(ws)["clone/.git"] == "deleted"


def test_removing_a_clean_worktree_loses_nothing(root):
    git(root, "worktree", "add", "trees/x")
    ws = guard(root)
    git(root, "worktree", "remove", "trees/x")
    assert losses(ws) == {}


def test_emptying_a_submodule_loses_nothing(root, tmp_path):
    put(tmp_path / "library/c.txt", rows(9, "c"))
    repository(tmp_path / "library")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "vendor")
    commit(root)
    ws = guard(root)
    git(root, "submodule", "deinit", "vendor")
    assert losses(ws) == {}


def test_a_branch_with_no_commit_yet_loses_nothing(root):
    ws = guard(root)
    git(root, "checkout", "--orphan", "pages")
    assert losses(ws) == {}


def test_an_undo_says_that_it_cannot_bring_back_a_repository(root, store):
    ws = guard(root, ledger=store)
    remove(root / ".git")
    ws.end_task()
    assert list(ws.undo(force=True).failed) == [".git"]


def test_discarded_work_is_a_loss_under_a_new_name_too(root):
    put(root / "a.txt", A + ONE_LINE)
    ws = guard(root)
    git(root, "reset", "--hard")
    git(root, "mv", "a.txt", "c.txt")
    assert losses(ws) == {"a.txt": "replaced"}


@pytest.mark.parametrize("added", ["", MINE])
def test_giving_up_a_merge_loses_only_what_was_added_to_its_conflict(root, added):
    git(root, "branch", "topic")
    for branch in "topic", "main":
        git(root, "checkout", branch)
        put(root / "a.txt", f"A line of {branch}.\n{A}")
        commit(root)
    pytest.raises(CalledProcessError, git, root, "merge", "topic")
    put(root / "a.txt", (root / "a.txt").read_text() + added)
    ws = guard(root)
    git(root, "reset", "--hard")
    assert losses(ws) == ({"a.txt": "replaced"} if added else {})


@pytest.mark.skipif(WINDOWS, reason="git cannot replace a file that is open")
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_database_that_is_open_is_compared_with_git_as_any_file_is(root, is_committed):
    put(root / ".gitignore", "*.db-*\n")
    file = database(root / "app.db", "wal")
    commit(root)
    sql(file, "INSERT INTO t VALUES (1)")
    if is_committed:
        commit(root)
    with server(file):
        ws = guard(root)
        git(root, "checkout", "HEAD~" if is_committed else "HEAD", "--", "app.db")
        assert losses(ws) == ({} if is_committed else {"app.db": "replaced"})


def test_a_build_comes_and_goes_in_a_root_that_git_ignores_whole(root):
    put(root / ".gitignore", "work/\n")
    put(root / "work/dist/app.js", rows(40))
    ws = guard(root / "work")
    remove(root / "work/dist")
    assert losses(ws) == {}
