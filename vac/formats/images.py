"""Images, followed from block to block up to their last.

Bytes after the last block pass, since cameras and editors put their own data there.
"""

import io
import re
import struct
import zlib
from contextlib import suppress
from functools import cache

from .source import Empty, Fault, Source, require

PNG = b"\x89PNG\r\n\x1a\n"
PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# A picture that packs to more bytes, or is wider, is taken to show something.
MAX_PLAIN, MAX_WIDTH = 2**18, 2**15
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
    name, header = _png_chunk(source)
    if name != b"IHDR" or len(header) != 13:
        raise Fault("it does not start with a header chunk")
    names, picture = set(), bytearray()
    while name != b"IEND":
        name, data = _png_chunk(source)
        names.add(name)
        picture += data if name == b"IDAT" and len(picture) < MAX_PLAIN else b""
    require(b"IDAT" in names, NO_PICTURE)
    if b"acTL" not in names and _is_one_colour(header, picture):  # A film may start so.
        raise Empty("the picture is all one colour")


def _png_chunk(source: Source) -> tuple[bytes, bytes]:
    length, name = struct.unpack(">I4s", source.take(8))
    data = source.take(length)
    require(
        zlib.crc32(data, zlib.crc32(name)) == int.from_bytes(source.take(4), "big"),
        "a chunk does not match its checksum",
    )
    return name, data


def _is_one_colour(header: bytes, picture: bytearray) -> bool:
    """Compare each row with what its filter would make of the first pixel, repeated."""
    width, height, depth, colours, interlaced = struct.unpack(">IIBBxxB", header)
    bits = depth * PNG_CHANNELS.get(colours, 0)
    if interlaced or not 0 < width * bits * height < 8 * 1000 * MAX_PLAIN or width > MAX_WIDTH:
        return False
    size, step, padding = (width * bits + 7) // 8, (bits + 7) // 8, -width * bits % 8

    @cache
    def filtered(first: bytes, kind: int, is_top: bool) -> bytes:
        pixel = int.from_bytes(first, "big") >> -bits % 8
        row = (int(f"{pixel:0{bits}b}" * width, 2) << padding).to_bytes(size, "big")
        around = zip(row, bytes(step) + row, bytes(size) if is_top else row, strict=False)
        return bytes((x - (0, a, b, (a + b) // 2, b or a)[kind]) % 256 for x, a, b in around)

    inflater, first = zlib.decompressobj(), b""
    with suppress(zlib.error, IndexError):
        rest = bytes(picture)
        for number in range(height):
            row, rest = inflater.decompress(rest, size + 1), inflater.unconsumed_tail
            first = first or row[1 : 1 + step]
            if row[1:] != filtered(first, row[0], not number):
                return False
        return True
    return False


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
        raise Fault(NO_PICTURE)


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
            raise Fault("it has a block of no known kind")
        source.take(1)  # An image's code size, or an extension's label.
        while length := source.take(1)[0]:
            source.take(length)
    require(has_picture, NO_PICTURE)


def _skip_gif_palette(source: Source, flags: int) -> None:
    if flags & 0x80:
        source.take(3 * 2 ** ((flags & 0x07) + 1))


def webp(source: Source) -> None:
    source.expect(b"RIFF")
    length, form = struct.unpack("<4xI4s", source.take(12))
    require(form == b"WEBP", "it is another kind of RIFF file")
    position, end, has_picture = 12, 8 + length, False
    source.reach(end)
    while position + 8 <= end:
        source.stream.seek(position)
        name, length = struct.unpack("<4sI", source.take(8))
        if position + 8 + length > end or not name.strip(b"\0"):
            raise Fault("its chunks do not add up to its length")
        has_picture |= name in WEBP_PICTURES
        position += 8 + length + length % 2
    require(has_picture, NO_PICTURE)
