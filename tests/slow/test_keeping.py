"""What a ledger keeps, what it takes for good, and how it stays within its limits."""

import os
import shutil
import struct
import time
from contextlib import suppress

import pytest
from kit import TEXT, listing, needs_modes, put, python, refused, rows, watched

from tools.torture.faults import interposed
from vac import ContractViolation, Workspace, WriteNotVerified, WriteRefused
from vac.disk.access import ACL
from vac.disk.file import rename
from vac.limits import Limits
from vac.store import capture

GOOD = "id,name\n" + "".join(f"{n},name {n}\n" for n in range(500))
SMALL = Limits(history_bytes=400_000)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture(params=[True, False], ids=["watching", "not watching"])
def watch(request):
    return request.param


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def run(root, store, text, **options):
    """One task, in which a shell writes the table, or deletes it."""
    ws = Workspace(root, ["t.csv"], ledger=store, adopt=True, **options)
    put(root / "t.csv", text) if text is not None else (root / "t.csv").unlink()
    return ws.end_task()


@pytest.mark.parametrize("first", [GOOD[:27], "", None], ids=["gutted", "emptied", "deleted"])
def test_a_ruined_file_is_held_to_its_last_good_version(root, store, watch, first):
    put(root / "t.csv", GOOD)
    assert not run(root, store, first, watch=watch)
    for text in "id,name\n1,a\n2,b\n3,c\n", "id,name\n4,d\n5,e\n6,f\n":
        state = run(root, store, text, watch=watch)
        assert "last good version had 501 lines" in state["problems"]["t.csv"]
    ws = Workspace(root, ledger=store)
    for _ in range(3):
        with suppress(WriteRefused):
            ws.restore("t.csv")
        assert (root / "t.csv").read_text() == GOOD


def test_the_last_good_version_stops_binding_once_the_change_is_accepted(root, store):
    put(root / "t.csv", GOOD)
    assert not run(root, store, "id,name\n1,a\n")
    assert run(root, store, "id,name\n1,b\n", allow_shrink=True)
    assert run(root, store, "id,name\n1,a\n")
    put(root / "t.csv", GOOD)
    assert not run(root, store, "id,name\n1,c\n")
    put(root / "t.csv", "id,name\n1,by a person\n")
    assert run(root, store, "id,name\n1,by the agent\n")


def test_making_the_good_version_again_is_a_delivery(root, store):
    put(root / "t.csv", GOOD)
    assert not run(root, store, "")
    assert run(root, store, GOOD)


def test_a_file_that_was_ruined_before_it_was_required_has_a_baseline(root, store):
    put(root / "t.csv", GOOD)
    with watched(root, store):
        put(root / "t.csv", "id,name\n1,a\n")
    assert not run(root, store, "id,name\n1,b\n")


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
    def busy(source, target, *rest):
        if target.endswith("a.md"):
            raise OSError(16, "busy")
        rename(source, target, *rest)

    ws = Workspace(put(root / "a.md", TEXT).parent, ["a.md"], ledger=store)
    put(root / "a.md", "other\n")
    monkeypatch.setattr("vac.disk.file.rename", busy)
    pytest.raises(WriteNotVerified, ws.restore, "a.md")
    assert "restore" not in [event["event"] for event in ws.history()]


def test_many_edits_in_one_task_stay_within_the_limit(root, store, watch):
    first = rows(2000)
    put(root / "a.txt", first)
    ws = Workspace(root, ["a.txt"], ledger=store, watch=watch, limits=SMALL)
    for number in range(50):
        ws.write_and_verify("a.txt", f"{first}{number}\n")
        assert size_of(store) < SMALL.history_bytes + 100_000
    ws.restore("a.txt")
    assert (root / "a.txt").read_text() == f"{first}48\n"
    ws.restore("a.txt", ws.history()[0]["found"]["a.txt"]["sha256"])


def test_old_trees_are_pruned_but_not_the_last_with_a_loss(root, store):
    put(root / "scans.bin", scans := os.urandom(500_000))
    with watched(root, store, limits=SMALL) as ws:
        loser = ws.task_id
        (root / "scans.bin").unlink()
    for _ in range(12):
        with watched(root, store, limits=SMALL):
            put(root / "a.bin", os.urandom(150_000))
    assert size_of(store) < 500_000 + SMALL.history_bytes + 3 * 150_000
    pytest.raises(ContractViolation, ws.undo, task="2")
    assert ws.undo() and ws.undo(task=loser)
    assert (root / "scans.bin").read_bytes() == scans


def test_a_task_does_not_look_at_the_earlier_ones(root, store, monkeypatch):
    def calls_of_a_task():
        calls = []
        with interposed(calls.append):
            assert run(root, store, f"id,name\n1,{time.time()}\n")
        return calls

    calls_of_a_task()
    monkeypatch.setattr("vac.store.ledger.Ledger._ids", lambda self: pytest.fail("it listed them"))
    few = [calls_of_a_task() for _ in range(6)]
    assert few[-1] == few[3]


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
    put(root / "small", os.urandom(200))
    ws.init_task(["required"])
    assert list(ws.unkept()) == ["huge", "large"]
    put(root / "huge", "")
    assert ws.end_task()["losses"] == {"huge": "gutted"}


def test_a_snapshot_that_runs_out_of_time_says_what_it_lacks(root, store):
    for name in "a.md", "b.md", "deep/c.md":
        put(root / name, rows(9, name))
    ws = Workspace(root, ["a.md"], ledger=store, watch=True, limits=Limits(snapshot_seconds=-1))
    assert ws.unkept() == dict.fromkeys(["b.md", "deep/"], "not reached in time")
    state = ws.end_task()
    assert (state["strays"], state["losses"]) == ([], {})
    with watched(root, store) as ws:
        assert ws.unkept() == {}


def test_only_files_that_may_have_changed_are_read_again(root, store, monkeypatch):
    def files_read():
        read = []
        with monkeypatch.context() as patch:
            real = capture._open_and_read
            patch.setattr(capture, "_open_and_read", lambda path: read.append(path) or real(path))
            ws = Workspace(root, ["report.md"], ledger=store, watch=True)
        ws.end_task()
        return [os.path.basename(path) for path in read]

    written = put(root / "a.txt", "one").stat().st_mtime_ns
    # Within one tick of the clock, a second write could leave the same timestamps.
    monkeypatch.setattr(time, "time_ns", lambda: written)
    assert files_read() == files_read() == ["a.txt"]
    monkeypatch.setattr(time, "time_ns", lambda: written + 10**11)
    assert files_read() == ["a.txt"] and files_read() == []
    put(root / "b.txt", "two")
    assert files_read() == ["b.txt"]


def test_a_large_file_is_streamed(root, store, monkeypatch):
    monkeypatch.setattr(capture, "IN_MEMORY", 1000)
    put(root / "big.txt", big := rows(40_000))
    with watched(root, store, limits=Limits(file_in_memory=1000)) as ws:
        put(root / "big.txt", big[:150_000])
        assert ws.delivery_state()["losses"] == {"big.txt": "gutted"}
    assert ws.undo() and (root / "big.txt").read_text() == big


def test_a_spoilt_copy_is_never_put_back_and_forgetting_starts_afresh(root, store):
    put(root / "a.txt", "what it held\n")
    with watched(root, store) as ws:
        put(root / "a.txt", "changed\n")
        pytest.raises(ContractViolation, Workspace.idle(root, ledger=store).forget)
    database = next(store.rglob("*.sqlite"))
    put(database, database.read_bytes().replace(b"what it held", b"what it HELD"))
    assert list(ws.undo().failed) == ["a.txt"] and listing(root) == {"a.txt": b"changed\n"}
    put(database, b"not a database" * 99)
    with pytest.raises(ContractViolation, match="vac forget"):
        Workspace(root, ["a.md"], ledger=store, watch=True)
    assert ws.forget() > 0 and listing(store) == {}
    with refused("invalid", root):
        ws.restore("a.txt")
    with watched(root, store):
        pass
