"""Whether two spellings name the same instruction: True, False, or None where that is open."""

from __future__ import annotations

import re

# Each group is one thing, and its first word is the spelling that is compared.
X86_CONDITIONS = (
    "e z, ne nz, b c nae, ae nb nc, be na, a nbe, l nge, ge nl, le ng, g nle, p pe, np po"
)
X86_WORDS = (
    "shl sal, mov movabs, ret retn retq, call callq, jmp jmpq, push pushq, pop popq, leave leaveq, "
    "rep repe repz, repne repnz, loope loopz, loopne loopnz, wait fwait, xlatb xlat, "
    "cdqe cltq, cdq cltd, cqo cqto, cwde cwtl, pushal pushad pusha, popal popad popa, "
    "fcompi fcomip, fucompi fucomip"
)
ARM_WORDS = "ldm ldmia ldmfd, stm stmia stmea, stmdb stmfd, svc swi"
ARM_OPERANDS = "r9 sb, r10 sl, r11 fp, r12 ip, r13 sp, r14 lr, r15 pc, hs cs, lo cc"
ARM64_OPERANDS = "x29 fp, x30 lr, hs cs, lo cc"
# What capstone prints, and what the same bytes are called elsewhere for some operands only.
KIN = {
    "nop": "xchg hint mov",
    "movzx": "movzbl movzwl movzbw movzbq movzwq",
    "movsx": "movsbl movswl movsbw movsbq movswq",
    "movsxd": "movsx movslq",
    "int3": "int",
}
ARM_KIN = {
    **dict.fromkeys(("nop", "bti", "paciasp", "pacibsp", "autiasp", "autibsp"), "hint"),
    **dict.fromkeys(("lsl", "lsr", "ubfx", "ubfiz", "uxtb", "uxth"), "ubfm"),
    **dict.fromkeys(("asr", "sbfx", "sbfiz", "sxtb", "sxth", "sxtw"), "sbfm"),
    **dict.fromkeys(("movz", "movn"), "mov"),
    "mov": "movz movn orr add nop",
    "cmp": "subs",
    "cmn": "adds",
    "tst": "ands",
    "neg": "sub",
    "rsb": "neg",
    "rsbs": "neg negs",
    "ushll": "uxtl",
    "sshll": "sxtl",
    "mvn": "orn",
    "mul": "madd",
    "cset": "csinc",
    "adr": "add sub",
    "push": "stmdb str",
    "pop": "ldm ldr",
    "hint": "nop sevl",
    **dict.fromkeys(("ldc", "ldcl"), "ldfs ldfd ldfe ldfp lfm"),
    **dict.fromkeys(("stc", "stcl"), "stfs stfd stfe stfp sfm"),
    **dict.fromkeys(("vext.16", "vext.32", "vext.64"), "vext.8"),
}
ON_THE_STACK = {"str": "push", "stmdb": "push", "ldr": "pop", "ldm": "pop"}
CONDITION = re.compile(r"(?<=\w\w)(eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)(?=\.|$)")
SHIFTS = ("lsl", "lsr", "asr", "ror", "rrx")
# Disassemblers differ widely on the operands of ARM's vector units and coprocessors.
ARM_EXTENSION = re.compile(r"\b[cdpqsv]\d")
X87_FORM = re.compile(r"r?(p?)(ll|[slt])?$")
# Anything more, such as "push rbp", is not a mnemonic, and so is not a wrong one.
MNEMONIC = re.compile(r"((rep\w*|lock|bnd|notrack|data16|[c-gs]s)\s+)*[\w.]+", re.IGNORECASE)
HINTS = ("bnd", "notrack")
SIZES = {"byte", "word", "dword", "qword", "xword", "xmmword", "ymmword", "zmmword"}
TOKEN = re.compile(r"-?(?:0x[0-9a-f]{1,32}|[0-9][0-9a-f]{0,31}h|[0-9]{1,32})\b|\w+|[][{}!*,]")
NOISE = re.compile(r"\bptr\b|#|\* ?1\b|[+,] ?#?(?:0x)?0(?=\])")
WIDTHS = (2**8, 2**16, 2**32, 2**64)


def _groups(text: str, stems: tuple[str, ...] = ("",)) -> dict[str, str]:
    groups = [group.split() for group in text.split(",")]
    return {stem + w: stem + group[0] for group in groups for w in group for stem in stems}


X86_NAMES = _groups(X86_WORDS) | _groups(X86_CONDITIONS, ("j", "set", "cmov"))
ARM_FAMILY = {
    "arm": _groups(ARM_OPERANDS),
    "thumb": _groups(ARM_OPERANDS),
    "arm64": _groups(ARM64_OPERANDS),
}
ARM_NAMES = _groups(ARM_WORDS)


def _words(mnemonic: str, arch: str) -> list[str]:
    if arch not in ARM_FAMILY:
        return [X86_NAMES.get(word, word) for word in mnemonic.lower().split() if word not in HINTS]
    word = re.sub(r"\.[wn]$|(?<=^b)\.", "", mnemonic.strip().lower())
    word = re.sub(r"(?<=.)cc$", "lo", re.sub(r"(?<=.)cs$", "hs", word))
    return [ARM_NAMES.get(word, word)]


def same_mnemonic(claimed: str, actual: str, operands: str, arch: str) -> bool | None:
    said, there = _words(claimed, arch), _words(actual, arch)
    if said == there:
        return True
    if not said or not there or not MNEMONIC.fullmatch(claimed.strip()):
        return None
    word, real = said[-1], there[-1]
    if arch not in ARM_FAMILY:
        prefix_apart = len(said) != len(there) and word in there
        return None if prefix_apart or _akin_on_x86(word, real) else False
    # An IT instruction further up may give Thumb code a condition, and take away its "s".
    bare = CONDITION.sub("", word) if arch == "thumb" else word
    in_it_block = bare != word and real in (ARM_NAMES.get(bare, bare), f"{bare}s")
    akin = any(_akin_on_arm(each, real, operands) for each in (word, bare))
    return None if in_it_block or akin else False


def _akin_on_x86(word: str, real: str) -> bool:
    """With a size letter as AT&T adds it, or without one that objdump drops."""
    return (
        word in KIN.get(real, "").split()
        or word in (real + size for size in "bwlq")
        or (real[0] == "f" and X87_FORM.sub(r"\1", word) in (real, X87_FORM.sub(r"\1", real)))
        or bool(re.fullmatch(r"(movs|stos|lods|scas|cmps)l?", word) and real[:4] == word[:4])
    )


def _akin_on_arm(word: str, real: str, operands: str) -> bool:
    return (
        word in ARM_KIN.get(real, "").split()
        or (ON_THE_STACK.get(real) == word and "sp" in operands)
        or (word in ("mov", "movs") and real.startswith(SHIFTS))
        or (word in ("pld", "pldw", "pli") and real.startswith("ldr") and operands.startswith("pc"))
    )


def _tokens(operands: str, arch: str) -> list[int | str]:
    names, found = ARM_FAMILY.get(arch, {"tbyte": "xword"}), list[int | str]()
    for token in TOKEN.findall(NOISE.sub("", operands.lower().replace("- ", "-"))):
        if re.fullmatch(r"-?(0x[0-9a-f]{1,32}|[0-9][0-9a-f]{0,31}h)", token):
            found.append(int(token.removesuffix("h"), 16))
        elif re.fullmatch(r"-?[0-9]{1,32}", token):
            found.append(int(token))
        else:
            found.append(names.get(token, token))
    return found


def same_operands(claimed: str, actual: str, arch: str, shifts: set[int]) -> bool | None:
    """`shifts` are the amounts by which a branch target differs in another address space."""
    if re.search(r"[%$<(@;]|\w ?- ?[a-z]", claimed):  # AT&T order, a symbol, a register range
        return None
    said, there = _tokens(claimed, arch), _tokens(actual, arch)
    if not SIZES.intersection(said):
        there = [token for token in there if token not in SIZES]
    if said != there and arch in ARM_FAMILY and ARM_EXTENSION.search(actual):
        return None
    if len(said) != len(there):
        return None if set(said) <= set(there) or set(there) <= set(said) else False
    answers = {_same_token(a, b, shifts) for a, b in zip(said, there, strict=True)}
    return False if False in answers else None if None in answers else True


def _same_token(said: int | str, there: int | str, shifts: set[int]) -> bool | None:
    if said == there:
        return True
    if isinstance(there, str):
        return False
    if isinstance(said, str):  # a label, or hex without its 0x
        return False if re.fullmatch(r"[re]?[a-ds][xilph]|[rxw]\d+[dwb]?", said) else None
    if abs(said - there) == WIDTHS[-1]:
        return True
    wrapped = min(said, there) < 0 and abs(said - there) in WIDTHS
    return None if wrapped or there - said in shifts or str(said) == f"{there:x}" else False
