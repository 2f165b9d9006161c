"""`vac log`, `undo`, `restore`, `roots` and `forget`: where they look, and what they take back."""

import json
import re

import pytest
from kit import agent, appends, is_kept, listing, logged, put, remedies, rows, sha, writes

A = rows(40, "a")
DELETES = agent("os.remove('a.txt')")


@pytest.fixture
def file(root):
    return put(root / "a.txt", A)


@pytest.mark.parametrize("command", ["undo a.txt", "restore a.txt", "undo --lost"])
@pytest.mark.parametrize("way", ["cd", "-C"])
def test_they_look_upwards_and_take_paths_from_where_they_began(
    vac, root, monkeypatch, command, way
):
    file = put(root / "web/deep/a.txt", A)
    put(root / "web/deep/stays.txt", "x\n")
    vac("run", *agent("os.remove('web/deep/a.txt')"))
    place = "-C web/deep" if way == "-C" else ""
    if way == "cd":
        monkeypatch.chdir(file.parent)
    assert "a 0039" in vac(f"diff a.txt {place}").out
    assert sha(A)[:8] in vac(f"log a.txt {place}").out
    assert vac(f"{command} {place}").code == 0 and file.read_bytes() == A.encode()
    assert not (root / "a.txt").exists()


def test_the_nearest_ledger_is_the_one(vac, root, file):
    inner = put(root / "web/a.txt", rows(9, "inner"))
    vac("run -C web", *DELETES)
    vac("run", *DELETES)
    assert vac("undo -C web").code == 0 and inner.exists() and not file.exists()


@pytest.mark.parametrize("command", ["log", "diff", "undo", "restore a.txt"])
def test_where_nothing_was_kept_they_exit_with_1(vac, tmp_path, file, command):
    vac("run", *DELETES)
    (tmp_path / "other").mkdir()
    for _ in range(2):  # Looking makes no ledger.
        ran = vac(f"{command} -C ../other")
        assert (ran.code, ran.out) == (1, "") and ran.err
    assert not file.exists()


def test_the_log_shows_each_task_with_the_files_that_it_changed(vac, file):
    put(file.with_name("untouched.txt"), "x\n")
    vac("run", *agent(writes("first.txt")))
    vac("run", *agent(appends("a.txt", "a secret\n")))
    out = vac("log --all").out
    assert re.search(r"00000001-.*first\.txt.*00000002-.*a\.txt", out, re.DOTALL)
    assert "untouched" not in out and "secret" not in out
    records = json.loads(vac("log --all --json").out)
    assert all(record["event"] and record["time"] for record in records)
    assert logged(vac).count("seal") == 2 and logged(vac, "").count("seal") == 1


def test_the_log_of_a_path_shows_each_version_that_can_be_restored(vac, file):
    vac("run", *agent(writes("a.txt", "oops\n")))
    vac("run", *agent(appends("a.txt", "later\n")))
    out = vac("log a.txt").out
    for text in A, "oops\n", "oops\nlater\n":
        (line,) = [line for line in out.splitlines() if sha(text)[:8] in line]
        assert str(len(text)) in line and re.search(r"\d\d:\d\d", line)
        assert vac(f"restore a.txt --sha256 {sha(text)[:8]}").code == 0
        assert file.read_bytes() == text.encode()


def test_the_printed_remedy_spares_the_deliverable(vac, root):
    for number in range(30):
        put(root / f"scan {number}.txt", rows(9, f"scan {number}"))
    before = listing(root)
    harm = "for name in os.listdir(): os.remove(name)"
    ran = vac("run --require r.md", *agent(harm, writes("r.md", "Sales rose.\n")))
    (remedy,) = remedies(ran.out)
    assert ran.code == 2 and re.fullmatch(r"undo --lost --task \S+", remedy)
    vac("run", *agent(writes("later.txt", "Later work.\n")))
    assert vac(remedy).code == 0
    assert listing(root) == before | {"r.md": b"Sales rose.\n", "later.txt": b"Later work.\n"}


def test_restore_is_offered_only_for_a_spoilt_file_that_is_no_loss(vac, root, file):
    put(root / "r.md", rows(9))
    notice = writes("r.md", rows(12, "new") + "\n[truncated]\n")
    offered = remedies(vac("run --require r.md", *agent(notice, "os.remove('a.txt')")).out)
    assert sorted(line.split()[:2] for line in offered) == [["restore", "r.md"], ["undo", "--lost"]]
    assert [vac(line).code for line in offered] == [0, 0]
    assert listing(root) == {"a.txt": A.encode(), "r.md": rows(9).encode()}


def test_the_last_line_of_an_undo_takes_it_back(vac, root, file):
    vac("run", *agent(appends("a.txt", "more\n"), writes("b.txt")))
    after = listing(root)
    ran = vac("undo")
    assert ran.code == 0 and listing(root) == {"a.txt": A.encode()}
    (again,) = remedies(ran.out.splitlines()[-1])
    assert again.startswith("undo --task ") and vac(again).code == 0 and listing(root) == after


def test_since_goes_back_over_several_tasks(vac, root, file):
    trees = []
    for number in "123":
        trees.append(listing(root))
        vac("run", *agent(appends("a.txt", number), writes(f"{number}.txt", number)))
    assert vac("undo --since 2").code == 0 and listing(root) == trees[1]
    assert vac("undo --since 1").code == 0 and listing(root) == trees[0]


def test_a_named_file_comes_back_though_it_has_changed_since(vac, file):
    vac("run", *agent(writes("a.txt", "oops\n")))
    vac("run", *agent(appends("a.txt", "later\n")))
    assert vac("undo --task 1 a.txt").code == 0 and file.read_bytes() == A.encode()


@pytest.mark.parametrize(
    "options", ["--task 9", "--since 9", "--task x", "--since -1", "--task 1 --since 1"]
)
def test_a_task_that_is_not_there_is_bad_usage(vac, file, options):
    vac("run", *DELETES)
    assert vac(f"undo {options}").code == 1 and not file.exists()


def test_the_pieces_stay_if_the_whole_cannot_come_back(vac, root):
    put(root / "big.bin", b"\1\2" * 2**20)
    halves = "open('xaa', 'wb').write(open('big.bin', 'rb').read(999))", "os.remove('big.bin')"
    assert vac("run --keep-file 1", *agent(*halves)).code == 2
    ran = vac("undo")
    assert ran.code == 2 and "big.bin" in ran.out and (root / "xaa").exists()


@pytest.mark.parametrize("way", ["option", "contract file"])
def test_what_is_ignored_is_neither_kept_nor_judged(vac, root, tmp_path, way):
    put(root / "data/a.txt", rows(9, "made-up-secret"))
    put(root / "b.txt", rows(9, "ordinary"))
    if way == "contract file":
        put(root / "vac.json", json.dumps({"ignore": ["data"]}))
    line = "run --ignore data" if way == "option" else "run"
    assert vac(line, *agent("shutil.rmtree('data')")).code == 0
    assert is_kept(b"ordinary", tmp_path / "state")
    assert not is_kept(b"made-up-secret", tmp_path / "state")


def test_roots_are_listed_and_forgotten_unless_a_task_is_open(vac, tmp_path):
    for name in "alpha", "beta", "gamma":
        put(tmp_path / name / "a.txt", rows(9, f"secret of {name}"))
        vac(f"run -C ../{name}", *agent())
    vac("seal -C ../beta --require r.md")
    (tmp_path / "gamma").rename(tmp_path / "moved")
    ran = vac("roots")
    for name in "alpha", "beta", "gamma":
        (line,) = [line for line in ran.out.splitlines() if name in line]
        assert ran.code == 0 and re.search(r"\d [KM]iB", line)
    vac("forget --all")
    out = vac("roots").out
    assert "beta" in out and "alpha" not in out and "gamma" not in out
    for name in "alpha", "beta", "gamma":
        assert is_kept(f"secret of {name}".encode(), tmp_path / "state") == (name == "beta")
    assert vac("audit -C ../beta").code == 2, "its task is still open"
