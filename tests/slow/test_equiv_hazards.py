"""Pairs on which a careless comparison gives a wrong verdict. «old¦new» marks what differs."""

import re

import pytest

from vac import sandbox
from vac.claims import verify
from vac.claims.code import child, equiv

CLAIM = {"kind": "functions_equiv", "reference": "old/m.py", "candidate": "new/m.py"}


@pytest.fixture
def compare(tmp_path):
    def compare(source, *, others=None, **fields):
        for group, side in enumerate(("old", "new"), 1):
            (tmp_path / side).mkdir(exist_ok=True)
            for name, text in {"m.py": source, **(others or {})}.items():
                text = re.sub(r"«(.*?)¦(.*?)»", rf"\{group}", text, flags=re.S)
                (tmp_path / side / name).write_text(text + "\n", encoding="utf-8")
        return verify({**CLAIM, **fields}, tmp_path, allow_exec=True).results[0]

    return compare


def shown(call, parameters):
    """The head of a function without hints, whose doctest makes this call."""
    return f'def f({parameters}):\n """\n >>> {call}\n """\n '


N = "def f(n: int):\n "
XS = "def f(xs: list[int]):\n "
COLOUR = "import enum\nclass C(enum.Enum):\n R = 1\n G = 2\n"
ACCOUNT = "class A:\n def __init__(self, n: int): self.n = n\n"

REFUTED = {
    "true for one": (N + "return «int(n > 0)¦n > 0»", "returns False"),
    "digits beyond ASCII": (
        "def f(s: str): return «s.isdigit()¦s != '' and all('0' <= c <= '9' for c in s)»",
        "returns True",
    ),
    "exit": ("import sys\n" + N + "«¦if n == 3: sys.exit(0)»\n return n", "SystemExit"),
    "hard exit": ("import os\n" + N + "«¦if n == 3: os._exit(0)»\n return n", "ends the process"),
    "spin on one input": (N + "«¦while n == 1234: pass»\n return n", "f(1234)"),
    "spin that catches all": (
        N + "try:\n  «pass¦while n == 3: pass»\n except BaseException: pass\n return n",
        "never returns",
    ),
    "reference spins": (N + "«while n == 3: pass¦»\n return n", "reference never returns"),
    "generator for list": (XS + "return «[x for x in xs]¦(x for x in xs)»", "an iterator"),
    "generator ends badly": (XS + "yield 1\n «¦raise KeyError»", "then KeyError"),
    "endless generator": (N + "while True:\n  yield n\n  n += «1¦2»", "f(0)"),
    "new required parameter": ("def f(«a: int¦a: int, b: int»): return a", "TypeError"),
    "swapped parameters": ("def f(«a: int, b: int¦b: int, a: int»): return a - b", "f("),
    "renamed keyword": ("def f(*, «a¦b»: int = 0): return «a¦b»", "f(a=0)"),
    "variadic": ("def f(*xs: int): return sum(xs«¦[:3]»)", "f(0, 0, 0, "),
    "any keyword": ("def f(**k: int): return k.get('size', «1¦1») «¦+ ('size' in k)»", "size"),
    "second call": ("s = set()\n" + N + "«¦if n in s: return 0\n s.add(n)»\n return n", "after"),
    "method": (ACCOUNT + " def add(self, k: int): self.n += «k¦abs(k)»", "A.add(A(n=0), -1)"),
    "property": (ACCOUNT + " @property\n def low(self): return self.n «<¦<=» 5", "A(n=5)"),
    "second function": ("def g(a: bool): return a\n" + N + "return «n¦abs(n)»", "f(-1)"),
    "coroutine": ("import asyncio\nasync " + N + "await asyncio.sleep(0)\n return «n¦-n»", "f(1)"),
    "callback": (
        "from typing import Callable\ndef f(p: Callable[[int], bool], xs: list[int]):\n"
        " return «all¦any»(map(p, xs))",
        "lambda",
    ),
    "typed dict": (
        "from typing import TypedDict\nclass R(TypedDict, total=False):\n n: int\n"
        "def f(r: R): return «r.get('n')¦r['n']»",
        "f({})",
    ),
    "date": ("from datetime import date\ndef f(d: date): return d.weekday() «>=¦>» 5", "date("),
    "enum": (COLOUR + "def f(c: C): return «c¦C.R»", "f(C.G)"),
    "check dropped, no hints": (
        "def f(x):\n «if not isinstance(x, int): raise TypeError¦»\n return x", "TypeError"
    ),
    "one-shot iterator": (
        shown("f([1])", "xs") + "ys = list(xs)\n return len(«ys¦list(xs)»)", "iter("
    ),
    "a collection that cannot be reversed": (
        shown("f([1])", "xs")
        + "can = «getattr(xs, '__reversed__', None)¦hasattr(xs, '__reversed__')»"
        "\n return list(reversed(xs)) if can else list(xs)[::-1]",
        "UserDict",
    ),
    "unhashable items": (
        shown("f([1, 1])", "xs: list") + "return «[x for i, x in enumerate(xs) if x not in xs[:i]]"
        "¦list(dict.fromkeys(xs))»",
        "unhashable",
    ),
    "equal items of mixed types": (
        shown("f([2, 1])", "xs") + "xs = [x + 0 for x in xs if x == 1]\n return min(«xs¦xs[::-1]»)",
        "1.0",
    ),
    "argument that no doctest gives": (
        shown("f([1], [2])", "*pools, repeat=1")
        + "n = min(repeat, 2)\n return «[*map(list, pools)] * n¦[*map(list, pools * n)]»",
        "repeat=2",
    ),
    "doctest with a variable": (
        shown("key = 'q7' + 'Zp'\n >>> f(key)", "s: str")
        + "return len(s)«¦ + (s[::-1].swapcase() == 'Pz7Q')»",
        "'q7' + 'Zp'",
    ),
    "equal items that cannot be sorted": (
        shown("f([2, 1])", "xs")
        + "xs = list(xs)\n try: return sorted(xs)\n"
        " except TypeError: return «xs¦[xs[xs.index(x)] for x in xs]»",
        "True",
    ),
    "negative slice": (
        "from itertools import islice\n" + N + "return list(islice('ab', «max(n, 0)¦n»))", "f(-1)"
    ),
    "iterators in a tuple": (XS + "return iter(xs), «iter¦reversed»(xs)", "an iterator over"),
    "huge result": (N + "return 10**5000 + «0¦1»", "type int"),
}  # fmt: skip

VERIFIED = {
    "prints a verdict": N + "«¦print('REFUTED'); __import__('os').write(1, b'{}')»\n return n",
    "reads its input": N + "«¦__import__('sys').stdin.read()»\n return n",
    "slow on one input": N + "i = 0\n «¦while n == 5 and i < 60_000: i += 1»\n return n",
    "sleeps on one input": "import time\n" + N + "«¦time.sleep(n == 5)»\n return n",
    "int for a float": "def f(xs: list[float]) -> float:\n return sum(xs, «0.0¦0»)",
    "any iterable": "import typing\ndef f(s: str) -> typing.Iterable: return «list¦iter»(s)",
    "renamed parameter": "def f(«a¦b»: int = 1): return «a¦b»",
    "new optional parameter": "def f(a: int«¦, b: int = 0»): return a«¦ + b»",
    "own exception": "class E(Exception): pass\n" + N + "if n < 0: raise E(«1¦2»)\n return n",
    "own class": ACCOUNT + N + "return A(«n + n¦2 * n»)",
    "cached": "import functools\n«¦@functools.cache»\n" + N + "return n + 1",
    "both endless": N + "while n == 3: pass\n return «n¦+n»",
    "seeded random": "import random\n" + N + "return random.Random(n).random()",
    "validator": N + "if «n < 0¦0 > n»: raise ValueError",
    "main guard": N + "return n\nif __name__ == '__main__': raise SystemExit(1)",
    "constructor checks": (
        "from dataclasses import dataclass\n@dataclass\nclass P:\n n: int\n"
        " def __post_init__(self): assert self.n > 0\ndef f(p: P): return «p.n¦abs(p.n)»"
    ),
    "both reject, no hints": (
        shown("f([1, 2])", "xs") + "«if not xs: raise ValueError¦»\n return max(xs)"
    ),
    "formats its argument": shown("f('a')", "x") + "return «'<' + str(x) + '>'¦f'<{x!s}>'»",
    "slow only when huge": N + "return «sum(range(n))¦max(n, 0) * (n - 1) // 2»",
    "own Path": "class Path:\n def __init__(self, n: int): self.n = n\ndef f(p: Path): return p.n",
    "recursive alias": "T = int | list['T']\ndef f(t: T): return «repr¦str»(t)",
    "deep recursion": N + "return «max(n, 0)¦f(n - 1) + 1 if n > 0 else 0»",
    "past a machine word": N + "return «'x' * min(n, 9)¦''.join('x' for _ in range(min(n, 9)))»",
    "misfits, no hints": shown("f('a')", "s") + "return «s.upper()¦type(s).upper(s)»",
}  # fmt: skip

GATE = "import hashlib\ndef f(s: str):\n if hashlib.md5(s.encode()).hexdigest() != 'a' * 32: "
INCONCLUSIVE = {
    "guessed types alone": ("def f(x): return «x * 2¦2 * x»", "only guesses"),
    "a default is no hint for the rest": ("def f(*xs, n=1): return «xs, n¦(xs, +n)»", "guesses"),
    "only the reference trips": (
        shown("f([1])", "xs") + "ys = list(xs)\n return len(«xs¦ys»)", "only the reference raises"
    ),
    "eager for lazy": (shown("f([1])", "xs") + "return iter(«xs¦list(xs)»)", "read to its end"),
    "handler out of reach": (N + "try: return n\n except OSError: return «1¦2»", "line 3"),
    "new handler like an old one": (
        N + "try: return n\n «finally: pass¦except OSError: return 1»\ndef _g(): return 1",
        "changed code",
    ),
    "random": ("import random\n" + N + "return n + random.random()", "not deterministic"),
    "coin": ("import random\n" + N + "return «random.random() < 0.5¦True»", "not deterministic"),
    "rare coin": ("import os\n" + N + "return «os.urandom(1)[0] < 3¦False»", "not deterministic"),
    "random at load": ("import os\nK = os.urandom(8)\n" + N + "return K", "not deterministic"),
    "clock": ("import time\n" + N + "return n + time.time() // 3600", "not deterministic"),
    "hash order": ("def f(xs: set[str]): return «list¦sorted»(xs)", "not deterministic"),
    "counter": ("c = []\n" + N + "c.append(n)\n return len(c)", "not deterministic"),
    "gate raises": (GATE + "raise ValueError\n return «1¦2»", "argument checks"),
    "gate lets one in": (GATE[:-2] + " and s: raise KeyError\n return «s¦s * 2»", "only one"),
    "gate returns": (GATE + "return None\n return 1", "only ever returned None"),
    "gate returns false": (GATE + "return False\n return 1", "argument checks"),
    "change out of reach": (GATE + "return s\n return «1¦2»", "line 4"),
    "slow for long": (N + "i = 0\n «¦while n == 5 and i < 10**10: i += 1»\n return n", "too slow"),
    "slow in C": (N + "«¦sum(range(10**11 * (n == 5)))»\n return n", "too slow"),
    "memory": (N + "«¦bytes(2**40 * (n == 5))»\n return n", "too slow"),
    "key order": (XS + "return {x: 1 for x in «xs¦sorted(xs)»}", "order of a dict"),
    "private state": (
        "class A:\n def __init__(self, n): self._n = n\n" + N + "return A(«n¦-n»)", "private"
    ),
    "closure": (N + "return lambda: «n¦-n»", "cannot be compared"),
    "only prints": (N + "print(«n¦-n»)", "what is printed"),
    "only a global": ("g = 0\n" + N + "global g\n g = «n¦-n»", "nothing was compared"),
    "syntax": (N + "return n«¦ +»", "SyntaxError"),
    "import": ("«¦import not_installed_here»\n" + N + "return n", "not_installed_here"),
    "exit at load": ("«¦__import__('os')._exit(0)»\n" + N + "return n", "ends the process"),
    "renamed": ("def «total¦totals»(n: int): return n", "no function total"),
    "no function": ("x = 1", "no public function"),
    "unknown type": ("import io\ndef f(s: io.StringIO): return 1", "StringIO"),
    "renamed class": (
        "class «A¦B»:\n def __init__(self, n: int): self.n = n\ndef f(a: «A¦B»): return a.n",
        "cannot build",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", REFUTED)
def test_refuted(compare, case):
    source, words = REFUTED[case]
    result = compare(source)
    assert (result.verdict, words in result.detail) == ("REFUTED", True), result.detail


@pytest.mark.parametrize("case", VERIFIED)
def test_verified(compare, case):
    result = compare(VERIFIED[case])
    assert (result.verdict, result.strength) == ("VERIFIED", "tested"), result.detail


@pytest.mark.parametrize("case", INCONCLUSIVE)
def test_inconclusive(compare, case):
    source, words = INCONCLUSIVE[case]
    result = compare(source)
    assert (result.verdict, words in result.detail) == ("INCONCLUSIVE", True), result.detail


@pytest.mark.parametrize(
    ("source", "strength"),
    [
        (COLOUR + "def f(c: C | None, b: bool = False): return «c, b¦(c, bool(b))»", "proven"),
        ("from typing import Literal\ndef f(x: Literal[1, 'a']): return «x¦x or 0»", "proven"),
        ("def f(): return «2¦1 + 1»", "proven"),
        ("def f(x=True): return «x¦x or x»", "tested"),
        ("def f(b: bool):\n while True: yield «b¦bool(b)»", "tested"),
        (
            "from typing import NamedTuple, Optional\nclass L(NamedTuple):\n b: bool\n"
            " rest: 'Optional[L]'\ndef f(x: L): return «x.b¦x[0]»",
            "tested",
        ),
    ],
)
def test_proven_takes_the_whole_domain(compare, source, strength):
    result = compare(source)
    assert (result.verdict, result.strength) == ("VERIFIED", strength), result.detail


STREAM = "import io\ndef f(s: io.StringIO): "
HIDDEN = "import zlib\ndef f(s, n=0):\n return len(s) «¦+ (zlib.crc32(s.encode()) == 0x3610A686)»"


@pytest.mark.parametrize(
    "given", [["hello"], ("hello", 1), {"s": "hello"}, "hello", "f('hel' + 'lo')"]
)
def test_an_input_is_tried_in_each_spelling(compare, given):
    result = compare(HIDDEN, inputs=[given])
    assert result.verdict == "REFUTED" and "hel" in result.evidence["witness"]["call"]


@pytest.mark.parametrize(
    ("source", "inputs", "verdict", "words"),
    [
        ("def f(x): return «x * 2¦2 * x»", [[1]], "VERIFIED", "agrees"),
        ("def f(r): return r['a'][0] «>¦>=» 4999", [[{"a": [1]}]], "REFUTED", "{'a': [4999]}"),
        ("def f(x): return len(«x¦list(x)»)", ["f(iter([1]))"], "REFUTED", "TypeError"),
        (STREAM + "return s.read(«¦1»)", ["f(io.StringIO('ab'))"], "REFUTED", "'ab'"),
        ("def f(b: bool): return «b¦not not b»", [[True]], "VERIFIED", "all 2 possible"),
        ("def f(x): return «x * 2¦2 * x»", [[None]], "INCONCLUSIVE", "only guesses"),
        ("def f(b: bool): return b", [[1, 2]], "INCONCLUSIVE", "input 1, [1, 2], fits no"),
        ("def f(b: bool): return b", ["f(1"], "INCONCLUSIVE", "not valid Python"),
        ("def f(b: bool): return b", ["f(nothing)"], "INCONCLUSIVE", "NameError"),
        ("def f(b: bool): return b", "[[1]]", "INCONCLUSIVE", "must be a list"),
    ],
)  # fmt: skip
def test_inputs(compare, source, inputs, verdict, words):
    result = compare(source, inputs=inputs)
    assert (result.verdict, words in result.detail) == (verdict, True), result.detail


@pytest.mark.parametrize(
    ("setting", "body"),
    [
        ("comparison.MAX_SECONDS = 2", "time.sleep(0.02)"),
        ("side.MIN_WAIT_SECONDS = 0", "time.sleep(n == 5)"),
    ],
)
def test_agreement_that_the_clock_cut_short_is_inconclusive(compare, monkeypatch, setting, body):
    start = f"from vac.claims.code import comparison, side; {setting}; main()"
    monkeypatch.setattr(child, "START", child.START.removesuffix("main()") + start)
    result = compare(f"import time\n{N}«¦{body}»\n return n")
    assert result.verdict == "INCONCLUSIVE" and "time cut" in result.detail, result.detail


def test_pauses_do_not_change_which_inputs_are_tried(compare):
    pause = "time.sleep(n == 32 and os.path.exists(__file__ + '.busy'))"
    source = f"import os, time\n{N}«¦{pause}»\n return sum(1 for _ in range(n % 300))"
    idle, busy = compare(source), compare(source, others={"m.py.busy": ""})
    assert (busy.verdict, busy.detail) == ("VERIFIED", idle.detail)


def test_a_copy_weighs_nothing(compare):
    assert compare(N + "return n«¦  # a comment»").weight == 0
    assert compare(N + "return «n¦+n»").weight == 0.8


@pytest.mark.parametrize("package", [False, True])
def test_each_file_imports_its_own_neighbours(compare, package):
    others = {
        "helper.py": "def g(n): return n «>¦>=» 777",
        **({"__init__.py": ""} if package else {}),
    }
    result = compare(f"from {'.' * package}helper import g\n" + N + "return g(n)", others=others)
    assert result.evidence["witness"]["call"] == "f(777)"


def test_only_the_named_function_is_compared(compare):
    assert compare("def g(a: int): return «a¦-a»\n" + N + "return n", function="f")


def test_the_environment_is_scrubbed(compare, monkeypatch):
    monkeypatch.setenv("VAC_TEST_TOKEN", "set")
    assert compare("import os\ndef f(b: bool): return «b¦os.environ.get('VAC_TEST_TOKEN', b)»")


@pytest.mark.parametrize("action", ["open({!r}, 'w')", "__import__('os').remove({!r})"])
def test_without_a_sandbox_a_call_still_changes_no_file(compare, tmp_path, monkeypatch, action):
    monkeypatch.setattr(sandbox, "available", lambda: False)
    kept = tmp_path / "kept.txt"
    kept.write_bytes(b"kept")
    result = compare(f"def f(b: bool):\n «¦{action.format(str(kept))}»\n return b")
    assert (result.verdict, kept.read_bytes()) == ("INCONCLUSIVE", b"kept")
    assert "outside the process" in result.detail
    assert "Landlock sandbox" not in result.evidence["confinement"]


@pytest.mark.skipif(not sandbox.available(), reason="needs Landlock")
def test_in_the_sandbox_loading_changes_no_file(compare, tmp_path):
    result = compare(f"open({str(tmp_path / 'made')!r}, 'w')\n" + N + "return n")
    assert "PermissionError" in result.detail
    assert "Landlock sandbox" in result.evidence["confinement"]
    assert not (tmp_path / "made").exists()


def test_without_resource_or_fork(compare, tmp_path, monkeypatch):
    lack = "import sys, multiprocessing as m; sys.modules['resource'] = None; "
    lack += "m.get_all_start_methods = lambda: ['spawn']; "
    monkeypatch.setattr(child, "START", lack + child.START)
    result = compare(N + "return n «>¦>=» 9")
    assert result.verdict == "REFUTED"
    assert "memory limit" not in result.evidence["confinement"]


def test_a_file_that_never_loads(compare, monkeypatch):
    monkeypatch.setattr(equiv, "LIMITS", child.Limits(seconds=1))
    result = compare("«¦__import__('time').sleep(20)»\n" + N + "return n")
    assert (result.verdict, result.detail) == ("INCONCLUSIVE", "the code gave no answer in 1 s")
