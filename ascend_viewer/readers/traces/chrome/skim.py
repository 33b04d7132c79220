"""A first pass over a very large trace that decodes little more than its device tasks."""

import re
from collections.abc import Iterator

import msgspec

from ascend_viewer.readers.traces.chrome.stream import Event, EventStream

_METADATA_PHASE = b'"M"'
_DEVICE_ARGUMENTS = (re.compile(b'"Task Type"'), re.compile(b'"alg_type"'))
"""Since 2024 every task has the first of these arguments, and every collective the second."""


class SkimmingStream(EventStream):
    """Yields all metadata, tasks and collectives, and whichever other events come cheaply."""

    def decode(self, array: bytes) -> list[Event]:
        if _METADATA_PHASE not in array:
            try:
                events = super().decode(b"[%b]" % b",".join(_device_events(array)))
                if all(event.ph and event.name is not None for event in events):
                    return events
            except msgspec.DecodeError:
                pass  # a brace inside a name misled the search
        return super().decode(array)


def _device_events(text: bytes) -> Iterator[bytes]:
    """Such an event is the second pair of braces around its argument."""
    for argument in _DEVICE_ARGUMENTS:
        for found in argument.finditer(text):
            start = text.rfind(b"{", 0, text.rfind(b"{", 0, found.start()))
            end = text.find(b"}", text.find(b"}", found.end()) + 1)
            yield text[start : end + 1]
