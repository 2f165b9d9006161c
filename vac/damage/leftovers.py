"""A last line that the tooling left: a reader's notice, or the end of the tool call itself."""

from __future__ import annotations

from vac.damage import kinds
from vac.damage.change import Change
from vac.damage.scan import last_line, regex, tail_of
from vac.damage.wording import quoted

CUE = (
    "truncat|clipped|cut |omitted|elided|more|line|offset|start_|reached|exceeded|continu|hidden"
    "|remaining|show|capped|截|行|字符"
).encode()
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
    r"|(?:还有|剩余|已?省略了?) ?\d+ ?(?:行|个?字符)(?:未显示)?\W*$"
    r"|(?:当前)?显示第? ?\d+ ?[-~至到] ?\d+ ?行"
)
# Prose has its asides in round brackets. In other ones, the subject may be any.
ANY_SUBJECT = rf"(?:\w+ ){{0,3}}{_CUT}(?:{_WHY}| (?:for|by) )"
DRESS = r"(?:<(?:note|error|warning|system[\w-]*)>|[\W_])*?(?=[^\W_]|\+\d)"
TRAILER = r"(?:\.\.\.|…) ?[\[(<（【][^\[(<\])>]*[\])>）】][.…]*$|\[(?:\.\.\.|…|\w+ )[^\[]*\]$"
LINK = r"\][(:]"
PAGER = r"-{2,} ?more ?-{2,}(?: ?\(\d+%\))?"

_TOOL_WORD = (
    r"(?:contents?|param(?:eter)?s?|invoke|arg(?:ument)?s?|file|function|tool|write|edit|patch|diff"
    r"|replace|new_str(?:ing)?|(?:tool|function)-?call|\w*artifact|boltaction|dyad-write)"
)
TOOL_TAG = (
    rf"(?i)</(?:[^<>\s]*[_:|｜])?{_TOOL_WORD}(?:_\w+)?>"
    r"|<[|｜][^<>\s]+>|<end_of_turn>|<end_function_call>|\[/TOOL_\w+\]"
)
# What may follow in the call: more closing tags, and short arguments such as the path.
REST_OF_A_CALL = r"(?:\s*(?:<\w[^<>]*>[^<>\n]*)?(?:<[/|｜][^<>\s]+>|\]\]>))*\Z"
END_OF_A_CALL = 128  # bytes
MAX_TAGS = 4  # Each costs a pass over the file.
OPENS_A_TURN = rb"<(?:\||\xef\xbd\x9c)[^<>\s]{0,30}(?:start|begin|user|system)|<start_|\[TOOL_"


def notice(change: Change, kind: str) -> str | None:
    last = last_line(change.new)
    if not regex(CUE).search(last.lower()):
        return None
    line = last.decode(errors="replace").lower()
    trailer = regex(TRAILER).search(line)
    if not (_is_notice(line, kind) or (trailer and _is_notice(trailer[0], kind))):
        return None
    return (
        f"The last line ({quoted(last)}) is a tool's notice, so the text is only part of the file. "
        "Read the rest if you need to, and send the whole file without that line, append=false."
    )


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


def tool_tag(change: Change, kind: str) -> str | None:
    tail = tail_of(change.new)[-END_OF_A_CALL:]
    if not (tail.endswith(b">") or (tail.endswith(b"]") and b"[/" in tail)):
        return None
    text = tail.decode(errors="replace")
    for tag in [*regex(TOOL_TAG).finditer(text)][-MAX_TAGS:]:
        in_a_sentence = regex(r"\w $").search(text[: tag.start()][-2:])
        is_last = not in_a_sentence and regex(REST_OF_A_CALL).match(text, tag.end())
        if is_last and _unmatched(change.new, tag[0].encode()):
            return (
                f"The text ends with {quoted(tag[0].encode())}, which belongs to the tool call and "
                "closes nothing in the file. Send the same content without the tool-call tags."
            )
    return None


def _unmatched(data: bytes, tag: bytes) -> bool:
    if tag.startswith(b"</"):
        opened = sum(data.count(b"<%b%c" % (tag[2:-1], after)) for after in b"> =\t\r\n")
        return opened < data.count(tag)
    # A model's special token is at home in a chat template or a transcript, which open their turns.
    return not regex(OPENS_A_TURN).search(data)
