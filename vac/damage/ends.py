"""The rules on how a text ends, and on what a fence holds."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from ..read import markdown
from ..read.change import Change, File
from ..read.kinds import says
from ..read.text import regex
from . import wordings

# A quote counts only after an equals sign, as in a browser.
ATTRIBUTES = r"""[^>=]*(?:=(?:\s*"[^"]*"|\s*'[^']*'|(?!\s*["']))[^>=]*){0,1000}>"""
RAW = r"(?:script|style|textarea)(?![\w-])"
WHOLE_PARTS = (
    rf"(?si)(?:[^<]+|<(?!{RAW})[/a-z]{ATTRIBUTES}|<!--.*?-->|<(?:\?|!(?!--))[^>]*>"
    rf"|<({RAW})(?:[^<>]*/>|.*?</\1)|<+(?=[^/!?a-z])){{1,100}}"
)
IN_AN_ELEMENT = r"<(?!br|hr|img|input|li)[a-z][^<>]*>(?<!/>)[^<>]*[^<>}\s]\s*\Z"
# A page may leave out its last end tags, but then it leaves out that of its head too.
HALF_A_PAGE = r"(?si)\s*<(?:!doctype html|html)\b(?!.*</body>)(?=.*</head>|.*<head>(?!.*<body))"


def unopened_tag(change: Change, spots: Iterator[int]) -> int | None:
    """A closing tag that the file did not open, or a model's token that is not quoted."""
    text = change.new.text
    for position in spots:
        name = regex(r"</([^>]+)>|").match(text, position)[1]
        if name is None:
            return change.new.first_unquoted([position])
        if len(re.findall(rf"<{re.escape(name)}[\s=>]", text)) < text.count(f"</{name}>"):
            return position
    return None


def in_a_fence(change: Change, _: object) -> int | None:
    """Markdown that ends inside a code fence."""
    data, changed = change.new.data, change.removed + change.added
    if _ends_as_before(change) and not (b"```" in changed or b"~~~" in changed):
        return None
    # Models nest fences of one length. So it takes one mark too many, or a last that opens.
    is_odd = any(data.count(mark) % 2 for mark in (b"```", b"\n```", b"~~~"))
    if not (is_odd or data.rpartition(b"```")[2][:1].isalpha()) or not change.new.version.whole:
        return None
    return _if_new(change, _ends_in_a_fence)


def in_a_page(change: Change, _: object) -> int | None:
    """HTML that stops too early. Nearly any text is valid HTML, so no parser objects to it."""
    return None if b"</html>" in change.new.end.lower() else _if_new(change, _ends_in_a_page)


def fence_is_all(change: Change, _: object) -> int | None:
    """Under a title or a few sentences, a fence holds most of the document. No section follows."""
    found = regex(wordings.FENCED_DOCUMENT).match(change.new.text)
    is_all = found and 2 * len(found[1]) > len(found.string) and not found[2]
    return found.start(1) if is_all else None


def _ends_as_before(change: Change) -> object:
    return change.old and change.old.end.split(b"\n")[-1] == change.new.end.split(b"\n")[-1]


def _if_new(change: Change, is_cut: Callable[[File], bool]) -> int | None:
    """An old file that ended in just the same way may stay so."""
    was_cut = _ends_as_before(change) and is_cut(change.old)
    return len(change.new.text.rstrip()) if not was_cut and is_cut(change.new) else None


def _ends_in_a_fence(file: File) -> bool:
    return any(line.is_open for line in deque(markdown.lines(file.text), 1))


def _ends_in_a_page(file: File) -> bool:
    text = file.text.rstrip()
    last_tag = max(0, text.rfind("<"))
    position = 0 if file.version.whole else last_tag
    while whole := regex(WHOLE_PARTS).match(text, position):
        position = whole.end()
    if position < len(text) or regex(IN_AN_ELEMENT).match(text, last_tag):
        return True
    is_meant = text.endswith("</script>") or says(file.path, wordings.FIRST_HALF)
    return bool(regex(HALF_A_PAGE).match(text)) and not is_meant
