"""What the tests of claims share."""

from vac.claims import INCONCLUSIVE, REFUTED, VERIFIED, verify

V, R, U = VERIFIED, REFUTED, INCONCLUSIVE


def saved(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def check(path, /, kind, **fields):
    return verify({"kind": kind, **fields}, path).results[0]


def expect(path, /, kind, cases, **common):
    """Each case is a claim's fields, its verdict, and perhaps some words of its detail."""
    for fields, verdict, *words in cases:
        result = check(path, kind, **common, **fields)
        assert result.verdict == verdict, (fields, result.detail)
        assert all(each in result.detail for each in words), (fields, result.detail)
