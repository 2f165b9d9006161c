"""From a path as somebody typed it to a place inside the root, or a refusal."""

from __future__ import annotations

import errno
import os
import stat
import sys
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePath

from ..errors import WriteRefused
from .case import as_stored

WINDOWS = os.name == "nt"
UTF8 = sys.getfilesystemencoding() == "utf-8"
MAX_NAME = 255
MAX_PATH = 4096
SHORT_PATH = 255  # Characters of four bytes each, within the 1,024 bytes that macOS allows.

# The files that vac itself puts in a folder, for the length of one call.
TEMP_NAME, LOCK_NAME = ".vac-partial.tmp", ".vac-lock.tmp"
OWN_NAMES = frozenset({TEMP_NAME, LOCK_NAME})

# Microsoft, "Naming Files, Paths, and Namespaces". ntpath.isreserved needs Python 3.13.
RESERVED_CHARACTERS = frozenset('<>:"|?*')
RESERVED_NAMES = frozenset(
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"]
    + [port + digit for port in ("COM", "LPT") for digit in "123456789\xb9\xb2\xb3"]
)

OUTSIDE = "This path leads out of the workspace. Send a path relative to it, such as 'report.md'."


@dataclass(frozen=True)
class Target:
    """Where a path leads. Both paths are relative to the root, and use `/`.

    `asked` and `real` differ only through a symlink, or in spelling on a disk that ignores case.
    `exists` says that a regular file is there.
    """

    asked: str
    real: str
    exists: bool


def locate(root: str, path: object, *, must_fit: bool = True) -> Target:
    """Find where `path` leads under `root`, which is absolute and free of links.

    With `must_fit`, a regular file must be there, or it must be possible to put one there.
    Raises `WriteRefused` if the path leads out of the root or cannot name a file.
    """
    given = spelling(path)
    text = given.replace("\\", "/")
    if text == "~" or text.startswith("~/"):
        text = os.path.expanduser(text).replace("\\", "/")
    names_a_folder = text.rpartition("/")[2] in ("", ".", "..")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    absolute = is_absolute(text)
    if absolute and not _on_this_drive(root, text):
        raise WriteRefused("escape", given, OUTSIDE)

    if ".." in parts:
        asked = None  # Only the disk can say where `..` leads from a link.
    elif absolute:
        asked = inside(root, os.path.normpath(text))
    else:
        _check_names(parts, given)
        asked = "/".join(parts)
        if not names_a_folder and (target := _locate_without_links(root, asked)):
            return target

    real = _follow(root, text, given)
    if names_a_folder or not real:
        raise WriteRefused("invalid", given, "This names a folder. Add the file's name to it.")
    _check_names(real.split("/"), given)
    if asked is None:  # Follow the folders only, so that a link keeps the name it was called by.
        parent = os.path.realpath(os.path.join(root, os.path.dirname(text)))
        asked = inside(root, os.path.join(parent, parts[-1]))
    exists = must_fit and _holds_file(os.path.join(root, real), given)
    return Target(asked or real, as_stored(root, real), exists)


def is_absolute(path: str) -> bool:
    """Say whether `path` is absolute on any platform, since a model does not know its own."""
    has_drive = path[1:2] == ":" and path[0].isascii() and path[0].isalpha()
    return has_drive or path == "~" or path.startswith(("/", "\\", "~/", "~\\"))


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
    elif not text.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
        fault = "holds a control character or half of a surrogate pair"
    else:
        return text
    raise WriteRefused("invalid", text, f"The path {fault}. Send a plain name, like 'report.md'.")


def _on_this_drive(root: str, text: str) -> bool:
    # This goes by spelling alone, because following a path on Windows may call another host.
    if not WINDOWS:
        return text[0] == "/"
    drive, root_drive = (os.path.splitdrive(os.path.normcase(path))[0] for path in (text, root))
    return drive in ("", root_drive)


def _locate_without_links(root: str, path: str) -> Target | None:
    """Settle the usual case quickly: plain folders lead to a regular file, or to nothing.

    Returns None for any other case, which then takes the full search.
    """
    can_be_spelt = UTF8 or path.isascii()
    is_short = len(root) + len(path) < SHORT_PATH
    if WINDOWS or not (can_be_spelt and is_short):
        return None
    full, mode = root, stat.S_IFDIR
    for name in path.split("/"):
        if not stat.S_ISDIR(mode):
            return None
        full = f"{full}/{name}"
        try:
            mode = os.lstat(full).st_mode
        except FileNotFoundError:
            return Target(path, as_stored(root, path), exists=False)
        except (OSError, ValueError):
            return None
    return Target(path, as_stored(root, path), exists=True) if stat.S_ISREG(mode) else None


def _follow(root: str, text: str, given: str) -> str:
    try:
        # After a loop of links, one pass leaves the rest of the path unresolved.
        real = inside(root, os.path.realpath(os.path.realpath(os.path.join(root, text))))
    except (OSError, ValueError, RecursionError) as error:
        raise WriteRefused("invalid", given, "This path leads nowhere. Use another.") from error
    if real is None:
        raise WriteRefused("escape", given, OUTSIDE)
    return real


def inside(root: str, full: str) -> str | None:
    """Return `full` relative to `root`, by spelling alone, or None if it lies outside."""
    base = os.path.join(root, "")
    if os.path.normcase(os.path.join(full, "")).startswith(os.path.normcase(base)):
        return full[len(base) :].replace(os.sep, "/")
    return None


def _check_names(names: list[str], given: str) -> None:
    for name in names:
        length = len(name) if WINDOWS else len(name.encode(errors="replace"))
        if length > MAX_NAME:
            fault = f"is longer than the file system's {MAX_NAME} bytes"
        elif name.lower() in OWN_NAMES or (WINDOWS and reserved_on_windows(name)):
            fault = "is reserved on this system, or holds a character that is"
        else:
            continue
        raise WriteRefused("invalid", given, f"A name in this path {fault}. Use another name.")


def reserved_on_windows(name: str) -> bool:
    """Say whether Windows would refuse `name`, change it, or take it for a device."""
    if name.endswith((".", " ")) or not RESERVED_CHARACTERS.isdisjoint(name):
        return True
    return name.partition(".")[0].rstrip(" ").upper() in RESERVED_NAMES


def _holds_file(full: str, given: str) -> bool:
    """Say whether a regular file is at `full`. Raises `WriteRefused` if none could be."""
    try:
        if stat.S_ISREG(os.lstat(full).st_mode):
            return True
        fault = "A folder, a broken link or a special file is at this path"
    except UnicodeError:
        fault = "The file system cannot spell this path"
    except OSError as error:
        if error.errno == errno.ENOTDIR or (WINDOWS and _under_a_file(full)):
            fault = "A file stands where this path needs a folder"
        elif error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            fault = "This path is too long, or its links form a loop"
        else:
            return False
    raise WriteRefused("invalid", given, f"{fault}. Use another path.")


def _under_a_file(full: str) -> bool:
    # Windows reports this case as a plain "not found".
    return any(os.path.isfile(parent) for parent in PurePath(full).parents)


def nfc(name: str) -> str:
    """Return `name` with its accents composed, which is the form in which names are compared."""
    return unicodedata.normalize("NFC", name)


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Say whether any of the globs in `patterns` matches `path`.

    `*` stays within one folder, and `**` stands for any number of folders. A glob without a slash
    matches at any depth, and one that ends in a slash matches all that is in that folder.
    """
    return any(_glob(_glob_parts(pattern), nfc(path).split("/")) for pattern in patterns)


@lru_cache(maxsize=4096)
def _glob_parts(pattern: str) -> tuple[str, ...]:
    glob = nfc(pattern).replace("\\", "/")
    if glob.endswith("/"):
        glob += "**"
    elif "/" not in glob:
        glob = "**/" + glob
    return tuple(part for part in glob.split("/") if part not in ("", "."))


def _glob(globs: tuple[str, ...], names: list[str]) -> bool:
    # `reached` holds each number of names that the globs so far can account for.
    reached = {0}
    for number, glob in enumerate(globs, 1):
        if glob == "**":
            # At the end it stands for what is inside a folder, and so for one name or more.
            at_least = 1 if number == len(globs) else 0
            reached = set(range(min(reached) + at_least, len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatchcase(names[i], glob)}
        if not reached:
            return False
    return len(names) in reached
