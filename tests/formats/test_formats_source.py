"""Source code: Python by its parser, and other languages by their brackets."""

import threading
import warnings

import pytest
from format_samples import flaw, not_judged, verdict

from vac.formats.newer_python import Rewriting

NEWER = [
    "try:\n    a\nexcept* (E, F) as e:\n    b",
    "try:\n    a\nexcept E, F:\n    b",
    "type Pair[T] = tuple[T, T]",
    "class A:\n    type Id = int",
    "def f[T: (int, str), *Ts, **P](a: T, *b: *Ts) -> tuple[*Ts]: ...",
    "class A[\n    T = list[int],  # one ]\n\n](B): ...",
    'f"{d["(#"]:#x} {{ {"\\n".join(a)!r:>{w}} {a = }"',
    "f'{f'{f'{1}'}'}' 'b'",
    'f"{\n  a  # it\'s\n}"',
    "t'{a} \\N{BULLET}' + rt'''\\d{b}\n'''",
    "lazy import json",
]


def test_python_that_stops_mid_construct():
    cut = ["f(1,", "x = [1,\n  2", 'x = "ab', "x = '''a\nb", 'f"{x', 'x = f"{d["a"]', "x = 1 +"]
    cut += ["def f():", "def f(a)", "class A", "if x:\n    ", "for a in b:  # each", "x =", "a.b."]
    cut += ["import", "from a", "from a import b,", "x = 1 \\", "@cache", "x = a i", "x = not"]
    cut += ["try:\n    f()", "x = {\n 'a': 1,\n 'b'", "def f(\n    a,\n) -> int", "with a as b"]
    cut += ["def f[T](a,", "print 'a'\nx = [\n1,"]
    texts = [f"import os\r\n{text}{end}" for text in cut for end in ("", "\n")]
    assert not not_judged("cut", "Main.PY", texts)


def test_python_with_a_mistake_in_the_middle():
    bad = ["if a:\nb", "x = 'a\nb'", "def f(:\n    pass", "f(a\nx = 1", "x = 1\n  y = 2", "a = )"]
    bad += ['"C:\\Users"', 'f"{a b}"', 'f"{}"', 'f"a}"', 'f"{a"', 'f"{a:>3"', 'f"{a!z}"', "a\0"]
    assert not not_judged("invalid", "a.py", [f"{text}\nz = 1\nz = 2\n" for text in bad])
    assert not not_judged("invalid", "a.py", ['print "a"\n', b"x = '\xe9'\n", "a".encode("utf-16")])


def test_whole_python():
    whole = ["x = 1.", "x = 1,", "# it's (open", "\ufeffx = 1\r\n", "x = 1\r", "return", "\fx = 1"]
    assert not not_judged("whole", "a.py", [*whole, b"# coding: latin-1\nx = '\xe9'\n"])


@pytest.mark.parametrize("text", NEWER)
def test_newer_python_passes_and_hides_no_mistake(text):
    assert verdict("a.py", text) == "whole"
    assert verdict("a.py", f"{text}\nt''") == "whole", "a t-string has it rewritten before 3.14"
    assert Rewriting(text).text.count("\n") == text.count("\n")
    line = text.count("\n") + 2
    assert f"line {line}," in flaw("a.py", f"{text}\nx = = 1\ny = 2\n").cause


def test_the_rewriting_leaves_older_python_alone():
    text = "if type in [1] == a: type(b)\ndef f(a=1, *b): c = 'except* type X = 1', [d * e]\n"
    assert Rewriting(text).text == text


def test_python_is_parsed_in_silence_and_never_run(tmp_path):
    text = f"open({str(tmp_path / 'ran')!r}, 'w')\nx = '\\d' if 1else 2\n"
    verdicts = []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        filters = list(warnings.filters)
        threads = [
            threading.Thread(target=lambda: verdicts.append(verdict("a.py", text * 50)))
            for _ in range(4)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert warnings.filters == filters
    assert verdicts == ["whole"] * 4
    assert not list(tmp_path.iterdir())


# Statements whose brackets or quotes would mislead a plain count.
SCRIPT = [
    r"""a = /[{(/'"]\/(/g.test(b) ? '{' : "\"(";""",
    "a = b / c + (d / 2); e = f[0] / g[(1) / 2]; i++ / (j / 2);",
    "if (a) /[(]/.test(b); return /{/;",
    "a = `( ${b.map((c) => `{${c}`).join('`')} \\` \\${ [`;",
    "a = // (\n /\\(/; /* { */",
    "a = b < c ? (d > e) : f<g>(h);",
    "a = 'b\\\n(';",
]
MARKUP = [
    "a = <p>It's 1) odd :( // really</p>;",
    "a = (<>{b && <C d='\\' e={{ f: '}' }} {...g} />}\n http://x `{/* ( */}</>);",
    'a = <A\n // it\'s (\n b={() => <i>[</i>}\n c="(\n"\n/>;',
]
TYPES = [
    "const a = <T,>(b: T) => b, c = <T extends U>(d: T) => '(';",
    "type A = <T>(b: Array<T>) => T; interface C { <T>(d: T): T }",
    "a = b! / (c / 2);",
]
TRICKY = {
    "a.js": SCRIPT + MARKUP,
    "a.tsx": [*SCRIPT, *MARKUP, *TYPES, "a = <List<{ b: () => 1 }, C> d='('>it's</List>;"],
    "a.ts": [*SCRIPT, *TYPES, "a = <any>b; c = <T>(d: T) => '(';"],
    "a.go": ["a := `{\\`", "a, b := '{', '\\''", 'a := "\\"(" // it\'s {', "/* ( */ a := '\"'"],
    "a.rs": [
        "fn f<'a>(b: &'a str) -> (&'a u8, char) { 'x: loop { break 'x } }",
        "let a = ('{', '\\'', b'(', '\\u{1F350}', '\"');",
        'let a = (r#"{"("#, br"\\", r#type, "(\n");',
        "/* { /* ( */ [ */ let a = 1;",
    ],
    "A.java": ['a = """\n  { "(" \\"""\n  """;', "a = '{' + '\\'' + \"\\\\\" + '\\u0028';"],
    "a.cpp": [
        "#if A\nif (a) {\n#elif B\nif (b) {\n#else\nif (c) {\n#endif\n}",
        "#define OPEN { \\\n  (\n#include <it's.h>\n#error don't\nint a;",
        "#if 0\nit's ( not code\n#if B\n#endif\n#endif\nint a;",
        "auto a = R\"x({)\"\n)x\"; f(1'000, '(', L'{', u8'[');",
        "// a \\\n (\nint a;",
    ],
    "a.cs": [
        'a = @"C:\\" + @"""{\n" + $@"{b}\\";',
        'a = $"{{ {(b ? "(" : c["d"])} (";',
        'a = """\n { " ( \n""";',
        "#region it's (\n#endregion\na = '{';",
    ],
    "a.css": [
        "a { b: url(//x/it's[.png); c: URL( 'd)(' ) }",
        "a::after { content: '{' \"(\" } /* { */",
        ".w-\\[1px, .a\\'b { c: d }",
    ],
}


@pytest.mark.parametrize("path", TRICKY)
def test_brackets_in_literals_neither_raise_an_alarm_nor_hide_a_cut(path):
    texts = TRICKY[path]
    assert not not_judged("whole", path, [*texts, *(f"{text}\r\n" for text in texts)])
    assert not not_judged("whole", path, [f"f {{\n{text}\n  }}\n" for text in texts])
    assert not not_judged("cut", path, [f"f {{\n{text}\n  g();\n" for text in texts])
    assert not not_judged("cut", path, [f"{text}\nf {{\n  g();\n" for text in texts])


@pytest.mark.parametrize(
    ("path", "texts"),
    [
        (
            "a.js",
            ["a = `b\n", "a = `${b", "/** a\n", "import a from 'b", "a =\n", "a.b.", "export"],
        ),
        ("a.jsx", ["a = <p>b\n", "a = <p b='c", "import { a } from", "export class A extends B"]),
        (
            "a.ts",
            ["export function a", "export * fr", "a().\n", "export type A = B<\n", "@A('b')\n"],
        ),
        ("a.go", ["package a\nvar b = `c\n", "package a\n\nfunc (b B) C", "// Copyright\n"]),
        ("a.rs", ['a!(r#"b"', "use a;\n#[test]\n", "use a;\n/// Adds.\n", "use a;\npub fn b()"]),
        ("A.java", ["import a;\nimport b", "import a;\n@Test\n", 'a = """\nb\n']),
        ("a.h", ["#ifndef A\n#define A\nint a;\n", 'a = R"(b', "#define A /* b"]),
        ("a.css", ["a { b: c }\n.d,\n", "a { b: url(c", "a { b: c }\n@media print"]),
    ],
)
def test_a_cut_outside_any_bracket(path, texts):
    assert not not_judged("cut", path, texts)


def test_files_that_only_look_unfinished():
    scripts = ["#!/usr/bin/env -S a'\nb()", "export default A", "import 'a'", "a = 1.\n", "// a,"]
    assert not not_judged("whole", "a.js", scripts)
    assert not not_judged("whole", "a.rs", ["#![no_std]\n", "&[\n    A { b: 1 },\n]\n", "//! A\n"])
    assert not not_judged("whole", "a.ts", ["<?xml version='1.0'?>\n<TS>(", b"G\0(".ljust(188) * 2])
    assert verdict("a.c", "#define END }\nint f() {\n  if (a) {\n  END\n}\n") == "whole"


def test_a_bracket_lost_in_the_middle_is_no_cut():
    found = flaw("a.js", "a();\nfunction f() {\n  if (a) {\n    b();\n}\n")
    assert found.kind.value == "invalid"
    assert "line 2, column 14" in found.cause


def test_another_encoding_or_a_stray_byte_hides_no_cut():
    text = "// é\nf(() => {\n  a();\n"
    variants = [text.encode("utf-16"), text.encode("cp1252"), text + "\0", text.replace("\n", "\r")]
    assert not not_judged("cut", "a.js", variants)


def test_a_closer_at_the_margin_hides_no_open_namespace():
    assert verdict("a.cpp", "namespace a {\n\nvoid f() {\n  g();\n}\n") != "whole"
    assert verdict("a.cs", "namespace A {\nclass B {\n}\n") != "whole"


def test_a_macro_may_close_a_bracket():
    whole = ["void f() {\n  EACH(x) {\n  END_EACH\n}\n", "#define DONE }\nint f() { {\n  DONE\n}\n"]
    assert not not_judged("whole", "a.c", whole)


def test_type_parameters_cannot_be_empty():
    assert verdict("a.py", "def f[](x): pass\ny = 1\n") == "invalid"
