"""Each expectation is met, unmet, or cannot be told. Only the first passes."""

import json
import sys

import pytest
from kit import TEXT, put, refused, rows

from vac import ContractViolation, Expect, Workspace, WriteTool

TABLE = Expect(columns=["studio", "works"], min_rows=2)
SECTIONS = Expect(headings=["Summary", "Risks"])
SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}

MET = [
    ("a.md", Expect(contains=["25 pieces", "w\n\n25"], lacks=["31"]), TEXT.replace("\n", "\r\n")),
    ("a.md", Expect(contains=["café"]), "Un cafe\u0301.\n".encode("utf-16")),
    ("a.md", SECTIONS, "# SUMMARY\nGood.\n## 2. **Risks:** ##\n### Late\nTwo jobs.\n"),
    ("a.md", SECTIONS, "Summary\n=======\nGood.\n\nRisks\n-----\n```\n# none\n```\n"),
    ("a.md", SECTIONS, "## 📊 Summary {#top}\nGood.\n## ⚠️ II. Risks\nTwo jobs.\n"),
    ("a.md", SECTIONS, "## 一、Summary\n- Good.\n---\n## 2.Risks\n1. Two jobs.\n---\n"),
    ("a.md", SECTIONS, "---\n## Summary\n```x``` is good.\n## Risks\nFew.\n\n---\nBye.\n"),
    ("a.csv", TABLE, "studio,works\nNorth,11\nSouth,14\n"),
    ("a.csv", TABLE, "\ufeffWeekly works\n\nWorks;Extra;Studio\n1,5;a;North\n\n2;b;South\n"),
    ("a.csv", TABLE, "studio\tworks\r\nGenève\t1\r\nSud\t2\r\n".encode("cp1252")),
    ("a.json", TABLE, '[{"studio": "N", "works": 1}, {"studio": "S", "works": 2, "x": 0}]'),
    ("a.jsonl", TABLE, '{"studio": "N", "works": 1}\n{"studio": "S", "works": 2}\n'),
    ("a.csv", Expect(columns=["studio"], min_rows=0), "studio,works\n"),
    ("a.json", Expect(columns=["studio"], min_rows=0), "[]"),
]
UNMET = [
    ("a.md", Expect(contains=["31"]), TEXT, "'31'"),
    ("a.md", Expect(lacks=["25"]), TEXT, "Line 3"),
    ("a.md", SECTIONS, "# Summary\nGood.\n```\n# Risks\nNone.\n```\n", "lacks the heading 'Risks'"),
    ("a.md", SECTIONS, "# Summary\nGood.\n## Risks\n<!-- x -->\n## End\nBye.\n", "nothing under"),
    ("a.md", SECTIONS, "# Summary\nGood.\n# Risks\nTODO\n", "nothing under"),
    ("a.md", SECTIONS, "---\na: b\n# Risks\nc: d\n---\n# Summary\nGood.\n", "lacks the heading"),
    ("a.md", Expect(headings=["2026 results"]), "# 2025 results\nGood.\n", "lacks the heading"),
    ("a.md", Expect(headings=["C#"]), "# C\nGood.\n", "lacks the heading"),
    ("a.csv", TABLE, "studio,works\nTODO,TODO\nNorth,11\n???,???\nTotal,11\n", "1 row"),
    ("a.csv", TABLE, "studio,count\nNorth,11\nSouth,14\n", "'works'"),
    ("a.csv", TABLE, "Title\n\nstudio,works\nNorth,11\n,\n\n", "1 row"),
    ("a.json", TABLE, '[{"studio": "N", "works": 1}, {"studio": "S"}]', "Record 2"),
    ("a.json", TABLE, '{"studio": [1, 2], "works": [3, 4]}', "list of objects"),
    ("a.bin", Expect(lacks=["x"]), b"\0\1\2\xff", "could not be checked"),
    ("a.txt", Expect(lacks=["é"]), "Un café, merci.\n".encode("cp1252"), "could not be checked"),
    ("a.txt", TABLE, "<html><p>studio,works</p></html>\n", "could not be checked"),
]


@pytest.mark.parametrize(("name", "expect", "content"), MET, ids=range(len(MET)))
def test_met(root, name, expect, content):
    assert Workspace(root, {name: expect}).write_and_verify(name, content).delivery_complete


@pytest.mark.parametrize(("name", "expect", "content", "cause"), UNMET, ids=range(len(UNMET)))
def test_unmet_or_unknown(root, name, expect, content, cause):
    ws = Workspace(root, {name: expect}, adopt=True)
    with refused("check", root) as caught:
        ws.write_and_verify(name, content)
    assert cause in caught.value.detail
    put(root / name, content)
    problem = ws.delivery_state()["problems"][name]
    assert problem.startswith("[check]") and cause in problem


def test_a_file_has_its_own_least_sizes_beside_the_contracts(root):
    ws = Workspace(root, {"a.txt": Expect(min_lines=5), "b.txt": Expect(min_lines=1)}, min_lines=2)
    for name, count in ("a.txt", 4), ("b.txt", 1):
        with refused("too_small", root):
            ws.write_and_verify(name, rows(count))
        ws.write_and_verify(name, rows(count + 1))
    assert ws.end_task()


@pytest.mark.parametrize(
    ("name", "old", "lossy", "kept"),
    [
        ("a.csv", "n\n1\n1\n2\n", "n\n1\n2\n3\n", "n\r\n3\r\n2\r\n1\r\n1\r\n"),
        ("a.json", '[{"a": 1, "b": 2}]', '[{"a": 1, "b": 3}]', '[{"c": 0}, {"b": 2, "a": 1}]'),
        ("a.json", "[1, 2.5]", "[1.5, 2.5]", "[1.0, 2.50, 3]"),
        ("a.json", '{"rows": [1, true]}', '{"rows": [1, 1]}', '{"rows": [1, true, 2], "n": 3}'),
    ],
)
def test_keeps(root, ledger, name, old, lossy, kept):
    put(root / name, old)
    ws = Workspace(root, {name: Expect(keeps=True)}, ledger=ledger)
    ws = Workspace.resume(root, ledger) if ledger else ws
    (root / name).unlink()
    with refused("check", root):
        ws.write_and_verify(name, lossy)
    assert ws.write_and_verify(name, kept).delivery_complete


def test_a_schema_is_sealed_by_content_and_protected(root, ledger):
    pytest.importorskip("jsonschema")
    put(root / "schema.json", json.dumps(SCHEMA))
    ws = Workspace(root, {"a.json": Expect(schema="schema.json")}, allow=["*"], ledger=ledger)
    with refused("delivery", root):
        ws.write_and_verify("schema.json", '{"title": "anything goes"}')
    assert ws.write_and_verify("a.json", '{"n": 1}').delivery_complete
    put(root / "schema.json", "{}")
    with refused("check", root) as caught:
        ws.write_and_verify("a.json", '{"n": "hunter2"}')
    assert "$.n" in caught.value.problem.cause and "hunter2" not in caught.value.problem.cause
    assert ws.end_task()["losses"] == {"schema.json": "changed"}


def test_no_reference_in_a_schema_is_fetched(root, tmp_path):
    pytest.importorskip("jsonschema")
    elsewhere = put(tmp_path / "anything.json", "{}").as_uri()
    ws = Workspace(root, {"a.json": Expect(schema={"$ref": elsewhere})})
    with refused("check", root) as caught:
        ws.write_and_verify("a.json", "[1]")
    assert "none is fetched" in caught.value.detail


@pytest.mark.parametrize("schema", ["../s.json", "absent.json", {"type": "nonsense"}])
def test_a_schema_that_cannot_be_used_fails_the_sealing(root, tmp_path, schema):
    put(tmp_path / "s.json", "{}")
    pytest.raises(ContractViolation, Workspace, root, {"a.json": Expect(schema=schema)})


def test_without_jsonschema_sealing_says_how_to_get_it(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "jsonschema", None)
    with pytest.raises(ContractViolation, match="pip install"):
        Workspace(root, {"a.json": Expect(schema=SCHEMA)})


@pytest.mark.parametrize(
    "keys",
    [
        *({"min_rows": bad} for bad in (-1, "3", True)),
        *({"columns": bad} for bad in ("a", [""], [1])),
        *({"cites": [bad]} for bad in ("../a.csv", "/etc/a")),
        {"keeps": "yes"},
        {"schema": 7},
        {"cite_all": True},
    ],
    ids=ascii,
)
def test_an_invalid_expectation_names_its_key(keys):
    with pytest.raises(ContractViolation, match=next(iter(keys))):
        Expect(**keys)


def test_citations_are_checked_at_the_write_and_at_the_audit(root):
    put(root / "works.csv", "studio,works\nNorth,11\nSouth,14\n")
    files = {"report.md": Expect(cites=["*.csv"]), "sums.csv": None}
    ws = Workspace(root, files, allow=["*"])
    ws.write_and_verify("sums.csv", "kind,n\nall,25\n")
    report = 'We made [{} works](works.csv "sum(works)"), in [1 kind](sums.csv "count").\n'
    with refused("check", root) as caught:
        ws.write_and_verify("report.md", report.format(31))
    assert "25" in caught.value.detail
    with refused("delivery", root):
        ws.write_and_verify("works.csv", "studio,works\nNorth,17\nSouth,14\n")
    assert ws.write_and_verify("report.md", report.format(25)).delivery_complete
    assert not ws.write_and_verify("sums.csv", "kind,n\nall,25\nnone,0\n").delivery_complete
    assert list(ws.owed) == ["report.md"]


def test_the_model_is_told_what_is_expected(root):
    files = {"a.md": SECTIONS, "b.csv": TABLE, "out/*.md": Expect(min_files=8, keeps=True)}
    told = WriteTool(Workspace(root, files, protect=["tests/**"], must_pass=["make"])).description
    assert all(
        word in told for word in ("'Risks'", "'works'", "2 rows", "8 files", "tests/**", "make")
    )
    many = {f"part-{number}.md": SECTIONS for number in range(99)}
    assert len(WriteTool(Workspace(root, many, allow=["notes/**"] * 99)).description) <= 1024


def test_a_blank_file_has_nothing_to_keep(root):
    put(root / "a.json", "\n")
    ws = Workspace(root, {"a.json": Expect(keeps=True)})
    assert ws.write_and_verify("a.json", "[1]").delivery_complete


def test_a_workbook_is_a_table(root):
    book = pytest.importorskip("openpyxl").Workbook()
    ws = Workspace(root, {"a.xlsx": TABLE}, adopt=True)
    for row, complete in (["Studio", "Works"], False), (["N", 1], False), (["S", 2], True):
        book.active.append(row)
        book.save(root / "a.xlsx")
        assert ws.verify_all_delivered() is complete


def test_a_schema_neither_crashes_nor_tells_the_files_keys(root):
    pytest.importorskip("jsonschema")
    schema = {"additionalProperties": {"type": "number", "multipleOf": 0.1}}
    ws = Workspace(root, {"a.json": Expect(schema=schema)})
    for content in '{"hunter2": "x"}', '{"hunter2": 1e999}':
        with refused("check", root) as caught:
            ws.write_and_verify("a.json", content)
        assert "hunter2" not in caught.value.problem.cause
