"""A link, folder or special file that stands where a file is about to be restored."""

from __future__ import annotations

import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..disk.tree import is_file
from ..events import Sealed
from .contents import NotKept
from .ledger import Ledger


@contextmanager
def moved_aside(ledger: Ledger, path: object) -> Iterator[str]:
    """Rename what has taken the place of `path`, and yield its new path, or "" if nothing has.

    It gets its name back if the block fails and leaves the place empty.
    """
    intruder = _find(ledger, path) if isinstance(path, str | os.PathLike) else None
    if intruder is None:
        yield ""
        return
    names = (Path(f"{intruder}.aside{number or ''}") for number in itertools.count())
    aside = intruder.rename(next(name for name in names if not os.path.lexists(name)))
    try:
        yield aside.relative_to(ledger.root).as_posix()
    except BaseException:
        if not os.path.lexists(intruder):
            aside.rename(intruder)
        raise


def _find(ledger: Ledger, path: str | os.PathLike[str]) -> Path | None:
    """Return what stands where sealing found a regular file, or one of its folders."""
    place = Path(ledger.root)
    file = Path(os.path.normpath(place / path))
    if not file.is_relative_to(place):
        return None
    for part in file.relative_to(place).parts:
        place /= part
        is_as_found = stat.S_ISREG if place == file else stat.S_ISDIR
        if os.path.lexists(place) and not is_as_found(place.lstat().st_mode):
            # A link that sealing found is the owner's, and is followed.
            return place if _was_a_file(ledger, file.relative_to(ledger.root)) else None
    return None


def _was_a_file(ledger: Ledger, file: Path) -> bool:
    """Whether the latest seal that required it, or the latest tree, has a regular file there."""
    seals = [event for event in ledger.events(earlier=True) if isinstance(event, Sealed)]
    real = {Path(name): Path(each.path) for seal in seals for name, each in seal.found.items()}
    if real.get(file) == file:
        return True
    with suppress(NotKept):
        if seals and seals[-1].tree:
            return is_file(ledger.snapshot(seals[-1].tree).entry(file.as_posix()))
    return False
