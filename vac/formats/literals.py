"""Where the strings and comments are in Go, Rust, Java, C, C++, C# and CSS."""

from __future__ import annotations

import re
from collections.abc import Iterator

# A start, an end, and the character that stands in for what lies between them.
Span = tuple[int, int, str]
BLANK, QUOTE = " ", '"'

# In each language's pattern, a branch that ends in the group `open` is something that never ends.
# Every branch starts with a plain character, which lets `re` skip quickly to the next candidate.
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
    rf"(?:[^\\\n/\"]+|\\\r?\n|{BLOCK_COMMENT}|{LINE_COMMENT}|{STRING}|[\\/\"])*"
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


class Unclosed(Exception):
    """The text ends inside a string or a comment."""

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
            yield _span(found)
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
    depth = 0
    skipping: tuple[int, int] | None = (
        None  # The depth and the offset of a branch that is left out.
    )
    for found in matches:
        directive = found["directive"]
        if directive is None:
            if not skipping:
                yield _span(found)
            continue
        depth += directive.startswith("if")
        is_alternative = directive.startswith("el")
        if not skipping:
            yield found.start(), found.end(), BLANK
            if is_alternative or re.match(r"\s*#\s*if\s+(?:0|false)\b", found[0]):
                skipping = depth, found.end()
        elif depth == skipping[0] and directive == "endif":
            yield skipping[1], found.end(), BLANK
            skipping = None
        depth -= directive == "endif"
