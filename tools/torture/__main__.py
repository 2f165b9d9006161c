"""The long runs behind docs/accuracy.md. Any broken promise is an AssertionError."""

import argparse
import itertools
import shutil
import tempfile
from pathlib import Path

from . import faults, mounts, races, undo

KILLS, PROCESSES, THREADS, APPENDS, ROUNDS = 1000, 8, 4, 10_000, 100
SHARE_APPENDS = 250


def two_clients(base: Path, *, locks: bool, caches: bool) -> str:
    (server := base / "server").mkdir()
    try:
        with (
            mounts.share(server, base / "a", locks=locks, caches=caches) as first,
            mounts.share(server, base / "b", locks=locks, caches=caches) as second,
        ):
            views = [first, second] * 2
            receipted = races.across_mounts(views, SHARE_APPENDS, server=server)
    except mounts.CannotMount as error:
        return f"not run ({error})"
    return f"{receipted} of {len(views) * SHARE_APPENDS} appends got a receipt, and none was lost"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", help="where the faults, kills and races run")
    parser.add_argument("--fast-dir", help="where the trees to undo are made, such as a tmpfs")
    args = parser.parse_args()
    cases = faults.CASES
    for onwards in False, True:
        calls = sum(faults.fail_each(*case, onwards, args.dir) for case in cases)
        print(f"failed each of {calls} calls {'from then on' if onwards else 'once'}")
    print(f"killed at each of {sum(faults.kill_each(*case, args.dir) for case in cases)} calls")
    for name, effect in faults.EFFECTS.items() if shutil.which("strace") else ():
        calls = sum(
            faults.each_inside_sqlite(operation, call, effect, args.dir)
            for operation, ledger in cases
            if ledger
            for call in faults.SQLITE_CALLS
        )
        print(f"{name} at each of {calls} calls inside SQLite")
    mid_write = faults.kill_at_random(KILLS, 1, args.dir)
    print(f"killed {KILLS} times at random, {mid_write} of them with the temp file open")
    for ledger in False, True:
        with tempfile.TemporaryDirectory(dir=args.dir) as base:
            races.appends(Path(base), ledger, PROCESSES, THREADS, APPENDS)
        print(f"{PROCESSES} processes of {THREADS} threads kept {APPENDS} appends, {ledger=}")
    with tempfile.TemporaryDirectory(dir=args.dir) as base:
        landed = races.overwrites(Path(base), PROCESSES, THREADS, ROUNDS)
    print(f"{landed} of {PROCESSES * THREADS * ROUNDS} racing overwrites landed, none past gate 3")
    for locks, caches in itertools.product((True, False), repeat=2):
        with tempfile.TemporaryDirectory(dir=args.dir) as base:
            outcome = two_clients(Path(base), locks=locks, caches=caches)
        print(f"two mounts of one share, {locks=}, {caches=}: {outcome}")
    undo.main(args.fast_dir)


if __name__ == "__main__":
    main()
