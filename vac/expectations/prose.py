"""Expectations on a file's text: `contains`, `lacks` and `headings`."""

import html
import re
from collections.abc import Sequence
from unicodedata import normalize

from ..contract import Expect
from ..damage.shells import are_fillers
from ..errors import Problem, listing, shown
from ..read import markdown
from ..read.change import File

# What a heading has and does not show: anchors, tags, images, a link's address, an emoji's name.
UNSEEN = r"\{[#.][^}]*\}|<[^>]*>|!\[[^\]]*\]\([^)]*\)|(?<=\])\([^)]*\)|:[a-z_]+:"
WORD = r"[^\W\d_]+[#+]*|\d+"
# A number such as 2, 2.1, A., IV), （一） or "Step 2:".
NUMBERING = (
    r"\W*(?:(?i:step|part|section|chapter) \w{1,4}\b|第\w{1,3}[章节]|第\w{1,3}部分|\d\ufe0f?\u20e3"
    r"|(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d+)*(?:[.)、:]|(?= ))|(?:[A-Za-z]|[IVX]+|[一二三四五六七八九十]+)[.)、])"
)
MAX_TITLE = 1000


def contains(expect: Expect, file: File) -> Problem | None:
    """The file has each of the texts."""
    text = _searchable(file, expect.contains)
    absent = [repr(wanted) for wanted in expect.contains if _plain(wanted) not in text]
    if not absent:
        return None
    cause = f"The file must contain {listing(absent)}, and does not."
    return Problem("check", cause, "Put that in, exactly so spelt.")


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
    sections = _sections(_searchable(file, expect.headings))
    absent = [repr(title) for title in expect.headings if _words(title) not in sections]
    if absent:
        cause = f"The file lacks the heading {listing(absent)}."
        return Problem("check", cause, "Add it as a Markdown heading, with its text under it.")
    empty = [repr(title) for title in expect.headings if not sections[_words(title)]]
    if empty:
        cause = f"There is nothing under the heading {listing(empty)}."
        return Problem("check", cause, "Write that section.")
    return None


def _searchable(file: File, sought: Sequence[str]) -> str:
    if not file.version.is_text and not all(map(str.isascii, sought)):
        raise ValueError("the file is not UTF-8, so letters beyond ASCII cannot be looked for")
    return normalize("NFC", file.full_text)


def _plain(text: str) -> str:
    return normalize("NFC", text.replace("\r\n", "\n"))


def _sections(text: str) -> dict[str, bool]:
    """Map each heading, with and without its number, to whether more than fillers stands in it."""
    filled: dict[str, bool] = {}
    waiting: dict[int, list[str]] = {}  # By level, the headings that have had no content yet.
    for line in markdown.lines(text):
        if line.kind == markdown.HEADING:
            title = normalize("NFKC", re.sub(UNSEEN, "", line.text[:MAX_TITLE]))
            names = [_words(title), _words(re.sub(f"^{NUMBERING}", "", title))]
            waiting = {level: waiting[level] for level in waiting if level < line.level}
            waiting[line.level] = names
            filled |= {name: filled.get(name, False) for name in names}
        elif waiting and line.kind in (markdown.TEXT, markdown.CODE):
            if re.search(r"[^\W_]", line.text) and not are_fillers([line.text]):
                filled |= {name: True for names in waiting.values() for name in names}
                waiting = {}
    return filled


def _words(title: str) -> str:
    """Return a heading without what people vary: marks, emoji and letter case."""
    visible = normalize("NFKC", html.unescape(title)).casefold()
    return " ".join(re.findall(WORD, visible)) or visible.strip()
