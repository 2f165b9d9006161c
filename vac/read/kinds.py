"""The one table of extensions."""

import re
from functools import lru_cache
from typing import NamedTuple

# family: {kind: its extensions}
EXTENSIONS = {
    "prose": {
        "markdown": "md markdown mdc mdown mdx mkd qmd rmd",
        "text": "txt text adoc org rst",
        "": "tex",
    },
    "page": {"html": "html htm"},
    "table": {"csv": "csv psv", "tsv": "tsv tab"},
    "data": {
        "json": "json geojson",
        "jsonl": "jsonl ndjson",
        "yaml": "yaml yml",
        "xml": "xml atom rss xhtml xsd xsl xslt",
        "settings": "cfg conf env ini properties",
        "": "jsonc ipynb toml svg plist",
    },
    "source": {
        "python": "py pyi pyw",
        "javascript": "js mjs cjs jsx",
        "typescript": "ts mts cts",
        "rust": "rs",
        "c": "c h",
        "c++": "cc cpp cxx hh hpp hxx",
        "c#": "cs",
        "script": "bash sh zsh bat ps1 rb pl r jl tf ex exs graphql dockerfile",
        "dashes": "hs lua sql",
        "braces": "astro clj dart erl gradle kt kts less php proto scala scss svelte swift vue zig",
        "": "tsx go java css",
    },
    "binary": {
        "gzip": "gz tgz",
        "bzip2": "bz2 tbz2",
        "xz": "xz txz",
        "jpeg": "jpg jpeg",
        "sqlite": "sqlite sqlite3",
        "xlsx": "xlsx xlsm",
        "": "zip docx pptx odt ods tar png gif webp pdf parquet db 7z bin exe ico mp3 mp4 wav",
    },
}
# The files that are known by their name alone, each with the extension that it stands for.
NAMED = {
    "dockerfile": "sh",
    "makefile": "sh",
    "readme": "txt",
    "cmakelists.txt": "sh",
    "requirements.txt": "sh",
}


class Kind(NamedTuple):
    """What a file's name says that it is. One that is listed under "" is named by its extension."""

    name: str
    family: str


@lru_cache(maxsize=1024)
def kind_of(path: str) -> Kind:
    """Return the kind of the file at `path`. If its name does not say, it has no family."""
    name = path.rpartition("/")[2].lower()
    extension = NAMED.get(name) or (name.rpartition(".")[2] if "." in name else "")
    for family, kinds in EXTENSIONS.items():
        for kind, extensions in kinds.items():
            if extension in extensions.split():
                return Kind(kind or extension, family)
    return Kind("unknown", "")


def says(path: str, words: str) -> bool:
    """Whether `path` has one of these whole words. They are a pattern, and may take a plural."""
    spelt = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|/", path)).lower()
    return bool(words and re.search(rf"\b(?:{words})s?\b", spelt))
