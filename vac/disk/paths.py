"""From a path as somebody typed it to a place inside the root, or a refusal."""

import errno
import os
import posixpath
import re
import stat
import time
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import PurePath
from typing import NamedTuple
from unicodedata import normalize

from ..errors import WriteRefused

WINDOWS = os.name == "nt"
MAX_NAME, MAX_PATH = 255, 4096

# The files that vac itself puts in a folder, for the length of one call.
TEMP_NAME, LOCK_NAME = ".vac-partial.tmp", ".vac-lock.tmp"
OWN_NAMES = {TEMP_NAME, LOCK_NAME}
CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)

# Microsoft, "Naming Files, Paths, and Namespaces". ntpath.isreserved needs Python 3.13.
RESERVED_ON_WINDOWS = (
    r'(?i)[<>:"|?*]|[. ]$|^(CON|PRN|AUX|NUL|CON(IN|OUT)\$|(COM|LPT)[1-9¹²³]) *(\.|$)'
)

OUTSIDE = "This path leads out of the workspace. Send a path relative to it, such as 'report.md'."

# Names are compared with their accents composed.
nfc = partial(normalize, "NFC")


class Place(NamedTuple):
    """Where a path leads. Both paths are relative to the root, and use `/`.

    `asked` and `real` differ only through a symlink, or in spelling on a disk that ignores case.
    `exists` says that a regular file is there.
    """

    asked: str
    real: str
    exists: bool


def locate(root: str, path: object, *, must_fit: bool = True) -> Place:
    """Find where `path` leads under `root`, which is absolute and free of links.

    With `must_fit`, a regular file must be there, or it must be possible to put one there.
    Raises `WriteRefused` if the path leads out of the root or cannot name a file.
    """
    given = spelling(path)
    text = given.replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    asked = real = "/".join(parts)
    if is_absolute(text) or ".." in parts:
        asked, real = _follow(root, text, given)
    else:
        _check_names(parts, given)
        # This spares most paths the cost of `realpath`. A junction on Windows looks like no link.
        steps = accumulate(parts, posixpath.join)
        if WINDOWS or any(os.path.islink(f"{root}/{each}") for each in steps):
            real = _follow(root, text, given)[1]
    if not real or text.rpartition("/")[2] in ("", ".", ".."):
        raise WriteRefused("invalid", given, "This names a folder. Add the file's name to it.")
    exists = must_fit and _holds_file(f"{root}/{real}", given)
    return Place(asked, as_stored(root, real), exists)


def is_absolute(path: str) -> bool:
    """Whether `path` is absolute on any platform, since a model does not know its own."""
    return bool(re.match(r"[/\\]|[A-Za-z]:|~($|[/\\])", path))


def spelling(path: object) -> str:
    """Return `path` as a string that can name a file, or raise `WriteRefused`."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        kind = type(path).__name__
        raise WriteRefused("invalid", f"<{kind}>", f"The path is of type {kind}. Send a string.")
    if len(text) > MAX_PATH:
        fault = f"has {len(text)} characters, which is too long"
    elif not text.strip():
        fault = "is blank"
    elif not text.isprintable() and re.search("[\0-\x1f\x7f-\x9f\ud800-\udfff]", text):
        fault = "holds a control character or half of a surrogate pair"
    else:
        return text
    raise WriteRefused("invalid", text, f"The path {fault}. Send a plain name, like 'report.md'.")


def inside(root: str, full: str) -> str | None:
    """Return `full` relative to `root`, by spelling alone, or None if it lies outside."""
    base = os.path.join(root, "")
    if os.path.normcase(os.path.join(full, "")).startswith(os.path.normcase(base)):
        return full[len(base) :].replace(os.sep, "/")
    return None


def _follow(root: str, text: str, given: str) -> tuple[str, str]:
    """Return where `text` leads with its folders' links followed, and with its own too."""
    if is_absolute(text):
        text = os.path.expanduser(text)
        # This goes by spelling alone, because following a path on Windows may call another host.
        drive, own_drive = (os.path.splitdrive(os.path.normcase(path))[0] for path in (text, root))
        if drive not in ("", own_drive) or not (WINDOWS or text.startswith("/")):
            raise WriteRefused("escape", given, OUTSIDE)
    full = os.path.join(root, text)
    try:
        # After a loop of links, one pass leaves the rest of the path unresolved.
        real = inside(root, os.path.realpath(os.path.realpath(full)))
        folder, name = os.path.split(full)
        followed = inside(root, os.path.join(os.path.realpath(folder), name))
    except (OSError, ValueError, RecursionError) as error:
        raise WriteRefused("invalid", given, "This path leads nowhere. Use another.") from error
    if real is None:
        raise WriteRefused("escape", given, OUTSIDE)
    _check_names(real.split("/"), given)
    # Only the disk can say where `..` leads from a link.
    as_spelt = ".." not in text.split("/") and inside(root, os.path.normpath(full))
    return as_spelt or followed or real, real


def _check_names(names: list[str], given: str) -> None:
    for name in names:
        if len(name if WINDOWS else name.encode(errors="replace")) > MAX_NAME:
            fault = f"is longer than the file system's {MAX_NAME} bytes"
        elif name.lower() in OWN_NAMES or (WINDOWS and re.search(RESERVED_ON_WINDOWS, name)):
            fault = "is reserved on this system, or holds a character that is"
        else:
            continue
        raise WriteRefused("invalid", given, f"A name in this path {fault}. Use another name.")


def _holds_file(full: str, given: str) -> bool:
    """Whether a regular file is at `full`. Raises `WriteRefused` if none could be."""
    try:
        if stat.S_ISREG(os.lstat(full).st_mode):
            return True
        fault = "A folder, a broken link or a special file is at this path"
    except UnicodeError:
        fault = "The file system cannot spell this path"
    except OSError as error:
        # Windows reports a file in a folder's place as a plain "not found".
        under_a_file = WINDOWS and any(map(os.path.isfile, PurePath(full).parents))
        if error.errno == errno.ENOTDIR or under_a_file:
            fault = "A file stands where this path needs a folder"
        elif error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            fault = "This path is too long, or its links form a loop"
        else:
            return False
    raise WriteRefused("invalid", given, f"{fault}. Use another path.")


def as_stored(root: str, path: str) -> str:
    """Return `path`, with each name that exists spelt as its folder lists it.

    A disk may ignore letter case, or how an accent is encoded, and all the spellings of one file
    must lead to one path. Inodes cannot tell: exFAT through FUSE gives each spelling its own.
    """
    folder = root
    for name in path.split("/"):
        # Disks disagree about letters such as "ß", but not about ASCII.
        swapped = name.encode(errors="replace").swapcase().decode()
        others = {swapped, name.swapcase(), normalize("NFC", name), normalize("NFD", name)}
        if any(os.path.lexists(f"{folder}/{other}") for other in others - {name}):
            with suppress(OSError):  # A folder can be open to use and closed to listing.
                name = _as_listed(folder, name)
        folder = f"{folder}/{name}"
    return folder[len(root) + 1 :]


def _as_listed(folder: str, name: str) -> str:
    os.lstat(f"{folder}/{name}")  # If only the other spelling exists, the disk keeps them apart.
    if name in _listing(folder, os.stat(folder).st_mtime_ns, time.time() // 1):
        return name
    alike = [each for each in os.listdir(folder) if _folded(each) == _folded(name)]
    return min(alike, key=lambda other: other.lower() != name.lower(), default=name)


@lru_cache(maxsize=8)
def _listing(folder: str, *moment: float) -> set[str]:
    """The cache spares an audit one listing for each file."""
    return set(os.listdir(folder))


def _folded(name: str) -> str:
    return normalize("NFD", name).casefold()
