"""The Markdown reader sees the headings and the code that markdown-it-py sees."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from kit import PROJECT

from vac.read import markdown

parse = pytest.importorskip("markdown_it").MarkdownIt().parse

BLOCKS = [
    "Pears ripen late.",
    "Two lines\nof text.",
    "# Title",
    "### Third ###",
    "#tag",
    "Underlined\n==========",
    "Second\n---",
    "***",
    "```\n# no heading\n\nx = 1\n```",
    "~~~py\n```\n~~~",
    "````md\n```\n# inner\n```\n````",
    "``` not`a fence",
    "Text.\n\n    # indented\n    code",
    "- one\n- two",
    "- one\n\n  ```\n  # a comment\n  ```",
    "1. one\n   # in a list",
    "10. ten\n    ```sh\n    ls\n    ```",
    "- one\n  - two\n\n    still text",
    "> quoted\n> # heading",
    "> ```\n> code\n> ```",
    "> ```\n> never closed",
    "<!--\n# hidden\n-->",
    "| a | b |\n|---|---|\n| 1 | 2 |",
]


def theirs(text):
    """Each heading's line and level, and the lines of code that have something in them."""
    tokens, lines = parse(text), text.split("\n")
    headings = {(each.map[0], int(each.tag[1])) for each in tokens if each.type == "heading_open"}
    blocks = (each.map for each in tokens if each.type in ("fence", "code_block"))
    return headings, {at for block in blocks for at in range(*block) if lines[at].strip()}


def ours(text):
    lines = {text.count("\n", 0, line.start): line for line in markdown.lines(text)}
    headings = {(at, line.level) for at, line in lines.items() if line.kind == markdown.HEADING}
    return headings, {at for at in lines if lines[at].kind in (markdown.CODE, markdown.FENCE)}


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(BLOCKS), max_size=6), st.sampled_from(["", "\n\n```\n# cut"]))
def test_blocks_in_any_order(blocks, end):
    text = "\n\n".join(blocks) + end
    assert ours(text) == theirs(text)


def test_the_manual():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        assert ours(text) == theirs(text), page.name


def test_prose_keeps_every_position_and_no_code():
    text = "A `[b]` and \\[c].\n\n```\n[d]\n```\n<!-- [e] -->\n[f]"
    shown = markdown.prose(text)
    assert len(shown) == len(text)
    assert [at for at, each in enumerate(shown) if each == "["] == [text.index("[f]")]
