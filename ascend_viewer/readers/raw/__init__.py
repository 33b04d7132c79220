"""Raw msprof captures.

`format` turns files into records. `host` says what each task is and `device` when it ran. From
the two joined, `tables` builds the model's tables and `counters` the operators' counter columns.
`frames` declares what passes between them. A *slice* here is one of the collector's files.
"""

from collections.abc import Iterator
from dataclasses import replace

from ascend_viewer.i18n import N_
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.raw.recognition import capture_in
from ascend_viewer.readers.reader import Folder, Reader, imported_on_use

_KIND = "raw"


def _recognise(folder: Folder) -> Iterator[Source]:
    if (capture := capture_in(folder)) is None:
        return
    from ascend_viewer.readers.raw.reading import TABLES

    devices = tuple(folder.device for folder in capture.devices) or (None,)
    facts = capture.facts_of((capture.devices or [capture.host])[0])
    if len(devices) > 1:
        facts = replace(facts, device=None)
    yield Source(_KIND, capture.path, capture.files, ranked(_KIND, TABLES), devices, facts)


_read, _widen = (imported_on_use(f"{__name__}.reading", name) for name in ("read", "widen"))
READERS = (
    Reader(
        _KIND, N_("Raw msprof capture"), _recognise, _read, _widen, growth=1.5, reads_in_part=True
    ),
)
