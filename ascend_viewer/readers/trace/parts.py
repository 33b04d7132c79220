"""Reading one part of a trace file. Parts begin at seams, so several can be read at once."""

from pathlib import Path
from typing import NamedTuple

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.trace.collect import Collected, Collector
from ascend_viewer.readers.trace.stream import EventStream, base_time_ns, seams_of

PART_BYTES = 16 * 2**20


class Part(NamedTuple):
    file: Path
    start: int
    seams: list[int]
    """All seams of the file. If the next one lies inside an event, the part goes on past it."""
    base_ns: int


class ReadPart(NamedTuple):
    events: Collected
    stop: int | None
    """The seam where it ended, or None if nothing more can be read from the file."""
    damage_offsets: list[int]
    end_notices: list[Notice]


def parts_of(file: Path) -> list[Part]:
    seams, base_ns = seams_of(file, PART_BYTES), base_time_ns(file)
    return [Part(file, start, seams, base_ns) for start in (0, *seams)]


def read_part(part: Part) -> ReadPart | ProfileError:
    """Reads a part. It returns an error, which counts only if the part begins between events."""
    stream, collector = EventStream(part.file, part.start, part.seams), Collector(part.base_ns)
    try:
        for events in stream:
            collector.add(events)
    except ProfileError as error:
        return error
    stop = stream.offset if stream.is_paused else None
    return ReadPart(collector.finished(), stop, stream.damage_offsets, stream.end_notices)
