"""Claims about calls and references, on programs whose source is known and on the system's own."""

import shutil
import subprocess
from pathlib import Path

import pytest
from claims_support import R, U, V, check, expect

from tools.claims import callgraph
from tools.claims.corpus import binaries
from vac.claims import OBSERVED, verify
from vac.claims.binary.engines import version

pytestmark = pytest.mark.skipif(
    not all(map(version, ("capstone", "lief", "unicorn"))), reason="needs the extra binary"
)

SOURCE = """
#define FUNCTION __attribute__((noinline)) int
int puts(const char *);
int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
int (*volatile hook)(int);
const char *volatile note = "kept in a variable";
volatile int sink = 1;
FUNCTION leaf(int x) { sink; return x * 3; }
FUNCTION greet(int x) { puts("hello from greet"); return leaf(x) + 1; }
FUNCTION tail(int x) { return greet(x + 1); }
FUNCTION hooked(int x) { return x - 7; }
FUNCTION indirect(int x) { hook = hooked; return hook(x) + 1; }
FUNCTION unused(int x) { return indirect(x) + 2; }
FUNCTION lookup(int x) { return table[x & 7]; }
FUNCTION third(void) { return table[2]; }
FUNCTION pointer(void) { return note != 0; }
int main(int count, char **words) { return tail(count) + 1; }
"""
CROSS = ["clang", "-O1", "-nostdlib", "-fuse-ld=lld", "-fno-stack-protector"]
MAC = [*CROSS, "-shared", "-Wl,-undefined,dynamic_lookup,-platform_version,macos,11.0,11.0"]
BUILDS = {
    "plain": ["gcc", "-O0"],
    "optimised": ["gcc", "-O2", "-fcf-protection", "-fstack-protector-all"],
    "fixed": ["gcc", "-O2", "-no-pie", "-fno-pie"],
    "no-plt": ["gcc", "-O2", "-fno-plt"],
    "library": ["gcc", "-O2", "-shared", "-fPIC"],
    "arm64 library": [*CROSS, "--target=aarch64-linux-gnu", "-shared", "-fPIC"],
    "x86-64 Mach-O": [*MAC, "--target=x86_64-apple-macos11"],
    "arm64 Mach-O": [*MAC, "--target=arm64-apple-macos11"],
}


def built(folder, command, source=SOURCE):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    path = folder / "program"
    subprocess.run([*command, "-xc", "-", "-o", path], input=source.encode(), check=True)
    return path


def pairs(*cases):
    return [({"from": caller, "to": callee}, *rest) for caller, callee, *rest in cases]


def names(*cases):
    return [({"name": name}, *rest) for name, *rest in cases]


@pytest.mark.parametrize("build", BUILDS)
def test_calls_and_references(tmp_path, build):
    path = built(tmp_path, BUILDS[build])
    cases = pairs(
        ("greet", "puts", V),
        ("greet", "leaf", V),
        ("tail", "greet", V),
        ("tail", "leaf", R, "greet"),
        ("greet", "hooked", R, "puts"),
        ("leaf", "exit", R),
        ("indirect", "hooked", U, "indirect"),
        ("gret", "puts", U, "greet"),
    )
    expect(path, "calls", cases)
    assert check(path, "calls", **{"from": "greet"}).verdict == OBSERVED
    text = path.read_bytes().index(b"hello from greet")
    cases = pairs(("greet", text, V), (None, text, V), ("indirect", "hooked", V))
    expect(path, "references", cases + pairs((None, path.read_bytes().index(b"kept in"), U)))
    start = check(path, "function_at", name="greet").evidence["address"]
    cases = [
        ({"offset": start, "name": "greet"}, V),
        ({"offset": start, "name": "leaf"}, R),
        ({"offset": start + 4}, R, "inside"),
    ]
    expect(path, "function_at", cases, space="va")
    assert check(path, "function_at", offset=text).verdict == R


@pytest.mark.parametrize("build", BUILDS)
def test_emulation_reads_the_data_of_the_file(tmp_path, build):
    path = built(tmp_path, BUILDS[build])

    def at(name):
        return {"offset": check(path, "function_at", name=name).evidence["address"], "space": "va"}

    result = "w0" if "arm64" in build else "eax"
    assert check(path, "emulate_result", **at("third"), expect_registers={result: 4})
    assert check(path, "emulate_result", **at("greet")).verdict == U
    assert check(path, "emulate_result", **at("pointer"), expect_registers={result: 0}).verdict != V
    cases = [({"expr": "0x62951413 >> 4*(x0&7) & 15"}, V), ({"expr": "x0&7"}, R)]
    expect(path, "behavior_equiv", cases, **at("lookup"), bits=32)
    assert check(path, "behavior_equiv", **at("leaf"), expr="3*x0", bits=32)


@pytest.mark.parametrize("build", ["plain", "optimised", "fixed", "no-plt"])
def test_reachability(tmp_path, build):
    cases = names(("main", V), ("leaf", V, '"tail", "greet"'), ("puts", V), ("unused", R))
    expect(built(tmp_path, BUILDS[build]), "reachable_from_entry", cases)
    for change, name in [
        (("tail(count)", "indirect(count)"), "hooked"),
        (("FUNCTION unused", "__attribute__((constructor)) int unused"), "unused"),
        (("tail(count)", "puts((char *)unused)"), "unused"),
    ]:
        path = built(tmp_path, BUILDS[build], SOURCE.replace(*change))
        assert check(path, "reachable_from_entry", name=name).verdict == U


def test_a_library_has_no_entry_and_a_stripped_file_no_names(tmp_path):
    path = built(tmp_path, BUILDS["library"])
    expect(path, "reachable_from_entry", names(("greet", U, "no entry point")))
    assert check(path, "function_at", name="absent").verdict == R
    path = built(tmp_path, BUILDS["optimised"])
    greet = check(path, "function_at", name="greet").evidence["address"]
    subprocess.run(["strip", path], check=True)
    assert check(path, "function_at", name="greet").verdict == U
    expect(path, "calls", pairs((greet, "puts", V), (greet, "leaf", U)), space="va")


def test_an_object_file_is_run_only_where_the_linker_has_nothing_to_add(tmp_path):
    source = "int g = 5; int pure(void) { return 0x1234; } int loads(void) { return g; }"
    path = built(tmp_path, ["gcc", "-O2", "-c", "-fcf-protection=none"], source)
    pure = path.read_bytes().index(bytes.fromhex("b834120000"))
    cases = [({"offset": pure}, V), ({"offset": pure + 16}, U)]
    expect(path, "emulate_result", cases, expect_registers={"rax": 0x1234})
    assert "not linked" in check(path, "function_at", name="pure").detail


def test_a_name_as_the_source_has_it_is_not_refuted(tmp_path):
    source = SOURCE.replace(
        "FUNCTION leaf(int x)", 'int leaf(int) asm("_Z4leafi"); FUNCTION leaf(int x)'
    )
    path = built(tmp_path, BUILDS["plain"], source)
    expect(path, "calls", pairs(("greet", "leaf", U, "_Z4leafi"), ("greet", "_Z4leafi", V)))
    assert check(path, "function_at", name="leaf").verdict == U


def test_code_that_the_compiler_moved_away_is_still_the_function(tmp_path):
    source = """
    void abort(void);
    __attribute__((noinline)) int guard(int x) { if (x == 3) abort(); return x; }
    int main(int count, char **words) { return guard(count); }
    """
    path = built(tmp_path, ["gcc", "-O2"], source)
    guard = check(path, "function_at", name="guard").evidence["address"]
    assert check(path, "function_at", name="guard.cold")
    expect(path, "calls", pairs((guard, "abort", V)), space="va")
    subprocess.run(["strip", path], check=True)
    expect(path, "calls", pairs((guard, "abort", U)), space="va")


def test_every_kind_in_the_format_of_reverify(tmp_path):
    pytest.importorskip("z3")
    path = built(tmp_path, BUILDS["optimised"])
    text = hex(path.read_bytes().index(b"hello from greet"))
    start = check(path, "function_at", name="_start").evidence["address"]
    word = int.from_bytes(b"hello fr", "little")
    answer = {"code": "b8060000006bc007c3", "arch": "x86_64", "backend": "auto"}
    # Each kind with the fields of a true claim, and a change that makes it false.
    cases = [
        ("bytes_at", {"offset": text, "length": 2, "expected": "6865"}, {"expected": "6866"}),
        ("u16_at", {"offset": text, "expected": hex(word % 2**16)}, {"endian": "be"}),
        ("u32_at", {"offset": text, "expected": word % 2**32}, {"endian": "be"}),
        ("u64_at", {"offset": text, "expected": hex(word)}, {"endian": "be"}),
        ("pattern_present", {"pattern": "68 65 ?? 6c 6f", "offset": text}, {"offset": 1}),
        ("string_present", {"value": "from greet"}, {"value": "from greed"}),
        (
            "instructions",
            {
                "offset": start,
                "mnemonics": ["xor"],
                "mode": "contains",
                "space": "va",
                "base": "0x1000",
            },
            {"mnemonics": ["cpuid"]},
        ),
        ("emulate_result", {**answer, "expect_registers": {"rax": "0x2a"}}, {"code": "31c0c3"}),
        ("behavior_equiv", {"code": "488d047fc3", "expr": "3*x0", "args": 1}, {"expr": "x0<<2"}),
        ("prove_equiv", {"a": "(x0|x1)-(x0&x1)", "b": "x0^x1", "bits": 32}, {"b": "x0+x1"}),
        ("protobuf_field", {"data": "08 2a 12 02 6f 6b", "field": 2, "value": "ok"}, {"field": 1}),
        ("import_present", {"function": "puts", "lib": "libc.so.6"}, {"function": "gets"}),
        ("pe_import", {"function": "puts", "dll": "libc.so.6"}, {"dll": "libm.so.6"}),
        ("export_present", {"name": "greet"}, {"name": "puts"}),
        ("section_present", {"name": ".rodata"}, {"name": ".rdata"}),
        ("function_at", {"offset": hex(start), "space": "va"}, {"offset": hex(start + 1)}),
        ("calls", {"from": "greet", "to": "puts"}, {"from": "leaf"}),
        ("references", {"to": text, "from": "greet"}, {"from": "leaf"}),
        ("reachable_from_entry", {"name": "leaf"}, {"name": "unused"}),
    ]
    library = tmp_path / "library"
    library.mkdir()
    for kind, fields, change in cases:
        claims = [
            {"kind": kind, "params": each, "note": "a guess"} for each in (fields, fields | change)
        ]
        target = built(library, BUILDS["library"]) if kind == "export_present" else path
        results = verify(claims, target).results
        assert [each.verdict for each in results] == [V, R], [each.detail for each in results]


@pytest.mark.parametrize("folder", ["/usr/bin", "/usr/aarch64-linux-gnu/lib"])
def test_agreement_with_objdump(folder):
    if not Path(folder).is_dir() or "aarch64" not in callgraph.output("objdump", "--help"):
        pytest.skip("needs binutils-multiarch and libc6-arm64-cross")
    small = [path for path in binaries([Path(folder)], 1) if path.stat().st_size < 2**18]
    tally = callgraph.compare(small[:20])
    assert tally["wrong"] == 0
    assert min(tally["calls, true: verified"], tally["calls, false: refuted"]) > 200


def test_a_call_that_the_headers_rename_is_not_refuted(tmp_path):
    source = """#include <stdio.h>
    int main(int n, char **v) { char b[9]; sprintf(b, "%d", n); return sscanf(b, "%d", &n); }"""
    path = built(tmp_path, ["gcc", "-O2", "-D_FORTIFY_SOURCE=2"], source)
    cases = pairs(("main", "sprintf", U, "_chk"), ("main", "sscanf", U), ("main", "printf", R))
    expect(path, "calls", cases)


def test_main_is_reached_in_a_static_program(tmp_path):
    path = built(tmp_path, ["gcc", "-O1", "-static"])
    expect(path, "reachable_from_entry", names(("main", V), ("leaf", V)))
