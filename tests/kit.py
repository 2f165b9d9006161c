"""What the tests of the core share."""

import hashlib
import importlib
import json
import os
import pkgutil
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import vac
from vac import Contract, Workspace, WriteRefused
from vac.limits import Limits

PROJECT = Path(__file__).resolve().parent.parent
PNG = bytes.fromhex(  # a black pixel and a white one
    "89504e470d0a1a0a0000000d4948445200000002000000010800000000d1492056"
    "0000000b49444154789c6360f80f000102010042bebc680000000049454e44ae426082"
)
TEXT = "# Review\n\n25 pieces were published.\n"
SMALL = Limits(file_in_memory=1000)  # A larger file is read in pieces.
TEMP_NAME, LOCK_NAME = ".vac-partial.tmp", ".vac-lock.tmp"
WINDOWS = os.name == "nt"
ROWS = 2000  # In a `database`.

# For tests that sync thousands of times.
MEMORY_DISK = "/dev/shm" if os.access("/dev/shm", os.W_OK) and hasattr(os, "fork") else None

needs_toml = pytest.mark.skipif(sys.version_info < (3, 11), reason="needs tomllib")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
needs_modes = pytest.mark.skipif(not hasattr(os, "fchown"), reason="needs POSIX permissions")
needs_fifo = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
needs_dir_fd = pytest.mark.skipif(not os.supports_dir_fd, reason="needs directory descriptors")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
needs_fsync = pytest.mark.skipif(sys.platform == "darwin", reason="macOS syncs by another call")


def rows(count, word="row"):
    return "".join(f"{word} {number:04}\n" for number in range(count))


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def aged(path):
    """Make a file two days old, so that a write changes its time however coarse the clock."""
    then = time.time() - 2 * 24 * 3600
    os.utime(path, (then, then))
    return path


def remove(path):
    """Do as `rm -rf` does. Windows would stop at git's read-only files."""
    if path.is_dir():
        for file in path.rglob("*"):
            if WINDOWS and file.is_file():
                file.chmod(0o666)
        shutil.rmtree(path)
    else:
        path.unlink()


def sha(text):
    return hashlib.sha256(text if isinstance(text, bytes) else text.encode()).hexdigest()


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def listing(root):
    """Every entry under `root`, with the bytes of the regular files."""
    return {
        path.relative_to(root).as_posix(): path.is_file() and path.read_bytes()
        for path in root.rglob("*")
    }


@contextmanager
def refused(reason, root):
    """The block is refused for `reason`, in words fit for a model, and changes nothing."""
    before = listing(root)
    with pytest.raises(WriteRefused) as caught:
        yield caught
    detail = caught.value.detail
    assert caught.value.reason == reason, caught.value
    assert listing(root) == before
    assert len(detail) < 600 and detail.isprintable()
    assert not any(word in detail for word in (str(root), "allow_s", "max_bytes", "locks="))


@contextmanager
def watched(root, ledger, **options):
    """A task that requires nothing, as `vac run` alone opens one. It ends with the block."""
    ws = Workspace.idle(root, ledger=ledger, watch=True, **options)
    ws.seal(Contract([], allow=["**"], guard_only=True))
    yield ws
    ws.end_task()


def idle(root, ledger, **options):
    """A workspace with no task, as `vac undo` and `vac restore` have."""
    return Workspace.idle(root, ledger=ledger, **options)


def events(ws):
    """The kind of each record in the ledger, oldest first."""
    return [record["event"] for record in ws.history(earlier=True)]


def ledger_file(store):
    (file,) = store.glob("*.sqlite")
    return file


def old_ledger_folder(root, store):
    """Where formats 1 and 2 kept what they knew of `root`."""
    return store / sha(os.fsencode(os.path.normcase(os.path.realpath(root))))[:24]


def is_kept(data, store):
    """Whether these bytes can be read anywhere in the ledger's folder."""
    return any(data in held for held in listing(store).values() if held)


def python(code, *arguments, **options):
    """Start a real process that can import vac."""
    path = os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **options,
    )


@contextmanager
def another_writer(root):
    """Another process has the turn in `root` during the block. It writes nothing."""
    code = """if True:
        import contextlib, sys, vac
        def wait(data):
            print(flush=True)
            sys.stdin.readline()
            return False
        with contextlib.suppress(vac.WriteRefused):
            vac.Workspace(sys.argv[1], ["a"], checks={"a": wait}).write_and_verify("a", "x")
    """
    with python(code, root) as writer:
        assert writer.stdout.readline()
        yield


def with_file_size_limit(size, job):
    """Run `job` in a child that can write no file past `size`. Even SQLite is bound by that."""
    import resource

    from tools.torture.faults import fork

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        job()

    assert os.waitpid(fork(limited), 0)[1] == 0


def as_ordinary_user(folder, job):
    """Run `job` where permissions bind. The superuser forks and steps down for that."""
    if os.geteuid():
        job()
        return
    from tools.torture.faults import fork

    # That user may not be able to read Python's own folder.
    for each in pkgutil.walk_packages(vac.__path__, "vac."):
        if each.name.split(".")[1] in ("damage", "history", "sandbox"):
            importlib.import_module(each.name)
    nobody = 65534
    for path in folder, *folder.rglob("*"):
        os.chown(path, nobody, nobody)

    def step_down():
        os.setuid(nobody)
        job()

    assert os.waitpid(fork(step_down), 0)[1] == 0


def shell_python(code):
    """A shell command that runs `code`, which has no double quote."""
    return f'"{sys.executable}" -S -c "{code}"'


def agent(*steps):
    """The end of a `vac run` command, for an agent that takes these steps in Python."""
    return "--", sys.executable, "-S", "-c", "\n".join(["import os, shutil, sys", *steps])


def writes(name, text=TEXT):
    return f"open({name!a}, 'wb').write({text.encode()!r})"


def appends(name, text):
    return f"open({name!a}, 'ab').write({text.encode()!r})"


def remedies(printed):
    """The commands that vac offers for putting things back, without the word `vac`."""
    return re.findall(r"\bvac ((?:undo|restore) --?\w.*?|restore .*?)\s*$", printed, re.MULTILINE)


def logged(vac, options="--all"):
    """The kind of each record that `vac log` has."""
    return [record["event"] for record in json.loads(vac(f"log --json {options}").out)]


def isolate_git(monkeypatch):
    """Give git an author, and none of the user's settings."""
    for name in "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in "AUTHOR", "COMMITTER":
        monkeypatch.setenv(f"GIT_{role}_NAME", "A")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "a@example.invalid")


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", f"Work in {folder.name}")


def repository(folder):
    """Make a repository, and commit all that is in the folder to the branch main."""
    git(folder, "init", "--template=", "-b", "main")
    commit(folder)
    return folder


def sql(path, *statements):
    """Run the statements, and return the first value that the last one gives."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        results = [db.execute(statement).fetchall() for statement in statements]
    return results[-1][0][0] if results[-1] else None


def database(path, journal="delete"):
    """Make a database whose table `t` has `ROWS` rows, on many pages."""
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
    fill = f"{numbers} INSERT INTO t SELECT hex(randomblob(60)) FROM n"
    sql(path, f"PRAGMA journal_mode={journal}", "CREATE TABLE t(x)", fill)
    return path


def count_rows(path):
    return sql(path, "SELECT count(*) FROM t")


@contextmanager
def server(path):
    """Another process has the database open. Yields a function that makes it run a statement."""
    code = """if True:
        import sqlite3, sys
        db = sqlite3.connect(sys.argv[1], isolation_level=None)
        for statement in sys.stdin:
            print((db.execute(statement).fetchall() or [[0]])[0][0], flush=True)
        db.close()
    """
    with python(code, path, text=True) as process:

        def ask(statement):
            print(statement, file=process.stdin, flush=True)
            return int(process.stdout.readline())

        ask("SELECT count(*) FROM t")
        yield ask
