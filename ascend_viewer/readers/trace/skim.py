"""A first pass over a very large trace that decodes little more than its device tasks."""

import msgspec
import numpy as np

from ascend_viewer.readers.trace.stream import Event, EventStream

# Each mark begins with a letter that is rare in traces, which makes the search quick.
_TASK_MARK = b'Task Type"'
_COLLECTIVE_MARK = b'g_type"'  # of `alg_type`; since 2024 every collective has that argument


class SkimmingStream(EventStream):
    """Yields all metadata, tasks and collectives, and any events in a chunk with metadata."""

    def decode(self, array: bytes) -> list[Event]:
        data = np.frombuffer(array, np.uint8)
        if (data[_positions(data, b'M"') - 1] == ord('"')).any():  # the phase of metadata
            return super().decode(array)
        marks = np.append(_positions(data, _TASK_MARK), _positions(data, _COLLECTIVE_MARK))
        if len(marks) == 0:
            return []
        # An event is the second pair of braces around its argument.
        opening, closing = _positions(data, b"{"), _positions(data, b"}")
        starts = opening.take(np.searchsorted(opening, marks) - 2, mode="clip")
        ends = closing.take(np.searchsorted(closing, marks) + 1, mode="clip") + 1
        texts = map(array.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        try:
            return super().decode(b"[%b]" % b",".join(texts))
        except msgspec.DecodeError:
            return super().decode(array)  # a brace inside a name misled the search


def _positions(data: np.ndarray, mark: bytes) -> np.ndarray:
    """Several times faster than `bytes.find` on JSON, where quotes are everywhere."""
    found = np.flatnonzero(data[: -len(mark)] == mark[0])
    for offset, byte in enumerate(mark[1:], 1):
        found = found[data[found + offset] == byte]
    return found
