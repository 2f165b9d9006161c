"""Whether one version of a file is the ruin of another."""

from __future__ import annotations

import os
from functools import partial

from .. import formats
from ..content import Content, LargeContent
from ..disk.file import open_to_read
from ..gates.overwrite import is_halved
from ..limits import Limits
from ..state import Loss


def harm(path: str, old: Content, new: Content, *, may_shrink: bool) -> Loss | None:
    """Return `GUTTED` if `new` is emptied or halved, or `BROKEN` if only `old` is whole."""
    emptied = _is_blank(new) and not _is_blank(old)
    if emptied:
        return None if may_shrink else Loss.GUTTED
    if not may_shrink and is_halved(old.extent, new.extent, is_text=old.is_text and new.is_text):
        spared = old.whole and new.whole and formats.keeps_content(path, old.data, new.data)
        if not spared:
            return Loss.GUTTED
    if formats.name_of(path) is None or _is_blank(old):
        return None
    with old.open() as before, new.open() as after:
        flaw = formats.judge(path, after, required=False, before=before)
    return Loss.BROKEN if flaw and flaw.kind is not formats.Kind.TOO_LARGE else None


def read_file(path: str, limits: Limits) -> Content:
    """Return the file at `path`, which is not followed if it is a link."""
    with open_to_read(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= limits.file_in_memory:
            return Content(file.read(size))
    return LargeContent(partial(open_to_read, path), size)


def _is_blank(content: Content) -> bool:
    return content.whole and not content.utf8.removeprefix(b"\xef\xbb\xbf").strip()
