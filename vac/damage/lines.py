"""The rules on lines for which a match is not enough."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise

from ..read import markdown
from ..read.change import Change
from ..read.text import decode, filled_lines
from . import phrases, wordings

MAX_PROBES = 64  # Each costs a pass over the file.


def slot(change: Change, spots: Iterable[int]) -> int | None:
    """A slot outside code, which is no link that is defined elsewhere either."""
    text, shown = change.new.text, ""
    for position in islice(spots, MAX_PROBES):
        shown = shown or markdown.prose(text)
        label = text[position : text.find("]", position)]
        if shown[position] == "[" and f"\n{label}]:".lower() not in text.lower():
            return position
    return None


def unwritten(change: Change, spots: Iterable[int]) -> int | None:
    """A new comment for what was never written. Where old lines went, `placeholder` says more."""
    only_adds = change.old and change.removed.strip() in change.added and not change.is_append
    for position in islice(spots, MAX_PROBES):
        line = change.new.line_at(position)
        # The scanner takes a JSX element as one literal, with its comments.
        is_a_comment = line[0] == "{" or not change.new.is_quoted(position)
        if is_a_comment and not (only_adds and re.search(wordings.POINTS_BACK, line)):
            return position if placeholder(change, [position]) is None else None
    return None


def placeholder(change: Change, spots: Iterable[int]) -> int | None:
    """A new line says that the rest is as before, and old lines vanished at that spot.

    That is so if the kept lines on both sides of it stood at the edge of a gap.
    """
    asides, in_prose = {}, change.new.kind.family == "prose"
    for position in spots if change.removed and change.is_held else ():
        line = change.new.line_at(position)
        if grade := phrases.grade(line, in_prose):
            asides[line] = position, grade == phrases.SURE
    if not asides:
        return None
    old, new = (["", *filled_lines(part), ""] for part in (change.removed, change.added))
    before, after, marks = Counter(old), Counter(new), tuple({line[:2] for line in asides})
    # A line that only moved is not gone, and neither is a comment that was reworded.
    gone = [line for line in (before - after).elements() if not line.startswith(marks)]
    kept = {line for line in before if before[line] == after[line]}
    steps = pairwise(filter(kept.union(gone).__contains__, old))
    edges = {line for pair in steps if not kept.issuperset(pair) for line in pair}
    for at in islice((at for at, line in enumerate(new) if line in asides), MAX_PROBES):
        around = {next(filter(kept.__contains__, side)) for side in (new[at::-1], new[at:])}
        position, is_sure = asides[new[at]]
        # It takes two signs of three: its words leave no doubt, it is alone, more lines are gone.
        is_alone = new[at - 1] in before and new[at + 1] in before
        if around <= edges and is_sure + is_alone + (len(gone) > 1) >= 2:
            return position
    return None


def masked(change: Change, spots: Iterable[int]) -> int | None:
    """A new mask stands behind the name of a secret or a key that is now gone."""
    new, removed = change.new, decode(change.removed)
    masks = ((at, mask) for at in spots for mask in re.finditer(wordings.MASK, new.line_at(at)))
    for position, mask in islice(masks, MAX_PROBES):
        is_secret = re.search(wordings.SECRET, mask["name"]) or new.kind.family == "data"
        value = wordings.VALUE if mask["sure"] and is_secret else wordings.KEY
        olds = re.findall(rf"\b{mask['name']}\W{{1,80}}?(?:Bearer )?({value})", removed)
        if any(old not in new.text for old in olds[:MAX_PROBES]):
            return position
    return None


def numbered(change: Change, _: object) -> int | None:
    """Most of the first changed lines are old ones, each behind a number."""
    rows = re.findall(wordings.LINE_NUMBER, decode(change.added[:8192]))
    texts = [text for line, text in rows if line not in change.old_lines]
    copied = sum(text in change.old_lines for text in texts)
    return change.position if copied > max(1, len(texts) // 2) else None


def garbled(change: Change, _: object) -> int | None:
    """Letters of the old lines are gone, and a new word is what a wrong encoding makes of them."""
    parts = change.removed, change.added
    before, after = (decode(part.translate(None, bytes(range(128)))) for part in parts)
    # "©" is misread as "Â©", so it is only there if no such letter stands before it.
    if len(after) >= len(before) and set(re.sub("[ÂВ].", "", after)) >= set(before):
        return None
    if after.count("\ufffd") > before.count("\ufffd"):
        return change.position
    old, new = (_words(decode(part)) for part in parts)
    lost = "\n".join(word for word in old - new if word[-1] not in "？…’”")
    forms = [lost.encode(errors="replace").decode(name, "replace") for name in wordings.MISREAD]
    # A question mark stands for each letter or each byte, or only for the letters beyond Latin-1.
    forms += [re.sub(beyond, "?", form) for beyond in wordings.BEYOND for form in (lost, forms[0])]
    return change.position if _words("\n".join(forms)) & new - old - {"?", "??"} else None


def _words(text: str) -> set[str]:
    """Return the words that have a question mark, or a character beyond ASCII."""
    # Windows reads a byte that its code page lacks as a control character, and Python as U+FFFD.
    return set(
        re.findall(
            r'(?<![^\0- "])[!#->@-~]*[^\0->@-~][^\0- "]*', re.sub("[\x80-\x9f]", "\ufffd", text)
        )
    )
