"""Text of any size: generated from a seed, or joined from files that others wrote."""

from __future__ import annotations

import random
from enum import Enum
from functools import cache
from importlib.metadata import distributions

KIB, MIB = 2**10, 2**20
ENGLISH = (
    "the rest of a week's sales rose in each region while costs stayed the same as before "
    "and existing customers ordered more video than print so we continue with this plan"
)
CHINESE = (
    "本周 销售 增长 各个 地区 成本 保持 稳定 其余 客户 订购 视频 多于 印刷 因此 继续 计划 代码"
)
DISTINCT_BLOCKS = 2000
COLUMNS = ("id", "kind", "note", "sum")


class Text(Enum):
    """What a file holds."""

    PROSE = "Prose"
    CHINESE = "Prose in Chinese"
    READMES = "Real Markdown"
    TRAILING = 'Lines that end in "..."'
    TABLE = "A table"

    @property
    def file_name(self) -> str:
        return "file.csv" if self is Text.TABLE else "file.md"


class Work(Enum):
    """What is done to it."""

    NEW = "new file"
    CHANGE = "one line changed"
    OUTSIDE = "the same, over another program's save"
    REWRITE = "every line changed"
    APPEND = "append"


def versions(text: Text, size: int, work: Work) -> tuple[str, str]:
    """What is on disk beforehand, and what is sent."""
    blocks = blocks_of(text, size)
    old = "".join(blocks)
    if work is Work.NEW:
        return "", old
    if work is Work.APPEND:
        return "".join(blocks[:-1]), blocks[-1]
    if work is Work.REWRITE and text is Text.READMES:
        return old, old.replace("e ", "é ").replace("\n", " \n")
    if work is Work.REWRITE:
        return old, "".join(blocks_of(text, size, seed=2))
    middle = old.index("e" if text is not Text.CHINESE else "区", len(old) // 3)
    return old, old[:middle] + old[middle] + old[middle:]


@cache
def blocks_of(text: Text, size: int, seed: int = 1) -> list[str]:
    """The parts of a sound file of just under `size` bytes."""
    if text is Text.READMES:
        return _readmes(size)
    chance = random.Random(seed)
    stock = [_block(text, chance) for _ in range(min(DISTINCT_BLOCKS, size // 30))]
    blocks = [",".join(COLUMNS) + "\n"] if text is Text.TABLE else []
    room = size - size // 50
    while (room := room - len((block := chance.choice(stock)).encode())) > 0:
        blocks.append(block)
    # The last is in no other place, so that it can be appended.
    return [*blocks[:-1], _block(text, chance)]


def _block(text: Text, chance: random.Random) -> str:
    words = (CHINESE if text is Text.CHINESE else ENGLISH).split()

    def say(count: int) -> str:
        return " ".join(chance.choices(words, k=count))

    number = chance.randrange(10**6)
    if text is Text.TABLE:
        return f'{number},{say(2)},"{say(3)}, {say(2)}",{number / 100}\n'
    if text is Text.TRAILING:
        return f"{say(7)} {number}...\n"
    return f"## {say(2)} {number}\n\n{say(11)}.\n\n- {say(5)}\n- {say(4)} ({number})\n\n"


def _readmes(size: int) -> list[str]:
    """The descriptions of the installed packages, with their links, code and HTML."""
    blocks, room = [], size - size // 50
    for text in _descriptions():
        if len(text.encode()) < room:
            blocks.append(text)
            room -= len(text.encode())
    return [*blocks, "That is all.\n"]


@cache
def _descriptions() -> list[str]:
    packages = sorted(distributions(), key=lambda package: package.name)
    texts = (package.read_text("METADATA") or "" for package in packages)
    parts = (text.partition("\n\n") for text in texts)
    return [f"{body.strip()}\n\n" for fields, _, body in parts if "text/markdown" in fields]
