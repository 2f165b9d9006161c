"""`python -m vac` is the `vac` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
