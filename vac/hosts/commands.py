"""Commands for a person or an agent to paste, or for an agent's settings."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path


def command_line(
    words: Sequence[str], root: Path, ledger: bool | Path, *, anywhere: bool = False
) -> str:
    """Return the vac command with these arguments, on this root and ledger.

    With `anywhere`, it is for a shell whose folder and PATH are not known.
    """
    is_here = not anywhere and root.is_dir() and root.samefile(".")
    place = [] if is_here else ["-C", root.absolute().as_posix()]
    place += [] if isinstance(ledger, bool) else ["--ledger", ledger.absolute().as_posix()]
    return shell_line([*(program() if anywhere and not _is_on_path() else ["vac"]), *words, *place])


def program() -> list[str]:
    """Return the words that start this vac, whatever the folder and PATH."""
    import sysconfig

    # `python -m` puts the current folder first, where a project's json.py would replace Python's.
    script = Path(sysconfig.get_path("scripts"), "vac.exe" if os.name == "nt" else "vac")
    if script.is_file():
        return [script.as_posix()]
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [Path(sys.executable).as_posix(), *safe_path, "-m", "vac"]


def shell_line(words: Sequence[str]) -> str:
    """Join `words` so that a POSIX shell and PowerShell both read them as they are."""
    return " ".join(map(_quoted, words))


def _is_on_path() -> bool:
    import shutil  # It is slow to import.

    return bool(shutil.which("vac"))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:=+-]+", word, re.ASCII):
        return word
    # cmd.exe knows only double quotes, and the other two escape a single quote differently.
    if (os.name == "nt" or re.search("['‘’]", word)) and not re.search(r'[$`"!]|\\(\\|$)', word):
        return f'"{word}"'
    return "'" + word.replace("'", "'\"'\"'") + "'"
