"""HTML that stops too early. Nearly any text is valid HTML, so no parser objects to it."""

from __future__ import annotations

from ..errors import Problem
from .change import Change
from .scan import WINDOW, end_of, last_line, line_at, regex, tail_of
from .wording import cut_off

# A quote counts only after an equals sign, as in a browser.
_ATTRIBUTES = rb"""[^>=]*(?:=(?:\s*"[^"]*"|\s*'[^']*'|(?!\s*["']))[^>=]*){0,1000}>"""
_SPECIAL = rb"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?[^>]*>|<!(?!--|\[CDATA\[)[^>]*>"
_RAW = rb"(?:script|style|textarea)(?![\w-])"
_TAG = rb"<(?!%b)[/a-z]%b" % (_RAW, _ATTRIBUTES)
_RAW_ELEMENT = rb"<%b(?:[^<>]*/>|.*?</%b)" % (_RAW, _RAW)
WHOLE_PARTS = rb"(?si)(?:[^<]+|%b|%b|%b|<+(?=[^/!?a-z])){1,100}" % (_TAG, _SPECIAL, _RAW_ELEMENT)
START_TAG = rb"<([a-zA-Z][\w:.-]*)(?![\w:.-])%b" % _ATTRIBUTES
VOID = frozenset(b"area base br col embed hr img input link meta source track wbr".split())
END_TAG_OPTIONAL = frozenset(
    b"body caption colgroup dd dt head html li optgroup option p rp rt tbody td tfoot th thead "
    b"tr".split()
)
PAGE = rb"(?i)<(?:!doctype html|html)\b"
CONTAINERS = b"div main section article table ul ol form nav header footer".split()
# The first half of a page, which a template closes in another file.
FIRST_HALF = r"(?i)head|top|start|begin|open|before|prefix|partial|include"


def cut(change: Change) -> Problem | None:
    """An old file that ended in just the same way may stay so."""
    where = _stops(change.new, change)
    if where is None:
        return None
    old = change.old or b""
    if last_line(old) == last_line(change.new) and _stops(old, change):
        return None
    return cut_off(change, where, if_meant="close each element")


def _stops(data: bytes, change: Change) -> str | None:
    if tail_of(data).lower().endswith(b"</html>"):
        return None
    position = max(0, data.rfind(b"<")) if change.excerpt else 0
    end = end_of(data)
    while whole := regex(WHOLE_PARTS).match(data, position, end):
        position = whole.end()
    if position < end:
        since = "" if change.excerpt else f" that opens at line {line_at(data, position)}"
        return f"inside a tag, comment or script{since}"
    if _ends_in_an_element(data):
        return "in the text of an element that is left open"
    if _is_half_a_page(data) and not regex(FIRST_HALF).search(change.path):
        return "before the end of the page"
    return None


def _ends_in_an_element(data: bytes) -> bool:
    """Fragments and templates leave elements open, but not in the middle of their text."""
    tag = regex(START_TAG).match(data, max(0, data.rfind(b"<")))
    if not tag or tag[0].endswith(b"/>") or tail_of(data).endswith((b">", b"}")):
        return False
    name = tag[1]
    never_closed = name.lower() in END_TAG_OPTIONAL and b"</%b>" % name not in data
    return not never_closed and name.lower() not in VOID


def _is_half_a_page(data: bytes) -> bool:
    """A page may leave out its last end tags, but then it leaves out that of its head too."""
    if not regex(PAGE).search(data, 0, WINDOW):
        return False
    page = data.lower()
    if b"</body>" in page or b"</html>" in page:
        return False
    if b"</head>" in page or (b"<head>" in page and b"<body" not in page):
        return True
    return any(
        page.count(b"<%b>" % name) + page.count(b"<%b " % name) > page.count(b"</%b>" % name)
        for name in CONTAINERS
    )
