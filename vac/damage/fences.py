"""Markdown code fences: one around the whole file, or one left open at its end."""

from __future__ import annotations

import re

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import EDGE, LINE_ENDS, last_line, line_at, regex, start_of, tail_of
from vac.damage.wording import cut_off, quoted

BACKTICK, TILDE = b"`~"  # Numbers are found faster than strings.
CODE_INDENT = 4
FENCE = rb"(?m)^(?:\xef\xbb\xbf)?([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}|~{3,})([^\n]*)"
OPENER = rb"(?m)(?:^|\A\xef\xbb\xbf)[ \t]*(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`\n]*\n"
DOCUMENT = rb"\s*(?:#{1,6} [^\n]*\n\r?\n|---\r?\n\w+:.*\n(?:.+\n){0,20}?---\r?\n)"
NO_LANGUAGE = ("", "text", "txt", "plain", "plaintext")
# Up to three lines of sentences before a fence, and those that are surely a reply in a chat.
INTRODUCTION = r"(?:[A-Z\x80-\xff][^\n]*(?:[:.!]|：|。|！)[ \r]*\n[\r\n]*){1,3}\Z".encode()
GREETING = (
    r"(?is)(?!.*(?:example|sample|template|syntax|示例|模板))"
    r"(?:(?:sure|certainly|of course|okay|(?:here(?:'s|’s| is)|below is) (?:the|your))\b"
    r"|好的|当然|以下是|下面是)"
).encode()
SIGN_OFF = r"(?i)let me know|(?:i )?hope th|feel free|would you like|希望|如需|如有".encode()


def wrapped(change: Change, kind: str) -> str | None:
    data = change.new
    head = data[:EDGE]
    opener = regex(OPENER).search(head) if BACKTICK in head or TILDE in head else None
    if opener and _wraps(change, kind, opener):
        return (
            f"The file is wrapped in a Markdown code fence, which opens at line "
            f"{line_at(data, opener.start(1))} ({quoted(opener[0].strip())}). Send only what is "
            "inside it, without the fence lines or any text around them."
        )
    if kind in kinds.CODE and tail_of(data).endswith(b"\n```"):
        return (
            "The last line closes a Markdown code fence, which is no part of the file. Send only "
            "the file's content, without fence lines or any text around them."
        )
    return None


def _wraps(change: Change, kind: str, opener: re.Match[bytes]) -> bool:
    data, mark, language = change.new, opener[1], opener[2].decode().lower()
    before = data[start_of(data) : opener.start(1)].lstrip()
    if (before and not regex(INTRODUCTION).match(before)) or (
        mark.startswith(b"~~~~") and not language  # a title's overline
    ):
        return False
    if kind in kinds.CODE or (language and language == kind and kind not in kinds.PROSE):
        return True
    # Any other file may show a sample, so the fence must hold all but a chat's words.
    last = last_line(data)
    greets = language in kinds.MARKDOWN and regex(GREETING).match(before)
    if (before and not greets) or not (last.endswith(mark) or regex(SIGN_OFF).match(last)):
        return False
    if kind in kinds.MARKDOWN and language not in kinds.MARKDOWN:
        # A sample has a language, or at least does not open as a document, or the old file, does.
        old_start = (change.old or b"")[:EDGE].lstrip().partition(b"\n")[0].strip()
        is_old = bool(old_start) and data.startswith(old_start, opener.end())
        is_document = is_old or bool(regex(DOCUMENT).match(data, opener.end()))
        return language in NO_LANGUAGE and is_document and _closes_last(change, opener)
    return _closes_last(change, opener)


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
    if data.endswith(LINE_ENDS) or change.excerpt or not (BACKTICK in data or TILDE in data):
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
