"""A database as several sources, so that its operators need not wait for its timeline."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.i18n import N_
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.frame import Frame
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.readers.reader import Folder, Reader
from ascend_viewer.readers.traces.conventions import operators_of
from ascend_viewer.readers.traces.database import device, host, memory, summaries
from ascend_viewer.readers.traces.database.connection import Database
from ascend_viewer.readers.traces.database.glance import glance_at
from ascend_viewer.readers.traces.database.spans import Spans

_MAGIC = b"SQLite format 3\0"
_QUALITY = 70
_TOTALS_QUALITY = 55  # the tasks behind them say more
_TITLE = N_("SQLite export")


class _Table(NamedTuple):
    name: str
    needs: Collection[str]
    """The database offers it if it has one of these."""
    read: Callable[[Spans], Frame]
    quality: int = _QUALITY


def _operators_in(spans: Spans) -> Frame:
    """Kernels and collectives; they are put in order once they are split by device."""
    return Frame.concat([device.kernels_in(spans), device.collectives_in(spans)])


_PARTS = {
    "database-operators": (
        _Table("operators", ("COMPUTE_TASK_INFO", "COMMUNICATION_OP"), _operators_in),
        _Table("steps", ("STEP_TIME",), host.steps_in),
    ),
    "database-timeline": (
        _Table("tasks", ("TASK",), device.tasks_in),
        _Table("calls", ("CANN_API", "MSTX_EVENTS"), host.calls_in),
        _Table("framework_calls", ("PYTORCH_API", "GC_RECORD"), host.framework_calls_in),
        _Table("flows", ("CANN_API", "CONNECTION_IDS"), host.flows_in),
        _Table("transfers", ("COMMUNICATION_TASK_INFO",), device.transfers_in),
    ),
    "database-memory": (
        _Table("samples", memory.SAMPLED_TABLES, memory.samples_in),
        _Table("allocations", ("OP_MEMORY", "NPU_OP_MEM"), memory.allocations_in),
    ),
    "database-summaries": (
        _Table("reported_steps", ("StepTraceTime",), summaries.reported_steps_in),
        _Table("collective_times", ("CommAnalyzerTime",), summaries.collective_times_in),
        _Table("transfers", ("CommAnalyzerMatrix",), summaries.link_totals_in, _TOTALS_QUALITY),
    ),
}


def find_databases(folder: Folder) -> Iterator[Source]:
    for file in folder.files:
        if folder.head(file).startswith(_MAGIC):
            try:
                yield from _sources_in(file)
            except sqlite3.Error:
                # Offered last of all, so that reading it tells the user what is wrong with it.
                yield Source("database-operators", file, (file,), {"operators": 0, "tasks": 0})


def _sources_in(file: Path) -> list[Source]:
    with closing(Database(file)) as database:
        # The exporter's working databases share some table names, but never STRING_IDS.
        kinds = _PARTS if "STRING_IDS" in database.tables else ["database-summaries"]
        offers = {
            kind: {t.name: t.quality for t in _PARTS[kind] if database.tables & {*t.needs}}
            for kind in kinds
        }
        facts, devices = glance_at(database)
    return [Source(kind, file, (file,), of, devices, facts) for kind, of in offers.items() if of]


def read_database(source: Source, progress: Progress) -> list[Reading]:
    wanted = [table for table in _PARTS[source.kind] if table.name in source.offers]
    tables, causes = {}, {}
    with closing(Database(source.path)) as database:
        spans = Spans(database)
        for index, table in enumerate(wanted):
            progress(index / len(wanted))
            try:
                tables[table.name] = table.read(spans)
            except sqlite3.Error as error:
                causes[table.name] = str(error)
    if not tables:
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
        if (is_kernel := ~operators["is_communication"]).any() and not operators["type"].known[
            is_kernel
        ].any():
            level = 0
    return Reading(own, Facts(device=number, level=level), list(notices))


def _of_device(frame: Frame, number: int | None) -> Frame:
    """Rows that name no device belong to every one."""
    if "device" not in frame:
        return frame
    rows = (frame["device"] == number) | (frame["device"] < 0)
    return frame.select(*(name for name in frame if name != "device")).take(rows)


def _find_nothing(folder: Folder) -> Iterator[Source]:
    return iter(())


# A file is claimed by the first reader that finds it, so that one finds the sources of all.
DATABASE_READERS = tuple(
    Reader(kind, _TITLE, _find_nothing if index else find_databases, read_database)
    for index, kind in enumerate(_PARTS)
)
