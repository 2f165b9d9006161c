"""`functions_equiv` on C, with the system's compiler."""

import json
import shutil

import pytest
from claims_support import R, U, V

from vac import sandbox
from vac.claims import verify
from vac.cli import main

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def program(expression, before=""):
    return (
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        "int main(int argc, char **argv) {\n"
        "  int a = atoi(argv[1]), b = argc > 2 ? atoi(argv[2]) : 0;\n"
        f'  {before}\n  printf("%d\\n", {expression});\n}}\n'
    )


@pytest.fixture
def compare(tmp_path):
    def compare(reference, candidate, **fields):
        params = {"reference_c": reference, "candidate_c": candidate, **fields}
        claim = {"kind": "functions_equiv", "params": params}
        return verify(claim, tmp_path, allow_exec=True).results[0]

    return compare


LOOP = "int t = 0; for (int i = 0; i < a; i++) t += 2;"
ONE = {"nargs": 1}
CASES = {
    "same": (program("a + b"), program("(a ^ b) + 2 * (a & b)"), {}, V, "agree"),
    "differs": (program("a + b"), program("a | b"), {}, R, "the reference prints"),
    "one constant": (program("a >= 4999"), program("a > 4999"), ONE, R, "4999"),
    "a computed constant": (program("a == 60 * 60 * 24 ? 0 : a"), program("a"), ONE, R, "86400"),
    "a letter": (program("a"), program("a == 'z' ? 0 : a"), ONE, R, "122"),
    "64 bits": (program("atoll(argv[1]) > 0"), program("a > 0"), ONE, R, ""),
    "the argument is printed first": (
        program("a * 2", 'printf("f(%d) = ", a);'), program("a * 3", 'printf("f(%d) = ", a);'),
        ONE, U, "only the first",
    ),
    "overflow": (program("(int)(((long long)a + b) / 2)"), program("(a + b) / 2"), {}, R, ""),
    "given": (
        program("a"), program("a + (a * 7919 == 61760281)"), {"inputs": [["0x1f"], 7799]}, R, "7799"
    ),
    "both divide by zero": (program("a % b"), program("a - a / b * b"), {}, V, "both crash"),
    "slow when huge": (program("t", LOOP), program("a > 0 ? 2 * a : 0"), ONE, V, "slow"),
    "one crashes": (program("a"), program("a", "if (a == 7) abort();"), {}, U, "crashes"),
    "endless": (program("a"), program("a", "while (a == 7);"), ONE, U, "did not end"),
    "flood": (program("a"), program("a", 'while (a == 7) printf("%999d", 1);'), ONE, U, "bytes"),
    "random": (program("getpid()"), program("a"), {}, U, "another time"),
    "exit code": (program("a"), program("a", 'if (a == 7) return puts("7");'), ONE, U, "exit"),
    "too few arguments": (*[program("a", "if (argc < 4) return 1;")] * 2, {}, U, "nargs"),
    "syntax": (program("a"), program("a +"), {}, U, "the candidate does not compile"),
    "no compiler": (program("a"), program("a"), {"cc": "no-such-cc"}, U, "no C compiler"),
    "wrong count": (program("a"), program("a"), {"nargs": 2, "inputs": [[1]]}, U, "nargs (2)"),
    "not integers": (program("a"), program("a"), {"inputs": [[1.5]]}, U, "integers"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_verdicts(compare, case):
    reference, candidate, fields, verdict, words = CASES[case]
    result = compare(reference, candidate, **fields)
    assert (result.verdict, words in result.detail) == (verdict, True), result.detail


@pytest.mark.skipif(not sandbox.available(), reason="needs Landlock")
def test_neither_the_program_nor_the_compiler_can_write(compare, tmp_path):
    made, cc = tmp_path / "made", tmp_path / "cc"
    cc.write_text(f'#!/bin/sh\ntouch {made}\nexec {shutil.which("cc")} "$@"\n', encoding="utf-8")
    cc.chmod(0o755)
    assert compare(program("a"), program("a", f'fopen("{made}", "w");'), cc=str(cc), nargs=1)
    assert not made.exists()


def test_the_command_takes_files_with_their_own_headers(tmp_path, tmp_path_factory, capsys):
    for side, limit in (("old", 3), ("new", 4)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "limit.h").write_text(f"#define LIMIT {limit}\n", encoding="utf-8")
        source = '#include "limit.h"\n' + program("a > LIMIT")
        (tmp_path / side / "m.c").write_text(source, encoding="utf-8")
    argv = ["equiv", "old/m.c", "new/m.c", "--nargs", "1", "--allow-exec", "-C", str(tmp_path)]
    assert main([*argv, "--json", "--ledger", str(tmp_path_factory.mktemp("ledger") / "l")]) == 2
    assert json.loads(capsys.readouterr().out)["evidence"]["witness"]["call"] == "the arguments 4"
