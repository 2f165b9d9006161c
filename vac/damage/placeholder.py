"""A placeholder in place of old lines. It takes both signs: the words, and a loss at that spot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from vac.change import Change
from vac.damage import kinds, phrases
from vac.damage.encoding import narrowed
from vac.damage.scan import BOM, line_at, regex, windows
from vac.damage.wording import SEND_IN_PARTS, quoted

MAX_ALIGNED_LINES = 50_000
MAX_GRADED = 20_000
MIN_LOSS = 2
MAX_EDITED_IN_PLACE = 4

_ASIDE = r"\(|\[|\.\.|…|⋯|（|【|。。"
_COMMENT = r"#|//|/\*|\*|<!--|--|%|;|!|'|_|<#|<%|\{/\*|\{#|\{-|\{\{|\"\"\"|\" |::|REM |rem "
_HOLDER = r"- |\+ |> |\| |\"|<[a-z]{1,4}>|<|pass +#"
_BARE = r"[Rr]est |[Rr]emain|The re[sm]|All other|Everything else|其余|其餘|其他|其它|以下|此处|剩"
# A comment, an aside or a bare sentence on a line of its own, and the first word in it.
STANDS_ALONE = (
    rf"\n[ \t]*(?![ \ta-oqs-z])((?=(?:{_HOLDER})?(?:{_ASIDE}|{_BARE})|{_COMMENT}|pass +#)"
    r"(?:[^\w\n.(\[\x80-\xff]{0,12}(?:[Tt]he )?([A-Za-z]*)(?![\w(])|)[^\n]{0,200})(?![^\n])"
).encode()
# Words that no placeholder starts with are most of the language; these are the rest.
FIRST_WORDS = frozenset(
    [word.encode() for word in phrases.LETTERS if word not in ("a", "an", "to", "for", "in", "it")]
    + [b"", b"no", b"not", b"nothing", b"rem", b"pass", b"p", b"li", b"div", b"td"]
)
DRESSING = r"(?i)^(?:rem |pass +(?=#)|<[a-z]{1,4}>)|</[a-z]{1,4}>$"


def in_place_of_lines(change: Change, kind: str) -> str | None:
    start, old_end, new_end = change.span
    if old_end == start:
        return None
    old, new = change.old or b"", change.new
    graded = _placeholders(new, start, new_end, kind)
    if not graded:
        return None
    if (narrow := narrowed(old)) is not old:
        return in_place_of_lines(Change(change.path, narrow, new), kind)
    counts = old.count(b"\n", start, old_end), new.count(b"\n", start, new_end)
    if max(counts) > MAX_ALIGNED_LINES:
        line = max(graded, key=graded.__getitem__)
        losses = [(line, *counts)] if counts[0] > counts[1] and line not in old else []
        found = next(((line, gone - added) for line, gone, added in losses), None)
    else:
        gaps = _gaps(_lines(old[start:old_end]), _lines(new[start:new_end]), graded)
        found = next(
            ((line, gone) for line, gone, added in gaps if _lost(graded[line], gone, added)), None
        )
    if not found:
        return None
    line, gone = found
    return (
        f"Line {line_at(new, new.find(line, start))} ({quoted(line)}) stands where {gone} of the "
        "file's lines were. Nothing fills them back in, so they would be lost. Send the whole file "
        f"with those lines written out. {SEND_IN_PARTS} To delete them, leave that line out too."
    )


def _placeholders(data: bytes, start: int, end: int, kind: str) -> dict[bytes, int]:
    grades: dict[bytes, int] = {}
    for window in windows(data, start, end):
        for line, word in regex(STANDS_ALONE).findall(b"\n" + window.removeprefix(BOM)):
            if word.lower() in FIRST_WORDS and line not in grades and len(grades) < MAX_GRADED:
                grades[line] = _grade(line.decode(errors="replace").strip(), kind)
    return {line.strip(): grade for line, grade in grades.items() if grade}


def _grade(line: str, kind: str) -> int:
    grade = phrases.grade(regex(DRESSING).sub("", line))
    if grade != phrases.LIKELY:
        return grade
    # Code has its own uses for dots and brackets, and prose has headings, lists and code samples.
    if kind in kinds.PROSE:
        return grade if regex(rf"<!--|[*_> ]*(?:{_ASIDE})(?!\.?$)").match(line) else phrases.NO
    is_syntax = regex(r"[\[(]*\.\.\.(?:[\w.]*[\]),;]*)$|['\"]\.\.\.|\.\.\. [^(\[]*[^.]$").match(
        line
    )
    return phrases.NO if is_syntax and kind not in kinds.TABLE else grade


def _lines(data: bytes) -> list[bytes]:
    return [line for raw in data.removeprefix(BOM).split(b"\n") if (line := raw.strip())]


def _gaps(
    old: list[bytes], new: list[bytes], graded: dict[bytes, int]
) -> Iterator[tuple[bytes, int, int]]:
    """Each new placeholder, with how many lines went and came between the anchors around it.

    An anchor is a line that each version has once. A line that only moved is not gone.
    """
    before, after = Counter(old), Counter(new)
    anchors = {line for line, count in before.items() if count == 1 == after[line]}
    gone_below, gone_above = {}, {}
    for top, lines, bottom in _between(old, anchors):
        gone_below[top] = gone_above[bottom] = Counter(lines)
    for top, lines, bottom in _between(new, anchors):
        fresh = [line for line in lines if line in graded and after[line] > before[line]]
        if fresh:
            here = Counter(lines)
            there = gone_below[top] | gone_above[bottom]
            gone = sum(min(n, max(0, before[x] - after[x])) for x, n in (there - here).items())
            added = sum(n for line, n in (here - there).items() if line not in graded)
            yield max(fresh, key=graded.__getitem__), gone, added


def _between(lines: list[bytes], anchors: set[bytes]) -> Iterator[tuple[bytes, list[bytes], bytes]]:
    top, start = b"", 0
    for index, line in enumerate(lines):
        if line in anchors:
            yield top, lines[start:index], line
            top, start = line, index + 1
    yield top, lines[start:], b""


def _lost(grade: int, gone: int, added: int) -> bool:
    if grade == phrases.LIKELY:
        return gone - added >= MIN_LOSS
    edited = gone == added <= MAX_EDITED_IN_PLACE
    return gone > added or (gone >= MIN_LOSS and not edited)
