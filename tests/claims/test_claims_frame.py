"""A claim that is malformed, empty, repeated or aimed outside the target earns nothing."""

import hashlib
import json
import os
import pickle
import random

import pytest
from claims_binaries import elf, pe
from claims_support import R, U, V, check, saved

from vac import Workspace, judge_3state
from vac.claims import KINDS, OBSERVED, kinds, record, verify
from vac.claims.text import text_present
from vac.cli import main
from vac.hosts.brief import brief

TEXT = "The quick brown fox jumps over the lazy dog.\nPack my box with five dozen liquor jugs.\n"
TRUE = {"kind": "text_present", "value": "quick brown fox jumps over"}
FALSE = {"kind": "text_present", "value": "quick brown cat jumps over"}


@pytest.fixture
def source(tmp_path):
    (tmp_path / "root").mkdir()
    return saved(tmp_path / "root", TEXT, "source.txt")


def verdicts(claims, target):
    return [result.verdict for result in verify(claims, target).results]


def test_the_report(source):
    report = verify([{**TRUE, "id": "a"}, FALSE, {"kind": "nonsense"}], source)
    assert (report.verified, report.refuted, report.inconclusive) == (1, 1, 1)
    assert report.files == {"source.txt": hashlib.sha256(TEXT.encode()).hexdigest()}
    assert [bool(result) for result in report.results] == [True, False, False]
    assert (report.results[0].id, report.results[0].strength) == ("a", "observed")
    assert not (report or report.trustworthy or report.grounded)
    assert pickle.loads(pickle.dumps(report)) == report
    assert judge_3state(report.as_verdict()).state == "failed"
    assert verify(TRUE, source) and verify(TRUE, source).grounded
    assert not verify(TRUE, source, min_information=1.5).grounded
    assert not verify([], source, min_information=0).grounded
    assert verify([], source).as_verdict().state == "unknown"


def test_a_false_report_is_still_whole_as_json(source):
    report = verify(FALSE, source)
    for indent in (None, 2):
        assert json.loads(json.dumps(report, indent=indent))["results"][0]["verdict"] == R


def test_malformed_claims_are_inconclusive_with_the_cause(source):
    for claim, cause in [
        ({**TRUE, "vaule": "x"}, "is value meant"),
        ({"kind": "text_present", "params": {"value": "fox", "cuont": 2}}, "cuont"),
        ({**TRUE, "params": {"value": "dog"}}, "one value in params"),
        ({**TRUE, "params": []}, "params must be"),
        ({"kind": "text_present"}, "needs value"),
        ({"kind": "text_present", "value": " \n"}, "says nothing"),
        ({"kind": "text_present", "value": "\u200b"}, "says nothing"),
        ({"kind": "text_present", "value": 3}, "must be a string"),
        ({"kind": ["text_present"]}, "unknown"),
        ({"kind": "u16_at", "offset": True, "expected": 1}, "offset must be"),
        ({"kind": "u16_at", "offset": -1, "expected": 1}, "offset must be"),
        ({"kind": "python_api", "name": "os.path"}, "--allow-exec"),
        ({"kind": "python_api", "name": "os.path", "allow_exec": True}, "no field"),
        ("text_present", "an object"),
    ]:
        (result,) = verify(claim, source).results
        assert result.verdict == U and cause in result.detail, (claim, result.detail)


def test_no_value_of_any_field_raises(tmp_path):
    odd = [None, True, -1, 10**5000, 1e400, float("nan"), "", "\0", "\ud800", "0x", "9" * 5000]
    odd += [[], [""], [None], {}, {"a": []}, {"a": float("nan")}, {"a": 10**5000}, {(1,): 2}, b"x"]
    usual = {"value": "a", "pointer": "", "expected": "10", "stat": "sum", "column": "a"}
    usual |= {"offset": 512, "pattern": "61", "name": "a", "mnemonics": ["nop"], "function": "a"}
    files = {"csv_stat": "a\n1\n", "json_value": "[1]", "text_present": "a"}
    for kind, row in KINDS.items():
        path, fields = saved(tmp_path, files.get(kind, elf())), row.required + row.optional
        claim = {"kind": kind, **{name: usual[name] for name in fields if name in usual}}
        claims = [{**claim, n: v} for n in (*fields, "path", "id", "depends_on") for v in odd]
        json.dumps(verify(claims, path), allow_nan=False)


def test_observing_reads_a_value_and_vouches_for_nothing(tmp_path):
    path = saved(tmp_path, '{"total": 125}')
    asked = {"kind": "json_value", "pointer": "/total"}
    spellings = [asked, {**asked, "observe": True, "expected": 31}]
    report = verify([*spellings, {**asked, "params": {"observe": True}}], path)
    for result in report.results:
        assert (result.verdict, result.evidence, result.weight) == (OBSERVED, {"actual": 125}, 0)
    assert report.observed == 3 and not report and not report.trustworthy
    beside = verify([asked, {**asked, "expected": 125}], path)
    assert beside and beside.trustworthy and beside.grounded
    odd = [{**asked, "pointer": "/no"}, {**asked, "observe": "yes"}, {**TRUE, "observe": True}]
    assert verdicts([*odd, {**asked, "expcted": 1}], path) == [U] * 4


def test_dependencies(source):
    def claim(base, name, *needs):
        return {**base, "id": name, "depends_on": list(needs)}

    forwards = [claim(TRUE, "a", "b"), claim(TRUE, "b")]
    broken = [claim(FALSE, "c"), claim(TRUE, "d", "c"), claim(FALSE, "e", "d")]
    circle = [claim(TRUE, "f", "g"), claim(TRUE, "g", "f"), claim(TRUE, "h", "nobody")]
    twice = [claim(TRUE, "i"), claim(FALSE, "i"), claim(TRUE, "j", "i")]
    assert verdicts(forwards + broken + circle + twice, source) == [V, V, R, U, U, U, U, U, V, R, U]


def test_no_path_leaves_a_directory(source, tmp_path):
    outside = saved(tmp_path, TEXT, "secret.txt")
    inside = ["source.txt", "./source.txt", str(source)]
    escapes = ["../secret.txt", "..\\secret.txt", str(outside), "absent.txt", ".", None]
    claims = [{**TRUE, "path": path} for path in inside + escapes]
    assert verdicts(claims, source.parent) == [V] * len(inside) + [U] * len(escapes)


def test_no_symlink_leaves_a_directory(source, tmp_path):
    root, links = source.parent, {"in": "source.txt", "out": "../secret.txt", "up": "..", "o": "o"}
    saved(tmp_path, TEXT, "secret.txt")
    try:
        for name, target in links.items():
            (root / name).symlink_to(target)
        assert (root / "in").is_symlink()
    except (OSError, AssertionError):
        pytest.skip("no symlinks here")
    paths = ["in", "out", "up/secret.txt", "o", "o/../out", "o/../up/secret.txt"]
    assert verdicts([{**TRUE, "path": path} for path in paths], root) == [V, U, U, U, U, U]


def test_a_file_target_answers_for_no_other_file(source):
    saved(source.parent, TEXT, "other.txt")
    claims = [{**TRUE, "path": name} for name in ("source.txt", "other.txt")]
    assert verdicts(claims, source) == [V, U]
    assert verdicts(TRUE, source.parent / "absent.txt") == [U]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no FIFOs here")
def test_a_fifo_or_device_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for target in (tmp_path / "pipe", os.devnull):
        assert "not a regular file" in check(target, **TRUE).detail


def test_a_file_that_changes_under_the_check_decides_nothing(source, monkeypatch):
    def then_change(claim):
        finding = text_present(claim)
        source.write_bytes(b"something else")
        return finding

    monkeypatch.setattr(kinds, "function", lambda kind: then_change)
    assert "changed" in check(source, **TRUE).detail


def test_repeats_in_other_spellings_weigh_nothing(source):
    at, word = TEXT.index("quick"), b"quick brown"
    saved(source.parent, TEXT, "copy.txt")
    claims = [
        TRUE,
        {"kind": "text_present", "params": {"value": "quick  brown\nfox jumps over"}},
        {"kind": "text_present", "value": "brown fox"},
        {"kind": "string_present", "value": "quick brown fox"},
        {"kind": "bytes_at", "offset": hex(at), "expected": word.hex().upper()},
        {"kind": "u32_at", "offset": at, "expected": int.from_bytes(word[:4], "little")},
        {"kind": "pattern_present", "pattern": word.hex(" ").replace("20", "??")},
        {**TRUE, "path": "copy.txt"},
        {"kind": "text_present", "value": "five dozen liquor jugs"},
    ]
    report = verify([{"path": "source.txt", **claim} for claim in claims], source.parent)
    assert report and [result.weight for result in report.results] == [1, *[0] * 7, 1]


@pytest.mark.parametrize("copies", [50, 20_000])
def test_magic_padding_and_common_content_weigh_about_nothing(tmp_path, copies):
    rare, common = random.Random(0).randbytes(16), bytes(range(100, 132))
    for start in (elf(), pe(), b"\x89PNG\r\n\x1a\n" + bytes(64)):
        path = saved(tmp_path, start + bytes(64) + rare + common * copies)
        spans = [(0, 8), (len(start), 64), (len(start) + 80, 32), (len(start) + 64, 16)]
        data = path.read_bytes()
        claims = [
            {"kind": "bytes_at", "offset": a, "expected": data[a:][:n].hex()} for a, n in spans
        ]
        weights = [result.weight for result in verify(claims, path).results]
        assert weights == pytest.approx([0, 0, 0, 1], abs=0.03)


def test_exit_codes(source, capsys):
    def run(text, target=source):
        claims = saved(source.parent, text if isinstance(text, str) else json.dumps(text), "c.json")
        return main(["verify", str(target), "--claims-file", str(claims), "-C", str(source.parent)])

    odd = {"kind": "nonsense", "id": "\x1b[2J"}
    assert [run(each) for each in (TRUE, [odd, FALSE], [TRUE, odd], [])] == [0, 2, 3, 3]
    assert run("\ufeff" + json.dumps(TRUE)) == 0
    assert [run(each) for each in ("{", "3", '{"id": 1, "id": 2}', "[" * 10**5)] == [1] * 4
    assert run(TRUE, "absent.txt") == 1
    assert "\x1b" not in capsys.readouterr().out
    assert main(["verify", str(source), "--claim", json.dumps(FALSE), "--json"]) == 2
    assert json.loads(capsys.readouterr().out)["refuted"] == 1


def test_handoff_holds_only_what_was_checked_and_still_stands(source, tmp_path, capsys):
    root, ledger = source.parent, tmp_path / "ledger"
    ws = Workspace(root, ["report.md", "summary.csv"], min_bytes=5, ledger=ledger)
    ws.write_and_verify("report.md", "Foxes are quick.\n")
    said = {"path": "source.txt", "id": "HEARSAY", "note": "HEARSAY"}
    claims = [{**each, **said} for each in (TRUE, FALSE, {"kind": "HEARSAY"})]
    record(ws, verify({"kind": "text_present", "value": "Foxes", "path": "report.md"}, root))
    options = ["--ledger", str(ledger)]
    for _ in range(2):
        assert main(["verify", str(root), "--claim", json.dumps(claims), *options]) == 2
    capsys.readouterr()
    assert main(["handoff", "-C", str(root), *options]) == 0
    text = capsys.readouterr().out
    assert text == brief(ws) + "\n"
    assert "- report.md (17 bytes)" in text and "- summary.csv: " in text and "5 bytes" in text
    assert text.count('says "quick brown fox') == text.count('does not say "quick brown cat') == 1
    assert "HEARSAY" not in text + json.dumps(ws.history())
    source.write_bytes(b"rewritten")
    ws.end_task()
    assert "brown" not in brief(ws) and 'report.md says "Foxes"' in brief(ws)


def test_handoff_tells_files_apart_and_shows_the_sealed_claims(tmp_path, capsys):
    root = tmp_path / "root"
    options = ["-C", str(root), "--ledger", str(tmp_path / "ledger")]
    for folder in "ab":
        (root / folder).mkdir(parents=True)
        (root / folder / "n.json").write_text(f'"{folder}"', encoding="utf-8")
    claim = {"kind": "json_value", "pointer": "", "expected": "a"}
    sealed = tmp_path / "sealed.json"
    sealed.write_text(json.dumps({**claim, "path": "owed.json"}), encoding="utf-8")
    assert main(["seal", "--require", "owed.json", "--claims", str(sealed), *options]) == 0
    for folder in "ab":
        main(["verify", f"{folder}/n.json", "--claim", json.dumps(claim), *options])
    (root / "owed.json").write_text('"c"', encoding="utf-8")
    capsys.readouterr()
    assert main(["handoff", *options]) == 0
    text = capsys.readouterr().out
    assert 'is "a" (a/n.json)' in text and 'not "a" (b/n.json)' in text
    assert 'do not hold yet:\n- "" in owed.json is "c", not "a"' in text
