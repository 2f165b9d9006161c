"""A comment that stands for code which was never written, as "... add the other 48 here" does."""

from __future__ import annotations

import re

from ..errors import Problem
from . import kinds, phrases, placeholder
from .change import Change
from .meant import Meant
from .quoting import in_new_lines, unquoted
from .scan import EDGE, end_of, has_any, line_around, regex
from .wording import problem_at

# It rules out nearly every comment before the closer look.
_CUE = (
    r"(?i:\.\.\.|…|rest of|remain|other|here|brevity|so on|similar|repeat|omitted|more"
    r"|etc|continue|省略|其余|其他|类推|rest[oe]|weitere|остальн|残り)"
)
COMMENT = (
    r"(?m)^(?P<indent>[ \t]*)(?P<code>[^\s/#][^\n/#]{0,200}[,;] +)?"
    r"(?://(?![/!])|#(?![#!\[])|--|\{?/\*(?!\*)|<!--)"
    rf"(?=[^\n]{{0,160}}?{_CUE})(?P<words>[^\n]{{1,160}})$"
).encode()
COMMENT_MARKS = (b"//", b"#", b"--", b"/*")
ASIDE = (
    rf"(?m)^(?P<indent>[*_]?)(?P<code>)(?=\[[^\n]{{0,160}}?{_CUE})(?P<words>\[[^\]\n]+\])[*_]?$"
).encode()

_WRITE = r"(?:add|insert|include|implement|define|write|list|fill in|put|paste)"
_THE_REST = r"(?:all )?(?:the )?(?:(?:\d+ )?(?:other|remaining)|rest(?: of)?|\d+ more)\b"
_LIKEWISE = r"(?:repeat|continue|do the same|same|similar(?:ly)?|likewise|and so on)"
_FOR_THE_REST = rf"{_LIKEWISE}\b(?: \w+){{0,3}} (?:for|with) (?:{_THE_REST}|all\b)"
_GOES_HERE = r"(?:goes|go|would go) here"
_WORDS = r"(?: [\w/'-]+){0,6}"
# With an ellipsis in front, these say that something is left out.
AFTER_DOTS = (
    rf"(?:and |{_WRITE} )?(?:{_THE_REST}|(?:many )?more\b"
    rf"|additional\b|similar\b){_WORDS}"
    rf"|{_FOR_THE_REST}.*|(?:and so on|etc)\b{_WORDS}"
    r"|.*(?:\d+ (?:autres|weitere|más|mais|altr[ie])|(?:autres|weiteren|otr[oa]s|ещ[её]) \d+)\b.*"
    rf"|(?:weitere|restliche|autres|otr[oa]s|outr[oa]s|остальн\w+){_WORDS}"
)
# Without one, these say so if no code follows that they could describe.
WITHOUT_DOTS = (
    rf"{_WRITE} (?:all )?(?:the )?(?:remaining|rest\b|other \d+|\d+ (?:more|other)){_WORDS}"
    rf"|(?!continue\D*$){_FOR_THE_REST}{_WORDS}"
    rf"|(?:the )?(?:rest of|remaining){_WORDS} (?:here|omitted|left out.*|follows?)"
    rf"|(?:the )?(?:actual |full |real )?(?:\w+ )?(?:implementation|logic|code) {_GOES_HERE}"
    rf"|{_THE_REST}{_WORDS} (?:{_GOES_HERE}|follows? the same pattern|(?:is |are )?similar)"
    r"|.*\b(?:omitted|skipped|truncated|abbreviated|not shown) for brevity"
    r"|.*(?:此处省略|以此类推|依此类推)\w*"
    r"|(?:其余|其他|剩余)[\w ]*(?:省略|类似|同理|同上)|省略(?:其余|其他|剩余)\w*"
    r"|(?:残り|その他)\w*省略"
)
# This says so if it is all that a block holds.
FOR_A_BODY = rf"(?:{_WRITE}{_WORDS}|your) (?:code|logic|implementation)(?: goes)? here"
# An invitation to extend a whole file, a learner's turn, or a sentence that describes the code.
NOT_A_GAP = (
    r"\b(?:(?:as|if|when) (?:needed|necessary|required|desired|you)|your|later|future|can|may|will"
    r"|more (?:on|about)|below|above|handled|ignored|passed|forwarded"
    r"|(?:is|are) (?!similar|omitted))"
)
EXPLANATION = r"(?i)(?<!todo): \w"
# Behind code or under another comment, it takes an order or a number.
EXPLICIT = rf"{_WRITE} {_THE_REST}|(?:and )?\d+ more"
POINTS_BACK = r"exist|unchanged|same|previous"
LEADING_DOTS = rf"[\[( ]*(?:{phrases.DOTS})"
# A TODO is an honest note, unless it counts what is missing.
COUNTED_TODO = r"^todo (?=.*\d)"


def comment(change: Change) -> Problem | None:
    """Where old lines vanished too, the rule on placeholders says more, and this one is silent."""
    pattern, cues = (ASIDE, (b"[",)) if change.kind in kinds.PROSE else (COMMENT, COMMENT_MARKS)
    if not has_any(change.added, cues):
        return None
    gaps = (found for found in in_new_lines(change, pattern, cues) if _is_a_gap(change, found))
    gap = next(unquoted(change, gaps), None)
    if not gap or Meant.GAPS.at(change.path) or placeholder.in_place_of_lines(change):
        return None
    what = "a comment stands for content that was never written"
    advice = "Write that part out in its place. If nothing is missing, leave the comment out."
    return problem_at("malformed", change, gap.end("indent"), what, advice)


def _is_a_gap(change: Change, found: re.Match[bytes]) -> bool:
    text = found["words"].decode(errors="replace").strip(" \t*/}>-")
    words = " ".join(regex(r"[\w/'-]+").findall(text.lower()))
    if regex(FOR_A_BODY).fullmatch(words) and _is_a_whole_body(found):
        return True
    if words in ("etc", "and so on") and _ends_a_list(found):
        return True
    if regex(NOT_A_GAP).search(words) or regex(EXPLANATION).search(text):
        return False
    is_attached = found["code"] or _goes_on_from_a_comment(found)
    if is_attached and not regex(EXPLICIT).match(words):
        return False
    has_dots = bool(regex(phrases.DOTS).search(text))
    stands_alone = change.kind in kinds.PROSE or not _heads_code(found)
    is_a_placeholder = phrases.grade(text) == phrases.SURE
    # If there was a file and none of it is lost, nothing is missing, unless parts end this way.
    is_new = not change.old or (change.append and found.end() >= end_of(change.new))
    if is_a_placeholder and regex(POINTS_BACK).search(words):
        return is_new and (has_dots or stands_alone)
    trails_off = regex(LEADING_DOTS).match(text) or (has_dots and stands_alone)
    if trails_off and (regex(AFTER_DOTS).fullmatch(words) or (is_a_placeholder and is_new)):
        return True
    return stands_alone and bool(regex(WITHOUT_DOTS).fullmatch(regex(COUNTED_TODO).sub("", words)))


def _is_a_whole_body(found: re.Match[bytes]) -> bool:
    return found.string.endswith((b"{\n", b":\n"), 0, found.start()) and not _heads_code(found)


def _ends_a_list(found: re.Match[bytes]) -> bool:
    follows_an_item = found.string.endswith(b",\n", 0, found.start()) and not found["code"]
    return follows_an_item and bool(regex(rb"\s*\]").match(found.string, found.end()))


def _goes_on_from_a_comment(found: re.Match[bytes]) -> bool:
    """Whether the line above is a comment whose sentence is not finished, or that holds code."""
    if not found.start():
        return False
    start, end = line_around(found.string, found.start() - 1)
    above = found.string[start:end].strip()
    return above[:2] == found[0].strip()[:2] and not regex(rb"\w[.!?]$").search(above)


def _heads_code(found: re.Match[bytes]) -> bool:
    """Whether the next line is at least as deep, and does more than close a block."""
    below = found.string[found.end() + 1 : found.end() + EDGE].partition(b"\n")[0]
    if not below.strip() or not below.startswith(found["indent"]):
        return False
    return not regex(rb"\s*(?:[\])}]|</|pass$|\.\.\.$|end$|return\b.{0,6}$)").match(below)
