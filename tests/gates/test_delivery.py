"""Gate 1: a file under the wrong name, or in the wrong place, is not a delivery."""

import pytest
from kit import TEXT, listing, put, refused

from vac import Contract, Workspace


def test_the_refusal_says_what_is_owed_and_the_nearest_name(root):
    ws = Workspace(root, ["done.md", "summary.csv", "out/report.md"])
    ws.write_and_verify("done.md", TEXT)
    for wrong in "report_final.md", "Report.MD", "report.md", "OUT/report.md":
        with refused("delivery", root) as caught:
            ws.write_and_verify(wrong, "")
        assert caught.value.path == wrong
        assert "owed: summary.csv, out/report.md." in caught.value.detail
        assert "name is 'out/report.md'" in caught.value.detail


def test_another_letter_case_is_corrected_even_when_all_is_delivered(root):
    ws = Workspace(root, ["report.md"])
    ws.write_and_verify("report.md", TEXT)
    with refused("delivery", root) as caught:
        ws.write_and_verify("Report.md", TEXT)
    assert "'report.md'" in caught.value.detail


def test_the_refusal_does_not_call_a_deleted_file_delivered(root):
    ws = Workspace(root, ["a.md"])
    ws.write_and_verify("a.md", TEXT)
    (root / "a.md").unlink()
    with refused("delivery", root) as caught:
        ws.write_and_verify("b.md", TEXT)
    assert "owed: a.md" in caught.value.detail


@pytest.mark.parametrize("length", [5, 100])
def test_the_detail_is_short_and_whole_however_long_the_contract(root, length):
    ws = Workspace(root, [f"{'d' * length}/{'n' * length}{number}.md" for number in range(500)])
    with refused("delivery", root) as caught:
        ws.write_and_verify("x" * 200, TEXT)
    assert " more. " in caught.value.detail and caught.value.detail.endswith("required name.")


def test_a_bare_name_matches_at_any_depth_and_its_latest_receipt_counts(root, ledger):
    ws = Workspace(root, ["report.md"], ledger=ledger)
    for path in "a/b/report.md", "c/report.md", "a/b/report.md", "c/report.md":
        assert ws.write_and_verify(path, TEXT).delivery_complete
        assert ws.delivery_state()["files"]["report.md"]["path"] == path
    (root / "c/report.md").unlink()
    assert ws.delivery_state()["missing"] == ["report.md"]


def test_the_file_at_the_root_is_the_one_that_counts(root, ledger):
    ws = Workspace(root, ["report.md"], allow=["drafts/**"], ledger=ledger)
    ws.write_and_verify("out/report.md", TEXT)
    put(root / "report.md", "stale\n")
    assert ws.delivery_state()["unverified"] == ["report.md"]
    with refused("delivery", root) as caught:
        ws.write_and_verify("out/report.md", TEXT)
    assert "path 'report.md'" in caught.value.detail
    assert not ws.write_and_verify("drafts/report.md", TEXT).delivery_complete
    assert ws.write_and_verify("report.md", TEXT).delivery_complete


def test_a_namesake_is_neither_replaced_nor_searched_for(root):
    put(root / "vendor/README.md", "theirs\n")
    ws = Workspace(root, ["README.md"])
    for append in False, True:
        with refused("delivery", root):
            ws.write_and_verify("vendor/README.md", TEXT, append)
    assert ws.delivery_state()["missing"] == ["README.md"]


def test_a_pinned_name_outranks_a_bare_one(root):
    ws = Workspace(root, ["report.md", "out/report.md", "./top.md"])
    ws.write_and_verify("out\\report.md", TEXT)
    assert ws.delivery_state()["written"] == ["out/report.md"]
    with refused("delivery", root):
        ws.write_and_verify("out/top.md", TEXT)
    ws.write_and_verify("top.md", TEXT)
    assert ws.write_and_verify("report.md", TEXT).delivery_complete


def test_a_contract_that_pins_every_name(root):
    ws = Workspace(root)
    ws.seal(Contract(["a.md"], pinned=True))
    with refused("delivery", root):
        ws.write_and_verify("out/a.md", TEXT)
    assert ws.delivery_state()["missing"] == ["a.md"]


@pytest.mark.parametrize("pattern", ["caf{}.md", "d{0}/caf{0}.md"])
@pytest.mark.parametrize(("ours", "theirs"), [("\xe9", "e\u0301"), ("e\u0301", "\xe9")])
def test_names_compare_in_nfc_and_land_in_the_contracts_spelling(root, pattern, ours, theirs):
    name = pattern.format(ours)
    receipt = Workspace(root, [name]).write_and_verify(pattern.format(theirs), TEXT)
    assert receipt.path == name and receipt.delivery_complete
    assert [path for path, data in listing(root).items() if data] == [name]


def test_an_allowed_file_is_not_owed_and_has_no_floor(root):
    ws = Workspace(root, ["a.md"], allow=["notes/**"], min_bytes=20)
    assert not ws.write_and_verify("notes/x/y.txt", "x").delivery_complete
    assert ws.write_and_verify("a.md", TEXT).delivery_complete
    with refused("delivery", root):
        ws.write_and_verify("notes/../y.txt", TEXT)


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("*.log", "a.log x/y/a.log .log", "a.LOG a.logs"),
        ("notes/**", "notes/a notes/a/b", "notes x/notes/a notes2/a"),
        ("notes/", "notes/a/b", "notes"),
        ("out/*.md", "out/a.md", "out/x/a.md a.md"),
        ("src\\**\\t?.py", "src/t1.py src/a/b/t2.py", "src/t12.py"),
        ("./[ab].md", "a.md", "c.md x/a.md"),
        ("notes", "notes notes/a x/notes/a/b", "notes2/a"),
        ("out/old", "out/old/a/b", "out/a x/out/old/a"),
        ("**", "a a/b/.c", ""),
    ],
)
def test_globs(root, pattern, yes, no):
    ws = Workspace(root, ["report.txt"], allow=[pattern])
    for path in yes.split():
        ws.preview(path)
    for path in no.split():
        with refused("delivery", root):
            ws.preview(path)


def test_protect_outranks_allow_even_through_a_link(root, symlinks):
    (root / "link.log").symlink_to(put(root / "tests/x.log", "old\n"))
    ws = Workspace(root, ["a.md"], allow=["*.log"], protect=["tests/**"])
    for path in "tests/x.log", "link.log":
        with refused("delivery", root):
            ws.write_and_verify(path, TEXT)
