"""Put back an earlier version of a file. What it replaces is kept too. This is not a delivery.

A link, folder or special file that has taken the file's place is renamed, to NAME.aside.

example:
  vac restore report.md
  vac restore report.md --sha256 40d876d7cd44
"""

import argparse
import itertools
import os
import stat
from contextlib import closing, suppress
from pathlib import Path

from ..errors import NoOpenTask, WriteRefused
from ..events import Sealed
from ..hosts import tasks
from ..store.contents import NotKept, StoredContents
from ..store.ledger import Ledger
from ..store.snapshot import Snapshot
from ..workspace import Workspace
from . import EXIT_PASSED, UsageError, contract, output, report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the file, relative to the root")
    parser.add_argument(
        "--sha256",
        metavar="HASH",
        help="the start of a version's hash, from `vac log` (default: the newest good one)",
    )


def run(args: argparse.Namespace) -> int:
    try:
        ws = tasks.join(contract.place(args))
    except NoOpenTask:
        ws = tasks.idle(contract.place(args))
    intruder = _intruder(args, ws)
    aside = intruder and intruder.rename(_free_name(intruder))
    try:
        with output.progress(f"Restoring {args.path}"):
            sha256 = ws.restore(args.path, args.sha256)
    except WriteRefused as refusal:
        if intruder and aside:
            aside.rename(intruder)
        raise UsageError(f"{refusal.path}: {refusal.detail}") from refusal
    finally:
        if aside and os.path.lexists(aside):
            output.complain(f"what was in the way is now {aside.relative_to(ws.root).as_posix()}")
    if args.json:
        output.emit({"path": args.path, "sha256": sha256})
    else:
        output.say(("Restored", "green"), f" {args.path} to {sha256[: report.HASH_DIGITS]}.")
    return EXIT_PASSED


def _intruder(args: argparse.Namespace, ws: Workspace) -> Path | None:
    """What stands where the last seal found a regular file, or one of its folders."""
    file = Path(os.path.normpath(ws.root / args.path))
    seals = [event for event in ws.events(earlier=True) if isinstance(event, Sealed)]
    found = {
        Path(os.path.normpath(ws.root / required)): ws.root / note.path
        for event in seals
        for required, note in event.found.items()
    }
    if found.get(file) != file and not _was_a_file(args, ws, file, seals):
        return None  # A link on the way is the owner's, and is followed.
    place = ws.root
    for part in file.relative_to(place).parts:
        place /= part
        is_as_found = stat.S_ISREG if place == file else stat.S_ISDIR
        if os.path.lexists(place) and not is_as_found(place.lstat().st_mode):
            return place
    return None


def _was_a_file(args: argparse.Namespace, ws: Workspace, file: Path, seals: list[Sealed]) -> bool:
    """Whether the latest tree that was kept has a regular file there."""
    if not (seals and seals[-1].tree and file.is_relative_to(ws.root)):
        return False
    with closing(StoredContents(Ledger(str(ws.root), args.ledger).path)) as contents:
        with suppress(NotKept):
            tree = Snapshot.load(contents, seals[-1].tree)
            entry = tree.entry(file.relative_to(ws.root).as_posix())
            return entry is not None and entry.is_file
        return False


def _free_name(path: Path) -> Path:
    names = (Path(f"{path}.aside{number or ''}") for number in itertools.count())
    return next(name for name in names if not os.path.lexists(name))
