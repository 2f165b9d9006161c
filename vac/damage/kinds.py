"""A file's kind is its extension in lower case. These are the families that rules tell apart."""

from __future__ import annotations

JSON = frozenset({"json"})
PYTHON = frozenset({"py", "pyi", "pyw"})
TABLE = frozenset({"csv", "psv", "tab", "tsv"})
MARKDOWN = frozenset({"markdown", "md", "mdc", "mdown", "mdx", "mkd", "qmd", "rmd"})
PROSE = MARKDOWN | {"adoc", "org", "rst", "text", "txt"}
HTML = frozenset({"htm", "html"})
XML = frozenset({"atom", "plist", "rss", "svg", "xhtml", "xml", "xsd", "xsl", "xslt"})


def of(path: str) -> str:
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""
