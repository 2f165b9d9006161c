"""The disk fails, or the process dies."""

import errno
import itertools
import os
import pickle
import stat

import pytest
from kit import (
    MEMORY_DISK,
    TEMP_NAME,
    TEXT,
    listing,
    needs_dir_fd,
    needs_fork,
    needs_fsync,
    put,
    rows,
    with_file_size_limit,
)

from tools.torture import faults
from vac import Workspace, WriteNotVerified


@pytest.mark.parametrize("onwards", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize(("operation", "with_ledger"), faults.CASES)
def test_failing_any_call_leaves_a_whole_file(operation, with_ledger, onwards):
    assert faults.fail_each(operation, with_ledger, onwards, MEMORY_DISK) > 10


@needs_fsync
def test_a_failed_fsync_is_not_retried(root, monkeypatch):
    ws, calls = Workspace(root, ["a.md"]), []
    put(root / "a.md", "old\n")

    def fail(fd):
        calls.append(fd)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(WriteNotVerified, match="still stands") as caught:
        ws.write_and_verify("a.md", TEXT)
    assert len(calls) == 1 and caught.value.__cause__.errno == errno.EIO
    assert listing(root) == {"a.md": b"old\n"} and str(root) not in str(caught.value)


@pytest.mark.parametrize("spoil", [str.upper, lambda text: text[:-1], lambda text: text + "x"])
def test_other_bytes_at_read_back_give_no_receipt(root, monkeypatch, spoil):
    ws, replace = Workspace(root, ["a.md"]), os.replace

    def replace_and_spoil(*args, **options):
        replace(*args, **options)
        put(root / "a.md", spoil(TEXT))

    monkeypatch.setattr(os, "replace", replace_and_spoil)
    with pytest.raises(WriteNotVerified, match="has been replaced") as caught:
        ws.write_and_verify("a.md", TEXT)
    assert isinstance(caught.value.__cause__, OSError)
    assert pickle.loads(pickle.dumps(caught.value)).replaced
    put(root / "a.md", TEXT)
    assert ws.delivery_state()["unverified"] == ["a.md"]


@pytest.mark.parametrize("claims", [len, lambda data: 0], ids=["drops bytes", "takes none"])
def test_a_write_that_stores_too_little_never_replaces_the_file(root, monkeypatch, claims):
    ws = Workspace(put(root / "a.md", "old\n").parent)
    with monkeypatch.context() as patch, pytest.raises(WriteNotVerified, match="the disk took"):
        patch.setattr(os, "write", lambda fd, data: claims(data))
        ws.write_and_verify("a.md", TEXT)
    assert listing(root) == {"a.md": b"old\n"}


def test_ctrl_c_leaves_nothing_behind_and_frees_the_lock(root):
    def interrupt(call):
        if call == "write":
            raise KeyboardInterrupt

    ws = Workspace(root)
    with pytest.raises(KeyboardInterrupt), faults.interposed(interrupt):
        ws.write_and_verify("new/a.md", TEXT)
    assert listing(root) == {}
    assert ws.write_and_verify("new/a.md", TEXT).verified


def test_a_dead_writers_temp_file_goes_with_the_next_write(root):
    put(root / TEMP_NAME, "half")
    Workspace(root).write_and_verify("a.md", TEXT)
    assert listing(root) == {"a.md": TEXT.encode()}


@needs_dir_fd
@needs_fsync
def test_the_order_of_write_sync_and_rename(root, monkeypatch):
    """A kill leaves the page cache whole, so it cannot show that a sync is missing.

    tests/slow/test_kills.py shows where the ledger's syncs come in.
    """
    ws, calls = Workspace(root, ["a/b/c.md"]), []
    paths = {"file": root / "a/b/c.md", "b": root / "a/b", "a": root / "a", "root": root}

    def spy(name, call):
        def spying(first, *args, **options):
            calls.append((name, os.fstat(first).st_ino if isinstance(first, int) else None))
            return call(first, *args, **options)

        return spying

    for name in "write", "fsync", "replace", "read":
        monkeypatch.setattr(os, name, spy(name, getattr(os, name)))

    def story_of_a_write(text):
        calls.clear()
        ws.write_and_verify("a/b/c.md", text)
        names = {None: ""} | {path.stat().st_ino: name for name, path in paths.items()}
        told = [f"{call} {names[inode]}".strip() for call, inode in calls if inode in names]
        return [step for step, _ in itertools.groupby(told)]

    gate_4 = ["write file", "fsync file", "replace", "fsync b"]
    assert story_of_a_write(rows(9)) == [*gate_4, "fsync a", "fsync root", "read file"]
    assert story_of_a_write(rows(10)) == [*gate_4, "read file"]


@needs_dir_fd
@needs_fsync
@pytest.mark.parametrize(("code", "forgiven"), [(errno.EINVAL, True), (errno.EIO, False)])
def test_a_folder_that_cannot_be_synced(root, monkeypatch, code, forgiven):
    def fail(fd):
        if stat.S_ISDIR(os.fstat(fd).st_mode):
            raise OSError(code, os.strerror(code))

    ws = Workspace(root, ["a.md"])
    monkeypatch.setattr(os, "fsync", fail)
    if forgiven:
        ws.write_and_verify("a.md", TEXT)
    else:
        pytest.raises(WriteNotVerified, ws.write_and_verify, "a.md", TEXT)
    assert ws.verify_all_delivered() is forgiven


@needs_fork
def test_a_real_file_size_limit(root):
    def write():
        pytest.raises(WriteNotVerified, Workspace(root).write_and_verify, "a.md", rows(500))

    put(root / "a.md", TEXT)
    with_file_size_limit(1000, write)
    assert listing(root) == {"a.md": TEXT.encode()}
