"""PDF, Parquet and SQLite, whose first and last bytes tell whether all of the file is there."""

import re
import struct

from ..limits import MIB
from ..read.files import SQLITE
from .source import Cut, Empty, Source, require

PDF_SLACK = 1024  # Readers allow so many bytes before the header and after the end.
PDF_END = b"%%EOF"
PDF_UPDATE = rb"(?s)\s*(?:\d|xref)|.*\d obj\b"
PDF_LINEARIZED = rb"/Linearized\b[^>]*?/L\s+(\d{1,18})"

PARQUET = (b"PAR1", b"PARE")  # The second has an encrypted footer.

SQLITE_LEAF = 13


def pdf(source: Source) -> None:
    head = source.head(MIB)
    require(b"%PDF-" in head[:PDF_SLACK], "it does not start with the signature of that format")
    # A file that was updated, or laid out for the web, has end marks in its middle too.
    if linearized := re.search(PDF_LINEARIZED, head[:PDF_SLACK]):
        source.reach(int(linearized[1]))
    body, mark, rest = source.tail(MIB).rstrip(b"\0 \t\r\n").rpartition(PDF_END)
    if not mark or len(rest) > PDF_SLACK or re.match(PDF_UPDATE, rest):
        raise Cut("it does not end with %%EOF")
    has_trailer = b"startxref" in body or b"trailer" in body
    require(has_trailer and re.search(rb"\d\s+obj\b", head), "it has no objects, or no trailer")


def parquet(source: Source) -> None:
    source.expect(*PARQUET)
    source.reach(12)
    length, signature = struct.unpack("<I4s", source.tail(8))
    if signature != source.head(4):
        raise Cut("it stops before its footer")
    require(0 < length <= source.size - 12, "its footer does not fit in it")


def sqlite(source: Source) -> None:
    """The main file alone. With a write-ahead log, it is whole as of the last checkpoint."""
    if source.kind == "db" and source.head(len(SQLITE)) != SQLITE:
        return  # Many other programs call their files so.
    source.expect(SQLITE)
    page_size, pages, page_kind, tables = struct.unpack(">16xH10xI68xB2xH", source.take(105))
    page_size = 2**16 if page_size == 1 else page_size
    require(page_size.bit_count() == 1, "its header is damaged")
    source.reach(pages * page_size)
    if source.size % page_size:
        raise Cut("it stops in the middle of a page")
    if page_kind == SQLITE_LEAF and not tables:
        raise Empty("the database has no table, or some program has yet to close it")
