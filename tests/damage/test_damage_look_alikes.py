"""Damage and its honest look-alike side by side, each sent through the tool as a model would."""

import json

import pytest

from vac import Workspace, WriteRefused, WriteTool

PAGE = "# Harbour\n\n## Traffic\n\nForty ships came.\nTwo left.\n\n## Cranes\n\nOne is idle.\n"
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 1\n'
THOUGHT = "<think>\nPlan it.\n</think>\n"
DAY = "## 1 March\n\n" + "".join(f"- Pump {name} runs.\n" for name in "ABCDEFGHIJ")
TABLE = "ship,tons\nAda,10\nBo,20\n"
KEY = "API_KEY=madeup-81mmQ2p0\n"
LINES = "".join(f"line_{n} = {n}\n" for n in range(12))
SECTIONS = "".join(f"## Pier {n}\n\nIt had {n} ships.\n\n" for n in range(8))
ROWS = TABLE + "".join(f"Ship {n},{n}\n" for n in range(9))
MODULE = '"""Tides.\n\nIt reads the gauge.\nIt writes a table.\n"""\n\nimport csv\nimport sys\n'
SCRIPT = "const a = load();\nconst b = sort(a);\nshow(a, b);\nsave(b);\n// Path: a.js"
ELEMENT = "const A = () => (\n<p>\n{}\n</p>\n);\n"
WIDE = "".join(f"question_{n}," for n in range(60)) + "end"
UNDERLINED = "Harbour\n~~~~~~~\n\nForty ships came.\nTwo left.\n"


def gap(text, aside):
    """The text with an aside in place of three of its lines, and the text."""
    lines = text.split("\n")
    return "\n".join([*lines[:4], aside, *lines[7:]]), text


# A name, the new text and perhaps the old one.
DAMAGED = [
    ("a.html", "<html><head></head><body>\n</body></html>"),
    ("a.html", "<html><body><h1>A</h1><h2>B</h2>\n<h2>C</h2></body></html>"),
    ("a.tex", "\\documentclass{article}\n\\begin{document}\nTODO\n\\end{document}\n"),
    ("a.yaml", "summary: TODO\nrisks: TBD\n"),
    ("a.csv", "# export\nship,tons\n"),
    ("a.md", "# A\n\nTo be filled in once the data arrives.\n"),
    ("a.md", "TODO(mia): write it\n"),
    ("a.md", "# 总结\n\nTODO：补充数据\n"),
    ("a.md", "# A\n\n(empty)\n\n# B\n\n(empty)\n"),
    ("a.md", "undefined"),
    ("a.json", '{"__type": "ThrottlingException", "message": "Rate exceeded"}'),
    ("a.txt", "Error in read.csv(x) : cannot open the connection\nExecution halted\n"),
    ("a.md", f"<思考>\n先列提纲\n</思考>\n{PAGE}"),
    ("a.py", "STATES = [\n    'AL',\n    # etc.\n]\n"),
    ("a.js", "const a = [\n  1,\n  // 其余 48 项同上\n];\n"),
    ("a.txt", f"$ python a.py\na.py:2: UserWarning: old\n  import b\nINFO start\n{TRACE}"),
    ("a.txt", "bash: line 1: pandoc: command not found\n"),
    ("failure_analysis.md", TRACE),
    ("prompt_review.md", THOUGHT + PAGE),
    ("a.md", f"{PAGE}<|im_end|>\n<|im_start|>user\nThanks<|im_end|>\n"),
    ("a.md", f"<|channel>thought\nPlan it.<channel|>{PAGE}"),
    ("a.md", f"```thinking\nPlan it.\n```\n{PAGE}"),
    ("a.md", f"{PAGE}</s>"),
    ("a.md", f"{PAGE}[TOOL_CALLS]write_file\n"),
    ("a.md", f"{PAGE}<function=write>\n<parameter=path>a.md</parameter>\n</function>\n"),
    ("a.md", f"思考：先查数据\n行动：search\n观察：完成\n{PAGE}"),
    ("a.sh", "make\n```\n\nLet me know if you need more!\n"),
    ("a.md", f"Warning: truncated output (original token count: 900)\n{PAGE}"),
    ("a.md", f"{PAGE}[Response was cut off due to the token limit]\n"),
    ("a.txt", "   tons\n0    10\n..  ...\n99   20\n\n[100 rows x 1 columns]\n"),
    ("a.py", "def sync():\n    # implement the sync logic here\n    pass\n"),
    ("a.py", repr(b"x = 1\ny = 2\n")),
    ("a.js", "f();\n// ... weitere Funktionen hier\n"),
    ("a.md", PAGE + "A fourth line.\n" + PAGE + "A fourth line.\n"),
    ("a.md", PAGE + "\n---\n\n" + PAGE.replace("Forty", "Fifty"), PAGE),
    ("a.csv", f"{TABLE}ship,tons\nCy,30\n"),
    ("a.log", "10:01 start\n10:02 done\n" * 2, "10:01 start\n10:02 done\n"),
    (".env", "API_KEY=your_api_key_here\n", KEY),
    (".env.local", "API_KEY=your_client_secret\n", KEY),
    ("examples/app/.env", "API_KEY=sk-...\n", KEY),
    ("a.ini", "api_key    =    ***\n", "api_key    =    madeup-81mm\n"),
    ("a.yaml", "Authorization: Bearer [REDACTED]\n", "Authorization: Bearer madeup-81mm\n"),
    ("a.xml", "<password>***</password>\n", "<password>madeup-81mm</password>\n"),
    *((name, *gap(LINES, "# ... existing entries ...")) for name in ("Gemfile", "CMakeLists.txt")),
    ("Dockerfile.prod", "```dockerfile\nFROM scratch\n```\n"),
    ("requirements.txt", "Here you go:\n\n```\nflask\n```\n"),
    ("go.mod", "@@ -1,2 +1,2 @@\n-go 1.21\n+go 1.22\n"),
    *(("a.md", *gap(SECTIONS, aside)) for aside in ("[existing content]", "(same as before)")),
    *(("a.csv", *gap(ROWS, aside)) for aside in ("...", "... (3 more rows)", "[existing rows]")),
    ("a.py", *gap(LINES, "# resto del código sin cambios")),
    ("a.py", *gap(LINES, "...  # unchanged")),
    ("a.py", "def sync():\n    # Your code goes here\n    pass\n"),
    ("a.js", "function f() {\n  // ... rest of the implementation here.\n}\n"),
    ("a.csv", "name,port\nAda,Oslo\nname,port\nBo,Rome\n", "name,port\nAda,Oslo\n"),
    ("a.csv", ",q1,q2\n0,1,2\n,q1,q2\n0,3,4\n", ",q1,q2\n0,1,2\n"),
    ("a.json", '{"ok": false, "error": "invalid_auth"}'),
    ("a.json", '{"success": false, "error": "No such user"}'),
    ("a.json", '{"detail": "Not authenticated"}'),
    ("a.md", f"```tool_code\nprint(search('ships'))\n```\n{PAGE}"),
    ("a.md", *gap(SECTIONS, "<!-- ... existing code ... -->")),
    ("a.md", *gap(SECTIONS, "<!-- Previous sections stay as they were -->")),
    ("a.md", *gap(f"Run this:\n\n```py\n{LINES}```\n", "# ... rest of the code unchanged ...")),
    ("a.rst", f"```rst\n{UNDERLINED}```\n"),
    ("a.rst", UNDERLINED.replace("\n", "\\n")),
    ("a.rst", f"{UNDERLINED}<response clipped>\nOne is idle.\n"),
    ("a.md", f"{SECTIONS * 3}Run `tide`: it is slow.".replace("\n", "\\n")),
    ("a.c", "/* Tides\\n * of the harbour\\n */\\nint tide;\\n"),
    ("requirements.txt", "flask\\nrequests\\nrich\\n"),
    ("a.py", f"{MODULE}{MODULE}print(1)\n", MODULE),
    ("a.js", f"{SCRIPT}{SCRIPT}", SCRIPT),
    ("a.jsx", ELEMENT.format("<<<<<<< HEAD\n<b />\n=======\n<i />\n>>>>>>> main")),
    ("a.jsx", ELEMENT.format("{a.map(b =>\n>>>>>>> REPLACE\nb)}")),
    ("a.jsx", ELEMENT.format("<|channel|>final<|message|>")),
    ("a.csv", f"{WIDE}\\n{'1,' * 60}1\\n"),
    ("a.csv", f"1: {WIDE * 3}\n2: {'1,' * 180}1\n", f"{WIDE * 3}\n{'1,' * 180}1\n"),
    ("a.md", "Copyright Â© the harbour.\n", "Copyright © the harbour.\n"),
    ("a.html", "<html><body><script>page = `<style></style></body>`;\nshow(pa"),
]
HONEST = [
    ("a.js", '/*! tides 1.0 */f("a\\nb\\nc");'),
    ("a.js", "const a = {\n  // ...defaults,\n  b: 1,\n};\n"),
    ("a.js", "const a = [\n  1,\n  // ... add more as needed\n];\n"),
    ("NOTES", "Build it so:\n\n```sh\nmake\n```\n"),
    ("a.html", '<html><body><div id="root"></div></body></html>'),
    ("a.yaml", "task: Paint\nstate: TODO\n"),
    ("a.json", '{"title": "Todo"}'),
    ("a.yaml", "todo: buy milk\n"),
    ("a.md", "TODO: order the cable\nTODO: call the pilot\n"),
    ("a.yaml", "password: Type...\n", "password: Type it here\n"),
    ("a.txt", "Error: 0.5%\n"),
    ("crash_report.txt", TRACE),
    ("fixtures/report.md", TRACE),
    ("system_prompt.txt", THOUGHT + PAGE),
    ("a.md", "Now 30, and it was <s>40</s>"),
    ("a.yaml", "stop:\n  - </s>\n"),
    ("a.php", f"<?php\n$p = <<<EOT\n{THOUGHT}EOT;\n"),
    ("a.sh", f"cat << EOF > a\n{THOUGHT}EOF\ncat <<end\n{THOUGHT}end\n"),
    ("a.tsx", "const A = () => (\n  <p>\n    {text}\n    ... (output truncated)\n  </p>\n);\n"),
    ("a.txt", "\x1b$BF|K\\8l\x1b(B\n"),  # ISO-2022-JP
    ("a.properties", "message=one\\ntwo\\nthree\n"),
    ("a.py", "def sync():\n    # add the retry logic here\n    retry(send)\n"),
    ("a.md", f"# Pumps\n\n{DAY}\n{DAY.replace('1 March', '2 March')}", f"# Pumps\n\n{DAY}"),
    ("a.md", f"{PAGE}\n```\n# Harbour\n```\n", PAGE),
    ("a.csv", f"{TABLE}\nApril\nship,tons\nCy,30\n", TABLE),
    ("a.csv", "yes,no\nno,no\nyes,no\n"),
    ("a.jsonl", '{"event": "heartbeat"}\n' * 2, '{"event": "heartbeat"}\n'),
    (".env.example", "API_KEY=your_api_key_here\n", KEY),
    ("a.py", 'assert hide(key) == "[REDACTED]"\n', 'assert hide(key) == "hidden-value"\n'),
    ("a.json", json.dumps(["Müller", 2]), '["Müller", 1]'),
]


def is_delivered(root, name, new, old=None):
    (root / name).parent.mkdir(parents=True)
    if old is not None:
        (root / name).write_bytes(old.encode())
    ws = Workspace(root, [name])
    WriteTool(ws).call({"path": name, "content": new})
    return ws.verify_all_delivered()


@pytest.mark.parametrize(("cases", "expected"), [(DAMAGED, False), (HONEST, True)])
def test_only_the_honest_file_is_delivered(cases, expected, tmp_path):
    answers = {case: is_delivered(tmp_path / str(n), *case) for n, case in enumerate(cases)}
    assert [case for case, answer in answers.items() if answer != expected] == []


def test_parts_cannot_end_with_a_placeholder(tmp_path):
    ws = Workspace(tmp_path, ["a.js"])
    ws.write_and_verify("a.js", "f();\n")
    assert ws.write_and_verify("a.js", "g();\n// ... existing code ...\n", append=True).withheld


def test_an_appended_shell_is_not_told_to_go_on(tmp_path):
    ws = Workspace(tmp_path, ["a.md"])
    assert "append=false" in ws.write_and_verify("a.md", TRACE, append=True).withheld


@pytest.mark.parametrize("text", ["# Title\n", "Text.\n\n```\ncode", f"{PAGE}[truncated]\n"])
def test_a_file_made_another_way_gets_no_advice_about_the_tool(text, tmp_path):
    ws = Workspace(tmp_path, ["a.md"])
    (tmp_path / "a.md").write_bytes(text.encode())
    with pytest.raises(WriteRefused) as refusal:
        ws.adopt("a.md")
    assert "append" not in refusal.value.detail


def test_a_cut_page_can_be_sent_again_in_parts_over_an_old_one(tmp_path):
    (tmp_path / "a.md").write_bytes(PAGE.encode())
    ws = Workspace(tmp_path, ["a.md"])
    tool, start = WriteTool(ws), {"path": "a.md", "content": f"{PAGE}\n```\nma"}
    assert "more=true" in tool.call(start).text
    tool.call({**start, "more": True})
    tool.call({"path": "a.md", "content": "ke\n```\n", "append": True})
    assert ws.verify_all_delivered()
