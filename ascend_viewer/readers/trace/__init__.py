"""Trace JSON: found by `files`, streamed by `stream`, gathered by `collect`, read by `reading`."""

from ascend_viewer.i18n import N_
from ascend_viewer.readers.reader import Reader, imported_on_use
from ascend_viewer.readers.trace.files import find_traces

_read, _widen = (imported_on_use(f"{__name__}.reading", name) for name in ("read_trace", "widen"))
READERS = (Reader("trace", N_("Trace JSON"), find_traces, _read, _widen),)
