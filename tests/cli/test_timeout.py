"""`vac run --timeout` on every platform. tests/slow/test_children.py follows the children."""

import sys

from vac.cli import main


def test_each_try_has_its_own_time_and_the_run_says_why_it_failed(root, capfd):
    sleeps = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
    options = ["-C", str(root), "--require", "a.md", "--tries", "2", "--timeout", "0.05"]
    assert main(["run", *options, "--", *sleeps]) == 2
    out, err = capfd.readouterr()
    assert "try 1 of 2 failed: the command timed out after 0.05 s" in err
    assert "timed out" in out and "missing" in out
