"""Which flaws count, what a message may say, and which changes keep a file's content."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from format_samples import PNG, flaw, stream, verdict, zipped

from vac import formats
from vac.read.change import Change
from vac.read.kinds import EXTENSIONS
from vac.read.version import Version

PROJECT = Path(__file__).parents[2]
PYTHON_2 = 'print "pears"\n'


def version(content):
    return None if content is None else Version(stream(content).read())


def counts(path, new, before=None, *, required, sealed=None):
    change = Change(path, version(before), version(new))
    found = formats.judge(change, required=required)
    if found and before:
        return not formats.is_excused(change.new, found, version(sealed or before))
    return found is not None


def test_a_file_that_is_not_required_must_be_whole_only_if_it_was():
    assert not counts("a.json", "[1,", required=False)
    assert not counts("a.json", "[1,", "[2,", required=False)
    assert not counts("a.zip", zipped({}), zipped({"a": "b"}), required=False)
    for before in "[1]", "[1]".encode("utf-16"), "[1]\n[2]\n", "[1] // one":
        assert counts("a.json", "[1,", before, required=False)
    assert counts("a.png", PNG[:-1], PNG, required=False)


def test_only_source_that_never_parsed_is_excused():
    assert not counts("a.py", PYTHON_2 * 2, PYTHON_2, required=True)
    assert not counts("a.xml", "<a>R&D 2</a>", "<a>R&D</a>", required=True)
    assert counts("a.py", PYTHON_2, required=True)
    assert counts("a.py", PYTHON_2, "f(1,\n", required=True), "it was cut at sealing"
    assert counts("a.py", PYTHON_2 + "f(1,\n", PYTHON_2, required=True), "it is cut now"
    assert counts("a.py", PYTHON_2 * 2, PYTHON_2, required=True, sealed="x = 1\n")
    assert counts("a.json", "{'a': 2}", "{'a': 1}", required=True)
    assert counts("a.png", "a chart", "a plot", required=True)


def test_names():
    paths = ["a/B.JSON", "a.tar.gz", "a.tsx", "a.md", "json", "a.json/b", "a.db"]
    assert list(map(formats.name_of, paths)) == ["json", "gzip", "typescript", *[None] * 4]


def test_without_its_parser_a_format_is_not_checked_and_says_so():
    program = (
        "import io, sys; sys.modules['yaml'] = sys.modules['tomllib'] = None\n"
        "from vac import formats\n"
        "assert 'vac.formats.archives' not in sys.modules\n"
        "for path in 'a.yaml', 'a.toml':\n"
        "    print(formats.name_of(path), formats.check(path, io.BytesIO(b'a = [')))"
    )
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["None"] * 4


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{\n"hunter2": hunter2}'),
        ("a.py", "x = 1\nhunter2 hunter2\ny = 2\n"),
        ("a.toml", "[hunter2]\n[hunter2]\nb = 1\n"),
        ("a.yaml", "a: 1\nb: !hunter2!x c\nd: 1\n"),
        ("a.xml", "<a>\n<hunter2></a>"),
        ("a.csv", "a,b,c\n1,hunter2"),
        ("a.go", "func f() {\n\thunter2(\x1b"),
    ],
)
def test_the_cause_has_the_place_and_only_the_quote_has_the_text(path, text):
    if not formats.name_of(path):
        pytest.skip("its parser is not installed")
    found = flaw(path, text)
    assert "line 2" in found.cause
    assert "hunter2" not in found.cause + found.advice
    assert "hunter2" in found.quote
    assert found.detail.isprintable()


def test_the_quote_is_from_the_right_part_of_a_long_line():
    assert "pear plum" in flaw("a.json", "[\n" + "1, " * 200_000 + "pear plum]").quote


def test_a_stream_is_read_from_its_start_and_left_open():
    for path, data in ("a.csv", b"a,b\n1,2\n"), ("a.png", PNG), ("a.zip", zipped({"a": "b"})):
        opened = io.BytesIO(data)
        assert formats.check(path, opened) is formats.check(path, opened) is None


def test_a_size_past_a_limit_is_named():
    for path, limit in ("a.json", "json_bytes"), ("a.py", "tree_bytes"), ("a.js", "code_bytes"):
        assert verdict(path, "[1, 2]", **{limit: 6}) == "whole"
        assert "6 bytes, and the limit is 5" in flaw(path, "[1, 2]", **{limit: 5}).cause


def keeps(old, new, path="a.json"):
    return formats.keeps_all(Change(path, version(old), version(new)))


def test_json_that_still_holds_every_value():
    old = '[\n  {"id": 1, "tags": ["a", "a"], "more": {}},\n  {"id": 2.50, "ok": true}\n]'
    kept = '[{"ok":true,"id":2.5},{"id":1,"tags":["a","a","b"],"more":{"c":1}},{"id":3}]'
    assert keeps(old, kept)
    assert keeps(old, f'{{"items": {kept}}}')
    assert keeps('{"a":   1}\n{"a":   2}\n', '{"a":1}\n{"a":2}', "a.jsonl")
    for lost in ('"a","a"', '"a"'), ("true", "1"), ("2.5", '"2.5"'), ("ok", "no"), ("more", "m"):
        assert not keeps(old, kept.replace(*lost))
    assert not keeps("[0.10000000000000000001]", "[0.1]")
    assert not keeps("[1] // why", "[1]")
    assert not keeps(old, kept[:-1])
    assert not keeps(old, kept, "a.txt")


def test_a_notebook_whose_outputs_were_cleared():
    def notebook(*cells):
        return json.dumps({"cells": [{"cell_type": "code", **cell} for cell in cells]})

    old = notebook({"source": ["a\n", "b"], "outputs": [1], "execution_count": 4}, {"source": "c"})
    assert keeps(old, notebook({"source": "a\nb", "outputs": []}, {"source": ["c"]}), "a.ipynb")
    assert not keeps(old, notebook({"source": "a\nb"}), "a.ipynb")
    assert not keeps(old, '{"cells": [1]}', "a.ipynb")
    drawn = notebook({"source": "a", "attachments": {"a.png": "AAAA"}})
    assert not keeps(drawn, notebook({"source": "a"}), "a.ipynb")


def test_the_manual_lists_every_extension():
    page = (PROJECT / "docs" / "damage.md").read_text(encoding="utf-8")
    page = page.partition("### What is checked")[2].partition("\n#")[0]
    listed = " ".join(re.findall(r"(?m)^\| `([a-z0-9 ]+)` \|", page)).split()
    known = " ".join(each for kinds in EXTENSIONS.values() for each in kinds.values()).split()
    checked = [
        each
        for each in known
        if formats.check(f"a.{each}", io.BytesIO(b"{")) or each in ["plist", "db"]
    ]
    assert set(checked) <= set(listed) <= set(known)
