r"""Characters that were not meant: a literal `\n` for a line end, a NUL, a terminal's codes."""

from __future__ import annotations

from itertools import islice

from ..errors import Problem
from . import kinds
from .change import Change
from .quoting import in_new_lines, unquoted
from .scan import WINDOW, end_of, has_any, regex
from .wording import problem_at

MIN_BREAKS = 2
# Every use of a backslash and an n in prose that is no line end, and last the one that is.
BREAK_IN_PROSE = (
    rb"`[^`]{1,200}`"
    rb"""|(?<![\w\\])(?:"[^"]{0,200}"|'[^']{0,200}')(?!\w)|\\n"[^"]{0,200}\""""
    rb"|(?:\b[A-Za-z]:|%\w{1,20}%|(?<!\S)\.{1,2}|(?<!\S)\\)\\(?!n[^a-z]|r\\n)\S*"
    rb"|(?<!\S)\w{1,40}(?:\\[a-z]\w{1,40}){1,10}\.[a-z]{1,4}\b(?!\\)"
    rb"|\\n(?:u|eq?|eg|i|ot|otin|abla|atural|exists|[lg]eq|mid|less|sim|cong|parallel|su[bp]seteq"
    rb"|[ew]arrow|ewline|ewpage|ewcommand|oindent|onumber|olimits|orm|ormalsize)(?![a-z])"
    rb"|(?<=[ (])(?:\\r)?\\n(?=[ ,.;:)]|\Z)"
    rb"|(\\n)"
)
JSON_START = rb'\s*(?:\{\s*"|\[\s*[\[{"])'
# Among real lines, a break shows by the end of a statement before it and an indent behind it.
BREAK_AMONG_LINES = rb"(?<=[;{,:>)])(?:\\r)?\\n(?=  |\\t|\t|\})"
# In these a backslash and an n mean something outside a string too.
SCRIPTS = frozenset(
    ["bash", "bat", "hs", "ini", "php", "pl", "properties", "ps1", "rb", "sh", "zsh"]
)
TERMINAL_CODE = rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][0-9]+;[^\x07\x1b\n]*\x07?|\(B(?=\x1b))"


def escaped_lines(change: Change) -> Problem | None:
    """The line ends arrived as two characters each."""
    if not has_any(change.added, [b"\\n"]):
        return None
    is_one_line = change.new.find(b"\n", 0, end_of(change.new)) < 0
    if change.kind in kinds.PROSE | kinds.TABLE:
        position = _in_prose(change) if is_one_line else None
    else:
        position = _in_one_line_of_source(change) if is_one_line else _among_lines(change)
    if position is None:
        return None
    what = "a backslash and an n stand where a line should end: the text was escaped twice"
    return problem_at("malformed", change, position, what, "Send it again with real line breaks.")


def controls(change: Change) -> Problem | None:
    """A NUL, or a terminal code other than in a program's string."""
    if 0 in change.added and (nul := next(in_new_lines(change, rb"\0"), None)):
        advice = "Send the text without it. In a string, write the language's escape for it."
        return problem_at("malformed", change, nul.start(), "there is a NUL character", advice)
    if 0x1B not in change.added:
        return None
    codes = in_new_lines(change, TERMINAL_CODE)
    if change.kind in kinds.CODE - kinds.TABLE:
        codes = unquoted(change, codes, in_comments=True)
    if not (code := next(codes, None)):
        return None
    what = "there is a code that colours or controls a terminal"
    return problem_at("malformed", change, code.start(), what, "Send the text without such codes.")


def _in_prose(change: Change) -> int | None:
    line = change.new[:WINDOW].strip()
    if regex(JSON_START).match(line):
        return None
    if _is_one_string(line):
        line = line[1:-1]
    found = regex(BREAK_IN_PROSE).finditer(line)
    breaks = sum(bool(match[1]) or match[0].startswith(b'\\n"') for match in found)
    enough = 1 if change.kind in kinds.TABLE or line.startswith(b"# ") else MIN_BREAKS
    return change.new.find(b"\\n") if breaks >= enough else None


def _is_one_string(line: bytes) -> bool:
    """Whether the text was encoded once too often, as a JSON string or by Python's `repr`."""
    quote = line[-1:]
    if quote not in (b'"', b"'") or not line.removeprefix(b"b").startswith(quote):
        return False
    return line.count(quote) - line.count(b"\\" + quote) == len('""')


def _in_one_line_of_source(change: Change) -> int | None:
    line = change.new[:WINDOW].strip()
    if _is_one_string(line):
        return change.new.find(b"\\n")
    if change.kind in SCRIPTS and not regex(rb"#!|<\?|\[|.*\\n(?:  |\\[nt]|\Z)").match(line):
        return None
    # A comment would run to the end of such a line, so it quotes nothing.
    found = regex(rb"\\n(?![ ,.;]\w|[,.;] )").finditer(change.new, 0, WINDOW)
    breaks = list(unquoted(change, found, in_comments=True))
    ends_the_text = bool(breaks) and breaks[-1].end() == end_of(change.new)
    ends_the_text &= change.kind not in SCRIPTS
    # A minified file has a few in patterns that were not recognised as such.
    as_dense_as_lines = len(breaks) >= max(MIN_BREAKS, len(line) // 200)
    return breaks[0].start() if ends_the_text or as_dense_as_lines else None


def _among_lines(change: Change) -> int | None:
    if change.kind in SCRIPTS | kinds.HTML | kinds.XML | kinds.YAML:
        return None
    breaks = list(islice(unquoted(change, in_new_lines(change, BREAK_AMONG_LINES)), MIN_BREAKS))
    return breaks[0].start() if len(breaks) == MIN_BREAKS else None
