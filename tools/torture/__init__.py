"""Faults, kills and races on real files. Tests run them short, `python -m tools.torture` long."""
