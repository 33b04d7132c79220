"""A DuckDB connection that can read the tables given to it, and nothing else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from ascend_viewer.model.stopping import StopFlags, current_flags

MEMORY_LIMIT_BYTES = 4 * 2**30
"""The limit for DuckDB's own work, and again for a result. The tables do not count."""

_POLL_S = 0.05


@contextmanager
def locked_connection() -> Iterator[duckdb.DuckDBPyConnection]:
    """Opens a connection that is locked before any query, since even parsing might open a file.

    The window's Cancel, or a newer request, interrupts the query that is running.
    """
    settings: dict[str, str | bool | int | float | list[str]] = {
        "enable_external_access": False,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "allow_community_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{MEMORY_LIMIT_BYTES}B",
        "temp_directory": "",
    }
    with duckdb.connect(":memory:", config=settings) as connection:
        connection.sql("SET enable_progress_bar = false")
        connection.sql("SET disabled_filesystems = 'LocalFileSystem'")
        connection.sql("SET lock_configuration = true")
        ended = threading.Event()
        arguments = (connection, current_flags.get() or StopFlags(), ended)
        watcher = threading.Thread(target=_interrupt_when_stopped, args=arguments, daemon=True)
        watcher.start()
        try:
            yield connection
        finally:
            ended.set()
            watcher.join()


def _interrupt_when_stopped(
    connection: duckdb.DuckDBPyConnection, flags: StopFlags, ended: threading.Event
) -> None:
    while not ended.wait(_POLL_S):
        if flags.is_cancelled or flags.is_superseded:
            connection.interrupt()
