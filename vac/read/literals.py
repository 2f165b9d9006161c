"""Where the strings and comments are in source code. `javascript` has a scanner of its own."""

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

TEXT_BLOCK = r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
RUST = (
    rf'{LINE_COMMENT}|r(?<!\w\wr)(?<![^\Wbc]r)(?P<hashes>#*)"(?:[\s\S]*?"(?P=hashes)|(?P<raw>))'
    rf'|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|{CHARACTER}'
)
NESTED_COMMENT = r"/\*[^*/]*(?:(?:\*(?!/)|/(?!\*)|/\*(?:[^*]|\*(?!/))*\*/)[^*/]*)*\*/"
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
NEVER = r"\s*#\s*if\s+(?:0|false)\b"
TRIPLE = r"(?s:(?P<three>\"{3}|'{3}).*?(?:(?P=three)|\Z))"
IN_A_LINE = rf"{TRIPLE}|\\.|{STRING}|{SINGLE_QUOTED}"
HERE_DOCUMENT = r"(?s:(?<!<)<<<?[-~]? ?['\"]?(?P<word>[A-Za-z]\w+)\b.*?(?:\n[ \t]*(?P=word)\b|\Z))"
COMMENTS = f"{LINE_COMMENT}|{BLOCK_COMMENT}"
# language: (a whole literal, the start of one that must be closed)
LANGUAGES = {
    "go": (f"{COMMENTS}|{STRING}|{CHARACTER}|`[^`]*`", r'/\*|["`]'),
    "java": (f'{COMMENTS}|{TEXT_BLOCK}|(?!"""){STRING}|{CHARACTER}', r'/\*|"'),
    "rust": (f"{RUST}|{NESTED_COMMENT}", r'/\*|"'),
    "c": (C, r'/\*|"'),
    "c++": (C, r'/\*|"'),
    "c#": (C_SHARP, r'/\*|"'),
    "css": (
        rf"""{BLOCK_COMMENT}|{STRING}|{SINGLE_QUOTED}|\\.|(?i:url)\((?!\s*["'])[^()]*\)""",
        r"""/\*|["']""",
    ),
    "braces": (f"{HERE_DOCUMENT}|{IN_A_LINE}|{COMMENTS}|`[^`]*`", r"/\*"),
    "script": (rf"""{HERE_DOCUMENT}|{TRIPLE}|\\.|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*'|#.*""", '"'),
    "dashes": (rf"--.*|{BLOCK_COMMENT}|{STRING}|'[^']*'|\[\[[\s\S]*?(?:\]\]|\Z)", r"/\*"),
    "yaml": (rf"[|>][-+]?\n(?P<deep> +).*(?:\n+(?P=deep).*){{0,5000}}|{IN_A_LINE}|#.*", '"'),
}
OTHERS = f"{IN_A_LINE}|#.*", '"'  # Python, TOML, JSON and settings.


class Unclosed(Exception):
    """The text ends inside a string, a comment or the like. The arguments are which, and where."""


def spans(text: str, language: str) -> Iterator[Span]:
    """Yield the literals, the directives, and all but one branch of each `#if`."""
    whole, opener = LANGUAGES.get(language, OTHERS)
    pattern, end = re.compile(f"{whole}|(?:{opener})(?P<open>)"), 0
    conditions: list[int] = []  # Where each `#if` that is still open starts.
    skipped_from = skipped_depth = 0  # Each branch may open the same brace.
    while found := pattern.search(text, end):
        (start, end), mark = found.span(), found[0]
        if found.lastgroup in ("open", "raw"):
            raise Unclosed("a comment" if mark == "/*" else "a string", start)
        directive = found["directive"] if found.lastgroup == "directive" else ""
        if directive.startswith("if"):
            conditions.append(start)
        if not skipped_depth:
            # In Rust an item must follow its documentation, so that counts as code.
            is_documentation = language == "rust" and re.match("///(?!/)", mark)
            yield start, end, BLANK if mark[0] in "/# \t" and not is_documentation else QUOTE
            if directive.startswith("el") or (directive and re.match(NEVER, mark)):
                skipped_from, skipped_depth = end, len(conditions)
        elif len(conditions) == skipped_depth and directive == "endif":
            yield skipped_from, end, BLANK
            skipped_depth = 0
        if directive == "endif":
            del conditions[-1:]
    if conditions:
        raise Unclosed("the #if", conditions[-1])
