"""A table gives the same figures however it was saved, and no figure where it can be read twice."""

import random
import statistics
import sys
from datetime import datetime
from decimal import Decimal

import pytest
from claims_support import R, U, V, check, expect, saved

from vac.claims import verify
from vac.read.tables import Table

CLEAN = "day,region,qty,price\n2026-01-15,North,3,0.10\n2026-01-16,South,12,0.2\n"
CLEAN += "2026-02-23,North,5,1249.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "thousands": GERMAN.replace("1249,5", "1.249,50"),
    "quoted thousands": CLEAN.replace("1249.5", '"$1,249.50"'),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r").rstrip(),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title": "Sales\n" + CLEAN,
    "title that is a column's name": "Price\n" + CLEAN,
    "title with a comma": "Sales, first quarter, 2026\n" + CLEAN,
    "title with commas over semicolons": "Sales, Q1\n\n" + GERMAN,
    "title in brackets": "[2026] Sales\n" + CLEAN,
    "padded title": "Sales;;;\nYear;2026;;\n;;;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "header case": CLEAN.replace("region,qty,price", "Region, QTY , PRICE"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "declared separator": "sep=;\n" + GERMAN,
    "other dates": CLEAN.replace("2026-01-16", "16.01.2026"),
    "Markdown": "|" + CLEAN.replace(",", "|").replace("\n", "|\n|").replace("\n", "\n|-|-|\n", 1),
}


def stat(name, column, expected, **more):
    return {"stat": name, "column": column, "expected": expected, **more}


@pytest.mark.parametrize("form", SAVED)
def test_same_verdicts_however_it_is_saved(tmp_path, form):
    cases = [
        (stat("count", None, 3), V),
        (stat("count", None, 4), R, "is 3"),
        (stat("sum", "price", 1249.8), V),
        (stat("sum", "price", "1249.81"), R, "is 1249.8"),
        (stat("mean", "price", 416.6), V),
        (stat("min", "price", 0.1), V),
        (stat("max", "qty", "0xc"), V),
        (stat("distinct", "region", 2), V),
        (stat("sum", "qty", 8, where={"region": "North"}), V),
        (stat("count", None, 1, where={"day": "2026-01-16", "price": 0.2}), V),
    ]
    expect(saved(tmp_path, SAVED[form]), "csv_stat", cases)


def test_arithmetic_is_exact_and_evidence_verifies(tmp_path):
    path = saved(tmp_path, f"a,b,c\n0.1,1,{10**30}\n0.2,1,0.01\n,2,\n")
    cases = [
        (stat("sum", "a", 0.3), V),
        (stat("sum", "a", 0.1 + 0.2), V),
        (stat("count", "a", 2), V),
        (stat("mean", "b", 4 / 3), V),
        (stat("mean", "b", 1.33), V),
        (stat("mean", "b", 1.34), R, "is 1.333"),
        (stat("mean", "b", "1.330"), R),
        (stat("mean", "b", 1), R),
        (stat("mean", "b", 1.33, tolerance=0), R),
        (stat("sum", "a", 0.300001), R),
        (stat("mean", "b", 1.33, tolerance=0.005), V),
        (stat("mean", "b", 1.32, tolerance=0.005), R),
        (stat("mean", "b", 7, tolerance=1000), U, "says nothing"),
        (stat("mean", "b", 1, tolerance=-1), U),
        (stat("sum", "c", 10**30), R),
        (stat("sum", "c", 1e30), U, "as a string"),
        (stat("sum", "a", True), U),
        (stat("sum", None, 1), U, "needs a column"),
        (stat("sum", "d", 1), U, '["a", "b", "c"]'),
        (stat("sum", "a", 0, where={"b": 9}), U, "no row"),
        (stat("count", None, 0, where={"b": 9}), V),
        (stat("count", None, 0, where={"b": {"gt": 9}}), U),
        (stat("count", None, 0, where={"b": float("nan")}), U),
    ]
    expect(path, "csv_stat", cases)
    for column in "abc":
        actual = check(path, "csv_stat", **stat("mean", column, -1)).evidence["actual"]
        assert check(path, "csv_stat", **stat("mean", column, actual))


def test_numbers(tmp_path):
    for content, total, *answer in [
        ("k;n\na;1,234\nb;2\n", 1236, U, '"1,234" (line 2, column "n")'),
        ("k\tn\na\t2\nb\t1.234\n", 3.234, U, '"1.234" (line 3'),
        ('k,n\na,"1,234"\nb,2\n', 1236, U, '"1,234"'),
        ("k,n\na,1.234\nb,2\n", 3.234, V),
        ("k;n\na;1,234\nb;0,5\n", 1.734, V),
        ("k;n\na;1.234\nb;0,5\n", 1234.5, V),
        ("k;n\na;1,234\nb;1,000,000\n", 1001234, V),
        ("k;n\na;1.5\nb;2,5\n", 4, U, '"1.5"', '"2,5"'),
        ("k;n\na;1 234,5\nb;(4)\nc;−1e1\nd;１，５\n", 1222, V),
        ("n\n1,5\n2\n2,25\n", 5.75, V),
        ("Title\nn\n1,5\n2,25\n", 3.75, V),
        ("k,n\na,1\nb,n/a\n", 1, V),
        ("k,n\na,1\nb,tbd\n", 1, U, '"tbd" (line 3'),
        ("k,n\na,1\nb,1_0\n", 11, U),
        ("k,n\na,1\nb,NaN\n", 1, V),
        ("k,n\na,5%\nb,2.5 %\nc,0\n", 7.5, V, "is 7.5%"),
        ("k,n\na,5%\n", 0.05, U, "per cent"),
        ("k,n\na,5%\nb,0.5\n", 5.5, U, "unit"),
        ("k,n\na,$1\nb,€1\n", 2, U, "currency"),
        ("k,n\na,1\nb,1,5\nc,1\n", 3, U, "line 3"),
        ("k,n,N\na,1,2\n", 1, V),
        ("k,n,n\na,1,2\n", 1, U, "2 columns"),
        ("Sales, Q1\nk,n\na,1\nb,2\n", 3, V),
    ]:
        expect(saved(tmp_path, content), "csv_stat", [(stat("sum", "n", total), *answer)])


def test_rows_are_counted_only_where_it_is_plain_which_are_data(tmp_path):
    for content, count, verdict in [
        ('k,note\na,"two\nlines"\nb,\n', 2, V),
        ("k,note\n", 0, V),
        (",n\n0,5\n1,6\n", 2, V),
        ("k,2025,2026\na,1,2\n", 1, V),
        ("name\nAnn\nBob\n", 2, V),
        ("Report\n\nn\n1\n2\n", 2, V),
        ("Sales, Q1\n\nk,n\na,1\nb,2\n", 2, V),
        ("Sales, Q1\nk,n\na,1\nb,2\n", 2, V),
        ("Sales,Q1\nk,n\na,1\nb,2\n", 2, U),
        ("Sales, Q1\nk,city\na,Oslo\nb,Rome\n", 2, U),
        ("Sales, Q1\nNorth, South\nk;n, EUR\na;1,5\nb;2,5\n", 2, V),
        ("k,tags\na,x;y\nb,x;z\n", 2, V),
        ("name\nAnn\nDoe, Jane\n", 2, U),
        ("Report\n\nname\nAnn\nBob\n", 2, U),
        ("a,1\nb,2\n", 2, U),
        ("k,n,\na,1,x\nb,2,y\n", 2, U),
        ("k,n\na,1\nb,2\nTotal,3\n", 2, U),
        ("k,n\na,1\nb,2\nAll regions,3\n", 2, U),
        ("k;n\na;1,5\nb;2\nc;1\n;4,5\n", 3, U),
        ("field,is\nname,Ann\nage,30\n", 2, U),
        ("k,n\na,1\nb,2\nTotal Recall,4\n", 3, V),
        ("k,n\na,1\nb,2\n,4\n", 3, V),
        ("k,n\n---,---\na,1\n-,-\n", 2, V),
        ("Sales\namount\n1\n2\n", 2, V),
        ("Made:,2026-01-02\n\nk,n\na,1\n", 1, V),
        ("k,n\n\na,pending\nb,2\nc,3\n", 3, U),
        ("k,n\na,pending\n\nb,tbd\nc,3\n", 3, U),
        ("k,n\na,1\nb,2\nSource: the shop\n", 2, U),
        ("k,n\na,1\nb,2\n,\nSource: the shop,\n", 2, U),
        ("k,n\na,1\nk,n\nb,2\n", 2, U),
        ('k,n\na,"1\nb,2\n', 2, U),
        ('[{"k": "a", "n": 1},\n{"k": "b", "n": 2}]', 2, U),
        (b"k,n\ncaf\xe9,1\n", 1, V),
        ("", 0, U),
    ]:
        result = check(saved(tmp_path, content), "csv_stat", stat="count", expected=count)
        assert result.verdict == verdict, (content, result.detail)


@pytest.mark.parametrize(
    "content",
    [
        "Ann,Oslo\nBob,Rome\nCy,Oslo\n",
        "ann@example.org\nbob@example.org\n",
        "A-1,bolt\nA-2,nut\n",
        "Ann\nBob\nCy\nDee\nEve\nFay\n",
        "Guests\nName\nBob\nAnn\n",
        "Guests\nSpring\nFull name\nBob\nAnn\n",
        "Guests\nwho\nBob\nAnn\n",
        "Guests\nGuest\nBob\nAnn\n",
        "What we sell\nfruit\npear\napple\n",
        "Guests,Spring\nName,City\nBob,Rome\n",
    ],
)
def test_words_that_may_lack_a_header_or_have_a_title_are_not_counted(tmp_path, content):
    cases = [(stat("count", None, count), U, "header") for count in range(1, 7)]
    expect(saved(tmp_path, content), "csv_stat", cases)


def test_words_under_a_plain_header_are_counted(tmp_path):
    for content in (
        "fruit,colour\npear,green\napple,red\n",
        "guest\nBob\nAnn\n",
        "Name of guest,Town\nBob,Rome\nAnn,Oslo\n",
        "Product name\nbolt\nnut\n",
        "Guests, by town\nName,City,Role\nBob,Rome,cook\nAnn,Oslo,host\n",
    ):
        expect(saved(tmp_path, content), "csv_stat", [(stat("count", None, 2), V)])
    titled = saved(tmp_path, "Guests\nName\nBob\nAnn\n")
    expect(titled, "csv_stat", [(stat("count", "name", 2), V)])


def test_values_that_may_or_may_not_be_the_same(tmp_path):
    path = saved(tmp_path, "k,day,zip\nnorth,01/02/2026,007\nNorth,46054,7\nsouth,,8\n")
    cases = [
        (stat("distinct", "k", 2), U, '"North" (line 3'),
        (stat("distinct", "k", 4), R),
        (stat("count", None, 1, where={"k": "north"}), U, '"North"'),
        (stat("count", None, 1, where={"k": "south"}), V),
        (stat("count", None, 1, where={"day": "2026-02-01"}), U, "01/02/2026"),
        (stat("count", None, 0, where={"day": "2026-05-05"}), U, "46054"),
        (stat("count", None, 1, where={"day": None}), V),
        (stat("count", None, 1, where={"zip": "7"}), U, "007"),
    ]
    expect(path, "csv_stat", cases)


def test_marks_for_no_value(tmp_path):
    path = saved(tmp_path, "n,country\n1,NA\nNA,DE\nNULL,DE\n NaN,\n3,FR\nN/A,FR\n")
    cases = [
        (stat("count", "n", 2), V),
        (stat("count", "n", 6), R, "is 2"),
        (stat("distinct", "n", 2), V),
        (stat("median", "n", 2), V),
        (stat("count", None, 4, where={"n": None}), V),
        (stat("count", "country", 4), U, '"NA" (line 2'),
        (stat("count", "country", 5), U),
        (stat("count", "country", 6), R, "from 4 to 5"),
        (stat("distinct", "country", 3), U),
        (stat("count", None, 1, where={"country": None}), U),
        (stat("count", None, 1, where={"country": "NA"}), V),
        (stat("count", "country", 1, where={"n": 3}), V),
    ]
    expect(path, "csv_stat", cases)


def test_comparisons(tmp_path):
    rows = "1;1.500;>60;3\n2;2,5;18-60;NA\n3;0,5;>60;tbd\n10;7;<18;4\n"
    path = saved(tmp_path, "size;price;age;odd\n" + rows)
    for where, count, *verdict in [
        ({"size": ">2"}, 2, V),
        ({"size": ">= 2"}, 3, V),
        ({"size": "<2.5"}, 2, V),
        ({"size": "<=-1"}, 0, V),
        ({"size": "!=2"}, 3, V),
        ({"size": [">1", "<10"], "price": "<1"}, 1, V),
        ({"size": ">2"}, 0, R, "is 2"),
        ({"price": ">1000"}, 1, V),
        ({"age": ">60"}, 2, V),
        ({"age": ">50"}, 2, U),
        ({"odd": ">3"}, 1, U, '"tbd"'),
        ({"odd": "!=3", "size": 2}, 1, U, '"NA"'),
        ({"size": ">two"}, 0, U, "before a number"),
        ({"size": "=2"}, 0, U, "before a number"),
        ({"size": [1, 2]}, 2, U, "comparisons"),
    ]:
        expect(path, "csv_stat", [(stat("count", None, count, where=where), *verdict)])


def test_float_noise_never_refutes_and_excuses_nothing_else(tmp_path):
    for cells, name, expected, verdict in [
        (["0.1"] * 1000, "sum", 99.9999999999986, V),
        (["0.1"] * 1000, "sum", 99.99999, R),
        (["0.1", "0.2", "-0.3"], "sum", 5.551115123125783e-17, V),
        (["0.072", "0.074"], "median", 0.07300000000000001, V),
        (["2.355415328497635e-312"], "max", 2.355415328495e-312, V),
        (["0.99999999999999967", "2"], "sum", 3.0, V),
        (["1234567890.12"] * 1000, "sum", 1234567890120.01, R),
        (["739797371705"] * 100, "mean", 739797371705.01, R),
        ([str(2**60), "1"], "sum", 2**60, R),
    ]:
        path = saved(tmp_path, "\n".join(["n", *cells]))
        expect(path, "csv_stat", [(stat(name, "n", expected), verdict)])
    path = saved(tmp_path, "n\n0\n1479594743410\n")
    expect(path, "csv_stat", [(stat("median", "n", "739797371705.001", tolerance=0.0005), R)])


def test_other_encodings(tmp_path):
    text = "城市,sex,n\n北京,女,1\n上海,男,2\nRome,女,4\n"
    cases = [(stat("sum", "n", 7), V), (stat("distinct", "sex", 2), V)]
    unknown = [stat("count", "城市", 3), stat("sum", "n", 5, where={"sex": "女"})]
    expect(saved(tmp_path, text.encode("utf-16")), "csv_stat", [(each, V) for each in unknown])
    path = saved(tmp_path, text.encode("gbk"))
    expect(path, "csv_stat", [*cases, *((each, U, '"encoding"') for each in unknown)])
    expect(path, "csv_stat", [*cases, *((each, V) for each in unknown)], encoding="gbk")
    with_total = saved(tmp_path, (text + "合计,,7\n").encode("gbk"))
    expect(with_total, "csv_stat", [(stat("sum", "n", 14), U, "total")])
    cases = [
        (stat("sum", "n", 2, where={"city": "Bern"}), V),
        (stat("count", None, 0, where={"city": "Zürich"}), U, '"encoding"'),
        (stat("sum", "cost", 3), U, '"encoding"'),
        (stat("sum", "n", 6), V),
    ]
    western = "city,n,cost\nZürich,1,€1\nBern,2,€2\nGenève,3,\n"
    expect(saved(tmp_path, western.encode("cp1252")), "csv_stat", cases)


def test_loose_quoting_is_read_unless_it_swallows_rows(tmp_path):
    path = saved(tmp_path, 'k,n\n"Big" Jim,1\n"a" ,2\n')
    expect(path, "csv_stat", [(stat("sum", "n", 3), V)])
    for rows in ('"5 inch,1\n"b",2\n', 'a,1\nb,"2'):
        expect(saved(tmp_path, "k,n\n" + rows), "csv_stat", [(stat("sum", "n", 2), U, "CSV")])


def test_a_fault_far_down_is_found_with_its_line(tmp_path):
    start = 'k,n\n"two\nlines",1\n' + "a,1\n" * 600
    for row in ("Total,601", " GRAND TOTAL:,601", "k,n", "a,1,2", "a,tbd"):
        path = saved(tmp_path, f"{start}{row}\n" + "a,1\n" * 300)
        expect(path, "csv_stat", [(stat("sum", "n", 901), U, "line 604")])
    path = saved(tmp_path, f"{start},\n---,---\n" + "a,1\n" * 300)
    expect(path, "csv_stat", [(stat("count", None, 901), V)])
    amounts = "".join(f"a,{n}\n" for n in range(2000))
    for last in ("Total,1999000.5", ",1999000.00"):
        path = saved(tmp_path, f"k,n\n{amounts}{last}")
        expect(path, "csv_stat", [(stat("count", None, 1999, where={"n": ">1"}), U, "total")])


def test_a_batch_agrees_with_plain_arithmetic_and_reads_the_table_once(tmp_path, monkeypatch):
    rng = random.Random(0)
    rows = [
        (n, rng.choice("abc"), Decimal(rng.randint(-(10**6), 10**6)) / 100) for n in range(5000)
    ]
    cells = "".join(f"{n},{k},{'NA' if n % 700 == 1 else x}\n" for n, k, x in rows)
    rows = [row for row in rows if row[0] % 700 != 1]
    choices = [
        ({}, rows),
        ({"k": "b"}, [row for row in rows if row[1] == "b"]),
        ({"id": 4321}, [row for row in rows if row[0] == 4321]),
        ({"x": f">={rows[-1][2]}"}, [row for row in rows if row[2] >= rows[-1][2]]),
        ({"id": ">4000", "k": "a"}, [row for row in rows if row[0] > 4000 and row[1] == "a"]),
    ]
    figures = {"count": len, "sum": sum, "min": min, "max": max, "median": statistics.median}
    claims = [
        {"kind": "csv_stat", **stat(name, "x", str(work([row[2] for row in chosen])), where=where)}
        for where, chosen in choices
        for name, work in figures.items()
    ]
    passes, blocks = [], Table.blocks
    monkeypatch.setattr(Table, "blocks", lambda *given: passes.append(1) or blocks(*given))
    report = verify(claims, saved(tmp_path, "id,k,x\n" + cells))
    assert [result.detail for result in report.results if not result] == []
    assert len(passes) == 1


def test_observing(tmp_path):
    result = check(saved(tmp_path, CLEAN), "csv_stat", stat="median", column="qty")
    assert (result.verdict, result.evidence["actual"]) == ("OBSERVED", 5)


def test_workbooks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Sales in May"])
    book.active.append([])
    book.active.append(["day", "price", "double", "note"])
    book.active.append([datetime(2026, 5, 1), 1.234, "=B4*2", "a, b"])
    book.active.append([datetime(2026, 5, 2), 0.1, "=B5*2"])
    book.create_sheet("Empty")
    book.save(path := tmp_path / "Book.XLSX")
    cases = [
        (stat("count", None, 2), V),
        (stat("sum", "price", 1.334), V),
        (stat("sum", "price", 0.2, where={"day": "2026-05-02"}), R, "is 0.1"),
        (stat("count", "double", 0), U, "C4", "never calculated"),
        (stat("count", None, 2, sheet="Other"), U, '["Sheet", "Empty"]'),
    ]
    expect(path, "csv_stat", cases)
    book["Empty"].append(["name"])
    book["Empty"].append(["Ann"])
    book.save(path)
    cases = [(stat("count", None, 2), U, "sheet"), (stat("count", None, 1, sheet="empty"), V)]
    expect(path, "csv_stat", cases)
    cut = saved(tmp_path, path.read_bytes()[:999], "cut.xlsx")
    expect(cut, "csv_stat", [(stat("count", None, 2), U, "not a readable workbook")])


def test_a_workbook_without_openpyxl(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    expect(saved(tmp_path, "", "a.xlsx"), "csv_stat", [(stat("count", None, 2), U, "pip install")])


def test_a_condition_that_is_not_written_like_its_column_is_not_taken_to_choose_no_row(tmp_path):
    path = saved(
        tmp_path,
        "city;day;at;age;share;ok;price;cost\n"
        "São Paulo;2026-01-05;2026-01-05 10:00:00;12;0.12;TRUE;$12;1.500\n"
        "Boston;2026-02-01;2026-02-01 09:30:00;40;0.5;FALSE;€8;2,5\n",
    )
    unclear = {
        "city": ["Sao Paulo", "Bos*", "Boston|Paris", "Boston or Paris", "Boston && age=40"],
        "day": ["2026-01", "2026", "January"],
        "at": ["2026-01-05T10:00:00", "2026-01-05 10:00"],
        "age": ["10-50", "10+", "between 10 and 50"],
        "share": [">10%", "12%"],
        "ok": [1, "yes"],
        "price": [">$10"],
        "cost": [">1.000"],
    }
    absent = {"city": ["Paris"], "day": ["2026-03-01"], "at": ["2026-03-01 10:00:00"]}
    absent |= {"age": ["13", 13, ">$50"], "cost": [">1500.5"]}
    for values, verdict in ((unclear, U), (absent, V)):
        cases = [({"where": {name: each}}, verdict) for name in values for each in values[name]]
        expect(path, "csv_stat", cases, stat="count", expected=0)
    expect(path, "csv_stat", [(stat("max", "share", "50%"), U), (stat("max", "share", "60%"), R)])


def test_totals_and_footnotes_as_people_write_them_are_not_data(tmp_path):
    for rows in (
        "N,a,10\nN Total,,10\nS,a,6\n",
        "1,N,10\n2,S,6\n3,Total,16\n",
        "N,a,10.4\nS,a,6.4\nTotal EU,,16.9\n",
        "N,a,10\nS,a,6\nMean,,8\n",
        "All regions,,16\nN,a,10\nS,a,6\n",
    ):
        path = saved(tmp_path, f"k,item,n\n{rows}")
        expect(path, "csv_stat", [(stat("sum", "n", 16), U, "a total")])
    path = saved(tmp_path, "k,n\na,100\nb,100\nc,100\n,301\n")
    expect(path, "csv_stat", [(stat("sum", "n", 601), V)])
    for notes in ("Source: ONS,\n", "\nSource: ONS\nNote: rounded\n"):
        path = saved(tmp_path, f"k,n\nN,10\nS,6\n{notes}")
        cases = [(stat("sum", "n", 16), V), (stat("count", None, 2), U, "a footnote")]
        expect(path, "csv_stat", cases)


def test_a_dash_among_numbers_may_or_may_not_count(tmp_path):
    path = saved(tmp_path, "k,n,sign\na,1,+\nb,-,-\nc,3,+\nd,?,-\n")
    counts = [(stat("count", "n", n), verdict) for n, verdict in ((1, R), (2, U), (4, U), (5, R))]
    others = [(stat("distinct", "n", 4), U), (stat("sum", "n", 4), U)]
    expect(path, "csv_stat", [*counts, *others, (stat("count", "sign", 4), V)])


@pytest.mark.parametrize("gap", ["", "\n"])
def test_blanks_after_a_value_do_not_make_another_but_refute_nobody(tmp_path, gap):
    path = saved(tmp_path, f"city,n\nOslo,1\n{gap}Oslo ,2\nRome,3\n")
    cases = [(stat("distinct", "city", n), verdict) for n, verdict in ((2, V), (3, U), (4, R))]
    expect(path, "csv_stat", cases)
