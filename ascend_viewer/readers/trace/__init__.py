"""Trace JSON: found by `files`, streamed by `stream`, gathered by `collect`, read by `reading`."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.reader import Reader
from ascend_viewer.readers.trace.files import find_traces
from ascend_viewer.readers.trace.reading import read_trace, widen

READERS = (Reader("trace", N_("Trace JSON"), find_traces, read_trace, widen),)
