"""Finds the lines that stand alone and read like a placeholder, without grading every line."""

from __future__ import annotations

import sys
from itertools import islice

from . import kinds, phrases
from .scan import regex, windows

MAX_LINES = 100_000
MAX_GRADED = 20_000

_ASIDE = r"\(|\[|\.\.|…|⋯|（|【|。。"
_COMMENT = (
    r"#|//|/\*|\*|<!--|--|%|;|_|<#|<%|@\*|::|\"\"\"|'''|[!'\"] |'(?!.*')|[!{] ?\w+ \w"
    r"|\{ ?/\*|\{[#*-]|\{\{[!/-]|\{% comment|<\?php [/#]|pass +#|@?REM |@?[Rr]em |dnl |C {5}"
    r"|\xe3\x80\x80[\xe3\x80 ]*[#/]|\xc2\xa0[\xc2\xa0 ]*[#/]"  # behind wide or no-break spaces
)
_HOLDER = r"- |\+ |> |\| |\"|`|<[a-z]{1,4}>|<"
_BARE = (
    r"Rest |rest of |Remain|The re[sm]|All other|Other |Previous |Existing |Everything else"
    r"|Sections \d|其余|其餘|其他|其它|以下|此处|剩"
)
# Where it can be had, the possessive form is several times as fast on indented code.
_INDENT = r"[ \t]*+" if sys.version_info >= (3, 11) else r"[ \t]*"
# The first bytes of all the above. Most lines fail here, at the cost of one comparison.
_FIRST = r"""(?=[-#/*<%;!'_{":+>|(\[.@`ACEOPRSTdpr\xc2\xe2-\xef])(?!"\w|de|\{\n)"""
# A comment, an aside or a bare sentence.
STANDS_ALONE = (
    rf"\n{_INDENT}{_FIRST}((?:{_COMMENT}|(?:{_HOLDER})?(?:{_ASIDE}|{_BARE})"
    r"|<(?:rest|remaining|existing) )[^\n]{0,200})(?![^\n])"
).encode()
DRESSING = (
    r"(?i)^(?:@?rem |dnl |c {5}|<\?php|\[//\]:|pass +(?=#)|<[a-z]{1,4}>)|</[a-z]{1,4}>$"
    r"|\{% (?:end)?comment %\}"
)
ELEMENT = r"<[a-z]{1,4}>"
# Spread and rest syntax, tuples, lists, doctests, and Python's and YAML's own three dots.
SYNTAX = r"""[\[(*_"]*(?:\.\.\.)?[\w.]*[\])",;]*$|[\[(][^.]*,|\.\.\. +\w\S*[(=:]"""
ASIDE_IN_PROSE = rf"<!--|[*_>` ]*(?:{_ASIDE})(?!\.?,?$)"
HEADING = r"(?i)##+ (?!.*(?:\.\.\.|…|[(\[（]|\brest\b|remain|其余))"
END_OF_A_SENTENCE = r"[^\w.…(\[]*[a-z].*[^.]\.$"

CUES = frozenset(
    [word.encode() for letter in "RWSK" for word in phrases.WORDS[letter].split()]
    + b"before previously change changes changed modified shown repeated included".split()
)
PHRASE_CUES = rb"\.\.\.|s[ -](?:is|it was|they were)\b"
CHINESE_CUES = b"|".join([*(cue for cue in sorted(CUES) if not cue.isascii()), "…|⋯|。。".encode()])
LOWER_CASE_WORDS = b"".join(c.lower() if (c := bytes([n])).isalpha() else b" " for n in range(256))


def find(data: bytes) -> list[bytes]:
    """The distinct lines that stand alone and may be placeholders."""
    found: dict[bytes, None] = {}
    for _, window in windows(data):
        lines = regex(STANDS_ALONE).findall(b"\n" + window)
        if lines and len(found) < MAX_LINES and _has_cue(b"\n".join(lines)):
            found.update(dict.fromkeys(lines))
    return list(found)


def graded(lines: list[bytes], kind: str) -> dict[bytes, int]:
    """The grade of each line that reads like a placeholder, by its stripped text."""
    cued = map(bytes.strip, islice(filter(_has_cue, lines), MAX_GRADED))
    return {line: grade for line in cued if (grade := _grade(line.decode(errors="replace"), kind))}


def _has_cue(text: bytes) -> bool:
    return bool(
        not CUES.isdisjoint(text.translate(LOWER_CASE_WORDS).split())
        or regex(PHRASE_CUES).search(text)
        or (not text.isascii() and regex(CHINESE_CUES).search(text))
        or regex(phrases.AS_BEFORE_ELSEWHERE.encode()).search(text.lower())
    )


def _grade(line: str, kind: str) -> int:
    words = regex(DRESSING).sub("", line.lstrip())
    grade = phrases.grade(words)
    if not grade:
        return grade
    if regex(END_OF_A_SENTENCE).match(line):
        grade = phrases.LIKELY
    if kind in kinds.PROSE or regex(ELEMENT).match(line):
        # A .txt file may be a list of requirements, with comments.
        return (
            phrases.NO
            if _in_earnest(words.lstrip("# ") if kind == "txt" else words, grade)
            else grade
        )
    is_syntax = kind not in kinds.TABLE and line.isascii() and regex(SYNTAX).match(line)
    return phrases.NO if is_syntax else grade


def _in_earnest(line: str, grade: int) -> bool:
    """Headings, lists, sentences and the comments in code samples say such things of the world."""
    if regex(ASIDE_IN_PROSE).match(line):
        return False
    is_sentence = line.endswith((".", "。")) and not regex(phrases.DOTS).search(line)
    return (
        grade == phrases.LIKELY
        or bool(regex(HEADING).match(line))
        or (is_sentence and phrases.has_other_words(line))
    )
