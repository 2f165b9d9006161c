"""The disk fails, or the process dies."""

import errno
import os
import pickle
import stat

import pytest
from kit import MEMORY_DISK, TEXT, listing, needs_dir_fd, needs_fork, put, rows

from tools.torture import faults
from vac import Workspace, WriteNotVerified
from vac.disk.paths import TEMP_NAME


@pytest.mark.parametrize("onwards", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize(("operation", "with_ledger"), faults.CASES)
def test_failing_any_call_leaves_a_whole_file(operation, with_ledger, onwards):
    assert faults.fail_each(operation, with_ledger, onwards, MEMORY_DISK) > 10


def test_a_failed_fsync_is_not_retried(root, monkeypatch):
    ws, calls = Workspace(root, ["a.md"]), []
    put(root / "a.md", "old\n")

    def fail(fd):
        calls.append(fd)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("vac.disk.file.sync", fail)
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
def test_the_order_of_write_sync_and_rename(root, tmp_path, monkeypatch):
    """A kill leaves the page cache whole, so it cannot show that a sync is missing."""
    ws, calls = Workspace(root, ["a/b/c.md"], ledger=tmp_path / "ledger"), []

    def spy(name, call):
        def spying(first, *args, **options):
            info = os.fstat(first) if isinstance(first, int) else None
            calls.append((name, info and (info.st_ino, stat.S_ISDIR(info.st_mode))))
            return call(first, *args, **options)

        return spying

    for name in "write", "replace", "read":
        monkeypatch.setattr(os, name, spy(name, getattr(os, name)))
    for module in "disk.file", "disk.folder", "store.log":
        monkeypatch.setattr(f"vac.{module}.sync", spy("sync", os.fsync))

    def story(**paths):
        names = {(path.stat().st_ino, path.is_dir()): name for name, path in paths.items()}
        told = [f"{call} {names.get(what, '')}".strip() for call, what in calls]
        calls.clear()
        return [step for step in told if step == "replace" or (" " in step and step != "read log")]

    log = next((tmp_path / "ledger").rglob("current.jsonl"))
    paths = {"file": root / "a/b/c.md", "b": root / "a/b", "a": root / "a", "root": root}
    gate_4 = ["write file", "sync file", "replace", "sync b"]
    record = ["write log", "sync log"]

    keep = ["write copy", "sync copy", "replace", "sync copies", *["read copy"] * 2]

    def story_of_a_write(text):
        sha256 = ws.write_and_verify("a/b/c.md", text).sha256
        copy = next((tmp_path / "ledger").rglob(sha256))
        return story(log=log, copy=copy, copies=copy.parent, **paths)

    new_folders, read_back = ["sync a", "sync root"], ["read file"] * 2
    assert story_of_a_write(rows(9)) == [*keep, *gate_4, *new_folders, *read_back, *record]
    os.link(paths["file"], tmp_path / "keeps its inode from being used again")
    assert story_of_a_write(rows(10)) == [*record, *keep, *gate_4, *read_back, *record]


@needs_dir_fd
@pytest.mark.parametrize(("code", "forgiven"), [(errno.EINVAL, True), (errno.EIO, False)])
def test_a_folder_that_cannot_be_synced(root, monkeypatch, code, forgiven):
    def fail(fd):
        raise OSError(code, os.strerror(code))

    ws = Workspace(root, ["a.md"])
    monkeypatch.setattr("vac.disk.folder.sync", fail)
    if forgiven:
        ws.write_and_verify("a.md", TEXT)
    else:
        pytest.raises(WriteNotVerified, ws.write_and_verify, "a.md", TEXT)
    assert ws.verify_all_delivered() is forgiven


@needs_fork
def test_a_real_file_size_limit(root):
    import resource

    def write():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        pytest.raises(WriteNotVerified, Workspace(root).write_and_verify, "a.md", rows(500))

    put(root / "a.md", TEXT)
    assert os.waitpid(faults.fork(write), 0)[1] == 0
    assert listing(root) == {"a.md": TEXT.encode()}
