"""Whether another program is still writing a file, which may then look whole and not be."""

import os
import stat
import sys
from contextlib import suppress
from glob import glob

from ..read.files import SQLITE, open_to_read


def still_writing(path: str) -> str | None:
    """Do as `writer_of` does, but not for a database, which is whole between transactions."""
    with suppress(OSError), open_to_read(os.path.realpath(path)) as file:
        if file.read(len(SQLITE)) == SQLITE:
            return None
    return writer_of(path)


if sys.platform == "linux":
    import fcntl

    def writer_of(path: str) -> str | None:
        """Name another program that has the file at `path` open for writing, if one can be seen."""
        import signal  # It is slow to import, and only an adoption needs it.

        # A read lease is granted only if there is no writer, which spares the search.
        with suppress(OSError), open_to_read(os.path.realpath(path)) as file:
            # A writer that came just now would send SIGIO, which kills. SIGURG is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return None
        name = os.path.basename(os.path.realpath(path))
        for link in glob("/proc/[0-9]*/fd/*"):
            with suppress(OSError):  # The process has ended, or it is another user's.
                pid = int(link.split("/")[2])
                # The link's own mode says how the file was opened.
                writes = pid != os.getpid() and os.lstat(link).st_mode & stat.S_IWUSR
                # The name goes first, since following every link could hang on a dead share.
                if writes and os.readlink(link).endswith(name) and os.path.samefile(link, path):
                    with open(f"/proc/{pid}/comm", encoding="utf-8", errors="replace") as program:
                        return f"{program.read().strip()} (process {pid})"
        return None

else:

    def writer_of(path: str) -> str | None:
        """Do the same on Windows. On macOS it cannot be told."""
        if sys.platform == "win32":
            import _winapi

            # An open that does not share writing fails while anybody has the file open to write.
            share_read_and_delete, sharing_violation = 0x1 | 0x4, 32
            how = _winapi.GENERIC_READ, share_read_and_delete, 0, _winapi.OPEN_EXISTING, 0, 0
            try:
                _winapi.CloseHandle(_winapi.CreateFile(path, *how))
            except OSError as error:
                return "a program" if error.winerror == sharing_violation else None
        return None
