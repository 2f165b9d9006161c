"""From a path as somebody typed it to a place inside the root, or a refusal."""

from __future__ import annotations

import errno
import os
import stat
import sys
import unicodedata
from fnmatch import fnmatchcase

from ..errors import WriteRefused

WINDOWS = os.name == "nt"
UTF8 = sys.getfilesystemencoding() == "utf-8"
MAX_NAME = 255
MAX_PATH = 4096
SHORT_PATH = 255  # Characters of four bytes each, within the 1,024 bytes that macOS allows.
TEMP_NAME = ".vac-partial.tmp"

# Microsoft, "Naming Files, Paths, and Namespaces". ntpath.isreserved needs Python 3.13.
RESERVED_CHARACTERS = frozenset('<>:"|?*')
RESERVED_NAMES = frozenset(
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"]
    + [port + digit for port in ("COM", "LPT") for digit in "123456789\xb9\xb2\xb3"]
)

OUTSIDE = "This path leads out of the workspace. Send a path relative to it, such as 'report.md'."


class Target:
    """`asked` and `real` are relative to the root, with `/`. Only a link parts them."""

    __slots__ = ("asked", "exists", "real")

    def __init__(self, asked: str, real: str, exists: bool) -> None:
        self.asked, self.real, self.exists = asked, real, exists


def locate(root: str, path: object, must_fit: bool = True) -> Target:
    """Where `path` leads. `root` is absolute and free of links.

    `must_fit`: a regular file is there, or could be put there, as the disk stands now.
    """
    given = spelling(path)
    text = given.replace("\\", "/")
    if text == "~" or text.startswith("~/"):
        text = os.path.expanduser(text).replace("\\", "/")
    parts = text.split("/")
    folder = parts[-1] in ("", ".", "..")
    if "" in parts or "." in parts:
        parts = [part for part in parts if part not in ("", ".")]
    absolute = is_absolute(text)
    if absolute and not _on_this_drive(root, text):
        raise WriteRefused("escape", given, OUTSIDE)

    asked: str | None = "/".join(parts)
    if absolute or ".." in parts:
        asked = None if ".." in parts else inside(root, os.path.normpath(text))
    else:
        _check_names(parts, given)
        # The usual case, with no link to follow and no doubt about the length.
        plain = (
            not (WINDOWS or folder)
            and (text.isascii() or UTF8)
            and len(root) + len(text) < SHORT_PATH
        )
        if asked and plain and (exists := _plain_file(root, parts)) is not None:
            return Target(asked, asked, exists)
    real = _follow(root, text, given)
    if folder or not real:
        raise WriteRefused("invalid", given, "This names a folder. Add the file's name to it.")
    _check_names(real.split("/"), given)
    if asked is None:  # Follow the folders only, so that a link keeps the name it was called by.
        parent = os.path.realpath(os.path.join(root, os.path.dirname(text)))
        asked = inside(root, os.path.join(parent, parts[-1]))
    return Target(asked or real, real, must_fit and _holds_file(os.path.join(root, real), given))


def is_absolute(path: str) -> bool:
    """On any platform: a model does not know which one it is on."""
    drive = path[1:2] == ":" and path[0].isascii() and path[0].isalpha()
    return drive or path == "~" or path.startswith(("/", "\\", "~/", "~\\"))


def spelling(path: object) -> str:
    """`path` as a string that can name a file."""
    text = path if isinstance(path, str) or not isinstance(path, os.PathLike) else os.fspath(path)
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
    # Decided by spelling alone: on Windows, following a foreign path may call another host.
    if WINDOWS:
        return os.path.splitdrive(os.path.normcase(text))[0] in (
            "",
            os.path.splitdrive(os.path.normcase(root))[0],
        )
    return text[0] == "/"


def _plain_file(root: str, parts: list[str]) -> bool | None:
    """Whether plain folders lead to a regular file, or to nothing. None if neither."""
    mode = stat.S_IFDIR
    for part in parts:
        if not stat.S_ISDIR(mode):
            return None
        root = f"{root}/{part}"
        try:
            mode = os.lstat(root).st_mode
        except FileNotFoundError:
            return False
        except (OSError, ValueError):
            return None
    return stat.S_ISREG(mode) or None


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
    """`full` relative to `root`, by spelling alone, or None if it lies outside."""
    base = os.path.join(root, "")
    if os.path.normcase(os.path.join(full, "")).startswith(os.path.normcase(base)):
        return full[len(base) :].replace(os.sep, "/")
    return None


def _check_names(names: list[str], given: str) -> None:
    for name in names:
        if len(name if WINDOWS else name.encode(errors="replace")) > MAX_NAME:
            fault = f"is longer than the file system's {MAX_NAME} bytes"
        elif name.lower() == TEMP_NAME or (WINDOWS and reserved_on_windows(name)):
            fault = "is reserved on this system, or holds a character that is"
        else:
            continue
        raise WriteRefused("invalid", given, f"A name in this path {fault}. Use another name.")


def reserved_on_windows(name: str) -> bool:
    return (
        name.endswith((".", " "))
        or not RESERVED_CHARACTERS.isdisjoint(name)
        or name.partition(".")[0].rstrip(" ").upper() in RESERVED_NAMES
    )


def _holds_file(full: str, given: str) -> bool:
    """Whether a regular file is at `full`. Refuses if none could be."""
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
    while full != (full := os.path.dirname(full)) and not os.path.exists(full):
        pass
    return os.path.isfile(full)


def nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """`*` stays in one folder, a part `**` is any number of them, and no slash means any depth."""
    for pattern in patterns:
        glob = nfc(pattern).replace("\\", "/")
        glob = glob + "**" if glob.endswith("/") else glob if "/" in glob else "**/" + glob
        if _glob([part for part in glob.split("/") if part not in ("", ".")], nfc(path).split("/")):
            return True
    return False


def _glob(globs: list[str], names: list[str]) -> bool:
    reached = {0}
    for number, glob in enumerate(globs, 1):
        if glob == "**":
            # At the end it stands for what is inside a folder, and so for one name or more.
            reached = set(range(min(reached) + (number == len(globs)), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatchcase(names[i], glob)}
        if not reached:
            return False
    return len(names) in reached
