"""Archives and Office documents. The standard library unpacks each to its end, into nothing."""

import errno
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ..read.change import UNPACKERS
from .source import CHUNK, Cut, Empty, Fault, Source, TooLarge, require

ZIP_MEMBER, TAR_BLOCK = b"PK\x03\x04", 512
ENCRYPTED = 0x1
# For bzip2 and LZMA, zipfile unpacks whatever it reads at once, however much that comes to.
SMALL_READ = 64
TAR_NAME = r"(?i)\.(?:tar\.\w+|tgz|tbz2|txz)\Z"
MAIN_PARTS = {
    "docx": "word/document",
    "xlsx": "xl/workbook",
    "pptx": "ppt/presentation",
    "odt": "content",
    "ods": "content",
}
NOTHING_IN_IT = "the archive has no member with anything in it"


def zip_file(source: Source) -> None:
    no_directory = Cut("it stops before the end of the directory of its members")
    with _unpacking():
        if not zipfile.is_zipfile(source.stream):
            source.expect(ZIP_MEMBER)
            raise no_directory
        archive = zipfile.ZipFile(source.stream)
        members = archive.infolist()
        # In a cut archive, zipfile may find the directory of one that is stored inside it.
        if all(member.header_offset for member in members) and source.head(4) == ZIP_MEMBER:
            raise no_directory
        size = sum(member.file_size for member in members)
        _require_within_limit(source, size)
        for member in members:
            _read_member(archive, member)
    if main := MAIN_PARTS.get(source.kind):
        names = "\n".join(archive.namelist()).replace("\\", "/")
        # Word on the web numbers it.
        require(re.search(rf"(?im)^/?{main}\d*\.xml$", names), f"it has no part {main}.xml")
    elif not size:
        raise Empty(NOTHING_IN_IT)


def tar(source: Source) -> None:
    with _unpacking():
        _read_tar(Unpacked(source.stream, source))


def compressed(source: Source) -> None:
    with _unpacking():
        unpacked = Unpacked(import_module(UNPACKERS[source.kind]).open(source.stream), source)
        if re.search(TAR_NAME, source.path):
            _read_tar(unpacked)
        while unpacked.read(CHUNK):
            pass
    if not unpacked.size:
        raise Empty("it unpacks to nothing")


class Unpacked:
    """A stream that counts what it gives, and stops at a limit."""

    def __init__(self, stream: Any, source: Source) -> None:
        self._stream, self._source, self.size = stream, source, 0

    def read(self, size: int) -> Any:
        data = self._stream.read(size)
        self.size += len(data)
        _require_within_limit(self._source, self.size)
        return data


def _require_within_limit(source: Source, size: int) -> None:
    limit = max(source.limits.unpacked_bytes, source.limits.unpacked_ratio * source.size)
    if size > limit:
        raise TooLarge(f"it unpacks to more than {limit} bytes")


@contextmanager
def _unpacking() -> Iterator[None]:
    """Turn the errors of the libraries, which are of many types and may name members, into ours."""
    try:
        yield
    except (Fault, MemoryError, RecursionError):
        raise
    except Exception as error:
        # The system's own errors have a number. A seek to an offset before the start is the file's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        if isinstance(error, EOFError) or str(error) == "unexpected end of data":
            raise Cut("it stops before the end of its data") from None
        raise Fault("its data is damaged, or of another format") from None


def _read_tar(unpacked: Any) -> None:
    archive: Any = tarfile.open(fileobj=unpacked, mode="r|")  # noqa: SIM115 (it opens no file)
    size = 0
    for member in archive:
        size += member.size
        archive.members.clear()  # tarfile keeps every header, which would take ever more memory.
    # tarfile takes a missing or damaged header for the end. The real end is two blocks of zeros.
    while rest := archive.fileobj.read(CHUNK):
        require(not rest.strip(b"\0"), "the header of a member is damaged")
    if unpacked.size < archive.offset + 2 * TAR_BLOCK or unpacked.size % TAR_BLOCK:
        raise Cut("it stops before the end of the archive")
    if not size:
        raise Empty(NOTHING_IN_IT)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & ENCRYPTED:
        return
    try:
        stream: Any = archive.open(member)
    except (NotImplementedError, RuntimeError):  # This Python lacks its method of compression.
        return
    bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    stream.MIN_READ_SIZE = step = CHUNK if bounded else SMALL_READ
    while stream.read1(step):
        pass
