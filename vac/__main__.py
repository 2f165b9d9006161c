"""`python -m vac` is the `vac` command."""

from .cli import program

if __name__ == "__main__":
    program()
