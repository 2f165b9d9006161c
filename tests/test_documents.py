"""A required document is no reply, has no slot, and holds something."""

import bz2
import gzip
import io
import sqlite3
import struct
import tarfile
import zipfile
import zlib
from contextlib import closing

import pytest
from kit import PNG, put, refused

from vac import Expect, Workspace, WriteTool

BODY = "## Harvest\n\nThe north rows gave 40 crates.\n\n## Costs\n\nDiesel rose by a tenth.\n"
TITLES = [
    "",
    "# Orchard\n\n",
    "Orchard\n=======\n\n## Overview\n",
    "---\ntitle: Orchard\n---\n",
    "Orchard Report 2026\n\n",
    "**Orchard**\n\n**Team:** North\n\n",
]
REPLIES = [
    "Certainly! Here is your report:",
    "Sure, here’s the summary that you asked for.",
    "Here is the `orchard.md` file, based on your notes:",
    "I'm sorry, but I can't open that spreadsheet.",
    "Unfortunately, I am unable to access the web.",
    "I currently don't have access to the weather data.",
    "To answer this, I'll search for the latest prices.",
    "Prices vary a lot. Let me gather the figures first.",
    "好的，以下是您要的报告：",
    "抱歉，我无法完成这个任务。",
    "果园的数据比较分散，让我先搜索最新的资料。",
    "Thought: I now can give a great answer",
    "Action: search_web\nAction Input: pears",
    '{"name": "search", "arguments": {"q": "pears"}}',
    "API Error: 529 Overloaded",
    "Rate limit exceeded. Try again in 20 seconds.",
    "Here is the summary of this year's harvest:",
    "Below is the final report:",
    "Great! Now I can write it.",
    "I've created the report and saved it.",
    "The report has been saved to orchard.md.",
    "Sorry, I can't help with that.",
    "Hi! I couldn't find the harvest data.",
    "As a large language model, I have no orchard.",
    "Let me look at the barn's records.",
    "I'll start by reading the barn's records.",
    "Now I have enough information.",
    "The user wants me to write about pears.",
    "Please provide the figures so I can write this.",
    'search(query="pears")',
    "以下是果园的年度报告：",
    "Execution error",
    "Request timed out.",
    "You've hit your limit · resets 3am",
    "openai.BadRequestError: too long",
]
OPENINGS = [
    "I walked the north rows on Monday, and I will prune them in March.",
    "Here is the trouble with pears: they ripen from the inside.",
    "The pump was unable to reach the top field.",
    '"I\'m sorry, but I cannot come," the vet wrote.',
    "> Certainly, here is your report.\n\nThat is how the assistant began.",
    "Thoughts on the harvest follow.",
    "Action items are at the end.",
    "Rate limit exceeded errors fell by half this week.",
    "让我们先看看今年的收成。",
    "I don't see any frost damage on the north rows.",
    "I was unable to reproduce the leak.",
    "Here are the meeting notes.",
    "The gate was shut on Monday. Sorry for the inconvenience.",
    "Here is the file layout:",
    "As an AI engineer, I seldom see an orchard.",
    "load_data(path=None) reads the barn's records.",
    "API errors rose on Monday.",
    "Error 500 on checkout was the main complaint.",
    "Invalid API key errors stopped the sensors.",
    "Rate limit exceeded: 14 times.",
    "这次走访让我了解了果园。",
]


def problem(root, name, content, expect=None):
    """The reason for which the file is not delivered, however it came, or None."""
    ws = Workspace(root, {name: expect}, adopt=True, allow_shrink=True)
    put(root / name, content)
    found = ws.end_task()["problems"].get(name)
    (root / name).unlink()
    return found and found[1 : found.index("]")]


@pytest.mark.parametrize("title", TITLES)
def test_the_first_paragraph_is_not_the_model_talking(root, title):
    def reasons(openings):
        return {each: problem(root, "a.md", f"{title}{each}\n\n{BODY}") for each in openings}

    assert reasons(REPLIES) == dict.fromkeys(REPLIES, "malformed")
    assert reasons(OPENINGS) == dict.fromkeys(OPENINGS)


def test_a_search_that_is_narrated_further_down(root):
    first, second = "Let me gather prices:\n\n", "Let's search for more information on diesel:\n\n"
    assert problem(root, "a.md", f"# A\n\nPears pay.\n\n{first}{second}{BODY}") == "malformed"
    assert problem(root, "a.md", f"# A\n\nPears pay.\n\n{first}{BODY}") is None


def test_a_name_spares_by_whole_words(root):
    text = f"{REPLIES[3]}\n\n[Your Name]\n"
    for name in "cover_letter.md", "Email-3.txt", "prompts/a.md", "reportTemplate.md":
        assert problem(root, name, text) is None
    for name in "newsletter.md", "promptness.md", "blackmail.rst", "email_report.txt", "REPORT":
        assert problem(root, name, text) == "malformed"
    page = "<!DOCTYPE html>\n<html><head></head><body><div>"
    assert problem(root, "top.html", page) is None
    for name in "desktop.html", "top-sellers.html", "open_issues.html":
        assert problem(root, name, page) == "malformed"


@pytest.mark.parametrize("before", ["", "# Orchard\n\n", f"It took a while{', and more' * 30}.\n"])
@pytest.mark.parametrize("after", ["", "\nTell me if you want changes.\n"])
def test_a_fence_is_not_the_document(root, before, after):
    rows = ",\n".join(f'  "row {n}"' for n in range(40))
    for fence in f"```markdown\n{BODY * 5}```\n", f"```json\n[\n{rows}\n]\n```\n":
        assert problem(root, "a.md", before + fence + after) == "malformed"
        assert problem(root, "a.md", f"# Orchard\n\nThe export:\n\n{fence}\n{BODY}") is None


def test_a_title_and_talk_above_a_fence(root):
    text = f"# Orchard\n\nAll done.\n\n```markdown\n{BODY * 5}```\n"
    assert problem(root, "a.md", text) == "malformed"


def test_a_slot_anywhere_but_in_code_and_links(root):
    for slot in "[Your Name]", "[Insert date]", "[YOUR_NAME]", "[DATE]", "[您的姓名]", "[待填写]":
        assert problem(root, "a.md", f"{BODY}\nSigned, {slot}: yes\n") == "malformed"
        assert problem(root, "a.md", f"{BODY}\nSigned, **{slot}**\n") == "malformed"
        for form in "`{}`", "```\n{}\n```", "{}(a.md)", "{0}\n\n{0}: a.md", "<!-- {} -->":
            assert problem(root, "a.md", f"{BODY}\n{form.format(slot)}\n") is None
    assert problem(root, "a.md", f"{BODY}\n- [ ] Prune [1]\n- [x] Water [sic]\n") is None
    assert problem(root, "a.md", f"{BODY}\nBuy <Product Name> now.\n") == "malformed"
    assert problem(root, "a.md", f"{BODY}\nRun `sell <Product Name>`.\n") is None
    assert problem(root, "a.md", f"{BODY}\nCopyright [yyyy] [name of copyright owner]\n") is None


def test_a_slot_that_the_old_file_had_is_still_not_filled_in(root):
    put(root / "a.md", f"[Insert summary]\n\n{BODY}\n[Your Name]\n")
    with refused("malformed", root):
        Workspace(root, ["a.md"]).write_and_verify("a.md", f"Good.\n\n{BODY}\n[Your Name]\n")


def picture(rows, kind=2, depth=8, width=3):
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, len(rows), depth, kind, 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(rows)),
        b"IEND": b"",
    }
    return PNG[:8] + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


def archive(name, content):
    buffer = io.BytesIO()
    if name.endswith("zip"):
        with zipfile.ZipFile(buffer, "w") as made:
            made.writestr("out/a.txt", content)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as made:
            member = tarfile.TarInfo("out/a.txt")
            member.size = len(content)
            made.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def database(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    return path.read_bytes()


def test_each_format_says_whether_it_holds_anything(root, tmp_path):
    red = b"\xff\0\0"
    plain, by_left, by_above = b"\0" + red * 3, b"\1" + red + bytes(6), b"\2" + bytes(9)
    pairs = [
        ("a.png", picture([plain, by_left, by_above]), picture([plain, b"\2\0\0\1" + bytes(6)])),
        ("a.png", picture([b"\0\xe0"] * 2, 0, 1), picture([b"\0\xa0"] * 2, 0, 1)),
        *((name, archive(name, b""), archive(name, b"x")) for name in ("a.zip", "a.tar.gz")),
        (
            "a.db",
            database(tmp_path / "bare", "PRAGMA user_version = 1"),
            database(tmp_path / "made", "CREATE TABLE pears (name)"),
        ),
    ]
    for name, empty, filled in pairs:
        assert problem(root, name, empty) == "empty"
        assert problem(root, name, empty, Expect(min_rows=0)) is None
        assert problem(root, name, filled) is None


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_a_packed_file_is_judged_by_its_inner_name_too(root, suffix, pack):
    name, table = f"a.csv.{suffix}", b"fruit,crates\npear,40\nplum,90\n"
    assert problem(root, name, pack(table), Expect(columns=["fruit"], min_rows=2)) is None
    assert problem(root, name, pack(table), Expect(min_rows=3)) == "check"
    assert problem(root, name, pack(table + b"fig")) == "malformed"
    assert problem(root, name, pack(b"fruit,crates\n")) == "empty"
    assert problem(root, f"a.json.{suffix}", pack(b'{"a": [')) == "malformed"


def test_a_models_new_source_is_no_fence_even_if_it_is_not_required(root):
    ws = Workspace(root, ["a.md"], allow=["*"])
    tool, fenced = WriteTool(ws), "Here you go:\n\n```python\nx = 1\n```\n\nEnjoy!\n"
    assert tool.call({"path": "a.py", "content": fenced}).is_error
    assert not tool.call({"path": "notes.md", "content": fenced}).is_error
    assert ws.write_and_verify("a.py", fenced).verified, "a program may make such a fixture"


def test_json_under_a_tables_name_is_refused_only_if_it_is_required(root):
    put(root / "kept.csv", "a,b\n1,2\n")
    assert Workspace.idle(root).write_and_verify("kept.csv", '[{"a": 1}]').verified
    assert problem(root, "a.csv", '[{"a": 1}]') == "malformed"


@pytest.mark.parametrize(
    ("asked", "written", "counts"),
    [
        ("Summary", "3.1 📊 [**Summary**](#top): {#sum}", True),
        ("Summary", "（二）Summary <a id='s'></a>", True),
        ("Q&A: what's next", "Q&amp;A – What’s next?", True),
        ("Summary", "_ii\\. Summary_[^1]", True),
        ("Summary", "ℹ️ Summary", True),
        ("List<T>", "`List<T>`", True),
        ("60 day plan", "2. 60-day plan", True),
        ("60 day plan", "30 day plan", False),
        ("Top 5 risks", "Top 3 risks", False),
        ("Summary", "Summary of costs", False),
    ],
)
def test_a_heading_is_compared_by_its_words(root, asked, written, counts):
    found = problem(root, "a.md", f"## {written}\n\nGood.\n", Expect(headings=[asked]))
    assert found == (None if counts else "check")


@pytest.mark.parametrize(
    "total", ["Total,130", "GRAND TOTAL:,130", "North Total,130", "合计,130", "Source: the barn"]
)
def test_a_row_of_totals_is_no_row(root, total):
    table = f"fruit,crates\npear,40\nplum,90\n{total}\n"
    assert problem(root, "a.csv", table, Expect(min_rows=2)) is None
    assert problem(root, "a.csv", table, Expect(min_rows=3)) == "check"


def test_a_row_that_only_ends_in_that_word_counts(root):
    assert (
        problem(root, "a.csv", "task,days\nFix cart total,2\nShip,1\n", Expect(min_rows=2)) is None
    )


def test_a_filler_under_a_heading_is_nothing(root):
    assert (
        problem(root, "a.md", f"{BODY}\n## Risks\n\ntodo\n", Expect(headings=["Risks"])) == "check"
    )
    assert problem(root, "a.md", "# Risks\n\n<!-- new --> Frost came twice.\n") is None


def test_a_row_of_units_is_no_row(root):
    table = "fruit,weight,price\n,kg,$\npear,40,3\n,,4\n"
    assert problem(root, "a.csv", table, Expect(min_rows=2)) is None
    assert problem(root, "a.csv", table, Expect(min_rows=3)) == "check"


def test_sheet_picks_a_workbooks_sheet(root):
    book, saved = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Crates")
    for row in ["fruit", "crates"], ["pear", 40], ["Total", 40]:
        sheet.append(row)
    book.save(saved)

    def verdict(**terms):
        return problem(root, "a.xlsx", saved.getvalue(), Expect(**terms))

    assert verdict(sheet="Crates", columns=["fruit"], min_rows=1) is None
    assert verdict(sheet="Crates", min_rows=2) == verdict(sheet="Bins") == "check"
    assert verdict(columns=["fruit"]) == "check", "it is not clear which sheet is meant"


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"multipleOf": 0.01}, "19.99", "19.991"),
        ({"format": "date"}, '"2026-02-28"', '"2026-02-30"'),
        ({"format": "date-time"}, '"2026-03-31T08:00:00Z"', '"2026-04-31T08:00:00Z"'),
        ({"format": "uri"}, '"https://example.org/a"', '"see above"'),
        ({"format": "email"}, '"ann@example.org"', '"ann"'),
    ],
)
def test_a_schema_is_exact_and_checks_formats(root, schema, right, wrong):
    pytest.importorskip("jsonschema")
    expect = Expect(schema={"properties": {"a": schema}})
    assert problem(root, "a.json", f'{{"a": {right}}}', expect) is None
    assert problem(root, "a.json", f'{{"a": {wrong}}}', expect) == "check"
