"""A SQLite database is measured, copied and put back without harm to those who use it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from kit import (
    ROWS,
    aged,
    agent,
    count_rows,
    database,
    idle,
    listing,
    put,
    python,
    rows,
    server,
    sql,
    watched,
)

from vac import Workspace
from vac.limits import Limits

IMPATIENT = Limits(database_seconds=0.1)
COUNT, INSERT = "SELECT count(*) FROM t", "INSERT INTO t VALUES (1)"


def runs(statement):
    return f"import sqlite3; sqlite3.connect('app.db').executescript({statement!r})"


def database_with_rows_in_its_log(path, count):
    """As a program that was killed leaves it."""
    live = path.parent.parent / "live.db"
    with closing(sqlite3.connect(live, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); PRAGMA wal_checkpoint")
        db.executemany("INSERT INTO t VALUES (?)", [(n,) for n in range(count)])
        for suffix in "", "-wal":
            shutil.copy(f"{live}{suffix}", f"{path}{suffix}")
    live.unlink()


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize(
    ("statement", "is_lost"),
    [
        ("DELETE FROM t", True),
        ("DROP TABLE t", True),
        ("DELETE FROM t WHERE rowid > 1500", False),
        (INSERT, False),
    ],
)
def test_it_is_measured_by_its_pages_in_use(root, ledger, journal, statement, is_lost):
    file = database(root / "app.db", journal)
    with watched(root, ledger) as ws:
        sql(file, statement)
        assert ws.delivery_state()["losses"] == ({"app.db": "gutted"} if is_lost else {})


def test_a_vacuum_that_shrinks_the_file_loses_nothing(root, ledger):
    file = database(root / "app.db")
    sql(file, "DELETE FROM t WHERE rowid > 100")
    with watched(root, ledger) as ws:
        sql(file, "VACUUM")
        assert ws.delivery_state()["losses"] == {}


def test_pages_that_are_only_in_the_log_count(root, store):
    file = root / "app.db"
    sql(file, "PRAGMA journal_mode=wal", "CREATE TABLE t(x)")
    with server(file) as ask:
        ask("INSERT INTO t VALUES (randomblob(500000))")
        with watched(root, store) as ws:
            ask("DELETE FROM t")
            assert ws.delivery_state()["losses"] == {"app.db": "gutted"}


def test_deleted_rows_fail_a_run_and_come_back(vac, root):
    database(root / "app.db")
    assert vac("run", *agent(runs("DELETE FROM t"))).code == 2
    assert vac("undo").code == 0 and count_rows(root / "app.db") == ROWS


@pytest.mark.parametrize("how", ["undo", "undo --lost", "undo app.db", "restore app.db"])
def test_it_is_put_back_under_a_server_whose_later_commits_last(vac, root, how):
    file = database(root / "app.db", "wal")
    with server(file) as ask:
        ask(INSERT)
        assert vac("run", *agent(runs("DELETE FROM t"))).code == 2
        assert vac(how).code == 0 and ask(COUNT) == ROWS + 1
        ask(INSERT)
        assert count_rows(file) == ROWS + 2
    assert count_rows(file) == ROWS + 2 and sql(file, "PRAGMA integrity_check") == "ok"


def test_a_bare_undo_leaves_alone_a_database_in_use_that_was_not_lost(root, store):
    file = database(root / "app.db", "wal")
    put(root / "a.txt", "one\n")
    with server(file) as ask:
        with watched(root, store):
            ask(INSERT)
            put(root / "a.txt", "two\n")
        undone = idle(root, store).undo()
        assert undone and undone.restored == ["a.txt"] and "app.db" in undone.left
        assert ask(COUNT) == ROWS + 1
        ask(INSERT)
    assert count_rows(file) == ROWS + 2


def test_it_rolls_back_one_that_nobody_has_open(root, store):
    file = database(root / "app.db", "wal")
    with watched(root, store):
        sql(file, INSERT)
    assert idle(root, store).undo().restored == ["app.db"] and count_rows(file) == ROWS


def test_one_that_has_been_used_since_the_task_is_left_whole(root, store):
    file = database(root / "app.db")
    with watched(root, store):
        sql(file, INSERT)
    sql(file, INSERT)
    assert list(idle(root, store).undo().left) == ["app.db"] and count_rows(file) == ROWS + 2


def test_watching_keeps_the_programs_own_locks(root, ledger):
    """Without its locks, the next program to close the database would delete the log."""
    file = root / "memory.db"

    def count_elsewhere():
        with server(file) as ask:
            return ask(COUNT)

    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=wal; CREATE TABLE t(x)")
        ws = Workspace(root, ["r.md"], watch=True, ledger=ledger)
        for count, step in enumerate([ws.delivery_state, ws.end_task]):
            assert count_elsewhere() == count
            db.execute(INSERT)
            step()
        assert count_elsewhere() == 2
        db.execute(INSERT)
        assert count_elsewhere() == 3


def test_keeping_a_closed_database_leaves_no_side_files(root, store):
    database(root / "app.db", "wal")
    before = listing(root)
    with watched(root, store):
        pass
    assert listing(root) == before


def test_a_locked_database_is_named_as_not_kept(root, store):
    with server(database(root / "app.db")) as ask:
        ask("BEGIN EXCLUSIVE")
        ask(INSERT)
        with watched(root, store, limits=IMPATIENT) as ws:
            assert "locked" in ws.unkept()["app.db"]
        ask("COMMIT")
    assert count_rows(root / "app.db") == ROWS + 1


def test_a_locked_database_is_named_as_not_put_back(root, store):
    file = database(root / "app.db")
    with watched(root, store):
        sql(file, "DELETE FROM t")
    ws = idle(root, store, limits=IMPATIENT)
    with server(file) as ask:
        ask("BEGIN EXCLUSIVE")
        undone = ws.undo(["app.db"])
        assert not undone and list(undone.failed) == ["app.db"]
        ask("COMMIT")
        assert ws.undo(["app.db"]) and ask(COUNT) == ROWS


def test_half_a_transaction_is_never_kept_as_the_database(root, store):
    dies = """if True:
        import os, sqlite3, sys
        db = sqlite3.connect(sys.argv[1], isolation_level=None)
        db.executescript("PRAGMA cache_size=1; BEGIN; UPDATE t SET x = 'half' || x")
        os._exit(0)
    """
    file = database(root / "app.db")
    with python(dies, file):
        pass
    with watched(root, store, limits=IMPATIENT) as ws:
        is_kept = "app.db" not in ws.unkept()
        assert count_rows(file) == ROWS
        file.unlink()
    assert bool(ws.undo(lost=True)) == is_kept == file.exists()
    assert not is_kept or sql(file, f"{COUNT} WHERE x NOT LIKE 'half%'") == ROWS


@pytest.mark.parametrize("how", ["undo", "restore", "restore a required file"])
@pytest.mark.parametrize("harm", ["deleted", "emptied", "log deleted", "another database"])
def test_it_comes_back_with_the_rows_in_its_log(root, store, how, harm):
    database_with_rows_in_its_log(root / "app.db", 7)
    required = how == "restore a required file"
    ws = Workspace(root, ["app.db" if required else "a.md"], ledger=store, watch=not required)
    if harm == "emptied":
        sql(root / "app.db", "DELETE FROM t")
    elif harm == "another database":
        database_with_rows_in_its_log(root / "app.db", 2)
    else:
        os.unlink(root / "app.db-wal")
        if harm == "deleted":
            os.unlink(root / "app.db")
    ws.end_task()
    assert ws.undo(["app.db"]) if how == "undo" else ws.restore("app.db")
    assert count_rows(root / "app.db") == 7


@pytest.mark.parametrize("remains", [None, b"", b"rubbish" * 999], ids=["gone", "empty", "spoilt"])
def test_the_log_of_another_database_is_not_applied_to_it(root, store, remains):
    file = root / "app.db"
    database_with_rows_in_its_log(file, 2)
    ws = Workspace(root, ["app.db"], ledger=store)
    database_with_rows_in_its_log(file, 9)
    file.unlink() if remains is None else put(file, remains)
    ws.restore("app.db")
    assert count_rows(file) == 2


def test_it_is_put_back_over_a_file_that_was_cut_off(root, store):
    file = database(root / "app.db")
    with watched(root, store) as ws:
        os.truncate(file, 5000)
        assert list(ws.delivery_state()["losses"]) == ["app.db"]
    assert ws.undo() and count_rows(file) == ROWS


@pytest.mark.parametrize("start", [b"", b"SQLite format 3\0"])
def test_what_sqlite_cannot_open_is_a_plain_file(root, store, start):
    data = start + rows(500).encode()
    put(root / "app.db", data)
    put(root / "app.db-journal", "no journal")
    with watched(root, store, limits=IMPATIENT) as ws:
        assert ws.unkept() == {}
        (root / "app.db").unlink()
    assert ws.undo() and (root / "app.db").read_bytes() == data


def dies_after(file, statement):
    """Leaves the log behind."""
    code = (
        f"import os, sqlite3; db = sqlite3.connect({str(file)!r}); db.executescript({statement!r})"
    )
    assert python(f"{code}; os._exit(0)").wait() == 0


@pytest.mark.parametrize(
    "terms", [{"required_files": ["app.db"]}, {"required_files": ["a"], "protect": ["app.db"]}]
)
def test_judging_a_database_leaves_the_programs_own_locks_alone(root, ledger, terms):
    file = database(root / "app.db", "wal")
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute(INSERT)
        ws = Workspace(root, ledger=ledger, adopt=True, **terms)
        for _ in range(3):
            ws.delivery_state()
            # Closing, it would delete the log if it saw no lock of this process.
            other = (
                f"import sqlite3; db = sqlite3.connect({str(file)!r}); db.executescript({INSERT!r})"
            )
            assert python(f"{other}; db.close()").wait() == 0
            db.execute(INSERT)
    assert count_rows(file) == ROWS + 7


@pytest.mark.parametrize("writes", [True, False])
def test_a_protected_database_is_judged_by_its_rows_wherever_they_lie(root, ledger, writes):
    file = database(root / "app.db", "wal")
    dies_after(file, INSERT)
    with watched(root, ledger, protect=["app.db"]) as ws:
        dies_after(file, "UPDATE t SET rowid = -rowid") if writes else count_rows(file)
        assert ws.delivery_state()["losses"] == ({"app.db": "changed"} if writes else {})


def test_looking_at_a_gutted_database_does_not_disable_the_remedy(root, store):
    file = database(root / "app.db", "wal")
    with watched(root, store) as ws:
        dies_after(file, "DELETE FROM t")
    assert count_rows(file) == 0
    assert ws.undo(lost=True).restored == ["app.db"] and count_rows(file) == ROWS


def test_a_log_that_a_dead_program_left_is_no_sign_of_use(root, store):
    file = database(root / "app.db", "wal")
    with watched(root, store) as ws:
        dies_after(file, INSERT)
    assert ws.undo().restored == ["app.db"] and count_rows(file) == ROWS


def test_the_log_of_an_emptied_database_is_left_as_it_is(root, ledger):
    database_with_rows_in_its_log(root / "app.db", 300)
    put(root / "app.db", "")
    before = listing(root)
    with watched(root, ledger):
        assert listing(root) == before


def test_a_name_beside_a_folder_is_no_side_file(root, ledger):
    (root / "travel").mkdir()
    file = put(root / "travel-journal", rows(40))
    with watched(root, ledger) as ws:
        file.unlink()
        assert ws.delivery_state()["losses"] == {"travel-journal": "deleted"}


@pytest.mark.parametrize("statement", [COUNT, INSERT])
def test_to_move_the_rows_of_its_log_into_it_is_no_work(root, store, statement):
    database_with_rows_in_its_log(root / "app.db", 300)
    ws = Workspace(root, ["app.db"], ledger=store, adopt=True)
    sql(root / "app.db", statement)
    assert bool(ws.end_task()) == (statement == INSERT)


def test_a_server_that_has_a_required_database_open_is_not_waited_for(vac, root):
    with server(database(root / "app.db")):
        assert vac("run --require app.db", *agent(runs(INSERT))).code == 0


def test_undoing_a_change_to_the_log_alone_sets_nothing_aside(root, store):
    file = aged(database(root / "app.db", "wal"))
    with server(file) as ask:
        with watched(root, store):
            ask("DELETE FROM t WHERE rowid > 5")
        assert idle(root, store).undo(lost=True).restored == ["app.db"]
        assert ask(COUNT) == ROWS
