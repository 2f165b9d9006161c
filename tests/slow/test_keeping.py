"""What a ledger keeps, what it takes for good, and how it stays within its limits."""

import os
import shutil
import struct
import time
from contextlib import suppress

import pytest
from kit import (
    TEXT,
    agent,
    appends,
    database,
    events,
    idle,
    needs_modes,
    put,
    python,
    remove,
    rows,
    sha,
    size_of,
    sql,
    watched,
)

from vac import Workspace, WriteNotVerified, WriteRefused
from vac.limits import Limits

GOOD = "id,name\n" + "".join(f"{n},name {n}\n" for n in range(500))
SMALL = Limits(history_bytes=400_000)
ACL = "system.posix_acl_access"
MIB = 2**20


@pytest.fixture(params=[True, False], ids=["watching", "not watching"])
def watch(request):
    return request.param


def run(root, store, text, **options):
    """One task, in which a shell writes the table, or deletes it."""
    ws = Workspace(root, ["t.csv"], ledger=store, adopt=True, **options)
    put(root / "t.csv", text) if text is not None else (root / "t.csv").unlink()
    return ws.end_task()


def test_a_run_that_was_killed_sets_no_baseline(root, store):
    put(root / "t.csv", GOOD)
    code = "import sys, vac; vac.Workspace(sys.argv[1], ['t.csv'], ledger=sys.argv[2])"
    with python(code, root, store):
        pass
    put(root / "t.csv", "id,name\n1,a\n")
    assert not run(root, store, "id,name\n1,b\n")
    Workspace(root, ledger=store).restore("t.csv")
    assert (root / "t.csv").read_text() == GOOD


def test_the_only_good_copy_outlives_any_pruning(root, store, watch):
    limits = Limits(history_bytes=1000, file_in_memory=1000)
    put(root / "t.csv", GOOD)
    for number in range(4):
        assert not run(root, store, f"id,name\n{number},a\n", watch=watch, limits=limits)
    Workspace(root, ledger=store).restore("t.csv")
    assert (root / "t.csv").read_text() == GOOD


@pytest.mark.parametrize("how", ["write", "adopt", "appends"])
def test_a_version_that_passed_comes_back_after_a_shell_empties_it(root, store, how):
    ws = Workspace(root, ["a.md"], ledger=store)
    if how == "write":
        assert ws.write_and_verify("a.md", TEXT).delivery_complete
    elif how == "adopt":
        put(root / "a.md", TEXT)
        assert ws.adopt("a.md").delivery_complete
    else:
        for part in TEXT[:12], TEXT[12:]:
            ws.write_and_verify("a.md", part, append=True)
        assert ws.verify_all_delivered()
    put(root / "a.md", "")
    ws.restore("a.md")
    assert (root / "a.md").read_bytes() == TEXT.encode()
    with suppress(WriteRefused):
        ws.restore("a.md")
    assert (root / "a.md").stat().st_size


@needs_modes
def test_a_restored_file_has_its_own_mode(root, store):
    put(root / "a.md", TEXT).chmod(0o600)
    ws = Workspace(root, ["a.md"], ledger=store)
    put(root / "new", "other\n").replace(root / "a.md").chmod(0o644)
    ws.restore("a.md")
    assert (root / "a.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux's ACLs")
@pytest.mark.parametrize("how", ["restore", "undo"])
def test_nobody_gains_access_to_a_file_that_comes_back(root, store, how):
    # The owner may write and user 1234 may read. The group may not, though the mode says 0640.
    entries = (0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    shared, plain = put(root / "private/shared.md", TEXT), put(root / "plain.md", rows(9))
    plain.chmod(0o640)
    shared.parent.chmod(0o700)
    try:
        os.setxattr(shared, ACL, acl)
        os.setxattr(root, "system.posix_acl_default", acl)
    except OSError:
        pytest.skip("this disk has no ACLs")
    with watched(root, store) as ws:
        shutil.rmtree(shared.parent)
        plain.unlink()
    for path in "private/shared.md", "plain.md":
        assert ws.restore(path) if how == "restore" else ws.undo([path])
    modes = [path.stat().st_mode & 0o777 for path in (shared.parent, shared, plain)]
    assert modes == [0o700, 0o640, 0o640]
    assert os.getxattr(shared, ACL) == acl and ACL not in os.listxattr(plain)


def test_a_restore_that_fails_is_not_logged_as_done(root, store, monkeypatch):
    def busy(*arguments, **options):
        raise OSError(16, "busy")

    ws = Workspace(put(root / "a.md", TEXT).parent, ["a.md"], ledger=store)
    put(root / "a.md", "other\n")
    monkeypatch.setattr(os, "replace", busy)
    pytest.raises(WriteNotVerified, ws.restore, "a.md")
    assert "restore" not in events(ws)


def test_many_edits_in_one_task_stay_near_the_limit_and_spare_its_start(root, store, watch):
    first = rows(2000)
    put(root / "a.txt", first)
    ws = Workspace(root, ["a.txt"], ledger=store, watch=watch, limits=SMALL)
    for number in range(100):
        ws.write_and_verify("a.txt", f"{first}{number}\n")
        assert size_of(store) < 2 * SMALL.history_bytes
    ws.restore("a.txt", sha(first))
    assert (root / "a.txt").read_bytes() == first.encode()


def churn(root, store, limits=SMALL):
    """Twelve tasks, each of which rewrites a large file."""
    for _ in range(12):
        with watched(root, store, limits=limits):
            put(root / "churn.bin", os.urandom(150_000))


def test_the_largest_contents_go_first_and_no_tree_goes_whole(root, store):
    put(root / "a.txt", rows(9))
    put(root / "big.bin", os.urandom(300_000))
    with watched(root, store, limits=SMALL) as ws:
        put(root / "a.txt", rows(10))
        put(root / "big.bin", latest := os.urandom(300_000))
    churn(root, store)
    assert size_of(store) < 300_000 + SMALL.history_bytes + 4 * 150_000
    undone = ws.undo(["a.txt", "big.bin"], task="1")
    assert (undone.restored, list(undone.failed)) == (["a.txt"], ["big.bin"])
    with watched(root, store, limits=SMALL):
        remove(root / "big.bin")
    assert ws.undo() and (root / "big.bin").read_bytes() == latest, "the latest tree is spared"


@pytest.mark.parametrize("how", ["lost", "removed by an undo"])
@pytest.mark.parametrize("is_recent", [True, False], ids=["recent", "long ago"])
def test_what_only_vac_has_outlasts_pruning_for_a_time(root, store, how, is_recent):
    limits = SMALL if is_recent else Limits(history_bytes=SMALL.history_bytes, lost_seconds=0)
    scans, ws = os.urandom(900_000), idle(root, store, limits=limits)
    with watched(root, store, limits=limits):
        put(root / "scans.bin", scans)
    if how == "lost":
        with watched(root, store, limits=limits):
            remove(root / "scans.bin")
    else:
        assert ws.undo().removed == ["scans.bin"]
    # A person's own file at that path ends its claim to be the next task's start.
    put(root / "scans.bin", "by a person\n")
    put(root / "later.txt", TEXT)
    with watched(root, store, limits=limits):
        remove(root / "later.txt")
    churn(root, store, limits)
    with suppress(WriteRefused):
        ws.restore("scans.bin", sha(scans))
    assert ((root / "scans.bin").read_bytes() == scans) is is_recent


def test_a_large_file_that_grows_is_stored_once(vac, root, store):
    put(root / "big.bin", data := os.urandom(20 * MIB))
    for _ in range(4):
        assert vac("run --ledger", store, *agent(appends("big.bin", "row\n"))).code == 0
    assert size_of(store) < 30 * MIB
    assert vac("undo --since 1 --ledger", store).code == 0
    assert (root / "big.bin").read_bytes() == data


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_large_database_that_gains_a_row_adds_little(root, store, journal):
    file = database(root / "app.db", journal)
    sql(file, "INSERT INTO t SELECT randomblob(15000) FROM t")
    with watched(root, store):
        first = size_of(store)
        sql(file, "INSERT INTO t VALUES (1)")
    assert first > 25 * MIB and size_of(store) - first <= 5 * MIB


def test_each_content_is_kept_once_and_privately(root, store):
    data = os.urandom(300_000)
    for name in "a.bin", "b/copy.bin", "required.bin":
        put(root / name, data)
    for _ in range(2):
        Workspace(root, ["required.bin"], ledger=store, watch=True).end_task()
    assert size_of(store) < 1.5 * len(data)
    if hasattr(os, "fchown"):
        assert {path.stat().st_mode & 0o077 for path in store.rglob("*")} == {0}


def test_what_is_over_a_limit_is_named_and_small_files_go_first(root, store):
    limits = Limits(kept_file_bytes=1000, kept_tree_bytes=1500)
    for name, size in {"huge": 1001, "large": 900, "middling": 500, "required": 2000}.items():
        put(root / name, os.urandom(size))
    ws = Workspace(root, ["required"], ledger=store, watch=True, limits=limits)
    assert list(ws.unkept()) == ["huge"]
    ws.end_task()
    put(root / "larger", os.urandom(950))
    ws.init_task(["required"])
    assert list(ws.unkept()) == ["huge", "larger"]
    put(root / "huge", "")
    assert ws.end_task()["losses"] == {"huge": "gutted"}


def test_a_snapshot_that_runs_out_of_time_says_what_it_lacks(root, store):
    for name in "a.md", "b.md", "deep/c.md":
        put(root / name, rows(9, name))
    ws = Workspace(root, ["a.md"], ledger=store, watch=True, limits=Limits(snapshot_seconds=-1))
    assert ws.unkept() == dict.fromkeys(["b.md", "deep/c.md"], "not reached in time")
    state = ws.end_task()
    assert (state["strays"], state["losses"]) == ([], {})
    with watched(root, store) as ws:
        assert ws.unkept() == {}


def test_only_files_that_may_have_changed_are_read_again(root, store):
    code = """if True:
        import os, sys, vac
        def note(event, arguments):
            if event == "open" and str(arguments[0]).rstrip("'").endswith(".dat"):
                print(os.path.basename(os.fsdecode(arguments[0])))
        sys.addaudithook(note)
        vac.Workspace(sys.argv[1], ["report.md"], ledger=sys.argv[2], watch=True).end_task()
    """

    def files_read():
        with python(code, root, store, text=True) as task:
            return set(task.stdout.read().split())

    put(root / "a.dat", "one")
    time.sleep(3)  # Within one tick of the clock, a second write could leave the same timestamps.
    assert files_read() == {"a.dat"} and files_read() == set()
    put(root / "b.dat", "two")
    assert files_read() == {"b.dat"}


def test_a_large_file_is_streamed(root, store):
    put(root / "big.txt", big := rows(40_000))
    with watched(root, store, limits=Limits(file_in_memory=1000)) as ws:
        put(root / "big.txt", big[:150_000])
        assert ws.delivery_state()["losses"] == {"big.txt": "gutted"}
    assert ws.undo() and (root / "big.txt").read_text() == big
