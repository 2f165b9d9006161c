"""The table of formats: a row for each kind of file."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from .source import Source


class Format(NamedTuple):
    """One kind of file.

    Attributes:
        name: What the audit calls it. It is None where other formats share the extension, so that
            only a file with the right signature is read.
        title: What a message calls it.
        extensions: The endings of its names, in lower case, with spaces between them.
        reader: The `module.function` in this package that reads a `Source` and raises a `Fault`.
            It is imported when it is first used.
        needs: A module that this Python may lack. Without it, the format is not checked.
        binary: A model cannot type it out.
        excusable: Honest files of this name may be templates, or in a dialect of their own.
    """

    name: str | None
    title: str
    extensions: str
    reader: str
    needs: str | None = None
    binary: bool = False
    excusable: bool = False

    def read(self, source: Source) -> None:
        _imported(self.reader)(source)


@cache
def _imported(reader: str) -> Any:
    module, function = reader.split(".")
    return getattr(import_module(f"{__package__}.{module}"), function)


FORMATS = (
    Format("json", "JSON", "json geojson", "json_text.document"),
    Format("json", "JSON", "jsonc", "json_text.with_comments"),
    Format("jsonl", "JSON Lines", "jsonl ndjson", "json_text.lines"),
    Format("ipynb", "notebook JSON", "ipynb", "json_text.notebook"),
    Format("toml", "TOML", "toml", "toml_text.document", needs="tomllib"),
    Format("yaml", "YAML", "yaml yml", "yaml_text.documents", needs="yaml", excusable=True),
    Format("xml", "XML", "xml atom rss xhtml xsd xsl xslt", "xml_text.document", excusable=True),
    Format("svg", "SVG", "svg", "xml_text.svg", excusable=True),
    Format(None, "XML", "plist", "xml_text.if_xml", excusable=True),
    Format("csv", "CSV", "csv psv", "table_end.table"),
    Format("tsv", "TSV", "tsv tab", "table_end.table"),
    Format("python", "Python", "py pyi pyw", "python.module", excusable=True),
    Format("javascript", "JavaScript", "js mjs cjs jsx", "brackets.with_jsx", excusable=True),
    Format("typescript", "TypeScript", "ts mts cts", "brackets.typescript", excusable=True),
    Format("typescript", "TypeScript", "tsx", "brackets.with_jsx", excusable=True),
    Format("go", "Go", "go", "brackets.go", excusable=True),
    Format("rust", "Rust", "rs", "brackets.rust", excusable=True),
    Format("java", "Java", "java", "brackets.java", excusable=True),
    Format("c", "C", "c h", "brackets.c", excusable=True),
    Format("c++", "C++", "cc cpp cxx hh hpp hxx", "brackets.c", excusable=True),
    Format("c#", "C#", "cs", "brackets.c_sharp", excusable=True),
    Format("css", "CSS", "css", "brackets.css", excusable=True),
    Format("zip", "ZIP", "zip", "archives.zip_file", binary=True),
    Format("docx", "DOCX", "docx", "archives.docx", binary=True),
    Format("xlsx", "XLSX", "xlsx", "archives.xlsx", binary=True),
    Format("pptx", "PPTX", "pptx", "archives.pptx", binary=True),
    Format("odt", "ODT", "odt", "archives.odt", binary=True),
    Format("ods", "ODS", "ods", "archives.ods", binary=True),
    Format("tar", "tar", "tar", "archives.tar", binary=True),
    Format("gzip", "gzip", "gz tgz", "archives.gz", binary=True),
    Format("bzip2", "bzip2", "bz2 tbz2", "archives.bzip2", needs="bz2", binary=True),
    Format("xz", "xz", "xz txz", "archives.xz", needs="lzma", binary=True),
    Format("png", "PNG", "png", "images.png", binary=True),
    Format("jpeg", "JPEG", "jpg jpeg", "images.jpeg", binary=True),
    Format("gif", "GIF", "gif", "images.gif", binary=True),
    Format("webp", "WebP", "webp", "images.webp", binary=True),
    Format("pdf", "PDF", "pdf", "trailers.pdf", binary=True),
    Format("parquet", "Parquet", "parquet", "trailers.parquet", binary=True),
    Format("sqlite", "SQLite", "sqlite sqlite3", "trailers.sqlite", binary=True),
    Format(None, "SQLite", "db", "trailers.if_sqlite", binary=True),
)
BY_EXTENSION = {extension: row for row in FORMATS for extension in row.extensions.split()}


def find(path: str) -> Format | None:
    """The row for this name, if there is one and its parser is installed."""
    _, dot, extension = path.rpartition(".")
    row = BY_EXTENSION.get(extension.lower()) if dot else None
    if row and row.needs and not _installed(row.needs):
        return None
    return row


@cache
def _installed(module: str) -> bool:
    try:
        import_module(module)
    except ImportError:
        return False
    return True
