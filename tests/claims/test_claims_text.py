"""Quotations and JSON values: the same content in another form is never refuted."""

import textwrap

from claims_support import R, U, V, check, expect, saved

PROSE = (
    "The well-known studio finished 25 works this week, and its margin rose by 2.5 points to "
    "-3 percent. “We’re confident,” said the café owner."
)


def quotes(*cases):
    return [({"value": value}, *rest) for value, *rest in cases]


def test_a_quotation_holds_whatever_the_wrapping(tmp_path):
    for width in range(12, 40):
        path = saved(tmp_path, "\ufeff" + "\r\n  ".join(textwrap.wrap(PROSE, width)))
        expect(path, "text_present", quotes((PROSE, V), (textwrap.fill(PROSE, 23), V)))


def test_a_wrapped_block_quotation(tmp_path):
    path = saved(tmp_path, "> " + "\n> ".join(textwrap.wrap(PROSE, 60)) + "\n\nSo a > b.")
    expect(path, "text_present", quotes((PROSE, V), ("> The well", V), ("So a b.", U)))


def test_misquotations(tmp_path):
    cases = quotes(
        ('"We\'re confident," said the cafe\u0301 owner', V),
        ("finished 31 works this week", R, "finished 25 works this week"),
        ("THE WELL-KNOWN STUDIO", R, "The well-known studio"),
        ("rose by 25 points", R),
        ("rose by -2.5 points", R),
        ("5 works", U, "cuts a number"),
        ("margin rose by 2", U, "cuts a number"),
        ("3 percent", U, "cuts a number"),
        ("zzzzzzzzz", R),
    )
    expect(saved(tmp_path, PROSE), "text_present", cases)


def test_a_word_is_not_cut_from_its_negation(tmp_path):
    path = saved(tmp_path, "It is impossible to say. We cannot go, so don’t. See pages 10-\n20.")
    cases = quotes(
        ("possible to say", U, "negation"),
        ("We can", U),
        ("so do", U),
        ("impossible to say. We cannot", V),
        ("pages 10-20", V),
    )
    expect(path, "text_present", cases)


def test_chinese_breaks_anywhere(tmp_path):
    cases = quotes(
        ("本周总作品 25 件，全部通过。", V), ("总作品25件", V), ("总作品 31 件", R, "25")
    )
    expect(saved(tmp_path, "本周总作\n品 25 件，全\n部通过。"), "text_present", cases)


def test_what_cannot_be_read_as_plain_text_is_not_absent(tmp_path):
    for content in (
        "> research &amp;\n> development",
        "<b>research</b> &amp; development",
        "**research** & [development](page.md)",
        "research & devel-\nopment",
        '"research\\n\\u0026 development"',
        "research & development".encode("utf-16"),
        "research & development".encode("utf-16-le"),
        "café research".encode("latin-1"),
        "%PDF-1.4\n",
    ):
        result = check(saved(tmp_path, content), "text_present", value="research & development")
        assert result.verdict == U, content


DOCUMENT = """\ufeff{"total": 25, "rate": 0.1, "ok": true, "none": null, "a/b": {"~": 1, "": 2},
"items": [{"name": "x"}, 1.0], "big": 9007199254740993, "long": 0.10000000000000000001,
"twice": {"k": 1, "k": 2}, "nan": NaN}"""


def test_json_values(tmp_path):
    cases = [
        ("/total", 25.0, V),
        ("/total", 31, R, "is 25"),
        ("/total", "25", R),
        ("/total", "0x19", R),
        ("/rate", 0.1, V),
        ("/ok", 1, R),
        ("/items/1", True, R),
        ("/none", None, V),
        ("/absent", None, R),
        ("/totl", 25, R, '["total"'),
        ("/a~1b/~0", 1, V),
        ("/a~1b/", 2, V),
        ("/items", [{"name": "x"}, 1], V),
        ("/items", [{"name": "x"}], R),
        ("/items/01", 1, R, "length 2"),
        ("/items/-1", 1, R),
        ("/items/0/name/0", "x", R),
        ("/big", 9007199254740992, R),
        ("/long", 0.1, U, "more digits"),
        ("/twice/k", 2, U, "twice"),
        ("/twice", {"k": 2}, U, "twice"),
        ("/nan", 1, U),
        ("total", 25, U, "JSON Pointer"),
        ("/~2", 25, U, "JSON Pointer"),
    ]
    claims = [({"pointer": pointer, "expected": value}, *rest) for pointer, value, *rest in cases]
    expect(saved(tmp_path, DOCUMENT), "json_value", claims)


def test_what_is_not_json_is_inconclusive(tmp_path):
    for content in ('{"a": 1', '{"a": 1}\n{"a": 1}', "", "[" * 10**5):
        assert check(saved(tmp_path, content), "json_value", pointer="/a", expected=1).verdict == U
