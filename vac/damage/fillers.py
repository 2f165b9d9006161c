"""The words that hold a place until the content is written, such as TODO, TBD or 待补充."""

from __future__ import annotations

import unicodedata

from .scan import regex

MAX_LENGTH = 160

_MARK = r"(?:todo|to[ -]do|tbd|tbc|tba|t\.b\.[dca]|fixme|wip|xxx+|tk(?:tk)?)"
_PART = (
    r"(?:(?:the|this|your|full|final|actual) )*(?:\w+ )?"
    r"(?:content|text|section|report|summary|details?|data|results?|analysis|description|code"
    r"|implementation|document|body|findings|information|value|title|page|file)s?"
)
_DONE = (
    r"(?:added|written|determined|decided|defined|done|completed|filled(?: in| out)?|provided"
    r"|updated|confirmed|announced|implemented|populated|inserted|generated|drafted|continued)"
)
_LATER = r"(?: (?:here|later|soon|shortly|(?:once|when|after)(?: \w+){1,6}))?"
_WRITE = r"(?:write|fill(?: in| out)?|add|insert|implement|complete|finish|populate|describe|put)"
ENGLISH = (
    rf"(?:{_PART} )?{_MARK}{_LATER}"
    rf"|(?:{_PART} )?(?:(?:is |are )?(?:yet )?to|will) be {_DONE}{_LATER}"
    rf"|(?:{_PART} |more )?(?:coming(?: soon)?|to (?:come|follow)|will follow|forthcoming)"
    rf"|{_PART} (?:(?:goes|go|will go) here|here|pending|placeholder)"
    rf"|(?:(?:this is )?a )?(?:placeholder|stub)(?: (?:for )?{_PART})?"
    rf"|(?:{_PART} (?:is )?)?(?:work in progress|under construction)"
    rf"|(?:{_PART} (?:is )?)?not (?:yet )?(?:written|implemented)(?: yet)?"
    rf"|(?:fill|fill (?:this |me )?in|write me|implement me|nothing here yet){_LATER}"
    rf"|{_WRITE}(?: {_PART})? (?:here|later)|lorem ipsum\b.*|object object"
)
OTHER_LANGUAGES = (
    r"(?:\w{0,4}(?:内容|內容|数据|正文|此处|本节|部分))?"
    r"(?:待(?:补充|補充|定|完善|填写|填寫|填充|更新|编写|撰写|添加|实现|完成|续|办|写|补|填)"
    r"|(?:稍后|后续|以后|随后)(?:再)?(?:补充|填写|完善|更新)|暂无内容|占位(?:符|文本|内容)?|略)"
    r"|(?:请)?(?:在)?(?:此处|这里)(?:填写|添加|输入|补充)\w*|敬请期待"
    r"|未定|未記入|準備中|作成中|(?:後で|あとで|後日)(?:書く|記入|追記|記載)\w*|(?:記入|追記|記載)予定"
    r"|미정|(?:추후 )?(?:작성|추가|업데이트) 예정|추후 (?:작성|추가)|준비 중"
    r"|(?:inhalt |text )?(?:folgt|wird (?:noch )?ergänzt)(?: noch| später| in kürze)?|platzhalter"
    r"|(?:noch )?(?:zu ergänzen|auszufüllen|zu erledigen)"
    r"|(?:contenu )?[àa] (?:compléter|venir|rédiger|faire|définir|remplir)"
    r"|(?:contenido )?(?:por|pendiente de|a) (?:completar|definir|hacer|redactar)|próximamente"
    r"|a (?:preencher|fazer|ser (?:preenchid|definid)[oa])|em (?:breve|construção)"
    r"|da (?:completare|definire|fare|scrivere)|nog (?:in|aan) te vullen|do uzupełnienia"
    r"|yapılacak|eklenecek|bude doplněno|kommer snart|akan diisi|đang cập nhật|буде додано"
    r"|(?:заполнить|дописать|дополнить)(?: позже)?|заглушка"
    r"|будет (?:дополнен|добавлен|заполнен)о?(?: позже)?"
)
# These say what to write. Several in a row are a list of things to do, and no fillers.
INSTRUCTION = rf"{_MARK}(?:\(\w+\))?\W+{_WRITE}(?: \S+){{0,8}}"
MARK_AND_REMARK = r"(?:TODO|TBD|FIXME)(?:\(\w+\))?(?:[:：]| [-–—] ) ?\S+(?: \S+){0,7}"
# Text in brackets that says what belongs there, or a template's field.
FIELD = rf"[\[<(] *(?:{_WRITE}|enter|your|pending)\b[^\])>]*[\])>]|\{{\{{ *[\w.]+ *\}}\}}"
# One of these may be an answer. Beside a filler, or under one heading after another, it is none.
NON_ANSWER = (
    r"n/?a|pending|unknown|empty|in progress|暂无|待处理|pendiente|pendente|ausstehend|en attente"
)
ONE_FILLER = f"{ENGLISH}|{OTHER_LANGUAGES}"
DRESSED_INSTRUCTION, DRESSED_REMARK, DRESSED_NON_ANSWER = (
    rf"[\W_]*(?:{words})[\W_]*"
    for words in (f"(?i:{INSTRUCTION})", MARK_AND_REMARK, f"(?i:{NON_ANSWER})")
)
FIRST_WORD_TO_LAST = r"(?s)[^\W_](?:.*[^\W_])?"
REMARK_BEHIND_A_MARK = rf"^(\W*{_MARK}) \([^\d)]*\)"


def is_filler(text: str) -> bool:
    """Whether the text is one or more fillers, or an ellipsis, however it is dressed."""
    if len(text) > MAX_LENGTH:
        return text.lower().startswith("lorem ipsum")
    text = unicodedata.normalize("NFKC", text).strip().lower()
    words = _undressed(regex(REMARK_BEHIND_A_MARK).sub(r"\1", text) if "(" in text else text)
    if not words:
        return "..." in text or "???" in text
    if regex(FIELD).fullmatch(text.strip("-*_ .")) or _is_one_filler(words):
        return True
    parts = regex(r"[.:;,。—–(]| - ").split(words)
    return len(parts) > 1 and all(map(_is_one_filler, filter(None, map(_undressed, parts))))


def is_instruction(text: str) -> bool:
    """Whether the text is like "TODO: write the summary"."""
    return len(text) <= MAX_LENGTH and bool(regex(DRESSED_INSTRUCTION).fullmatch(text))


def is_remark(text: str) -> bool:
    """Whether the text is like "TBD - waiting for data", in any language."""
    return len(text) <= MAX_LENGTH and bool(regex(DRESSED_REMARK).fullmatch(text))


def is_non_answer(text: str) -> bool:
    """Whether the text is like "N/A" or "pending"."""
    return len(text) <= MAX_LENGTH and bool(regex(DRESSED_NON_ANSWER).fullmatch(text))


def _undressed(text: str) -> str:
    words = regex(FIRST_WORD_TO_LAST).search(text)
    return words[0] if words else ""


def _is_one_filler(words: str) -> bool:
    return bool(regex(ONE_FILLER).fullmatch(words))
