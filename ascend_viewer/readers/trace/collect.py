"""Batches of events as columns, split by process and by shape of event.

Metadata may come last in a file, so slices are kept by process id and named afterwards.
"""

import contextlib
import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.trace import cells
from ascend_viewer.readers.trace.stream import Event, Label

MAX_PROCESSES = 4096
MAX_TRACKS = 1_000_000
OVERLAP_PROCESS = "Overlap Analysis"
"""A process that is never read, since this program derives the overlap from the tasks."""

SLICE, HALF, FLOW, COUNTER, METADATA, OTHER = range(6)
"""The shapes of events. A half is the beginning or the end of a slice."""

_SHAPES = {
    **dict.fromkeys("XiIRn", SLICE),
    **dict.fromkeys("BEbeSF", HALF),
    **dict.fromkeys("stf", FLOW),
    "C": COUNTER,
    "M": METADATA,
}
_SHAPE_COUNT = OTHER + 1
_NO_ID = msgspec.Raw(b"null")


class Track(NamedTuple):
    """What many events have in common, stored once."""

    phase: str
    category: Label
    pid: Label
    tid: Label


@dataclass
class Metadata:
    process_names: dict[Label, str] = field(default_factory=dict)
    process_labels: dict[Label, str] = field(default_factory=dict)
    thread_names: dict[tuple[Label, Label], str] = field(default_factory=dict)
    process_order: dict[Label, int] = field(default_factory=dict)
    thread_order: dict[tuple[Label, Label], int] = field(default_factory=dict)


class Collected(NamedTuple):
    """The events of one part of a file."""

    tracks: list[Track]
    names: list[Label]
    pairs: list[object]
    """The values that the column `pair` indexes, as `track` and `name` index the lists above."""
    metadata: Metadata
    unsupported_count: int
    bins: dict[tuple[int, Label], dict[str, np.ndarray]]
    """By shape and process id. `text` holds one undecoded JSON value a row, of `size` bytes."""


class Collector:
    def __init__(self, base_ns: int) -> None:
        """`base_ns` is what the events' times count from."""
        self._base_ns = base_ns
        self._tracks: list[Track] = []
        self._metadata = Metadata()
        self._unsupported_count = 0
        self._track_codes = cells.numbering()
        self._name_codes = cells.numbering()
        self._pair_codes = cells.numbering()
        self._process_codes = cells.numbering()
        self._bin_of_track = np.zeros(0, np.int32)
        self._bins: dict[int, list[dict[str, np.ndarray]]] = defaultdict(list)

    def add(self, events: list[Event]) -> None:
        if not events:
            return
        codes = self._track_codes
        tracks = np.fromiter([codes[e.ph, e.cat, e.pid, e.tid] for e in events], np.int32)
        self._admit_new_tracks()
        bins = self._bin_of_track[tracks]
        order = np.argsort(bins, kind="stable")
        objects = np.fromiter(events, object, len(events))
        for rows in np.split(order, np.flatnonzero(np.diff(bins[order])) + 1):
            self._add_to_bin(int(bins[rows[0]]), objects[rows].tolist(), tracks[rows])

    def finished(self) -> Collected:
        pids = list(self._process_codes)
        bins = {
            (code % _SHAPE_COUNT, pids[code // _SHAPE_COUNT]): {
                name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]
            }
            for code, batches in self._bins.items()
        }
        names, pairs = list(self._name_codes), list(self._pair_codes)
        return Collected(self._tracks, names, pairs, self._metadata, self._unsupported_count, bins)

    def _admit_new_tracks(self) -> None:
        count = len(self._track_codes) - len(self._tracks)
        if not count:
            return
        new = [Track(*key) for key in itertools.islice(reversed(self._track_codes), count)][::-1]
        self._tracks += new
        bins = [
            self._process_codes[t.pid] * _SHAPE_COUNT + _SHAPES.get(t.phase, OTHER) for t in new
        ]
        self._bin_of_track = np.append(self._bin_of_track, bins)
        check_counts(len(self._process_codes), len(self._tracks))

    def _add_to_bin(self, code: int, events: list[Event], tracks: np.ndarray) -> None:
        shape = code % _SHAPE_COUNT
        if shape == METADATA:
            self._note_metadata(events)
        elif shape == OTHER:
            self._unsupported_count += len(events)
        elif self._metadata.process_names.get(events[0].pid) != OVERLAP_PROCESS:
            values = _flow_ids(events) if shape == FLOW else [e.args for e in events]
            text, ends = cells.lines_of(values)
            columns = self._columns(shape, events) | {
                "track": tracks,
                "text": np.frombuffer(text, np.uint8),
                "size": np.diff(ends, prepend=0).astype(np.int32),
            }
            if shape == FLOW:
                columns["key"] = cells.keys_of(text, ends)
            self._bins[code].append(columns)

    def _columns(self, shape: int, events: list[Event]) -> dict[str, np.ndarray]:
        start_ns = cells.from_base(cells.nanoseconds_of([e.ts for e in events]), self._base_ns)
        columns, names = {"start_ns": start_ns}, self._name_codes
        if shape == COUNTER:
            columns["name"] = np.fromiter([names[_counter_name(e)] for e in events], np.int32)
        elif shape != FLOW:
            columns["name"] = np.fromiter([names[e.name] for e in events], np.int32)
        if shape == SLICE:
            columns["duration_ns"] = whole_numbers(np.array([e.dur for e in events], float), 1000)
        if shape == HALF:
            columns["pair"] = np.fromiter([self._pair_codes[_pair(e)] for e in events], np.int32)
        return columns

    def _note_metadata(self, events: list[Event]) -> None:
        for event in events:
            with contextlib.suppress(*cells.UNDECODABLE, KeyError, TypeError, ValueError):
                arguments = msgspec.json.decode(event.args)
                if event.name == "process_name":
                    self._metadata.process_names[event.pid] = str(arguments["name"])
                elif event.name == "process_labels":
                    self._metadata.process_labels[event.pid] = str(arguments["labels"])
                elif event.name == "thread_name":
                    self._metadata.thread_names[event.pid, event.tid] = str(arguments["name"])
                elif event.name == "process_sort_index":
                    self._metadata.process_order[event.pid] = _sort_index(arguments)
                elif event.name == "thread_sort_index":
                    self._metadata.thread_order[event.pid, event.tid] = _sort_index(arguments)


def check_counts(processes: int, tracks: int) -> None:
    if processes > MAX_PROCESSES or tracks > MAX_TRACKS:
        message = _("The trace has more than {processes:,} processes or {tracks:,} tracks.")
        raise ProfileError(message.format(processes=MAX_PROCESSES, tracks=MAX_TRACKS))


def _sort_index(arguments: dict[str, Any]) -> int:
    return min(max(int(arguments["sort_index"]), -(2**62)), 2**62)


def _pair(half: Event) -> object:
    """The key that pairs a beginning with its end: the thread or, if asynchronous, an id."""
    if half.ph in "BE":
        return half.pid, half.tid
    is_global = isinstance(half.id2, dict) and "global" in half.id2
    return None if is_global else half.pid, half.cat, str(half.scope), _id_text(half)


def _id_text(event: Event) -> str:
    """Returns an event's id. `id2` holds it under `local` or `global`."""
    if isinstance(event.id2, dict):
        return str(event.id2.get("local", event.id2.get("global")))
    return str(event.id, "utf-8").strip('"')


def _flow_ids(ends: list[Event]) -> list[msgspec.Raw]:
    return [end.id if end.id2 is None else _scoped_id(end) for end in ends]


def _scoped_id(end: Event) -> msgspec.Raw:
    is_local = isinstance(end.id2, dict) and "local" in end.id2
    return msgspec.Raw(msgspec.json.encode(f"{end.pid}:" * is_local + _id_text(end)))


def _counter_name(counter: Event) -> Label:
    """Returns a counter's name with its id, if any, since each id is a counter of its own."""
    if counter.id == _NO_ID and counter.id2 is None:
        return counter.name
    return f"{counter.name} {_id_text(counter)}"
