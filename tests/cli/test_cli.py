"""The commands, around real agents that fail in each way that agents do."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from kit import PROJECT, agent, ledger_file, listing, logged, put, remedies, writes

from vac import Workspace, WriteRefused
from vac.cli import main

OLD = "name,count\n" + "".join(f"work {n},{n}\n" for n in range(20))
NEW = OLD + "work 20,20\n"
COMMANDS = (
    "run seal audit end trust log diff undo restore roots forget hook mcp "
    "verify inspect equiv handoff"
)


@pytest.fixture(autouse=True)
def in_the_root(root, monkeypatch):
    monkeypatch.chdir(put(root / "t.csv", OLD).parent)


@pytest.mark.parametrize(
    ("code", "state", "ruined"),
    [
        ("pass", "stale", False),
        ("os.utime('t.csv')", "stale", False),
        (writes("t.csv", ""), "empty", True),
        (writes("t.csv", "name,count\n"), "gutted", True),
        (writes("t.csv", f"```csv\n{NEW}```\n"), "damaged", True),
        ("os.remove('t.csv')", "missing", True),
    ],
    ids=["idle", "touch", "empty", "header", "fenced", "delete"],
)
def test_a_bad_agent_fails_and_the_printed_command_undoes_it(vac, code, state, ruined):
    exit_code, out, _ = vac("run --require t.csv", *agent(code))
    assert exit_code == 2
    assert re.search(rf"^t\.csv +{state} ", out, re.MULTILINE)
    advice = remedies(out)
    assert len(advice) == ruined
    for line in advice:
        assert vac(line)[0] == 0
    assert Path("t.csv").read_bytes() == OLD.encode()


@pytest.mark.parametrize(
    ("swap", "aside"),
    [
        ("os.mkdir(f); open(f + '/x', 'w').write('x')", "out/t.csv.aside/x"),
        ("os.mkfifo(f)", "out/t.csv.aside"),
        ("os.symlink('../t.csv', f)", "out/t.csv.aside"),
        ("os.symlink('../../elsewhere', f)", "out/t.csv.aside"),
        ("os.symlink('nowhere', f)", "out/t.csv.aside"),
        ("os.rmdir('out'); open('out', 'w').write('x')", "out.aside"),
        ("os.rmdir('out'); os.symlink('.', 'out')", "out.aside"),
    ],
    ids=["folder", "fifo", "link", "link out", "broken link", "parent a file", "parent a link"],
)
def test_restore_moves_aside_what_took_a_file_s_place(vac, request, swap, aside):
    if "symlink" in swap:
        request.getfixturevalue("symlinks")
    if "mkfifo" in swap and not hasattr(os, "mkfifo"):
        pytest.skip("there are no FIFOs here")
    file, text = Path("out/t.csv"), NEW * 3
    file.parent.mkdir()
    file.write_bytes(text.encode())
    code, out, _ = vac("run --require out/t.csv", *agent(f"f = 'out/t.csv'; os.remove(f); {swap}"))
    assert code == 2 and re.search(r"t\.csv +(unverified|missing|gutted|stale) ", out)
    assert vac("restore out/t.csv --sha256 ffff")[0] == 1 and not os.path.lexists(aside)
    code, _, err = vac("restore out/t.csv")
    assert code == 0 and ".aside" in err and os.path.lexists(aside)
    assert not file.is_symlink() and file.read_bytes() == text.encode()
    assert Path("t.csv").read_bytes() == OLD.encode()


def test_restore_follows_a_link_that_was_there_at_sealing(vac, symlinks):
    vac("run --require t.csv", *agent("pass"))
    os.rename("t.csv", "real.csv")
    os.symlink("real.csv", "t.csv")
    assert vac("run --require t.csv", *agent(writes("t.csv", "")))[0] == 2
    assert vac("restore t.csv")[0] == 0
    assert Path("t.csv").is_symlink() and Path("real.csv").read_bytes() == OLD.encode()


def test_a_good_agent_passes_and_litter_is_only_listed(vac):
    code = "; ".join([writes("t.csv", NEW), writes("junk.txt", "x"), writes("a.log", "x")])
    exit_code, out, _ = vac("run --require t.csv --allow *.log", *agent(code))
    assert exit_code == 0
    assert "delivered" in out and "junk.txt" in out and "a.log" not in out and "\x1b" not in out
    assert vac("audit")[0] == 3, "the task has ended"


def test_a_crash_fails_even_with_the_files_in_place(vac):
    code = f"print('chatter'); {writes('t.csv', NEW)}; sys.exit(7)"
    exit_code, out, err = vac("run --json --require t.csv", *agent(code))
    assert exit_code == 2
    assert json.loads(out)["written"] == ["t.csv"]
    assert "chatter" in err and "code 7" in err


def test_the_command_gets_its_arguments_as_they_are(vac):
    words = ["--json", "--", "-C", "two words", "--help"]
    out = vac("run --require t.csv", *agent("print(sys.argv[1:])"), *words)[1]
    assert out.splitlines()[0] == str(words)


def test_names_are_pinned(vac):
    code = f"os.mkdir('sub'); {writes('sub/a.md', 'text')}"
    state = json.loads(vac("run --json --require a.md", *agent(code))[1])
    assert (state["missing"], state["strays"]) == (["a.md"], ["sub/a.md"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--allow-shrink", 0),
        ("--allow-shrink *.csv", 0),
        ("--allow-shrink *.md", 2),
        ("--allow-shrink --min-lines 3", 2),
        ("--allow-shrink --min-bytes 12", 2),
    ],
)
def test_the_options_bind(vac, options, expected):
    assert (
        vac(f"run --require t.csv {options}", *agent(writes("t.csv", "n,k\na,1\n")))[0] == expected
    )


def test_the_environment_can_name_the_files(vac, monkeypatch):
    monkeypatch.setenv("VAC_DELIVERY", "a.md；b.md")
    monkeypatch.setenv("VAC_MIN_BYTES", "9")
    state = json.loads(vac("run --json", *agent(writes("a.md", "short")))[1])
    assert (state["unverified"], state["missing"]) == (["a.md"], ["b.md"])
    assert vac("log")[0] == 0 and vac("audit")[0] == 3, "looking seals nothing"


def test_in_steps(vac, root, tmp_path):
    ledger = tmp_path / "ledger"

    def step(line):
        return vac(line, "--ledger", ledger)

    assert step("seal --require t.csv")[0] == 0
    assert step("seal --require other.md")[0] == 1
    Path("t.csv").write_bytes(NEW.encode())
    before = listing(root)
    code, out, _ = step("audit")
    assert (code, listing(root)) == (2, before) and "vac audit --adopt --ledger" in out
    assert step("audit --adopt")[0] == step("audit")[0] == 0
    Path("t.csv").write_bytes(OLD.encode())
    assert step("end")[0] == 2
    assert step("end")[0] == 3
    kinds = logged(vac, f"--ledger {shlex.quote(str(ledger))}")
    story = ["seal", "receipt", "end"]
    assert [kind for kind in kinds if kind in story] == story


def test_a_task_of_the_library_can_be_audited_and_logged(vac, root):
    ws = Workspace(root, ["a.md"], checks={"a.md": bool}, ledger=True)
    with pytest.raises(WriteRefused):
        ws.write_and_verify("\x1b[2Jb.md", "text")
    ws.write_and_verify("a.md", "text")
    assert vac("run --require t.csv", *agent("pass"))[0] == 1, "its owner is alive"
    assert vac("audit --adopt")[0] == 0
    log = vac("log")[1]
    assert "\\x1b[2Jb.md (invalid)" in log and "written" in log
    ws.end_task()


def test_restoring_is_no_delivery(vac):
    vac("run --require t.csv", *agent(writes("t.csv", NEW)))
    vac("seal --require t.csv")
    assert vac("restore t.csv")[0] == 0
    assert Path("t.csv").read_bytes() == OLD.encode()
    assert "stale" in vac("end --adopt")[1]


def test_a_task_traded_in_midway_is_a_failure(root):
    ws = Workspace(root, ["t.csv", "a.md"], ledger=True)
    Workspace.resume(root).end_task()
    easy = Workspace(root, ["easy.md"], ledger=True)
    easy.write_and_verify("easy.md", "done")
    Path("t.csv").write_bytes(NEW.encode())
    state = ws.audit(adopt=True, end=True).as_state()
    assert (state["unverified"], state["missing"]) == (["t.csv"], ["a.md"])
    assert not state and "ended from outside" in state["problems"]["t.csv"]
    assert easy.end_task()


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([{"kind": "csv_stat", "path": "t.csv", "stat": "count", "expected": 21}], 0),
        ([{"kind": "csv_stat", "path": "t.csv", "stat": "count", "expected": 31}], 2),
        ([{"kind": "no_such_kind"}], 3),
        ([], 3),
    ],
)
def test_sealed_claims_decide_every_audit(vac, claims, expected):
    Path("claims.json").write_text(json.dumps(claims), encoding="utf-8")
    vac("seal --require t.csv --claims claims.json")
    Path("t.csv").write_bytes(NEW.encode())
    easy = {"kind": "text_present", "path": "t.csv", "value": "work 20,20"}
    Path("claims.json").write_text(json.dumps(easy), encoding="utf-8")
    assert vac("audit --adopt")[0] == expected
    code, out, _ = vac("end --json")
    assert (code, json.loads(out)["complete"]) == (expected, expected == 0)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "nonsense",
        "-C . audit",
        "audit --nonsense",
        "audit -C typo",
        "audit -C ''",
        "log -C typo",
        "audit --ledger inside",
        f"seal --require a.md --ledger {shlex.quote(__file__)}",
        "seal",
        "seal --require ,",
        "seal --require ../a.md",
        "seal --require a.md --min-bytes -1",
        "seal --require a.md --claims typo",
        "seal --require a.md --claims t.csv",
        "run --require a.md",
        "run --require a.md -- no-such-agent",
        "restore t.csv",
        "hook --nonsense",
        "hook --min-lines 3",
        "hook --print nonsense",
    ],
)
def test_bad_usage_is_1_and_leaves_nothing(vac, line):
    code, out, err = vac(line)
    assert (code, out) == (1, "") and err
    assert os.listdir() == ["t.csv"] and vac("audit")[0] == 3


@pytest.mark.parametrize("command", ["audit", "end", "log", "diff", "undo", "restore t.csv"])
def test_a_damaged_ledger_is_no_pass(vac, store, command):
    vac("seal --require a.md --ledger", store)
    file = put(ledger_file(store), "rubbish\n" * 99)
    code, _, err = vac(command, "--ledger", store)
    assert code == 1 and file.name in err and file.read_bytes() == b"rubbish\n" * 99


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(vac, capfd, command):
    assert f"vac {command} " in vac("--help")[1]
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert re.search(rf"^ +vac {command}\b", capfd.readouterr().out, re.MULTILINE)


def test_names_on_a_console_that_cannot_show_them():
    env = {**os.environ, "PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    env["PYTHONPATH"] = str(PROJECT)
    work = agent(writes("résumé 1.md", "text") + ";" + writes("周报.md", "文"))
    argv = [sys.executable, "-m", "vac", "run", "--require", "résumé 1.md，周报.md", *work]
    done = subprocess.run(argv, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.decode("cp1252").splitlines()[2:4] == [
        "résumé 1.md      delivered  4 B",
        "\\u5468\\u62a5.md  delivered  3 B",
    ]
