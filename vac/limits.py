"""The sizes and times at which vac changes its method, or gives up."""

from dataclasses import dataclass

MIB, HOUR = 2**20, 3600


@dataclass(frozen=True)
class Limits:
    """One process's limits. Pass it as `Workspace(..., limits=Limits(...))`.

    Attributes:
        file_in_memory: A file of more bytes than this is read in pieces.
        versions_in_memory: How many bytes of earlier versions are held to compare with.
        parallel_audit: An audit of more bytes than this hashes in several threads.
        quick_audit_files: Once a task is complete, a further write audits it again only if it has
            at most this many files,
        quick_audit_bytes: the other files hold at most this many bytes,
        quick_audit_tree: and, with `watch`, the root holds at most this many files.
        command_seconds: How long each `must_pass` command may run.
        lock_seconds: How long a call waits for its turn.
        abandoned_seconds: On a share, a lock file that shows no life this long is a dead writer's.
        busy_seconds: On Windows, how long a write waits for a program that has the file open.
        database_seconds: How long a locked SQLite database is waited for.
        retry_seconds: For how long after a failed task the next may write the same again.
        json_bytes: The largest JSON file or notebook that is parsed. A larger one is refused.
        tree_bytes: The same for Python and TOML, whose parsers build a tree of the whole file.
        code_bytes: The same for source code in another language.
        line_characters: The longest line of JSON Lines or of a table, and the longest field.
        depth: How deeply XML and YAML may be nested.
        unpacked_bytes: What any archive may unpack to.
        unpacked_ratio: A large archive may also unpack to this many times its size.
        kept_file_bytes: A snapshot of the root keeps no larger file, unless it is required.
        kept_tree_bytes: Of a root that holds more than this, the largest files are not kept.
        snapshot_seconds: How long a snapshot may read files. The rest are not kept.
        history_bytes: How much a ledger keeps of earlier versions.
        lost_seconds: For how long it keeps what was lost, or what an undo removed, beyond that.
    """

    file_in_memory: int = 16 * MIB
    versions_in_memory: int = 64 * MIB
    parallel_audit: int = 16 * MIB
    quick_audit_files: int = 32
    quick_audit_bytes: int = 8 * MIB
    quick_audit_tree: int = 1000
    command_seconds: float = 600
    lock_seconds: float = 30
    abandoned_seconds: float = 5
    busy_seconds: float = 2
    database_seconds: float = 5
    retry_seconds: float = 12 * HOUR
    json_bytes: int = 256 * MIB
    tree_bytes: int = 16 * MIB
    code_bytes: int = 64 * MIB
    line_characters: int = 64 * MIB
    depth: int = 1000
    unpacked_bytes: int = 256 * MIB
    unpacked_ratio: int = 100
    kept_file_bytes: int = 256 * MIB
    kept_tree_bytes: int = 2048 * MIB
    snapshot_seconds: float = float("inf")
    history_bytes: int = 1024 * MIB
    lost_seconds: float = 30 * 24 * HOUR


DEFAULTS = Limits()
