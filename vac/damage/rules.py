"""The tables of rules. The first to object speaks, so the more specific come first."""

from collections.abc import Callable
from typing import NamedTuple

from ..read.change import Change
from ..read.text import regex
from . import wordings as w

# Where a rule looks: at the text's start or end, in its new lines, or in all of it.
START, END, LINES, ALL = range(4)

CODE = "source data table page"
TEXT, PROGRAMS = f"{CODE} prose", "source page yaml toml xml"
BINARY = b"%PDF-", b"\x89PNG", b"PK\x03\x04", b"SQLite format 3\0"  # These may have no NUL.


class Rule(NamedTuple):
    """One kind of damage.

    Attributes:
        name: What the manual and `messages` call it.
        kinds: The kinds or families of file that it is for, if not all.
        part: Where it looks.
        cues: Words with commas between them, in lower case. Without one of them in that part, the
            rule is not tried, and a line is not.
        pattern: What it looks for. A match that is only quoted does not count.
        spared: The words of the paths that it is not for.
        find: The `module.function` that decides, in place of the first match. It gets the change
            and the positions of the matches, and returns a position or None.
        when: For a rule that no word can cue, whether it is worth a try.
    """

    name: str
    kinds: str = ""
    part: int = LINES
    cues: str = ""
    pattern: str = ""
    spared: str = ""
    find: str = ""
    when: Callable[[Change], object] | None = None


def _is_over_binary(change: Change) -> object:
    old, sent = change.old, change.sent
    is_binary = not old.is_readable or old.version.is_binary or old.start.startswith(BINARY)
    return is_binary and sent.is_text and not regex(w.TYPED_PDF).match(sent.data)


def _mixes_encodings(change: Change) -> object:
    sent = change.sent
    is_utf8 = change.is_append and sent.is_text and not sent.is_wide
    return is_utf8 and (
        change.old.version.is_wide or not (change.new.version.is_text or sent.data.isascii())
    )


def _repeats_a_first_word(change: Change) -> object:
    words = regex(w.FIRST_WORD).findall(change.old.start.lower())[:4]
    added, removed = change.added.lower(), change.removed.lower()
    return any(added.count(word) > removed.count(word) for word in words)


# Gate 2, for every file: something came into the text on its way from the model, or its end is cut.
MALFORMED = (
    Rule("diff", f"{CODE} markdown unknown", START, w.DIFF_CUES, w.DIFF, w.MAY_EDIT),
    Rule("diff", "text", START, w.DIFF_CUES, w.DIFF, when=lambda c: c.new.path in c.new.head),
    Rule("wrapped", CODE, START, "```,~~~", w.WRAPPED_CODE, w.TEST_DATA),
    Rule("wrapped", "source data table", LINES, "```", w.STRAY_FENCE, w.TEST_DATA),
    Rule("wrapped", "prose", START, "```,~~~", w.WRAPPED_PROSE, w.TEST_DATA),
    Rule("wrapped", "text unknown", START, "```", w.WRAPPED_TEXT, w.TEST_DATA),
    Rule("chat", CODE, START, "here,below,i'v,i'l,是", w.CHAT),
    Rule("tool_tag", "", END, "</,<|,<｜,_turn>,[/tool", w.TOOL_TAG, find="ends.unopened_tag"),
    Rule("reasoning", "", LINES, w.REASONING_CUES, w.REASONING, w.MAY_REASON),
    Rule("edit_marker", "", ALL, "<<<<<<<", w.CONFLICT, w.MAY_EDIT),
    Rule("edit_marker", "", LINES, "- search,>>>>>,_line:,* end patch", w.EDIT_MARKER, w.MAY_EDIT),
    Rule("edit_marker", "source", LINES, "=======", "={7}$", w.MAY_EDIT),
    Rule("notice", "", LINES, w.NOTICE_CUES, w.NOTICE, "log$"),
    Rule("notice", "table", LINES, "...,…", w.ROW_OF_DOTS),
    Rule("notice", "", END, w.LAST_NOTICE_CUES, w.LAST_NOTICE),
    Rule("control", TEXT, LINES, "\0,\x1b", w.CONTROL),
    Rule("escaped_lines", "markdown text", LINES, "\\n", w.ESCAPED_PROSE),
    Rule("escaped_lines", "table", LINES, "\\n", w.ESCAPED_TABLE),
    Rule("escaped_lines", "source yaml page", START, "\\n", w.ESCAPED_CODE),
    Rule("cut_character", "", END, "", w.CUT_CHARACTER, when=lambda c: c.new.end[-1:] > b"\x7f"),
    Rule("cut_fence", "markdown", ALL, "```,~~~", find="ends.in_a_fence"),
    Rule("cut_tag", "page", find="ends.in_a_page"),
)

# Gate 2, for a required file.
UNFINISHED = (
    Rule("error", "", START, w.ERROR_CUES, w.ERROR, w.MAY_FAIL),
    Rule("no_text", "page", START, "<body>", w.NO_BODY, w.MAY_HAVE_FILLERS),
    Rule("wrapped", "prose", LINES, "```", "", w.MAY_TALK, "ends.fence_is_all"),
    Rule("reply", "prose unknown", find="shells.reply", spared=w.MAY_TALK),
    Rule("reply", "prose", LINES, "let me ,让我,我需要,begin!", w.NARRATION, w.MAY_TALK),
    Rule("slot", "prose", ALL, "[", w.SLOT, w.MAY_TALK, "lines.slot"),
    Rule("slot", "prose", LINES, "name>", w.ANGLED_SLOT, w.MAY_TALK),
    Rule("unwritten", PROGRAMS, LINES, w.GAP_CUES, w.UNWRITTEN, w.MAY_HAVE_GAPS, "lines.unwritten"),
    Rule(
        "written_twice",
        TEXT,
        find="repeats.written_twice",
        when=lambda c: c.new.start[:40] in c.added[40:],
    ),
    Rule("two_headers", "table", find="repeats.second_header", when=lambda c: not c.old),
)

# Gate 3: something that the old file holds would be lost or spoilt.
LOST = (
    Rule("binary", "", START, when=_is_over_binary),
    Rule("two_encodings", "", START, when=_mixes_encodings),
    Rule("glued_row", "table", find="repeats.glued_row", when=lambda c: c.is_append),
    Rule("doubled", find="repeats.doubled", when=lambda c: len(c.added) > len(c.removed) + 4),
    Rule("header_again", "table", find="repeats.second_header", when=_repeats_a_first_word),
    Rule("letters", find="lines.garbled", when=lambda c: not c.removed.isascii()),
    Rule("line_numbers", find="lines.numbered", when=lambda c: regex(w.NUMBERED).match(c.added)),
    Rule("placeholder", "prose table", LINES, w.REST_CUES, w.ASIDE, find="lines.placeholder"),
    Rule(
        "placeholder",
        "source data page unknown",
        LINES,
        w.ASIDE_CUES,
        w.ASIDE,
        find="lines.placeholder",
    ),
    Rule("masked", "", LINES, "***,•••,redact,已脱敏", ".", w.MAY_MASK, "lines.masked"),
    Rule("masked", f"{CODE} unknown", LINES, w.SECRET_CUES, ".", w.MAY_MASK, "lines.masked"),
)

TABLES = {
    "malformed": MALFORMED,
    "required": MALFORMED + UNFINISHED,
    "lost": LOST,
    "fenced": [rule for rule in MALFORMED if rule.name == "wrapped"],
    "in any line": [rule for rule in MALFORMED if rule.part in (LINES, ALL) and rule.pattern],
}
