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
        "research\xa0& development".encode("latin-1"),
        b"\x1f\x8b\x08\x00\x00\x00",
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


def test_a_json_number_within_a_tolerance(tmp_path):
    cases = [
        ({"pointer": "/rate", "expected": "0.14", "tolerance": 0.05}, V),
        ({"pointer": "/rate", "expected": 0.2, "tolerance": 0.05}, R, "is 0.1, not 0.2"),
        ({"pointer": "/ok", "expected": 1, "tolerance": 0.5}, U, "not a number"),
        ({"pointer": "/nan", "expected": 1, "tolerance": 0.5}, U, "not a number"),
        ({"pointer": "/total", "expected": 30, "tolerance": 100}, U, "says nothing"),
    ]
    expect(saved(tmp_path, DOCUMENT), "json_value", cases)


def test_an_ellipsis_stands_for_a_gap(tmp_path):
    cases = quotes(
        ("The well-known studio … rose by 2.5 points", V),
        ("...finished 25 works [...] its margin...", V),
        ("its margin ... finished 25 works", R),
        ("studio ... 31 works", R),
        ("studio ... 5 works", U, "cuts a number"),
        ("...", R),
    )
    expect(saved(tmp_path, PROSE), "text_present", cases)


def test_lines(tmp_path):
    path = saved(tmp_path, "import os\r\n\f\rdef parse_args(\n    argv):\n    pass\n")
    cases = [
        ({"value": "def parse_args( argv)", "lines": "3-4"}, V),
        ({"value": "parse_args", "lines": 3}, V),
        ({"value": "parse_args", "lines": "3-99"}, V),
        ({"value": "parse_args", "lines": "4-5"}, R, "starts on line 3"),
        ({"value": "parse_args( argv)", "lines": "3"}, R),
        ({"value": "exit", "lines": "9"}, R, "it has 5 lines"),
        *(({"value": "os", "lines": bad}, U, "lines must") for bad in (0, "2-1", "a", True, [1])),
    ]
    expect(path, "text_present", cases)
    expect(path, "text_absent", [({"value": "os", "lines": "2-5"}, V)])


def test_absence(tmp_path):
    cases = quotes(
        ("31 works", V),
        ("--studio", V),
        ("finished\n25 works", R),
        ("5 works", U),
        ("studio ... margin", U, "ellipsis"),
        ("wellknown", U, "markup"),
        (" ", U),
    )
    expect(saved(tmp_path, PROSE), "text_absent", cases)
    assert check(tmp_path / "gone.txt", "text_absent", value="a").verdict == U


def test_any_encoding_decides_what_no_unknown_byte_can_affect(tmp_path):
    for wide in ("utf-16", "utf-32", "utf-16-be"):
        expect(saved(tmp_path, PROSE.encode(wide)), "text_present", quotes((PROSE, V), ("tea", R)))
    path = saved(tmp_path, PROSE.encode("cp1252"))
    cases = quotes(
        ("finished 25 works", V),
        ("rose by 25 points", R),
        ("the café manager", R),
        ("the café owner", U, '"encoding"'),
        ("We're confident", U, '"encoding"'),
    )
    expect(path, "text_present", cases)
    expect(path, "text_absent", quotes(("manager", V), ("café", U, '"encoding"')))
    expect(path, "text_present", quotes((PROSE, V), ("the cafè", R)), encoding="cp1252")
    expect(path, "text_present", quotes((PROSE, U, "encoding must")), encoding="rot13")
    # In Shift-JIS, the second byte of this letter is that of an "A".
    cases = quotes(("A", U), ("xアy", U), ("z", R))
    expect(saved(tmp_path, "xアy".encode("shift_jis")), "text_present", cases)


def test_json_in_another_encoding(tmp_path):
    path = saved(tmp_path, '{"n": 3, "city": "Zürich", "größe": 4}'.encode("cp1252"))
    unknown = [
        {"pointer": "/city", "expected": "Zürich"},
        {"pointer": "/größe", "expected": 4},
    ]
    expect(path, "json_value", [(fields, U, '"encoding"') for fields in unknown])
    expect(path, "json_value", [(fields, V) for fields in unknown], encoding="cp1252")
    expect(path, "json_value", [({"pointer": "/n"}, V), ({"pointer": "/m"}, R)], expected=3)


def test_existence(tmp_path):
    saved(tmp_path, "", "empty.txt")
    (tmp_path / "folder").mkdir()
    cases = [
        ({"path": "empty.txt"}, V, "0 bytes"),
        ({"path": "gone.txt"}, R),
        ({"path": "empty.txt/inner"}, R),
        ({"path": "gone.txt", "expected": False}, V),
        ({"path": "empty.txt", "expected": False}, R),
        ({"path": "empty.txt", "expected": "no"}, U),
        ({"path": "folder"}, U, "not a regular file"),
        ({"path": "../gone.txt", "expected": False}, U, "outside"),
    ]
    expect(tmp_path, "file_exists", cases)


def test_absence_is_not_verified_of_a_place_that_was_not_meant(tmp_path):
    saved(tmp_path, "import pdb\n", "app.py")
    (tmp_path / "build").mkdir()
    cases = [({"path": "*.py"}, U), ({"path": "~/app.py"}, U), ({"path": "build"}, R, "folder")]
    expect(tmp_path, "file_exists", cases, expected=False)
    expect(tmp_path, "text_absent", [({"lines": "40-50"}, U, "1 line")], path="app.py", value="pdb")


def test_a_link_that_leads_nowhere_was_not_removed(tmp_path, symlinks):
    (tmp_path / "latest").symlink_to("gone")
    expect(tmp_path, "file_exists", [({"expected": False}, U), ({}, R)], path="latest")
