"""Gate 2: an empty shell is not a delivery."""

import sys

import pytest
from kit import TEXT, listing, put, refused, rows

from vac import Verdict, Workspace, WriteTool

CATEGORIES = "\0\x1b\u200b\ufeff\ue000\U000e0fff \xa0\u3000\u2028\u2029\u0301\ufe0f\u20dd"
BLANKS = ["", " \r\n\t", *CATEGORIES, *"\u115f\u1160\u2800\u3164\uffa0", "\u3000" * 200_000]


@pytest.mark.parametrize(
    "text", [None, 5, ["x"], {"a": 1}, bytearray(b"x"), "cut \ud83d"], ids=ascii
)
def test_content_that_is_not_text_or_bytes(root, text):
    with refused("invalid", put(root / "a.md", TEXT).parent):
        Workspace(root, locks=False).write_and_verify("a.md", text)


def test_append_must_be_a_boolean(root):
    with refused("invalid", put(root / "a.md", TEXT).parent):
        Workspace(root).write_and_verify("a.md", TEXT, append="false")


@pytest.mark.parametrize("options", [{}, {"required_files": ["a.md"]}, {"locks": False}], ids=str)
def test_nothing_visible(root, options):
    ws = Workspace(put(root / "a.md", TEXT).parent, **options)
    for blank in [*BLANKS, "".join(BLANKS), b"", b"\0\0", " \u200b\n".encode()]:
        for append in True, False:
            with refused("empty", root) as caught:
                ws.write_and_verify("a.md", blank, append)
    assert "comment line" in caught.value.detail


@pytest.mark.parametrize(
    "text", [".", "👍", "中", "\u3000" * 200_000 + "é", b"\0\1", b"\xa0"], ids=len
)
def test_one_visible_character_is_enough(root, text):
    assert Workspace(root).write_and_verify("a", text).bytes


@pytest.mark.parametrize("locks", [True, False])
def test_too_large(root, locks):
    ws = Workspace(root, max_bytes=6, locks=locks)
    with refused("too_large", root) as caught:
        ws.write_and_verify("new/a.md", "中文x")
    assert "7 bytes" in caught.value.detail and "is 6" in caught.value.detail
    ws.write_and_verify("a.md", "中文")
    with refused("too_large", root):
        ws.write_and_verify("a.md", "x", append=True)


def test_the_default_limit_is_8_mib(root):
    with refused("too_large", root):
        Workspace(root).write_and_verify("a.txt", "x" * (8 * 2**20 + 1))


def test_floors(root):
    ws = Workspace(root, ["a.md"], min_bytes=5, min_lines=3)
    for text in "a\nbbb\n", "a\rb\rc\r", "a\n\nb", b"\xff\n\nb":
        with refused("too_small", root):
            ws.write_and_verify("a.md", text)
    assert ws.write_and_verify("a.md", "a\nb\nc").delivery_complete


@pytest.mark.parametrize("floor", [{"min_bytes": 6}, {"min_lines": 3}], ids=str)
def test_only_what_this_task_wrote_reaches_a_floor(root, ledger, floor):
    put(root / "a.md", rows(50))
    ws = Workspace(root, ["a.md"], ledger=ledger, **floor)
    for _ in range(2):
        assert not ws.write_and_verify("a.md", ".\n", append=True).delivery_complete
        assert "at least" in ws.delivery_state()["problems"]["a.md"]
    assert ws.write_and_verify("a.md", ".\n", append=True).delivery_complete
    put(root / "a.md", rows(60))
    assert not ws.write_and_verify("a.md", ".\n", append=True).delivery_complete


def test_a_file_arrives_in_parts(root, ledger):
    checks = {"a.json": lambda data: b"3" in data}
    ws = Workspace(root, ["a.json"], min_bytes=4, checks=checks, ledger=ledger)
    for part in "[1", ",2,3", ",4":
        assert ws.write_and_verify("a.json", part, append=True).verified
        assert ws.delivery_state()["unverified"] == ["a.json"]
    assert ws.write_and_verify("a.json", "]", append=True).delivery_complete


def test_appends_cannot_talk_a_json_file_into_being_json_lines(root):
    ws = Workspace(root, ["new.json", "old.json"])
    put(root / "old.json", '{"a": 1}\n{"a": 2}\n')
    for part in '{"a": 1}\n', '{"a": 2}\n', '{"a"', ": 3}\n":
        ws.write_and_verify("new.json", part, append=True)
        ws.write_and_verify("old.json", part, append=True)
    assert ws.delivery_state()["written"] == ["old.json"]


def raises(error):
    raise error


@pytest.mark.parametrize(
    ("check", "told"),
    [
        (lambda data: False, "failed"),
        (lambda data: None, "did not confirm"),
        (lambda data: 1, "did not confirm"),
        (lambda data: {"ok": False, "error": "no total"}, "no total"),
        (lambda data: Verdict("unknown", "offline"), "offline"),
        (lambda data: raises(ValueError("row 3 has no date")), "row 3 has no date"),
        (lambda data: raises(ValueError("\x1b\n" * 10**5)), "send the whole file"),
        (lambda data: sys.exit(0), "SystemExit"),
    ],
)
@pytest.mark.filterwarnings("ignore:vac.*returned None")
def test_only_a_passed_check_passes(root, check, told):
    ws = Workspace(root, ["a.md"], checks={"a.md": check})
    with refused("check", root) as caught:
        ws.write_and_verify("out/a.md", TEXT)
    assert told in caught.value.detail
    assert not ws.write_and_verify("a.md", TEXT, append=True).delivery_complete
    assert ws.delivery_state()["problems"]["a.md"].startswith("[check]")
    assert told in WriteTool(ws).call({"path": "a.md", "content": TEXT}).text


def test_a_check_sees_the_whole_would_be_file(root):
    seen = []
    ws = Workspace(root, ["a"], checks={"a": lambda data: not seen.append((data, listing(root)))})
    ws.write_and_verify("a", b"\xff")
    ws.write_and_verify("a", b"\xfd", append=True)
    assert seen == [(b"\xff", {}), (b"\xff\xfd", {"a": b"\xff"})]


def test_bytes_that_are_text_are_judged_as_text(root):
    ws = Workspace(root, ["a.json"])
    with refused("malformed", root):
        ws.write_and_verify("a.json", b'{"cut": ')
    assert ws.write_and_verify("a.json", "[1]".encode("utf-16")).delivery_complete


def test_parts_that_split_a_character_add_up_to_text(root):
    ws, data = Workspace(root, ["a.json"]), '{"a": "é", "b": [1,'.encode()
    for part in data[:8], data[8:]:
        ws.write_and_verify("a.json", part, append=True)
    assert not ws.verify_all_delivered()


def test_a_binary_file_has_no_floor_on_lines(root):
    ws = Workspace(root, ["a"], min_lines=5)
    with refused("too_small", root):
        ws.write_and_verify("a", TEXT.encode("utf-16"))
    assert ws.write_and_verify("a", b"\x89PNG\0\1").delivery_complete


def test_the_first_gate_to_object_speaks(root):
    put(root / "a.json", "[\n" + "1,\n" * 50 + "1]")
    checks = {"a.json": lambda data: b"7" in data}
    ws = Workspace(root, ["a.json"], min_bytes=3, max_bytes=500, checks=checks)
    for reason, path, text in [
        ("escape", "../b", None),
        ("delivery", "b", None),
        ("invalid", "a.json", None),
        ("empty", "a.json", " " * 501),
        ("too_large", "a.json", "[" * 501),
        ("too_small", "a.json", "["),
        ("malformed", "a.json", "[1,"),
        ("check", "a.json", "[1]"),
        ("overwrite", "a.json", "[7]"),
    ]:
        with refused(reason, root):
            ws.write_and_verify(path, text)


def test_without_locks_only_the_receipt_counts(root, ledger):
    put(root / "a.json", rows(50))
    options = {"min_bytes": 99, "checks": {"a.json": lambda data: False}, "locks": False}
    ws = Workspace(root, ["a.json"], ledger=ledger, **options)
    assert not ws.write_and_verify("other.md", TEXT).delivery_complete
    assert ws.guard_overwrite("a.json", "[") is None
    assert ws.write_and_verify("a.json", "[").delivery_complete
    assert ws.write_and_verify("a.json", "[", append=True).delivery_complete
    put(root / "a.json", "[")
    assert not ws.verify_all_delivered()
