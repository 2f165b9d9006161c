"""Text that was damaged on its way from the model, and honest text that looks like it."""

from damage_cases import malformed as found
from damage_cases import wrong
from kit import SMALL, put

from vac import Workspace


def test_a_file_that_is_not_required_is_refused_only_for_new_damage():
    assert found("a.txt", "a\n</content>", required=False) is None
    assert found("a.txt", "a\n</content>", "b\n</content>", required=False) is None
    assert found("a.txt", "a\n</content>", "b\n</content>") == "tool_tag"
    for old in b"a\n", "é\n".encode("cp1252"), "a\n".encode("utf-16"), b"a\n[truncated]":
        assert found("a.txt", "a\n</content>", old, required=False) == "tool_tag"


def test_binary_data_is_not_judged():
    assert found("a.dat", b"\xff\0\1\2\n</content>") is None


def test_a_page_that_is_too_large_to_hold_is_judged_by_its_end(root):
    ws, page = Workspace(root, ["a.html"], limits=SMALL, adopt=True), "<p>Pears.</p>\n" * 20_000
    put(root / "a.html", f"{page}<p cla")
    assert "cut off" in ws.delivery_state()["problems"]["a.html"]
    put(root / "a.html", page)
    assert ws.verify_all_delivered()


def test_text_that_stops_inside_a_character():
    cut = "周报正文".encode()[:-1]
    assert not wrong("cut_character", [cut, cut + b"\n"], "a.txt")
    assert not wrong(None, ["café".encode("cp1252"), "René, café\n".encode("cp1252")], "a.txt")


def test_markdown_that_stops_inside_a_fence():
    cut = [
        "```sql\nsel",
        "~~~\na",
        "````\n```\na\n```",
        "```\na\n```\n\n```py",
        "1. a\n   ```\n   b",
    ]
    cut += ["```\na\n``", "> ```\n> a", "```\r\na\r\n~~~"]
    cut += ["10. a\n    ```\n    b", "<!-- a -->\n```\nb", "Use `<!--`\n```\nb\n-->"]
    cut += ["A fence is ``` or tildes.\n\n```\na\n```\n\nb\n```\n\nThe end."]
    for end in "", "\n":
        assert not wrong("cut_fence", [f"# T\n\n{text}{end}" for text in cut], "a.md")
    whole = ["```\na\n```", "Use ```a``` here", "```a``` first", "````\n```\n````", "It stops mid"]
    whole += [
        "    ```\n\nstarts one",
        "Text.\n\n```md\n```py\na\n```\n```\n\n## More\n\nText.",
    ]
    whole += ["- ```\n  a\n  ```", "```\r\na\r\n```\r\nb", "> ```\n> a\n\nb"]
    whole += ["Type:\n\n    ```sh\n    ls", "\t```", "<!--\n```\n-->\nb", "<pre>\n```\n</pre>"]
    whole += ["Type:\n\n    ```\n\n```\na\n```", "- a\n\n      ```py"]
    for end in "", "\n":
        assert not wrong(None, [f"# T\n\n{text}{end}" for text in whole], "a.md")


def test_a_file_that_ended_in_an_open_fence_may_be_edited_above_it():
    assert found("a.md", "# B\n```\nls\n", "# A\n```\nls\n") is None
    assert found("a.md", "# A\n```\nl\n", "# A\n```\nls\n") == "cut_fence"


def test_html_that_stops_too_early():
    page = "<!DOCTYPE html>\n<html>\n<head><title>a</title></head>\n<body>\n<p>a</p>"
    cut = ['<a><b c="1" d', '<a><b c="x > y', "<a>x</a", "<a>x<", "<a><!-- x > ", "<a><b>tex"]
    cut += ["<SCRIPT>if (a > b) {", "<p>a</p><p>b", page]
    whole = ["<p>a < b", "<ul><li>a<li>b</ul>", "<script>a<b</script>", "<body><div>", "a<br>b"]
    whole += ["<div>{% endblock %}", "<p title=it's>a</p>", "<p>I <3 you</p>", "<b>a</b> and b"]
    whole += [f"{page}</body>", "<!doctype html><title>a</title><div>b</div>"]
    for end in "", "\n":
        assert not wrong("cut_tag", [text + end for text in cut], "a.html")
        assert not wrong(None, [text + end for text in whole], "a.html")
    assert found("partials/header.html", page) is None


def test_a_file_wrapped_in_a_fence():
    wrapped = [("a.py", "```python\nx = 1\n```\n"), ("a.js", "\ufeff\n```\r\nx\r\n```\r\n\r\n")]
    wrapped += [("a.json", "~~~json\n{}\n~~~"), ("Makefile", "````make\na:\n````")]
    wrapped += [("a.py", "Here it is:\n```py\nx = 1\n```\n"), ("a.sh", "```bash\nls\n```\nDone.\n")]
    wrapped += [("a.md", "```md\n# T\n\n```sh\nls\n```\n```\n"), ("a.MD", "```\n# T\n\nText\n```")]
    wrapped += [("a.md", "```markdown\n# T\n\n```\nls\n```\n\nEnd\n```"), ("a.txt", "```\nhi\n```")]
    wrapped += [("a.cs", "Here it is:\n\n```csharp\nclass A {}\n```\n\nIt does nothing.\n")]
    wrapped += [("a.py", "好的：\r\n```\r\nx = 1\r\n```\r\n完成"), ("a.rs", "```\nfn f() {}\n")]
    wrapped += [
        ("a.py", "x = 1\n```\n"),
        (
            "a.md",
            "Sure! Here is the report:\n\n```md\n# T\n\nSales rose, and costs fell too.\n```\n",
        ),
    ]
    wrapped += [("a.md", "```markdown\n# T\n```\n\nLet me know if you need more.\n")]
    assert not wrong("wrapped", wrapped)
    honest = ["```sh\nmake\n```\n", "```\n# build\nmake\n```\n", "```mermaid\ngraph TD\n```\n"]
    honest += ["Write a title so:\n\n```md\n# T\n```\n", "Here is the syntax:\n```md\n# T\n```\n"]
    assert not wrong(None, honest, "a.md")
    others = [("a.py", '"""Use:\n```python\nf()\n```\n"""\n'), ("a.rst", "~~~~~\nTitle\n~~~~~\n")]
    others += [("a.py", '"""Use:\n```python\nf()\n```"""\n'), ("a.yml", "A: |\n  ```yaml\n  ```\n")]
    others += [("a.yml", "a: |\n  ```yml\n  b: 1\n  ```\n"), ("a.txt", "Answer so:\n```\n1\n```\n")]
    others += [
        ("a.txt", "Here is the command:\n```\nls\n```\n"),
        ("README", "Run:\n```\nls\n```\n"),
    ]
    assert not wrong(None, [*others, ("a.txt", "```\na\n```\nand\n```\nb\n```\n")])


NOTICES = """\
[truncated]
... [TRUNCATED] ...
…(output truncated)
Sales rose by... [truncated]
Sales rose [output truncated]
<truncated 120 lines>
[... 4,096 characters truncated ...]
[Content truncated due to length limits]
(Results are truncated. Use a narrower pattern.)
Output truncated.
--- output truncated ---
// ... truncated
<!-- truncated -->
<response clipped><NOTE>Only part of this file is shown.</NOTE>
[Showing lines 1-28 of 40. Use offset=29 to continue.]
Showing first 100 lines of 250
(File has more lines. Use 'offset' parameter to read beyond line 2000)
(End of file - total 40 lines)
... 120 more lines
[350 more lines in file. Use offset=51 to continue]
… +25 lines (ctrl+o to expand)
[2000 lines omitted]
[Output limit reached]
[Continued in the next message]
--More--(45%)
[内容过长，已截断]
……（输出被截断）
[... Observation truncated due to length ...]
[Diff truncated]
[truncated for display]
Warning: truncated output (original token count: 9000)
(Output capped at 50 KB. Showing lines 1-20. Use offset=21 to continue.)
[Showing last 50KB of output]
... Lines 21-80 not shown ...
[Ausgabe gekürzt]
... (sortie tronquée)
[вывод обрезан]
"""
NOT_NOTICES = """\
The log was truncated.
truncated
(Figures are truncated to two decimals.)
Long output ends with "[truncated]"
Long output is marked `...[truncated]`
Long lines are marked [truncated].
print("...[truncated]")
x = rows[truncated]
[truncated](notes.md)
- output truncated
## Output truncated
Showing 10 of 50 results
Page 1 of 3
To be continued...
We added 20 more lines.
# ... 20 more lines unchanged
浮点数被截断为整数。
Use the offset parameter to read more.
(Long names truncated)
[Figures truncated to two decimals]
"""


def test_a_notice_as_the_last_line():
    def files(lines):
        return [f"# Report\r\n\r\n{line}\r\n\r\n" for line in lines.splitlines()]

    assert not wrong("notice", files(NOTICES), "a.md")
    assert not wrong(None, files(NOT_NOTICES), "a.md")


def test_a_notice_anywhere():
    lines = ["[truncated]", "... [TRUNCATED] ...", "... (120 more lines)", "[内容过长，已截断]"]
    lines += [
        "<truncated 120 lines>",
        "[... 4,096 characters truncated ...]",
        "[2000 lines omitted]",
    ]
    lines += ["Sales ro [truncated]", "销量……（内容已截断）", "Sales ro... [1200 more characters]"]
    lines += ["Sales ro…310 tokens truncated…in May.", "Sales ro... [truncated] in May."]
    lines += [
        "Sales ro[output truncated]",
        "[Showing lines 1-28 of 40. Use offset=29 to continue.]",
    ]
    assert not wrong("notice", [f"# Report\n\n{line}\n\nThe end.\n" for line in lines], "a.md")
    quoted = [f"# Report\n\n```\n{line}\n```\n\nThe end.\n" for line in lines]
    assert not wrong(None, quoted + [f"{x}\nThe end.\n" for x in NOT_NOTICES.splitlines()], "a.md")
    damaged = [
        ("a.js", "f();\n// ... [truncated]\ng();\n"),
    ]
    damaged += [("a.csv", "k,v\na,Sales ro...[truncated]\nb,c\n")]
    assert not wrong("notice", damaged)
    honest = [
        ("a.py", 'x = s + "...[truncated]"\ny = 1\n'),
        ("a.json", '{"a": "...[truncated]"\n}'),
    ]
    honest += [
        ("a.py", 'x = """\n[truncated]\n"""\n'),
        ("a.go", "// ends in ...[truncated]\nf()\n"),
    ]
    honest += [
        ("a.md", "It ends with ...[truncated] if long.\nb\n"),
        ("a.c", "// truncated\nf();\n"),
    ]
    honest += [("a.py", "x = [\n    [truncated],\n    (truncated),\n]\n")]
    honest += [("a.md", "If you get [output truncated] run it again.\nb\n")]
    assert not wrong(None, [*honest, ("run.log", "a\n[truncated]\nb\n")])


def test_a_notice_that_the_old_file_had_is_no_new_damage():
    old = "a\n[truncated]\nb\n"
    assert found("a.md", "c\n[truncated]\nd\n", old) is None
    assert found("a.md", old + "... (9 more lines)\nd\n", old) == "notice"


def test_a_last_line_after_a_lone_cr():
    assert found("a.md", "Sales\r[truncated]\r") == "notice"
    assert found("a.py", "```\rx = 1\r```\r") == "wrapped"


def test_blank_lines_do_not_hide_the_last_line():
    assert found("a.md", "Sales\n[truncated]" + "\n" * 2000) == "notice"


def test_a_long_number_in_the_last_line_is_read_once():
    assert found("a.md", f"Sales\n[{'1' * 200} lines of code]\n") is None


def test_a_tool_call_tag_that_closes_nothing():
    tags = ["\n</content>", "</content>", "\n</parameter>\n</invoke>", "\n</write_to_file>"]
    tags += ["\n</tool_call>", "\n</parameter></function>", "\n</arg_value>", "\n</file_text>"]
    tags += ["\n</x:parameter>", "\n</｜DSML｜invoke>", "<|im_end|>", "\n<｜tool▁call▁end｜>"]
    tags += ["\n<content>a</content>\n</content>", "\n[/TOOL_CALLS]", "\n</Content>"]
    tags += ["\n</apply_patch>", "\n</final_file_content>", "\n</content>]]>"]
    tags += ["\n</content>\n<line_count>1</line_count>", "\n</content>\n</unheard_of>"]
    assert not wrong("tool_tag", [f"Sales rose.{tag}\n" for tag in tags], "a.md")
    honest = ["<content>\na\n</content>", '<file\n  name="a">\n</file>', "</div>\n</body>"]
    honest += ["It ends with </content>", "`</content>`"]
    honest += ["</content>\nends a call.", "So:\n\n<function=f>\n</function>"]
    assert not wrong(None, [f"{text}\n" for text in honest], "a.txt")


def test_line_ends_that_arrived_as_two_characters():
    prose = [
        r"# T\n\nSales rose.",
        r"milk\neggs\ntea",
        r"a\r\nb\r\nc",
        r"# T\nIt's up",
    ]
    prose += [r'"# T\n\nSales"', r"Cost: $5\nTax: $1\nSum: $6" + "\n", r"第一行\n第二行\n第三行"]
    assert not wrong("escaped_lines", prose, "a.md")
    assert not wrong("escaped_lines", [r"a,b\n1,2", r'"a","b"\n"1","2"\n'], "a.csv")
    honest = [r"$\nu \neq \nabla f$", r"Open C:\new\notes\next.txt", r"See docs\new\notes.txt"]
    honest += [r"Write `a\nb\nc`", r"Use \n on Unix, \r\n on Windows, not \n.", r'say("a\nb\nc")']
    honest += [r'{"a": "b\nc\nd"}', "Two lines\n" + r"a\nb\nc"]
    assert not wrong(None, honest, "a.txt")
    assert found("a.sh", r"printf a\nb\nc") is None


def test_source_whose_line_ends_arrived_as_two_characters():
    sources = [("a.js", r"function f() {\n  g(\"a\");\n}\n"), ("a.py", r"# tool\nimport os\nf()")]
    sources += [
        ("a.sh", r"#!/bin/sh\nset -e\nls"),
        ("a.yml", r"a: 1\nb: 2\nc: 3"),
        ("a.go", r'"a\nb"'),
    ]
    sources += [("a.html", r"<ul>\n<li>a</li>\n</ul>"), ("a.sql", r"SELECT a\nFROM b;\n")]
    assert not wrong("escaped_lines", sources)
    honest = [("a.py", r'print("a\nb\nc\n")'), ("a.js", r"s.replace(/\n\n/g, `\n`).split('\n')")]
    honest += [("a.c", r"// Ends lines with \n, not \r\n, and \n again"), ("a.sh", r"tr a \\n")]
    honest += [("a.ts", "let a;\n" + r"f(`${a ? `${b}\n\n` : ''}\n\n`);" + "\n")]
    assert not wrong(None, [*honest, ("a.tex", r"$\nu \neq \nabla f$")])


def test_nuls_and_terminal_codes():
    damaged = [("a.ts", 'f("\0");\n'), ("a.md", "Sales\0\0\0"), ("a.csv", "a,b\n1,\x002\n")]
    damaged += [("a.sh", "\x1b[32m#!/bin/sh\x1b[0m\nls\n"), ("a.txt", "\x1b[1;31mFAILED\x1b[0m\n")]
    damaged += [("a.js", b"f\0();\n\xff")]
    assert not wrong("control", damaged)
    honest = [("a.ts", r'f("\0\x1b[0m");'), ("a.sh", "RED='\x1b[31m'\n"), ("a.py", "a\n\f\nb\n")]
    assert not wrong(None, [*honest, ("run.log", "\x1b[1mok\x1b[0m\n"), ("files.lst", "a\0b\0")])
    assert found("a.txt", "\x1b[1mok\x1b[0m\nb\n", "\x1b[1mok\x1b[0m\na\n") is None
