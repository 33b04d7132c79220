"""Recognising databases by their tables, and reading them into one reading per device."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.readers.conventions import operators_of
from ascend_viewer.readers.csv.operators import level_of
from ascend_viewer.readers.database import device, host, memory, summaries
from ascend_viewer.readers.database.connection import Database
from ascend_viewer.readers.database.journal import files_of, settled
from ascend_viewer.readers.database.sniffing import glance_at
from ascend_viewer.readers.database.spans import Spans
from ascend_viewer.readers.first_pass import first_pass_of
from ascend_viewer.readers.reader import Folder

SPLIT_FROM_BYTES = 50 * 10**6
"""So large a database is read in two parts, so that its operators need not wait for the rest."""

_MAGIC = b"SQLite format 3\0"
_QUALITY = 70
_TOTALS_QUALITY = 55  # the tasks behind them say more


class _Table(NamedTuple):
    name: str
    needs: Collection[str]
    """The database offers it if it has one of these."""
    read: Callable[[Spans], Frame]
    quality: int = _QUALITY


def _operators_in(spans: Spans) -> Frame:
    """Kernels and collectives; they are put in order once they are split by device."""
    return Frame.concat([device.kernels_in(spans), device.collectives_in(spans)])


_TABLES = {
    "database": (
        _Table("operators", ("COMPUTE_TASK_INFO", "COMMUNICATION_OP"), _operators_in),
        _Table("steps", ("STEP_TIME",), host.steps_in),
        _Table("tasks", ("TASK",), device.tasks_in),
        _Table("calls", ("CANN_API", "MSTX_EVENTS"), host.calls_in),
        _Table("framework_calls", ("PYTORCH_API", "GC_RECORD"), host.framework_calls_in),
        _Table("flows", ("CANN_API", "CONNECTION_IDS"), host.flows_in),
        _Table("transfers", ("COMMUNICATION_TASK_INFO",), device.transfers_in),
        _Table("samples", memory.SAMPLED_TABLES, memory.samples_in),
        _Table("allocations", ("OP_MEMORY", "NPU_OP_MEM"), memory.allocations_in),
    ),
    "analysis-database": (
        _Table("reported_steps", ("StepTraceTime",), summaries.reported_steps_in),
        _Table("collective_times", ("CommAnalyzerTime",), summaries.collective_times_in),
        _Table("transfers", ("CommAnalyzerMatrix",), summaries.link_totals_in, _TOTALS_QUALITY),
    ),
}


def find_databases(folder: Folder) -> Iterator[Source]:
    for file in folder.files:
        if not folder.head(file).startswith(_MAGIC):
            continue
        try:
            source = _source_of(file)
        except sqlite3.Error:
            # Offered last of all, so that reading it tells the user what is wrong with it.
            yield Source("database", file, (file,), {"operators": 0, "tasks": 0})
            continue
        if source.offers:
            yield source
        if _is_split(source):
            yield first_pass_of(source, "database-operators")


def _source_of(file: Path) -> Source:
    with settled(file) as whole, closing(Database(whole)) as database:
        # The exporter's working databases share some table names, but never STRING_IDS.
        kind = "database" if "STRING_IDS" in database.tables else "analysis-database"
        offers = {t.name: t.quality for t in _TABLES[kind] if database.tables & {*t.needs}}
        facts, devices = glance_at(database)
    return Source(kind, file, files_of(file), offers, devices, facts)


def _is_split(source: Source) -> bool:
    return bool(source.offers.get("operators")) and source.path.stat().st_size >= SPLIT_FROM_BYTES


def read_database(source: Source, progress: Progress) -> list[Reading]:
    wanted = [table for table in _TABLES[source.kind] if table.name in source.offers]
    return _read(source, wanted[1:] if _is_split(source) else wanted, progress)


def read_operators(source: Source, progress: Progress) -> list[Reading]:
    """Without the counts of records left out, which reading the rest will give."""
    return [
        replace(reading, notices=[n for n in reading.notices if n.code.startswith("database-")])
        for reading in _read(source, _TABLES["database"][:1], progress)
    ]


def _read(source: Source, wanted: Sequence[_Table], progress: Progress) -> list[Reading]:
    tables, causes = {}, {}
    with settled(source.path) as whole, closing(Database(whole)) as database:
        spans = Spans(database)
        for index, table in enumerate(wanted):
            progress(index / len(wanted))
            try:
                tables[table.name] = table.read(spans)
            except sqlite3.Error as error:
                causes[table.name] = str(error)
    if causes and not tables:
        raise ProfileError(next(iter(causes.values())))
    notices = [Notice.of(code, file=source.path, count=n) for code, n in spans.skipped.items() if n]
    for name, cause in causes.items():
        notices.append(Notice.of("database-damaged", file=source.path, table=name, cause=cause))
    return [_reading(tables, number, notices) for number in _devices(tables) or [None]]


def _devices(tables: dict[str, Frame]) -> list[int | None]:
    columns = (frame["device"] for frame in tables.values() if "device" in frame)
    return sorted({number for c in columns for number in np.unique(c[c >= 0]).tolist()})


def _reading(tables: dict[str, Frame], number: int | None, notices: list[Notice]) -> Reading:
    own = {name: rows for name, frame in tables.items() if len(rows := _of_device(frame, number))}
    level = None
    if "operators" in own:
        operators = own["operators"] = operators_of(own["operators"])
        level = 0 if level_of(operators) == 0 else None
    return Reading(own, Facts(device=number, level=level), list(notices))


def _of_device(frame: Frame, number: int | None) -> Frame:
    """Rows that name no device belong to every one."""
    if "device" not in frame:
        return frame
    rows = (frame["device"] == number) | (frame["device"] < 0)
    return frame.select(*(name for name in frame if name != "device")).take(rows)
