"""Which format a file has, and where in it a claim points."""

from __future__ import annotations

from ..claim import Claim
from ..finding import Undecided
from ..target import File
from . import elf, pe
from .image import locate

SPACES = ("file", "rva", "va")
THUMB_BIT = 1

Image = elf.Elf | pe.Pe


def is_image(file: File) -> bool:
    return file.data.startswith((elf.MAGIC, pe.MAGIC))


def image(file: File) -> Image:
    return file.view(_parse)


def _parse(file: File) -> Image:
    if not is_image(file):
        raise Undecided(f"{file.label} is neither ELF nor PE, the formats that can be read")
    return elf.Elf(file) if file.data.startswith(elf.MAGIC) else pe.Pe(file)


def entry_offset(binary: Image) -> int | None:
    """Where in the file the first instruction is, if there is an entry point."""
    address = binary.entry & ~THUMB_BIT if binary.arch in ("arm", "thumb") else binary.entry
    place = locate(binary.segments, address)
    return place.start if binary.entry and place else None


def address_of(binary: Image, offset: int) -> int | None:
    """The virtual address at which a file offset is loaded."""
    for address, start, size in binary.segments:
        if start <= offset < start + size:
            return address + offset - start
    return None


def pointed_at(claim: Claim, file: File, size: int) -> int:
    """The file offset of the `size` bytes that the claim's `offset` and `space` point at."""
    offset, space = claim.integer("offset"), claim.choice("space", SPACES, "file")
    if space == "file":
        return offset
    binary = image(file)
    place = locate(binary.segments, offset + binary.base if space == "rva" else offset)
    if place.start + size > min(place.stop, file.size):
        raise Undecided(
            f"{file.label} does not store what is at {space} {offset:#x}; "
            f"its image starts at va {binary.base:#x}, and `vac inspect` lists the sections"
        )
    return place.start
