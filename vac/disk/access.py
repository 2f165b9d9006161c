"""Who may read and write a file that takes another's place. Nobody gains a right by the swap."""

import errno
import os
import stat
import struct
import sys
from collections.abc import Callable
from typing import Any

NOT_PERMITTED = (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EINVAL, errno.ENOSYS)

# Linux stores an ACL as a version number and then entries of a tag, the rights and an id.
ACL = "system.posix_acl_access"
ACL_START, ACL_ENTRY, ACL_OWNING_GROUP = 4, struct.Struct("<HHI"), 0x04


def attributes_of(file: int | str) -> dict[str, bytes]:
    """Return the extended attributes that this user may read, the ACL among them."""
    found = {}
    if sys.platform == "linux":
        for name in _if_permitted(os.listxattr, file) or ():
            # The kernel too drops a capability when the content changes.
            value = name != "security.capability" and _if_permitted(os.getxattr, file, name)
            if value is not False:
                found[name] = value
    return found


def grant(fd: int, uid: int, gid: int, mode: int, attributes: dict[str, bytes]) -> None:
    """Give `fd` this owner, mode and attributes, or less where the owner cannot be set.

    Neither the umask nor the folder's default ACL has a say.
    """
    if sys.platform == "win32":
        return
    # The owner goes first, as chown(2) clears parts of the rest.
    now, mode = os.fstat(fd), stat.S_IMODE(mode)
    same_group = now.st_gid == gid or _if_permitted(os.fchown, fd, -1, gid)
    if not (now.st_uid == uid or _if_permitted(os.fchown, fd, uid, -1)):
        mode &= ~stat.S_ISUID
    if not same_group:
        mode &= ~stat.S_ISGID
        if ACL in attributes:
            attributes = attributes | {ACL: _limit_owning_group(attributes[ACL], mode & 0o007)}
        else:
            # People move between "group" and "others", so each gets only what both had.
            common = mode & (mode >> 3) & 0o007
            mode = mode & ~0o077 | common << 3 | common
    if sys.platform == "linux":
        if ACL in attributes_of(fd):
            os.removexattr(fd, ACL)
        for name in sorted(attributes, key=ACL.__eq__):  # The ACL may end the right to set more.
            if not _if_permitted(os.setxattr, fd, name, attributes[name]) and name == ACL:
                mode &= ~0o077  # It may have shut some of them out.
    _if_permitted(os.fchmod, fd, mode)


def _limit_owning_group(acl: bytes, most: int) -> bytes:
    entries = [
        ACL_ENTRY.pack(tag, rights & most if tag == ACL_OWNING_GROUP else rights, who)
        for tag, rights, who in ACL_ENTRY.iter_unpack(acl[ACL_START:])
    ]
    return acl[:ACL_START] + b"".join(entries)


def _if_permitted(call: Callable[..., Any], *arguments: object) -> Any:
    """Return what the call does, `True` for None, or `False` if this user or disk forbids it."""
    try:
        result = call(*arguments)
    except OSError as error:
        if error.errno not in NOT_PERMITTED:
            raise
        return False
    return True if result is None else result
