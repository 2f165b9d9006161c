"""Claims about bytes, and about ELF and PE files. Only `instructions` needs an engine."""
