"""The process between `vac.sandbox.run` and its command. It runs as a script, without vac.

It reads its order from a socket and forks. The child confines itself and becomes the command. The
warden adopts the command's orphans, so nothing can leave its family, by `setsid` or otherwise. When
the command ends, or the socket does (a timeout, or the caller died), it kills them all and reports.

The calls are those of landlock(7) and prctl(2).
"""

import ctypes
import marshal
import os
import select
import signal
import stat
import struct
import sys

EXITED, NOT_STARTED, UNCONFINED = "exited", "not started", "unconfined"

ABI_TRUNCATE, ABI_SCOPES = 3, 6  # before 3, any file could be truncated
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # on every architecture but Alpha and MIPS
ASK_VERSION = RULE_PATH_BENEATH = 1
SCOPE_SIGNAL = 1 << 1
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
MAKE_CHAR, MAKE_BLOCK, TRUNCATE = 1 << 6, 1 << 11, 1 << 14
ALL_RIGHTS = (1 << 15) - 1  # of ABI 3
WRITE_RIGHTS = ALL_RIGHTS & ~(EXECUTE | READ_FILE | READ_DIR)
FILE_RIGHTS = WRITE_FILE | TRUNCATE
FOLDER_RIGHTS = WRITE_RIGHTS & ~(MAKE_CHAR | MAKE_BLOCK)  # a new device could be the disk itself


def abi() -> int:
    """The version of Landlock in this kernel, or 0."""
    try:
        return _call("syscall", CREATE_RULESET, 0, 0, ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _confine(places: list[int]) -> None:
    # With signals scoped, the command cannot kill the warden, or the program that called it.
    handled = struct.pack("=QQQ", WRITE_RIGHTS, 0, SCOPE_SIGNAL if abi() >= ABI_SCOPES else 0)
    ruleset = _call("syscall", CREATE_RULESET, handled, len(handled), 0)
    for place in places:
        rights = FOLDER_RIGHTS if stat.S_ISDIR(os.fstat(place).st_mode) else FILE_RIGHTS
        _call("syscall", ADD_RULE, ruleset, RULE_PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", RESTRICT_SELF, ruleset, 0)


def _become(
    line: int, argv: list[bytes], writable: list[bytes], cwd: bytes, env: dict[bytes, bytes]
) -> None:
    """Turn into the confined command, or report why not. It never returns."""
    failure = NOT_STARTED
    try:
        os.setsid()
        places = [os.open(place, os.O_PATH) for place in (*writable, b"/dev/null")]
        failure = UNCONFINED
        _confine(places)
        failure = NOT_STARTED
        os.chdir(cwd)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        try:
            os.execvpe(argv[0], argv, env)
        except OSError as error:  # it would name the last folder of PATH that was tried
            raise OSError(error.errno, error.strerror, argv[0]) from None
    except OSError as error:
        name = error.filename and os.fsdecode(error.filename)
        os.write(line, marshal.dumps((failure, error.errno, error.strerror, name)))
    except ValueError as error:  # a NUL in an argument
        os.write(line, marshal.dumps((NOT_STARTED, 0, str(error), None)))
    finally:
        os._exit(1)


def _wait(command: int, line: int, woken: int) -> int:
    """Reap children until the command ends or the caller hangs up. The command's return code."""
    events = select.poll()
    events.register(line, select.POLLIN)
    events.register(woken, select.POLLIN)
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == command:
            return os.waitstatus_to_exitcode(status)
        if not pid:
            if line in dict(events.poll()):
                return -signal.SIGKILL
            os.read(woken, select.PIPE_BUF)


def _kill_family() -> None:
    """Kill generation by generation: the children of the killed become the warden's own."""
    while True:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return
        # Until it is reaped, a child keeps its id and its group's, so no stranger can be hit.
        children = _children()
        for child in children:
            os.kill(child, signal.SIGKILL)
            if (group := os.getpgid(child)) != os.getpgrp():
                os.killpg(group, signal.SIGKILL)
        for child in children:
            os.waitpid(child, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                _state, parent, *_ = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):  # it ended meanwhile
            continue
        if int(parent) == os.getpid():
            found.append(int(pid))
    return found


def main(line: int) -> None:
    os.set_inheritable(line, False)
    with open(line, "rb", closefd=False) as file:
        order = marshal.load(file)
    _call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # the calling thread's mask is inherited
    command = os.fork()
    if not command:
        _become(line, *order)
    try:
        code = _wait(command, line, woken)
    finally:
        _kill_family()
    os.write(line, marshal.dumps((EXITED, code, None, None)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
