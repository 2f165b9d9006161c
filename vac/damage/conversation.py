"""What belongs to the exchange with a model and not to the file: its tags, thoughts and chat."""

from __future__ import annotations

import re

from ..errors import Problem
from . import kinds
from .change import Change
from .meant import Meant
from .quoting import in_new_lines, unquoted
from .scan import EDGE, WINDOW, end_of, has_any, regex
from .wording import problem_at

_TOOL_WORD = (
    r"(?:contents?|param(?:eter)?s?|invoke|arg(?:ument)?s?|file|function|tool|write|edit|patch|diff"
    r"|replace|new_str(?:ing)?|(?:tool|function)-?call|\w*artifact|boltaction|dyad-write)"
)
TOOL_TAG = (
    rf"(?i)</(?:[^<>\s]*(?:[_:|]|｜))?{_TOOL_WORD}(?:_\w+)?>"
    r"|<(?:\||｜)[^<>\s]+>|<end_of_turn>|<end_function_call>|\[/TOOL_\w+\]|</s>"
).encode()
# What may follow in the call: more closing tags, and short arguments such as the path.
REST_OF_A_CALL = r"(?:\s*(?:<\w[^<>]*>[^<>\n]*)?(?:<(?:[/|]|｜)[^<>\s]+>|\]\]>))*\Z".encode()
END_OF_A_CALL = 128  # bytes
MAX_TAGS = 4  # Each costs a pass over the file.

# Only a transcript or a chat template has the turn of a user.
USERS_TURN = (
    r"(?i)(?:<(?:\||｜)[^<>\s]{0,30}(?:start|begin)[^<>\s]{0,30}>|<start_of_turn>)\s?"
    r"(?:user|system)|<(?:\||｜)(?:user|system)|\[INST\]"
).encode()
END_OF_A_TURN = rb"<\|(?:im_end|eot_id|end)\|>|<end_of_turn>"

_THINK = r"(?:(?:\w+:)?think(?:ing)?|思考)"
_BLOCK = (
    rf"(?:{_THINK}|thoughts?|reasoning|reflection|scratchpad|analysis|inner_monologue"
    r"|tool_calls?|tool_use|function_calls?|tool_code)"
)
OPENING_BLOCK = rf"(?i)\s*(<{_BLOCK}>|\[THINK\]|◁think▷|```{_THINK}\n)(?! tag| block)".encode()
TAG_CUES = (b"<", b"[/THINK]", b"[TOOL_CALLS]", "◁/".encode())
TAG_NAMES = (b"think", b"thought", b"reasoning", b"_call", b"<parameter=", "思考".encode())
_REASONING = rf"(?:{_THINK}|THINK(?:ING)?|thoughts?|reasoning)"
REASONING_TAG = (
    rf"(?m)^[ \t]*<(?:{_REASONING}|tool_call|function_calls)>(?! [a-z])|</(?P<closed>{_REASONING})>"
    r"|\[/THINK\]|◁/think▷|^\[TOOL_CALLS\]|^<parameter=\w+>"
).encode()
# A sentence that mentions a token has a space beside it.
SPECIAL_TOKEN = (
    r"(?<![ \t(])(?:<(?:\||｜)(?!endoftext)[A-Za-z](?:\w|▁){2,40}(?:\||｜)>"
    r"|<(?:start|end)_of_turn>|<\|channel>|assistantfinal)(?![ .,:;)])"
).encode()
_LABEL = r"(?:\*\*)?(?:{})(?: \d+)?(?:\*\*)?(?::|：)(?:\*\*)? *"
_THOUGHT, _ACTION = _LABEL.format("Thought|思考"), _LABEL.format("Action|行动|动作")
_INPUT = _LABEL.format("Action Input|行动输入|动作输入")
_ANSWER = _LABEL.format("Final Answer|最终答案")
# "Action: call the bank" is in many an honest note. A model's action is the name of a tool.
_TOOL_CALL = r"(?:\w+[\[(]|[a-z]+_\w+ *$|\w+ *\n+(?:Observation|观察)|\s*(?:```|\{))"
EXCHANGE_CUES = tuple(cue.encode() for cue in ("Thought", "Action Input", "思考", "输入："))
EXCHANGE = (
    rf"(?m)^(?:(?:{_THOUGHT}.*\n+)?{_ACTION}.*\n+{_INPUT}"
    rf"|{_THOUGHT}.*\n+(?:.+\n+){{0,3}}?(?:{_ACTION}{_TOOL_CALL}|{_ANSWER}))"
).encode()
ANNOUNCES_A_SAMPLE = (
    rb"(?i)\b(?:(?:format|example|like this|as follows|tags?)\b[^\n]*|(?:so|thus|like):)\s*\Z"
)

_HANDING_OVER = r"(?:here(?:'s|’s| is| are)|below is) (?:the|your|an?) "
_VERSION = r"(?:updated|complete|full|revised|corrected|fixed|modified|new|final|requested)\b"
REPLY = (
    rf"(?i)\s*((?:sure|certainly|of course|okay|absolutely)[!,.] (?:{_HANDING_OVER}|i(?:'ve|'ll) )"
    rf"|{_HANDING_OVER}{_VERSION}|(?:好的|当然)(?:，|！|。)[^\n]{{0,30}}(?:以下|下面|这)是)"
    r"[^\n]{0,200}(?:[:.!]|：|。) *\n"
).encode()
START_OF_A_DOCUMENT = rb"\s*(?:# |---\n|<!(?i:doctype)|<html)"


def tool_tag(change: Change) -> Problem | None:
    """The text ends with a closing tag of the tool call, or with a model's special token."""
    data, end = change.new, end_of(change.new)
    if not data.endswith((b">", b"]"), 0, end):
        return None
    for tag in [*regex(TOOL_TAG).finditer(data, max(0, end - END_OF_A_CALL), end)][-MAX_TAGS:]:
        in_a_sentence = regex(rb"[\w:-] \Z").search(_before(tag))
        is_last = regex(REST_OF_A_CALL).match(data, tag.end(), end)
        if is_last and not in_a_sentence and _is_unmatched(change, tag):
            what = "the text ends with a tag of the tool call, which closes nothing in the file"
            advice = "Send the same content without the tool-call tags."
            return problem_at("malformed", change, tag.start(), what, advice)
    return None


def reasoning(change: Change) -> Problem | None:
    """A block of reasoning, a channel token, or a "Thought / Action" exchange."""
    if change.kind in kinds.JSON:  # Outside a string, its parser objects.
        return None
    position = _opening_block(change)
    if position is None:
        found = _reasoning_tag(change) or _special_token(change) or _exchange(change)
        position = found.start() if found else None
    if position is None or Meant.REASONING.at(change.path):
        return None
    what = "the text holds a model's reasoning or the marks of its chat format"
    advice = (
        "Send only the file's content. If the file is meant to show such text, put it in a code "
        "fence or a string."
    )
    return problem_at("malformed", change, position, what, advice)


def chat(change: Change) -> Problem | None:
    """The first line hands the file over, as in "Sure! Here is the updated script:"."""
    reply = regex(REPLY).match(change.new, 0, EDGE)
    if not reply:
        return None
    # In prose it may open a letter, unless a document starts right behind it.
    if change.kind not in kinds.CODE and not regex(START_OF_A_DOCUMENT).match(
        change.new, reply.end()
    ):
        return None
    what = "the text starts with a reply in a chat"
    advice = "Send only the file's content, without any words around it."
    return problem_at("malformed", change, reply.start(1), what, advice)


def _is_unmatched(change: Change, tag: re.Match[bytes]) -> bool:
    """Whether a closing tag was never opened, or a special token is in no transcript or sample."""
    data = change.new
    if tag[0].startswith(b"</"):
        opened = sum(data.count(b"<%b%c" % (tag[0][2:-1], after)) for after in b"> =\t\n")
        return opened < data.count(tag[0])
    return any(unquoted(change, [tag])) and not _is_a_transcript(change)


def _is_a_transcript(change: Change) -> bool:
    """A model that runs past the end of its turn makes up the user's too, but does not start so."""
    turn = None if change.kind in kinds.CODE else regex(USERS_TURN).search(change.new)
    return turn is not None and not regex(END_OF_A_TURN).search(change.new, 0, turn.start())


def _opening_block(change: Change) -> int | None:
    """An XML file may have such an element as its root, and its parser objects to any more."""
    if change.kind in kinds.XML or change.first_line > 1:
        return None
    block = regex(OPENING_BLOCK).match(change.new, 0, WINDOW)
    return block.start(1) if block else None


def _reasoning_tag(change: Change) -> re.Match[bytes] | None:
    if change.kind in kinds.XML or not has_any(change.added, TAG_CUES):
        return None
    tag = next(unquoted(change, in_new_lines(change, REASONING_TAG, TAG_NAMES)), None)
    if tag is None or regex(ANNOUNCES_A_SAMPLE).search(_before(tag)):
        return None
    if not tag["closed"]:
        return tag
    in_a_sentence = regex(rb"[\w,] \Z").search(_before(tag))
    return tag if not in_a_sentence and _is_unmatched(change, tag) else None


def _special_token(change: Change) -> re.Match[bytes] | None:
    if not has_any(change.added, (b"<|", "<｜".encode(), b"_of_turn>", b"assistantfinal")):
        return None
    token = next(unquoted(change, in_new_lines(change, SPECIAL_TOKEN)), None)
    return None if token and _is_a_transcript(change) else token


def _exchange(change: Change) -> re.Match[bytes] | None:
    if not has_any(change.added, EXCHANGE_CUES):
        return None
    first = next(unquoted(change, in_new_lines(change, EXCHANGE)), None)
    return None if first and regex(ANNOUNCES_A_SAMPLE).search(_before(first)) else first


def _before(match: re.Match[bytes]) -> bytes:
    return match.string[max(0, match.start() - EDGE) : match.start()]
