"""JSON, notebooks, TOML, YAML, XML and tables."""

import csv
import json
import sys

import pytest
from format_samples import flaw, not_judged, verdict

from vac import formats

needs_toml = pytest.mark.skipif(sys.version_info < (3, 11), reason="tomllib came with Python 3.11")
needs_yaml = pytest.mark.skipif(not formats.name_of("a.yaml"), reason="PyYAML is not installed")

COMMENTED = '{\n  // see http://example.org, "a\n  "url": "//x/*,]", /* b */\n  "c": [1,],\n}\n'
LINES = '{"a": 1}\r\n\r\n{"a": "\u2028"}\r\n'


def test_json_is_exactly_one_value():
    bad = ["[1,]", "{'a': 1}", "[NaN]", "-Infinity", "{} {}", "[1]\n[2]\n", "None", "[1] n"]
    bad += ['{"a": 1} // note', '["a\tb"]', '["\\x"]', "[01]", "[1.]", "\u00a0{}", "[١]", "[1]\0"]
    assert not not_judged("invalid", "out/Data.GeoJSON", [*bad, b"[1]\xff"])
    good = ["\ufeff{}", "3", '"a"', "null", ' [{"NaN": "é😀\\ud83d"}]\r\n', "9" * 5000, "[1e999]"]
    good += ["[" * 200 + "]" * 200, '["é"]'.encode("utf-16"), '["é"]'.encode("cp1252")]
    assert not not_judged("whole", "a.json", good)


def test_every_start_of_a_json_value_is_a_cut():
    text = json.dumps({"a": [True, False, None, -1.5e-7, 'é"\\'], "b": {}}, indent=1)
    cuts = [text[:size] + end for size in range(1, len(text)) for end in ("", "\n")]
    assert not not_judged("cut", "a.json", [cut for cut in cuts if not cut.endswith("\\\n")])
    assert verdict("a.json", "[1, 2".encode("utf-16")[:-1]) != "whole"


def test_nan_is_found_where_it_stands():
    assert "line 2, column 2" in flaw("a.json", '["NaN",\n NaN]').cause


def test_configuration_files_may_have_comments():
    names = ["tsconfig.json", "web/tsconfig.build.json", ".vscode/launch.json", ".eslintrc.json"]
    for name in [*names, ".devcontainer/devcontainer.json", "JSConfig.json", "a.jsonc"]:
        assert verdict(name, COMMENTED) == "whole"
        assert all(flaw(name, text) for text in (COMMENTED[:-3], "{} /* open", "[,]", "// no"))
    for name in "package.json", "data.json", "turbo_sales.json", "vscode/a.json":
        assert verdict(name, COMMENTED) == "invalid"


def test_a_dialect_passes_only_over_a_file_of_that_dialect():
    assert verdict("a.json", COMMENTED, "[1, /* x */ 2]") == "whole"
    assert verdict("a.json", LINES + "[3]", LINES) == verdict("a.json", "[\n3]", LINES) == "whole"
    for new, old in (COMMENTED, "{}"), (COMMENTED, LINES), (LINES, "{}\n"), (LINES, COMMENTED):
        assert flaw("a.json", new, old)
    assert all(flaw("a.json", LINES, old) for old in ("", "\n", '{"cut": '))


def test_json_lines():
    assert not not_judged("whole", "a.jsonl", [LINES, LINES.rstrip(), LINES.encode("utf-16")])
    assert not not_judged("cut", "a.ndjson", [LINES + '{"a": "x', LINES + '{"a":\n\n'])
    assert not not_judged("invalid", "a.jsonl", ['{"a":\n1}\n', "[1] [2]\n", '["\0"]x\n'])
    assert "line 4, column 4" in flaw("a.jsonl", LINES + "[1 2]\n[3]\n").cause
    assert verdict("a.jsonl", LINES * 9, line_characters=12, json_bytes=1) == "whole"
    assert verdict("a.jsonl", LINES, line_characters=5) == "too_large"


def test_a_notebook_has_cells():
    whole = ['{"cells": [{"outputs": [NaN]}]}', '{"worksheets": [{"cells": []}]}']
    assert not not_judged("whole", "a.ipynb", whole)
    assert not not_judged("invalid", "a.ipynb", ["{}", "[1]", '{"cells": ["x = 1"]}', "x = 1\n"])
    assert verdict("a.ipynb", '{"cells": []}') == "empty"


@needs_toml
def test_toml():
    assert not not_judged("whole", "a.toml", ['\ufeff[a]\r\nb = "é"', "# nothing yet\n"])
    assert not not_judged("cut", "a.toml", ["a = [\n 1,\n", 'a = """b\n', "[a", "a =", 'a = "b'])
    assert not not_judged("invalid", "a.toml", ['a = "b\nc = 1\n', "a = 1\na = 2\n", "a: 1\n"])
    assert verdict("a.toml", "a." * 100 + "b = 1") == "too_large"


@needs_yaml
def test_yaml():
    whole = ["a: !Ref b\nc: !!python/object/apply:os.abort []\n", "a: 1\n---\nb: 2\n...\n", "on: 1"]
    whole += ["a: &x {b: 1}\nc:\n  <<: *x\n", "a: 2026-13-45\n", "a: é\n".encode("utf-16")]
    assert not not_judged("whole", "a.yml", whole)
    assert not not_judged("cut", "a.yaml", ['a: "b\n', "a: [1,\n  2,\n", "a: {b: 1", "a: 1\nb"])
    bad = ["a:\n\tb: 1\n", "a: b: c\n", "a:\n  - b\n c: 1\nd: 2\n", "a: *b\nc: 1\n", "a: \0\n"]
    assert not not_judged("invalid", "a.yaml", bad)
    assert verdict("a.yaml", "[[[[]]]]", depth=3) == "too_large"


@needs_yaml
def test_a_yaml_template_passes_but_not_any_file_with_braces():
    templates = [
        "a: 1\n{{- if .B }}\nb: {{ .B }}\n{{- end }}\n",
        "{% for a in b %}\n- c\n{% end %}",
    ]
    templates += ['a: "{{ include "b" . }}"\n', "<% if a %>\nb: 1\n", "{{/* a\nb */}}\nc: 1\n"]
    assert not not_judged("whole", "a.yaml", templates)
    assert flaw("a.yaml", "a: ${{ b }}\n c: 1\n")
    assert flaw("a.yaml", 'a: "{{ b }}"\nc: d: e\n')
    assert flaw("a.yaml", "a: 1\n{{- if .B }}\nb: {{ .B")


def test_xml():
    whole = ["<a/>", "<a b='>'></a >", "<a><![CDATA[<b]]></a><!-- <c -->"]
    whole += ["<名>a</名>", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "<x:a/>", "\ufeff<a/>"]
    whole += ['<!DOCTYPE a SYSTEM "a.dtd"><a>&nbsp;</a>', "<a>é</a>".encode("utf-16")]
    for encoding in "GBK", "Shift_JIS":
        whole.append(f'<?xml version="1.0" encoding="{encoding}"?><名>表</名>'.encode(encoding))
    assert not not_judged("whole", "a.xml", whole)
    cut = ['<a><b c="1" d', "<a>x</a", "<a>x<", "<a><!-- x > ", "<a>\n<b/>\n", "<a><![CDATA[<b/>"]
    assert not not_judged("cut", "a.xml", [*cut, whole[-1][:-4]])
    bad = [
        "plain text",
        "<a>R&D</a>",
        "<a/><b/>",
        "<a></b>",
        '<?xml version="1.0" encoding="x"?><a/>',
    ]
    assert not not_judged("invalid", "a.xml", bad)
    assert verdict("a.xml", "<a><a><a/></a></a>", depth=2) == "too_large"


def test_an_external_entity_is_not_opened(tmp_path):
    (tmp_path / "part").write_bytes(b"<open")
    text = f'<!DOCTYPE a [<!ENTITY b SYSTEM "{(tmp_path / "part").as_uri()}">]><a>&b;</a>'
    assert verdict("a.xml", text) == "whole"


def test_the_root_of_a_drawing_and_the_forms_of_a_property_list():
    assert not not_judged("whole", "a.svg", ["<svg/>", "<s:svg xmlns:s='x'/>"])
    assert verdict("a.svg", "<html><svg/></html>") == "invalid"
    assert not not_judged("whole", "a.plist", [b"bplist00\xd0", "{ a = b; }"])
    assert verdict("a.plist", '<?xml version="1.0"?><plist>') == "cut"


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_that_stops_mid_row(separator):
    def tables(*texts):
        texts = [text.replace(",", separator) for text in texts]
        return [*texts, *(f"{text}\n".replace("\n", "\r\n") for text in texts)]

    rows = "id,name,note\n1,ann,x\n2,bo,y\n"
    cut = [rows + "3,c", rows + "3", rows + '3,cy,"a\nb', "a,b,c\n1,2", "Sales\n\n" + rows + "3,c"]
    cut += [rows + '3,"c,d"', '\ufeff"a,b",c\n"1\n2",3\n4', rows + "\n3,c", rows + '3,c,"a""b']
    cut += ["Sales, 2026\n" + rows + "3,c", rows + "3,a\0,b\n4,c", "town,n\nRome,1\nSan Jo"]
    assert not not_judged("cut", "a.CSV", tables(*cut))
    whole = [rows + "3,cy,z", rows + "3,cy,", rows + '3,cy,"a\nb"', rows + '3,5" disk,z', "a,b"]
    whole += [rows + "3,c\n4,d,e\n5,f", rows + "\nmade on Monday", rows + "Total,3", rows + "# end"]
    whole += ["name\nann\nbo", "name\nann, b\ncy", rows + '3,"a,z\n4,d,e', rows + "3,c,d,e"]
    whole += [rows + "Yhteensä,3", "town,n\nRome,1\nCounted by the clerk", rows + "\n\n\x1a"]
    whole += [rows + '3,"a"b,c', "<date>,<open>\n1,2", "a,b\n-,-\n1,2", rows + ",,"]
    assert not not_judged("whole", "a.csv", tables(*whole))


def test_the_separator_is_the_one_that_fits():
    assert verdict("a.csv", "item;price\ntea;1,5\nrice;2,5\nsalt;3") == "whole"
    assert verdict("a.csv", "item;price;tax\ntea;1,5;0\nrice;2,5") == "cut"
    assert verdict("a.tsv", "a\tb\nx, y, z\t1\nx, y, z\t2\nz\t3") == "whole"


@pytest.mark.parametrize("row", ["1,a,b\n", '1,"a, b",c\n', '1,"a\nb",""\n'])
def test_a_long_table_is_judged_as_a_short_one(row):
    assert verdict("a.csv", "id,x,y\n" + row * 500) == "whole"
    assert verdict("a.csv", "id,x,y\n" + row * 500 + "2,a") == "cut"
    assert "line 502" in flaw("a.csv", "id,x,y\n" + "1,a,b\n" * 500 + "2,a").cause
    # The rows behind an open quotation look whole, but lie inside its field.
    assert verdict("a.csv", "id,x,y\n" + row + '2,"open\n' + "1,a,b\n" * 500 + "3") == "cut"


def test_a_table_in_another_encoding_or_with_a_long_field():
    text, usual = "名,数\n梨,1\n桃,2\n", csv.field_size_limit()
    for encoding in "utf-16", "gbk", "utf-8-sig":
        assert verdict("a.csv", text.encode(encoding)) == "whole"
        assert verdict("a.csv", f"{text}李".encode(encoding)) == "cut"
    long = 'a,b\n1,"' + "x,\n" * usual
    assert (verdict("a.csv", long + '"\n'), verdict("a.csv", long + "x")) == ("whole", "cut")
    assert verdict("a.csv", long + '"\n', line_characters=99) == "too_large"
    assert csv.field_size_limit() == usual


def test_another_format_named_as_a_table():
    others = ["<!DOCTYPE html>\n<p>a,b</p>\n", "\n<HTML lang=en>\n", "<table>\n<tr>", "%PDF-1.4\n"]
    others += ["| a | b |\n|---|:-:|\n| 1 | 2 |\n", "# Stock\n\na | b\r\n--- | ---\r\n1 | 2\r\n"]
    others += ["| a |\n| --- |\n| 1 |\n", '[\n {"a": 1}\n]\n', '{"a": [1, 2]}\n', b"PK\3\4\x14\0"]
    assert not not_judged("invalid", "a.csv", others)


@needs_yaml
def test_a_build_tool_s_fields_make_a_template_but_an_address_does_not():
    assert verdict("application.yml", "version: @project.version@\nport: 80\n") == "whole"
    assert verdict("a.yml", "to: ann@a.test\nby: @bo\nport: 80\n") == "invalid"


@needs_toml
def test_a_key_with_both_quotes_in_it_stays_out_of_the_cause():
    key = '"a\'\\"hunter2"'
    for text in f"[{key}]\n[{key}]\n", f"a = {{{key} = 1, {key} = 2}}\n":
        assert "hunter2" not in flaw("a.toml", text).cause
