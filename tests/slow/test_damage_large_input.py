"""Large writes, in the shapes that slow a scanner down, cost little memory and end.

A rule that is worse than linear would take hours on these, and so fail the run.
"""

import tracemalloc

import pytest

from vac import damage
from vac.read.change import Change
from vac.read.version import Version

SIZE = 2**20
OVERHEAD = 4 * 2**20
# With a mark at the end, the rules must find out whether the text before it quotes it.
END = b"\n</think>\nx"
NAMES = ["a.py", "a.csv", "a.md", "a.html", "a.js", "a.json"]
UNITS = [b"a", b" ", b"\n", b"[", b"(", b"<", b"#", b"/*", b"/**/", b"<!--", b'"', b"`", b"\\n"]
UNITS += [b",", b".", b"# ...\n", b'f"{', b'<a b="c" ', b"</content>", b"1|a\n", "\ufffd".encode()]
UNITS += [b"<script </script ", b"<|a|>", b"1", b"a=***\n", b"\x1b[", "Ã© a? ".encode(), b"\0"]
UNITS += [b"```json\n", b"[Your Name](a)\n", b"let me find\n\n", b"wait...\n"]


def judged(name, old, new):
    """The finding, and the peak of memory beyond OVERHEAD, in multiples of SIZE."""
    tracemalloc.start()
    try:
        change = Change(name, Version(old), Version(new))
        finding = damage.malformed(change, required=True) or damage.lost(change)
        return finding, (tracemalloc.get_traced_memory()[1] - OVERHEAD) / SIZE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", UNITS, ids=ascii)
def test_one_thing_repeated(unit):
    for name in NAMES:
        finding, peak = judged(name, "a=café\n".encode() * 9, unit * (SIZE // len(unit)) + END)
        assert peak < 16, name
        assert finding is None or len(finding.detail) < 600


def test_a_placeholder_among_very_many_lines():
    lines = [b"%d\n" % n for n in range(300_000)]
    new = b"".join([b"first\n", *lines[1:200_000], b"# ... rest unchanged ...\n"])
    finding, peak = judged("a.txt", b"".join(lines), new)
    assert finding.rule == "placeholder"
    assert peak * SIZE < 400 * len(lines), "each line is held as an object, and counted"
