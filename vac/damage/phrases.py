"""How surely one line says "the rest is as before", in English or Chinese.

A placeholder is made of few kinds of word: which part (rest, existing), of what (code, sections)
and what became of it (unchanged, omitted). An ordinary comment soon uses a word that is none of
these, and that tells the two apart where keywords cannot.
"""

from __future__ import annotations

from vac.damage.scan import regex

NO, LIKELY, SURE = range(3)
MAX_WORDS = 20
MAX_OTHER_WORDS = 3

# Each word stands for a letter, and a line for a string of them. Any other word is an x.
CLASSES = {
    # Which part, in words that seldom head a section.
    "R": "rest remainder 其余 其餘 余下",
    # Which part.
    "W": "remaining existing previous other others original earlier prior preceding subsequent "
    "following later more additional further old current everything else above below "
    "其他 其它 剩余 剩餘 剩下 原有 现有 現有 已有 原来 原來 原先 原始 之前 以前 以下 以上 后续 後續 "
    "后面 後面 前面 上面 下面 中间 更多 原",
    # Of what, in words for a file's text.
    "C": "code implementation implementations content contents 代码 代碼 程式碼 内容 內容 实现 實現",
    # Of what.
    "T": "file function functions method methods class classes import imports section sections "
    "logic document doc text body script module component components test tests style styles css "
    "html markup jsx template route routes handler handlers helper helpers definitions chapter "
    "chapters part parts paragraph paragraphs report page config configuration lines rows "
    "部分 函数 函數 方法 章节 章節 逻辑 邏輯 配置 样式 文件 文档 正文 段落 类 导入 测试 组件 文",
    # What became of it.
    "S": "unchanged same untouched unmodified unaltered intact omitted elided snip snipped brevity "
    "asis notshown nochange truncated abbreviated "
    "不变 不變 省略 从略 略去 略 同上 同前 如前 未变 未改动 未修改 未更改 不动 无变化 无改动 无需修改 "
    "不做修改 原样 照旧 相同 一样 一致",
    # The same, in words that ordinary comments use too.
    "K": "keep kept retain retained preserve preserved here continue continues continued follows "
    "identical skipped similar similarly etc 保留",
    # Glue.
    "g": "the a an of and or all is are was were be been has have will would should remain remains "
    "stay stays left leave go goes as before in from to through thru for this that these it its "
    "your my so on exactly completely entirely version needed required note todo insert with "
    "的 保持 维持 均 都 也 此处 此處 这里 這裡 与 與 和 及 已 若干 行 个 等 了 所有 全部 是 到 至",
}
LETTERS = {word: letter for letter, words in CLASSES.items() for word in words.split()}
IDIOMS = {
    r"(?i)\bas[ -](?:is|before|above|previously|it was|they were)\b": "asis",
    r"(?i)\bnot (?:shown|repeated|included)\b": "notshown",
    r"(?i)\b(?:no changes?|not (?:changed|modified)|nothing changed)\b": "nochange",
}
_CHINESE = sorted((word for word in LETTERS if not word.isascii()), key=len, reverse=True)
WORD = rf"[A-Za-z0-9]\w*(?:\(\))?|{'|'.join(_CHINESE)}|(?:(?!{'|'.join(_CHINESE)})[^\0-\u33ff\uff00-\uffff]){{1,2}}"
NAME = r"\w*(?:[_\d]|[a-z][A-Z]|\(\))"
DOTS = r"\.\.\.|…|⋯|。。。|\. \. \."


def grade(line: str) -> int:
    """NO, LIKELY or SURE. The caller has seen that the line stands alone."""
    for idiom, word in IDIOMS.items():
        line = regex(idiom).sub(word, line)
    words = regex("(?a)" + WORD).findall(line)
    if not words:
        return LIKELY if regex(DOTS).search(line) else NO
    if len(words) > MAX_WORDS or regex(r"[={}`]|\]\(|://").search(line.strip("{} ")):
        return NO
    shape = "".join(map(_letter, words)).replace("g", "")
    before, after = line[: line.find(words[0])], line[line.rfind(words[-1]) :]
    leading, trailing = (bool(regex(DOTS).search(part)) for part in (before, after))
    bracketed = bool(regex(r"[\[(（【]|<(?!!--)").search(before))
    which, what = not {*"RW"}.isdisjoint(shape), not {*"CTN"}.isdisjoint(shape)
    same, kept, others = "S" in shape, "K" in shape, shape.count("x")

    if not others:
        dressed = leading or trailing or bracketed
        if (same and (which or what or leading)) or (dressed and which and (what or "R" in shape)):
            return SURE
        if which and kept and ("C" in shape or "R" in shape):
            return SURE
        likely = same or (which and (kept or leading)) or (what and leading)
        likely = likely or regex(r"R[CTN]|WC|C[K]").search(shape) or (bracketed and kept)
        return LIKELY if likely else NO
    if leading and (trailing or bracketed or others <= MAX_OTHER_WORDS or shape.startswith("KWC")):
        if (same and (which or what)) or regex(r"K?(?:R|W[xN]{0,2}C)").match(shape):
            return SURE
        return LIKELY if same or (which and (trailing or shape[0] in "WK")) else NO
    # Other words may name the subject: "remaining validators unchanged".
    if others <= MAX_OTHER_WORDS and regex(r"[RWCTN][RWCTNx]*K?S[SKWCT]*").fullmatch(shape):
        return SURE if shape[0] == "R" or bracketed or trailing else LIKELY
    if others <= MAX_OTHER_WORDS and regex(r"[RW][RWCTNx]*K*").fullmatch(shape):
        return LIKELY if trailing or (bracketed and (kept or shape[0] == "R")) else NO
    return NO


def _letter(word: str) -> str:
    return LETTERS.get(word.lower()) or ("N" if regex(NAME).match(word) else "x")
