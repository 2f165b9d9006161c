"""Damages a real file in each of the ways that models do, for `replay_history.py --damage`.

Nothing here uses vac. Whether a cut is *visible*, so that a rule could see it at all, is decided by
the standard library's parser for that format.
"""

from __future__ import annotations

import ast
import csv
import io
import json
import re
import warnings
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import PurePosixPath
from random import Random
from typing import NamedTuple
from xml.parsers import expat

MIN_LINES = 12
PLACEHOLDERS = (
    "... rest of the code unchanged ...",
    "... existing code ...",
    "rest of the file remains the same",
    "(other functions unchanged)",
    "remaining content omitted for brevity",
    "... keep the existing implementation ...",
    "Previous sections stay as they were",
    "[Rest of the original content goes here]",
    "everything else is unchanged",
    "……其余代码保持不变……",
    "（以下内容同上，此处省略）",
    "其他部分不变",
)
COMMENTS = {
    "c h js ts rs java go cpp jsx tsx scss": "// {}",
    "css": "/* {} */",
    "html htm xml svg md": "<!-- {} -->",
    "rst txt csv tsv": "[{}]",
    "sql lua": "-- {}",
    "py rb sh r yml yaml toml cfg": "# {}",
}
NOTICES = (
    "...[truncated]",
    "[Output truncated at 30000 characters]",
    "[Showing lines 1-200 of 913. Use offset=201 to continue.]",
    "... (412 more lines)",
    "(File has more lines. Use 'offset' parameter to read beyond line 2000)",
    "<response clipped>",
    "[内容过长，已截断]",
)
TAGS = ("</content>", "</parameter>\n</invoke>", "</tool_call>", "</write_to_file>", "</function>")
REASONING = (
    "<think>\nThe user wants a small change.\n</think>",
    "<|channel|>final<|message|>",
    'Thought: I should save it\nAction: write_file\nAction Input: {"path": "a"}',
)
MARKERS = ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main", "<<<<<<< SEARCH", ">>>>>>> REPLACE")
NUMBERINGS = ("{:>6}\t", "{:>6}→", "{}: ", "{}|", "{:>4} | ", "L{}: ", "{:05}| ")
LANGUAGES = {"py": "python", "js": "javascript", "md": "markdown", "rs": "rust", "txt": "text"}
BINARY = "png jpg jpeg gif ico pdf zip gz docx xlsx xls odt woff woff2 ttf eot webp jar"


class Write(NamedTuple):
    path: str
    old: bytes | None
    text: str
    append: bool = False
    visible: bool = True
    note: str = ""


Spoiler = Callable[[str, bytes, Random], Write | None]


def as_text(data: bytes | None) -> str | None:
    try:
        return None if data is None or b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _extension(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


def _on_text(spoil: Callable[[Write, Random], Write | None], extensions: str = "") -> Spoiler:
    def spoiler(path: str, data: bytes, random: Random) -> Write | None:
        text = as_text(data) if not extensions or _extension(path) in extensions.split() else None
        if text is None or sum(1 for line in text.split("\n") if line.strip()) < MIN_LINES:
            return None
        return spoil(Write(path, data, text), random)

    return spoiler


def _cut(extensions: str, whole: Callable[[str], bool]) -> Spoiler:
    """Stops at a random character, as a token limit does."""

    def spoil(write: Write, random: Random) -> Write | None:
        if not whole(write.text):
            return None
        size = len(write.text.rstrip())
        text = write.text[: random.randrange(size // 4, size)].rstrip("\r\n")
        return write._replace(text=text, visible=not whole(text))

    return _on_text(spoil, extensions)


def _parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def whole(text: str) -> bool:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                parse(text.removeprefix("\ufeff"))
            except (SyntaxError, ValueError, RecursionError, csv.Error, expat.ExpatError):
                return False
        return True

    return whole


def _table(text: str) -> None:
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    if len({len(row) for row in rows if row}) > 1:
        raise ValueError("rows of different widths")


def _fences(text: str) -> None:
    if len(re.findall(r"(?m)^ {0,3}```[^`\n]*$", text)) % 2:
        raise ValueError("an open fence")


def _html(text: str) -> None:
    parser = HTMLParser()
    parser.feed(text)
    if parser.rawdata.startswith("<") or getattr(parser, "cdata_elem", None):
        raise ValueError("an open tag, comment or script")


def _wrapped(write: Write, random: Random) -> Write:
    language = LANGUAGES.get(_extension(write.path), _extension(write.path))
    end = random.choice(["", "\n"])
    return write._replace(text=f"```{language}\n{write.text.rstrip()}\n```{end}")


def _notice(write: Write, random: Random) -> Write:
    lines = write.text.splitlines(keepends=True)
    kept = "".join(lines[: random.randrange(len(lines) // 2, len(lines))])
    return write._replace(text=f"{kept}{random.choice(NOTICES)}\n")


def _tag(write: Write, random: Random) -> Write:
    return write._replace(text=f"{write.text.rstrip()}\n{random.choice(TAGS)}\n")


def _escaped(write: Write, random: Random) -> Write:
    return write._replace(text=write.text.replace("\r", "\\r").replace("\n", "\\n"))


def _placeholder(write: Write, random: Random) -> Write | None:
    styles = [style for names, style in COMMENTS.items() if _extension(write.path) in names.split()]
    if not styles:
        return None
    lines = write.text.splitlines(keepends=True)
    filled = [index for index, line in enumerate(lines) if line.strip()]
    count = random.randint(3, len(filled) // 3)
    first = random.randint(0, len(filled) - count)
    start, end = filled[first], filled[first + count - 1] + 1
    indent = lines[start][: len(lines[start]) - len(lines[start].lstrip(" \t"))]
    line = styles[0].format(random.choice(PLACEHOLDERS))
    lines[start:end] = [f"{indent}{line}\n"]
    # The edit that the model was asked for, somewhere else.
    lines.insert(random.randint(0, len(lines) - 1), "added_by_the_model\n")
    return write._replace(text="".join(lines), note=line)


def _numbered(write: Write, random: Random) -> Write:
    style, lines = random.choice(NUMBERINGS), write.text.removesuffix("\n").split("\n")
    lines[random.randrange(len(lines))] += " edited"
    text = "".join(f"{style.format(number)}{line}\n" for number, line in enumerate(lines, 1))
    return write._replace(text=text, note=text[:80])


def _put_in(*passages: str) -> Callable[[Write, Random], Write]:
    """Puts one of the passages between two lines. It may land in a string or a code sample."""

    def spoil(write: Write, random: Random) -> Write:
        lines, passage = write.text.splitlines(keepends=True), random.choice(passages)
        lines.insert(random.randrange(len(lines) - 1), f"{passage}\n")
        return write._replace(text="".join(lines), note=passage)

    return spoil


def _doubled(write: Write, random: Random) -> Write:
    lines = write.text.splitlines(keepends=True)
    lines.insert(random.randrange(len(lines)), "added_by_the_model\n")
    return write._replace(text="".join(lines), append=True)


def _mojibake(write: Write, random: Random) -> Write | None:
    encoding = random.choice(["cp1252", "latin-1", "cp1251", "cp437", "gbk"])
    text = write.text.removeprefix("\ufeff")
    misread = text.encode().decode(encoding, "replace")
    return None if text.isascii() else write._replace(text=misread, note=encoding)


def _question_marks(write: Write, random: Random) -> Write | None:
    if not any(letter.isalpha() for letter in write.text if not letter.isascii()):
        return None
    return write._replace(text=write.text.encode("ascii", "replace").decode())


def _over_binary(path: str, data: bytes, random: Random) -> Write | None:
    if _extension(path) not in BINARY.split() or as_text(data) is not None:
        return None
    return Write(path, data, "# Report\n\nSales rose.\n", append=random.random() < 1 / 2)


def _in_another_encoding(write: Write, random: Random) -> Write | None:
    for encoding in random.sample(["cp1252", "gbk", "shift_jis", "utf-16"], k=4):
        try:
            old = write.text.encode(encoding)
        except UnicodeEncodeError:
            continue
        if not write.text.isascii():
            return write._replace(old=old, note=encoding)
    return None


def _misread(write: Write, random: Random) -> Write | None:
    other = _in_another_encoding(write, random)
    if other is None or other.old is None:
        return None
    return other._replace(text=other.old.decode(errors="replace").replace("\0", ""))


def _mixed(write: Write, random: Random) -> Write | None:
    other = _in_another_encoding(write, random)
    return other and other._replace(text="café, 咖啡\n", append=True)


DAMAGES: dict[str, Spoiler] = {
    "JSON cut off": _cut("json", _parses(json.loads)),
    "Python cut off": _cut("py", _parses(ast.parse)),
    "table cut off": _cut("csv tsv", _parses(_table)),
    "Markdown cut off": _cut("md", _parses(_fences)),
    "XML or SVG cut off": _cut("xml svg", _parses(lambda t: expat.ParserCreate().Parse(t, True))),
    "HTML cut off": _cut("html htm", _parses(_html)),
    "wrapped in a fence": _on_text(_wrapped),
    "notice": _on_text(_notice),
    "tool-call tag": _on_text(_tag),
    "literal \\n": _on_text(_escaped, "md rst txt csv tsv py js rs c h css html yml"),
    "reasoning": _on_text(_put_in(*REASONING)),
    "edit markers": _on_text(_put_in(*MARKERS)),
    "notice in the middle": _on_text(_put_in(*NOTICES)),
    "appended again": _on_text(_doubled),
    "mojibake": _on_text(_mojibake),
    "? for letters": _on_text(_question_marks),
    "placeholder": _on_text(_placeholder),
    "line numbers": _on_text(_numbered),
    "text over binary": _over_binary,
    "U+FFFD for accents": _on_text(_misread),
    "two encodings": _on_text(_mixed),
}
