"""Whether a file is what its name says. `rows.py` is the table, and the calls here apply it.

Files are parsed, and never run or imported. Each comes as a seekable binary stream, which is read
from its start and left open.
"""

from __future__ import annotations

from typing import BinaryIO

from ..limits import DEFAULTS, Limits
from ..read.version import Version, opened
from . import rows
from .flaw import Fault, Flaw, Kind
from .preserved import keeps_content
from .source import Source

__all__ = ["Flaw", "Kind", "check", "is_excused", "is_whole", "judge", "keeps_content", "name_of"]


def name_of(path: str) -> str | None:
    """The name of the format that this file is checked as, or None if nothing here checks it."""
    row = rows.find(path)
    return row.name if row else None


def check(
    path: str, stream: BinaryIO, *, before: BinaryIO | None = None, limits: Limits = DEFAULTS
) -> Flaw | None:
    """Read a file as the format that its name says, and return the first flaw, if any.

    Args:
        path: The file's name, with `/` between folders. It is not opened.
        stream: The file's bytes.
        before: The version that this one replaces. JSON may stay in the dialect that it had.
        limits: How much may be parsed or unpacked.

    Raises:
        OSError: A stream could not be read.
    """
    row = rows.find(path)
    if row is None:
        return None
    source = Source(path, stream, before, limits)
    try:
        row.read(source)
    except Fault as raised:
        fault = raised
    except RecursionError:
        fault = Fault(Kind.TOO_LARGE, "it is nested more deeply than its parser can follow")
    except MemoryError:
        fault = Fault(Kind.TOO_LARGE, "its parser ran out of memory")
    else:
        return None
    return fault.explained(row.title, source.passage(fault.line, fault.column), binary=row.binary)


def is_whole(path: str, stream: BinaryIO, limits: Limits = DEFAULTS) -> bool:
    """Whether the file reads to its end, in any dialect. One that has no format counts as whole."""
    flaw = check(path, stream, before=stream, limits=limits)
    return flaw is None or flaw.kind is Kind.EMPTY


def judge(
    path: str,
    new: BinaryIO,
    *,
    required: bool,
    before: BinaryIO | None = None,
    limits: Limits = DEFAULTS,
) -> Flaw | None:
    """The flaw that counts against a new version of a file, if any.

    A required file must be whole. Any other may be a broken test fixture, so it must be whole only
    if it was before. The other arguments are those of `check`.
    """
    if required:
        return check(path, new, before=before, limits=limits)
    if before is None:
        return None
    flaw = check(path, new, before=before, limits=limits)
    if flaw is None or flaw.kind is Kind.EMPTY:
        return None
    return flaw if is_whole(path, before, limits) else None


def flaw_of(
    path: str, new: Version, old: Version | None, required: bool, limits: Limits
) -> Flaw | None:
    """Do as `judge` does, for two versions."""
    if rows.find(path) is None:
        return None
    with new.open() as stream, opened(old) as before:
        return judge(path, stream, required=required, before=before, limits=limits)


def keeps_all(path: str, old: Version, new: Version) -> bool:
    """Do as `keeps_content` does, for two versions. One that is not held proves nothing."""
    return old.whole and new.whole and keeps_content(path, old.data, new.data)


def is_excused(path: str, flaw: Flaw, sealed: Version, limits: Limits = DEFAULTS) -> bool:
    """Whether the file never parsed, as a template or Python 2 does not. A cut has no excuse.

    `sealed` is the version that the task started with.
    """
    row = rows.find(path)
    if row is None or not row.excusable or flaw.kind is not Kind.INVALID:
        return False
    with opened(sealed or None) as stream:
        earlier = check(path, stream, limits=limits) if stream else None
    return earlier is not None and earlier.kind is Kind.INVALID
