"""Emulation, proofs and Protobuf: a fault, a limit or a second reading is never a verdict."""

import subprocess
import sys

import pytest
from claims_binaries import BASE, CODE, elf, pe
from claims_support import R, U, V, check, expect, saved

from vac.claims import OBSERVED, verify
from vac.claims.binary import proof
from vac.claims.binary.engines import version


def needs(*engines):
    return pytest.mark.skipif(not all(map(version, engines)), reason=f"needs {engines}")


needs_unicorn = needs("unicorn", "capstone", "lief")
ANSWER = "b8060000006bc007c3"  # 6 * 7
TRIPLE = "488d047fc3"


@pytest.fixture
def path(tmp_path):
    return saved(tmp_path, b"any file")


def leaves(code, verdict, *words, **registers):
    more = {name: registers.pop(name) for name in ("arch", "base") if name in registers}
    return {"code": code, "expect_registers": registers, **more}, verdict, *words


@needs_unicorn
def test_emulation(path):
    cases = [
        leaves(ANSWER, V, rax=42),
        leaves(ANSWER, V, EAX="0x2a", al=42),
        leaves(ANSWER[:-2], V, rax=42),
        leaves(ANSWER, R, "0x2a in rax, not 0x2b", rax=43),
        leaves(ANSWER, V, eax=42, arch="x86"),
        leaves("b8ffffffffc3", V, eax=-1),
        leaves("b8ffffffffc3", R, rax=-1),
        leaves("488d0500000000c3", V, rax=0x5007, base=0x5000),
        leaves("400580d2c0035fd6", V, x0=42, arch="aarch64"),
        leaves("2a00a0e31eff2fe1", V, r0=42, arch="arm"),
        leaves("2a207047", V, r0=42, arch="thumb"),
        leaves(ANSWER, U),
        leaves(ANSWER, U, "emulator chose", rsp=0),
    ]
    expect(path, "emulate_result", cases)
    result = check(path, "emulate_result", code=ANSWER)
    assert (result.verdict, result.evidence["actual"]["rax"]) == (OBSERVED, "0x2a")


@needs_unicorn
def test_a_run_that_goes_wrong_is_inconclusive(path):
    cases = [
        leaves("0f0b", U, "faults", rax=0),
        leaves("ebfe", U, "1000 steps", rax=0),
        leaves(ANSWER, U, "no register", rzz=0),
        leaves(ANSWER, U, "no register", rax=0, arch="x86"),
        leaves(ANSWER, U, "no register", gdtr=0),
        leaves("f490", U, rax=0),
        leaves("0f05c3", U, "syscall", rax=0),
        leaves("0f31c3", U, "rdtsc", rax=0),
        leaves("8b0510000000c3", U, "not in the file", rax=0),
        leaves("488b00c3", U, rax=0),
        leaves("eb10", U, rax=0),
        leaves("b806", U, rax=6),
        leaves(ANSWER, U, rax=42, base=2**64),
    ]
    expect(path, "emulate_result", cases)


@needs_unicorn
def test_code_sees_the_rest_of_its_file(tmp_path):
    # A call to the next function, which loads the number that follows it.
    code = bytes.fromhex("e801000000 c3 8b0501000000 c3 2a000000")
    for content in (elf(code=code), pe(code=code), bytes(CODE) + code):
        cases = [({"length": length}, V) for length in (None, 6, 64)]
        wanted = {"offset": CODE, "expect_registers": {"rax": 42}}
        expect(saved(tmp_path, content), "emulate_result", cases, **wanted)
    path = saved(tmp_path, elf(code=bytes.fromhex(ANSWER)))
    cases = [({"length": 5}, V), ({"length": 4}, U), ({"length": 8}, R)]
    wanted = {"offset": BASE + CODE, "space": "va", "expect_registers": {"rax": 6}}
    expect(path, "emulate_result", cases, **wanted)


def like(code, expr, verdict, *words, **more):
    return {"code": code, "expr": expr, **more}, verdict, *words


@needs_unicorn
def test_behaviour(path):
    unless_4999 = "4881ff87130000 7503 31c0c3" + TRIPLE
    unless_both = "4883ff11 750c 4881fe87130000 7503 31c0c3 488d0437c3"
    unless_long = "01cf8ad2 8146a2f2 1f0001eb 00109f9a c0035fd6"
    cases = [
        like(TRIPLE, "3*x0", V),
        like(TRIPLE, "x + x*2", V),
        like(TRIPLE, "x0<<2", R),
        like(unless_4999, "3*x0", R, "0x1387"),
        like(unless_both, "x0+x1", R, "0x11, 0x1387"),
        like(unless_long, "x0", R, "0x12345678", arch="arm64"),
        like("488d0437c3", "x0", R),
        like("8d0437c3", "x0+x1", R, '"bits": 32'),
        like("f20f58c0c3", "0", U, "no integer in rax"),
        like("f20f58c0c3", "2*x0", U, "no integer in rax"),
        like("31c0c3", "0", V),
        like("4885ff 0f94c0 c3", "1", R),
        like("8d0437c3", "x0+x1", V, bits=32),
        like("8d0437c3", "x0+x1", V, "2 given inputs", inputs=[[1, 2], [3, "0x4"]]),
        like("488d0411c3", "x0+x1", V, arg_regs=["rcx", "rdx"]),
        like("488d0437 48d1e8 c3", "(x0+x1)>>1", V),
        like("4889f8 4801f0 48d1d8 c3", "(x0+x1)>>1", V),
        like("4889f8 31d2 48f7f6 c3", "x0%x1", V, ret_reg="rdx"),
        like("8b442404 03442408 c3", "x0+x1", V, arch="x86"),
        like("40c3", "x0+1", V, bits=32, arg_regs=["eax"]),
        like("0000018b c0035fd6", "x0+x1", V, arch="arm64"),
        like("4885ff 7502 0f0b" + TRIPLE, "3*x0", U, "faults"),
        like(TRIPLE, "3*x0", U, "no register", arg_regs=["msr"]),
        like("ebfe", "0", U, "steps"),
        like(TRIPLE, "3*x0//0", U),
        like(TRIPLE, "x1", U, inputs=[[1]]),
        *(like(TRIPLE, typo, U) for typo in ("3*xo", "3*", "3.0*x0", "x9", "exit()", "x0**2")),
        ({"code": TRIPLE, "candidate_code": "486bc703c3"}, V),
        ({"code": TRIPLE, "candidate_code": unless_4999}, R),
        ({"code": TRIPLE, "candidate_code": "0f0b"}, U),
    ]
    expect(path, "behavior_equiv", cases)


@needs_unicorn
def test_each_run_starts_afresh_with_the_convention_of_its_file(tmp_path):
    counter = bytes.fromhex("ff0507000000 8b0501000000 c3 05000000")
    assert check(saved(tmp_path, counter), "behavior_equiv", offset=0, expr="6")
    path = saved(tmp_path, pe(code=bytes.fromhex("488d0411c3")))
    assert check(path, "behavior_equiv", offset=CODE, expr="x0+x1").weight > 0
    assert (
        "read-only"
        in check(saved(tmp_path, elf(code=counter)), "emulate_result", offset=CODE).detail
    )


@needs("z3")
def test_proofs(path, monkeypatch):
    cases = [
        ({"a": "(x0|x1)-(x0&x1)", "b": "x0^x1"}, V),
        ({"expr": "x0%8", "candidate": "x0&7"}, V),
        ({"a": "x0//4", "b": "x0>>2", "bits": 16}, V),
        ({"a": "(x0+x1)*(x0-x1)", "b": "x0*x0-x1*x1"}, V),
        ({"a": "-1>>7", "b": "1", "bits": 8}, V),
        ({"a": "x0*2//2", "b": "x0"}, R),
        ({"a": "x0//x0", "b": "1", "bits": 8}, U, "zero"),
        ({"a": "x0//0", "b": "x1//0"}, U),
        ({"a": "x0//257", "b": "x0", "bits": 8}, U, "does not fit"),
        ({"a": "__import__('os')", "b": "0"}, U),
        ({"a": "x0"}, U),
    ]
    expect(path, "prove_equiv", cases)
    result = check(path, "prove_equiv", a="x0+x1", b="x0|x1")
    first, second = (int(each, 0) for each in result.evidence["counterexample"]["input"])
    assert first & second and result.strength == "proven"
    monkeypatch.setattr(proof, "MAX_WORK", 1000)
    assert "limit" in check(path, "prove_equiv", a="x0//x1*x1", b="x0-x0%x1+x0//x1//x0*0").detail


def test_protobuf(tmp_path):
    message = "082a 12026f6b 1a020801 250000c03f 28ffffffffffffffffff01 3003"
    cases = [
        ({"field": 1, "type": "varint", "value": 42}, V),
        ({"field": 1, "value": "0x2a"}, V),
        ({"field": 1, "value": 43}, R, "42"),
        ({"field": 1, "type": "string"}, R),
        ({"field": 2, "type": "string", "value": "ok"}, V),
        ({"field": 2, "type": "bytes", "value": "6f6b"}, V),
        ({"field": 2, "value": "no"}, R),
        ({"field": 2, "type": "nested_message"}, R),
        ({"field": 3, "type": "nested_message"}, V),
        ({"field": 3, "value": 8}, U, "schema"),
        ({"field": 4, "type": "fixed32", "value": 1.5}, V),
        ({"field": 5, "value": -1}, V),
        ({"field": 6, "value": -2}, U),
        ({"field": 7}, R, "only [1, 2, 3, 4, 5, 6]"),
        ({"field": 1, "observe": True}, OBSERVED, "42"),
    ]
    path = saved(tmp_path, bytes.fromhex(message))
    expect(path, "protobuf_field", cases)
    expect(
        path, "protobuf_field", [({"offset": 2, "length": 4}, R), ({"data": "0801"}, V)], field=1
    )
    for content in (b"The quick brown fox", b"hi", b"\x08\x2a\x12\x05ok", b"\x08\x80", b""):
        cases = [({"field": number}, U) for number in (1, 10, 13)]
        expect(saved(tmp_path, content), "protobuf_field", cases)


def test_observing_reads_a_value_and_vouches_for_nothing(tmp_path):
    path = saved(tmp_path, bytes(range(1, 13)))
    claims = [
        {"kind": "bytes_at", "offset": 1},
        {"kind": "bytes_at", "offset": 1, "length": 2, "expected": "ffff", "observe": True},
        {"kind": "u16_at", "offset": 0},
    ]
    report = verify(claims, path)
    assert [each.evidence["actual"] for each in report.results] == ["02030405", "0203", 0x201]
    assert (report.observed, report.information, report.trustworthy) == (3, 0, False)
    cases = [({"offset": 11}, U), ({"offset": 0, "length": 3, "expected": "0102"}, U)]
    expect(path, "bytes_at", cases)


@pytest.mark.parametrize(
    ("engine", "extra", "claim"),
    [
        ("unicorn", "binary", {"kind": "emulate_result", "code": ANSWER}),
        ("lief", "binary", {"kind": "function_at", "offset": CODE}),
        ("z3", "proof", {"kind": "prove_equiv", "a": "1", "b": "1"}),
    ],
)
def test_a_missing_engine_gives_the_install_command(tmp_path, monkeypatch, engine, extra, claim):
    monkeypatch.setitem(sys.modules, engine, None)
    (result,) = verify(claim, saved(tmp_path, elf())).results
    assert result.verdict == U
    assert f"pip install 'verifiable-agent-core[{extra}]'" in result.detail


def test_no_engine_is_loaded_before_a_claim_needs_it():
    program = "import sys, vac.claims.binary.graph, vac.claims.binary.behavior; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split()
    assert not {"capstone", "unicorn", "lief", "z3"} & set(loaded)


def test_a_protobuf_value_may_be_spelt_as_tools_print_it(path):
    spellings = [({"value": each}, V) for each in ("abcd", "AB CD", "0xabcd")]
    expect(path, "protobuf_field", [*spellings, ({"value": "abce"}, R)], data="0a02abcd", field=1)
    names = [({"value": each}, U, "schema") for each in ("true", "STATUS_OK")]
    expect(path, "protobuf_field", names, data="0801", field=1)
