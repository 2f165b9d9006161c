"""A tool's notice that it showed only part of a text, which the model then wrote into a file."""

from __future__ import annotations

import re
from itertools import chain

from ..errors import Problem
from . import kinds
from .change import Change
from .quoting import in_new_lines, unquoted
from .scan import end_of, has_any, has_any_lowered, last_line, line_around, regex, windows
from .wording import problem_at

# A last line is looked at more closely if it has one of these.
LAST_LINE_CUE = (
    "trunc|tronq|tronc|gekürzt|abgeschn|clipped|cut |omitted|elided|more|line|offset|start_|reached"
    "|rows x|limited|exceeded|continu|hidden|remaining|show|capped"
    "|截|行|字符|切り|생략|잘림|обрез|усеч"
).encode()
# Any other line needs one of these, and a mark that sets it off.
_CUES = (
    "trunc|tron|gekürzt|abgeschn|clipped|omitted|elided|not shown|showing | more |ctrl+o"
    "|cut off|cut short|limited|截|省略|切り|잘림|обрез|усеч"
)
CUES = tuple(_CUES.encode().split(b"|"))
SETTING_OFF = tuple("[ ( < ... … --- === （ 【".encode().split())
CUED_LINE = rb"(?mi)^(?=[^\n]{0,200}?(?:%b))[^\n]{1,300}$" % b"|".join(map(re.escape, CUES))
# A line that may start with such a mark, perhaps behind a wide space. Few lines do.
MARKED_LINE = rb"\n[-#/*<! \t\r]{0,300}(?:[\[(.=\xc2\xe2\xe3\xef]|(?<=<)|(?<=---)|Warning: )[^\n]*"

# Taken whole: in a repeat, a number that may be split has exponentially many readings.
_COUNT = r"[+~]?\d[\d,.]*(?![\d,.])k? ?"
_UNITS = r"(?:lines?|rows?|char(?:acter)?s?|bytes?|tokens?|words?|[km]i?b)"
_SUBJECT = r"(?:output|contents?|response|file|text|results?|message|document|log|data|lines?)"
_FILLER = (
    r"(?:the|this|some|note|warning|notice|system|important|error|tool|command|rest|of|remaining"
    r"|remainder|further|additional|more|long|too|large|was|were|is|are|has|have|been)"
)
_LIMIT = rf"(?:\b{_UNITS}|length|limit|brevity|long|large|size|offset|continue|context|space|max)"
_WHY = rf"(?:\W*$|><|\W*(?:here|\d+)\W*$|.*{_LIMIT}|.*\b(?:see|use|read|full|more|tool)\b)"
_CUT = r"(?:truncated|clipped|capped|cut off|cut short)"
_CUT_ELSEWHERE = (
    r"(?:truncad[oa]|tronquée?|troncat[oa]|gekürzt|abgeschnitten|обрезан[оаы]?|усеч[её]н[оаы]?"
    r"|切り捨て\w*|切り詰め\w*|잘림)"
)
_OFFSET = r"(?:offset|start_index|start_line)"

# What only a tool says, however the line is dressed.
TOOL_TALK = (
    rf"(?:(?:warning|note|error)\W+)?(?:output|content|response|file(?: content)?) {_CUT}{_WHY}"
    r"|showing (?:lines? \d+ ?(?:-|–|to) ?\d+|(?:the )?(?:first|last) \d+ (?:of \d+ )?lines)"
    r"(?:\W*$| (?:out )?of \d|.*(?:offset|continue|truncated))"
    rf"|warning\W+truncated {_SUBJECT}|use {_OFFSET}\W\d+ to continue"
    r"|file has more lines|(?:输出|内容|文件|响应)(?:过长|太长)?\W?[已被]{1,2}截断\W*$"
)
# What a tool says when it is set off by brackets, dots, dashes or a comment mark.
SET_OFF = (
    rf"(?:(?:{_FILLER}|{_SUBJECT}|{_UNITS})\W+|{_COUNT}){{0,8}}{_CUT}{_WHY}"
    r"|[^，。]{0,8}(?:过长|太长|限制)?\W?(?:已被?|被)截[断斷](?:\W*$|.*(?:行|字|显示|继续))|截[断斷]\W*$"
    rf"|(?:\w+ ){{0,2}}\w{{0,4}}{_CUT_ELSEWHERE}\W*$"
)
# The same, but in a comment these words are the model's own.
BRACKETED = (
    rf"(?:and )?{_COUNT}(?:more |additional |further |remaining )?{_UNITS}"
    r"(?: (?:omitted|elided|hidden|not shown|remaining|left|below|in file|follow))"
    rf"(?:\W*$|.*{_LIMIT})"
    rf"|(?:and )?(?:{_COUNT}(?:more|additional|further) |\+\d+ ){_UNITS}(?:\W*$|\W+(?:use|ctrl))"
    rf"|.*\b(?:use|call|pass|re-?run)\b.*\b{_OFFSET}\b.*\bto (?:continue|read|see|get)"
    rf"|showing (?:the )?(?:first|last) {_COUNT}{_UNITS} of (?:the )?(?:{_SUBJECT}|\d)"
    r"|lines \d+ ?(?:-|–|to) ?\d+ (?:omitted|elided|hidden|not shown)"
    rf"|(?:omitted|elided) {_COUNT}{_UNITS}|lines \d+ ?(?:-|–|to) ?\d+ of \d+|more\W+\d+%"
    r"|end of file\W+total \d+ lines|continue[ds] in (?:the )?next (?:message|response|reply)"
    r"|(?:(?:max(?:imum)?|output|token|length|response) ){1,3}"
    r"(?:limit |tokens )?(?:reached|exceeded)"
    rf"|{_SUBJECT} limited to {_COUNT}{_UNITS}|\d+ rows x \d+ columns\W*$"
    r"|(?:还有|剩余|已?省略了?) ?\d+ ?(?:行|个?字符?)(?:未显示)?\W*$|以下省略\W*$"
    r"|(?:当前)?显示第? ?\d+ ?[-~至到] ?\d+ ?行"
)
# Prose has its asides in round brackets. In other ones, the subject may be any.
ANY_SUBJECT = rf"(?:\w+ ){{0,3}}{_CUT}(?:{_WHY}| (?:for|by) )"
DRESS = r"(?:<(?:note|error|warning|system[\w-]*)>|[\W_])*?(?=[^\W_]|\+\d)"
TRAILER = r"(?:\.\.\.|…) ?[\[(<（【][^\[(<\])>]*[\])>）】][.…]*$|\[(?:\.\.\.|…|\w+ )[^\[]*\]$"
LINK = r"\][(:]"
PAGER = r"-{2,} ?more ?-{2,}(?: ?\(\d+%\))?"


# A notice that a tool put into the middle of a line, or at its end.
_DOTS = r"(?:\.\.\.|…)"
_AMOUNT = rf"{_COUNT}(?:more )?{_UNITS} "
INLINE = (
    rf"(?im){_DOTS} ?[\[(<](?:{_SUBJECT} |{_AMOUNT})?(?:truncated|clipped)[^\])>\n]{{0,60}}[\])>]"
    rf"|(?:{_DOTS}|[\[<]{_DOTS}?) ?{_AMOUNT}(?:truncated|omitted|elided) ?(?:{_DOTS}|[\]>])"
    rf"|[\[<]{_DOTS}? ?truncated {_COUNT}{_UNITS}"
    rf"|\[(?:{_DOTS} ?|{_SUBJECT} )truncated[^\]\n]{{0,60}}\]"
    rf"|(?<=\w )\[truncated\]$|{_DOTS} ?[\[(]{_COUNT}more {_UNITS}[\])]"
    rf"|{_DOTS}{{1,2}} ?(?:\[|\(|（|【)(?:内容|输出)?(?:过长(?:，)?)?已(?:被)?截断"
).encode()
INLINE_MARKS = tuple("[ < ... …".encode().split())
INLINE_CUES = tuple("... … truncated omitted elided".encode().split())
# Words that introduce a notice which is only mentioned.
MENTION = (
    rb"(?i)(?:\b(?:with|by|as|like|marker|marked|notice|suffix|says?|shows?|prints?|see|adds?"
    rb"|appends?|the|an?|in|or)|e\.g\.)[:,]? \Z"
)
DATA = kinds.JSON | kinds.TABLE
WHAT = "there is a tool's notice of truncation, so part of the text is missing"
ADVICE = (
    "Read what is missing, and send the whole file without the notice. If the file only speaks of "
    "such a notice, put that between backticks."
)


def at_the_end(change: Change) -> Problem | None:
    """The last line is a notice, or ends with one."""
    last = last_line(change.new)
    if not regex(LAST_LINE_CUE).search(last.lower()):
        return None
    line = last.decode(errors="replace").lower()
    trailer = regex(TRAILER).search(line)
    if _is_notice(line, change.kind) or (trailer and _is_notice(trailer[0], change.kind)):
        return problem_at("malformed", change, end_of(change.new) - len(last), WHAT, ADVICE)
    return None


def anywhere(change: Change) -> Problem | None:
    """A line that the old file did not have holds a notice. A log is where notices belong."""
    if change.kind == "log" or not has_any(change.added, SETTING_OFF):
        return None
    found = _on_a_line_of_its_own(change) or _inside_a_line(change)
    return problem_at("malformed", change, found.start(), WHAT, ADVICE) if found else None


def _on_a_line_of_its_own(change: Change) -> re.Match[bytes] | None:
    marked = (regex(MARKED_LINE).findall(b"\n" + window) for _, window in windows(change.added))
    if not any(has_any_lowered(b"".join(lines), CUES) for lines in marked):
        return None
    cued = in_new_lines(change, CUED_LINE, CUES)
    lines = (line for line in cued if _is_set_off_notice(line, change.kind))
    return next(unquoted(change, lines), None)


def _is_set_off_notice(found: re.Match[bytes], kind: str) -> bool:
    """Above the last line, bare words and a comment without dots are the file's own."""
    line = found[0].decode(errors="replace").strip().lower()
    if kind in kinds.CODE and regex(r"[\[(<]\w+[\])>],?").fullmatch(line):
        # It may be a list of one variable, an element, or the name of a section.
        is_a_member = found.string.endswith((b"(\n", b"[\n", b",\n"), 0, found.start())
        if is_a_member or kind in kinds.XML | {"cfg", "conf", "ini", "toml"}:
            return False
    is_set_off = regex(r"[#/*<!\s-]*(?:[\[(（【…]|\.\.\.)|<\w|---|===|warning: ").match(line)
    return bool(is_set_off) and _is_notice(line, kind)


def _inside_a_line(change: Change) -> re.Match[bytes] | None:
    if not has_any(change.added, INLINE_MARKS):
        return None
    found = [each for each in in_new_lines(change, INLINE, INLINE_CUES) if not _is_mentioned(each)]
    if change.kind in DATA:  # All its text is in quotes. A notice counts if it ends a word.
        return next((match for match in found if _before(match).rstrip()[-1:].isalnum()), None)
    # A comment may speak of a notice, but not in the middle of a word.
    in_a_word = (match for match in found if _before(match)[-1:].isalnum())
    return next(chain(unquoted(change, found), unquoted(change, in_a_word, in_comments=True)), None)


def _is_mentioned(match: re.Match[bytes]) -> bool:
    before, after = _before(match), match.string[match.end() : match.end() + 2]
    in_a_sentence = before.endswith(b" ") and match[0].startswith(b"[") and after[:1] == b" "
    is_a_cell = before.endswith(b"| ") and after == b" |"
    return in_a_sentence or is_a_cell or bool(regex(MENTION).search(before))


def _before(match: re.Match[bytes]) -> bytes:
    return match.string[line_around(match.string, match.start())[0] : match.start()]


def _is_notice(line: str, kind: str) -> bool:
    found = regex(DRESS).match(line)
    if not found or regex(r"[\"'`]|^[-*+>] [^.…\[(]*$").search(found[0]):
        return False
    dress, words = found[0].strip(), line[found.end() :]
    is_heading = dress.startswith("#") and kind in kinds.PROSE
    if regex(PAGER).fullmatch(line) or (regex(TOOL_TALK).match(words) and not is_heading):
        return True
    if not regex(r"[\[(<（【…]|\.\.\.|---|===").search(dress) or regex(LINK).search(words):
        return False
    wordings = [SET_OFF]
    if not dress.startswith(("#", "//", "/*", "<!--")):
        wordings += [BRACKETED, ANY_SUBJECT] if "[" in dress or "<" in dress else [BRACKETED]
    return any(regex(wording).match(words) for wording in wordings)
