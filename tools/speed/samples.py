"""Seeded files of any size, in four formats and two scripts."""

from __future__ import annotations

import json
import random

FORMATS = ("md", "py", "csv", "json")
WORDS = {
    "ASCII": "the rest of a week's sales rose in each region while costs stayed the same as before "
    "and existing customers ordered more video than print so we continue with this plan",
    "Chinese": "本周 销售 增长 各个 地区 成本 保持 稳定 其余 客户 "
    "订购 视频 多于 印刷 因此 继续 计划 代码",
}
DISTINCT = 2000


def _block(kind: str, words: list[str], chance: random.Random) -> str:
    def say(count: int) -> str:
        return " ".join(chance.choices(words, k=count))

    number = chance.randrange(10**6)
    if kind == "md":
        return f"## {say(2)} {number}\n\n{say(11)}.\n\n- {say(5)}\n- {say(4)} ({number})\n\n"
    if kind == "py":
        return (
            f"def step_{number}(rows):\n    # {say(6)}\n"
            f'    return [row for row in rows if row.note != "{say(3)}"]\n\n\n'
        )
    if kind == "csv":
        return f'{number},{say(2)},"{say(3)}, {say(2)}",{number / 100}\n'
    row = {"id": number, "note": say(6), "tags": [say(1), say(1)], "share": number / 1e6}
    return f"  {json.dumps(row, ensure_ascii=False)},\n"


def sample(kind: str, script: str, size: int, seed: int) -> list[str]:
    """The blocks of a sound file of just under `size` bytes."""
    chance, words = random.Random(seed), WORDS[script].split()
    stock = [_block(kind, words, chance) for _ in range(min(DISTINCT, size // 30))]
    head, tail = {"csv": ("id,kind,note,sum\n", ""), "json": ("[\n", "  {}\n]\n")}.get(
        kind, ("", "")
    )
    blocks, room = [head], size - len(head) - len(tail) - size // 1000
    while (room := room - len((block := chance.choice(stock)).encode())) > 0:
        blocks.append(block)
    return [*blocks, tail]


def versions(kind: str, script: str, size: int, work: str) -> tuple[str | None, str]:
    """What is on disk beforehand, and what is sent."""
    blocks, other = sample(kind, script, size, 1), sample(kind, script, size, 2)
    old = "".join(blocks)
    if work == "new file":
        return None, old
    if work == "full rewrite":
        return old, "".join(other)
    if work == "append":
        cut = len(blocks) - 2
        return "".join(blocks[:cut]), "".join(blocks[cut:])
    middle = len(blocks) // 2
    lines = blocks[middle].split("\n")
    lines[0] = other[1].split("\n")[0]
    blocks[middle] = "\n".join(lines)
    return old, "".join(blocks)
