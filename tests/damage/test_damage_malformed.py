"""Text that was damaged on its way from the model, and honest text that looks like it."""

import json
import warnings

import pytest

from vac import damage
from vac.damage import json_syntax
from vac.damage.change import Change


def found(path, new, old=None, *, required=True, **flags):
    old, new = (x.encode() if isinstance(x, str) else x for x in (old, new))
    finding = damage.malformed(Change(path, old, new, **flags), required=required)
    assert finding is None or len(finding.detail) < 600
    return finding and finding.rule


def wrong(rule, cases, path=None):
    """The cases that do not get this rule's verdict. A case is a text, or a path and a text."""
    return [case for case in cases if found(*((path, case) if path else case)) != rule]


def test_json_is_exactly_one_value():
    bad = ['{"a": 1', "[1,]", "{'a': 1}", "[NaN]", "-Infinity", "{} {}", "[1]\n[2]\n", "None"]
    bad += ['{"a": 1} // note', '["a\tb"]', '["\\x"]', "[01]", "[1.]", "\u00a0{}", "[١]"]
    assert not wrong("json", bad, "out/Data.JSON")
    good = ["\ufeff{}", "3", '"a"', "null", ' [{"NaN": "é😀\\ud83d"}]\r\n', "9" * 5000, "[1e999]"]
    assert not wrong(None, [*good, "[" * 200 + "]" * 200], "data.json")


def test_deep_json_is_refused():
    assert not wrong("json", ["[" * 10**5, "[" * 600 + "]" * 600, '{"a":' * 2000], "a.json")


def test_json_in_windows_agrees_with_the_standard_parser(monkeypatch):
    sound = json.dumps({"abcdefgh,[": ['q"\\,]', {"k": [[1.5, None], {}]}], "é": "lettersé,x"})
    texts = [sound[:i] + x + sound[i + 1 :] for i in range(len(sound)) for x in ("", '"', "]", ",")]
    for text in [sound, *texts]:
        try:
            json.loads(text)
            valid = True
        except ValueError:
            valid = False
        for size in 1, 7:
            monkeypatch.setattr(json_syntax, "WINDOW", size)
            assert (json_syntax.first_fault(text.encode()) is None) == valid, text


COMMENTED = '{\n  // see http://example.org, "a\n  "url": "//x/*", /* b */\n  "c": [1,],\n}\n'


def test_configuration_files_may_have_comments():
    names = ["tsconfig.json", "web/tsconfig.build.json", ".vscode/launch.json", ".eslintrc.json"]
    for name in [*names, ".devcontainer/devcontainer.json", "JSConfig.json"]:
        assert found(name, COMMENTED) is None
        assert not wrong("json", [COMMENTED[:-3], "{} /* open", "[,]", "// nothing"], name)
    for name in "package.json", "data.json", "turbo_sales.json", "vscode/a.json":
        assert found(name, COMMENTED) == "json"


def test_a_dialect_passes_only_over_a_file_of_that_dialect():
    lines = '{"a": 1}\r\n\r\n{"a": 2}\r\n'
    assert found("a.json", COMMENTED, "[1, /* x */ 2]") is None
    assert found("a.json", lines + "[3]", lines) is None
    for new, old in (COMMENTED, "{}"), (COMMENTED, lines), (lines, "{}\n"), (lines, COMMENTED):
        assert found("a.json", new, old) == "json"
    assert found("a.json", COMMENTED, '{"cut": ') == "json"
    assert found("a.json", lines + '{"a"', lines, required=False) == "json"
    assert found("a.json", COMMENTED[:-3], COMMENTED, required=False) == "json"


def test_a_file_that_is_not_required_is_refused_only_for_new_damage():
    assert found("a.json", "[1,", required=False) is None
    assert found("a.json", "[1,", "[2,", required=False) is None
    assert found("a.json", "[1,", "[2,") == "json"
    for old in b"[1]", '["é"]'.encode("cp1252"), "[1]".encode("utf-16"):
        assert found("a.json", "[1,", old, required=False) == "json"
    assert found("a.py", "x = 1\n</content>", "f(", required=False) == "tool_tag"


def test_bytes_that_are_not_text_are_not_judged():
    assert found("a.json", b"\xff\0", text=False) is None


def test_an_excerpt_is_judged_by_its_ends():
    assert found("a.json", '[{"a": 1}, {"a2}]\n', excerpt=True) is None
    assert found("a.json", '[{"a": 1}, {"a": 2', excerpt=True) == "json"
    assert found("a.py", 'f("a\nx = 1', excerpt=True) is None
    assert found("a.csv", "a,b,c\n1,2,3\n1,2", excerpt=True) == "cut_row"
    assert found("a.xml", "<a><b c='<d/></b></a>", excerpt=True) is None
    assert found("a.xml", "<a><b/><b c", excerpt=True) == "cut_tag"


def test_python_that_stops_mid_construct():
    cut = ["f(1,", "x = [1,\n  2", 'x = "ab', "x = '''a\nb", 'f"{x', 'x = f"{d["a"]', "x = 1 +"]
    cut += ["def f():", "def f(a)", "class A", "if x:\n    ", "for a in b:  # each", "x =", "a.b."]
    cut += [
        "import",
        "from a",
        "from a import",
        "from a import b,",
        "x = 1 \\",
        "@cache",
        "x = a i",
    ]
    cut += ["try:\n    f()", "try:\n\tf()\nexc", "x = a if b", "f = lambda a", "@a\nde", "x = not"]
    cut += [
        "def f():\n    ret",
        "def f(\n    a,\n) -> int",
        'x = "a\\"',
        "async def",
        "with a as b",
    ]
    assert not wrong("cut_python", [f"import os\r\n{text}" for text in cut], "Main.PY")
    assert not wrong(None, [f"{text}\n" for text in cut], "main.py")


def test_whole_python_of_any_version_needs_no_final_newline():
    whole = ["x = 1.", "x = 1,", "x = ...", "f();", "from a import *", "# it's (open", "x = '('"]
    whole += ['x = "\\d\\\\"', "if a: b", "class A: ...", "try: a\nexcept* E: b", "return", "x = a"]
    whole += ["type X[T] = list[T]", 'f"{d["(#"]:#x} {{"', 'f"{x:\'>{w}}"', "t'{f'{'('}'}'"]
    whole += ['f"{\n  a  # it\'s\n}"', "print 'a',", "print a", "x = 'a\\\nb'", "# c:\\\nx = 1"]
    whole += ["x = a if b else c", "f = lambda a: a", "x = [a for a in b if c]", "x = 1\n    "]
    whole += [
        "def f():\n    '''try:\n'''",
        "for a in b:\n    yield",
        "@a\ndef f(): pass",
        "x = 1e3",
    ]
    whole += ["match a:\n    case 1 if b: c", "try:\n  a\nfinally:\n  b", "x = not a", "s = 1\ns"]
    whole += ['if"{"in a: b', "x = éin", "raise E from e", "oops = 'a\nx = 1", "x = (a\n  @ b)"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not wrong(None, whole, "main.py")


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_that_stops_mid_row(separator):
    def tables(*texts):
        return [t.replace(",", separator).replace("\n", e) for t in texts for e in ("\n", "\r\n")]

    rows = "id,name,note\n1,ann,x\n2,bo,y\n"
    cut = [rows + "3,c", rows + "3", rows + '3,cy,"a\nb', "a,b,c\n1,2", "Sales\n\n" + rows + "3,c"]
    cut += [rows + '3,"c,d"', '\ufeff"a,b",c\n"1\n2",3\n4', rows + "\n3,c", rows + '3,c,"a""b']
    cut += ["Sales, 2026\n" + rows + "3,c", rows + '3,"a\nb",c\n' * 2000 + '4,"a\nb"']
    assert not wrong("cut_row", tables(*cut), "a.CSV")
    whole = [rows + "3,cy,z", rows + "3,cy,", rows + '3,cy,"a\nb"', rows + '3,5" disk,z', "a,b"]
    whole += [rows + "3,c\n4,d,e\n5,f", rows + "\nmade on Monday", rows + "Total,3", rows + "# end"]
    whole += ["name\nann\nbo", "name\nann, b\ncy", rows + '3,"a,z\n4,d,e', rows + "3,c\n"]
    whole += [rows + '3,"a\n",c\n' * 2000 + '4,"a\n",c', rows + "3,c,d,e"]
    assert not wrong(None, tables(*whole), "a.csv")


def test_the_separator_is_the_one_that_fits():
    assert found("a.csv", "item;price\ntea;1,5\nrice;2,5\nsalt;3") is None
    assert found("a.csv", "item;price;tax\ntea;1,5;0\nrice;2,5") == "cut_row"
    assert found("a.tsv", "a\tb\nx, y\t1\nx, y\t2\nz\t3") is None


def test_markdown_that_stops_inside_a_fence():
    cut = [
        "```sql\nsel",
        "~~~\na",
        "````\n```\na\n```",
        "```\na\n```\n\n```py",
        "1. a\n   ```\n   b",
    ]
    cut += ["```\na\n``", "> ```\n> a", "```\r\na\r\n~~~"]
    assert not wrong("cut_fence", [f"# T\n\n{text}" for text in cut], "a.md")
    whole = ["```\na\n```", "Use ```a``` here", "```a``` first", "````\n```\n````", "It stops mid"]
    whole += [
        "    ```\n\nstarts one",
        "```md\n```py\na\n```\n```",
        "Title\n~~~~~\ntext",
        "```\na\n",
    ]
    whole += ["- ```\n  a\n  ```", "```\r\na\r\n```\r\nb", "> ```\n> a\n\nb"]
    assert not wrong(None, [f"# T\n\n{text}" for text in whole], "a.md")


def test_markup_that_stops_inside_a_tag():
    cut = ['<a><b c="1" d', '<a><b c="x > y', "<a>x</a", "<a>x<", "<a><!-- x > ", "<a><b>tex"]
    for name in "a.xml", "a.SVG", "a.html":
        assert not wrong("cut_tag", cut, name)
    assert not wrong("cut_tag", ['<?xml version="1.0"?>\n<a>\n<b/>', "<a><![CDATA[<b/>"], "a.xml")
    assert not wrong("cut_tag", ["<SCRIPT>if (a > b) {", "<p>a</p><p>b"], "a.html")
    whole = ["<a/>", "<a b='<>'></a >", "<a><![CDATA[<b]]></a><!-- <c -->", "<名>a</名>", "plain"]
    assert not wrong(None, [*whole, '<!DOCTYPE a [<!ENTITY b "c">]><a/>'], "a.xml")
    whole = ["<p>a < b", "<ul><li>a<li>b</ul>", "<script>a<b</script>", "<body><div>", "a<br>b"]
    whole += ["<div>{% endblock %}", "<p title=it's>a</p>", "<p>I <3 you</p>", "<b>a</b> and b"]
    assert not wrong(None, whole, "a.html")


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
        ("a.md", "Sure! Here is the report:\n\n```md\n# T\n```\n"),
    ]
    wrapped += [("a.md", "```markdown\n# T\n```\n\nLet me know if you need more.\n")]
    assert not wrong("wrapped", wrapped)
    honest = ["```sh\nmake\n```\n", "```\n# build\nmake\n```\n", "```mermaid\ngraph TD\n```\n"]
    honest += [
        "```markdown\n# T\n```\n\nrenders as\n\n```html\n<h1>\n```\n",
        "```md\n# T\n```\nEnd\n",
    ]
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
    assert not wrong(None, [*files(NOT_NOTICES), "[truncated]\nis what it prints.\n"], "a.md")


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
    honest += ["It ends with </content>", "`</content>`", "<|im_start|>user\nhi<|im_end|>"]
    honest += ["</content>\nends a call.", "<function=f>\n</function>"]
    assert not wrong(None, [f"{text}\n" for text in honest], "a.txt")


def test_line_ends_that_arrived_as_two_characters():
    prose = [
        r"# T\n\nSales rose.",
        r"milk\neggs\ntea",
        r"a\r\nb\r\nc",
        r"# T\nIt's up",
        r"a\\nb\\nc",
    ]
    prose += [r'"# T\n\nSales"', r"Cost: $5\nTax: $1\nSum: $6" + "\n", r"第一行\n第二行\n第三行"]
    assert not wrong("escaped_lines", prose, "a.md")
    assert not wrong("escaped_lines", [r"a,b\n1,2", r'"a","b"\n"1","2"\n'], "a.csv")
    honest = [r"$\nu \neq \nabla f$", r"Open C:\new\notes\next.txt", r"See docs\new\notes.txt"]
    honest += [r"Write `a\nb\nc`", r"Use \n on Unix, \r\n on Windows, not \n.", r'say("a\nb\nc")']
    honest += [r'{"a": "b\nc\nd"}', "Two lines\n" + r"a\nb\nc", r"\\nas\new\notes"]
    assert not wrong(None, honest, "a.txt")
    assert found("a.sh", r"printf a\nb\nc") is None
