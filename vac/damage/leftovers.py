"""A last line that the tooling left: a reader's notice, or the end of the tool call itself."""

from __future__ import annotations

from vac.change import Change
from vac.damage import kinds
from vac.damage.scan import last_line, regex
from vac.damage.wording import quoted

CUE = (
    "truncat|clipped|cut |omitted|elided|more|line|offset|start_|reached|exceeded|continu|hidden"
    "|remaining|shown|截|行|字符"
).encode()
_COUNT = r"[+~]?\d[\d,.]*k? ?"
_UNITS = r"(?:lines?|rows?|char(?:acter)?s?|bytes?|tokens?|words?|[km]i?b)"
_SUBJECT = r"(?:output|contents?|response|file|text|results?|message|document|log|data|lines?)"
_FILLER = (
    r"(?:the|this|some|note|warning|notice|system|important|error|tool|command|rest|of|remaining"
    r"|remainder|further|additional|more|long|too|large|was|were|is|are|has|have|been)"
)
_LIMIT = rf"(?:\b{_UNITS}|length|limit|brevity|long|large|size|offset|continue|context|space|max)"
_WHY = rf"(?:\W*$|><|\W*(?:here|\d+)\W*$|.*{_LIMIT}|.*\b(?:see|use|read|full|more)\b)"
_CUT = r"(?:truncated|clipped|cut off|cut short)"

# What only a tool says, however the line is dressed.
TOOL_TALK = (
    rf"(?:(?:warning|note|error)\W+)?(?:output|content|response|file(?: content)?) {_CUT}{_WHY}"
    r"|showing (?:lines? \d+ ?(?:-|–|to) ?\d+|(?:the )?(?:first|last) \d+ (?:of \d+ )?lines)"
    r"(?:\W*$| (?:out )?of \d|.*(?:offset|continue|truncated))"
    r"|(?:use|call|pass|re-?run)\b.*\b(?:offset|start_index|start_line)\b"
    r".*\bto (?:continue|read|see)"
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
    rf"|(?:omitted|elided) {_COUNT}{_UNITS}|lines \d+ ?(?:-|–|to) ?\d+ of \d+|more\W+\d+%"
    r"|end of file\W+total \d+ lines|continue[ds] in (?:the )?next (?:message|response|reply)"
    r"|(?:(?:max(?:imum)?|output|token|length|response) ){1,3}"
    r"(?:limit |tokens )?(?:reached|exceeded)"
    r"|(?:还有|剩余|已?省略了?) ?\d+ ?(?:行|个?字符)(?:未显示)?\W*$"
    r"|(?:当前)?显示第? ?\d+ ?[-~至到] ?\d+ ?行"
)
DRESS = r"(?:<(?:note|error|warning|system[\w-]*)>|[\W_])*?(?=[^\W_]|\+\d)"
TRAILER = r"(?:\.\.\.|…) ?[\[(<（【][^\[(<\])>]*[\])>）】][.…]*$|\[(?:\.\.\.|…|\w+ )[^\[]*\]$"
PAGER = r"-{2,} ?more ?-{2,}(?: ?\(\d+%\))?"

TAGS = r"(?:\s*(?:</[^<>\s]+>|<[|｜][^<>\s]+>|<end_of_turn>|<end_function_call>|\[/TOOL_\w+\]))+\Z"
TOOL_TAG = (
    r"(?i)(?:.*[:|｜])?(?:contents?|param(?:eter)?s?|invoke|arg(?:ument)?s?|arg_value|file|"
    r"(?:function|tool)(?:[_-]?(?:calls?|use|code|input|results?|response))?|use_mcp_tool|"
    r"(?:write|create|edit|new)(?:[_-]to)?[_-]?file|file[_-]?(?:contents?|text|write)|"
    r"new_str(?:ing)?|code_edit|\w*artifact|boltaction|dyad-write)"
)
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
    if regex(TOOL_TALK).match(words) and not (dress.startswith("#") and kind in kinds.PROSE):
        return True
    bracketed = regex(r"[\[(<（【…]|\.\.\.|---|===").search(dress)
    comment = dress.startswith(("#", "//", "/*", "<!--"))
    if bracketed and not regex(r"\][(:]").search(words) and regex(SET_OFF).match(words):
        return True
    return bool(
        regex(PAGER).fullmatch(line)
        or (bracketed and not comment and regex(BRACKETED).match(words))
    )


def tool_tag(change: Change, kind: str) -> str | None:
    data = change.new
    last = last_line(data)
    if not last.endswith((b">", b"]")):
        return None
    line = last.decode(errors="replace")
    tags = regex(TAGS).search(line)
    # After a blank, the tag is a word in a sentence about it.
    if not tags or (tags[0][0] == " " and line[tags.start() - 1].isalnum()):
        return None
    for tag in regex(r"[<\[][^>\]]+.").findall(tags[0]):
        if _unmatched(data, tag):
            return (
                f"The text ends with {quoted(tag.encode())}, which belongs to the tool call and "
                "closes nothing in the file. Send the same content without the tool-call tags."
            )
    return None


def _unmatched(data: bytes, tag: str) -> bool:
    if tag.startswith("</"):
        if not regex(TOOL_TAG).fullmatch(tag[2:-1]):
            return False
        name = tag[2:-1].encode()
        opened = sum(data.count(b"<%b%c" % (name, after)) for after in b"> =\t\r\n")
        return opened < data.count(tag.encode())
    # A model's special token is at home in a chat template or a transcript, which open their turns.
    return not regex(OPENS_A_TURN).search(data)
