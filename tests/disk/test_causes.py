"""When the surroundings are at fault, the error names the true cause and what to do."""

import errno
import os
import sys

import pytest
from kit import TEXT, listing, put, rows

from vac import ContractViolation, Workspace, WriteNotVerified
from vac.cli import main
from vac.disk.folder import Folder
from vac.disk.root import _identity
from vac.tool import WriteTool


def reply(ws):
    answer = WriteTool(ws).call({"path": "a.md", "content": TEXT})
    assert "nothing was delivered" in answer.text and "disk failed" not in answer.text
    assert str(ws.root.parent) not in answer.text
    return answer.text


@pytest.fixture
def home(monkeypatch, root):
    """Sets the home folder, with the default ledger in it. None leaves the user without one."""
    monkeypatch.chdir(root)
    for name in "XDG_STATE_HOME", "LOCALAPPDATA", "HOME", "USERPROFILE", "HOMEPATH":
        monkeypatch.delenv(name, raising=False)

    def set_to(path):
        if path:
            monkeypatch.setenv("USERPROFILE" if sys.platform == "win32" else "HOME", str(path))
        elif sys.platform != "win32":
            monkeypatch.setattr("pwd.getpwuid", lambda uid: {}[uid])

    return set_to


@pytest.mark.parametrize(("where", "ledger"), [("out", True), ("out", "~/ledger"), ("~/out", None)])
def test_no_home(home, root, where, ledger):
    home(None)
    with pytest.raises(ContractViolation, match=r"home folder.*Set HOME"):
        Workspace(where, ["a.md"], ledger=ledger)
    assert set(listing(root)) <= {"out"}


@pytest.mark.parametrize("options", [["-C", "out"], ["-C", "~/out"], ["--ledger", "~/ledger"]])
def test_no_home_on_the_command_line(home, root, capsys, options):
    home(None)
    assert main(["seal", "--require", "a.md", *options]) == 1
    assert "Set HOME" in capsys.readouterr().err and set(listing(root)) <= {"out"}


def test_a_home_that_cannot_be_written(home, root, tmp_path, capsys):
    home(put(tmp_path / "home", "a file, in which nobody can make a folder"))
    assert main(["seal", "--require", "a.md"]) != 0
    told = capsys.readouterr().err
    assert "the ledger cannot be written" in told and "--ledger DIR" in told
    assert str(tmp_path / "home") in told and "old file" not in told


def test_a_root_that_is_the_home(home, root):
    home(root)
    with pytest.raises(ContractViolation, match=r"is your home folder.*Work in a subfolder"):
        Workspace(root, ["a.md"], ledger=True)
    assert Workspace(root / "work", ["a.md"], ledger=True).write_and_verify("a.md", TEXT).verified


def test_a_full_ledger_disk(root, tmp_path, monkeypatch):
    def full(fd, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    ws = Workspace(put(root / "a.md", rows(3)).parent, ["a.md"], ledger=tmp_path / "ledger")
    monkeypatch.setattr("vac.store.log.write", full)
    assert "the ledger cannot be written" in (text := reply(ws)) and "Free some space" in text
    assert listing(root) == {"a.md": rows(3).encode()}


def test_a_renamed_root_is_not_made_again(root, ledger):
    ws = Workspace(root, ["a.md"], ledger=ledger)
    moved = root.rename(root.with_name("moved"))
    assert "renamed to 'moved'" in reply(ws)
    assert "renamed to 'moved'" in ws.delivery_state()["problems"]["a.md"]
    assert not root.exists()
    moved.rename(root)
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


def test_a_new_folder_beside_a_deleted_root_is_not_taken_for_it(root):
    ws, (*inode, generation) = Workspace(root, ["a.md"]), _identity(str(root))
    root.rmdir()
    (other := root.with_name("other")).mkdir()
    if not generation and [other.stat().st_dev, other.stat().st_ino] == inode:
        pytest.skip("this disk reuses an inode with nothing to tell it by")
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


def test_a_command_in_a_renamed_root_says_where_its_task_is(root, tmp_path, capsys):
    ledger = ["--ledger", str(tmp_path / "ledger")]
    assert main(["seal", "--require", "a.md", "-C", str(root), *ledger]) == 0
    moved = root.rename(root.with_name("moved"))
    capsys.readouterr()
    assert main(["audit", "-C", str(moved), *ledger]) == 3
    assert f"one is open for {root}, which is gone" in capsys.readouterr().err
    moved.rename(root)
    assert main(["end", "-C", str(root), *ledger]) == 2


def test_a_slow_check(root, monkeypatch):
    monkeypatch.setattr("vac.disk.folder.LOCK_WAIT", 0.01)
    ws = Workspace(root, ["a.md"])
    with Folder(str(root)) as held:
        held.lock()
        assert "slow check" in reply(ws)
        pytest.raises(WriteNotVerified, ws.delivery_state).match(r"^another writer has held")
