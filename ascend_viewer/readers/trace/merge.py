"""The events of all parts of a trace, in the order of its files.

Each process's arguments grow in one buffer that ends up in its table without a copy: they make up
most of a large trace.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.columns.paging import Growing
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.jobs.parts import in_order
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.trace import cells, stream
from ascend_viewer.readers.trace.collect import (
    FLOW,
    OVERLAP_PROCESS,
    Collected,
    Metadata,
    Track,
    check_counts,
)
from ascend_viewer.readers.trace.parts import parts_of, read_part
from ascend_viewer.readers.trace.stream import Label

_SHORTEST_ARGUMENTS = len("null\n") + 1


class Lines:
    """A growing column of texts. Equal ones are not merged: nearly all differ."""

    def __init__(self) -> None:
        self._text, self._offsets = Growing(), Growing(np.int64)
        self._offsets.append(np.zeros(1))

    def append(self, text: np.ndarray, sizes: np.ndarray) -> None:
        self._offsets.append(np.cumsum(sizes, dtype=np.int64) + len(self._text))
        self._text.append(text)

    def finished(self, shortest: int) -> Text:
        """Returns the column. A text of fewer bytes than `shortest` is unknown."""
        offsets = self._offsets.finished()
        codes = np.arange(len(offsets) - 1, dtype=np.int32)
        codes[np.diff(offsets) < shortest] = NO_TEXT
        return Text(codes, cells.string_array(self._text.finished(), offsets))


class Events:
    def __init__(self) -> None:
        self.metadata = Metadata()
        self.unsupported_count = 0
        self._codes = {column: cells.numbering() for column in ("track", "name", "pair")}
        self._pids = cells.numbering()
        self._columns: dict[tuple[int, Label], GrowingFrame] = defaultdict(GrowingFrame)
        self._lines: dict[tuple[int, Label], Lines] = defaultdict(Lines)

    @property
    def tracks(self) -> list[Track]:
        return list(self._codes["track"])

    def add(self, part: Collected) -> None:
        for name, stated in vars(part.metadata).items():
            getattr(self.metadata, name).update(stated)
        self.unsupported_count += part.unsupported_count
        labels: dict[str, Sequence] = {"track": part.tracks, "name": part.names, "pair": part.pairs}
        codes = {
            name: np.fromiter(map(self._codes[name].__getitem__, keys), np.int32)
            for name, keys in labels.items()
        }
        last_pid = max((self._pids[track.pid] for track in part.tracks), default=0)
        check_counts(last_pid + 1, len(self._codes["track"]))
        for key, columns in part.bins.items():
            if self._is_wanted(key):
                self._lines[key].append(columns.pop("text"), columns.pop("size"))
                rows = Frame(columns, **{n: codes[n][columns[n]] for n in codes if n in columns})
                self._columns[key].append(rows)

    def take_frames(self) -> dict[tuple[int, Label], Frame]:
        """The events of each shape and process id, with `track` as a row of `tracks`."""
        names = Text.of(None if name is None else str(name) for name in self._codes["name"])
        frames = {}
        for key in sorted(self._columns, key=lambda key: (self._pids[key[1]], key[0])):
            rows, lines = self._columns.pop(key).finished(), self._lines.pop(key)
            if key[0] == FLOW:
                frames[key] = rows.assign(id=lines.finished(shortest=0))
            else:
                arguments = lines.finished(_SHORTEST_ARGUMENTS)
                frames[key] = rows.assign(name=Text.coded(rows["name"], names), arguments=arguments)
        return {key: frame for key, frame in frames.items() if self._is_wanted(key)}

    def _is_wanted(self, key: tuple[int, Label]) -> bool:
        return self.metadata.process_names.get(key[1]) != OVERLAP_PROCESS


def events_in(files: Sequence[Path], progress: Progress) -> tuple[Events, list[Notice]]:
    """Reads the files' parts on every core, and joins their events.

    A part counts only if the one before it ended at its start, so the number of cores changes no
    result.
    """
    parts = [part for file in files for part in parts_of(file)]
    events, notices = Events(), []
    damage: list[int] = []
    start: int | None = 0
    with closing(in_order(read_part, parts)) as results:
        for done, (part, read) in enumerate(zip(parts, results, strict=True), 1):
            progress(done / len(parts))
            if part.start not in (0, start):
                continue
            if isinstance(read, ProfileError):
                raise read
            events.add(read.events)
            damage = (damage if part.start else []) + read.damage_offsets
            start, ending = read.stop, read.end_notices
            if start is not None and len(damage) >= stream.MAX_DAMAGED_PLACES:
                start, ending = None, [Notice.of("trace-abandoned", file=part.file, offset=start)]
            if start is None:
                notices += [*stream.damage_notices(part.file, damage), *ending]
    return events, notices
