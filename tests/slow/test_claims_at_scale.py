"""Claims on this system's real binaries, on damaged ones, and on large inputs."""

import random
import shutil
import tracemalloc
from pathlib import Path

import pytest
from claims_binaries import elf, macho, pe
from claims_support import check, saved

from tools.claims import agreement, fuzz, prologue
from tools.claims.corpus import binaries
from vac.claims.binary.engines import version


@pytest.fixture(scope="module")
def programs():
    if not (shutil.which("readelf") and shutil.which("objdump")):
        pytest.skip("needs binutils")
    small = [path for path in binaries([Path("/usr/bin")], 1) if path.stat().st_size < 2**20]
    return small[:100]


def test_agreement_with_readelf(programs, tmp_path):
    built = [
        saved(tmp_path, elf(bits, order), f"{bits}{ord(order)}")
        for bits in (32, 64)
        for order in "<>"
    ]
    _, outcomes = agreement.compare(programs + built)
    assert outcomes["rightly verified"] > 1000
    assert outcomes["wrong"] == outcomes["inconclusive"] == 0


@pytest.mark.skipif(not version("capstone"), reason="needs capstone")
def test_agreement_with_objdump(programs):
    tally = prologue.experiment("objdump", programs)
    assert tally["false VERIFIED"] == tally["false REFUTED"] == 0
    assert tally["right after one round"] == tally["binaries"] > 0


def test_damaged_files_do_no_harm(tmp_path):
    built = elf(), elf(32, ">"), pe(), pe(32, 0x14C, by_ordinal="other.dll")
    built += (macho(),) if version("lief") else ()
    seeds = [fuzz.binary_seed(saved(tmp_path, content)) for content in built]
    tally = fuzz.fuzz(seeds, 1000, random.Random(0), tmp_path / "case.csv")
    assert (tally["cases"], tally["faults"]) == (1000, 0)


def test_a_million_rows_are_streamed(tmp_path):
    rows = range(10**6)
    path = saved(tmp_path, "id;price\n" + "".join(f"{n};{n % 1000},25\n" for n in rows))
    tracemalloc.start()
    result = check(path, "csv_stat", stat="sum", column="price", expected=499_750_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result and result.evidence["rows"] == len(rows)
    assert peak < path.stat().st_size / 2
