"""Letters of the old file that come back as mojibake, as question marks, or as U+FFFD."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from ..errors import Problem
from . import kinds
from .change import Change
from .encoding import is_legacy
from .scan import WINDOW, line_around, regex, windows
from .wording import problem_at

REPLACEMENT = "\ufffd".encode()
# The encodings in which UTF-8 gets misread: those of Windows and its console, and of old systems.
MISREADINGS = (
    "cp1252 latin-1 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp437 cp850 cp852 cp866 "
    "mac-roman koi8-r iso8859-2 iso8859-15 gbk cp932 cp949 cp950"
)
CONTROLS_AS_BYTES = {code: 0xDC00 + code for code in range(0x80, 0xA0)}
MAX_PROBES = 64
CONTEXT = 6
TELLING_BYTES = 6  # Fewer may be valid UTF-8 by chance.
RUN = rb"[\x80-\xff]+"
WORD = rb"[\w?\x80-\xff]+"
ESCAPED_LETTER = rb"(?i)\\u(?!00[0-7]|d[89a-f])([0-9a-f]{4})"
LONG_ENOUGH = 4  # Fewer question marks in a row may be an operator, or a cell without a value.


def garbled(change: Change) -> Problem | None:
    """It takes both signs: the wrong characters are new, and the right ones are gone."""
    if change.kind in kinds.JSON and b"\\u" in change.added:
        change = replace(change, old=_unescaped(change.old or b""), new=_unescaped(change.new))
    if change.removed.isascii():
        return None
    for find, what in (
        (_replaced, "the text has U+FFFD replacement characters"),
        (_mojibake, "the text has mojibake, the letters of another encoding,"),
        (_question_marks, "the text has question marks"),
    ):
        if (offset := find(change.removed, change.added)) is not None:
            advice = (
                "Send it with the real characters, or stop and report that you cannot read them."
            )
            what += " where the file has real ones"
            return problem_at("overwrite", change, change.span.start + offset, what, advice)
    return None


def _unescaped(data: bytes) -> bytes:
    """JSON with its letters as they are. Most programs write each of them as an escape."""
    return re.sub(ESCAPED_LETTER, lambda found: chr(int(found[1], 16)).encode(), data)


def _replaced(old: bytes, new: bytes) -> int | None:
    if REPLACEMENT not in new or new.count(REPLACEMENT) <= old.count(REPLACEMENT):
        return None
    if _all_are_replaced(old, new):
        return new.find(REPLACEMENT)
    for run in islice(regex(rb"(?:\xef\xbf\xbd){1,1000}").finditer(new), MAX_PROBES):
        start, end = line_around(new, run.start())
        before = new[max(start, run.start() - CONTEXT) : run.start()].rpartition(REPLACEMENT)[2]
        after = new[run.end() : min(end, run.end() + CONTEXT)].partition(REPLACEMENT)[0]
        if before + run[0] + after in old:
            continue
        # Bytes in an older encoding may read as other letters in UTF-8, and then match nothing.
        misread_around = is_legacy(old) and not (before + after).isascii()
        spot = rb"%b[\x80-\xff]{1,300}%b" % (re.escape(before), re.escape(after))
        if misread_around or (before + after and re.search(spot, old)):
            return run.start()
    return None


def _all_are_replaced(old: bytes, new: bytes) -> bool:
    """As when a file in another encoding, UTF-16 too, was read as UTF-8."""
    if new.count(REPLACEMENT) == 1:
        return is_legacy(old) and new.replace(REPLACEMENT, b"").isascii()
    runs = islice(regex(RUN).finditer(old), MAX_PROBES)
    return _is_mostly_legacy(new) and not any(run[0] in new for run in runs if len(run[0]) > 1)


def _mojibake(old: bytes, new: bytes) -> int | None:
    if new.isascii():
        return None
    if _is_mostly_legacy(old):
        return _read_as_western(old, new)
    before, after = _count(RUN, old), _count(RUN, new)
    lost = b"\n".join(before - after)
    fresh = [run for run in after if run not in before] if lost else []
    for run in fresh[:: len(fresh) // MAX_PROBES + 1]:
        once = list(_originals(run))
        twice = (original for each in set(once) for original in _originals(each))
        if any(original in lost for original in chain(once, twice)):
            return new.find(run)
    return None


def _read_as_western(old: bytes, new: bytes) -> int | None:
    """No Western word has five accented letters in a row, but one that was misread as such does."""
    run = regex(rb"(?:[\xc2\xc3][\x80-\xbf]){5}").search(new)
    is_misread = run and len(set(run[0].decode())) > 2 and run[0].decode().encode("latin-1") in old
    return run.start() if run and is_misread else None


def _is_mostly_legacy(data: bytes) -> bool:
    """Whether much of what is not ASCII is no UTF-8 either. A stray byte is not enough."""
    text = data[:WINDOW].decode(errors="replace")
    return 4 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore"))


def _originals(run: bytes) -> Iterator[bytes]:
    """What `run` may have been before it was misread. A misreading loses a byte here and there."""
    text = run[:96].decode(errors="ignore").replace("\ufffd", "\n")
    # Windows reads a byte that its code page lacks as a control character.
    has_controls = regex(r"[\x80-\x9f]").search(text)
    for encoding in MISREADINGS.split():
        raw = text.encode(encoding, "replace")
        if has_controls and b"?" in raw:
            with suppress(UnicodeEncodeError):
                raw = text.translate(CONTROLS_AS_BYTES).encode(encoding, "surrogateescape")
        if raw.isascii():
            continue
        decoded = raw.decode(errors="replace")
        original = max(regex(r"[^\0-\x7f\ufffd]*").findall(decoded), key=len).encode()
        is_exact = "?" not in decoded and "\ufffd" not in decoded
        if original and (is_exact or len(original) >= TELLING_BYTES):
            yield original


def _question_marks(old: bytes, new: bytes) -> int | None:
    if new.count(b"?") <= old.count(b"?"):
        return None
    before, after = _count(WORD, old), _count(WORD, new)
    fresh = {word for word in after - before if b"?" in word}
    lost = (word for word in before - after if not word.isascii()) if fresh else ()
    doubtful = []
    for word in lost:
        text = word.decode(errors="surrogateescape").rstrip("？")
        form = next((form for form in _with_question_marks(text) if form in fresh), None)
        if form is None:
            continue
        has_letters = any(_is_letter(character) for character in text if not character.isascii())
        inside_a_word = regex(rb"[^?]\?+[^?]").search(form)
        if inside_a_word or (has_letters and (form.strip(b"?") or len(form) >= LONG_ENOUGH)):
            return new.find(form)
        if has_letters or len(form) == 1:
            doubtful.append(form)
    return new.find(doubtful[0]) if len(doubtful) > 1 and new.isascii() else None


def _is_letter(character: str) -> bool:
    """A byte that is not UTF-8 is taken for a letter in an older encoding."""
    return character.isalpha() or "\udc80" <= character <= "\udcff"


def _with_question_marks(word: str) -> Iterable[bytes]:
    """The word with one mark for each character or byte that a narrow encoding lacks."""
    yield word.encode("ascii", "replace")
    yield regex(rb"[\x80-\xff]").sub(b"?", word.encode(errors="surrogateescape"))
    yield word.encode("cp1252", "replace").decode("cp1252").encode()


def _count(pattern: bytes, data: bytes) -> Counter[bytes]:
    """Count the runs that `pattern` matches, in the lines that are not ASCII or have a "?"."""
    counts: Counter[bytes] = Counter()
    for _, window in windows(data):
        lines = [line for line in window.split(b"\n") if not line.isascii() or b"?" in line]
        runs = b" ".join(lines).translate(_blanking_all_but(pattern))
        for _, piece in windows(runs, b" "):  # One line may be the whole file.
            counts.update(piece.split())
    return counts


@cache
def _blanking_all_but(pattern: bytes) -> bytes:
    """A table for `translate`, which with `split` is several times as fast as `findall`."""
    return bytes(byte if regex(pattern).match(bytes([byte])) else ord(" ") for byte in range(256))
