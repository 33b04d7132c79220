"""Comparing what two sources of one kind hold. Discovery does so only where it suspects a copy."""

import contextlib
import re
import sqlite3
from collections import defaultdict
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import no_progress
from ascend_viewer.model.sources import Source, Wanted
from ascend_viewer.readers.conventions import SPREADSHEET_STEP_NS
from ascend_viewer.readers.database.connection import SQLITE_MAGIC, Database
from ascend_viewer.readers.discovery.originals import begin_alike, ends_of
from ascend_viewer.readers.reader import HEAD_BYTES, LARGE_SOURCE_BYTES, head_of, size_bytes
from ascend_viewer.readers.registry import READERS

_TELLING_COLUMNS = frozenset(("name", "start_ns", "duration_ns"))
_TRACE_TIME = re.compile(rb'"ts"\s*:\s*"?(\d{6,})')
_TRACE_SAMPLES = 8
_BLOCK_BYTES = 2**20


def record_count(source: Source) -> int:
    """Counts a table's rows, a database's tasks, JSON objects or a folder's bytes; or gives 0."""
    head = head_of(source.path)
    with contextlib.suppress(OSError, ProfileError):
        if source.path not in source.files:
            return size_bytes(source.files)
        if head.startswith(SQLITE_MAGIC):
            return rows_in_database(source.path, "TASK")
        if head.lstrip().startswith((b"{", b"[")):
            return sum(_occurrences(file, b"{") for file in source.files)
        return len(_main_table(source))
    return 0


def rows_in_database(file: Path, table: str) -> int:
    """Counts a table's rows. It gives 0 if they cannot be counted."""
    with (
        contextlib.suppress(OSError, ProfileError, sqlite3.Error),
        contextlib.closing(Database(file)) as database,
    ):
        if table in database.tables:
            return database.rows(f"SELECT COUNT(*) FROM {table}")[0][0]
    return 0


def one_holds_the_other(first: Source, second: Source) -> bool:
    """Whether the smaller has nothing that the larger lacks."""
    if first.path not in first.files:
        return _files_agree(first, second)
    if len(first.files) == len(second.files) and all(map(begin_alike, first.files, second.files)):
        return True
    with contextlib.suppress(OSError, ProfileError):
        if first.kind == "trace":
            return _is_part_of_trace(*sorted((first, second), key=record_count))
        part, whole = sorted(map(_main_table, (first, second)), key=len)
        return all(_is_part_of_column(key, part[key], whole[key]) for key in part if key in whole)
    return False


def _occurrences(file: Path, byte: bytes) -> int:
    with file.open("rb") as stream:
        return sum(block.count(byte) for block in iter(lambda: stream.read(_BLOCK_BYTES), b""))


def _files_agree(first: Source, second: Source) -> bool:
    """Whether files of one name begin alike. Either folder may lack files, or have them cut."""
    by_name = defaultdict(list)
    for file in second.files:
        by_name[file.name].append(file)
    return all(
        any(begin_alike(file, other, HEAD_BYTES) for other in by_name[file.name])
        for file in first.files
        if file.name in by_name
    )


def _is_part_of_trace(part: Source, whole: Source) -> bool:
    """Whether a sample of its timestamps occurs near the ends of the other's files."""
    times = _TRACE_TIME.findall(ends_of(part.path))
    missing = set(times[:: len(times) // _TRACE_SAMPLES + 1])
    for file in whole.files:
        text = ends_of(file, LARGE_SOURCE_BYTES)
        missing = {time for time in missing if time not in text}
    return bool(times) and not missing


def _main_table(source: Source) -> Frame:
    name = "operators" if "operators" in source.provides else min(source.provides)
    wanted = Wanted(frozenset([name]), _TELLING_COLUMNS if name == "operators" else None)
    try:
        readings = READERS[source.kind].read(source, wanted, no_progress)
    except Exception as error:  # the import will report the damage
        raise ProfileError(str(error)) from error
    return Frame.concat([reading.tables[name] for reading in readings if name in reading.tables])


def _is_part_of_column(key: str, part: Text | np.ndarray, whole: Text | np.ndarray) -> bool:
    if isinstance(part, Text) or isinstance(whole, Text):
        assert isinstance(part, Text) and isinstance(whole, Text)
        return {*part.compact().labels} <= {*whole.labels}
    part, whole = part[known(part)], whole[known(whole)]
    if key == "start_ns":  # a spreadsheet keeps only 15 digits
        part, steps = part // SPREADSHEET_STEP_NS, whole // SPREADSHEET_STEP_NS
        whole = np.concatenate([steps - 1, steps, steps + 1])
    return not len(whole) or bool(np.isin(part, whole).all())
