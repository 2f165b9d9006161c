"""Files that expand, nest or repeat get an answer under a cap on memory and time."""

import bz2
import gzip
import io
import lzma
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from vac import formats

resource = pytest.importorskip("resource", reason="the caps need POSIX")

MIB = 2**20
MEMORY, CPU_SECONDS = 400 * MIB, 20
JUDGE = """
import sys
from vac import formats
for path in sys.argv[1:]:
    with open(path, "rb") as stream:
        flaw = formats.check(path, stream)
    print(flaw.kind.value if flaw else "whole", flush=True)
"""


def judged(folder, files, memory=MEMORY):
    """The verdict on each file, from one process that is killed if it passes the caps."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    files = {name: data for name, data in files.items() if formats.name_of(name)}
    for name, data in files.items():
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    command = [sys.executable, "-c", JUDGE, *(str(folder / name) for name in files)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], preexec_fn=cap, capture_output=True, text=True
    )
    verdicts = done.stdout.split()
    assert done.returncode == 0, (list(files)[len(verdicts)], done.stderr[-500:])
    return dict(zip(files, verdicts, strict=True))


def zip_of(packed, method, size):
    """An archive of one member, which says that `packed` unpacks to `size` bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", packed)
    data = bytearray(buffer.getvalue())
    for method_at in 8, data.rindex(b"PK\1\2") + 10:
        struct.pack_into("<H", data, method_at, method)
        struct.pack_into("<I", data, method_at + 14, size)
    return bytes(data)


def deflated_zeros(mebibytes):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * mebibytes + packer.flush()


def test_archives_that_expand(tmp_path):
    zeros = bytes(8 * MIB)
    member = tarfile.TarInfo("zeros")
    member.size = 2**30
    packer = bz2.BZ2Compressor()
    one_stream = b"".join(packer.compress(zeros) for _ in range(56)) + packer.flush()
    bombs = {
        "a.gz": gzip.compress(zeros) * 256,
        "a.bz2": bz2.compress(zeros) * 9999,
        "a.xz": lzma.compress(zeros, preset=0) * 999,
        "a.tgz": gzip.compress(member.tobuf()) + gzip.compress(zeros) * 130,
        "a.docx": zip_of(deflated_zeros(3000), zipfile.ZIP_DEFLATED, 3000 * MIB),
    }
    assert set(judged(tmp_path, bombs).values()) == {"too_large"}
    lying = {
        "a.zip": zip_of(deflated_zeros(3000), zipfile.ZIP_DEFLATED, 9),
        "b.zip": zip_of(one_stream, zipfile.ZIP_BZIP2, 9),
    }
    assert set(judged(tmp_path, lying).values()) == {"invalid"}


def test_entities_and_aliases_that_expand(tmp_path):
    def entities(count, uses, root):
        declared = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * uses}">' for n in range(count))
        return f'<!DOCTYPE a [<!ENTITY e0 "ha">{declared}]>{root.format(f"&e{count};")}'

    wide = f'<!DOCTYPE a [<!ENTITY e "{"x" * 2**16}">]><a>{"&e;" * 2**17}</a>'
    bombs = {
        "text.xml": entities(30, 10, "<a>{}</a>"),
        "attribute.svg": entities(30, 10, '<svg a="{}"/>'),
        "chain.xml": entities(100_000, 1, "<a>{}</a>"),
        "wide.xml": wide,
    }
    assert set(judged(tmp_path, bombs).values()) == {"too_large"}
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(40))
    assert set(judged(tmp_path, {"a.yaml": f"a0: &a0 x\n{levels}"}).values()) <= {"whole"}


def test_deep_nesting(tmp_path):
    deep = 10**6
    bombs = {
        "a.json": "[" * deep + "]" * deep,
        "a.jsonl": '{"a":' * deep,
        "a.ipynb": '{"cells":' + "[" * deep,
        "tsconfig.json": "//\n" + "[" * deep,
        "a.toml": "a = " + "[" * deep,
        "key.toml": "a." * deep + "b = 1",
        "inline.toml": "a = {" + "a." * deep + "b = 1}",
        "a.yaml": "[" * deep,
        "block.yaml": "- " * deep,
        "a.xml": "<a>" * deep,
        "a.jsx": "a = " + "<a>" * deep,
        "a.js": "`${" * deep,
        "minus.py": "-" * deep + "1",
        "sum.py": "1" + "+1" * 200_000,
        "lambda.py": "lambda: " * 100_000 + "1",
    }
    assert set(judged(tmp_path, bombs).values()) == {"too_large"}
    assert "whole" not in judged(tmp_path, {"a.py": "(" * deep, "b.py": 'f"{' * deep}).values()


def test_a_parser_that_runs_out_of_memory(tmp_path):
    bombs = {"a.py": "1," * (4 * MIB), "a.json": "[" + "[]," * (12 * MIB) + "[]]"}
    assert set(judged(tmp_path, bombs).values()) == {"too_large"}


UNITS = ["a", " ", "\n", "/*", "# /*", '"', '\\"', "'", "=/[", "=<a>}", "=<a b", '$"{', "{{", "|-"]
UNITS += ["url(", 'r#"', "#if\n", "except ,", "a.", "1 ", ", ", "type a", "\t", "[{"]
NAMES = "a.js a.rs a.c a.cs a.css a.java a.py a.csv a.jsonc a.yaml a.toml a.pdf"


@pytest.mark.parametrize("name", NAMES.split())
def test_one_thing_repeated_takes_linear_time(name, tmp_path):
    """Time that grew with the square of the size would pass the cap."""
    start = "%PDF-" if name == "a.pdf" else ""
    texts = [start + unit * (2**17 // len(unit)) + "\n)%%EOF" for unit in UNITS]
    files = {f"{number}{name}": text for number, text in enumerate(texts)}
    assert len(judged(tmp_path, files)) in (0, len(UNITS))


def test_streams_larger_than_the_memory_are_read_to_their_end(tmp_path):
    note, count = "x" * 4000, 25_000
    files = {
        "a.csv": f"1,{note},2\n" * count + "3,x\n",
        "a.jsonl": f'["{note}"]\n' * count + '["x',
        "a.xml": "<a>" + f"<b>{note}</b>" * count,
    }
    assert set(judged(tmp_path, files, memory=80 * MIB).values()) == {"cut"}
