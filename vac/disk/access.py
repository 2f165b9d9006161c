"""Who may read and write a file that takes another's place. Nobody gains a right by the swap."""

from __future__ import annotations

import errno
import os
import stat
import struct
import sys
from collections.abc import Callable
from contextlib import suppress

NOT_PERMITTED = (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EINVAL, errno.ENOSYS)

# Linux stores an ACL as a version number and then entries of a tag, the rights and an id.
ACL = "system.posix_acl_access"
ACL_START, ACL_ENTRY, ACL_OWNING_GROUP = 4, struct.Struct("<HHI"), 0x04
# The kernel too drops a file's capabilities when its content changes.
CAPABILITIES = "security.capability"


def inherit(fd: int, old_file: int | str, old: os.stat_result, mode: int | None = None) -> None:
    """Give `fd` the owner, attributes and mode of `old_file`, a descriptor or a path.

    A `mode` overrides the old file's. The owner goes first, as chown(2) clears parts of the rest.
    """
    if sys.platform == "win32":
        return
    same_owner, same_group = _own(fd, old.st_uid, old.st_gid)
    attributes = _attributes(old_file)
    acl = attributes.pop(ACL, None)
    for name, value in attributes.items():
        _set_attribute(fd, name, value)

    old_mode = stat.S_IMODE(old.st_mode)
    if mode is None:
        mode = old_mode
    elif mode != old_mode:
        acl = None  # It belongs with the old file's mode.
    _grant_no_more(fd, mode, acl, same_owner=same_owner, same_group=same_group)


def reinstate(fd: int, uid: int, gid: int, mode: int, acl: bytes | None) -> None:
    """Give `fd` the owner, mode and ACL that were noted of a file which is gone."""
    same_owner, same_group = _own(fd, uid, gid)
    _grant_no_more(fd, mode, acl, same_owner=same_owner, same_group=same_group)


def read_acl(file: int | str) -> bytes:
    """The file's access control list, which is empty if it has none."""
    if sys.platform == "linux" and ACL in _attribute_names(file):
        return os.getxattr(file, ACL)
    return b""


def _own(fd: int, uid: int, gid: int) -> tuple[bool, bool]:
    """Try to give `fd` this owner and this group, and say whether it has each."""
    if sys.platform == "win32":
        return True, True
    new = os.fstat(fd)
    same_group = new.st_gid == gid or _if_permitted(os.fchown, fd, -1, gid)
    same_owner = new.st_uid == uid or _if_permitted(os.fchown, fd, uid, -1)
    return same_owner, same_group


def _grant_no_more(
    fd: int, mode: int, acl: bytes | None, *, same_owner: bool, same_group: bool
) -> None:
    if not same_owner:
        mode &= ~stat.S_ISUID
    if not same_group:
        mode &= ~stat.S_ISGID
        if acl:
            acl = _limit_owning_group(acl, mode & stat.S_IRWXO)
        else:
            # People move between "group" and "others", so each gets only what both had.
            common = mode & (mode >> 3) & stat.S_IRWXO
            mode = mode & ~(stat.S_IRWXG | stat.S_IRWXO) | common << 3 | common
    grant(fd, mode, acl)


def grant(fd: int, mode: int, acl: bytes | None = None) -> None:
    """Give `fd` exactly `mode` and `acl`, whatever the umask and its folder's default ACL say."""
    if sys.platform == "win32":
        return
    if sys.platform == "linux" and ACL in _attribute_names(fd):
        os.removexattr(fd, ACL)
    if acl and not _set_attribute(fd, ACL, acl):
        mode &= ~(stat.S_IRWXG | stat.S_IRWXO)  # The ACL may have shut some of them out.
    _if_permitted(os.fchmod, fd, mode)


def _limit_owning_group(acl: bytes, most: int) -> bytes:
    entries = [
        ACL_ENTRY.pack(tag, rights & most if tag == ACL_OWNING_GROUP else rights, who)
        for tag, rights, who in ACL_ENTRY.iter_unpack(acl[ACL_START:])
    ]
    return acl[:ACL_START] + b"".join(entries)


def _attribute_names(file: int | str) -> list[str]:
    names: list[str] = []
    if sys.platform == "linux":
        _if_permitted(lambda: names.extend(os.listxattr(file)))
    return [name for name in names if name != CAPABILITIES]


def _attributes(file: int | str) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    if sys.platform == "linux":
        for name in _attribute_names(file):
            with suppress(PermissionError):
                found[name] = os.getxattr(file, name)
    return found


def _set_attribute(fd: int, name: str, value: bytes) -> bool:
    return sys.platform == "linux" and _if_permitted(os.setxattr, fd, name, value)


def _if_permitted(call: Callable[..., None], *arguments: object) -> bool:
    """Make the call, and say whether this user and this disk allow it."""
    try:
        call(*arguments)
    except OSError as error:
        if error.errno not in NOT_PERMITTED:
            raise
        return False
    return True
