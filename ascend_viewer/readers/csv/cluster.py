"""Each rank's step times from the `cluster_analysis_output` of msprof-analyze."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.files.versions import version_in
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.csv.rows import read_rows
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import find_sheet
from ascend_viewer.readers.database.connection import SQLITE_MAGIC, Database, real, text
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, Reader, head_of

KIND = "cluster"

_TIMES = {
    "computing_ns": ("Computing", "computing"),
    "communication_ns": ("Communication", "communication"),
    "not_overlapped_ns": ("Communication(Not Overlapped)", "communication_not_overlapped"),
    "free_ns": ("Free", "free"),
}
"""Each time's column in the CSV and in the database. Both count in µs."""
_LAYOUT = Layout(
    [
        Column("step", Kind.TEXT, "Step"),
        Column("type", Kind.TEXT, "Type", required=True),
        Column("index", Kind.TEXT, "Index", required=True),
        *(Column(key, Kind.DURATION, title, required=True) for key, (title, _db) in _TIMES.items()),
    ]
)
_DATABASE_TABLE = "ClusterStepTraceTime"


def sources_by_rank(source: Source) -> list[Source]:
    """Reads the small file, and returns a source for each rank. Raises `ProfileError`."""
    ranks = np.unique(_rows_of(source.path)[0]["rank"])
    return [replace(source, facts=Facts(rank=rank)) for rank in ranks.tolist()]


def _recognise(folder: Folder) -> Iterator[Source]:
    for file in folder.files:
        if _is_summary(file, folder.head(file)):
            yield Source(KIND, file, (file,), ranked(KIND, ["reported_steps"]))


def _is_summary(file: Path, head: bytes) -> bool:
    with suppress(ProfileError, OSError, sqlite3.Error):
        if head.startswith(SQLITE_MAGIC):
            with closing(Database(file)) as database:
                return _DATABASE_TABLE in database.tables
        return b"Index" in head[:4096] and find_sheet(file, head, (_LAYOUT,)) is not None
    return False


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    rows, notices = _rows_of(source.path)
    steps = rows.take(rows["rank"] == source.facts.rank).without("rank")
    return [Reading({"reported_steps": steps}, source.facts, list(notices))]


def _rows_of(file: Path) -> tuple[Frame, list[Notice]]:
    return _parsed(file, version_in(file.stat()))


@lru_cache(maxsize=1)
def _parsed(file: Path, version: object) -> tuple[Frame, list[Notice]]:
    """Reads the rows of ranks, not those of stages. It is cached, as every rank reads this file."""
    head = head_of(file)
    notices: list[Notice] = []
    if head.startswith(SQLITE_MAGIC):
        rows = _database_rows(file)
    elif sheet := find_sheet(file, head, (_LAYOUT,)):
        rows, notices = read_rows(sheet)
    else:
        raise ProfileError(_("it changed after the profile was opened"))
    ranks = _numbers(rows, "index")
    steps = Frame({key: rows[key] for key in _TIMES}, rank=ranks, step=_numbers(rows, "step"))
    return steps.take(rows["type"].isin("rank") & known(ranks)), notices


def _database_rows(file: Path) -> Frame:
    labels = {key: text(key) for key in ("step", "type", "index")}
    times = {key: real(column) for key, (_title, column) in _TIMES.items()}
    try:
        with closing(Database(file)) as database:
            rows = database.read(_DATABASE_TABLE, **labels, **times)
    except sqlite3.Error as error:
        raise ProfileError(str(error)) from error
    return rows.assign(**{key: whole_numbers(rows[key], 1000) for key in _TIMES})


def _numbers(rows: Frame, key: str) -> np.ndarray:
    """Parses a text column as integers. A stage's list of ranks or an empty step is unknown."""
    if key not in rows:
        return np.full(len(rows), UNKNOWN)
    labels = rows[key].labels
    numbers = [int(label) if label.isdecimal() and len(label) < 10 else UNKNOWN for label in labels]
    return rows[key].spread(np.array(numbers, np.int64), UNKNOWN)


READER = Reader(KIND, N_("Cluster analysis"), _recognise, _read)
