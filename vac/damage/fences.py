"""Markdown code fences: one around the whole file, or one left open at its end."""

from __future__ import annotations

import re

from ..errors import Problem
from . import kinds
from .change import Change
from .markdown import FENCE, fenced_blocks
from .scan import EDGE, end_of, first_line, has_any, last_line, line_at, regex, tail_of
from .wording import cut_off, problem_at

MARKS = (b"```", b"~~~")
OPENER = rb"(?m)^[ \t]*(?P<mark>`{3,}|~{3,})[ \t]*(?P<language>[\w+#-]*)[^`\n]*\n"
DOCUMENT = rb"\s*(?:#{1,6} [^\n]*\n\n|---\n\w+:.*\n(?:.+\n){0,20}?---\n)"
NO_LANGUAGE = ("", "text", "txt", "plain", "plaintext")
# Up to three lines of sentences before a fence, and those that are surely a reply in a chat.
INTRODUCTION = r"(?:[A-Z\x80-\xff][^\n]*(?:[:.!]|：|。|！) *\n+){1,3}\Z".encode()
GREETING = (
    r"(?is)(?!.*(?:example|sample|template|syntax|示例|模板))"
    r"(?:(?:sure|certainly|of course|okay|(?:here(?:'s|’s| is)|below is) (?:the|your))\b"
    r"|好的|当然|以下是|下面是)"
).encode()
SIGN_OFF = r"(?i)let me know|(?:i )?hope th|feel free|would you like|希望|如需|如有".encode()
ADVICE = "Send only the file's content, without the fence lines or any text around them."


def wrapped(change: Change) -> Problem | None:
    """The whole file is inside a fence, or source ends with half of one."""
    head = change.new[:EDGE]
    opener = regex(OPENER).search(head) if has_any(head, MARKS) else None
    if opener and _wraps(change, opener):
        what = "a Markdown code fence opens, and the file is wrapped in it"
        return problem_at("malformed", change, opener.start("mark"), what, ADVICE)
    if change.kind not in kinds.CODE:
        return None
    _, closer, after = tail_of(change.new).rpartition(b"\n```")
    if not closer or (after and not regex(SIGN_OFF).match(after.lstrip())):
        return None
    what = "a Markdown code fence closes, which is no part of the file"
    position = end_of(change.new) - len(after) - len("```")
    return problem_at("malformed", change, position, what, ADVICE)


def cut(change: Change) -> Problem | None:
    """Markdown ends inside a fence. An old file that ended in just that way may stay so."""
    if change.excerpt or not has_any(change.new, MARKS):
        return None
    start = _left_open(change.new)
    if start is None:
        return None
    old = change.old or b""
    if last_line(old) == last_line(change.new) and _left_open(old) is not None:
        return None
    where = f"without closing the code fence of line {line_at(change.new, start)}"
    return cut_off(change, where, if_meant="close each fence")


def _left_open(data: bytes) -> int | None:
    return next((block.start for block in fenced_blocks(data) if not block.closed), None)


def _wraps(change: Change, opener: re.Match[bytes]) -> bool:
    kind, language = change.kind, opener["language"].decode().lower()
    before = change.new[: opener.start("mark")].lstrip()
    is_overline = opener["mark"].startswith(b"~~~~") and not language
    if is_overline or (before and not regex(INTRODUCTION).match(before)):
        return False
    if kind in kinds.CODE or (language and language == kind and kind not in kinds.PROSE):
        return True
    # Any other file may show a sample, so the fence must hold all but a chat's words.
    greets = language in kinds.MARKDOWN and regex(GREETING).match(before)
    if before and not greets:
        return False
    last = last_line(change.new)
    if not last.endswith(opener["mark"]) and not regex(SIGN_OFF).match(last):
        return False
    may_be_a_sample = kind in kinds.MARKDOWN and language not in kinds.MARKDOWN
    if may_be_a_sample and not (language in NO_LANGUAGE and _holds_a_document(change, opener)):
        return False
    return change.excerpt or _closes_last(change.new, opener)


def _holds_a_document(change: Change, opener: re.Match[bytes]) -> bool:
    """Whether the fenced text opens as a document does, or as the old file did."""
    old_start = first_line(change.old or b"")
    if old_start and change.new.startswith(old_start, opener.end()):
        return True
    return bool(regex(DOCUMENT).match(change.new, opener.end()))


def _closes_last(data: bytes, opener: re.Match[bytes]) -> bool:
    """Whether the last fence closes the opener. Models nest fences of the same length."""
    inside = closed = False
    for fence in regex(FENCE).finditer(data, opener.end()):
        if closed:
            return False
        if fence["mark"] == opener["mark"] and not fence["indent"] and b"`" not in fence["info"]:
            opens = fence["info"].strip() or data.endswith((b"\n\n", b":\n"), 0, fence.start())
            closed = not inside and not opens
            inside = not inside
    return True
