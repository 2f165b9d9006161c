"""A file's kind is its extension in lower case. These are the families that rules tell apart."""

from __future__ import annotations

JSON = frozenset({"json"})
PYTHON = frozenset({"py", "pyi", "pyw"})
TABLE = frozenset({"csv", "psv", "tab", "tsv"})
MARKDOWN = frozenset({"markdown", "md", "mdc", "mdown", "mdx", "mkd", "qmd", "rmd"})
PROSE = MARKDOWN | {"adoc", "org", "rst", "text", "txt"}
HTML = frozenset({"htm", "html"})
XML = frozenset({"atom", "plist", "rss", "svg", "xhtml", "xml", "xsd", "xsl", "xslt"})
# Source and data files that cannot start or end with a Markdown fence.
_SOURCE = (
    "bash bat c cc cjs cpp cs css dart go h hpp hs ini java js jsx kt lua mjs pl ps1 r rb rs scala "
    "scss sh sql swift tf toml ts tsx yaml yml"
)
CODE = (JSON | PYTHON | TABLE | XML).union(_SOURCE.split())
_BINARY = "7z bin docx exe gif gz ico jpeg jpg mp3 mp4 odt parquet png pptx wav webp xlsx zip"
BINARY = frozenset(_BINARY.split())


def of(path: str) -> str:
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""
