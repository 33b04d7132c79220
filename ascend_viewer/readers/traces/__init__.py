"""Exports that hold a whole timeline, as trace JSON or a database."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.reader import Folder, Reader
from ascend_viewer.readers.traces.chrome.files import find_traces
from ascend_viewer.readers.traces.chrome.reading import read_trace, skim_trace
from ascend_viewer.readers.traces.database.reading import (
    find_databases,
    read_database,
    read_operators,
)

_TRACE = N_("Trace JSON")
_DATABASE = N_("SQLite export")


def _found_above(folder: Folder) -> tuple[()]:
    """The first reader to find a file claims it, so it finds the sources of its kin as well."""
    return ()


READERS: tuple[Reader, ...] = (
    Reader("trace", _TRACE, find_traces, read_trace),
    Reader("trace-operators", _TRACE, _found_above, skim_trace),
    Reader("database", _DATABASE, find_databases, read_database),
    Reader("database-operators", _DATABASE, _found_above, read_operators),
    Reader("analysis-database", _DATABASE, _found_above, read_database),
)
