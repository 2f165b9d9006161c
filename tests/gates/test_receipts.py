"""A receipt's figures are those of the file, whatever was written or appended."""

import hashlib

from hypothesis import given, settings
from hypothesis import strategies as st

from vac import Workspace

texts = st.lists(st.sampled_from(["a", "b", "\n", "\r\n", "é"]), max_size=12).map("".join)
encodings = st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16"])


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(texts, encodings, st.booleans()), min_size=2, max_size=4))
def test_each_receipt_describes_the_file(tmp_path_factory, writes):
    root = tmp_path_factory.mktemp("root")
    ws = Workspace(root, locks=False)
    for text, encoding, append in writes:
        receipt = ws.write_and_verify("a.txt", f"a{text}".encode(encoding), append)
        data = (root / "a.txt").read_bytes()
        assert receipt.sha256 == hashlib.sha256(data).hexdigest()
        lines = data.count(b"\n") + (not data.endswith(b"\n"))
        assert receipt.lines in ((lines, 0) if 0 in data else (lines,)), "a binary file has none"
