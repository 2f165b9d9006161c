"""Large writes, in the shapes that slow a scanner down, cost little memory and end.

A rule that is worse than linear would take hours on these, and so fail the run.
"""

import json
import tracemalloc

import pytest

from vac import damage
from vac.damage.change import Change

SIZE = 2 * 2**20
OVERHEAD = 4 * 2**20
NAMES = ["a.py", "a.csv", "a.md", "a.html", "a.xml", "a.json", "tsconfig.json"]
UNITS = [b"a", b" ", b"\n", b"[", b"(", b"<", b"#", b"/*", b"/**/", b"<!--", b'"', b"`", b"\\n"]
UNITS += [b",", b".", b"# ...\n", b'f"{', b'<a b="c" ', b"</content>", b"1|a\n", "\ufffd".encode()]
UNITS += [b"<script </script ", b"<|a|>", b"1"]


def judged(name, old, new):
    """The finding, and the peak of memory beyond OVERHEAD, in multiples of SIZE."""
    change = Change(name, old, new)
    tracemalloc.start()
    try:
        finding = damage.malformed(change, required=True) or damage.lost(change)
        return finding, (tracemalloc.get_traced_memory()[1] - OVERHEAD) / SIZE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", UNITS, ids=ascii)
def test_one_thing_repeated(unit):
    for name in NAMES:
        finding, peak = judged(name, b"old\n" * 9, unit * (SIZE // len(unit)) + b"x")
        assert peak < 4, name
        assert finding is None or len(finding.detail) < 600


@pytest.mark.parametrize("item", [[], "ab", 1.5, {"id": 1, "名": ["😀", None]}, 'a,"b\\'])
def test_valid_json_is_not_held_as_objects(item):
    one = json.dumps(item, ensure_ascii=False).encode()
    data = b"[" + (one + b",") * (SIZE // (len(one) + 1)) + one + b"]"
    finding, peak = judged("a.json", None, data)
    assert finding is None
    assert peak < 0
    middle = data.index(one + b",", SIZE // 2)
    assert judged("a.json", None, data[:middle] + b"," + data[middle:])[0].rule == "json"


def test_one_long_json_string():
    finding, peak = judged("a.json", None, b'{"image": "%b"}' % (b"QUJDRGVm" * SIZE))
    assert finding is None
    assert peak < 0


def test_a_placeholder_among_very_many_lines():
    lines = [b"%d\n" % n for n in range(300_000)]
    new = b"".join([b"first\n", *lines[1:200_000], b"# ... rest unchanged ...\n"])
    finding, peak = judged("a.txt", b"".join(lines), new)
    assert finding.rule == "placeholder"
    assert peak < 3
