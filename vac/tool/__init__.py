"""All that a model reads or sends, whatever the framework."""

from .write_file import SEND_BACKS, Reply, WriteTool

__all__ = ["SEND_BACKS", "Reply", "WriteTool"]
