"""Files with nothing in them, and short files that are whole."""

import pytest
from damage_cases import change

from vac import damage, formats


def verdict(path, content):
    flaw = damage.malformed(change(path, None, content), True)
    if flaw is None:
        return "whole"
    has_no_rows = flaw.option == "min_rows"
    assert has_no_rows == ("Expect(min_rows=0)" in flaw.cause)
    flags = ["first part"] * (flaw.kind is formats.Kind.CUT) + ["no rows"] * has_no_rows
    return ", ".join(flags) or "refused"


def others(expected, cases):
    return [case for case in cases if verdict(*case) != expected]


FILLERS = ["TODO", "tbd.", "_To be written_", "[fill in later]", "Coming soon!", "...", "- TBD"]
FILLERS += ["TODO: write this section", "(content goes here)", "[Insert summary]", "<!-- TODO -->"]
FILLERS += ["Lorem ipsum dolor sit amet.", "{{ body }}", "Work in progress", "Owner: TBD"]
FILLERS += ["待补充", "（内容待完善）", "此处填写数据", "後で書く", "À compléter", "Inhalt folgt"]
FILLERS += ["Por completar", "작성 예정", "Будет дополнено", "Placeholder. To be filled in later."]


@pytest.mark.parametrize(
    "form",
    [
        "{0}\n",
        "# Report\n\n## Sales\n{0}\n\n## Costs\n\n{0}",
        "Report\r\n======\r\n\r\n{0}\r\n",
        "---\ntitle: Report\n---\n\n**Sales**\n{0}\n\n---\n\nCosts:\n{0}\n",
    ],
)
def test_headings_and_fillers(form):
    assert not others("refused", [("a.md", form.format(filler)) for filler in FILLERS])
    assert verdict("a.txt", form.format("待定").encode("utf-16")) == "refused"
    assert verdict("a.md", form.format("TBD") + "\nBay 1 shipped 7 pallets.\n") == "whole"


def test_shells_of_other_kinds():
    cases = [("a.md", "# A\n## B\n## C\n"), ("a.md", "\x1b[0m\x1b[?25h\n"), ("out", "\x1b[2K\r")]
    cases += [
        ("a.md", "# A\n\n| k | v |\n|---|---|\n| TBD | TBD |\n"),
        ("a.md", "TODO" + "\n" * 10**5),
    ]
    cases += [("a.py", "# TODO: implement\npass\n"), ("a.js", "// TODO\n"), ("a.yml", "TODO\n")]
    cases += [("a.html", "<html><head><title>A</title></head><h1>A</h1><p>Coming soon</p></html>")]
    cases += [("a.csv", "k,v\nTBD,TBD\n"), ("a.csv", "TODO\n"), ("a.json", '{"summary": "TODO"}')]
    cases += [("a.json", text) for text in ("{}", " { }\n", "null", '""', "[{}]", "\ufeff{}")]
    texts = [
        "WEEKLY REPORT\n\nSummary\nTBD\n\nRisks\nTBD\n",
        "周报\n一、概况\n待补充\n二、数据\n待补充\n",
    ]
    texts += ["## A\nTODO\n## B\nN/A\n", "## A\nPendiente\n## B\nPendiente\n", "# A\nＴＯＤＯ 🚧"]
    texts += ["# A\nTBD (waiting for data)", "# A\n<!--\nwrite here\n-->\n", "[object Object]"]
    cases += [("a.txt", text) for text in texts]
    assert not others("refused", [*cases, ("a.yml", "{}\n"), ("a.txt", "null\n")])


def test_what_may_be_a_first_part_or_an_empty_table():
    titles = ["# Report\n", "# Report\n\n## Sales\n", "Report\n======\n"]
    assert not others("first part", [("a.md", title) for title in titles])
    headers = [
        "id,name\n",
        "id;name",
        '"id"\t"name"\r\n\r\n',
        "town\n",
        "id,name\n,\n",
        "bay,2025,2026",
    ]
    headers += ["Stock in May\n\nid,name,qty\n", "编号,名称\n", "id,name\n# no rows yet\n"]
    assert not others("first part, no rows", [("a.csv", header) for header in headers])
    assert not others("no rows", [("a.json", "[]"), ("a.json", "[\n]\n"), ("a.yml", "[]\n")])


def test_short_files_that_are_whole():
    texts = ["OK", "0", "-", "N/A", "pending", "None", "👍", "Yes.", "1.", "2.4.1", "+", "待机"]
    texts += ["TODO: order crates", "TODO: add tests\nTODO: write docs", "Add salt here and there."]
    texts += ["# Status\n\nDone\n", "![chart](a.png)", "| k |\n|---|\n| 1 |", "Dear Ann:", "**42**"]
    texts += ["Add milk later", "# Is it?\n\n**Yes**", "Ada\nBo\nTBD", "## A\nDone\n## B\nTBD"]
    texts += ["Done\n\n---\n", "## Risks\nNone\n## Blockers\nNone", "# Agenda\n- Budget\n- TBD"]
    assert not others("whole", [("a.md", text) for text in texts])
    cases = [("TODO.md", "# TODO\n\nTODO: add tests\n"), ("requirements.txt", "# none needed\n")]
    cases += [("__init__.py", "# The package.\n"), ("a.py", "# TODO: implement\nx = 1\n")]
    cases += [("a.pyi", "...\n"), (".gitkeep", "# keep\n"), ("pull_request_template.md", "## A\n")]
    cases += [("a.csv", "town\nRome\n"), ("a.csv", "Ada,91\n"), ("a.csv", "k,v\na,TBD\n")]
    cases += [("a.html", "<h1>Hello</h1>"), ("a.html", '<div id="app">...</div><script></script>')]
    cases += [
        ("a.json", text) for text in ("0", "false", "[0]", '{"items": []}', '{"a": "TBD", "b": 1}')
    ]
    assert not others("whole", cases)


TRACEBACK = (
    'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\nKeyError: 1\n'
)
ERRORS = [
    TRACEBACK,
    f"```\n{TRACEBACK}```\n",
    f"Error running the script:\n{TRACEBACK}",
    f"{TRACEBACK}\nDuring handling of the above exception, another occurred:\n\n{TRACEBACK}",
    "TypeError: a is not a function\n    at f (/app/a.js:3:9)\n\nNode.js v20.1.0\n",
    "/app/a.js:3\n  a();\n  ^\n\nTypeError: a is not a function\n    at f (/app/a.js:3:9)\n",
    'Exception in thread "main" java.lang.NullPointerException\n\tat A.main(A.java:3)\n',
    "panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n",
    "thread 'main' panicked at src/main.rs:2:5:\nno pump\n",
    "<html><head><title>504 Gateway Time-out</title></head><body>nginx</body></html>",
    "<!DOCTYPE html><title>example.org | 502: Bad gateway</title><p>Try again later.</p>",
    "<!DOCTYPE html><title>Just a moment...</title><script>wait()</script>",
    '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>',
    "404: Not Found",
    "HTTP/1.1 502 Bad Gateway\nServer: nginx\n",
    "Error: Request timed out.",
    "Error code: 429 - {'error': 'slow down'}",
    "curl: (6) Could not resolve host: example.org\n",
    '{"error": {"message": "Slow down", "code": 429}}',
    '{"type": "error", "error": {"type": "overloaded_error"}, "request_id": "r1"}',
    '{"detail": "Not Found"}',
    '{"statusCode": 503, "message": "Come back later"}',
    '{"errors": [{"message": "No such field"}], "data": null}',
    '{"errcode": 40001, "errmsg": "凭证无效"}',
]


@pytest.mark.parametrize("path", ["report.md", "data.json", "stock.csv", "page.html", "out"])
def test_only_an_error(path):
    assert not others("refused", [(path, error) for error in ERRORS])


def test_an_error_that_is_the_content_or_a_part_of_it():
    assert not others("whole", [("errors/last.md", error) for error in ERRORS])
    names = ["errors.csv", "samples.txt", "stack.yml", "herr.md", "templates/a.html"]
    assert not others("refused", [(name, TRACEBACK) for name in names])
    cases = [("a.md", f"# Crash\n\n```\n{TRACEBACK}```\n"), ("run.log", TRACEBACK)]
    cases += [("a.md", f"{TRACEBACK}\nThe key is missing since May.\n"), ("404.html", ERRORS[9])]
    cases += [("a.html", "<title>502 Bad Gateway explained</title><p>A proxy got no answer.</p>")]
    values = ['{"error": 0.03}', '{"error": null, "status": 200}', '{"errors": []}', '{"id": 404}']
    values += ['{"code": 404, "title": "Calculus"}', '{"error": "Oops", "ok": "OK"}', '["todo"]']
    values += ['{"error": "late", "bay": 3}', '{"status": "failed", "message": "3 tests failed"}']
    assert not others("whole", cases + [("a.json", value) for value in values])
