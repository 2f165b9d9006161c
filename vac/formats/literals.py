"""Where the strings and comments are in Go, Rust, Java, C, C++, C# and CSS."""

from __future__ import annotations

import re
from collections.abc import Iterator

# A start, an end, and the character that stands in for what lies between them.
Span = tuple[int, int, str]
BLANK, QUOTE = " ", '"'

# A string that is left open in the middle of a file ends with its line: the file is not cut there.
# In a pattern, the empty group `raw` matches where a raw string has no end.
LINE_COMMENT = r"//.*"
BLOCK_COMMENT = r"/\*[\s\S]*?\*/"
STRING = r'"[^"\\\n]*(?:\\(?:\r\n|[\s\S])[^"\\\n]*)*(?:"|(?=\n\s*\S))'
SINGLE_QUOTED = STRING.replace('"', "'")
CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,9})'"

GO = rf"{LINE_COMMENT}|{BLOCK_COMMENT}|{STRING}|{CHARACTER}|`[^`]*`"
TEXT_BLOCK = r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
JAVA = rf'{LINE_COMMENT}|{BLOCK_COMMENT}|{TEXT_BLOCK}|(?!"""){STRING}|{CHARACTER}'
RUST = (
    rf'{LINE_COMMENT}|r(?<!\w\wr)(?<![^\Wbc]r)(?P<hashes>#*)"(?:[\s\S]*?"(?P=hashes)|(?P<raw>))'
    rf'|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|{CHARACTER}'
)
C_DIRECTIVE = (
    rf"(?m:^)[ \t]*#[ \t]*(?P<directive>\w*)"
    rf"(?:[^\\\n/\"]+|\\\r?\n|{BLOCK_COMMENT}|{LINE_COMMENT}|{STRING}|\".*|\\|/(?!\*))*"
)
C = (
    rf"{C_DIRECTIVE}|//(?:.*\\\r?\n)*.*|{BLOCK_COMMENT}"
    rf'|R(?<![^\WuUL8]R)"(?P<delimiter>[^\s()\\"]{{0,16}})\((?:[\s\S]*?\)(?P=delimiter)"|(?P<raw>))'
    # After a digit, an apostrophe separates thousands.
    rf"|{STRING}|'(?<![0-9a-fA-F]')(?:[^'\\\n]|\\.){{1,10}}'|u8{CHARACTER}"
)
C_SHARP = (
    rf"(?m:^)[ \t]*#[ \t]*(?P<directive>\w*).*|{LINE_COMMENT}|{BLOCK_COMMENT}"
    rf'|(?P<quotes>"{{3,}})(?:[\s\S]*?(?P=quotes)|(?P<raw>))|@\$?"[^"]*(?:""[^"]*)*"'
    # A field of an interpolated string may hold strings of its own.
    rf'|\$"(?:[^"\\\n{{]|\\.|\{{\{{|\{{(?!\{{)(?:[^"{{}}\n]|"(?:[^"\\\n]|\\.)*")*\}})*"'
    rf"|{STRING}|{CHARACTER}"
)
CSS = rf"""{BLOCK_COMMENT}|{STRING}|{SINGLE_QUOTED}|\\.|(?i:url)\((?!\s*["'])[^()]*\)"""
NEVER = re.compile(r"\s*#\s*if\s+(?:0|false)\b")


class Unclosed(Exception):
    """The text ends inside a string, a comment or the like."""

    def __init__(self, what: str, start: int) -> None:
        super().__init__(what, start)
        self.what, self.start = what, start


def go(text: str) -> Iterator[Span]:
    return map(_span, _literals(GO, r'/\*|["`]', text))


def java(text: str) -> Iterator[Span]:
    return map(_span, _literals(JAVA, r'/\*|"', text))


def css(text: str) -> Iterator[Span]:
    return map(_span, _literals(CSS, r"""/\*|["']""", text))


def c(text: str) -> Iterator[Span]:
    return _first_branches(_literals(C, r'/\*|"', text))


def c_sharp(text: str) -> Iterator[Span]:
    return _first_branches(_literals(C_SHARP, r'/\*|"', text))


def rust(text: str) -> Iterator[Span]:
    """Rust's block comments nest. A lifetime such as `'a` is no character, and so stays."""
    position = 0
    while True:
        for found in _literals(rf"{RUST}|/\*", '"', text, position):
            if found[0] == "/*":
                position = _nested_comment_end(text, found.start())
                yield found.start(), position, BLANK
                break
            start, end, filler = _span(found)
            # An item must follow its documentation, so that counts as code.
            yield start, end, QUOTE if re.match("///(?!/)", found[0]) else filler
        else:
            return


def _nested_comment_end(text: str, start: int) -> int:
    depth = 0
    for found in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if found[0] == "/*" else -1
        if not depth:
            return found.end()
    raise Unclosed("a comment", start)


def _literals(whole: str, opener: str, text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """What `whole` matches. Where only `opener` does, the text ends before the literal."""
    for found in re.compile(f"{whole}|(?:{opener})(?P<open>)").finditer(text, start):
        if found.lastgroup in ("open", "raw"):
            raise Unclosed("a comment" if found[0] == "/*" else "a string", found.start())
        yield found


def _span(found: re.Match[str]) -> Span:
    return found.start(), found.end(), BLANK if found[0][0] == "/" else QUOTE


def _first_branches(matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    """Also blank directives, and all but one branch of each `#if`, since each may open a brace."""
    conditions: list[int] = []  # Where each `#if` that is still open starts.
    skipped_from = skipped_depth = 0
    for found in matches:
        directive = found["directive"]
        if directive is None:
            if not skipped_depth:
                yield _span(found)
            continue
        if directive.startswith("if"):
            conditions.append(found.start())
        if not skipped_depth:
            yield found.start(), found.end(), BLANK
            if directive.startswith("el") or NEVER.match(found[0]):
                skipped_from, skipped_depth = found.end(), len(conditions)
        elif len(conditions) == skipped_depth and directive == "endif":
            yield skipped_from, found.end(), BLANK
            skipped_depth = 0
        if directive == "endif":
            del conditions[-1:]
    if conditions:
        raise Unclosed("the #if", conditions[-1])
