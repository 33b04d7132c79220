"""Trace JSON: found by `files`, streamed by `stream`, joined by `merge`, read by `reading`."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.reader import Reader, imported_on_use
from ascend_viewer.readers.trace.files import find_traces

_read = imported_on_use(f"{__name__}.reading", "read_trace")
READERS = (Reader("trace", N_("Trace JSON"), find_traces, _read),)
