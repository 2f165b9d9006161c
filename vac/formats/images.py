"""Images, followed from block to block up to their last. No pixel is decoded.

Bytes after the last block pass, since cameras and editors put their own data there.
"""

from __future__ import annotations

import io
import re
import struct
import zlib

from .flaw import Fault, Kind
from .source import CHUNK, Source

PNG = b"\x89PNG\r\n\x1a\n"
JPEG = b"\xff\xd8\xff"

# In a scan's data, FF is followed by 00 or by a restart marker. More FFs may pad any marker.
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
JPEG_SCAN, JPEG_END = 0xDA, 0xD9
JPEG_FRAMES = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}
JPEG_WINDOW = 2**12

GIF_IMAGE, GIF_EXTENSION, GIF_END = b",", b"!", b";"
WEBP_PICTURES = {b"VP8 ", b"VP8L", b"ANMF"}

NO_PICTURE = "it has no picture in it"


def png(source: Source) -> None:
    source.expect(PNG)
    source.take(len(PNG))
    if _png_chunk(source) != b"IHDR":
        raise Fault(Kind.INVALID, "it does not start with a header chunk")
    has_picture = False
    while (name := _png_chunk(source)) != b"IEND":
        has_picture |= name == b"IDAT"
    if not has_picture:
        raise Fault(Kind.INVALID, NO_PICTURE)


def _png_chunk(source: Source) -> bytes:
    """Check the next chunk, and return its name."""
    length, name = struct.unpack(">I4s", source.take(8))
    checksum = zlib.crc32(name)
    for done in range(0, length, CHUNK):
        checksum = zlib.crc32(source.take(min(CHUNK, length - done)), checksum)
    if checksum != int.from_bytes(source.take(4), "big"):
        raise Fault(Kind.INVALID, "a chunk does not match its checksum")
    return bytes(name)


def jpeg(source: Source) -> None:
    source.expect(JPEG)
    # A stereo or HDR photo has more pictures behind the first.
    while source.stream.read(len(JPEG)) == JPEG:
        source.stream.seek(-1, io.SEEK_CUR)
        _jpeg_picture(source)


def _jpeg_picture(source: Source) -> None:
    seen = set()
    while (marker := _next_jpeg_marker(source)) != JPEG_END:
        seen.add(marker)
        # The length counts itself. Skipping a segment also skips the end marker of a thumbnail.
        source.take(max(0, int.from_bytes(source.take(2), "big") - 2))
    if JPEG_SCAN not in seen or not seen & JPEG_FRAMES:
        raise Fault(Kind.INVALID, NO_PICTURE)


def _next_jpeg_marker(source: Source) -> int:
    stream = source.stream
    while True:
        start = stream.tell()
        window = source.take(2) + stream.read(JPEG_WINDOW)
        if found := JPEG_MARKER.search(window):
            stream.seek(start + found.end())
            return found[0][1]
        stream.seek(start + len(window) - 1)


def gif(source: Source) -> None:
    source.expect(b"GIF87a", b"GIF89a")
    _skip_gif_palette(source, flags=source.take(13)[10])
    has_picture = False
    while (block := source.take(1)) != GIF_END:
        if block == GIF_IMAGE:
            has_picture = True
            _skip_gif_palette(source, flags=source.take(9)[8])
        elif block != GIF_EXTENSION:
            raise Fault(Kind.INVALID, "it has a block of no known kind")
        source.take(1)  # An image's code size, or an extension's label.
        while length := source.take(1)[0]:
            source.take(length)
    if not has_picture:
        raise Fault(Kind.INVALID, NO_PICTURE)


def _skip_gif_palette(source: Source, flags: int) -> None:
    if flags & 0x80:
        source.take(3 * 2 ** ((flags & 0x07) + 1))


def webp(source: Source) -> None:
    source.expect(b"RIFF")
    length, form = struct.unpack("<4xI4s", source.take(12))
    if form != b"WEBP":
        raise Fault(Kind.INVALID, "it is another kind of RIFF file")
    position, end, has_picture = 12, 8 + length, False
    source.reach(end)
    while position + 8 <= end:
        source.stream.seek(position)
        name, length = struct.unpack("<4sI", source.take(8))
        if position + 8 + length > end or not name.strip(b"\0"):
            raise Fault(Kind.INVALID, "its chunks do not add up to its length")
        has_picture |= name in WEBP_PICTURES
        position += 8 + length + length % 2
    if not has_picture:
        raise Fault(Kind.INVALID, NO_PICTURE)
