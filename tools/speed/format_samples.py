"""A sound file of about any size in each format, with the standard parser for it, if any."""

from __future__ import annotations

import ast
import bz2
import csv
import gzip
import io
import json
import lzma
import random
import sqlite3
import struct
import sysconfig
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from .. import environments
from .samples import Text, blocks_of

Maker = Callable[[int], bytes]


class Sample(NamedTuple):
    make: Maker
    parse: Callable[[bytes], object] | None = None


def _repeated(unit: str, head: str = "", tail: str = "") -> Maker:
    """`unit` over and over, with its number in place of each @."""

    def make(size: int) -> bytes:
        units = (unit.replace("@", str(number)) for number in range(size // (len(unit) + 4)))
        return (head + "".join(units) + tail).encode()

    return make


def _real(folder: Path | str, pattern: str) -> Maker:
    """Files that others wrote, joined: of those in `folder`, each one that still fits."""

    def make(size: int) -> bytes:
        data = b""
        for file in sorted(Path(folder).glob(pattern)):
            if file.is_file() and len(data) + file.stat().st_size < size:
                data += file.read_bytes() + b"\n"
        return data

    return make


def _table(size: int) -> bytes:
    return "".join(blocks_of(Text.TABLE, size)).encode()


def _noise(size: int) -> bytes:
    return random.Random(0).randbytes(size)


def _zip(member: str) -> Maker:
    def make(size: int) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, XML(size))
        return buffer.getvalue()

    return make


def _unzip(data: bytes) -> object:
    return zipfile.ZipFile(io.BytesIO(data)).testzip()


def _tar(size: int) -> bytes:
    buffer, data = io.BytesIO(), _table(size)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo("table.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _untar(data: bytes) -> object:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|") as archive:
        return list(archive)


def png(size: int) -> bytes:
    rows = size // 256
    header = struct.pack(">IIBBBBB", 255, rows, 8, 0, 0, 0, 0)
    pixels = bytearray(_noise(256 * rows))
    pixels[::256] = bytes(rows)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


# These have the structure of their format around noise, since vac decodes no pixel or page.
def _jpeg(size: int) -> bytes:
    head = b"\xff\xd8\xff\xc0\0\x0b\x08\0\1\0\1\1\1\x11\0\xff\xda\0\x08\1\1\0\0\x3f\0"
    return head + _noise(size).replace(b"\xff", b"\xff\0") + b"\xff\xd9"


def _gif(size: int) -> bytes:
    blocks = (b"\xff" + _noise(255)) * (size // 256)
    return b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2" + blocks + b"\0;"


def _webp(size: int) -> bytes:
    return struct.pack("<4sI8sI", b"RIFF", size + 12, b"WEBPVP8L", size) + _noise(size)


def _pdf(size: int) -> bytes:
    return b"%PDF-1.4\n1 0 obj<<>>stream\n" + _noise(size) + b"\nendstream endobj\ntrailer\n%%EOF\n"


def _parquet(size: int) -> bytes:
    return b"PAR1" + _noise(size) + b"\x10\0\0\0PAR1"


def _sqlite(size: int) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE notes AS SELECT ? AS note", [_noise(size)])
        return database.serialize()


def _text_parser(module: str, function: str) -> Callable[[bytes], object]:
    parse = getattr(import_module(module), function)
    return lambda data: parse(data.decode())


def _yaml(data: bytes) -> object:
    import yaml

    return deque(yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), 0)


def _rows(separator: str, data: bytes) -> Iterable[list[str]]:
    return deque(csv.reader(io.StringIO(data.decode(), newline=""), delimiter=separator), 0)


def _xml(data: bytes) -> object:
    return expat.ParserCreate().Parse(data, True)


RECORD = '{"id": @, "note": "Sales rose in region @", "tags": ["video", "print"], "share": 0.@}'
CELL = '{"cell_type": "code", "source": ["total = sum(rows[@])\\n"], "outputs": []}'
BODY = '{\n    // Adds up row @.\n    if (rows[@] > 0) { print("row @", rows[@]); }\n}\n\n'
XML = _repeated(
    '  <row id="@"><note>Sales rose in region @</note></row>\n', "<rows>\n", "</rows>\n"
)
PACKAGES = environments.CACHE / "node/node_modules"

# By extension.
SAMPLES = {
    "json": Sample(_repeated(f"  {RECORD},\n", "[\n", "  {}\n]\n"), json.loads),
    "jsonl": Sample(_repeated(RECORD + "\n"), lambda data: [*map(json.loads, data.splitlines())]),
    "ipynb": Sample(_repeated(f"  {CELL},\n", '{"cells": [\n', "  {}\n]}\n"), json.loads),
    "toml": Sample(
        _repeated('[region@]\nnote = "Sales rose"\nshare = 0.@\n\n'),
        _text_parser("tomllib", "loads"),
    ),
    "yaml": Sample(_repeated("- id: @\n  note: Sales rose\n  tags: [video, print]\n"), _yaml),
    "xml": Sample(XML, _xml),
    "svg": Sample(_repeated('<circle cx="@" cy="7" r="3"/>\n', "<svg>\n", "</svg>\n"), _xml),
    "csv": Sample(_table, partial(_rows, ",")),
    "tsv": Sample(_repeated("@\tSales rose\t0.@\n", "id\tnote\tshare\n"), partial(_rows, "\t")),
    "py": Sample(_real(sysconfig.get_path("stdlib"), "[a-z]*.py"), ast.parse),
    "js": Sample(_real(PACKAGES, "**/*.js")),
    "ts": Sample(_real(PACKAGES, "**/*.ts")),
    "c": Sample(_real(sysconfig.get_path("include"), "**/[a-z]*.h")),
    "cpp": Sample(_repeated("void step@(std::vector<int>& rows) " + BODY)),
    "cs": Sample(_repeated("void Step@(int[] rows) " + BODY, "class A {\n", "}\n")),
    "go": Sample(_repeated("func step@(rows []int) " + BODY, "package a\n\n")),
    "rs": Sample(_repeated("fn step@(rows: &[i32]) " + BODY)),
    "java": Sample(_repeated("void step@(int[] rows) " + BODY, "class A {\n", "}\n")),
    "css": Sample(_repeated('/* Row @ */\n.row-@ { margin: @px; content: "@"; }\n')),
    "zip": Sample(_zip("rows.xml"), _unzip),
    "docx": Sample(_zip("word/document.xml"), _unzip),
    "xlsx": Sample(_zip("xl/workbook.xml"), _unzip),
    "pptx": Sample(_zip("ppt/presentation.xml"), _unzip),
    "odt": Sample(_zip("content.xml"), _unzip),
    "ods": Sample(_zip("content.xml"), _unzip),
    "tar": Sample(_tar, _untar),
    "gz": Sample(lambda size: gzip.compress(_table(size)), gzip.decompress),
    "bz2": Sample(lambda size: bz2.compress(_table(size)), bz2.decompress),
    "xz": Sample(lambda size: lzma.compress(_table(size)), lzma.decompress),
    "png": Sample(png),
    "jpg": Sample(_jpeg),
    "gif": Sample(_gif),
    "webp": Sample(_webp),
    "pdf": Sample(_pdf),
    "parquet": Sample(_parquet),
    "sqlite": Sample(_sqlite),
}
