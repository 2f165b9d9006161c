"""Parts of the exchange with a model that ended up in a file, and files that only quote them."""

import pytest
from damage_cases import malformed as found
from damage_cases import wrong
from kit import SMALL, put

from vac import Workspace, WriteRefused
from vac.damage import large

REPORT = "# Orchard\n\nThe pears were pruned.\n\n## Pump\n\nIt ran for 41 hours.\n"
SCRIPT = "function f() {\n  return 1;\n}\n"
LEAKS = [
    "<think>\nHeadings first.\n</think>\n",
    "<thinking>Headings first.</thinking>\n",
    "Headings first.\n</think>\n",
    "Headings first.</think>",
    "[THINK]Headings first.[/THINK]\n",
    "<|channel|>analysis<|message|>Headings first.<|end|>\n",
    "<|im_start|>assistant\n",
    "<｜Assistant｜>",
    '<tool_call>\n{"name": "write_file"}\n</tool_call>\n',
    'Thought: look it up\nAction: search\nAction Input: {"q": "pump"}\n',
    "**Thought:** I know it now\n**Final Answer:** here it is\n",
    "Thought: look it up\nAction: search\nObservation: nothing\n",
    "<reasoning>\nHeadings first.\n</reasoning>\n",
    "Thought 1: look it up\nAction 1: Search[pump]\n",
    "思考：先查资料\n行动：search\n行动输入：水泵\n",
]
MARKERS = [
    "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n",
    "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n",
    "------- SEARCH\na\n=======\nb\n+++++++ REPLACE\n",
    ">>>>>>> REPLACE\n",
    ">>>>>>> 1a2b3c4 (Prune the pears)\n",
    ":start_line:10\n-------\n",
    "*** End Patch\n",
]


@pytest.mark.parametrize(("rule", "leaks"), [("reasoning", LEAKS), ("edit_marker", MARKERS)])
def test_a_leak_is_found_wherever_it_stands(rule, leaks):
    for path, text in ("a.md", REPORT), ("a.js", SCRIPT), ("a.txt", REPORT):
        middle = [text + leak + text.upper() for leak in leaks]
        assert not wrong(rule, middle, path)
        assert not wrong(rule, [f"{text}\n".replace("\n", "\r\n") for text in middle], path)
        assert not wrong(rule, [text.encode("utf-16") for text in middle], path)
        assert not wrong(rule, [b"\xff\n" + text.encode() for text in middle], path)
        assert all(found(path, leak + text) for leak in leaks)


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("a.md", "# Marks\n\n```\n{}\n```\n\nStrip them.\n"),
        ("a.md", "# Marks\n\n~~~text\n{}\n~~~\n"),
        ("a.py", 'SAMPLE = """\n{}\n"""\n'),
        ("a.ts", "const sample = `\n{}\n`;\n"),
        ("a.rs", 'const SAMPLE: &str = r#"\n{}\n"#;\n'),
        ("a.sh", "cat <<'EOF'\n{}\nEOF\n"),
        ("a.java", "/*\n{}\n*/\nclass A {{}}\n"),
        ("a.html", "<pre>\n{}\n</pre>\n<p>Strip them.</p>"),
        ("tests/fixtures/a.txt", "A sample:\n\n{}\nend\n"),
    ],
)
def test_text_that_only_quotes_a_leak(path, form):
    assert not wrong(None, [form.format(leak) for leak in LEAKS + MARKERS], path)


def test_text_that_looks_like_a_leak():
    pages = [
        "Strip `</think>` too.",
        "It ends at </think> each time.",
        "The <|im_end|> token ends it.",
    ]
    pages += [
        "In the diary:\n\nThought: I will fail\nAction: call a friend",
        "Action: Ann orders crates",
        "Title\n=======",
    ]
    pages += [
        "> >>>>>> wrote:\n>>>>>>> the pump is broken again",
        "So:\n\n    <<<<<<< SEARCH\n    a",
    ]
    pages += ["| Token | <|im_end|> |"]
    pages += ["Use this format:\n\nThought: why\nAction: which tool\nAction Input: its input"]
    assert not wrong(None, [f"# Notes\n\n{page}\n\nThe end.\n" for page in pages], "a.md")
    others = [("a.xml", "<reasoning>\n<step/>\n</reasoning>\n"), ("a.hs", "p = a<|>b<|>c\n")]
    others += [
        ("a.jsonl", '{"a": "<think>b</think>"}\n'),
        ("a.csv", 'q,a\n1,"\n<think>b</think>"\n'),
    ]
    others += [
        ("a.yml", "a: |\n  <<<<<<< SEARCH\n  b</think>\n"),
        ("prompt.txt", LEAKS[0] + "Go.\n"),
    ]
    others += [("a.tsx", "const a = (\n<Thinking>\nb\n</Thinking>\n);\n")]
    others += [("a.md", "# Tags\n\n<think> opens a block and </think> closes it.\n")]
    assert not wrong(None, others)


def test_a_conflict_that_was_there_must_be_resolved_if_the_file_is_required():
    old = SCRIPT + MARKERS[0]
    assert found("a.js", "g();\n" + old, old) == "edit_marker"
    assert found("a.js", "g();\n" + old, old, required=False) is None
    assert found("a.js", SCRIPT + "=======\ng();\n") == "edit_marker"


def test_a_reply_around_the_file():
    replies = ["Sure! Here is the file:", "Here's the updated version.", "好的，以下是完整代码："]
    assert not wrong("chat", [f"{reply}\n\n{SCRIPT}" for reply in replies], "a.js")
    assert not wrong("reply", [f"{reply}\n\n{REPORT}" for reply in replies], "a.md")
    assert not wrong(None, [f"{reply}\n\nThe pump ran well.\n" for reply in replies], "mail.txt")


def test_a_diff_in_place_of_the_file():
    hunk = "@@ -1,2 +1,2 @@\n-let a = 1;\n+let a = 2;\n let b;\n"
    headed = f"--- a/a.js\n+++ b/a.js\n{hunk}"
    diffs = [hunk, headed, f"diff --git a/a.js b/a.js\n{headed}"]
    diffs += ["*** Begin Patch\n*** Update File: a.js\n@@\n-a\n+b\n", "+let a;\n+let b;\n"]
    assert not wrong("diff", [("a.js", diff, "let c;\nlet a = 1;\nlet b;\n") for diff in diffs])
    assert found("a.txt", headed.replace("a.js", "a.txt")) == "diff"
    honest = [("a.patch", headed), ("changes.txt", headed), ("a.md", f"```diff\n{headed}```\n")]
    assert not wrong(None, [*honest, ("a.md", "---\ntitle: a\n---\nb\n"), ("a.sql", "--- a\nb;\n")])


GAPS = """\
// ... add the other 48 items here
// ... rest of the items
// ... 48 more
2, // ... add the other 48 here
// (continue for all 50 states)
/* ... remaining cases ... */
// ... (similar entries for other states)
// ... and so on
// Add the remaining handlers here
// TODO: add the remaining 45 states
// Repeat for the other months
// Implementation goes here
// Rest of the implementation here
// validation omitted for brevity
// ... existing code ...
// 其余省份以此类推
// ... resto del código ...
// ... wiring as in the old dashboard
// … weitere Felder
"""
REMARKS = """\
// ... and only then add the fee.
// Add more routes as needed
// Your code goes here
// TODO: handle the rest
// Continue with other children
// The remaining items are handled below
// Other options
// Loading more...
// Skip the rest of the line
// Repeat until done
// Continue for the other files
// ...
"""


def test_a_comment_for_code_that_was_never_written():
    def files(lines):
        return [f"const items = [\n  1,\n  {line}\n];\n" for line in lines.splitlines()]

    assert not wrong("unwritten", files(GAPS), "a.js")
    assert not wrong(None, files(REMARKS), "a.js")
    assert not wrong(None, [f"const doc = `\n{text}`;\n" for text in files(GAPS)], "a.js")
    assert not wrong(None, [f"```js\n{text}```\n" for text in files(GAPS)], "a.md")
    assert not wrong(None, files(GAPS), "exercises/a.js")
    assert not any(
        found("a.js", text, "const items = [];\n", required=False) for text in files(GAPS)
    )
    assert found("a.py", "def f():\n    # Implementation goes here\n    pass\n") == "unwritten"
    assert found("a.md", "# A\n\nBay 1.\n\n[Repeat for the other 7 bays]\n") == "slot"


def test_a_comment_that_heads_its_code_or_was_there_before():
    assert found("a.py", "# Repeat for the other axis\nturn(y)\n") is None
    assert found("a.py", "# Add the remaining items\nadd(items)\n") is None
    assert found("a.py", "a = 2\n# ... 48 more\n", "a = 1\n# ... 48 more\n") is None
    assert found("a.py", "a = 1\n# ... existing code ...\nb = 2\n", "a = 1\nb = 2\n") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_large_file_is_searched_piece_by_piece(encoding, root):
    rows = "a,b\n" * (large.PIECE // 3)
    ws = Workspace(root, ["a.csv"], limits=SMALL)
    put(root / "a.csv", f"{rows}[truncated]\n{rows}".encode(encoding))
    with pytest.raises(WriteRefused, match=f"line {large.PIECE // 3 + 1}, column 1"):
        ws.adopt("a.csv")
    put(root / "a.csv", f'k,v\n1,"\n{rows}<think>b</think>\n"\n{rows}'.encode(encoding))
    assert ws.adopt("a.csv").delivery_complete
