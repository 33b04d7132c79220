"""Exports that hold a whole timeline, as trace JSON or a database."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.reader import Reader
from ascend_viewer.readers.traces.chrome.files import find_traces
from ascend_viewer.readers.traces.chrome.reading import read_trace
from ascend_viewer.readers.traces.database.reading import DATABASE_READERS

READERS: tuple[Reader, ...] = (
    Reader("trace", N_("Trace JSON"), find_traces, read_trace),
    *DATABASE_READERS,
)
