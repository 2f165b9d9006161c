"""PDF, Parquet and SQLite, whose first and last bytes tell whether all of the file is there."""

import re
import struct

from ..limits import MIB
from ..read.files import SQLITE
from .source import Cut, Empty, Fault, Source, require

PDF_SLACK = 1024  # Readers allow so many bytes before the header and after the end.
PDF_END = b"%%EOF"
PDF_UPDATE = re.compile(rb"\s*(?:\d|xref)|.*\d obj\b", re.DOTALL)
PDF_LINEARIZED = re.compile(rb"/Linearized\b[^>]*?/L\s+(\d{1,18})")

PARQUET = (b"PAR1", b"PARE")  # The second has an encrypted footer.

SQLITE_LEAF = 13
SQLITE_PAGE_SIZES = {2**power for power in range(9, 17)}


def pdf(source: Source) -> None:
    head = source.head(MIB)
    if b"%PDF-" not in head[:PDF_SLACK]:
        source.expect(b"%PDF-")
    # A file that was updated, or laid out for the web, has end marks in its middle too.
    if linearized := PDF_LINEARIZED.search(head, 0, PDF_SLACK):
        source.reach(int(linearized[1]))
    body, mark, rest = source.tail(MIB).rstrip(b"\0 \t\r\n").rpartition(PDF_END)
    if not mark or len(rest) > PDF_SLACK or PDF_UPDATE.match(rest):
        raise Cut("it does not end with %%EOF")
    has_trailer = body.rfind(b"startxref") >= 0 or b"trailer" in body
    if not re.search(rb"\d\s+obj\b", head) or not has_trailer:
        raise Fault("it has no objects, or no trailer")


def parquet(source: Source) -> None:
    source.expect(*PARQUET)
    signature = source.take(4)
    trailer = source.tail(8)
    if source.size < 12 or not trailer.endswith(signature):
        raise Cut("it stops before its footer")
    require(
        0 < int.from_bytes(trailer[:4], "little") <= source.size - 12,
        "its footer does not fit in it",
    )


def sqlite(source: Source) -> None:
    """The main file alone. With a write-ahead log, it is whole as of the last checkpoint."""
    if source.kind == "db" and source.head(len(SQLITE)) != SQLITE:
        return  # Many other programs call their files so.
    source.expect(SQLITE)
    header = struct.unpack(">16xH6xII60xI4xB2xH", source.take(105))
    page_size, changes, pages, valid_for, page_kind, tables = header
    if page_size == 1:
        page_size = 2**16
    require(page_size in SQLITE_PAGE_SIZES, "its header is damaged")
    # Versions before 3.7 did not keep the count of pages up to date.
    if changes == valid_for:
        source.reach(pages * page_size)
    if source.size % page_size:
        raise Cut("it stops in the middle of a page")
    if page_kind == SQLITE_LEAF and not tables:
        raise Empty("the database has no table, or some program has yet to close it")
