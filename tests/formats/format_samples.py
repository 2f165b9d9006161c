"""Small whole files of each binary format, and a short way to have bytes judged."""

import gzip
import io
import sqlite3
import struct
import tarfile
import zipfile
import zlib
from contextlib import closing

from vac import formats
from vac.limits import Limits


def stream(content):
    if content is None:
        return None
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def flaw(path, content, before=None, **limits):
    found = formats.check(path, stream(content), before=stream(before), limits=Limits(**limits))
    assert found is None or len(found.detail) < 600
    return found


def verdict(path, content, before=None, **limits):
    """The kind of flaw as a word, or "whole"."""
    found = flaw(path, content, before, **limits)
    return found.kind.value if found else "whole"


def not_judged(expected, path, texts):
    """The texts that get another verdict than `expected`, each with the one it gets."""
    return [(text, got) for text in texts if (got := verdict(path, text)) != expected]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    """Without the padding that tarfile adds after the end of the archive."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        end = buffer.tell() + 2 * tarfile.BLOCKSIZE
    return buffer.getvalue()[:end]


def png_of(*chunks):
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks
    )


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def database(path, *pragmas):
    with closing(sqlite3.connect(path)) as connection:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("CREATE TABLE pears (name)")
        connection.executemany("INSERT INTO pears VALUES (?)", [("Bosc" * 50,)] * 20)
        connection.commit()
    return path.read_bytes()


HEADER = (b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 0, 0, 0, 0))
PNG = png_of(HEADER, (b"IDAT", zlib.compress(b"\0\0\1")), (b"IEND", b""))
# The first segment holds a thumbnail, which has an end marker of its own.
JPEG = (
    b"\xff\xd8"
    + segment(0xE1, b"Exif\0\0\xff\xd8\xff\xd9")
    + segment(0xC0, b"\x08\0\1\0\1\1\1\x11\0")
    + segment(0xDA, b"\1\1\0\0\x3f\0")
    + b"\x12\xff\x00\x34\xff\xd0\x56\xff\xff\xd9"
)
GIF = b"GIF89a\1\0\1\0\x80\0\0;;;;;;!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2;\1\0;"
WEBP = b"RIFF\x12\0\0\0WEBPVP8L\5\0\0\0\x2f\0\0\0\0\0"
PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
PARQUET = b"PAR1columns\x15\2\0\3\0\0\0PAR1"
TAR = tarred({"a.txt": b"pears\n", "b.txt": b"plums\n"})
OPEN_DOCUMENT = "application/vnd.oasis.opendocument."

BINARY = {
    "a.png": PNG,
    "a.jpg": JPEG,
    "a.gif": GIF,
    "a.webp": WEBP,
    "a.pdf": PDF,
    "a.parquet": PARQUET,
    "a.zip": zipped({"a.txt": "pears", "b/c.txt": "plums"}),
    "a.docx": zipped({"word/document.xml": "<document/>"}),
    "a.xlsx": zipped({"xl/workbook.xml": "<workbook/>"}),
    "a.pptx": zipped({"ppt/presentation.xml": "<presentation/>"}),
    "a.odt": zipped({"mimetype": f"{OPEN_DOCUMENT}text", "content.xml": "<a/>"}, 0),
    "a.ods": zipped({"mimetype": f"{OPEN_DOCUMENT}spreadsheet", "content.xml": "<a/>"}, 0),
    "a.csv.gz": gzip.compress(b"fruit\npear\n"),
    "a.tar": TAR,
    "a.tar.gz": gzip.compress(TAR),
}
