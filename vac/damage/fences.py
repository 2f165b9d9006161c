"""Markdown code fences: one around the whole file, or one left open at its end."""

from __future__ import annotations

import re

from vac.change import Change
from vac.damage import kinds
from vac.damage.scan import EDGE, LINE_ENDS, last_line, line_at, regex, start_of
from vac.damage.wording import cut_off, quoted

MARKS = (b"```", b"~~~")
CODE_INDENT = 4
FENCE = rb"(?m)^(?:\xef\xbb\xbf)?([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}|~{3,})([^\n]*)"
OPENER = rb"(?m)(?:^|\A\xef\xbb\xbf)[ \t]*(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`\n]*\n"
DOCUMENT = rb"\s*(?:#{1,6} [^\n]*\n\r?\n|---\r?\n\w+:.*\n(?:.+\n){0,20}?---\r?\n)"
NO_LANGUAGE = ("", "text", "txt", "plain", "plaintext")
EXTENSIONS = {
    "bash": "sh",
    "javascript": "js",
    "python": "py",
    "ruby": "rb",
    "rust": "rs",
    "typescript": "ts",
    "yaml": "yml",
}


def wrapped(change: Change, kind: str) -> str | None:
    data = change.new
    head = data[start_of(data) : EDGE].lstrip()
    first, last = head.startswith(MARKS), last_line(data)
    if not (first or last.startswith(MARKS)):
        return None
    opener = regex(OPENER).search(data, 0, EDGE)
    if not opener:
        return None
    mark, language = opener[1], opener[2].decode().lower()
    own = bool(language) and kind in (language, EXTENSIONS.get(language))
    if own and kind not in kinds.PROSE:
        whole = True  # A fence of the file's own language, even with chat before or after it.
    elif not (first and last.endswith(mark)) or (mark.startswith(b"~~~~") and not language):
        whole = False
    elif kind in kinds.MARKDOWN and language not in kinds.MARKDOWN:
        document = language in NO_LANGUAGE and regex(DOCUMENT).match(data, opener.end())
        whole = bool(document) and _closes_last(change, opener)
    else:
        whole = (own and kind not in kinds.MARKDOWN) or _closes_last(change, opener)
    if not whole:
        return None
    return (
        f"The file is wrapped in a Markdown code fence, which opens at line "
        f"{line_at(data, opener.start(1))} ({quoted(opener[0].strip())}). Send only what is "
        "inside it, without the fence lines or any text around them."
    )


def _closes_last(change: Change, opener: re.Match[bytes]) -> bool:
    """Is the opener closed by the last fence? Models nest fences of the same length."""
    data, inside, closed = change.new, False, False
    for fence in () if change.excerpt else regex(FENCE).finditer(data, opener.end()):
        if closed:
            return False
        if fence[2] == opener[1] and not fence[1] and b"`" not in fence[3]:
            opens = fence[3].strip() or data.endswith(
                (b"\n\n", b"\n\r\n", b":\n"), 0, fence.start()
            )
            closed = not inside and not opens
            inside = not inside
    return True


def cut(change: Change, kind: str) -> str | None:
    data = change.new
    if data.endswith(LINE_ENDS) or change.excerpt or not (b"`" in data or b"~" in data):
        return None
    opener, nested = None, False
    for fence in regex(FENCE).finditer(data):
        indent, mark, info = fence.groups()
        if opener is None:
            underline = mark.startswith(b"~~~~") and not data.endswith(b"\n\n", 0, fence.start())
            if b"`" not in info and (info.strip() or not underline):
                opener = fence
        elif mark.startswith(opener[2]) and len(indent) < len(opener[1]) + CODE_INDENT:
            if info.strip():
                nested = True
            else:
                opener = None
    if opener is None or (nested and not opener[3].strip()) or _ended_otherwise(data, opener):
        return None
    return cut_off(
        change, f"without closing the code fence of line {line_at(data, opener.start())}"
    )


def _ended_otherwise(data: bytes, opener: re.Match[bytes]) -> bool:
    """By a mark on the last line of code, or with the quotation or indented block around it."""
    if data.endswith(opener[2], opener.end()):
        return True
    if b">" in opener[1]:
        return bool(regex(rb"\n *[^ >]").search(data, opener.end()))
    indented = len(opener[1].expandtabs(CODE_INDENT)) >= CODE_INDENT
    return indented and bool(regex(rb"\n\S").search(data, opener.end()))
