"""A file that holds only the error which came in place of its content."""

from __future__ import annotations

import json

from . import kinds
from .change import Change
from .meant import Meant
from .scan import WINDOW, regex

OPENING = 2**11  # The bytes in which a trace or a message shows what it is.
MAX_PAGE_TEXT = 1500
MAX_VALUES = 100

_PHRASE = (
    r"(?:bad (?:gateway|request|credentials)|gateway time-?out|(?:internal )?server error|forbidden"
    r"|service (?:temporarily )?unavailable|too many requests|(?:page |file )?not found"
    r"|unauthori[sz]ed|access denied|request time-?out|web server is down|connection timed out"
    r"|(?:api )?rate limit (?:exceeded|reached)|invalid api key|not authenticated)"
)
_STATUS = r"(?:(?:http(?:/[\d.]+)?|error|status|code)\W+){0,3}[45]\d\d"
ERROR_TITLE = (
    rf"(?i)(?:\S+ [|-] )?(?:{_STATUS}\W+{_PHRASE}|{_PHRASE}(?:\W+{_STATUS})?|error\W+[45]\d\d\b.*"
    r"|just a moment|attention required.*|error(?: response)?|error: the request could not be .*)"
    r"\W*(?:[|-] .{0,40})?"
)
ERROR_LINE = (
    rf"(?i)(?:error\W+)?{_STATUS}\W+(?:{_PHRASE}|client error|\{{).*|error: (?![-\d.]+\W*$).*"
    r"|[\w./-]+: .*: (?:(?:command )?not found|no such file or directory|permission denied)"
    r"|bad gateway|internal server error|service unavailable|gateway time-?out|no healthy upstream"
    r"|upstream (?:connect error|request timeout).*|curl: \(\d+\) .*|error code: \d+"
    r"|error in .* : .*"
    r"|(?-i:(?:\w+\.)*[A-Z]\w+(?:Error|Exception)): .*"
)
AFTER_AN_ERROR = (
    r"(?i)(?:\s*(?:nginx|apache|cloudflare|execution halted"
    r"|(?:server|date|content-\w+|connection|retry-after):).*)*"
)
TITLE = r"(?is)<(?:title|h1)[^>]{0,200}>([^<]{1,200})<"
NOT_SHOWN = r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^>]*>?"
XML_ERROR = rb"(?:<\?xml[^>]*>\s*)?<Error(?:Response)?\b[^>]*>\s*(?:<Error>\s*)?<(?:Code|Type)>"

# What a program may have printed first: its command line, warnings, and lines of its log.
_PRELUDE = (
    rb"(?:\$ [^\n]*\n|\S+:\d+: \w*Warning: [^\n]*\n(?:  [^\n]*\n)?"
    rb"|[-\d:,.TZ \[]{0,32}(?:DEBUG|INFO|WARNING)\b[^\n]*\n){0,20}"
)
# How a stack trace starts in Python, Node, Java, .NET, Go, Rust, Ruby and PHP.
TRACE = (
    rb"(?:```\w*\n)?%b(?:[^\n]{0,80}(?i:error|exception|failed)[^\n]{0,200}\n|[^\n]{0,40}: )?"
    rb"(?:[ +]*(?:Exception Group )?Traceback \(most recent call last\):\n"
    rb'| *File "[^\n]+", line \d+[^\n]*\n'
    rb"|(?:\S+:\d+\n(?:[^\n]*\n){1,4})?[^\n]{0,200}(?:Error|Exception)\b[^\n]*\n\s+at [^\n]*[:(]"
    rb"|panic: [^\n]*\n(?:[^\n]*\n){1,3}goroutine \d+|thread '[^\n]+' panicked at "
    rb"|\S+\.rb:\d+:in [`']|(?:PHP )?Fatal error: +Uncaught )"
) % _PRELUDE
# How one goes on after a blank line. Anything else there is somebody's remark on it.
REMARK = (
    rb"\n\n+(?![\s`]|Traceback |During handling|The above exception|Caused by|goroutine |Node\.js v"
    rb"|exit status|note: |Stack trace|[\w.]*(?:Error|Exception)\b"
    rb"|(?:Process|Command) (?:fini|exit))|\n```\n+\S"
)

ERROR_STATUS = r"(?i)[45]\d\d|\w*(?:error|exception)"
ERROR_KEYS = frozenset({"error", "errors", "errmsg", "errormessage", "exception", "fault"})
MESSAGE_KEYS = frozenset({"message", "msg", "detail", "errordescription", "reason"})
STATUS_KEYS = frozenset({"code", "cod", "status", "statuscode", "errcode", "errorcode"})
_OTHER_KEYS = (
    "details documentationurl errortype erroruri id instance jsonrpc object param path "
    "requestid retryafter stack stacktrace timestamp title traceid type"
)
ENVELOPE_KEYS = (ERROR_KEYS | MESSAGE_KEYS | STATUS_KEYS).union(_OTHER_KEYS.split())


def what_it_is(change: Change) -> str | None:
    """What the file is, such as "a stack trace", if it is nothing but an error."""
    text = change.new.lstrip()[:WINDOW]
    what = _error_in(text.rstrip(), change.new)
    # A table of errors has rows, like any other.
    is_meant = what and change.kind not in kinds.TABLE and Meant.AN_ERROR.at(change.path)
    return None if is_meant else what


def _error_in(text: bytes, whole: bytes) -> str | None:
    if text.startswith((b"{", b"[")) and _is_error_object(text):
        return "a service's error object"
    if text.startswith(b"<"):
        return "a server's error page" if _is_error_page(text) else None
    if regex(TRACE).match(text, 0, OPENING) and not regex(REMARK).search(whole):
        return "a stack trace"
    first, _, rest = text[:OPENING].decode(errors="replace").partition("\n")
    if regex(ERROR_LINE).fullmatch(first) and regex(AFTER_AN_ERROR).fullmatch(rest):
        return "an error message"
    return None


def _is_error_page(data: bytes) -> bool:
    if regex(XML_ERROR).match(data):
        return True
    page = data.decode(errors="replace")
    title = regex(TITLE).search(page)
    if not title or not regex(ERROR_TITLE).fullmatch(" ".join(title[1].split())):
        return False
    return len("".join(regex(NOT_SHOWN).sub("", page).split())) < MAX_PAGE_TEXT


def _is_error_object(text: bytes) -> bool:
    """An object that reports an error, and has nothing in it but the envelope of a reply."""
    if text.count(b",") > MAX_VALUES:
        return False
    try:
        value = json.loads(text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return False
    fields = {regex(r"[\W_]").sub("", key.lower()): item for key, item in value.items() if item}
    return fields.keys() <= ENVELOPE_KEYS and _reports_an_error(fields)


def _reports_an_error(fields: dict[str, object]) -> bool:
    # A number under "error" is a measurement, and a list of "errors" may be a checker's result.
    errors = [fields[key] for key in ERROR_KEYS & fields.keys()]
    if any(isinstance(error, (str, dict)) or error is True for error in errors):
        return True
    if any(isinstance(error, list) and _are_messages(error) for error in errors):
        return True
    messages = [str(fields[key]) for key in MESSAGE_KEYS & fields.keys()]
    statuses = [str(fields[key]) for key in (STATUS_KEYS | {"type", "object"}) & fields.keys()]
    if any(regex(rf"(?i){_PHRASE}").match(message) for message in messages):
        return True
    return bool(messages) and any(map(regex(ERROR_STATUS).fullmatch, statuses))


def _are_messages(errors: list[object]) -> bool:
    """Whether these are the errors of a GraphQL or JSON:API reply."""
    known = ENVELOPE_KEYS | {"extensions", "locations", "source"}
    return all(isinstance(error, dict) and error.keys() <= known for error in errors)
