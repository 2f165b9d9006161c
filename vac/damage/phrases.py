"""How surely one line says "the rest is as before".

A placeholder is made of few kinds of word: which part (rest, existing), of what (code, sections)
and what became of it (unchanged, omitted). An ordinary comment soon uses other words, or another
order. So a line is reduced to its shape, a letter a word, and the shape is looked up. That is
for English and Chinese. A comment that opens with an ellipsis needs no words that a list has.
"""

import re

from .wordings import ELLIPSIS

NO, LIKELY, SURE = range(3)

WORDS = {
    # Which part, in words that seldom head a section.
    "R": "rest remainder resto reste 其余 其餘 余下",
    # Which part.
    "W": "remaining existing previous other others original earlier prior preceding subsequent "
    "following later more additional further old current everything else above below "
    "其他 其它 剩余 剩餘 剩下 原有 现有 現有 已有 原来 原來 原先 原始 之前 以前 以下 以上 "
    "后续 後續 后面 後面 前面 上面 下面 中间 更多 原",
    # Of what, in words for a file's whole text.
    "C": "code implementation implementations content contents 代码 代碼 程式碼 "
    "内容 內容 实现 實現",
    # Of what.
    "T": "file function functions method methods class classes import imports section sections "
    "logic document doc text body script module component components test tests style styles css "
    "html markup jsx template route routes handler handlers helper helpers definitions chapter "
    "chapters part parts paragraph paragraphs report page config configuration lines rows "
    "article essay readme guide getters setters constructor "
    "部分 函数 函數 方法 章节 章節 逻辑 邏輯 配置 样式 文件 文档 正文 段落 类 导入 测试 组件 "
    "文 文章 报告",
    # What became of it.
    "S": "unchanged untouched unmodified unaltered intact omitted elided brevity truncated "
    "abbreviated 不变 不變 省略 从略 略去 略 同上 同前 如前 未变 未改动 未修改 未更改 不动 无变化 "
    "无改动 未作修改 未做修改 没有变化 没有改动 下略 无需修改 不做修改 原样 照旧 相同 一样 一致 "
    "简洁起见",
    # The same, in words that ordinary comments use too.
    "K": "keep kept retain retained preserve preserved here continue continues continued follows "
    "same identical snip snipped similar similarly etc leave 保留",
    # What starts a remark on the program's behaviour.
    "v": "return returns pass copy forward yield emit assert check ensure verify if when unless "
    "passed returned copied forwarded because not must only we see 返回 如果 确保 检查",
    # Glue, which a shape leaves out.
    "": "the a an of and or all is are was were be been has have will remain remains stay stays "
    "left go goes as before in from to through thru for this that these it its your my so "
    "on exactly completely entirely version needed required note todo insert with "
    "的 保持 维持 均 都 也 此处 此處 这里 這裡 与 與 和 及 已 若干 行 个 等 了 所有 全部 是 到 至 "
    "为",
}
LETTERS = {word: letter for letter, words in WORDS.items() for word in words.split()}
UNCHANGED = (
    r"(?i)\b(?:as[ -](?:is|before|above|previously|it was|they were)"
    r"|(?:remains?|stays?|is|are) (?:the )?same|same(?=\W*$| as\b)(?: as (?:before|above))?"
    r"|no(?:thing| other)? change[sd]?|sin cambios|sem alterações|inchangée?s?|unverändert"
    r"|(?:(?:do|does|did|has|have)(?:n't| not)|not)(?: been)?"
    r" (?:shown|repeated|included|changed?|modified))\b"
)

# Besides the letters above: N is a name or a number, and x any other word. A shape starts with
# "(" if the line is in brackets, and has "." at an end where the line has an ellipsis.
SHAPES = {
    SURE: (
        r"(?=.*S)(?=.*[RWCT]|\W*N+S)[^xv]*",  # imports unchanged
        r"\(?\.S[SK]*\.?",  # ... same as before
        r"(?=.*\.)(?=.*(?:R|W.*[CTN]))[^xv]*",  # ... other functions ...
        r"(?=.*[(K])(?=.*(?:R|W.*C))[^xv]*",  # [existing content], rest goes here
        r"\((?=.*K)(?=.*W.*T)[^xv]*",  # [previous sections continue]
        r"\(?\.K?(?:R|W[xN]{0,2}C)(?:[^x]*x){0,3}[^x]*",  # ... rest of the reducer
        r"\(?\.(?:KWC.*|(?=.*[RWCT])(?:[^xv]*x){0,3}[^xv]*S[^xv]*)",  # ... other x unchanged
        r"\(\.?[RW][RWCT]*[CT]S.*",  # (existing methods unchanged: load, save)
        r"W[xN]{1,2}C\.",  # existing schema code...
        r"RCS.*",  # the rest of the code is the same, so it is not repeated
        r"(?:R|\([RW])(?:[RWCTN]*x){0,3}[RWCTN]*K?S[SKWCT]*\.?",  # rest of the form unchanged
    ),
    LIKELY: (
        r"\(?\.+",  # an ellipsis alone
        r"(?=.*(?:S|[RW].*K|K.*W.*[CT]|R[CTN]|WC|CK|\..*[WCTK]|\(.*W.*T))[^xv]*",  # as before
        r"\(?\.(?:[WK]|x{1,2}[CTS])(?:[^xv]*x){0,3}[^xv]*",  # ... other endpoints
        r"\(?(?:W|x{0,2}[CTN])(?:[RWCTN]*x){0,2}[RWCTN]*K?S[SKWCT]*\.?",  # login code unchanged
        r"(?:RT|WCW?)S.*",  # rest of the file unchanged, see above
        r"[xv](?:RW*C|WW[CT])K",  # paste the rest of the code here
        r"S[RW]x{1,2}[CTN]*|Sx[CT]",  # 省略其他字段
        r"[RW](?:[RWCTN]*x){1,2}[RWCTNK]*\.|\((?:R[WCT]*x{1,2}K*|Wx{1,2}K+)",  # other x ...
    ),
}
# Never more than LIKELY: with no part named, or as an order, the words may describe the code below.
DESCRIPTIVE = r"[^RW.(]*|K[^.(]*"
MAX_WORDS = 20

_CHINESE = "|".join(sorted((w for w in LETTERS if not w.isascii()), key=len, reverse=True))
WORD = (
    rf"(?a)[A-Za-z0-9]\w*(?:\(\))?|{_CHINESE}|(?:(?!{_CHINESE})[\u3400-\ud7af]){{1,2}}"
    r"|[\u0370-\u1fff\u3040-\u30ff]+"  # other scripts
)
NAME = r"\w*(?:[_\d]|[a-z][A-Z]|\(\))"
DOTS = r"\.\.\.|…|⋯|。。。|\. \. \."
CODE_OR_LINK = r"[={}]|\][(\[:]|://"

DRESSING = r"(?i)^(?:rem |pass +(?=#)|<p>)|</p>$"
# Spread and rest syntax, tuples, lists, and Python's and YAML's own three dots.
SYNTAX = r"""(?a)[\[(*_"]*(?:\.\.\.)?[\w.]*[\])",;]*$|[\[(][^.]*,|\.\.\. +\w\S*[(=:]"""
ASIDE = r"<!--|[*_>` ]*(?:[(\[（【]|\.\.|…)(?!\.?,?$)"
# Headings and sentences say such things of the world too.
IN_EARNEST = r"(?i)##+ (?!.*(?:\.\.\.|…|[(\[（]|\brest\b|remain|其余))"


def grade(line: str, in_prose: bool) -> int:
    """Return NO, LIKELY or SURE for a line that stands alone."""
    words = re.sub(DRESSING, "", line)
    if re.match(ELLIPSIS, words.lower()):
        return SURE
    shape = _shape(words)
    if len(shape) > MAX_WORDS or re.search(CODE_OR_LINK, words.strip("{}=#/*<!-> ")):
        return NO
    found = next((each for each in SHAPES if re.fullmatch("|".join(SHAPES[each]), shape)), NO)
    if re.fullmatch(DESCRIPTIVE, shape):
        found = min(found, LIKELY)
    if not (in_prose or line.startswith("<p>")):
        return NO if re.match(SYNTAX, line) else found
    is_sentence = words.endswith((".", "。")) and re.search("x|^[RWK]*$", shape)
    is_earnest = is_sentence or re.match(IN_EARNEST, words)
    return found if re.match(ASIDE, words) or (found == SURE and not is_earnest) else NO


def _shape(line: str) -> str:
    line = re.sub(UNCHANGED, "unchanged", re.sub("REST(?=.*[a-z])", "API", line))
    words = re.findall(WORD, line)
    if not words:
        return "." if re.search(DOTS, line) else ""
    before, after = line.partition(words[0])[0], line.rpartition(words[-1])[2]
    bracketed = re.search(r"[\[(（【]|<(?![!#%])", before) and re.search(r"[\])）】>]", after)
    letters = (LETTERS.get(w.lower(), "N" if re.match(NAME, w) else "x") for w in words)
    leading, trailing = ("." * bool(re.search(DOTS, part)) for part in (before, after))
    return "(" * bool(bracketed) + leading + "".join(letters) + trailing
