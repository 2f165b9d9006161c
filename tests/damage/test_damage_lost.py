"""Writes that would destroy what a file holds, and honest edits that look like them."""

import re

import pytest
from damage_cases import lost as found


def steps(*numbers):
    return "".join(f"def step_{n}(x):\n    return x + {n}\n\n" for n in numbers)


OLD = steps(*range(10))
PLACEHOLDERS = """\
# ... rest of the code unchanged ...
// ...existing code...
/* Rest of file remains the same */
 * (remaining methods omitted for brevity)
<!-- other sections as before -->
{/* ... existing JSX ... */}
{# the rest of the template is unchanged #}
-- remaining queries unchanged
; everything else stays the same
% ... previous chapters ...
REM rest of script unchanged
' Rest of the module is not shown
# REST OF THE CODE HERE
# rest of the code
# existing code
-- Existing schema code...
# imports unchanged
# step_3 through step_6 are unchanged
# validation logic remains the same
// ... keep existing code (handlers for login and logout)
// ... rest of the reducer
// ... other endpoints ...
# (no changes below)
# same as before
# ...
pass  # rest unchanged
... (rest of the file) ...
...existing code...
[Previous content continues here]
<rest of file unchanged>
<p>... remaining content ...</p>
The rest of the document remains unchanged.
# ……其余代码保持不变……
// 其他方法不变
/* 此处省略原有代码 */
# 其餘程式碼不變
（以下内容同上）
// ... 原有逻辑 ...
# 省略其他字段
# === EXISTING CODE ===
# The rest of the code hasn't changed
Other sections remain unchanged.
@* rest of the view unchanged *@
'''rest of the code unchanged'''
Rem rest of the script unchanged
{ /* rest of the code unchanged */ }
{* rest of the template unchanged *}
{{-- rest of the view unchanged --}}
\u3000# 其余代码不变
\u00a0 \u00a0 # rest of the code unchanged
// ✂️ rest unchanged
// getters and setters omitted
# TODO: paste the rest of the original code here
// [Previous code remains the same until line 120]
# Rest of the file unchanged, see the previous version
// 后面的内容和之前一样，不再重复
// 为简洁起见，省略其余部分
// ... resto del código ...
# ... остальной код без изменений
// ... 既存のコード ...
"""
REMARKS = """\
# Existing callers rely on the rest of the tuple being unchanged after a retry.
# Return the remaining items unchanged
# Existing rows are left unchanged by the migration
# Process the rest of the file
# Keep existing behaviour
# Other methods
# same file
# REST handlers
# The rest of the arguments are passed through unchanged.
# Remaining work
# The order is unchanged.
# Loading other files...
# TODO: implement the rest
# ... and then we sort them
print("rest of the code unchanged")
x = 1  # rest unchanged
"rest of the code unchanged",
rest = unchanged
...
...rest,
...existing
[first, ...rest]
(rest, other)
*rest,
[Previous page](a.md)
**（5）其他方法**
# 其余情况返回空值
# 如果文件不变则跳过
# Leave other fields unchanged
# Add more tests here
# Загрузка...
# Procesa el resto del archivo
# Le reste de la division
'rest of the code unchanged',
{ ...rest }
{ existing, content }
!unchanged &&
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_placeholder_where_lines_vanished(end):
    def verdict(line):
        new = f"{steps(0, 1, 2)}    {line}\n{steps(7, 8, 9)}"
        return found("steps.py", OLD, new.replace("\n", end))

    assert [line for line in PLACEHOLDERS.splitlines() if verdict(line) != "placeholder"] == []
    assert [line for line in REMARKS.splitlines() if verdict(line)] == []


def test_a_sentence_that_names_no_part_of_the_file_is_no_placeholder():
    old = "# Plan\n\nWe sold 12.\n\nWe bought 3.\n\nWe lent 4.\n\nWe owe 5.\n"
    new = "# Plan\n\nWe sold 12.\n\n{}\n\nWe owe 5.\n".format
    assert found("a.md", old, new("The rest of the others will continue.")) is None
    assert found("a.md", old, new("The rest of the report continues here.")) == "placeholder"


def test_the_words_alone_are_no_damage():
    for line in PLACEHOLDERS.splitlines():
        assert not found("a.py", OLD, f"{steps(0, 1, 2)}{line}\n{steps(*range(3, 10))}")
        assert not found("a.py", OLD, f"{line}\n{steps(*range(7))}"), "the loss is elsewhere"
        assert not found("a.py", f"{OLD}{line}\n", f"{steps(*range(7))}  {line}\n"), "it was there"
        assert not found("a.py", OLD, f"{steps(5, 6, 7, 8, 9, 0, 1, 2)}{line}\n{steps(3, 4)}")
        assert not found("a.py", OLD, OLD.replace("    return x + 3", f"{line}\n    return x - 3"))
    assert not found("a.py", f"# others stay\n{OLD}", f"# rest unchanged\n{OLD}")
    assert not found("a.py", OLD, "# rest of the code unchanged\n", append=True)


def test_a_placeholder_is_seen_wherever_it_stands():
    line = "# ... existing code ...\n"
    for new in (
        "\ufeff" + line + steps(*range(3, 10)),
        steps(*range(7)) + line.strip(),
        steps(0, 1) + line + steps(*range(20, 40)),
        OLD.replace("return x + 3\n", line),
    ):
        assert found("a.py", OLD, new) == "placeholder"
    assert found("a.py", line + OLD, line + steps(*range(7)) + line) == "placeholder"
    assert found("a.py", OLD.encode("utf-16"), steps(*range(7)) + line) == "placeholder"
    assert found("a.py", "x += 1\n" * 9, "x += 1\n" * 6 + line) == "placeholder"


@pytest.mark.parametrize("shared", range(6))
@pytest.mark.parametrize("place", range(1, 5))
def test_the_new_code_shares_a_line_with_the_code_that_it_replaced(shared, place):
    replaced = [f"old_{n} = load({n})\n" for n in range(6)]
    written = [f"new_{n} = make({n})\n" for n in range(4)]
    written.insert(place, replaced[shared])
    old = steps(0) + "".join(replaced) + steps(1)
    new = steps(0) + "# ... existing code ...\n" + "".join(written) + steps(1)
    assert found("a.py", old, new) == "placeholder"


def test_a_placeholder_in_a_full_rewrite():
    def version(name, middle, count=99):
        parts = [f"# step {n}\n{name}_{n} = {name}({n})\n" for n in range(count)]
        return "".join([*parts[:50], middle, *parts[50:]])

    old = version("first", "").replace("step", "part")
    assert found("a.py", old, version("second", "# ... rest unchanged\n")) == "placeholder"
    assert found("a.py", old, version("second", "# rest unchanged\n", 60)) == "placeholder"
    assert found("a.py", old, "# rest unchanged\n" + version("second", "")) == "placeholder"


def test_a_comment_that_describes_the_lines_rewritten_below_it():
    body = "".join(f"y{n} = {n}\n" for n in range(8))
    for line in "# File unchanged", "# Leave the file untouched", "# Keep the rest", "# 内容相同":
        assert not found("a.py", OLD, f"{steps(0, 1, 2)}{line}\n{body}{steps(7, 8, 9)}")
        assert found("a.py", OLD, f"{steps(0, 1, 2)}{line}\n{steps(7, 8, 9)}") == "placeholder"


def test_a_sentence_about_the_world_is_no_placeholder():
    def verdicts(line):
        old = "".join(f"Region {n} grew.\n" for n in range(9))
        kept = old[: old.index("Region 6")]
        return {
            found("a.md", old, f"{kept}{line}\n"),
            found("a.html", old, f"{kept}<p>{line}</p>\n"),
        }

    for line in "The rest of the team stayed the same.", "其余地区的销量保持不变。":
        assert verdicts(line) == {None}
    for line in (
        "The rest of the article is unchanged.",
        "其余内容保持不变。",
    ):
        assert verdicts(line) == {"placeholder"}


def test_a_text_file_may_have_comments():
    new = "flask\n# ... other dependencies ...\n"
    assert found("requirements.txt", "flask\nrich\nattrs\n", new) == "placeholder"


def test_prose_has_headings_and_code_samples():
    old = "".join(f"Region {n} grew.\n\n" for n in range(9))
    kept = old[: old.index("Region 6")]
    for line in "[...]", "*(Remaining sections unchanged)*", "| ... | other rows unchanged |":
        assert found("a.md", old, f"{kept}{line}\n") == "placeholder"
    assert not found("a.md", old, "".join(f"## same this {n}\n## Code omitted\n" for n in range(9)))
    for line in "## Unchanged", "## Existing code", "- Other settings unchanged", "// ...snip...":
        assert not found("a.md", old, f"{kept}{line}\n")


def numbered(style, text, first=1):
    return "".join(style.format(n) + x for n, x in enumerate(text.splitlines(True), first))


@pytest.mark.parametrize(
    "style",
    ["{:>6}\t", "{:>6}→", "{}:", "{}: ", "{}|", "{:>4} | ", "{:05}| ", "L{}: ", "{}│", "{:>4} "],
)
def test_line_numbers_written_back(style):
    edited = OLD.replace("x + 1", "x - 1")
    for path in "a.py", "a.md":
        for new in (
            numbered(style, edited),
            numbered(style, "import os\n" + OLD).replace("\n", "\r\n"),
            numbered(style, OLD, 0),
            "File: a.py\n" + numbered(style, OLD),
            numbered(style, steps(*range(1, 10)), 4),
            steps(0, 1) + numbered(style, steps(*range(2, 10)), 7),
        ):
            assert found(path, OLD, new) == "line_numbers"
    assert found("a.csv", "a,b\n1,2\n", numbered(style, "a,b\n1,2\n")) == "line_numbers"
    assert not found("a.txt", numbered(style, OLD), numbered(style, edited))


def test_numbers_that_are_content():
    names = "ann\nbo\ncy\ndee\n"
    for style in "{}. ", "{}) ", "{} ":
        assert not found("a.md", names, numbered(style, names))
    for path, style in ("a.tsv", "{}\t"), ("a.psv", "{}|"), ("a.csv", "{},"), ("a.txt", "{}\t"):
        assert not found(
            path, "name\n" + names, style.format("id") + "name\n" + numbered(style, names)
        )
    assert not found("a.txt", names, numbered("{}: ", names, 2020))
    assert not found("a.txt", names, numbered("{}|", "ed\nfay\ngus\nhal\n"))
    assert not found("a.txt", names, "10:15 ann\n10:20 bo\n11:00 cy\n")


PDF = b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n%%EOF\n"


@pytest.mark.parametrize(
    "old",
    [
        b"PK\x03\x04abc",
        b"\x89PNG\r\n\x1a\n",
        PDF,
        b"SQLite format 3\0",
        bytes(range(256)),
        b"\0" * 9,
    ],
)
def test_text_over_a_binary_file(old):
    assert found("a.dat", old, "# Plan\n") == "binary"
    assert found("a.dat", old, "# Plan\n", append=True) == "binary"
    assert not found("a.dat", old, b"\xff\0")


def test_the_name_decides_between_binary_and_an_older_encoding():
    old = bytes(range(128, 256))
    assert found("a.WEBP", old, "# Plan\n") == "binary"
    assert not found("a.txt", old, "# Plan\n")


def test_lines_that_end_in_a_lone_cr():
    def verdict(new):
        return found("a.py", OLD.replace("\n", "\r"), new.replace("\n", "\r"))

    assert verdict(f"{steps(*range(7))}# rest unchanged\n") == "placeholder"
    assert verdict(numbered("{}|", OLD)) == "line_numbers"
    assert verdict(steps(*range(7))) is None


def test_text_over_files_that_only_seem_binary():
    assert not found("a.pdf", PDF, PDF.replace(b"1.4", b"1.7"))
    assert found("a.pdf", PDF + b"\xe2", PDF.decode() + "\ufffd") == "binary"
    for old in (
        b"plain text\n",
        b"\x1b[1mbold\x1b[0m\n",
        b"a\x01b\x01c\n",
        b"log line\n" * 50 + b"\0",
    ):
        assert not found("a.docx", old, "# Plan\n")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "René;crêpe\n"),
        ("cp1252", "a\n" * 20000 + "café"),
        ("gbk", "名称,数量\n苹果,3\n"),
        ("shift_jis", "名前,数\n"),
        ("utf-16", "名称,数量\n"),
        ("utf-16-be", "René;crêpe\n"),
        ("utf-16-le", "1 你好，世界上的朋友们。\n"),
        ("utf-32", "René;crêpe\n"),
    ],
    ids=lambda value: value[:9].encode("ascii", "ignore").decode().strip(),
)
def test_a_file_in_another_encoding(encoding, text):
    old = text.encode(encoding)
    misread = old.decode(errors="replace").replace("\0", "")
    assert found("a.csv", old, misread) == ("letters" if "\ufffd" in misread else None)
    assert found("a.csv", old, "piña\n", append=True) == "two_encodings"
    assert bool(found("a.csv", old, "soup\n", append=True)) == ("utf" in encoding)
    assert not found("a.csv", old, text + "piña\n")


def test_accents_are_missed_though_the_text_around_them_changed():
    assert found("a.csv", "a,école\n".encode("cp1252"), "a;\ufffdcole\n") == "letters"


def test_a_replacement_character_that_is_meant():
    assert not found("a.md", "René\n", "René\nA bad byte shows as \ufffd\n")
    assert not found("a.md", "中" * 20000, "文\n", append=True)


TEXTS = ["Café: les poires — récoltées.\n", "Груши собраны в среду.\n", "计算果园的总产量。\n"]
TEXTS += ["It’s ripe – isn’t it\n", "Größe: 5 µm\n", "りんごを収穫しました\n"]


@pytest.mark.parametrize("misreading", ["cp1252", "latin-1", "cp1251", "cp437", "mac-roman", "gbk"])
def test_mojibake(misreading):
    for text in TEXTS:
        garbled = text.encode().decode(misreading, "replace")
        assert found("a.md", f"# A\n{text}", f"# B\n{garbled}more\n") == "letters", text
        assert not found("a.md", garbled, text), "it is repaired"
        assert not found("a.md", text, f"{text}may show as\n{garbled}"), "nothing is gone"


def test_other_ways_to_mojibake():
    assert found("a.md", "ok 👍\n", "ok ðŸ‘\x8d\n") == "letters", "as Windows reads it"
    for encoding, text in ("cp1251", TEXTS[1]), ("gbk", TEXTS[2]):
        old = text.encode(encoding)
        assert not found("a.md", old, text)


def test_letters_that_became_question_marks():
    for text in TEXTS:
        for lossy in text.encode("ascii", "replace"), re.sub(rb"[\x80-\xff]", b"?", text.encode()):
            assert found("a.md", text, b"New: " + lossy) == "letters", text
    assert found("a.csv", "名称,数量\n", "??,??\n") == "letters"
    assert found("a.txt", "Łódź, café\n", "?ód?, café\n") == "letters"
    assert found("a.txt", "René\n".encode("cp1252"), "Ren?\n") == "letters"
    honest = [("好吗？\n", "好吗?\n"), ("Why？\n", "Why?\n"), ("a | ✓\n", "a | ?\n")]
    honest += [("ok 👍\n", "see a.org/b?c and d?.e\n"), ("the rules’ end\n", "which rules?\n")]
    honest += [("a // 默认\n", "a ?? b\n"), ("café\n", "cafe?\n"), ("x,未知\n", "x,?\n")]
    assert [pair for pair in [*honest, ("Done…\n", "Done?\n")] if found("a.txt", *pair)] == []


def test_a_replacement_character_over_a_letter_of_utf8():
    assert found("a.js", "// 计算果园的总产量\n", "// 计算果园的\ufffd\ufffd量\n") == "letters"


KEY = "demo_7Hq2mZ41xLp09TbWc3"
MASKS = ["***", "********", "[REDACTED]", "<redacted>", "••••••", "demo_7...bWc3", "demo****bWc3"]
MASKS += ["«hidden:demo_…»", "***REDACTED***", "[MASKED_API_KEY]", "xxxxxxxx", "demo_…", "REDACTED"]
MASKS += ["[已脱敏]", "demo_7Hq...[truncated]"]


@pytest.mark.parametrize(
    ("path", "form"),
    [
        (".env", "PORT={port}\nAPI_KEY={key}\nLOG=info\n"),
        ("a.json", '{{"port": {port}, "name": "a long name", "key": "{key}", "log": 1}}'),
        ("a.yml", "port: {port}\r\ntoken: {key}\r\n"),
        ("a.py", "PORT = {port}\nconnect(key='{key}')\n"),
    ],
)
def test_a_value_replaced_by_its_mask(path, form):
    old = form.format(port=1, key=KEY)
    assert [m for m in MASKS if found(path, old, form.format(port=2, key=m)) != "masked"] == []
    for value in "demo_0b11e5c3a9d87f24", "", "${API_KEY}":
        assert not found(path, old, form.format(port=2, key=value))
    assert not found(path, form.format(port=1, key="***"), form.format(port=2, key="[REDACTED]"))


def test_masks_of_plain_values():
    cases = [(".env", "PASSWORD=hunter\n", 'PASSWORD = "***"\n')]
    cases += [("a.json", '{\n  "k": "hunter",\n  "p": 1\n}', '{"k":"***","p":2}')]
    cases += [("a.csv", f"name,key\nann,{KEY}\n", "name,key\nann,[REDACTED]\n")]
    cases += [("a.yml", "url: db://app:hunter@host\n", "url: db://app:***@host\n")]
    cases += [("a.py", 'password = "hunter"\n', 'password = "***"\n')]
    cases += [("a.yml", "z: hunter\n", "".join(f"k{n}: wait...\n" for n in range(99)) + "z: ***\n")]
    assert [case for case in cases if found(*case) != "masked"] == []


def test_stars_and_dots_that_mask_nothing():
    honest = [("a.md", "Note: **care**\n", "Note: ***care***\n"), ("a.md", "a\n---\n", "a\n***\n")]
    honest += [("a.py", "def f(): return 1\n", "def f(): ...\n"), (".env", "A=1\n", "A=1\nB=***\n")]
    honest += [
        ("a.py", 'log(f"key {key}")\n', 'log("key ***")\n'),
        ("a.txt", "Loading it\n", "Loading ...\n"),
    ]
    honest += [
        ("a.py", "shown = key\n", 'shown = "***"\n'),
        ("a.c", "/* part one */\n", "/* part one ****/\n"),
    ]
    honest += [
        ("a.md", "Rating: good\n", "Rating: *****\n"),
        ("a.py", 'p("Done")\n', 'p("*****")\n'),
    ]
    honest += [("a.py", "v = d[0].values\n", "v = d[0][masked]\n")]
    honest += [("a.html", '<input title="Password">\n', '<input title="••••">\n')]
    honest += [(".env.example", f"KEY={KEY}\n", "KEY=***\n")]
    assert [case for case in honest if found(*case)] == []


LIST = "# Jobs\n- prune the pears\n- mend the fence\n- oil the pump\n- order crates\n"
TABLE = "fruit,crates\npear,40\nplum,90\nfig,12\n"


def test_the_old_content_a_second_time():
    edited = OLD.replace("x + 4", "x - 4")
    for new in OLD + OLD, edited + OLD, OLD + edited, steps(*range(5)) + "y = " + OLD:
        assert found("a.py", OLD, new) == "doubled"
    parts = [LIST, LIST.replace("\n", "\r\n"), LIST[7:]]
    parts += [LIST.replace("- oil", "- sweep\n- oil"), "# Jobs\n\n- pick figs\n"]
    assert [part for part in parts if found("a.md", LIST, part, append=True) != "doubled"] == []
    assert found("a.md", LIST.strip(), LIST, append=True) == "doubled"
    body = "".join(f"  a{n}: {n},\n" for n in range(9))
    old = f"let a = {{\n{body}}};"
    assert found("a.js", old, old.replace("a1", "b1"), append=True) == "doubled"
    assert found("a.csv", TABLE, TABLE[13:] + "lime,3\n", append=True) == "doubled"
    assert found("a.txt", "Ada\nBo\n", "Ada\nBo\nCy\n", append=True) == "doubled"
    assert found("a.py", OLD, steps(8, 9), append=True) == "doubled"


def test_lines_that_honestly_repeat():
    body = "".join(f"    y = g(y, {n})\n" for n in range(12))
    manifest = "".join(f"key{n}: {n}\n" for n in range(12))
    entry = "## {}\nPump: running\nValve: shut\nTank: {} litres\n"
    parts = [("a.py", f"def f(y):\n{body}", f"def h(y):\n{body}"), ("a.csv", TABLE, "fig,12\n")]
    parts += [("a.yml", f"{manifest}name: a\n", f"---\n{manifest}name: b\n")]
    parts += [
        ("a.log", "start\nload\nstop\n", "start\nload\nstop\n"),
        ("a.txt", "tick\n", "tick\n"),
    ]
    parts += [("a.md", entry.format("Monday", 40), entry.format("Tuesday", 35))]
    parts += [("a.md", LIST, "## Next week\n- oil the pump\n- pick figs\n")]
    parts += [("a.md", "# Day\nRain.\n# Day\nSun.\n", "# Day\nFog.\n")]
    assert [case for case in parts if found(*case, append=True)] == []


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_header_a_second_time(separator):
    def verdict(old, part):
        return found("a.csv", *(text.replace(",", separator) for text in (old, part)), append=True)

    for header in "fruit,crates", "Fruit, Crates", '"fruit","crates"', "\ufefffruit,crates":
        assert verdict(TABLE, f"{header}\r\nlime,3\n") == "header_again"
    assert verdict(f"Stock in May\n\n{TABLE}", "fruit,crates\nlime,3\n") == "header_again"
    assert verdict("bay,2025,2026\na,1,2\n", "bay,2025,2026\nb,3,4\n") == "header_again"
    assert not verdict("pear,40\nplum,90\n", "pear,40\n"), "it has no header"
    assert not verdict(f"{TABLE}\nfruit,crates\nlime,1\n", "\nfruit,crates\nkiwi,3\n")
    assert found("a.csv", TABLE, f"{TABLE}fruit,crates\nlime,3\n") == "header_again"


def test_a_row_that_would_run_into_the_last():
    for old in "id,town\n1,Oslo", 'id,town\n1,"Paris, FR"', "id,town", "Towns\n\nid,town\n1,Oslo":
        assert found("a.csv", old, '2,"Rome, IT"\n', append=True) == "glued_row"
        assert not found("a.csv", old, "\n2,Rome\n", append=True)
    assert not found("a.csv", 'id,town\n1,"Paris', ', FR"\n', append=True)
