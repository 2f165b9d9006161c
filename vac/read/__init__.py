"""Readers, which turn a file's bytes into what the rest of vac looks at."""
