"""Paths which say that what looks like damage is the file's content."""

from enum import Enum

from .scan import regex

_TEST_DATA = r"fixture|testdata|\.snap$"
# A web application's folder of templates holds ordinary files.
_TEMPLATE = r"template(?![^/]*/)|_template/|skeleton"
# A name such as `error_analysis.md` says what the file is about, and not what it may hold.
ABOUT = r"(?:analysis|(?<!crash.)report|review|summary|notes|rates?|stats|metrics)\.\w+$"


class Meant(Enum):
    """What a file may be meant to hold, with the pattern of the paths that say so."""

    AN_ERROR = (
        rf"{_TEST_DATA}|\.log$|(?<![a-z])(?:err|stderr|errors?|mocks?|locales?|i18n)(?![a-z])"
        r"|exception|crash|traceback|stack.?trace|failure|not.?found"
        r"|(?:^|/)[45][\dx]{2}\.\w+$|(?<!\d)[45][\dx]{2}\.html?$"
    )
    FILLERS = rf"{_TEMPLATE}|lorem|placeholder|\.(?:example|sample)\b"
    GAPS = rf"{_TEMPLATE}|starter|exercise|scaffold|boilerplate|snippet|\bstubs?\b"
    REASONING = (
        rf"{_TEST_DATA}|{_TEMPLATE}|prompt|few.?shot|vocab|tokenizer|modelfile|\.claude/"
        r"|(?:transcript|tokens|\b(?:system|skill|agents|claude))\.\w+$|\.(?:jinja2?|j2|tmpl|log)$"
    )
    EDITS = rf"{_TEST_DATA}|prompt|\.(?:diff|patch|rej|orig|eml|mbox|log)$"
    MASKS = rf"{_TEMPLATE}|(?:example|sample)(?:\.\w+)?$|\.dist$|redact|sanitiz|anonym"

    def at(self, path: str) -> bool:
        """Whether the file at `path` may hold this."""
        path = path.lower()
        if self in (Meant.AN_ERROR, Meant.REASONING, Meant.EDITS) and regex(ABOUT).search(path):
            path = path[: path.rfind("/") + 1]
        return bool(regex(self.value).search(path))
