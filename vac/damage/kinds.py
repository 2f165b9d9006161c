"""A file's kind is its extension in lower case. These are the families that rules tell apart."""

JSON = frozenset({"geojson", "ipynb", "json", "jsonc", "jsonl", "ndjson"})
TABLE = frozenset({"csv", "psv", "tab", "tsv"})
MARKDOWN = frozenset({"markdown", "md", "mdc", "mdown", "mdx", "mkd", "qmd", "rmd"})
PROSE = MARKDOWN | {"adoc", "org", "rst", "tex", "text", "txt"}
HTML = frozenset({"htm", "html"})
XML = frozenset({"atom", "plist", "rss", "svg", "xhtml", "xml", "xsd", "xsl", "xslt"})
YAML = frozenset({"yaml", "yml"})
# Programs and their settings.
_SOURCE = (
    "astro bash bat c cc cfg cjs clj conf cpp cs css cts cxx dart dockerfile env erl ex exs go "
    "gradle graphql h hh hpp hs hxx ini java jl js jsx kt kts less lua makefile mjs mts php pl "
    "properties proto ps1 py pyi pyw r rb rs scala scss sh sql svelte swift tf toml ts tsx vue zig "
    "zsh"
)
# Source and data, in which a line of Markdown or of chat has no place.
CODE = (JSON | TABLE | XML | YAML).union(_SOURCE.split())
TEXT = CODE | PROSE | HTML
_BINARY = "7z bin docx exe gif gz ico jpeg jpg mp3 mp4 odt parquet png pptx wav webp xlsx zip"
BINARY = frozenset(_BINARY.split())
# Files without an extension that are known by their name.
NAMED = {"dockerfile": "dockerfile", "makefile": "makefile", "readme": "txt"}


def of(path: str) -> str:
    """The kind of the file at `path`, or "" if its name does not say."""
    name = path.rpartition("/")[2].lower()
    _, dot, extension = name.rpartition(".")
    return extension if dot else NAMED.get(name, "")
