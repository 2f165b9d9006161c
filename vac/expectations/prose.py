"""Expectations on a file's text: `contains`, `lacks` and `headings`."""

import html
import re
from collections.abc import Iterable
from unicodedata import normalize

from ..contract import Expect
from ..damage.shells import grade
from ..errors import Problem, listing, shown
from ..read import markdown
from ..read.change import File

# What a heading has and does not show: anchors, tags, images, a link's address, an emoji's name.
UNSEEN = (
    r"\{[#.][^}]*\}|<(?![A-Z]\w*>)[^>]*>|!\[[^\]]*\]\([^)]*\)|(?<=\])\([^)]*\)|:[a-z_]+:"
    r"|\[\^[^\]]*\]|\\(?=\W)|[ℹ™]"  # A footnote's mark, an escape, and signs that pass for letters.
)
WORD = r"[^\W\d_]+[#+]*|\d+"
# A number such as 2, 2.1, A., IV), （一） or "Step 2:".
NUMBERING = (
    r"^[\W_]*(?:(?i:step|part|section|chapter) \w{1,4}\b|第\w{1,3}(?:[章节]|部分)"
    r"|\d\ufe0f?\u20e3|(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d+)*(?:[.)、:]|(?= ))"
    r"|(?:[A-Za-z]|[IVX]+|[ivx]+|[一二三四五六七八九十]+)[.)、])"
)
MAX_TITLE = 1000


def contains(expect: Expect, file: File) -> Problem | None:
    """The file has each of the texts."""
    text = _searchable(file, expect.contains)
    absent = [repr(wanted) for wanted in expect.contains if _plain(wanted) not in text]
    cause = f"The file must contain {listing(absent)}, and does not."
    return Problem("check", cause, "Put that in, exactly so spelt.") if absent else None


def lacks(expect: Expect, file: File) -> Problem | None:
    """The file has none of the texts."""
    text = _searchable(file, expect.lacks)
    for unwanted in expect.lacks:
        if (position := text.find(_plain(unwanted))) >= 0:
            line = text.count("\n", 0, position) + 1
            cause = f"Line {line} has a text that the file must not contain."
            return Problem("check", cause, "Take it out.", shown(unwanted))
    return None


def headings(expect: Expect, file: File) -> Problem | None:
    """The file has each heading, at any level and in any letter case, with something under it."""
    present, filled = _sections(_searchable(file, expect.headings))
    for found, what, advice in (
        (present, "The file lacks", "Add it as a Markdown heading, with its text under it."),
        (filled, "There is nothing under", "Write that section."),
    ):
        if absent := [repr(title) for title in expect.headings if _words(title) not in found]:
            return Problem("check", f"{what} the heading {listing(absent)}.", advice)
    return None


def _searchable(file: File, sought: Iterable[str]) -> str:
    if not (file.version.is_text or "".join(sought).isascii()):
        raise ValueError("the file is not UTF-8, so letters beyond ASCII cannot be looked for")
    return _plain(file.full_text)


def _plain(text: str) -> str:
    return normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _sections(text: str) -> tuple[set[str], set[str]]:
    """Return the headings, with and without their numbers, and those with more than fillers."""
    present, filled = set(), set[str]()
    waiting: dict[str, int] = {}  # The headings that have had no content yet, with their levels.
    for line in markdown.lines(text):
        if line.kind == markdown.HEADING:
            title = normalize("NFKC", re.sub(UNSEEN, "", line.text[:MAX_TITLE]))
            waiting = {name: level for name, level in waiting.items() if level < line.level}
            for name in _words(title), _words(re.sub(NUMBERING, "", title)):
                present.add(name)
                waiting.setdefault(name, line.level)
        elif (
            waiting
            and line.kind in (markdown.TEXT, markdown.CODE)
            and re.search(WORD, line.text)
            and grade(line.text) not in "FI"
        ):
            filled.update(waiting)
            waiting = {}
    return present, filled


def _words(title: str) -> str:
    """Return a heading without what people vary: marks, emoji and letter case."""
    visible = normalize("NFKC", html.unescape(title)).casefold()
    return " ".join(re.findall(WORD, visible)) or visible.strip()
