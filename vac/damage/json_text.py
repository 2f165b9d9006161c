"""A `.json` file is one JSON value, unless its name or its old content shows a dialect."""

from __future__ import annotations

from vac.damage.change import Change
from vac.damage.json_syntax import ENDS_EARLY, TOO_DEEP, Fault, first_fault
from vac.damage.scan import EDGE, last_line, line_at, regex, start_of, unescaped, windows
from vac.damage.wording import cut_off, quoted
from vac.text import to_utf8

CONTEXT = 24
UNFINISHED = "before the JSON value is complete"
TAKES_COMMENTS = (
    r"(?i)(?:^|/)(?:\.(?:vscode|devcontainer|zed|cursor|theia)/.+"
    r"|(?:[^/]*\.)?(?:[tj]sconfig|appsettings|api-extractor|devcontainer|eslintrc)(?:[._-][^/]*)?"
    r"|\.?(?:babelrc|babel\.config|biome|cspell|deno|jscsrc|jshintrc|keybindings|launchsettings"
    r"|language-configuration|markdownlint|nx|oxlintrc|pyrightconfig|renovate|rush|swcrc|tsdoc"
    r"|tslint|turbo|typedoc))\.json$"
)
CODE_OR_COMMENTS = (
    rb'(?s)(?:[^"/]+|"[^"\n]*"?){1,1000}|((?:(?://[^\r\n]*|/\*.*?\*/)\s*){1,1000})|/.*'
)
TRAILING_COMMA = rb"[\[{]\s*,|(,)\s*[\]}]"
TWO_LINES = rb"\s*(\S[^\n]*)\n\s*(\S[^\n]*)"
ENDS = {b"{": b"}", b"[": b"]", b'"': b'"'}


def invalid(change: Change, kind: str) -> str | None:
    data = change.new
    if change.excerpt:
        return cut_off(change, UNFINISHED) if _ends_do_not_pair(data) else None
    fault = first_fault(data, start_of(data))
    if fault is None:
        return None
    wanted, old = "one JSON value", to_utf8(change.old or b"")
    if _is_json_lines(old):
        wanted, fault = "one JSON value on each line", _fault_in_lines(data)
    elif regex(TAKES_COMMENTS).search(change.path):
        fault = _fault_beside_comments(data)
    elif old and (lenient := _fault_beside_comments(data)) != fault and _has_comments(old):
        fault = lenient
    return fault and _detail(change, fault, wanted)


def _detail(change: Change, fault: Fault, wanted: str) -> str:
    data, (position, cause) = change.new, fault
    if cause == ENDS_EARLY:
        return cut_off(change, UNFINISHED)
    near = quoted(data[max(0, position - CONTEXT) : position + CONTEXT].strip())
    how = "flatter" if cause == TOO_DEEP else "with no comments, trailing commas or text around it"
    return (
        f"The text is not valid JSON at line {line_at(data, position)}, near {near}: {cause}. "
        f"Send the whole file as {wanted}, {how}."
    )


def _ends_do_not_pair(data: bytes) -> bool:
    first, last = data[start_of(data) : EDGE].lstrip()[:1], last_line(data)[-1:]
    return first in ENDS and last not in (b"", ENDS[first])


def _is_json_lines(data: bytes) -> bool:
    lines = regex(TWO_LINES).match(data, start_of(data))
    return lines is not None and not first_fault(lines[1]) and not first_fault(lines[2])


def _fault_in_lines(data: bytes) -> Fault | None:
    start = start_of(data)
    for window in windows(data, start, len(data)):
        for line in dict.fromkeys(window.split(b"\n")):
            if line.strip() and (fault := first_fault(line)):
                return start + (b"\n%b\n" % window).find(b"\n%b\n" % line) + fault[0], fault[1]
        start += len(window)
    return None


def _has_comments(data: bytes) -> bool:
    return first_fault(data, start_of(data)) is not None and not _fault_beside_comments(data)


def _fault_beside_comments(data: bytes) -> Fault | None:
    """Blanks comments and trailing commas in a copy, so that offsets still hold."""
    text = bytearray(unescaped(data))
    for pattern in CODE_OR_COMMENTS, TRAILING_COMMA:
        for found in regex(pattern).finditer(text):
            if found.lastindex:
                start, end = found.span(1)
                text[start:end] = b" " * (end - start)
    return first_fault(text, start_of(data))
