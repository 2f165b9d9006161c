"""Builds small ELF and PE files from their formats' descriptions, sharing no code with vac.

Both have the code at file offset CODE, export `frobnicate` and the data `shared_counter`, and have
a section `.vault`.
"""

import struct
from itertools import accumulate

CODE, BASE = 0x200, 0x400000
PROLOGUE = bytes.fromhex("55 4889e5 4883ec20 7402 f348ab 4883e4f0 488b45f8 c3")


class Strings(bytearray):
    def add(self, text):
        self += text.encode() + b"\0"
        return len(self) - len(text.encode()) - 1


def elf(bits=64, order="<", machine=62, code=PROLOGUE, entry=CODE, headers=True):
    """Imports `puts` and `stdout` from libc.so.6, `cos` from libm.so.6, and `loose` unversioned."""
    wide = bits == 64

    def pack(layout, *values):
        return struct.pack(order + layout.replace("W", "Q" if wide else "I"), *values)

    text = Strings(b"\0")
    symbols, versions = bytes(24 if wide else 16), pack("H", 0)
    for name, info, other, index, version in [
        ("private", 0x02, 0, 1, 0),
        ("frobnicate", 0x12, 0, 1, 1),
        ("shared_counter", 0x11, 0, 1, 1),
        ("weakling", 0x22, 0, 1, 1),
        ("concealed", 0x12, 2, 1, 1),
        ("puts", 0x12, 0, 0, 2),
        ("stdout", 0x11, 0, 1, 2),
        ("cos", 0x12, 0, 0, 3),
        ("loose", 0x12, 0, 0, 1),
    ]:
        symbols += pack("IBBH16x" if wide else "I8xBBH", text.add(name), info, other, index)
        versions += pack("H", version)
    libc, libm, label = text.add("libc.so.6"), text.add("libm.so.6"), text.add("GLIBC_2.2")
    needs = pack("HHIII IHHII", 1, 1, libc, 16, 32, 0, 0, 2, label, 0)
    needs += pack("HHIII IHHII", 1, 1, libm, 16, 0, 0, 0, 3, label, 0)
    code = code.ljust(0x80, b"\0")
    starts = list(accumulate(map(len, (code, symbols, text, versions)), initial=BASE + CODE))[1:]
    tags = [(1, libc), (1, libm), *zip((6, 5, 0x6FFFFFF0, 0x6FFFFFFE), starts, strict=True)]
    dynamic = b"".join(
        pack("WW", *tag) for tag in [*tags, (10, len(text)), (0x6FFFFFFF, 2), (0, 0)]
    )
    names, body, table = Strings(b"\0"), b"", bytes(64 if wide else 40)
    for name, kind, data, link, info, size in [
        (".text", 1, code, 0, 0, 0),
        (".dynsym", 11, symbols, 3, 2, 24 if wide else 16),
        (".dynstr", 3, text, 0, 0, 0),
        (".gnu.version", 0x6FFFFFFF, versions, 2, 0, 2),
        (".gnu.version_r", 0x6FFFFFFE, needs, 3, 2, 0),
        (".dynamic", 6, dynamic, 3, 0, bits // 4),
        (".vault", 1, b"secret", 0, 0, 0),
        (".shstrtab", 3, names, 0, 0, 0),
    ]:
        at = CODE + len(body)
        fields = names.add(name), kind, 2, BASE + at, at, len(data), link, info, 1, size
        table += pack("IIWWWWIIWW", *fields)
        body += data
        if name == ".dynamic":
            linking = 2, at, len(data)
    end, programs = CODE + len(body), b""
    for kind, at, size in (1, 0, end), linking:
        place = at, BASE + at, BASE + at, size, size
        programs += pack("II6W", kind, 5, *place, 1) if wide else pack("8I", kind, *place, 5, 1)
    header = b"\x7fELF" + bytes([bits // 32, "<>".index(order) + 1, 1]) + bytes(9)
    sizes = (64, 56, 2, 64) if wide else (52, 32, 2, 40)
    header += pack("HHIWWWI", 3, machine, 1, BASE + entry, sizes[0], end * headers, 0)
    header += pack("6H", *sizes, 9 * headers, 8 * headers)
    return (header + programs).ljust(CODE, b"\0") + body + table * headers


def pe(bits=64, machine=0x8664, code=PROLOGUE, by_ordinal=None, delayed=b"MessageBoxW"):
    """Imports `CreateFileW` from KERNEL32.dll, `NtClose` from ntdll.dll, and `MessageBoxW` from
    USER32.dll with a delay. `by_ordinal` names a library to import number 115 from.
    """
    rva, body, thunk = 0x1000, bytearray(code.ljust(0x80, b"\0")), "<Q" if bits == 64 else "<I"

    def put(data):
        body.extend(data)
        return rva + len(body) - len(data)

    def library(name, function):
        first = put(b"\0\0" + function + b"\0") if function else 1 << bits - 1 | 115
        return put(struct.pack(thunk, first) + struct.pack(thunk, 0)), put(name + b"\0")

    listed = [library(b"KERNEL32.dll", b"CreateFileW"), library(b"ntdll.dll", b"NtClose")]
    listed += [library(by_ordinal.encode(), None)] if by_ordinal else []
    imports = put(b"".join(struct.pack("<I8xII", t, name, t) for t, name in listed) + bytes(20))
    thunks, name = library(b"USER32.dll", delayed)
    delayed = put(struct.pack("<II4xII12x", 1, name, thunks, thunks) + bytes(32))
    names = put(struct.pack("<II", put(b"frobnicate\0"), put(b"shared_counter\0")))
    tables = put(struct.pack("<4I", rva, rva + 1, 0, rva + 2)), names, put(b"\0\0\1\0")
    exports = put(struct.pack("<16x6I", 1, 4, 2, *tables))
    directories = {0: exports, 1: imports, 13: delayed}
    start = ("<H14xI4xQ", 0x20B) if bits == 64 else ("<H14xI8xI", 0x10B)
    optional = struct.pack(*start, rva, BASE) + struct.pack("<II16xII", 0x1000, 0x200, 0x3000, CODE)
    optional += bytes(44 if bits == 64 else 28) + struct.pack("<I", 16)
    optional += b"".join(struct.pack("<II", directories.get(n, 0), 0) for n in range(16))
    header = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40) + b"PE\0\0"
    header += struct.pack("<HH12xHH", machine, 2, len(optional), 0x2022) + optional
    header += struct.pack("<8s4I12xI", b".text", len(body), rva, 0x400, CODE, 0x60000020)
    header += struct.pack("<8s4I16x", b".vault", 0x100, 0x2000, 0, 0)
    return header.ljust(CODE, b"\0") + bytes(body).ljust(0x400, b"\0")


def macho(machine=0x1000007, code=PROLOGUE, export="_frobnicate"):
    """A 64-bit library with the section `__vault`, which imports `_puts` from libSystem."""
    names = Strings(b"\0")
    symbols = struct.pack("<IBBHQ", names.add(export), 0x0F, 1, 0, BASE + CODE)
    symbols += struct.pack("<IBBHQ", names.add("_puts"), 0x01, 0, 1 << 8, 0)
    starts = b"\x80\4".ljust(8, b"\0")  # CODE, in LEB128.
    tables, end = starts + symbols + names, CODE + 0x100

    def command(kind, body):
        return struct.pack("<II", kind, 8 + len(body)) + body

    def segment(name, at, size, *sections):
        fields = name, BASE + at, size, at, size, 5, 5, len(sections)
        return command(0x19, struct.pack("<16s4Q3I4x", *fields) + b"".join(sections))

    def section(name, at, flags):
        return struct.pack("<16s16sQQI12xI12x", name, b"__TEXT", BASE + at, 0x80, at, flags)

    sections = section(b"__text", CODE, 0x80000400), section(b"__vault", CODE + 0x80, 0)
    commands = [
        segment(b"__TEXT", 0, end, *sections),
        segment(b"__LINKEDIT", end, len(tables)),
        command(0x0C, struct.pack("<I12x32s", 24, b"/usr/lib/libSystem.B.dylib")),
        command(0x02, struct.pack("<4I", end + 8, 2, end + 40, len(names))),
        command(0x26, struct.pack("<II", end, 8)),
    ]
    listed = b"".join(commands)
    header = struct.pack("<7I4x", 0xFEEDFACF, machine, 0, 6, len(commands), len(listed), 0x80)
    return (header + listed).ljust(CODE, b"\0") + code.ljust(0x100, b"\0") + tables


def universal(*images):
    header = struct.pack(">II", 0xCAFEBABE, len(images))
    for number, image in enumerate(images, 1):
        header += image[7:3:-1] + struct.pack(">4I", 0, number * 0x1000, len(image), 12)
    return b"".join(each.ljust(0x1000, b"\0") for each in (header, *images))
