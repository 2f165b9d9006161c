"""The file system: where a path leads, locks, and writes that are whole or do not happen."""
