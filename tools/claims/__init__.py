"""Checks of `vac.claims` against other tools, on real and on damaged binaries."""
