"""Whether a file is what its name says, and holds anything. Files are parsed, and never run."""

from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any, BinaryIO

from ..limits import DEFAULTS, Limits
from ..read.change import Change, File
from ..read.kinds import kind_of
from ..read.version import NOTHING, Version
from .flaw import Flaw, Kind

__all__ = ["Flaw", "Kind", "check", "is_excused", "judge", "name_of"]

# A row for each kind of file: the function here that reads a `Source` and raises a `Fault`.
READERS = {
    "json jsonc": "json_text.document",
    "jsonl": "json_text.lines",
    "ipynb": "json_text.notebook",
    "toml": "toml_text.document",
    "yaml": "yaml_text.documents",
    "xml svg plist": "xml_text.document",
    "csv tsv": "table.table",
    "python": "python.module",
    "javascript typescript tsx go rust java c c++ c# css": "brackets.code",
    "zip docx xlsx pptx odt ods": "archives.zip_file",
    "tar": "archives.tar",
    "gzip bzip2 xz": "archives.compressed",
    "png": "images.png",
    "jpeg": "images.jpeg",
    "gif": "images.gif",
    "webp": "images.webp",
    "pdf": "trailers.pdf",
    "parquet": "trailers.parquet",
    "sqlite db": "trailers.sqlite",
}
# Other formats share the last two extensions, so only a file with the right signature is read.
NAMES = {"jsonc": "json", "tsx": "typescript", "plist": None, "db": None}
MAY_BE_TEMPLATES = "yaml", "xml", "svg", "plist"  # and all source code


def name_of(path: str) -> str | None:
    """Return the name of the format that this file is checked as, or None if nothing checks it."""
    kind = kind_of(path).name
    return NAMES.get(kind, kind) if _reader(kind) else None


def check(
    path: str, stream: BinaryIO, *, before: BinaryIO | None = None, limits: Limits = DEFAULTS
) -> Flaw | None:
    """Read a file as the format that its name says, and return the first flaw, if any.

    Args:
        path: The file's name, with `/` between folders. It is not opened.
        stream: The file's bytes. It must be seekable, and is left open.
        before: The version that this one replaces. JSON may stay in the dialect that it had.
        limits: How much may be parsed or unpacked.

    Raises:
        OSError: A stream could not be read.
    """
    from .source import Source

    reader = _reader(kind_of(path).name)
    return Source(path, stream, before, limits).flaw(reader) if reader else None


def judge(change: Change, *, required: bool) -> Flaw | None:
    """Return the flaw that counts against the new file, if any.

    A required file must be whole. Any other may be a broken test fixture, so it must be whole only
    if it was before, and may hold nothing.
    """
    old = change.old
    flaw = _flaw(change.new, old and old.version) if required or old else None
    if required or not flaw:
        return flaw
    if flaw.kind is Kind.EMPTY or flaw.rule or not old.version.can_open:
        return None
    earlier = _flaw(old, old.version)
    return None if earlier and earlier.kind is not Kind.EMPTY else flaw


def is_excused(new: File, flaw: Flaw, start: Version) -> bool:
    """Whether it did not parse at the `start` either, as a template or Python 2 does not."""
    is_excusable = new.kind.family == "source" or new.kind.name in MAY_BE_TEMPLATES
    if not (is_excusable and flaw.kind is Kind.INVALID and start and start.can_open):
        return False
    earlier = _flaw(File(new.path, start, new.limits))
    return earlier is not None and earlier.kind is Kind.INVALID


def keeps_all(change: Change) -> bool:
    """Whether a smaller file provably holds all that the old one did.

    That is so for JSON in which every old value still stands under its key, as often as before,
    and for a notebook that still has every cell, with or without outputs.
    """
    if not (change.old and change.is_held and change.new.kind.name in ("json", "jsonl", "ipynb")):
        return False
    from .json_text import contents

    try:
        return contents(change.old) <= contents(change.new)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False  # What cannot be read proves nothing.


def _flaw(file: File, before: Version | None = None) -> Flaw | None:
    if not _reader(file.kind.name):
        return None
    before = before if before and before.can_open else NOTHING
    with file.version.open() as stream, before.open() as earlier:
        flaw = check(file.path, stream, before=earlier, limits=file.limits)
    return flaw if flaw or not file.unpacked else _flaw(file.unpacked.new)


@lru_cache
def _reader(kind: str) -> Any:
    for kinds, reader in READERS.items():
        if kind in kinds.split():
            module, function = reader.split(".")
            with suppress(ImportError):  # This Python lacks the parser.
                return getattr(import_module(f"{__name__}.{module}"), function)
    return None
