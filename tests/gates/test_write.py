"""Gate 4: the bytes land as sent, and what else the file had stays."""

import dataclasses
import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from kit import TEXT, as_ordinary_user, listing, needs_modes, put, rows

from tools.torture.faults import interposed
from vac import Workspace, WriteNotVerified


def test_the_receipt(root):
    receipt = Workspace(root).write_and_verify("x/周报.md", "# 本周复盘\n\n总作品 25 件。\n")
    assert (receipt.path, receipt.bytes, receipt.lines) == ("x/周报.md", 36, 3)
    assert receipt.sha256.startswith("40d876d7cd44")
    assert receipt.verified is True and receipt.delivery_complete is False
    assert not hasattr(receipt, "ok")
    pytest.raises(dataclasses.FrozenInstanceError, setattr, receipt, "bytes", 0)


def test_an_appends_receipt_is_of_the_whole_file(root):
    receipt = Workspace(put(root / "a", "x\ny").parent).write_and_verify("a", "z\n\nw", append=True)
    assert (receipt.bytes, receipt.lines) == (7, 4)
    assert receipt.sha256 == hashlib.sha256(b"x\nyz\n\nw").hexdigest()


@pytest.mark.parametrize(
    "text", ["\ufeffa\r\nb\rc\x1a\n", "a\\nb", "e\u0301", rows(70_000)], ids=len
)
def test_bytes_are_never_repaired_or_translated(root, text):
    Workspace(root).write_and_verify("a.dat", text)
    assert listing(root) == {"a.dat": text.encode()}


@needs_modes
def test_a_new_file_obeys_the_umask_and_an_old_one_keeps_its_mode(root):
    previous = os.umask(0o027)
    try:
        ws = Workspace(root)
        ws.write_and_verify("d/new", TEXT)
        put(root / "old", "old\n").chmod(0o755)
        ws.write_and_verify("old", TEXT)
    finally:
        os.umask(previous)
    modes = [(root / name).stat().st_mode & 0o7777 for name in ("d", "d/new", "old")]
    assert modes == [0o750, 0o640, 0o755]


@needs_modes
def test_a_private_files_new_content_is_never_open_to_others(root, monkeypatch):
    put(root / "key", "old\n").chmod(0o600)
    modes, write = [], os.write
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda fd, data: modes.append(os.stat(fd)) or write(fd, data))
        Workspace(root).write_and_verify("key", TEXT)
    assert [info.st_mode & 0o777 for info in modes] == [0o600]


@needs_modes
def test_the_owner_carries_over(root):
    try:
        os.chown(put(root / "a", "old\n"), 1234, 4321)
    except OSError:
        pytest.skip("this user cannot give files away")
    Workspace(root).write_and_verify("a", TEXT)
    assert ((root / "a").stat().st_uid, (root / "a").stat().st_gid) == (1234, 4321)


def test_extended_attributes_carry_over(root):
    try:
        os.setxattr(put(root / "a", "old\n"), "user.origin", b"scanner")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    Workspace(root).write_and_verify("a", TEXT, append=True)
    assert os.getxattr(root / "a", "user.origin") == b"scanner"


@needs_modes
def test_a_folder_that_cannot_be_written_is_the_operators_problem():
    def job():
        with pytest.raises(WriteNotVerified) as caught:
            Workspace(root).write_and_verify("locked/a.md", TEXT)
        assert isinstance(caught.value.__cause__, PermissionError)

    with tempfile.TemporaryDirectory() as name:
        ((root := Path(name)) / "locked").mkdir(0o555)
        as_ordinary_user(root, job)


def test_a_root_that_was_deleted_is_made_again(root):
    ws = Workspace(root, ["a.md"])
    root.rmdir()
    assert ws.delivery_state()["missing"] == ["a.md"] and not root.exists()
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


@pytest.mark.parametrize("again", [False, True], ids=["delivering", "correcting"])
def test_the_calls_of_a_write_do_not_grow_with_the_contract(root, again):
    def calls(size):
        ws, made = Workspace(root / str(size), [f"{n}.md" for n in range(size)]), []
        for name in ws.contract_names if again else ():
            ws.write_and_verify(name, TEXT)
        with interposed(made.append):
            ws.write_and_verify("0.md", TEXT)
        return made

    assert calls(40) == calls(80)
