"""Which format a file has, and where in it a claim points."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from ..claim import Claim
from ..finding import Finding, Undecided
from ..target import File
from . import elf, macho, pe
from .image import Segment, locate

SPACES = ("file", "rva", "va")
THUMB_BIT = 1

Image = elf.Elf | pe.Pe | macho.MachO


class Slice(File):
    """A universal Mach-O file, seen as one of its images. Offsets are those of the whole file."""

    def __init__(self, whole: File, image: macho.MachO) -> None:
        super().__init__(whole.path, whole.name)
        self.whole, self.image, self.label = whole, image, f"{whole.label} ({image.arch})"

    @property
    def data(self) -> bytes:
        return self.whole.data


def is_image(file: File) -> bool:
    return isinstance(file, Slice) or file.data.startswith((elf.MAGIC, pe.MAGIC, *macho.MAGIC))


def image(file: File) -> Image:
    return file.image if isinstance(file, Slice) else file.view(_parse)


def _parse(file: File) -> Image:
    if file.data.startswith(elf.MAGIC):
        return elf.Elf(file)
    if file.data.startswith(pe.MAGIC):
        return pe.Pe(file)
    if file.data.startswith(macho.MAGIC):
        return macho.images(file)[0]
    if file.data.startswith(macho.UNIVERSAL):
        raise Undecided(f"{file.label} has addresses for each architecture; give a file offset")
    raise Undecided(f"{file.label} is not ELF, PE or Mach-O, the formats that can be read")


def slices(file: File) -> list[File]:
    """Return each slice of a universal Mach-O file, and any other file as it is."""
    return file.view(_slices) if file.data.startswith(macho.UNIVERSAL) else [file]


def _slices(file: File) -> list[File]:
    return [Slice(file, each) for each in macho.images(file)]


def on_every_slice(kind: Callable[[Claim, File], Finding]) -> Callable[[Claim], Finding]:
    """Make a kind decide a claim about a universal file only if its slices give one answer."""

    @wraps(kind)
    def decide(claim: Claim) -> Finding:
        first, *others = (kind(claim, each) for each in slices(claim.file()))
        for other in others:
            if other.holds != first.holds:
                raise Undecided(f"{first.detail}, but {other.detail}")
        return first

    return decide


def entry_offset(binary: Image) -> int | None:
    """Return where in the file the first instruction is, if there is an entry point."""
    address = binary.entry & ~THUMB_BIT if binary.arch in ("arm", "thumb") else binary.entry
    place = locate(binary.segments, address)
    return place.start if binary.entry and place else None


def address_of(segments: list[Segment], offset: int) -> int | None:
    """Return the virtual address at which a file offset is loaded."""
    for each in segments:
        if each.offset <= offset < each.offset + each.size:
            return each.address + offset - each.offset
    return None


def pointed_at(claim: Claim, file: File, size: int) -> int:
    """Return the file offset of the `size` bytes that the claim's `offset` and `space` give."""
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
