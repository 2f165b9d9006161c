"""Images, followed from block to block up to their last.

Bytes after the last block pass, since cameras and editors put their own data there.
"""

import re
import struct
import zlib
from collections import defaultdict
from contextlib import suppress
from functools import cache

from .source import Empty, Source, require

PNG = b"\x89PNG\r\n\x1a\n"
PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# A picture that packs to more bytes, or is wider or larger, is taken to show something.
MAX_PLAIN, MAX_WIDTH, MAX_BITS = 2**18, 2**15, 2**31
JPEG = b"\xff\xd8\xff"

# In a scan's data, FF is followed by 00 or by a restart marker. More FFs may pad any marker.
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
JPEG_SCAN, JPEG_END = 0xDA, 0xD9
JPEG_WINDOW = 2**12

GIF_IMAGE, GIF_EXTENSION, GIF_END = b",", b"!", b";"

NO_PICTURE = "it has no picture in it"


def png(source: Source) -> None:
    source.expect(PNG)
    source.take(len(PNG))
    chunks: dict[bytes, bytearray] = defaultdict(bytearray)  # The start of those of each name.
    while b"IEND" not in chunks:
        length, name = struct.unpack(">I4s", source.take(8))
        data = source.take(length)
        checksum = int.from_bytes(source.take(4), "big")
        require(zlib.crc32(name + data) == checksum, "a chunk does not match its checksum")
        chunks[name] += data[: MAX_PLAIN - len(chunks[name])]
    header, picture = chunks[b"IHDR"], chunks[b"IDAT"]
    require(len(header) == 13 and picture, NO_PICTURE)
    if b"acTL" not in chunks and _is_one_colour(header, picture):  # A film may start so.
        raise Empty("the picture is all one colour")


def _is_one_colour(header: bytearray, picture: bytearray | bytes) -> bool:
    """Compare each row with what its filter would make of the first pixel, repeated."""
    width, height, depth, colours, interlaced = struct.unpack(">IIBBxxB", header)
    bits = depth * PNG_CHANNELS.get(colours, 0)
    if interlaced or not 0 < width * bits * height < MAX_BITS or width > MAX_WIDTH:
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
        for number in range(height):
            row, picture = inflater.decompress(picture, size + 1), inflater.unconsumed_tail
            first = first or row[1 : 1 + step]
            if row[1:] != filtered(first, row[0], not number):
                return False
        return True
    return False


def jpeg(source: Source) -> None:
    source.expect(JPEG)
    # A stereo or HDR photo has more pictures behind the first.
    while source.stream.read(len(JPEG)) == JPEG:
        source.stream.seek(-1, 1)
        seen = set()
        while (marker := _next_jpeg_marker(source)) != JPEG_END:
            seen.add(marker)
            # The length counts itself. To skip a segment is to skip the end of a thumbnail too.
            source.take(max(0, int.from_bytes(source.take(2), "big") - 2))
        require(JPEG_SCAN in seen, NO_PICTURE)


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
    blocks = set()
    while (block := source.take(1)) != GIF_END:
        require(block in (GIF_IMAGE, GIF_EXTENSION), "it has a block of no known kind")
        blocks.add(block)
        if block == GIF_IMAGE:
            _skip_gif_palette(source, flags=source.take(9)[8])
        source.take(1)  # An image's code size, or an extension's label.
        while length := source.take(1)[0]:
            source.take(length)
    require(GIF_IMAGE in blocks, NO_PICTURE)


def _skip_gif_palette(source: Source, flags: int) -> None:
    if flags & 0x80:
        source.take(6 << (flags & 0x07))


def webp(source: Source) -> None:
    source.expect(b"RIFF")
    length, form = struct.unpack("<4xI8s", source.take(16))
    require(form in (b"WEBPVP8 ", b"WEBPVP8L", b"WEBPVP8X"), NO_PICTURE)
    source.reach(8 + length)
