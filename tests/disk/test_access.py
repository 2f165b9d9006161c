"""Replacing a file never lets anybody new read or write it."""

import errno
import os
import stat
import struct

import pytest
from kit import TEXT, needs_modes, put

from vac import Workspace

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
GUEST, NO_ID = 4242, 2**32 - 1


def acl(*, guest, group=4, other=0):
    """As Linux stores it: the owner, one named user, the group, the mask, and all others."""
    entries = (
        (1, 6, NO_ID),
        (2, guest, GUEST),
        (4, group, NO_ID),
        (16, 6, NO_ID),
        (32, other, NO_ID),
    )
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


def access(path):
    has_acl = hasattr(os, "listxattr") and ACCESS in os.listxattr(path)
    return stat.S_IMODE(path.stat().st_mode), os.getxattr(path, ACCESS) if has_acl else None


@pytest.fixture
def file(root):
    """A 0640 file in a folder whose default ACL, set later, admits a guest."""
    put(root / "a.md", "old\n").chmod(0o640)
    try:
        os.setxattr(root, DEFAULT, acl(guest=6))
    except (AttributeError, OSError):
        pytest.skip("no POSIX ACLs here")
    return root / "a.md"


@pytest.fixture
def foreign_group(monkeypatch):
    """Gives a file a group that the writer may not give to another."""

    def refuse(*arguments):
        raise OSError(errno.EPERM, "Operation not permitted")

    def give(path):
        try:
            os.chown(path, -1, GUEST)
        except OSError:
            pytest.skip("this user cannot give files away")
        monkeypatch.setattr(os, "fchown", refuse)

    return give


@pytest.mark.parametrize("append", [False, True])
def test_an_old_file_does_not_gain_its_folders_default_acl(file, ledger, append):
    Workspace(file.parent, ledger=ledger).write_and_verify("a.md", TEXT, append=append)
    assert access(file) == (0o640, None)


def test_an_old_file_keeps_its_own_acl(file):
    os.setxattr(file, ACCESS, acl(guest=0))
    Workspace(file.parent).write_and_verify("a.md", TEXT)
    assert access(file) == (0o660, acl(guest=0))


def test_a_new_file_gets_what_any_program_would_give_it(file):
    Workspace(file.parent).write_and_verify("new.md", TEXT)
    assert access(file.with_name("new.md")) == access(put(file.with_name("plain.md"), TEXT))


@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
def test_a_restored_file_does_not_gain_it_either(file, tmp_path, replaced):
    ws = Workspace(file.parent, ["a.md"], ledger=tmp_path / "ledger")
    file.unlink()
    if replaced:
        put(file, "another\n")
    ws.restore("a.md")
    assert access(file) == (0o640, None)


@needs_modes
def test_the_umask_does_not_narrow_a_restored_files_mode(root, store):
    put(root / "a.sh", "true\n").chmod(0o777)
    ws = Workspace(root, ["a.sh"], ledger=store)
    (root / "a.sh").unlink()
    ws.restore("a.sh")
    assert access(root / "a.sh")[0] == 0o777


@needs_modes
@pytest.mark.parametrize(("old", "new"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_the_writers_group_does_not_get_the_old_groups_rights(root, foreign_group, old, new):
    put(root / "a.md", "old\n").chmod(old)
    foreign_group(root / "a.md")
    Workspace(root).write_and_verify("a.md", TEXT)
    assert access(root / "a.md") == (new, None)


def test_nor_does_it_through_an_acl(file, foreign_group):
    os.setxattr(file, ACCESS, acl(guest=6, group=6))
    foreign_group(file)
    Workspace(file.parent).write_and_verify("a.md", TEXT)
    assert access(file) == (0o660, acl(guest=6, group=0))
