"""A database whose newest rows are still in the write-ahead log beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


def files_of(database: Path) -> tuple[Path, ...]:
    """The database and, if it has one with rows in it, its log."""
    log = Path(f"{database}-wal")
    return (database, log) if log.is_file() and log.stat().st_size else (database,)


@contextmanager
def with_log_applied(database: Path) -> Iterator[Path]:
    """Yields one file with every committed row. Applying a log writes, so it is done on a copy."""
    files = files_of(database)
    if len(files) == 1:
        yield database
        return
    with tempfile.TemporaryDirectory() as folder:
        copy, _log = (shutil.copyfile(file, Path(folder, file.name)) for file in files)
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
        yield copy
