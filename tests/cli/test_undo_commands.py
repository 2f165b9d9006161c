"""`vac run` says what was lost, and `diff`, `undo` and `forget` do as it says."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from kit import agent, listing, put, rows


def last_command(out):
    return out.splitlines()[-1].strip().removeprefix("vac ")


def test_a_failed_run_ends_with_the_losses_and_the_command_that_mends_them(vac, root):
    for number in range(25):
        put(root / f"scans/{number}.txt", rows(3, f"scan {number}"))
    put(root / "-my notes.txt", "secret\n")
    put(root / "app.py", "secret = 1\n" * 20)
    before = listing(root)
    harm = "shutil.rmtree('scans'); os.remove('-my notes.txt'); open('app.py', 'w').write('pass')"
    code, out, _ = vac("run", *agent(f"{harm}; open('work.txt', 'w').write('kept')"))
    assert code == 2 and "secret" not in out and "delivered" not in out
    assert re.search(r"deleted +scans/ with 25 files", out) and re.search(r"gutted +app\.py", out)
    code, out, _ = vac(last_command(out))
    assert code == 0 and re.search(r"restored +scans/ +25 files", out) and "scans/1" not in out
    assert listing(root) == {**before, "work.txt": b"kept"}
    assert vac("undo")[0] == 0 and listing(root) == before


def test_a_run_that_loses_nothing_passes_and_its_changes_can_be_seen(vac, root):
    put(root / "a.txt", "one\n")
    code, out, _ = vac("run", *agent(r"open('a.txt', 'ab').write(b'\ttwo \x1b[2J\n')"))
    assert code == 0 and "nothing was lost" in out
    assert "\n one\n+\ttwo \\x1b[2J\n" in vac("diff")[1]
    (difference,) = json.loads(vac("diff --json a.txt")[1])["differences"]
    assert (difference["path"], difference["change"]) == ("a.txt", "changed")
    assert vac("diff b.txt")[0] == 1


def test_strays_say_whether_they_were_created_or_changed(vac, root):
    put(root / "old.txt", "one\n")
    vac("seal --require report.md")
    put(root / "old.txt", "two\n")
    put(root / "new.txt", "three\n")
    out = vac("end")[1]
    assert "created  new.txt" in out and "changed  old.txt" in out


def test_an_open_task_is_undone_only_by_force_and_the_audit_says_so(vac, root):
    put(root / "node_modules/x.js", "x")
    put(root / ".env", "KEY=1\n")
    vac("seal --require report.md")
    Path(".env").unlink()
    command = last_command(vac("audit")[1])
    code, out, err = vac("undo")
    assert code == 2 and "would restore  .env" in out and "--force" in err
    assert "node_modules" in out and vac("forget")[0] == 1
    assert vac("undo --dry-run --force")[0] == 0 and not Path(".env").exists()
    assert vac(command)[0] == 0 and Path(".env").exists()


def test_what_is_over_the_limit_is_named_first_and_not_promised_later(vac, root):
    put(root / "big.bin", bytes(2**20 + 1))
    code, out, err = vac("run --keep-file 1", *agent("os.remove('big.bin')"))
    assert "1 MiB for a file): big.bin" in err
    assert code == 2 and "cannot bring back big.bin" in out and "vac undo" not in out
    assert vac("undo")[0] == 2


def test_restore_does_not_follow_a_link_that_took_a_files_place(vac, root, symlinks):
    put(root / "a.txt", "one\n")
    put(root / "b.txt", "two\n")
    vac("run", *agent("os.remove('a.txt'); os.symlink('b.txt', 'a.txt')"))
    assert vac("restore a.txt")[0] == 0
    assert not Path("a.txt").is_symlink() and Path("a.txt").read_bytes() == b"one\n"


def test_after_forget_nothing_is_kept(vac, root):
    put(root / "a.txt", "one\n")
    vac("run", *agent("os.remove('a.txt')"))
    assert "deleted" in vac("forget")[1] and "nothing" in vac("forget")[1]
    assert vac("undo")[0] == vac("restore a.txt")[0] == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete a folder that is in use")
def test_a_run_that_deletes_the_current_folder_still_says_how_to_get_it_back(vac, root):
    put(root / "a.txt", "one\n")
    code, out, _ = vac("run --ledger ../ledger", *agent("shutil.rmtree(os.getcwd())"))
    assert code == 2 and re.search(r"deleted +a\.txt", out)
    assert vac(last_command(out))[0] == 0 and listing(root) == {"a.txt": b"one\n"}


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_the_command_works_for_a_name_that_cannot_be_printed(vac, root):
    put(root / "two\nlines", "one\n")
    out = vac("run", *agent(r"os.remove('two\nlines')"))[1]
    assert vac(last_command(out))[0] == 0 and listing(root) == {"two\nlines": b"one\n"}


def test_a_ruined_version_that_was_undone_can_still_be_found(vac, root):
    put(root / "app.py", "x = 1\n" * 20)
    vac("run", *agent("open('app.py', 'w').write('pass')"))
    vac("undo")
    code, _, err = vac("restore app.py")
    assert code == 1
    (start,) = re.findall(r"(\w+) \(4 bytes\)", err)
    assert vac(f"restore app.py --sha256 {start}")[0] == 0 and listing(root) == {"app.py": b"pass"}


def test_a_mistyped_root_does_not_pass_for_having_lost_nothing(vac, root):
    code, _, err = vac("run -C absent", *agent("pass"))
    assert code == 1 and "there is no folder" in err and not (root / "absent").exists()
    assert vac("run -C absent --require a.txt", *agent("open('a.txt', 'w').write('Made.')"))[0] == 0


def test_only_the_agent_is_shown_the_source_of_a_wrong_citation(vac, root, tmp_path):
    put(root / "mail.txt", "The password is hunter two for the main server.\n")
    put(root / "vac.json", json.dumps({"files": {"r.md": {"cites": ["mail.txt"]}}}))
    report = 'He said ["password is hunter one for the main server"](mail.txt).'
    ledger, brief = tmp_path / "ledger", tmp_path / "brief.txt"
    work = (
        f"open('r.md', 'w').write({report!r}); shutil.copy(os.getenv('VAC_BRIEF'), {str(brief)!r})"
    )
    code, out, err = vac(f"run --tries 2 --json --ledger {shlex.quote(str(ledger))}", *agent(work))
    assert code == 2 and "does not agree with mail.txt" in out and "hunter" not in out + err
    log = vac("log --all --json --ledger", ledger).out
    assert "refusal" in log and "hunter" not in log
    told = brief.read_text(encoding="utf-8")
    assert "hunter two" in told and "Do not change a SOURCE" in told
    assert "To see each link's result: vac verify ./r.md" in err
    assert "hunter two" in vac("verify ./r.md")[1]
