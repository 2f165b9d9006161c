"""One reader each for text, Markdown, tables, numbers, JSON and the literals of source code.

Formats, rules and expectations reach them through the cached views of `change.File`.
"""
