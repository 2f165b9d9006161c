"""XML, SVG or HTML that stops inside a tag, or inside an element that must be closed."""

from __future__ import annotations

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import EDGE, LINE_ENDS, line_at, regex, start_of, tail_of
from vac.damage.wording import cut_off, quoted

# A quote counts only after an equals sign, as in a browser.
_ATTRIBUTES = rb"""[^>=]*(?:=(?:\s*"[^"]*"|\s*'[^']*'|(?!\s*["']))[^>=]*){0,1000}>"""
_SPECIAL = rb"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?[^>]*>|<!(?!--|\[CDATA\[)[^>]*>"
_RAW = rb"(?:script|style|textarea)(?![\w-])"
WHOLE_XML = rb"(?s)(?:[^<]+|%b|<[/\w\x80-\xff]%b|<+(?=[^/!?\w\x80-\xff])){1,100}" % (
    _SPECIAL,
    _ATTRIBUTES,
)
WHOLE_HTML = (
    rb"(?si)(?:[^<]+|<(?!%b)[/a-z]%b|%b|<%b(?:[^<>]*/>|.*?</%b)|<+(?=[^/!?a-z])){1,100}"
    % (
        _RAW,
        _ATTRIBUTES,
        _SPECIAL,
        _RAW,
        _RAW,
    )
)
PROLOG = rb"(?s)(?:[^<]+|%b){1,100}" % _SPECIAL
START_TAG = rb"<([\w:.\x80-\xff-]+)(?![\w:.\x80-\xff-])%b" % _ATTRIBUTES
VOID = frozenset(b"area base br col embed hr img input link meta source track wbr".split())
END_TAG_OPTIONAL = frozenset(
    b"body caption colgroup dd dt head html li optgroup option p rp rt tbody td tfoot th thead "
    b"tr".split()
)


def cut(change: Change, kind: str) -> str | None:
    data = change.new
    if data.endswith(LINE_ENDS):
        return None
    html, tail = kind in kinds.HTML, tail_of(data)
    root = None if html else regex(START_TAG).match(data, _skip(PROLOG, data, start_of(data)))
    if tail.lower().endswith(b"</html>") or (root and tail.endswith(b"</%b>" % root[1])):
        return None
    start = max(0, data.rfind(b"<")) if change.excerpt else 0
    stop = _skip(WHOLE_HTML if html else WHOLE_XML, data, start)
    if stop < len(data):
        opened = quoted(data[stop : stop + EDGE].split()[0])
        since = f", opened at line {line_at(data, stop)}"
        return cut_off(change, f"before the end of {opened}{'' if change.excerpt else since}")
    if html:
        name = _element_left_open(data, tail)
    elif root and not root[0].endswith(b"/>") and b"</" + root[1] not in data:
        name = root[1]
    else:
        name = None
    if not name:
        return None
    return cut_off(change, f"before the end of the element {quoted(name)}", may_be_meant=True)


def _skip(pattern: bytes, data: bytes, position: int) -> int:
    while found := regex(pattern).match(data, position):
        position = found.end()
    return position


def _element_left_open(data: bytes, tail: bytes) -> bytes | None:
    """HTML fragments and templates leave elements open, but not in the middle of their text."""
    tag = regex(START_TAG).match(data, max(0, data.rfind(b"<")))
    if not tag or tail.endswith((b">", b"}")) or tag[0].endswith(b"/>") or not tag[1][:1].isalpha():
        return None
    name: bytes = tag[1]
    optional = name.lower() in END_TAG_OPTIONAL and b"</%b>" % name not in data
    return None if optional or name.lower() in VOID else name
