"""Images, archives and other files that only a program can write."""

import base64
import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from random import Random

import pytest
from format_samples import (
    BINARY,
    HEADER,
    JPEG,
    PDF,
    PNG,
    TAR,
    database,
    flaw,
    png_of,
    tarred,
    verdict,
    zipped,
)

from vac import formats


def passing_cuts(path, data):
    step = 16 if len(data) > 1000 else 1
    return [size for size in range(step, len(data), step) if not flaw(path, data[:size])]


@pytest.mark.parametrize("path", BINARY)
def test_a_file_passes_whole_and_never_cut(path):
    assert verdict(path, BINARY[path]) == verdict(path.upper(), BINARY[path]) == "whole"
    assert not passing_cuts(path, BINARY[path])
    assert verdict(path, BINARY[path][:-3]) == "cut"


@pytest.mark.parametrize("path", BINARY)
def test_text_or_another_format_under_the_name(path):
    other = PDF if path == "a.png" else PNG
    for content in "# Report\n\nSales rose.\n" * 40, base64.b64encode(BINARY[path]), other:
        assert flaw(path, content).reason == "malformed"
        assert "program" in flaw(path, content).advice


@pytest.mark.parametrize("path", BINARY)
def test_no_damage_makes_a_reader_fail(path):
    random, data = Random(path), BINARY[path]
    verdicts = set()
    for _ in range(60):
        at = random.randrange(min(len(data), 600))
        verdicts.add(verdict(path, data[:at] + random.randbytes(2) + data[at + 2 :]))
    assert verdicts - {"whole"}


@pytest.mark.parametrize(("module", "path"), [("bz2", "a.bz2"), ("lzma", "a.xz")])
def test_other_compressors(module, path):
    compress = pytest.importorskip(module).compress
    data = compress(b"pears\n" * 99)
    assert verdict(path, data) == verdict(path, data + data) == "whole"
    assert not passing_cuts(path, data)
    assert verdict(path, compress(b"")) == "empty"
    assert verdict(path, data, unpacked_bytes=99, unpacked_ratio=1) == "too_large"


def test_bytes_after_an_image_pass():
    for path in "a.png", "a.jpg", "a.gif", "a.webp":
        assert verdict(path, BINARY[path] + b"\0\0made by a camera") == "whole"


def test_a_jpeg_marker_is_found_wherever_a_read_ends():
    for size in range(4080, 4110):
        assert verdict("a.jpeg", JPEG[:-3] + b"x" * size + b"\xff\xd9") == "whole"


def test_an_image_needs_a_picture_and_right_checksums():
    assert verdict("a.png", png_of(HEADER, (b"IEND", b""))) == "invalid"
    assert verdict("a.png", PNG[:42] + b"x" + PNG[43:]) == "invalid"
    assert verdict("a.jpg", b"\xff\xd8\xff\xd9") == "invalid"
    assert verdict("a.gif", b"GIF89a\1\0\1\0\0\0\0;") == "invalid"
    assert verdict("a.webp", b"RIFF\x0c\0\0\0WEBPEXIF\0\0\0\0") == "invalid"


def test_a_pdf_must_reach_its_last_end_mark():
    update = b"\n2 0 obj<</Title(Pears)>>endobj\ntrailer<</Prev 9>>\n%%EOF"
    assert verdict("a.pdf", PDF + update) == verdict("a.pdf", PDF + b"\r\n\0\0") == "whole"
    assert {verdict("a.pdf", PDF + update[:size]) for size in range(2, len(update))} == {"cut"}
    assert verdict("a.pdf", PDF.replace(b"/Type", b"/Linearized 1/L 9000/Type")) == "cut"
    assert verdict("a.pdf", "%PDF-1.4\nSales rose.\n%%EOF\n") == "invalid"


def test_an_archive_with_no_member_is_empty_and_not_cut():
    empty = {"a.zip": zipped({}), "b.zip": zipped({"folder/": ""}), "a.tar": tarred({})}
    empty |= {"a.gz": gzip.compress(b""), "a.tgz": gzip.compress(tarred({}))}
    for path, data in empty.items():
        assert flaw(path, data).reason == "empty"


def test_a_cut_zip_does_not_pass_for_one_stored_inside_it():
    outer = zipped({"a.zip": BINARY["a.zip"], "b.txt": "plums"}, zipfile.ZIP_STORED)
    assert verdict("a.zip", outer) == verdict("a.zip", b"#!/bin/sh\n" + outer) == "whole"
    assert not passing_cuts("a.zip", outer)


def test_damage_inside_an_archive():
    stored = zipped({"secret.txt": "pears"}, zipfile.ZIP_STORED)
    found = flaw("a.zip", stored.replace(b"pears", b"plums"))
    assert found.kind is formats.Kind.INVALID
    assert "secret" not in found.detail
    assert verdict("a.tar", TAR.replace(b"b.txt", b"c.txt")) == "invalid"
    assert verdict("a.tar.gz", gzip.compress(TAR[:1024])) == "cut"


def test_an_encrypted_member_is_not_read():
    data = bytearray(zipped({"a.txt": "pears"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert verdict("a.zip", bytes(data)) == "whole"


def test_a_document_needs_its_own_main_part():
    assert "xl/workbook.xml" in flaw("a.xlsx", BINARY["a.docx"]).cause
    assert verdict("a.ods", BINARY["a.docx"]) == verdict("a.docx", zipped({})) == "invalid"
    assert verdict("a.docx", zipped({"word/document2.xml": "<a/>"})) == "whole"


def test_the_limit_on_unpacking_grows_with_the_archive():
    for path, data in (
        ("a.gz", gzip.compress(bytes(9000))),
        ("a.zip", zipped({"a": bytes(4500), "b": bytes(4500)})),
    ):
        assert verdict(path, data, unpacked_bytes=9000, unpacked_ratio=1) == "whole"
        assert verdict(path, data, unpacked_bytes=8999, unpacked_ratio=1) == "too_large"
        assert verdict(path, data, unpacked_bytes=1, unpacked_ratio=500) == "whole"


def test_an_error_of_the_disk_is_not_taken_for_damage():
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if size > 100:
                raise OSError(5, "Input/output error")
            return super().read(size)

    with pytest.raises(OSError, match="Input/output"):
        formats.check("a.tar", Failing(TAR))


@pytest.mark.parametrize("pragma", ["page_size=512", "page_size=65536", "journal_mode=WAL"])
def test_a_database(pragma, tmp_path):
    data = database(tmp_path / "a.sqlite", "synchronous=OFF", pragma)
    for path in "a.sqlite", "a.db":
        assert verdict(path, data) == "whole"
        assert {verdict(path, data[:-size]) for size in (1, 512, len(data) // 2)} == {"cut"}
    assert verdict("a.sqlite", "pears") == "invalid"
    assert verdict("Thumbs.db", "pears") == "whole"


def test_a_database_whose_tables_are_still_in_its_log_holds_nothing_yet(tmp_path):
    path = tmp_path / "a.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE pears (name);")
        assert (tmp_path / "a.sqlite-wal").stat().st_size
        assert "close it" in flaw(path.name, path.read_bytes()).cause
    assert verdict(path.name, path.read_bytes()) == "whole"


def test_a_second_picture_in_a_jpeg_must_be_whole_too():
    assert verdict("a.jpg", JPEG + JPEG) == "whole"
    assert verdict("a.jpg", JPEG + JPEG[:-4]) == "cut"
