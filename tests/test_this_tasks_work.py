"""A required file counts only if this task wrote it, and it is new."""

import contextlib
import json
import os
import sys
from pathlib import Path

import pytest
from kit import TEXT, aged, agent, put, refused, remove, rows, watched, writes

from vac import Expect, Workspace, WriteTool
from vac.limits import Limits

GOOD = "id,name\n" + "".join(f"{n},name {n}\n" for n in range(100))
OTHER = GOOD.replace("name ", "title ")
TOMORROW = Limits(retry_seconds=0)
A, B = writes("a.md", "Sales rose.\n"), writes("b.md", "Costs fell.\n")


def table(word):
    """A sound table that is far under half of GOOD."""
    return f"id,name\n1,{word}\n"


@pytest.fixture(params=[True, False], ids=["watching", "not watching"])
def job(request, root, store):
    """Runs one task in which a shell writes t.csv, or deletes it if the text is None."""

    def run(text, *, ending="ends", **options):
        ws = Workspace(root, ["t.csv"], ledger=store, adopt=True, watch=request.param, **options)
        remove(root / "t.csv") if text is None else put(root / "t.csv", text)
        if ending == "never ends":
            return None
        failure = "the agent crashed" if ending == "crashes" else None
        return ws.audit(adopt=True, end=True, failure=failure).as_state()

    return run


def reason(state, name="t.csv"):
    return state["problems"][name].partition("]")[0].removeprefix("[")


# The task wrote it.


@pytest.mark.parametrize("allow_same", [False, True])
def test_a_file_that_nobody_touched_is_not_adopted(root, ledger, allow_same):
    aged(put(root / "a.md", TEXT))
    ws = Workspace(root, ["a.md"], adopt=True, allow_same=allow_same, ledger=ledger)
    (root / "a.md").read_bytes()
    (root / "a.md").chmod(0o664)
    with refused("stale", root):
        ws.adopt("a.md")
    assert ws.end_task()["unverified"] == ["a.md"]


@pytest.mark.parametrize("sign", ["receipt", "time", "inode", "bytes"])
def test_any_one_sign_shows_that_the_task_wrote_it(root, ledger, sign):
    file = aged(put(root / "a.md", TEXT))
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    ws = Workspace(root, ["a.md"], adopt=True, allow_same=True, ledger=ledger)
    if sign == "receipt":
        WriteTool(ws).call({"path": "a.md", "content": TEXT})
    elif sign == "inode":
        put(root / "copy", TEXT).replace(file)
    else:
        put(file, TEXT if sign == "time" else TEXT.replace("25", "31"))
    if sign != "time":
        os.utime(file, ns=times)
    assert ws.end_task()


def test_a_worker_knows_what_the_task_found(root, store):
    aged(put(root / "a.md", TEXT))
    ws = Workspace(root, ["a.md"], adopt=True, allow_same=True, ledger=store)
    assert not Workspace.resume(root, store).verify_all_delivered()
    put(root / "a.md", TEXT)
    assert Workspace.resume(root, store).verify_all_delivered() and ws.end_task()


def test_allow_same_does_not_pass_an_agent_that_did_nothing(vac, root):
    aged(put(root / "a.md", TEXT))
    assert vac("run --require a.md --allow-same", *agent()).code == 2
    assert vac("run --require a.md --allow-same", *agent(writes("a.md"))).code == 0


def first_try(*steps, then="pass"):
    """An agent that takes the steps in its first try, and does `then` in each later one."""
    mark = "open('../tried', 'w').close()"
    return agent("if os.path.exists('../tried'):", f" {then}; sys.exit()", mark, *steps)


@pytest.mark.parametrize("require", ["t.csv", "*.csv"])
@pytest.mark.parametrize("end", ["sys.exit(1)", "os.kill(os.getpid(), 9)"])
def test_half_a_table_from_a_try_that_broke_off_is_not_adopted_later(vac, require, end):
    ran = vac(f"run --json --tries 3 --require {require}", *first_try(writes("t.csv", GOOD), end))
    assert ran.code == 2 and json.loads(ran.out)["written"] == []


def test_the_next_try_may_write_the_same_bytes_again(vac):
    crash = first_try(A, "sys.exit(1)", then=f"{A}; os.utime('a.md', (2e9, 2e9))")
    assert vac("run --tries 2 --require a.md", *crash).code == 0


def test_a_clean_try_counts_only_for_the_files_that_it_wrote(vac):
    ran = vac("run --json --tries 2 --require a.md,b.md", *first_try(A, "sys.exit(1)", then=B))
    assert ran.code == 2 and json.loads(ran.out)["written"] == ["b.md"]


def test_what_a_clean_try_delivered_still_counts(vac):
    assert vac("run --tries 2 --require a.md,b.md", *first_try(A, then=B)).code == 0


# It is new.


def test_a_file_that_was_written_again_as_it_was_is_not_new(root, job):
    aged(put(root / "t.csv", GOOD))
    assert job(OTHER)
    assert reason(job(OTHER.replace("\n", "\r\n"))) == "stale"


def test_a_programs_own_bytes_are_never_stale_even_after_a_failure(root, store, job):
    put(root / "t.csv", GOOD)
    assert not job("")
    with Workspace(root, ["t.csv"], ledger=store) as ws:
        assert ws.write_and_verify("t.csv", GOOD).delivery_complete


# Its start.


@pytest.mark.parametrize("old", [None, GOOD], ids=["new", "old"])
@pytest.mark.parametrize("ending", ["crashes", "never ends"])
def test_a_retry_may_write_again_what_a_failed_task_wrote(root, job, ending, old):
    if old:
        put(root / "t.csv", old)
    for _ in range(2):
        assert not job(OTHER, ending=ending)
        aged(root / "t.csv")
    assert job(OTHER)
    aged(root / "t.csv")
    assert reason(job(OTHER)) == "stale", "the task that passed is the next one's start"


def test_a_model_may_send_again_what_it_sent_before_a_crash(root, store):
    call = {"path": "a.md", "content": TEXT}
    with contextlib.suppress(KeyError), Workspace(root, ["a.md"], ledger=store) as ws:
        WriteTool(ws).call(call)
        raise KeyError
    ws = Workspace(root, ["a.md"], ledger=store)
    assert not ws.verify_all_delivered()
    assert not WriteTool(ws).call(call).is_error and ws.end_task()


def test_tomorrows_job_may_not(root, job):
    assert not job(GOOD, ending="crashes")
    aged(root / "t.csv")
    assert reason(job(GOOD, limits=TOMORROW)) == "stale"


def test_a_retry_that_brings_back_the_file_from_before_the_failure_made_nothing_new(root, job):
    put(root / "t.csv", GOOD)
    assert not job(OTHER, ending="crashes")
    assert reason(job(GOOD)) == "stale"


def test_a_retry_on_the_command_line(vac, root):
    assert vac("run --require a.md,b.md", *agent(A, "sys.exit(1)")).code == 2
    aged(root / "a.md")
    assert vac("run --require a.md,b.md", *agent(A, B)).code == 0


def test_a_retry_that_skips_a_crashed_runs_file_has_not_made_it(vac):
    assert vac("run --require a.md,b.md", *agent(A, "sys.exit(1)")).code == 2
    ran = vac("run --json --require a.md,b.md", *agent(B))
    assert ran.code == 2 and json.loads(ran.out)["unverified"] == ["a.md"]


@pytest.mark.parametrize("ruin", [table("a"), "", None], ids=["gutted", "emptied", "deleted"])
@pytest.mark.parametrize("ending", ["ends", "never ends"])
def test_a_ruined_file_does_not_lower_the_bar(root, store, job, ruin, ending):
    put(root / "t.csv", GOOD)
    assert not job(ruin, ending=ending)
    for word in "b", "c":
        state = job(table(word))
        assert reason(state) == "overwrite" and "101 lines" in state["problems"]["t.csv"]
    Workspace(root, ledger=store).restore("t.csv")
    assert (root / "t.csv").read_bytes() == GOOD.encode()


def test_the_bar_does_not_fall_with_time(root, job):
    put(root / "t.csv", GOOD)
    assert not job(table("a"))
    assert reason(job(table("b"), limits=TOMORROW)) == "overwrite"
    assert job(OTHER, limits=TOMORROW)


def test_gate_3_also_compares_with_what_the_failed_task_left(root, job):
    put(root / "t.csv", table("a"))
    assert not job(GOOD, ending="crashes")
    assert reason(job(table("b"))) == "overwrite"


def test_another_job_in_between_does_not_make_a_ruined_file_the_measure(vac, root):
    put(root / "a.md", rows(40))
    assert vac("run --require a.md", *agent(writes("a.md", "One line.\n"))).code == 2
    assert vac("run --require b.md", *agent(B)).code == 0
    assert vac("run --require a.md", *agent(writes("a.md", "Another line.\n"))).code == 2


def test_a_file_that_was_ruined_before_it_was_required(root, store, job):
    put(root / "t.csv", GOOD)
    with watched(root, store):
        put(root / "t.csv", table("a"))
    assert reason(job(table("b"))) == "overwrite"


def test_a_task_that_passes_accepts_the_shorter_file(root, job):
    put(root / "t.csv", GOOD)
    assert not job(table("a"))
    assert job(table("b"), allow_shrink=True) and job(table("a"))


def test_so_does_a_person_who_edits_it(root, job):
    put(root / "t.csv", GOOD)
    assert not job(table("a"))
    put(root / "t.csv", table("by a person"))
    assert job(table("by the agent"))


def test_without_a_ledger_the_start_is_what_the_task_found(root):
    put(root / "t.csv", GOOD)
    for word, passes in ("a", False), ("b", True):
        ws = Workspace(root, ["t.csv"], adopt=True)
        put(root / "t.csv", table(word))
        assert bool(ws.end_task()) is passes


# What an audit says.

REFUSED = [("allow_same", GOOD), ("allow_shrink", table("a"))]


@pytest.mark.parametrize(("option", "text"), REFUSED, ids=["stale", "gutted"])
def test_the_person_is_told_the_option_that_would_admit_a_file(root, ledger, option, text):
    for options in {}, {option: True}:
        aged(put(root / "t.csv", GOOD))
        ws = Workspace(root, ["t.csv"], adopt=True, ledger=ledger, **options)
        put(root / "t.csv", text)
        state = ws.end_task()
        assert state if options else option in state["problems"]["t.csv"]


@pytest.mark.parametrize(("option", "text"), REFUSED, ids=["stale", "gutted"])
def test_the_command_line_names_it_in_its_own_spelling(vac, root, option, text):
    aged(put(root / "t.csv", GOOD))
    ran = vac("run --require t.csv", *agent(writes("t.csv", text)))
    assert ran.code == 2 and f"--{option.replace('_', '-')}" in ran.out and option not in ran.out


def test_a_file_that_was_made_another_way_calls_for_adopt(root, ledger):
    ws = Workspace(root, ["a.md"], ledger=ledger)
    put(root / "a.md", TEXT)
    assert "adopt" in ws.delivery_state()["problems"]["a.md"]
    assert "adopt" not in WriteTool(ws).unfinished()


@pytest.mark.parametrize("adopt", [False, True])
@pytest.mark.parametrize("text", [GOOD, table("a")], ids=["stale", "gutted"])
def test_the_model_is_never_told_an_option(vac, root, text, adopt):
    aged(put(root / "t.csv", GOOD))
    tool = WriteTool(Workspace(root, ["t.csv"], adopt=adopt, ledger=True))
    told = [tool.call({"path": "t.csv", "content": text}).text, tool.unfinished()]
    put(root / "t.csv", text)
    told += [tool.unfinished(), vac("handoff").out, vac("handoff --json").out]
    for words in told:
        assert "t.csv" in words and "allow_s" not in words and "allow-s" not in words


def test_nor_is_the_next_try(vac, root):
    put(root / "t.csv", GOOD)
    keeps_brief = "shutil.copy(os.environ['VAC_BRIEF'], '../brief')"
    vac("run --tries 2 --require t.csv", *agent(writes("t.csv", table("a")), keeps_brief))
    brief = root.with_name("brief").read_text(encoding="utf-8")
    assert "less than half" in brief and "allow_s" not in brief and "allow-s" not in brief


def test_a_name_that_is_still_owed_has_its_last_refusal(root, ledger):
    ws = Workspace(root, ["a.json"], ledger=ledger)
    auditor = Workspace.resume(root, ledger) if ledger else ws
    for why, text in ("empty", " "), ("malformed", '{"secret": "cut'):
        with refused(why, root):
            ws.write_and_verify("a.json", text)
        state = auditor.delivery_state()
        assert state["missing"] == ["a.json"] and f"[{why}]" in state["problems"]["a.json"]
    assert "[empty]" not in str(state) and "secret" not in str(state)
    ws.write_and_verify("a.json", "[1]")
    with refused("empty", root):
        ws.write_and_verify("a.json", " ")
    assert auditor.delivery_state()["problems"] == {}


def test_a_pattern_names_its_stale_matches_and_counts_the_older_ones(root, ledger):
    for name in "north", "south", *(f"old-{letter}" for letter in "abcdefg"):
        aged(put(root / f"out/{name}.md", f"Sales in {name} rose.\n"))
    ws = Workspace(root, {"out/*.md": Expect(min_files=2)}, adopt=True, ledger=ledger)
    put(root / "out/north.md", "Sales in north fell.\n")
    put(root / "out/south.md", "Sales in south rose.\n")
    problem = ws.end_task()["problems"]["out/*.md"]
    assert "south.md" in problem and "7" in problem and "old-" not in problem


def test_a_stale_match_is_named_on_the_command_line(vac, root):
    aged(put(root / "south.md", TEXT))
    put(root / "vac.json", json.dumps({"files": {"*.md": {"min_files": 2}}}))
    ran = vac("run", *agent(A, writes("south.md")))
    assert ran.code == 2 and "south.md" in ran.out


@pytest.mark.parametrize("how", ["write", "append", "shell"])
def test_a_checks_message_reaches_the_model_and_nobody_else(vac, root, how):
    secret = "password=made-up"  # float() quotes what it cannot read.
    checks = {"n.txt": lambda data: float(data) > 0}
    ws = Workspace(root, ["n.txt"], checks=checks, adopt=True, ledger=True)
    tool = WriteTool(ws)
    if how == "shell":
        put(root / "n.txt", secret)
        assert secret in tool.unfinished()
    else:
        call = {"path": "n.txt", "content": secret, "append": how == "append"}
        assert secret in tool.call(call).text
    state = ws.end_task()
    assert "[check]" in state["problems"]["n.txt"]
    assert "made-up" not in f"{state} {ws.history(earlier=True)} {vac('log --all')}"


@pytest.mark.parametrize("folder", ["parts", "parts/", "./parts", "parts/deep"])
def test_a_folders_name_stands_for_all_that_is_in_it(root, folder):
    path = "parts/deep/a.txt"
    aged(put(root / path, rows(40)))
    with Workspace(root, [path], adopt=True, allow_same=[folder]):
        put(root / path, rows(40))
    ws = Workspace(root, ["r.md"], allow=[folder], allow_shrink=[folder], watch=True)
    assert ws.write_and_verify(path, "Short.\n").verified
    with refused("delivery", root):
        ws.write_and_verify("parts2/a.txt", TEXT)
    remove(root / "parts")
    assert ws.end_task()["losses"] == {}


def test_a_folders_name_on_the_command_line(vac, root):
    put(root / "parts/a.txt", rows(40))
    assert vac("run --allow-shrink parts", *agent("os.remove('parts/a.txt')")).code == 0


@pytest.mark.parametrize("how", ["write", "shell"])
def test_a_binary_file_has_no_lines(root, how):
    put(root / "a.bin", b"\0\xff\x01\n" * 500)
    ws = Workspace(root, ["a.bin"], min_lines=5, adopt=True, watch=True)
    data = b"\0\xff\x01\x02" * 500
    ws.write_and_verify("a.bin", data) if how == "write" else put(root / "a.bin", data)
    assert ws.end_task()


# What a failed task leaves behind.


def appends(root, name, text):
    with open(root / name, "ab") as file:
        file.write(text.encode())


def crashes(ws):
    ws.audit(adopt=True, end=True, failure="the agent crashed")


@pytest.mark.parametrize(("spoils", "must_keep"), [(False, "monday"), (True, "sunday")])
def test_keeps_guards_what_a_failed_task_added_unless_it_spoilt_the_file(
    root, store, spoils, must_keep
):
    put(root / "log.txt", rows(9, "sunday"))
    options = {"required_files": {"log.txt": Expect(keeps=True)}, "ledger": store}
    ws = Workspace(root, **options)
    put(root / "log.txt", ("" if spoils else rows(9, "sunday")) + rows(9, "monday"))
    crashes(ws)
    ws, days = Workspace(root, **options), {"sunday", "monday", "tuesday"}
    with refused("check", root):
        ws.write_and_verify("log.txt", "".join(rows(9, day) for day in days - {must_keep}))
    assert ws.write_and_verify("log.txt", "".join(rows(9, day) for day in days)).delivery_complete


@pytest.mark.parametrize("names", [["a.txt", "site/a.txt"], ["a.txt"]], ids=["twins", "scratch"])
def test_a_retry_is_no_copy_of_what_the_failed_task_made(root, store, names):
    for has_crashed in True, False:
        ws = Workspace(root, names, ledger=store, watch=True, adopt=True)
        for name in ["site/a.txt"] if has_crashed and len(names) == 1 else names:
            aged(put(root / name, rows(20))) if has_crashed else put(root / name, rows(20))
        if has_crashed:
            crashes(ws)
    assert ws.end_task()


def test_a_retry_does_not_count_the_lines_that_the_failed_task_appended(root, store):
    put(root / "log.txt", rows(10))
    for count in 6, 1:
        ws = Workspace(root, ["log.txt"], min_lines=5, ledger=store, adopt=True)
        appends(root, "log.txt", rows(count, "new"))
        state = ws.audit(end=True, failure="the agent crashed").as_state()
    assert reason(state, "log.txt") == "too_small"


def test_a_retry_that_writes_in_full_what_a_crash_cut_off_counts_in_full(root, store):
    for count in 60, 110:
        ws = Workspace(root, ["a.txt"], min_lines=100, ledger=store, adopt=True)
        put(root / "a.txt", rows(count))
        state = ws.end_task()
    assert state


def test_a_broken_tries_file_does_not_count_under_another_name(vac):
    work = "os.rename('r1.csv', 'r2.csv') if os.path.exists('r1.csv') else "
    work += "(open('r1.csv', 'w').write('a,b\\n1,2\\n'), sys.exit(1))"
    assert vac("run --tries 2 --require r*.csv", *agent(work)).code == 2


def test_allow_same_does_not_admit_an_old_file_in_a_subfolder(root):
    put(root / "sub/a.md", TEXT)
    with refused("stale", root):
        Workspace(root, ["a.md"], allow_same=True).adopt("sub/a.md")


def test_allow_same_admits_a_rewrite_that_only_adds_a_line_end(root):
    put(root / "a.md", "No alerts tonight.")
    ws = Workspace(root, ["a.md"], allow_same=True, adopt=True)
    put(root / "a.md", "No alerts tonight.\n")
    assert ws.end_task()


def test_a_star_permits_nothing_in_a_subfolder(root):
    ws = Workspace(root, ["a.md"], allow=["docs/*"])
    ws.write_and_verify("docs/b.md", TEXT)
    with refused("delivery", root):
        ws.write_and_verify("docs/deep/b.md", TEXT)


def test_withheld_parts_do_not_use_up_the_room_for_earlier_versions(root):
    limits = Limits(versions_in_memory=20_000)
    ws = Workspace(root, ["a.json", "m.csv"], adopt=True, limits=limits)
    for part in "[", *["1, " * 50] * 30, "1]":
        ws.write_and_verify("a.json", part, append=True)
    names = "name,n\n" + "".join(f"Zoë{n},{n}\n" for n in range(20))
    ws.write_and_verify("m.csv", names)
    put(root / "m.csv", names.replace("ë", "?"))
    assert reason(ws.end_task(), "m.csv") == "overwrite"


def test_the_lines_of_utf_16_are_counted_as_text(root):
    with refused("too_small", root):
        text = "上海上周上涨，上午上线。".encode("utf-16")
        Workspace(root, ["a.txt"], min_lines=4).write_and_verify("a.txt", text)


@pytest.mark.parametrize("watch", [True, False])
def test_an_empty_match_is_no_older_file(root, ledger, watch):
    ws = Workspace(root, ["out/*.md"], adopt=True, ledger=ledger, watch=watch)
    put(root / "out/a.md", TEXT)
    put(root / "out/b.md", "")
    assert "out/b.md" in ws.end_task()["problems"]["out/*.md"]


def test_a_pattern_gives_its_last_refusal_and_the_option(root, ledger):
    put(root / "out/a.md", rows(40))
    ws = Workspace(root, ["out/*.md"], ledger=ledger)
    with refused("overwrite", root):
        ws.write_and_verify("out/a.md", "Shorter.\n")
    problem = ws.end_task()["problems"]["out/*.md"]
    assert "out/a.md was refused: [overwrite]" in problem and "allow_shrink" in problem


def test_a_match_that_a_failed_task_deleted_keeps_its_start(root, store):
    file = put(root / "out/a.md", rows(40))
    ws = Workspace(root, ["out/*.md"], ledger=store, watch=True)
    file.unlink()
    crashes(ws)
    with refused("overwrite", root):
        Workspace(root, ["out/*.md"], ledger=store).write_and_verify("out/a.md", "Shorter.\n")


def test_keeps_does_not_guard_half_a_line_that_a_crash_left(root, store):
    put(root / "log.txt", rows(9))
    options = {"required_files": {"log.txt": Expect(keeps=True)}, "ledger": store}
    ws = Workspace(root, **options)
    appends(root, "log.txt", "Monday: sal")
    crashes(ws)
    assert Workspace(root, **options).write_and_verify("log.txt", rows(9) + "Monday: sales rose.\n")


def test_what_was_adopted_during_a_try_that_broke_off_does_not_count(vac, root):
    found = f"sys.path.append({str(Path(__file__).parents[1])!r})"
    audit = f"{found}; import vac; vac.Workspace.resume('.').adopt('t.csv')"
    first = f"{writes('t.csv', table('half'))}; {audit}; sys.exit(1)"
    code = f"import os, sys\nif not os.path.exists('t.csv'): {first}"
    ran = vac("run --tries 2 --require t.csv", "--", sys.executable, "-c", code)
    assert ran.code == 2 and "broke off" in ran.out
    assert "adopted" in vac("log").out


@pytest.mark.parametrize("allow_same", [True, False])
def test_a_match_that_is_made_broken_again_fails_again(root, store, allow_same):
    for _ in range(2):
        ws = Workspace(root, ["*.json"], ledger=store, adopt=True, allow_same=allow_same)
        for name, text in ("a.json", '{"a": 1}'), ("b.json", '{"b": [1,'):
            aged(put(root / "new", text)).replace(root / name)
        assert "[malformed] b.json" in ws.end_task()["problems"]["*.json"]


@pytest.mark.parametrize("watch", [True, False])
@pytest.mark.parametrize("link_is_new", [True, False])
@pytest.mark.usefixtures("symlinks")
def test_a_pattern_reaches_through_an_old_link_and_not_through_a_new_one(root, watch, link_is_new):
    put(root / "monday/a.md", TEXT)
    if not link_is_new:
        (root / "latest").symlink_to("monday")
    ws = Workspace(root, ["latest/*.md"], allow=["**"], adopt=True, watch=watch)
    if link_is_new:
        (root / "latest").symlink_to("monday")
    else:
        put(root / "latest/b.md", "Costs fell.\n")
    assert bool(ws.end_task()) != link_is_new


def test_keeps_does_not_bind_a_task_to_its_own_draft(root, ledger):
    ws = Workspace(root, {"log.txt": Expect(keeps=True)}, ledger=ledger)
    put(root / "log.txt", "A draft.\n" + rows(9))
    ws.write_and_verify("log.txt", "The end.\n", append=True)
    assert ws.edit("log.txt", "A draft.", "The start.").delivery_complete


def test_a_bare_name_may_move_to_the_top(root):
    ws = Workspace(root, ["a.md"], adopt=True)
    ws.write_and_verify("sub/a.md", TEXT)
    (root / "sub/a.md").rename(root / "a.md")
    assert ws.end_task()["files"]["a.md"]["path"] == "a.md"
