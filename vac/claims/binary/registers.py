"""The registers of each architecture, and the part that they have in a call."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Convention:
    """`widths` has a pattern of the registers' names for each number of bits."""

    bits: int
    widths: dict[int, str]
    general: list[str]
    arguments: list[str]
    result: str
    stack: str
    counter: str
    link: str | None = None


_X86 = {8: "[a-d][lh]", 16: "[a-d]x|[sd]i|[sb]p", 32: "e([a-d]x|[sd]i|[sbi]p|flags)"}
_X86_64 = {
    8: _X86[8] + "|([sd]i|[sb]p)l|r([89]|1[0-5])b",
    16: _X86[16] + "|r([89]|1[0-5])w",
    32: _X86[32] + "|r([89]|1[0-5])d",
    64: "r([a-d]x|[sd]i|[sbi]p|flags|[89]|1[0-5])",
    128: "xmm(1[0-5]|[0-9])",
}
_ARM64 = {32: "w([12]?[0-9]|30)|nzcv", 64: "[xd]([12]?[0-9]|30)|fp|lr|sp|pc"}
_ARM = Convention(
    bits=32,
    widths={32: "r(1[0-5]|[0-9])|fp|ip|sp|lr|pc|cpsr"},
    general=[f"r{number}" for number in range(13)],
    arguments=["r0", "r1", "r2", "r3"],
    result="r0",
    stack="sp",
    counter="pc",
    link="lr",
)
_NAMES = ("ax", "bx", "cx", "dx", "si", "di", "bp")
_R = [f"r{name}" for name in (*_NAMES, *range(8, 16))]
_X = [f"x{number}" for number in range(30)]
CONVENTIONS = {
    "x86": Convention(32, _X86, [f"e{name}" for name in _NAMES], [], "eax", "esp", "eip"),
    "x86_64": Convention(
        64, _X86_64, _R, ["rdi", "rsi", "rdx", "rcx", "r8", "r9"], "rax", "rsp", "rip"
    ),
    "arm": _ARM,
    "thumb": _ARM,
    "arm64": Convention(64, _ARM64, _X, _X[:8], "x0", "sp", "pc", "lr"),
}
WINDOWS_ARGUMENTS = ["rcx", "rdx", "r8", "r9"]
