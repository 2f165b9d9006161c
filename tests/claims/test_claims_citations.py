"""A report passes only if each of its citations holds, and a refusal gives the true value."""

import json

import pytest
from claims_support import saved

from vac.claims import citations
from vac.cli import main

SOURCES = ("*.csv", "data.json", "mail.txt", "src/**")
TRUE = '[25 works](works.csv "sum(works)")'
FALSE = '[31 works](works.csv "sum(works)")'
REPORT = """# Week 12, 2026

We finished [25 works](works.csv "sum(works)"), [11](works.csv "sum(works) where studio=North") of
them in the North, over [3 studios](works.csv "count"). The score was
[4.2](data.json "/totals/score").
The client wrote ["ship it on Friday"](mail.txt). See [`parse_args`](src/app.py#L2-L3).
"""


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    (root / "src").mkdir(parents=True)
    rows = "North;11;1234567,5;10%\nSouth and West;8;-20;15%\nEast;6;NA;20%\n"
    saved(root, f"Works in May\n\nStudio;Works;Cost (EUR);Share\n{rows}", "works.csv")
    saved(root, "city,n\nZürich,4\nBern,5\n".encode("cp1252"), "old file.csv")
    totals = {"score": 4.249, "share": 0.85, "year": 2026}
    saved(root, json.dumps({"totals": totals, "top": "North", "ok": True}), "data.json")
    saved(root, "Please ship it\non Friday, the SECRET day.\n", "mail.txt")
    saved(root, "import sys\n\ndef parse_args(argv):\n    return argv\n", "src/app.py")
    saved(root, "ship it on Monday", "notes.txt")
    saved(tmp_path, "works\n31\n", "outside.csv")
    return root


def check(root, text, path="report.md", *, cite_all=False, sources=SOURCES):
    return citations.check(text.encode(), path, str(root), sources, cite_all=cite_all)


def test_a_true_report_passes_however_it_is_saved(root):
    assert check(root, REPORT, cite_all=True) is None
    for data in (REPORT.replace("\n", "\r\n").encode("utf-8-sig"), REPORT.encode("utf-16")):
        assert citations.check(data, "report.md", str(root), SOURCES, cite_all=True) is None
    assert check(root, REPORT.replace("](", "](../"), "out/report.md") is None
    assert check(root, REPORT, "out/report.md")


def test_a_refusal_gives_the_true_values(root):
    problem = check(root, REPORT.replace("[25", "[31").replace("[4.2", "[4.3"))
    assert problem.reason == "check" and problem.quote == FALSE
    assert "line 3 is wrong, as works.csv gives 25" in problem.cause
    assert "line 5 is wrong, as data.json gives 4.249" in problem.cause
    misquoted = check(root, '["ship it on Monday"](mail.txt)')
    assert "SECRET" in misquoted.detail and "SECRET" not in misquoted.cause


def test_citations_that_hold(root):
    for link in [
        '[8.3](works.csv "mean(works)") [8](works.csv "AVG(Works)")',
        '[**€1,234,547.50**](works.csv "sum(Cost (EUR))")',
        '[1.2 million](works.csv "max(cost (eur))") [1.234.567,5](works.csv "max(cost (eur))")',
        '[−20](works.csv "min(Cost (EUR))")',
        "[8](works.csv 'sum(works) where studio=\"South and West\"')",
        '[8](works.csv "sum(works) where studio=South and West and works > 6")',
        '[1](works.csv "count(*) where works>6 and works<11")',
        '[2 studios over 7 in Q3 2026](works.csv "count where works>7")',
        '[15%](works.csv "median(share)") [85%](data.json "/totals/share")',
        '[2026](data.json "/totals/year") [North](data.json "/top") [`true`](data.json "/ok")',
        '[9](<old file.csv> "sum(n)") [5](old%20file.csv "sum(n) where city=Bern")',
        '[4](old%20file.csv?encoding=cp1252 "sum(n) where city=Zürich")',
        '[25\n> works](/works.csv\n  "sum(works)")',
        '[25][total]\n\n[Total]: works.csv "sum(works)"',
        "[*“Please … Friday”*](./mail.txt#L1-L2)",
    ]:
        assert check(root, link) is None, link


def test_citations_that_fail_even_beside_a_true_one(root):
    for link, cause in [
        ('[8.4](works.csv "mean(works)")', "8.33"),
        ('[8.30](works.csv "mean(works)")', "8.33"),
        ('[20](works.csv "min(cost (eur))")', "-20"),
        ('[25 million](works.csv "sum(works)")', "is 25"),
        ('[1500%](works.csv "median(share)")', "is 15%"),
        ('[1%](data.json "/totals/share")', "0.85"),
        ('[South](data.json "/top")', "North"),
        ('[25 of 31](works.csv "sum(works)")', "exactly one figure"),
        ('[three](works.csv "count")', "in digits"),
        ('[31](works.csv "total(works)")', "is not one of"),
        ('[31](works.csv "sum of works")', "its title must"),
        ('[about 31](works.csv "sum of works")', "its title must"),
        ('["made up"](src/)', "not one of the sources"),
        ("[31 works](works.csv)", "its title must"),
        ('[0](works.csv "count where studio=North or studio=East")', '"or"'),
        ('[25](works.csv "sum(work)")', "no columns named"),
        ('[25](gone.csv "sum(works)")', "cannot be read"),
        ('[31](../outside.csv "sum(works)")', "outside"),
        ('[31](https://example.org/works.csv "sum(works)")', "must cite a file"),
        ('[4](old%20file.csv "sum(n) where city=Zürich")', "?encoding="),
        ('[31](old file.csv "sum(n)")', "no viewer"),
        ('[31](works.csv "sum(works) where studio="North"")', "no viewer"),
        ("[31](works.csv “sum(works)”)", "no viewer"),
        ('[31][n]\n\n[n]: works.csv "sum(works)"', "is 25"),
        ('["ship it on Monday"](notes.txt)', "not one of the sources"),
        ("[`parse_args`](src/app.py#L1-L2)", "starts on line 3"),
        ("[the parser](src/app.py#L40)", "only 4 lines"),
        ("[the chart](chart.png)", "does not exist"),
        ("[![chart](chart.png)](https://example.org)", "does not exist"),
    ]:
        problem = check(root, f"{TRUE}\n\n{link}\n")
        assert problem and cause in problem.detail, (link, problem)


def test_other_links_need_only_lead_somewhere_but_are_no_citation(root):
    links = (
        '[notes](notes.txt "My notes") [`works.csv`](works.csv) [`app.py:3`](src/app.py#L3) '
        '[code](src/) [top](#week) [self](report.md#week) ["Hi"](https://example.org) '
        "[mail](mailto:a@example.org) [the 2026 data](works.csv) [x] a[0][1]"
    )
    assert check(root, f"{links} {TRUE}") is None
    assert "cites none" in check(root, links).cause


def test_a_report_is_not_its_own_source(root):
    saved(root, '["made up"](report.md)', "report.md")
    assert "itself" in check(root, '["made up"](report.md)', sources=("**",)).detail


def test_links_in_code_are_not_links(root):
    hidden = ["`{}`", "`` a ` {} ``", "```md\n{}\n```", "~~~\n```\n{}\n~~~", "    {}", "\\{}"]
    hidden += ["<!-- {}\n\n-->", "- a\n\n  ```\n  {}\n  ```", "> ```\n> {}", "- a\n\n      {}"]
    for form in hidden:
        assert check(root, f"{TRUE}\n\n{form.format(FALSE)}\n") is None, form
        assert "cites none" in check(root, form.format(TRUE)).cause
    visible = ["` a\n\n{} `", "- a `\n- {} `", "a\n    {}", "1. a\n\n    {}", "- a\n    - {}"]
    visible += ["> ```\n\n{}", "- ```\n{}", "```a``` {}", "a <!-- {}", "[see {}]", "| a | {} |"]
    for form in visible:
        assert "gives 25" in check(root, f"{TRUE}\n\n{form.format(FALSE)}\n").cause, form


def test_cite_all(root):
    spared = (
        "## 2.1 Results\n\n1. On 2026-03-04, 3 March 2026, May 5, 4/3/26 or 2026年3月4日, at 14:30 "
        "or 3 pm,\n2) v1.2, 0.2.0 and Python 3.11 came 2nd in Q3 of FY2026 (Table 2, #14).[^1] "
        "In 2026 sales of the 1990s' SHA-256 and `42` rose: https://example.org/7, [a](mail.txt)."
    )
    assert check(root, f"{spared} {TRUE}", cite_all=True) is None
    for figure in [
        "31",
        "4.5%",
        "$2026",
        "2000 works",
        "2050 people",
        "1,234",
        "3x",
        "[12 more](mail.txt)",
    ]:
        text = f"{TRUE}\n\nWe had {figure} in May.\n"
        assert check(root, text) is None
        assert "1 figure without a citation, on line 3" in check(root, text, cite_all=True).cause
    assert check(root, f"{TRUE} 本周共31件", cite_all=True).quote == "31"


def test_the_command(root, capsys):
    def run(text, name="report.md"):
        saved(root, text, name)
        return main(["verify", name, "-C", str(root), "--ledger", str(root.parent / "ledger")])

    assert run(REPORT) == 0 and "6 verified" in capsys.readouterr().out
    assert run(f"{TRUE}\n{FALSE}") == 2 and "is 25, not 31" in capsys.readouterr().out
    assert run('[25](../works.csv "sum(works)")', "src/report.md") == 0
    assert [run("[a](gone.md)"), run("[31](works.csv)"), run("No links.")] == [2, 3, 3]
    assert run("a,b\n", "table.csv") == 1


def test_a_figure_is_checked_as_a_reader_takes_it(root):
    total, most, least = (
        f'(works.csv "{q}")' for q in ("sum(works)", "max(cost (eur))", "min(cost (eur))")
    )
    wrong = ["25 Million", "$25m", "$25 MM", "25 Mio.", "25 hundred", "25百万", "**25** million"]
    wrong += ["–25", "minus 25", "-€ 25", "-USD 25", "$-25", "-**25**"]
    forms = [f"[{text}]{{}}" for text in wrong]
    for form in [*forms, "[25]{} million", "-[25]{}", "1[25]{}", "[25]{},000", "**[25]{}**k"]:
        assert "gives 25" in check(root, f"We had {form.format(total)}.").cause, form
    for text in [
        f"[25m]{total}, [25 t]{total}, [25千克]{total}, [25]{total} mugs, [25]{total}-[25]{total}",
        f"- [25]{total}\n-\n[25]{total}\n\n1. [25]{total}.\n2. [25]{total}, 3",
        f"[€1.2m]{most}, [1.2 Million]{most}, $[1.2]{most} million, [–20]{least}, -[$20]{least}",
        '[85](data.json "/totals/share")%',
    ]:
        assert check(root, text) is None, text


def test_evidence_is_checked_however_a_model_wraps_it(root):
    for link in [
        '["Ship it on Friday."](mail.txt)',
        '"[ship it on Friday](mail.txt)," they said',
        '[they said "ship it on Friday"](mail.txt)',
        "[the `parse_args()` function in `app.py`](src/app.py#L3C1-L3C9)",
        '[3](works.csv "count(DISTINCT studio)")',
    ]:
        assert check(root, link) is None, link
    assert check(root, f'{TRUE} [the "best" `notes`](notes.txt) [top 10](works.csv)') is None
    for link, cause in [
        ('["ship it on **Friday**"](mail.txt)', "only if markup"),
        ('["Ship it on Friday?"](mail.txt)', "does not say"),
        ('"[ship it on Sunday](mail.txt)"', "does not say"),
        ('[they said "ship it on Sunday"](mail.txt)', "does not say"),
        ("[`parse_args` and `main`](src/app.py)", 'does not say "main"'),
        ("[`parse_args`](src/app.py#L1C1-L1C9)", "starts on line 3"),
        ("[`parse_args`](src/app.py#l1)", "starts on line 3"),
        ("[`made_up`](mail.txt:2)", "not one of the sources"),
        ("[about 31 works](works.csv)", "its title must"),
        ("[Revenue: $9,999](works.csv)", "its title must"),
        ("[31](works.csv sum(works))", "no viewer"),
    ]:
        problem = check(root, f"{TRUE}\n\n{link}\n")
        assert problem and cause in problem.detail, (link, problem)
