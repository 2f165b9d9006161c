"""What counts as the same outcome, what an input is, and which loops are called endless."""

import ast
import json
import math
import textwrap
from dataclasses import make_dataclass
from decimal import Decimal
from enum import Enum

import pytest

from vac.claims import verify
from vac.claims.code import examples, hints, loops, shapes
from vac.claims.code.draw import Drawer
from vac.claims.code.outcomes import Freezer
from vac.cli import main
from vac.cli.equiv import _read_inputs


def point(*values):
    return make_dataclass("Point", ["x", "y"])(*values)


def cyclic():
    items = [1]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([math.nan], [float("nan")]),
        (0.0, -0.0),
        ({1, 9}, {9, 1}),
        (Decimal("1.0"), Decimal("1.00")),
        (point(1, 2), point(1, 2)),
        (Enum("Colour", "RED").RED, Enum("Colour", "RED").RED),
        (cyclic(), cyclic()),
    ],
)
def test_the_same_outcome(one, other):
    assert Freezer()(one) == Freezer()(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, True),
        (1, 1.0),
        ({1: "a"}, {True: "a"}),
        ([1], (1,)),
        ("a", b"a"),
        ("a" * 9000, "a" * 8999 + "b"),
        (point(1, 2), point(2, 1)),
        (KeyError(), LookupError()),
    ],
    ids=lambda value: type(value).__name__,
)
def test_another_outcome(one, other):
    assert Freezer()(one) != Freezer()(other)


def test_drawn_and_shrunk_inputs_have_the_hinted_types():
    def function(a: list[tuple[int, float]], b: str | None = None, *, c: set[bytes]): ...

    def check(a, b=None, *, c):
        assert all(type(x) is int and type(y) is float for x, y in a)
        assert type(b) in (str, type(None))
        assert type(c) is set and all(type(each) is bytes for each in c)

    shape, drawer = hints.Reader().arguments(function, ["b"]), Drawer([7, 0.5, "%s'"])
    for _ in range(60):
        value = drawer.draw(shape, math.inf)
        varied = drawer.draw(shape, math.inf, like=value)
        for each in (value, varied, next(shapes.smaller(value), value)):
            eval(f"check({shapes.spell(each)})", {"check": check, **hints.NAMES})


def stuck(body):
    """How the watcher says that the loops in `body` are stuck."""
    source = f"def f():\n{textwrap.indent(body, ' ')}\nf()"
    tree = ast.parse(source)
    watcher = loops.Watcher(tree, ast.parse(source))
    watcher.reset(on=True)
    try:
        exec(compile(tree, "<test>", "exec"), dict(watcher.hooks))
    except loops.Endless:
        return watcher.verdict
    return None


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "n, out = -1, []\nwhile n:\n out.append(n % 10)\n n //= 10",
        "n = 1\nwhile n != 0: n -= 2",
        "n, t = -1, 0\nwhile n:\n if n % 2: t += n\n n -= 1",
        "a, b = 1, -1\nwhile a != b:\n if a > b: a -= b\n else: b -= a",
        "x = 0.05\nwhile x != 1: x += 0.1",
        "s = 'abc'\nwhile len(s) != 2: s += ' '",
        "q = [1]\nwhile q: q.append(q.pop())",
    ],
)
def test_a_loop_that_cannot_end(body):
    assert "the loop at line" in stuck(body)


@pytest.mark.parametrize(
    "body",
    [
        "i = 0\nwhile i < 900: i += 1",
        "i = 1\nwhile i % 900: i += 1",
        "i = 1\nwhile i: i = (i + 1) % 900",
        "i = q = 0\nwhile not q:\n i += 1\n q = i // 900",
        "i = 1\nwhile i:\n i += 1\n if i == 900: i = 0",
        "x, v = 1, 900\nwhile x > 0:\n x += v\n v -= 1",
        "for _ in range(900):\n i = 0\n while i < 2: i += 1",
        "it = iter(range(900, -1, -1))\nwhile next(it): pass",
        "s = [0] * 900\ntry:\n while True: s.pop()\nexcept IndexError: pass",
        "import time\nend = time.monotonic() + 0.03\nwhile time.monotonic() < end: pass",
        "n = 0\ndef go():\n nonlocal n\n n += 1\n return n < 900\nwhile go(): pass",
        "global n\nn = 0\ndef go():\n global n\n n += 1\n return n < 900\nwhile go(): pass",
        "import heapq\nh, top = [0] * 900 + [1], 0\nwhile not top: top = heapq.heappop(h)",
    ],
)
def test_a_long_loop_is_not_endless(body):
    assert stuck(body) is None


@pytest.fixture
def pair(tmp_path):
    for name, test in (("old.py", ">="), ("new.py", ">")):
        source = f"def free(cents: int) -> bool:\n    return cents {test} 4999\n"
        (tmp_path / name).write_text(source, encoding="utf-8")
    return ["equiv", "old.py", "new.py", "-C", str(tmp_path)]


def test_the_command_shows_a_witness(pair, capsys, tmp_path_factory):
    ledger = str(tmp_path_factory.mktemp("ledger") / "state")
    assert main([*pair, "--allow-exec", "--json", "--ledger", ledger]) == 2
    evidence = json.loads(capsys.readouterr().out)["evidence"]
    assert evidence["witness"]["call"] == "free(4999)"
    assert "child process" in evidence["confinement"]


@pytest.mark.parametrize(
    ("content", "inputs"),
    [
        (b"[[1, 2], [3]]", [[1, 2], [3]]),
        (b'\xef\xbb\xbf[1, 2]\r\n\r\n{"a": 3}\r\n', [[1, 2], {"a": 3}]),
        ("f({1}, key=len)\n[2]".encode("utf-16"), ["f({1}, key=len)", [2]]),
    ],
)
def test_a_file_of_inputs(tmp_path, content, inputs):
    (tmp_path / "calls").write_bytes(content)
    assert _read_inputs(tmp_path / "calls") == inputs


@pytest.mark.parametrize("content", [b"", b"[]", b"[[1, 2],", b"\xff"])
def test_a_bad_file_of_inputs_is_bad_usage(pair, tmp_path, content):
    (tmp_path / "calls").write_bytes(content)
    assert main([*pair, "--allow-exec", "--inputs", "calls"]) == 1


def test_doctests_give_their_calls_with_variables_filled_in():
    tree = ast.parse(
        '''"""
        >>> from operator import add
        >>> xs = [1, 2]
        >>> list(f(xs, key=add)), m.f(3), g(4), A(5).f(6)
        """'''
    )

    def arguments(name):
        return {ast.unparse(call).rpartition("f(")[2] for call in examples.doctests(tree, name)}

    assert arguments("f") == {"[1, 2], key=operator.add)", "3)"}
    assert arguments("A.f") == {"A(5), 6)"}


def test_nothing_runs_unless_allowed(pair, capsys, monkeypatch):
    monkeypatch.delenv("VAC_ALLOW_EXEC", raising=False)
    assert main(pair) == 3
    assert "--allow-exec" in capsys.readouterr().out


def test_a_missing_file_is_bad_usage(pair, tmp_path):
    (tmp_path / "new.py").unlink()
    assert main([*pair, "--allow-exec"]) == 1


def test_a_finite_domain_is_proven(tmp_path):
    for name, test in (("old.py", "not (a or b)"), ("new.py", "not a and not b")):
        source = f"def neither(a: bool, b: bool) -> bool:\n    return {test}\n"
        (tmp_path / name).write_text(source, encoding="utf-8")
    claim = {"kind": "functions_equiv", "reference": "old.py", "candidate": "new.py"}
    (result,) = verify(claim, tmp_path, allow_exec=True).results
    assert (result.verdict, result.strength, result.evidence["inputs"]) == ("VERIFIED", "proven", 4)
