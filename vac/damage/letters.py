"""The rules on encodings: text over binary data, a mixture of two, and letters that are spoilt."""

import re
from collections import Counter
from itertools import islice
from typing import Any

from ..read.text import decode, regex
from .rules import BINARY

# The encodings in which UTF-8 gets misread: those of Windows and its console, and of old systems.
MISREADINGS = "cp1252 latin-1 cp1250 cp1251 cp437 cp850 cp866 mac-roman gbk cp932 cp949"
MAX_PROBES = 6  # Each costs a pass over the new lines.


def over_binary(change: Any, _: object) -> int | None:
    """Text in place of binary data, or appended to it. A PDF may be typed out in ASCII."""
    old, sent = change.old, change.sent
    is_binary = old.start.startswith(BINARY) or old.version.is_binary or not old.is_readable
    is_a_pdf = sent.data.startswith(b"%PDF-") and sent.data.isascii()
    return 0 if is_binary and sent.is_text and not is_a_pdf else None


def two_encodings(change: Any, _: object) -> int | None:
    """UTF-8 that is appended to a file in another encoding."""
    old, sent = change.old.version, change.sent
    is_other = old.is_wide or not (old.is_text or sent.data.isascii())
    return 0 if is_other and sent.is_text and not sent.is_wide else None


def garbled(change: Any, _: object) -> int | None:
    """It takes both signs: the right characters are gone, and the wrong ones are new."""
    lost = _beyond_ascii(change.removed) - _beyond_ascii(change.added)
    old, new = (decode(part) if lost else "" for part in (change.removed, change.added))
    for start in map(old.find, islice(lost, MAX_PROBES)):
        run = regex(r"[^\0-\x7f]{1,6}").findall(old, start, start + 6)[0]
        raw = run.encode(errors="surrogateescape")[:6]
        # Bytes that are not UTF-8 may be Western letters, but not so many in a row.
        names = MISREADINGS.split() if change.old.version.is_text else ["latin-1"] * (len(raw) > 4)
        signs = [raw.decode(name, "replace").partition("\ufffd")[0] for name in names]
        if re.match(r"[\w\udc80-\udcff]|.\w", old[start : start + 2]):
            around = old[max(0, start - 3) : start + len(run) + 3]
            signs += [around.encode("ascii", "replace").decode()]
            signs += [re.sub(rb"[\x80-\xff]", b"?", around.encode(errors="replace")).decode()]
        for sign in "\ufffd", *(each for each in signs if len(each) > 1):
            if sign in new and new.count(sign) > old.count(sign):
                return int(change.position) + new.find(sign)
    return None


def _beyond_ascii(data: bytes) -> Counter[str]:
    return Counter(data.translate(None, bytes(range(128))).decode(errors="surrogateescape"))
