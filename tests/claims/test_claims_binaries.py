"""Near misses about binaries are refuted, and nothing is called absent for being unreadable."""

import json
import random
import sys

import pytest
from claims_binaries import BASE, CODE, PROLOGUE, elf, macho, pe, universal
from claims_support import R, U, V, check, expect, saved

from vac.claims import OBSERVED, verify
from vac.claims.binary.engines import version
from vac.claims.binary.search import BLOCK, Sieve
from vac.claims.target import File
from vac.cli import main

ELVES = {f"ELF {bits}{order}": elf(bits, order) for bits in (32, 64) for order in "<>"}
PES = {"PE32": pe(32, 0x14C), "PE32+": pe()}
ALL = ELVES | PES
needs_capstone = pytest.mark.skipif(not version("capstone"), reason="needs capstone")
needs_lief = pytest.mark.skipif(not version("lief"), reason="needs lief")


def names(*cases):
    return [({"name": name}, *rest) for name, *rest in cases]


def imports(*cases):
    return [({"function": function, "lib": lib}, *rest) for function, lib, *rest in cases]


@pytest.mark.parametrize("form", ALL)
def test_sections_exports_and_addresses(tmp_path, form):
    path = saved(tmp_path, ALL[form])
    expect(path, "section_present", names((".vault", V), (".vaul", R, ".vault"), ("", U)))
    cases = names(("frobnicate", V), ("shared_counter", V), ("Frobnicate", R, '["frobnicate"'))
    expect(path, "export_present", cases + names(("puts", R), ("ns::frobnicate()", U)))
    rva = 0x1000 if form in PES else CODE
    cases = [({"virtual_address": at}, *rest) for at, *rest in [(rva, V), (BASE + rva, V), (1, R)]]
    expect(path, "section_present", cases, name=".text")
    places = [(CODE, "file", V), (hex(rva), "rva", V), (BASE + rva, "va", V), (rva, "va", U)]
    cases = [({"offset": offset, "space": space}, answer) for offset, space, answer in places]
    expect(path, "bytes_at", cases, expected="55 48 89")


@pytest.mark.parametrize("form", ELVES)
def test_elf_linking(tmp_path, form):
    path = saved(tmp_path, ELVES[form])
    cases = names(("weakling", V), ("private", R), ("concealed", R), ("frobnicate@@V1", U))
    expect(path, "export_present", cases)
    cases = imports(
        ("puts", "libc.so.6", V),
        ("puts", "libc", V),
        ("stdout", "libc.so", V),
        ("puts", "libm.so.6", R, 'from "libc.so.6"'),
        ("puts", "libc.so.5", R),
        ("loose", None, V),
        ("loose", "libc.so.6", U, "does not record"),
        ("frobnicate", None, R),
        (None, "libm.so.6", V),
        (None, "lib", R, "libm.so.6"),
        (None, None, U),
    )
    expect(path, "import_present", cases)


@pytest.mark.parametrize("form", PES)
def test_pe_linking(tmp_path, form):
    path = saved(tmp_path, PES[form])
    expect(path, "export_present", names(("#4", V), ("#3", R)))
    cases = imports(
        ("CreateFileW", "kernel32.DLL", V),
        ("MessageBoxW", "user32", V),
        ("NtClose", "kernel32.dll", R, 'from "ntdll.dll"'),
        ("CreateFileA", None, R, "CreateFileW"),
    )
    expect(path, "import_present", cases)
    assert check(path, "pe_import", params={"dll": "ntdll.dll", "function": "NtClose"})


@pytest.mark.parametrize(
    ("library", "cases"),
    {
        "WS2_32.dll": [
            ("WSAStartup", None, V),
            ("WSAStartup", "ws2_32", V),
            ("#115", "ws2_32", V),
            ("WSACleanup", "ws2_32", R),
            ("WSAStartup", "ntdll", R),
        ],
        "OLEAUT32.dll": [("VarBstrFromDisp", None, V), ("SysFreeString", None, R)],
        "ODBC32.dll": [
            ("SQLConnect", None, U, "#115"),
            ("CreateFileA", None, R),
            ("CreateFileA", "odbc32", R),
            ("Any", "odbc32", U),
        ],
        "other.dll": [
            ("Any", None, R, "by name"),
            ("CreateFileA", "other.dll", U),
            ("Any", "ntdll.dll", R),
            ("#116", "other.dll", R),
        ],
    }.items(),
)
def test_imports_by_ordinal(tmp_path, library, cases):
    expect(saved(tmp_path, pe(by_ordinal=library)), "import_present", imports(*cases))


def test_a_misspelling_is_not_behind_an_ordinal_but_a_twin_may_be(tmp_path):
    path = saved(tmp_path, pe(by_ordinal="COMCTL32.dll", delayed=b"DrawStatusTextW"))
    cases = imports(("DrawStatusTextWx", None, R), ("DrawStatusTextA", None, U))
    expect(path, "import_present", cases)


@needs_lief
def test_mach_o(tmp_path):
    path = saved(tmp_path, macho())
    expect(path, "section_present", names(("__vault", V), ("__TEXT,__text", V), ("__data", R)))
    cases = names(("_frobnicate", V), ("frobnicate", V), ("_frob", R, "_frobnicate"), ("puts", R))
    expect(path, "export_present", cases)
    cases = imports(
        ("puts", "libSystem", V),
        ("_puts", "/usr/lib/libSystem.B.dylib", V),
        ("puts", "libz", R),
        ("frobnicate", None, R),
    )
    expect(path, "import_present", cases)
    cases = [({"offset": CODE}, V), ({"offset": CODE + 1}, R, "inside _frobnicate")]
    expect(path, "function_at", cases, name="frobnicate")
    assert check(path, "bytes_at", offset=BASE + CODE, space="va", expected="5548")
    claims = [{"kind": "export_present", "name": "frobnicate"}]
    for size in range(0, len(macho()), 41):
        assert verify(claims, saved(tmp_path, macho()[:size])).inconclusive


@needs_lief
def test_a_universal_file_is_decided_where_its_slices_agree(tmp_path, capsys):
    path = saved(tmp_path, universal(macho(), macho(0x100000C, export="_other")))
    expect(path, "export_present", names(("frobnicate", U, "(arm64) does not"), ("neither", R)))
    assert check(path, "import_present", function="puts")
    assert main(["inspect", str(path)]) == 0
    assert "x86_64, and also arm64" in capsys.readouterr().out


TABLES = [
    {"kind": "section_present", "name": ".vault"},
    {"kind": "export_present", "name": "shared_counter"},
    {"kind": "import_present", "function": "cos"},
]


def test_unreadable_is_never_absent(tmp_path):
    for content in (b"", b"text", b"MZ" + bytes(200), b"\xcf\xfa\xed\xfe", elf(headers=False)):
        assert verify(TABLES, saved(tmp_path, content)).inconclusive == len(TABLES)
    for whole, claims in (elf(), TABLES), (pe(), TABLES[:2]):
        for size in range(0, len(whole), 41):
            assert not verify(claims, saved(tmp_path, whole[:size])).refuted


def test_integers_and_bytes(tmp_path):
    path = saved(tmp_path, bytes(range(1, 13)))
    cases = [
        ({"expected": "0x05040302"}, V),
        ({"expected": 0x02030405, "endian": "be"}, V),
        ({"expected": 0x02030405}, R, "is 0x5040302"),
        ({"expected": 2**32}, U),
        ({"expected": 1, "endian": "middle"}, U),
    ]
    expect(path, "u32_at", cases, offset=1)
    assert check(path, "u16_at", offset="0xa", expected=0x0C0B)
    assert "ends after 12" in check(path, "u64_at", offset=11, expected=12).detail
    cases = [
        ({"expected": "0405"}, R, "has 03 04", "at offset 0x3"),
        ({"expected": "0x03, 0x04"}, V),
    ]
    cases += [({"expected": odd}, U) for odd in ("", "0x", "030", "zz", 3)]
    expect(path, "bytes_at", cases, offset=2)


def test_strings_and_patterns(tmp_path):
    path = saved(tmp_path, b"\xaa\xaa\xaa\n\xaa open failed\0" + "KERNEL32".encode("utf-16-le"))
    cases = [
        ({"pattern": "aa aa", "count": 2}, V),
        ({"pattern": "aa aa", "count": 1}, R, "2 times"),
        ({"pattern": "AA??aa", "count": 2}, V),
        ({"pattern": "?? aa", "offset": 3}, V),
        ({"pattern": "aa 0a", "offset": 0}, R, "at 0x2"),
        ({"pattern": "aa 0a ab"}, R, "aa 0a aa"),
        ({"pattern": "bb", "count": 0}, V),
        ({"pattern": "32 00 ??"}, R),
        ({"pattern": "?? ??"}, U, "says nothing"),
        ({"pattern": "aa a"}, U),
    ]
    expect(path, "pattern_present", cases)
    cases = [
        ({"value": "open failed"}, V),
        ({"value": "open failure"}, R, '"open failed"'),
        ({"value": "could failed"}, R, "open failed"),
        ({"value": "KERNEL32", "encoding": "utf-16le"}, V),
        ({"value": "KERNEL32", "encoding": "utf-16"}, V),
        ({"value": "KERNEL32"}, R, "utf-16-le"),
        ({"value": "open", "encoding": "hex"}, U),
        ({"value": "é", "encoding": "ascii"}, U),
    ]
    expect(path, "string_present", cases)


def test_the_sieve_finds_what_a_plain_search_finds(tmp_path):
    rng = random.Random(0)
    data = b"".join(bytes(rng.choices(rng.sample(range(12), 2), k=300)) for _ in range(11))
    sieve = Sieve(File(saved(tmp_path, data), "data"))
    for _ in range(60):
        start, size = rng.randrange(1, 4) * BLOCK - rng.randrange(50), rng.choice((1, 3, 9, 45))
        pattern = [None if rng.random() < 0.3 else value for value in data[start : start + size]]
        places = range(len(data) - size + 1)
        for step, value in enumerate(pattern):
            places = [at for at in places if value in (None, data[at + step])]
        assert list(sieve.matches(pattern)) == places


def code(mnemonics, *operands, at=0, **more):
    fields = {"offset": CODE + at, "mnemonics": mnemonics.split(","), "operands": list(operands)}
    return fields | more


@needs_capstone
def test_x86_instructions(tmp_path):
    cases = [
        (code("PUSH,mov,sub,jz,rep stosq"), V),
        (code("push,mov,sub", "rbp", "rbp,rsp", "rsp, 32"), V),
        (code("and,mov", "rsp, -16", "rax, [rbp-8]", at=13), V),
        (code("push,mov,sub", "rbp", "rsp, rbp"), R, "mov rbp, rsp"),
        (code("sub", "rsp, 0x28", at=4), R),
        (code("mov", "rax, dword ptr [rbp-8]", at=17), R),
        (code("mov", "rax, [rbp+8]", at=17), R),
        (code("push,sub"), R),
        (code("push rbp"), U),
        (code("push,mov", None, "rbp, rsp"), V),
        (code("push,mov", None, "rbp, rax"), R),
        (code("jne", at=8), R),
        (code("je", "0x5004", at=8, base=0x5000), V),
        (code("je", "0x5005", at=8, base=0x5000), R),
        (code("je", "0x1004", at=8), U),
        (code("cpuid", observe=True), OBSERVED, "push rbp; mov rbp, rsp"),
        (code("stos", at=10), U),
        (code("push,movq"), U),
        (code("push,mov", "rbp", "%rsp,%rbp"), U),
        (code("push,sub,ret", mode="contains"), V),
        (code("push,cpuid", mode="contains"), R),
        (code("ret,push", mode="contains"), U),
        (code("push", arch="arm64"), U, "x86_64"),
        (code(""), U),
        (code("push", at=10**6), U),
    ]
    for content in (elf(), pe()):
        expect(saved(tmp_path, content), "instructions", cases)
    expect(saved(tmp_path, pe(32, 0x14C)), "instructions", [(code("push,dec,mov"), V)])
    cases = [(code("push"), U, "arch"), (code("push", arch="x64"), V)]
    expect(saved(tmp_path, bytes(CODE) + PROLOGUE), "instructions", cases)


@needs_capstone
def test_the_architecture_comes_from_the_file(tmp_path):
    arm64, thumb = bytes.fromhex("fd7bbfa9 fd030091 40000054"), bytes.fromhex("80b5 4ff0000b")
    for content, cases in [
        (elf(machine=183, code=arm64), [(code("stp,mov,beq"), V), (code("push"), R)]),
        (pe(64, 0xAA64, arm64), [(code("stp,add"), U), (code("mov", "fp, sp", at=4), V)]),
        (elf(32, machine=40, code=thumb, entry=CODE + 1), [(code("push,mov"), V)]),
        (
            elf(32, machine=40, code=thumb),
            [(code("mov", at=2), U, "thumb"), (code("push", at=1), V)],
        ),
        (pe(32, 0x1C4, thumb), [(code("movne", at=2), U), (code("ldrne", at=2), R)]),
        (elf(machine=243), [(code("push"), U, "riscv")]),
    ]:
        expect(saved(tmp_path, content), "instructions", cases)


@needs_capstone
def test_what_objdump_calls_thumb_code_is_not_refuted(tmp_path):
    for name, encoded in [
        ("movs.w", "5fea dc0c"),
        ("stfp", "e0ec 02a1"),
        ("vext.8", "faef 0500"),
        ("sevl", "50bf"),
        ("pldw", "3cf8 ffff"),
    ]:
        path = saved(tmp_path, pe(32, 0x1C4, bytes.fromhex(encoded)))
        expect(path, "instructions", [(code(name), U), (code("mul"), R)])


def test_without_capstone_the_install_command_is_given(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "capstone", None)
    expect(saved(tmp_path, elf()), "instructions", [(code("push"), U, "[binary]")])


@needs_capstone
@needs_lief
def test_a_jump_to_code_that_no_table_lists_may_be_a_call(tmp_path):
    path = saved(tmp_path, pe(code=bytes.fromhex("eb0e").ljust(16, b"\xcc") + b"\xc3"))
    assert check(path, "calls", **{"from": CODE, "to": CODE + 16}).verdict == U


def test_inspect(tmp_path, capsys):
    for content, form, arch in [(elf(machine=183), "ELF", "arm64"), (pe(32, 0x14C), "PE", "x86")]:
        path = str(saved(tmp_path, content))
        assert main(["inspect", path, "--json"]) == 0
        facts = json.loads(capsys.readouterr().out)
        assert (facts["format"], facts["arch"], facts["entry_offset"]) == (form, arch, CODE)
        assert main(["inspect", path]) == 0 and ".vault" in capsys.readouterr().out
    assert main(["inspect", str(saved(tmp_path, "text"))]) == 3
    assert main(["inspect", str(tmp_path)]) == 1
