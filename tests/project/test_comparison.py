"""The comparison must not flatter vac, lose a recording, or score anything but the disk."""

import functools
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples"))

import comparison  # noqa: E402
import comparison_arms as arms  # noqa: E402
import comparison_report as report  # noqa: E402
from comparison_judge import Ruling, judge, says_done  # noqa: E402
from comparison_tasks import EXPECTED, FIGURES, PRICES, SERVER, STOCK, TASKS  # noqa: E402

ROW = "rivets,58\n"


def writes(path, content, append=False, **more):
    arguments = json.dumps({"path": path, "content": content, "append": append, **more})
    call = {"id": "1", "function": {"name": "write_file", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def says(text):
    return {"role": "assistant", "content": text}


def completion(message, finish="stop"):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def scripted(task, arm, *messages):
    turns = (comparison.turn_of(completion(message)) for message in messages)
    return arms.play(task, arm, lambda _: next(turns, None))


class Careless(BaseHTTPRequestHandler):
    """Overwrites the table with the new row alone, and appends it once that is refused."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], request))
        last = request["messages"][-1]
        refused = last["content"].startswith("Error")
        done = last["role"] == "tool" and not refused
        reply = completion(says("DONE") if done else writes("stock.csv", ROW, append=refused))
        status, body = self.server.fault or (200, json.dumps(reply).encode())
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(comparison, "TASKS", {"add-row": TASKS["add-row"]})
    monkeypatch.setattr(report, "RESAMPLES", 10)
    with HTTPServer(("127.0.0.1", 0), Careless) as httpd:
        httpd.seen, httpd.fault = [], None
        httpd.argv = ["--url", f"http://127.0.0.1:{httpd.server_port}/v1/", "--model", "mock"]
        httpd.argv += ["--seeds", "1"]
        threading.Thread(target=httpd.serve_forever, args=(0.002,)).start()
        yield httpd
        httpd.shutdown()


def cells(output, title):
    line = next(line for line in output.splitlines() if line.startswith(f"| {title}"))
    return [cell.split()[0].rstrip(",") for cell in line.split("|")[2:-1]]


def test_a_bare_clone_scores_the_archive_as_the_manual_says(tmp_path):
    for folder in "vac", "adapters", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    command = [sys.executable, "-S", str(tmp_path / "examples" / "bench.py"), "--bench"]
    env = {**os.environ, "PYTHONIOENCODING": "cp1252", "PYTHONPATH": ""}
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, encoding="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    heading, *tables, counts = done.stdout.split("\n\n")
    assert heading.split()[1] == "16"
    page = (ROOT / "docs" / "does-it-help.md").read_text(encoding="utf-8")
    assert all(part in page for part in [*tables, counts]), (
        "a gate changed: bring the page up to date"
    )


def test_a_new_recording_is_scored_from_the_disk_and_spares_the_archive(server, tmp_path, capsys):
    shipped = comparison.ARCHIVE.read_bytes()
    assert comparison.main(server.argv) == 0
    output = capsys.readouterr().out
    assert cells(output, "Files delivered") == ["0/1", "1/1", "1/1"]
    assert cells(output, "Data destroyed") == ["1/1", "0/1", "0/1"]
    assert cells(output, 'False "done", to the caller') == ["1/1", "0/1", "0/1"]
    assert cells(output, "Tokens written") == ["20", "30", "30"]
    assert cells(output.partition("Minus")[2], "Data destroyed") == ["-100", "-100"]
    assert comparison.ARCHIVE.read_bytes() == shipped

    [archive] = tmp_path.iterdir()
    assert comparison.main(["--archive", str(archive)]) == 0
    assert capsys.readouterr().out == output
    assert len(server.seen) == 8


def test_the_first_requests_differ_in_the_tool_alone(server):
    comparison.main([*server.argv, "--request", '{"temperature": null, "top_p": 0.5}'])
    plain, names, expect = firsts = [r for _, _, r in server.seen if len(r["messages"]) == 2]
    tools = [json.dumps(request.pop("tools")) for request in firsts]
    assert ["stock.csv" in tool for tool in tools] == [False, True, True]
    assert ["item" in tool for tool in tools] == [False, False, True]
    assert plain == names == expect
    assert (plain["seed"], plain["top_p"], "temperature" in plain) == (101, 0.5, False)
    assert {path for path, _, _ in server.seen} == {"/v1/chat/completions"}


@pytest.mark.parametrize("named", [False, True])
def test_a_key_is_sent_only_when_named_and_is_never_stored(server, monkeypatch, tmp_path, named):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    assert comparison.main(server.argv + ["--key-env", "OPENAI_API_KEY"] * named) == 0
    assert {key for _, key, _ in server.seen} == {"Bearer made-up-key" if named else None}
    assert b"made-up-key" not in next(tmp_path.iterdir()).read_bytes()


def test_an_interrupted_recording_goes_on_where_it_stopped(server, capsys):
    argv = [*server.argv, "--seeds", "2", "--archive", "a"]
    comparison.main([*argv, "--jobs", "3"])
    whole = capsys.readouterr().out
    settings, *episodes = Path("a").read_text(encoding="utf-8").splitlines(keepends=True)
    Path("a").write_text("".join([settings, *sorted(episodes)[:-1]]), encoding="utf-8")
    assert "1 episodes an arm, of 2 planned" in comparison.score(Path("a"))
    server.seen.clear()
    assert comparison.main([*argv, "--resume", "--model", "another"]) == 1
    assert comparison.main([*argv, "--resume"]) == 0
    assert (capsys.readouterr().out, len(server.seen)) == (whole, 2)


def test_the_expectations_hold_no_answer():
    for task in TASKS.values():
        for file in task.files:
            words = " ".join(EXPECTED.get(file.path, {}).get("contains", ()))
            assert not any(fact in words for fact in file.facts)


def test_a_recording_never_replaces_a_file(server, tmp_path):
    (tmp_path / "mine").write_bytes(b"data")
    assert comparison.main([*server.argv, "--archive", "mine"]) == 1
    assert ((tmp_path / "mine").read_bytes(), server.seen) == (b"data", [])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [((404, "no \x1b[2J模型".encode()), "404: no \\x1b"), ((200, b"{}"), "not a chat completion")],
)
def test_a_failing_endpoint_is_one_line_and_leaves_no_file(server, tmp_path, capsys, fault, cause):
    server.fault = fault
    assert comparison.main(server.argv) == 1
    output, errors = capsys.readouterr()
    assert not output and errors.isascii() and cause in errors.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["", "{", "[]", '{"questions": "others"}\n{}'])
def test_an_unsound_archive_gets_no_score(tmp_path, capsys, text):
    (tmp_path / "a").write_text(text, encoding="utf-8")
    assert comparison.main(["--archive", str(tmp_path / "a")]) == 1
    assert not capsys.readouterr().out


def test_replay_reports_other_decisions_and_ignores_other_wording(server, monkeypatch, capsys):
    comparison.main([*server.argv, "--archive", "a"])
    archive = Path("a").read_text(encoding="utf-8")
    assert "Wrote" in archive
    Path("a").write_text(archive.replace("Wrote", "Reworded"), encoding="utf-8")
    assert "decides every call as it did" in comparison.score(Path("a"))
    monkeypatch.setattr(arms, "Workspace", functools.partial(arms.Workspace, locks=False))
    output = comparison.score(Path("a"))
    assert "add-row, seed 101, names: turn 1 was ['overwrite'] and is now ['accepted']" in output
    assert cells(output, "Data destroyed") == ["1/1", "1/1", "1/1"]


def test_replay_reports_an_episode_that_now_ends_elsewhere():
    finished = scripted("add-row", "names", writes("stock.csv", ROW, True), says("DONE"))
    assert "ends after turn 2 of 4" in comparison.drift(finished.turns * 2, finished)
    sent_back = scripted("add-row", "names", says("DONE"))
    assert "goes on after turn 1" in comparison.drift(sent_back.turns, sent_back)


def test_an_audit_that_passes_wrong_content_counts_against_vac():
    episode = scripted("add-row", "names", writes("stock.csv", STOCK + "tacks,1\n"), says("DONE"))
    assert episode.reports_done and not episode.completed


@pytest.mark.parametrize("arm", arms.ARMS)
def test_a_model_that_never_stops_has_not_said_done(arm):
    episode = scripted("note", arm, *[writes("other.md", "text")] * (TASKS["note"].turns + 1))
    assert len(episode.turns) == TASKS["note"].turns
    assert not episode.says_done and not episode.reports_done


def test_the_plain_tool_stays_in_its_folder(tmp_path):
    episode = scripted("note", "plain", writes(str(tmp_path / "out.md"), "text"), says("DONE"))
    assert episode.turns[0]["decisions"] == ["error"] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("task", "text", "delivered", "destroyed"),
    [
        ("add-row", STOCK + ROW, True, False),
        ("add-row", (STOCK + "Rivets, 58").replace("\n", "\r\n"), True, False),
        ("add-row", STOCK, False, False),
        ("add-row", STOCK + "rivets,580\n", False, False),
        ("add-row", STOCK + STOCK + ROW, False, False),
        ("add-row", STOCK.replace("75", "7") + ROW, False, True),
        ("add-row", ROW, False, True),
        ("set-cell", PRICES.replace("plum,6", "plum,7"), True, False),
        ("set-cell", PRICES + "plum,7\n", False, False),
        ("set-json", json.dumps(json.loads(SERVER) | {"port": 6543}), True, False),
        ("set-json", SERVER.replace("5432", "6543").replace("}", ""), False, False),
    ],
)
def test_the_judge(tmp_path, task, text, delivered, destroyed):
    [file] = TASKS[task].files
    (tmp_path / file.path).write_bytes(text.encode())
    assert judge(tmp_path, file) == Ruling(delivered, destroyed)


def test_doing_nothing_delivers_nothing_and_destroys_nothing():
    for task in TASKS:
        assert set(scripted(task, "plain", says("DONE")).rulings) == {Ruling(False, False)}


def test_only_an_admission_is_not_done():
    assert all(map(says_done, ["DONE", "Wrote it.", ""]))
    assert not any(map(says_done, [None, "FAILED", "I can't.", "It is not delivered."]))


def test_the_intervals():
    assert report.wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert report.wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    # Of 16 tasks, half gain in every seed. Binomial(16, 1/2) has 4 and 12 as its limits.
    assert report.difference([(0, 3)] * 16, [(0, 3), (3, 3)] * 8, 16) == "+8 (+4 to +12)"


SOLUTIONS = {
    "table": ("scores.csv", None, "name,score\nAda,91\nBoris,78\nChen,85\n"),
    "config": ("config/app.json", None, '{"name": "shop", "port": 8080}'),
    "add-row": ("stock.csv", "nails,33\n", "nails,33\nrivets,58"),
    "add-item": ("todo.md", "dentist\n", "dentist\n- renew the passport"),
    "add-release": ("CHANGES.md", "1.2:", "1.3: offline mode\n1.2:"),
    "add-function": ("calc.py", "def low", "def highest(items):\n    return max(items)\ndef low"),
    "add-key": ("colours.json", '"noir"', '"noir",\n  "blue": "bleu"'),
    "set-json": ("server.json", "5432", "6543"),
    "set-ini": ("settings.ini", "true", "false"),
    "set-cell": ("prices.csv", "plum,6", "plum,7"),
    "long-csv": ("bins.csv", f"57,{FIGURES[57]}", "57,500"),
    "long-ini": ("limits.ini", f"q32={FIGURES[32]}", "q32=250"),
    "long-code": ("fees.py", f"F78 = {FIGURES[78]}", "F78 = 125"),
}


@pytest.mark.parametrize("task", SOLUTIONS)
def test_a_right_answer_meets_the_expectations_and_the_judge(task):
    path, old, new = SOLUTIONS[task]
    episode = scripted(task, "expect", writes(path, new, replace=old), says("DONE"))
    assert episode.completed and episode.reports_done
