"""Archives and Office documents. The standard library unpacks each to its end, into nothing."""

from __future__ import annotations

import errno
import gzip
import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from .flaw import Fault, Kind
from .source import CHUNK, Source

ZIP_MEMBER, ZIP_END = b"PK\x03\x04", b"PK\x05\x06"
ZIP_END_SIZE = 22
ENCRYPTED = 0x1
# For bzip2 and LZMA, zipfile unpacks whatever it reads at once, however much that comes to.
SMALL_READ = 64
TAR_NAME = r"(?i)\.(?:tar\.\w+|tgz|tbz2|txz)\Z"


def zip_file(source: Source) -> None:
    if all(name.endswith("/") for name in _zip_members(source)):
        raise Fault(Kind.EMPTY, "the archive has no member")


def docx(source: Source) -> None:
    _package(source, "word/document")


def xlsx(source: Source) -> None:
    _package(source, "xl/workbook")


def pptx(source: Source) -> None:
    _package(source, "ppt/presentation")


def odt(source: Source) -> None:
    _open_document(source, b"text")


def ods(source: Source) -> None:
    _open_document(source, b"spreadsheet")


def tar(source: Source) -> None:
    with _unpacking():
        _read_tar(Unpacked(source.stream, source.size))


def gz(source: Source) -> None:
    source.expect(b"\x1f\x8b")
    _compressed(source, gzip.open)


def bzip2(source: Source) -> None:
    import bz2

    source.expect(b"BZh")
    _compressed(source, bz2.BZ2File)


def xz(source: Source) -> None:
    import lzma

    source.expect(b"\xfd7zXZ\0")
    _compressed(source, lzma.LZMAFile)


class Unpacked(io.RawIOBase):
    """A stream that counts what it gives, and stops at a limit."""

    def __init__(self, stream: BinaryIO | io.BufferedIOBase, limit: int) -> None:
        self._stream, self._limit = stream, limit
        self.size = 0
        self.zeros_from = 0

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        if data.count(0) < len(data):
            self.zeros_from = self.size + len(data.rstrip(b"\0"))
        self.size += len(data)
        _within(self.size, self._limit)
        return data

    def finish(self) -> None:
        while self.read(CHUNK):
            pass


def _limit(source: Source) -> int:
    return max(source.limits.unpacked_bytes, source.limits.unpacked_ratio * source.size)


def _within(size: int, limit: int) -> None:
    if size > limit:
        raise Fault(Kind.TOO_LARGE, f"it unpacks to more than {limit} bytes")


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
            raise Fault(Kind.CUT, "it stops before the end of its data") from None
        raise Fault(Kind.INVALID, "its data is damaged, or of another format") from None


def _compressed(source: Source, opener: Callable[[BinaryIO], io.BufferedIOBase]) -> None:
    with _unpacking(), opener(source.stream) as stream:
        unpacked = Unpacked(stream, _limit(source))
        if re.search(TAR_NAME, source.path):
            _read_tar(unpacked)
        unpacked.finish()
    if not unpacked.size:
        raise Fault(Kind.EMPTY, "it unpacks to nothing")


def _read_tar(unpacked: Unpacked) -> None:
    has_member = False
    with tarfile.open(fileobj=unpacked, mode="r|") as archive:
        for member in archive:
            has_member |= not member.isdir()
            # tarfile keeps every header, which would take memory without bound.
            archive.members.clear()  # type: ignore[attr-defined]
        end = archive.offset
    # tarfile takes a missing or damaged header for the end. The real end is two blocks of zeros.
    unpacked.finish()
    if unpacked.size < end + 2 * tarfile.BLOCKSIZE or unpacked.size % tarfile.BLOCKSIZE:
        raise Fault(Kind.CUT, "it stops before the end of the archive")
    if unpacked.zeros_from > end:
        raise Fault(Kind.INVALID, "the header of a member is damaged")
    if not has_member:
        raise Fault(Kind.EMPTY, "the archive has no member")


def _package(source: Source, main_part: str) -> None:
    source.expect(ZIP_MEMBER, ZIP_END)
    # Word on the web numbers its main part.
    pattern = re.compile(rf"(?i)/?{main_part}\d*\.xml")
    if not any(pattern.fullmatch(name.replace("\\", "/")) for name in _zip_members(source)):
        raise Fault(Kind.INVALID, f"it is a ZIP archive without {main_part}.xml")


def _open_document(source: Source, kind: bytes) -> None:
    _package(source, "content")
    # The first member names the kind of document, and is stored as it is.
    declared = re.search(rb"application/vnd\.oasis\.opendocument\.(\w+)", source.head(128))
    if declared and not declared[1].startswith(kind):
        raise Fault(Kind.INVALID, "it is another kind of OpenDocument file")


def _zip_members(source: Source) -> list[str]:
    """Read every member, and return their names."""
    starts_as_zip = source.head(len(ZIP_MEMBER)) == ZIP_MEMBER
    no_directory = Fault(Kind.CUT, "it stops before the end of the directory of its members")
    with _unpacking():
        if not zipfile.is_zipfile(source.stream):
            source.expect(ZIP_MEMBER)
            raise no_directory
        with zipfile.ZipFile(source.stream) as archive:
            members = archive.infolist()
            # In a cut archive, zipfile may find the directory of one that is stored inside it.
            is_an_inner_one = starts_as_zip and all(member.header_offset for member in members)
            if is_an_inner_one or _comment_is_cut(source, archive.comment):
                raise no_directory
            _within(sum(member.file_size for member in members), _limit(source))
            for member in members:
                _read_member(archive, member)
            return archive.namelist()


def _comment_is_cut(source: Source, comment: bytes) -> bool:
    record = source.tail(ZIP_END_SIZE + len(comment))[:ZIP_END_SIZE]
    return record.startswith(ZIP_END) and int.from_bytes(record[-2:], "little") > len(comment)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & ENCRYPTED:
        return
    try:
        stream = archive.open(member)
    except (NotImplementedError, RuntimeError):  # This Python lacks its method of compression.
        return
    bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    step = CHUNK if bounded else SMALL_READ
    assert isinstance(stream, zipfile.ZipExtFile)
    stream.MIN_READ_SIZE = step
    with stream:
        while stream.read1(step):
            pass
