"""Recognising databases by their tables, and reading them into one reading per device."""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.cutting import tables_before
from ascend_viewer.readers.database import allocations, device, events, host, samples, summaries
from ascend_viewer.readers.database.connection import SQLITE_MAGIC, Database
from ascend_viewer.readers.database.journal import files_of, with_log_applied
from ascend_viewer.readers.database.partial import limit_to_start
from ascend_viewer.readers.database.sniffing import sniff
from ascend_viewer.readers.database.spans import KERNEL_TABLES, Spans
from ascend_viewer.readers.priorities import DAMAGED, ranked
from ascend_viewer.readers.reader import Folder, everything, size_bytes

SPLIT_FROM_BYTES = 50 * 10**6
"""From this size, the operators are read apart, so that they need not wait for the rest."""

_READING_SHARE = 0.85


class _Table(NamedTuple):
    name: str
    needs: Collection[str]
    """The database's tables that it is read from. One of them is enough."""
    read: Callable[[Spans], Frame]


_TABLES = {
    "database": (
        _Table("operators", (*KERNEL_TABLES, "COMMUNICATION_OP"), device.operators_in),
        _Table("steps", ("STEP_TIME",), host.steps_in),
        _Table("tasks", ("TASK",), device.tasks_in),
        _Table("calls", ("CANN_API", "MSTX_EVENTS", "OSRT_API"), host.calls_in),
        _Table("framework_calls", ("PYTORCH_API", "GC_RECORD"), host.framework_calls_in),
        _Table("flows", ("CANN_API", "CONNECTION_IDS"), host.flows_in),
        _Table("transfers", ("COMMUNICATION_TASK_INFO",), device.transfers_in),
        _Table("collective_calls", ("COMMUNICATION_OP",), device.collective_calls_in),
        _Table("events", events.EVENT_TABLES, events.events_in),
        _Table("samples", samples.SAMPLED_TABLES, samples.samples_in),
        _Table("allocations", ("OP_MEMORY", "NPU_OP_MEM"), allocations.allocations_in),
    ),
    "analysis-database": (
        _Table("reported_steps", ("StepTraceTime",), summaries.reported_steps_in),
        _Table("collective_times", ("CommAnalyzerTime",), summaries.collective_times_in),
        _Table("transfers", ("CommAnalyzerMatrix",), summaries.link_totals_in),
    ),
}
_READ_TABLES = {
    *(name for tables in _TABLES.values() for table in tables for name in table.needs),
    *("STRING_IDS", "TASK_PMU_INFO", "MEMCPY_INFO", "PYTORCH_CALLCHAINS", "CommAnalyzerBandwidth"),
    *("META_DATA", "NPU_INFO", "RANK_DEVICE_MAP", "SESSION_TIME_INFO"),
}
_VENDOR_TABLE = re.compile(r"(?!ENUM_|HOST_INFO$|OVERLAP_ANALYSIS$)[A-Z][A-Za-z0-9_]{1,63}")
"""Matches the profiler's tables of measurements. Those that viewers add have no capitals."""


def find_databases(folder: Folder) -> Iterator[Source]:
    for file in folder.files:
        if not folder.head(file).startswith(SQLITE_MAGIC):
            continue
        try:
            source = _source_of(file)
        except sqlite3.Error:
            yield Source("database", file, (file,), ranked(DAMAGED, ("operators", "tasks")))
            continue
        if source.provides:
            yield source


def _source_of(file: Path) -> Source:
    with with_log_applied(file) as whole, closing(Database(whole)) as database:
        # The exporter's working databases share some table names, but never STRING_IDS.
        kind = "database" if "STRING_IDS" in database.tables else "analysis-database"
        provides = ranked(kind, (t.name for t in _TABLES[kind] if database.tables & {*t.needs}))
        facts, devices = sniff(database)
    return Source(kind, file, files_of(file), provides, devices, facts)


def widen(source: Source, wanted: Wanted) -> Wanted:
    if "operators" not in source.provides or size_bytes([source.path]) < SPLIT_FROM_BYTES:
        return everything(source)
    if "operators" in wanted.tables:
        return Wanted(wanted.tables)
    return Wanted(frozenset(source.provides) - {"operators"})


def read_database(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    chosen = [table for table in _TABLES[source.kind] if table.name in wanted.tables]
    tables, causes = {}, {}
    with with_log_applied(source.path) as whole, closing(Database(whole)) as database:
        spans = Spans(database)
        _report_reading(database, chosen, source.share, progress)
        until_ns = limit_to_start(spans, source.share)
        for table in chosen:
            try:
                tables[table.name] = table.read(spans)
            except sqlite3.Error as error:
                causes[table.name] = str(error)
        unread = _unread_tables(database) if tables else []
    if causes and not tables:
        raise ProfileError(next(iter(causes.values())))
    # Reading the other tables later counts the same records again.
    counts = {} if wanted.tables == {"operators"} else spans.notice_counts
    notices = [Notice.of(code, file=source.path, count=n) for code, n in counts.items() if n]
    for name, cause in causes.items():
        notices.append(Notice.of("database-damaged", file=source.path, table=name, cause=cause))
    if unread:
        names = ", ".join(unread)
        notices.append(
            Notice.of("database-unread", file=source.path, count=len(unread), tables=names)
        )
    tables = tables_before(until_ns, tables)
    return [_reading(tables, number, notices) for number in _devices(tables) or [None]]


def _report_reading(
    database: Database, chosen: list[_Table], share: float, progress: Progress
) -> None:
    """Move the progress bar as the rows of the large tables are read."""
    names = {"TASK", *(name for table in chosen for name in table.needs)}
    if any(table.name == "operators" for table in chosen):
        names.add("TASK_PMU_INFO")
    total, done = sum(len(database.row_ids(name)) for name in names & database.tables), 0

    def on_read(table: str, row_count: int) -> None:
        nonlocal done
        done += row_count if table in names else 0
        progress(_READING_SHARE * min(done / max(share * total, 1), 1))

    database.on_read = on_read


def _unread_tables(database: Database) -> list[str]:
    others = filter(_VENDOR_TABLE.fullmatch, sorted(database.tables - _READ_TABLES))
    return [table for table in others if database.has_rows(table)]


def _devices(tables: dict[str, Frame]) -> list[int | None]:
    columns = (frame["device"] for frame in tables.values() if "device" in frame)
    stated = (column[changes(column)] for column in columns)
    return sorted({number for c in stated for number in np.unique(c[c >= 0]).tolist()})


def _reading(tables: dict[str, Frame], number: int | None, notices: list[Notice]) -> Reading:
    own = {name: rows for name, frame in tables.items() if len(rows := _of_device(frame, number))}
    return Reading(own, Facts(device=number), list(notices))


def _of_device(frame: Frame, number: int | None) -> Frame:
    """Returns one device's rows. Rows that name no device belong to every one."""
    if "device" not in frame:
        return frame
    rows = (frame["device"] == number) | (frame["device"] < 0)
    return frame.without("device").take(rows)
