"""When the surroundings are at fault, the error names the true cause and what to do."""

import os
import sys

import pytest
from kit import TEXT, another_writer, listing, needs_fork, put, rows, with_file_size_limit

from vac import ContractViolation, Workspace, WriteNotVerified, WriteTool
from vac.cli import main
from vac.limits import Limits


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


@needs_fork
def test_a_ledger_that_takes_no_more(root, store):
    """tests/slow/test_mounts.py fills a real disk."""

    def write():
        assert "the ledger cannot be written" in reply(Workspace(root, ledger=store))

    Workspace(put(root / "a.md", rows(3)).parent, ["a.md"], ledger=store).end_task()
    with_file_size_limit(100, write)
    assert listing(root) == {"a.md": rows(3).encode()}


def test_a_renamed_root_is_not_made_again(root, ledger):
    ws = Workspace(root, ["a.md"], ledger=ledger)
    moved = root.rename(root.with_name("moved"))
    assert "renamed to 'moved'" in reply(ws)
    assert "renamed to 'moved'" in ws.delivery_state()["problems"]["a.md"]
    assert not root.exists()
    moved.rename(root)
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


def has_generations(folder):
    """Whether the disk can tell an inode from an earlier one of the same number."""
    if sys.platform != "linux":
        return False
    import fcntl

    get_version, fd = 0x80087601, os.open(folder, os.O_RDONLY)
    try:
        return any(fcntl.ioctl(fd, get_version, bytes(8)))
    except OSError:
        return False
    finally:
        os.close(fd)


def test_a_new_folder_beside_a_deleted_root_is_not_taken_for_it(root):
    ws, was = Workspace(root, ["a.md"]), root.stat()
    root.rmdir()
    (other := root.with_name("other")).mkdir()
    if os.path.samestat(other.stat(), was) and not has_generations(other):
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


def test_a_slow_check(root):
    ws = Workspace(root, ["a.md"], limits=Limits(lock_seconds=0.01))
    with another_writer(root):
        assert "slow check" in reply(ws)
        pytest.raises(WriteNotVerified, ws.delivery_state).match(r"^another writer has held")
