"""Somebody else is at work in the same folder."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import TEXT, listing, needs_dir_fd, needs_fork, put, python, rows

from tools.torture import faults, races
from vac import ContractViolation, Workspace, WriteNotVerified, WriteRefused
from vac.limits import Limits

HOLDER = """
import sys, vac
def wait(data):
    print("holding", flush=True)
    return bool(sys.stdin.readline())
vac.Workspace(sys.argv[1], ["a.md"], checks={"a.md": wait}).write_and_verify("a.md", "x\\n" * 100)
"""


def test_processes_and_threads_lose_no_append(tmp_path, ledger):
    races.appends(tmp_path, bool(ledger), 2, 3, 60)


def test_workspaces_nested_in_each_other_lose_no_append(root):
    ways = [(Workspace(root), "sub/log.txt"), (Workspace(root / "sub"), "log.txt")] * 30
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda way: way[0].write_and_verify(way[1], "x\n", append=True), ways))
    assert (root / "sub/log.txt").read_bytes() == b"x\n" * 60


def test_gate_3_looks_at_what_the_holder_of_the_lock_wrote(root):
    put(root / "a.md", "x\n" * 4)
    with python(HOLDER, root) as holder, ThreadPoolExecutor(1) as pool:
        holder.stdout.readline()
        waiting = pool.submit(Workspace(root).write_and_verify, "a.md", "y\n" * 4)
        time.sleep(0.05)
        holder.communicate(b"go\n")
        assert waiting.exception().reason == "overwrite"
    assert listing(root) == {"a.md": b"x\n" * 100}


def test_a_stuck_holder_gives_an_error_and_a_dead_one_does_not_block(root):
    ws = Workspace(root, limits=Limits(lock_seconds=0.05))
    with python(HOLDER, root) as holder:
        holder.stdout.readline()
        assert listing(root) == {}
        with pytest.raises(WriteNotVerified, match="another writer has held the lock"):
            ws.write_and_verify("a.md", TEXT)
        holder.kill()
    assert ws.write_and_verify("a.md", TEXT).verified


@needs_fork
def test_a_forked_child_does_not_keep_a_dead_parents_lock(root):
    wait, release = os.pipe()
    ready, say_ready = os.pipe()

    def fork_and_die(data):
        faults.fork(lambda: (os.write(say_ready, b"."), os.read(wait, 1)))
        os.read(ready, 1)
        os.kill(os.getpid(), signal.SIGKILL)

    ws = Workspace(root, ["a.md"], checks={"a.md": fork_and_die})
    assert os.waitpid(faults.fork(lambda: ws.write_and_verify("a.md", TEXT)), 0)[1] == 9
    try:
        after = Workspace(root, limits=Limits(lock_seconds=1))
        assert after.write_and_verify("a.md", TEXT).verified
    finally:
        os.write(release, b".")


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_during_another_threads_write_takes_its_turn(root):
    inside, go = threading.Event(), threading.Event()
    ws = Workspace(root, ["a.md", "b.md"], checks={"a.md": lambda _: inside.set() or go.wait(9)})
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(ws.write_and_verify, "a.md", TEXT)
        inside.wait(9)
        child = faults.fork(lambda: ws.write_and_verify("b.md", TEXT))
        time.sleep(0.05)
        assert listing(root) == {}
        go.set()
        assert first.result().verified and os.waitpid(child, 0)[1] == 0
    assert set(listing(root)) == {"a.md", "b.md"}


def test_a_check_that_calls_its_workspace_fails_and_does_not_hang(root):
    ws = Workspace(root, ["a.md"], checks={"a.md": lambda data: ws.delivery_state()})
    with pytest.raises(WriteRefused, match=ContractViolation.__name__):
        ws.write_and_verify("a.md", TEXT)


@pytest.mark.parametrize("old", [None, rows(3)])
def test_what_an_editor_saves_during_the_write_is_not_lost(root, old):
    if old:
        put(root / "a.md", old)
    checks = {"a.md": lambda data: bool(put(root / "a.md", rows(99)))}
    with pytest.raises(WriteRefused, match="Another program"):
        Workspace(root, ["a.md"], checks=checks).write_and_verify("a.md", TEXT)
    assert listing(root) == {"a.md": rows(99).encode()}


@needs_dir_fd
@pytest.mark.parametrize("exists", [True, False])
def test_a_folder_swapped_for_a_link_at_any_call_leads_nowhere(tmp_path, exists, symlinks):
    for nth in range(100):
        base = tmp_path / str(nth)
        ws, outside, seen = Workspace(base / "root"), base / "outside", []
        put(outside / "deep/a.md", "theirs\n")
        if exists:
            put(ws.root / "sub/deep/a.md", "ours\n")

        def swap(call, nth=nth, seen=seen, sub=ws.root / "sub", outside=outside):
            seen.append(call)
            if len(seen) == nth + 1:
                if sub.exists():
                    sub.rename(sub.with_name("moved"))
                sub.symlink_to(outside)

        try:
            with faults.interposed(swap):
                ws.write_and_verify("sub/deep/a.md", TEXT)
        except (WriteRefused, WriteNotVerified):
            pass
        assert listing(outside) == {"deep": False, "deep/a.md": b"theirs\n"}
        if len(seen) <= nth:
            break
    assert 10 < nth < 99


def test_a_target_held_open_by_another_program(root):
    """POSIX renames over an open file. Windows does not until it is closed, so vac waits."""
    ws = Workspace(put(root / "a.md", "old\n").parent, ["a.md"])
    hold = "import sys; f = open(sys.argv[1]); print(flush=True); sys.stdin.readline()"
    with python(hold, root / "a.md") as reader:
        reader.stdout.readline()
        try:
            os.replace(put(root / "probe", "old\n"), root / "a.md")
        except PermissionError:
            (root / "probe").unlink()
            impatient = Workspace(root, limits=Limits(busy_seconds=0.05))
            with pytest.raises(WriteNotVerified, match=r"holds the file open.*still stands"):
                impatient.write_and_verify("a.md", TEXT)
            assert listing(root) == {"a.md": b"old\n"}
        closing = threading.Timer(0.1, reader.kill)
        closing.start()
        assert ws.write_and_verify("a.md", TEXT).delivery_complete
        closing.join()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not show who has a file open")
def test_a_file_is_not_adopted_while_another_program_writes_it(root, ledger):
    writes = "import sys; f = open(sys.argv[1], 'w'); print('begun', file=f, flush=True)"
    ws = Workspace(root, ["a.md"], ledger=ledger)
    with python(f"{writes}; print(flush=True); input()", root / "a.md") as writer:
        writer.stdout.readline()
        with pytest.raises(WriteRefused, match="still being written"):
            ws.adopt("a.md")
        assert not ws.verify_all_delivered()
        writer.communicate(b"\n")
    assert ws.adopt("a.md").delivery_complete
