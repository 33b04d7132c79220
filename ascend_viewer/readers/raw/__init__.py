"""Raw msprof captures.

`slices` turns files into records. On the host, `calls`, `launches` and `descriptions` say what
each task is; on a device, `task_log` says when it ran; `join` ties the two, and `device_tables`
makes the model's tables of the result. Counters go from `counter_records` into a `tally`, and
through `metrics` into the columns of `counters`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ascend_viewer.i18n import N_
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.raw import reading
from ascend_viewer.readers.raw.recognition import capture_in
from ascend_viewer.readers.raw.tables.joined import KERNEL_TIMES
from ascend_viewer.readers.reader import Folder, Reader

RAW, RAW_CALLS, RAW_SAMPLES, RAW_RECORDS = "raw", "raw-calls", "raw-samples", "raw-records"

_QUALITY = 60
_OFFERS = {
    RAW: (
        "operators",
        "tasks",
        "flows",
        "transfers",
        "steps",
        "fusions",
        "inventory",
        "health",
    ),
    RAW_CALLS: ("calls",),
    RAW_SAMPLES: ("samples", "allocations", "events"),
    RAW_RECORDS: (RECORDS_PREFIX,),
}


def for_export(source: Source) -> Source:
    """The same source, with what only the vendor's files need. It must bypass the cache."""
    if source.kind != RAW:
        return source
    return replace(source, offers={**source.offers, KERNEL_TIMES: _QUALITY})


def _recognise(folder: Folder) -> Iterator[Source]:
    if (capture := capture_in(folder)) is None:
        return
    devices = tuple(part.device for part in capture.devices) or (None,)
    facts = capture.facts_of((capture.devices or [capture.host])[0])
    if len(devices) > 1:
        facts = replace(facts, device=None)
    for kind, tables in _OFFERS.items():
        offers = dict.fromkeys(tables, _QUALITY)
        yield Source(kind, capture.path, capture.files, offers, devices, facts)


def _reader(kind: str, read: Callable[[Source, Progress], list[Reading]]) -> Reader:
    """The first reader recognises a capture for all four."""
    recognise = _recognise if kind == RAW else lambda folder: ()
    return Reader(kind, N_("Raw msprof capture"), recognise, read, reads_briefly=kind == RAW)


READERS = (
    _reader(RAW, reading.read_operators),
    _reader(RAW_CALLS, reading.read_calls),
    _reader(RAW_SAMPLES, reading.read_samples),
    _reader(RAW_RECORDS, reading.read_records),
)
