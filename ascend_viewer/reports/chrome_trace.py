"""The timeline as Chrome trace JSON, under the vendor's names for processes, threads and flows.

Times are counted from the first slice. Viewers hold microseconds in a double, which at wall-clock
times steps by 250 ns and would make neighbouring kernels overlap.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow as pa

from ascend_viewer.analysis.communication.clocks import clock_shifts_ns
from ascend_viewer.analysis.timeline.arrows import launches_in
from ascend_viewer.analysis.timeline.lanes import TABLES, Origin, Track, TrackKind
from ascend_viewer.analysis.timeline.tracks import OVERLAP_NAMES
from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.model.profile import Rank
from ascend_viewer.readers.discovery.own_outputs import TRACE_START
from ascend_viewer.readers.trace.device import OWN_CATEGORIES
from ascend_viewer.reports.json_text import (
    joined,
    literals,
    microseconds,
    objects,
    quoted,
)
from ascend_viewer.store.timeline import timeline_of

_CHUNK_ROWS = 65_536
_PLACES_A_RANK = 1000
_FIRST_MADE_UP_THREAD = 1 << 30
_PROCESSES = {
    TrackKind.STEPS: "Steps",
    TrackKind.STREAM: "Ascend Hardware",
    TrackKind.COLLECTIVES: "Communication",
    TrackKind.PLANE: "Communication",
    TrackKind.OVERLAP: "Overlap Analysis",
    TrackKind.FRAMEWORK: "Python",
    TrackKind.PYTHON: "Python",
    TrackKind.USER: "CANN",
    TrackKind.CANN: "CANN",
}
_VENDOR_NAMES = {
    OVERLAP_NAMES["not_overlapped"]: "Communication(Not Overlapped)",
    OVERLAP_NAMES["free"]: "Free",
}
_CATEGORIES = {"operator": "cpu_op", "python": "python_function", "gc": "GC"}
_CALL_PREFIXES = {"acl": "AscendCL", "communication": "Hccl"}
_HOST_FLOWS = {"queue": "async_task_queue", "backward": "fwdbwd"}
_TASK_ARGUMENTS = {
    "Physic Stream Id": "stream",
    "Task Id": "task",
    "Subtask Id": "context",
    "Model Id": "model",
}
_ARGUMENTS = {
    "operators": {
        "Task Type": "core",
        **_TASK_ARGUMENTS,
        "OP Type": "type",
        "Input Shapes": "input_shapes",
        "Input Data Types": "input_types",
        "Output Shapes": "output_shapes",
    },
    "tasks": {"Task Type": "kind", **_TASK_ARGUMENTS},
    "instruction_runs": {"activity": "activity"},
    "pypto_tasks": {"root": "root", "call": "call", "leaf": "leaf"},
    "transfers": {
        "task type": "name",
        "stream id": "stream",
        "src rank": "source_rank",
        "dst rank": "target_rank",
        "size(Byte)": "bytes",
        "link type": "link",
        "transport type": "transport",
    },
    "calls": {"item_id": "item"},
    "framework_calls": {
        "Input Dims": "input_shapes",
        "Input type": "input_types",
        "Call stack": "stack",
        "correlation_id": "correlation",
    },
    "events": {},
    "collective_times": {},
}


def write_chrome_trace(ranks: Sequence[Rank], file: Path) -> None:
    """One file for all ranks, aligned on their collectives. Stray timestamps are left out."""
    shifts_ns = [shift_ns or 0 for shift_ns in clock_shifts_ns(ranks)]
    extents_ns = [timeline_of(rank, merged=False).extent_ns for rank in ranks]
    starts_ns = [
        extent[0] + shift for extent, shift in zip(extents_ns, shifts_ns, strict=True) if extent
    ]
    has_distinct_devices = len({rank.device for rank in ranks} - {None}) == len(ranks)
    with atomic_file(file) as stream:
        stream.write(f'{TRACE_START % min(starts_ns, default=0)}"traceEvents":[\n'.encode())
        output = _Output(stream)
        writers = []
        for rank, extent_ns, shift_ns in zip(ranks, extents_ns, shifts_ns, strict=True):
            if extent_ns:
                label = f"NPU {rank.device}" if has_distinct_devices else rank.label
                writers.append(
                    _RankWriter(output, rank, label, extent_ns, min(starts_ns) - shift_ns)
                )
        for writer in writers:
            writer.write()
        stream.write(b"\n]}\n")


class _Output:
    """The events of the file, and the numbers that must be unique in it."""

    def __init__(self, stream: BinaryIO) -> None:
        self.pids = itertools.count(1)
        self._stream = stream
        self._separator = b""
        self._flow_count = 0

    def metadata(self, what: str, pid: int, tid: int = 0, **arguments: Any) -> None:
        event = {"ph": "M", "name": what, "pid": pid, "tid": tid, "args": arguments}
        self._stream.write(self._separator + msgspec.json.encode(event))
        self._separator = b",\n"

    def events(self, *pieces: str | pa.Array) -> None:
        """Writes an event for each row.

        Some metadata must come first, since each begins with a comma.
        """
        self._stream.write(arrow.string_bytes(joined(",\n{", *pieces, "}")))

    def flow_ids(self, count: int) -> pa.Array:
        self._flow_count += count
        return literals(np.arange(self._flow_count - count, self._flow_count) + 1)


class _RankWriter:
    def __init__(
        self, output: _Output, rank: Rank, label: str, extent_ns: tuple[int, int], zero_ns: int
    ) -> None:
        self._output, self._rank, self._label = output, rank, label
        self._extent_ns, self._zero_ns = extent_ns, zero_ns
        self._timeline = timeline_of(rank, merged=False)
        self._pids: dict[str, int] = {}
        self._made_up_threads = itertools.count(_FIRST_MADE_UP_THREAD)
        self._pid(_PROCESSES[TrackKind.STREAM])  # so that the head of the file names every device

    def write(self) -> None:
        for track in sorted(self._timeline.tracks, key=_planes_after_their_group):
            if track.kind.is_curve:
                self._write_curve(track)
            elif (track.kind, track.name) != (TrackKind.STEPS, "inferred"):
                self._write_track(track)
        flows = self._rank.table("flows")
        for kind, category in _HOST_FLOWS.items():
            for part in _chunks(flows.take(flows["kind"].isin(kind) & known(flows["to_thread"]))):
                self._write_flows(category, "Python", self._pid("Python"), part)

    def _write_track(self, track: Track) -> None:
        pid = self._pid(_PROCESSES.get(track.kind) or track.group or "Events")
        tid = track.number
        if tid is None or track.kind in (TrackKind.PLANE, TrackKind.PIPE):
            tid = next(self._made_up_threads)
        self._output.metadata("thread_name", pid, tid, name=_thread_name(track))
        for slices in _chunks(self._timeline.slices.take(self._timeline.span_of(track))):
            slices = slices.take(self._in_extent(slices["start_ns"]))
            slices = slices.assign(**self._timeline.styles.take(slices["style"]).columns)
            for origin in map(Origin, np.unique(slices["origin"])):
                self._write_slices(slices.take(slices["origin"] == origin), origin, pid, tid)

    def _write_slices(self, slices: Frame, origin: Origin, pid: int, tid: int) -> None:
        names = slices["name"].compact().fill(Text.repeat("", len(slices)))
        pieces: list[str | pa.Array] = []
        if table := TABLES.get(origin):
            columns, source = _ARGUMENTS[table], self._rank.table(table)
            fields = {key: source[column][slices["row"]] for key, column in columns.items()}
            if origin is Origin.OPERATOR:  # the vendor's word for a kernel on an unknown core
                fields["Task Type"] = fields["Task Type"].fill(Text.repeat("Other", len(slices)))
            stated = source["arguments"][slices["row"]] if "arguments" in source else None
            pieces += [',"args":', objects(fields, stated)]
            if table in OWN_CATEGORIES:
                pieces.append(f',"cat":"{OWN_CATEGORIES[table]}"')
        if origin in (Origin.CALL, Origin.FRAMEWORK_CALL):
            levels = source["level"][slices["row"]].fill(Text.repeat("other", len(slices)))
            if origin is Origin.CALL:
                names = _prefixed(levels, names)
            else:
                pieces += [',"cat":', literals(levels.map(lambda x: _CATEGORIES.get(x, x)))]
        elif origin is Origin.OVERLAP:
            names = names.map(lambda name: _VENDOR_NAMES.get(name, name))
        elif origin is Origin.STEP:
            names = names.map("Step {}".format)
            pieces.append(',"cat":"Iteration Time"')
        self._output.events(
            *(f'"ph":"X","pid":{pid},"tid":{tid},"name":', literals(names)),
            *(',"ts":', self._times(slices["start_ns"])),
            *(',"dur":', microseconds(slices["end_ns"] - slices["start_ns"]), *pieces),
        )
        if table in ("operators", "tasks"):
            self._write_launches(table, slices, pid, tid)

    def _write_launches(self, table: str, slices: Frame, pid: int, tid: int) -> None:
        launches = launches_in(self._rank, table).take(slices["row"])
        for category, process, prefix, caller in (
            ("HostToDevice", "CANN", "launch", "call"),
            ("async_npu", "Python", "origin", "framework_call"),
        ):
            flows = Frame(
                from_ns=launches[f"{prefix}_ns"],
                from_thread=launches[f"{prefix}_thread"],
                to_ns=slices["start_ns"],
                to_thread=np.full(len(slices), tid),
            )
            self._write_flows(category, process, pid, flows.take(launches[caller] >= 0))

    def _write_flows(self, category: str, from_process: str, to_pid: int, flows: Frame) -> None:
        is_whole = self._in_extent(flows["from_ns"]) & self._in_extent(flows["to_ns"])
        if not (flows := flows.take(is_whole & known(flows["from_thread"]))):
            return
        ids = self._output.flow_ids(len(flows))
        for phase, pid, end in (
            ('"s"', self._pid(from_process), "from"),
            ('"f","bp":"e"', to_pid, "to"),
        ):
            self._output.events(
                *(f'"ph":{phase},"cat":"{category}","name":"{category}","id":', ids),
                *(f',"pid":{pid},"tid":', literals(flows[f"{end}_thread"])),
                *(',"ts":', self._times(flows[f"{end}_ns"])),
            )

    def _write_curve(self, track: Track) -> None:
        pid = self._pid("Counters")
        points = self._timeline.points.take(slice(track.points.start, track.points.stop))
        for part in _chunks(points.take(self._in_extent(points["time_ns"]))):
            self._output.events(
                f'"ph":"C","pid":{pid},"name":{quoted(track.name or "")},"ts":',
                self._times(part["time_ns"]),
                *(',"args":', objects({track.group or "value": part["value"]})),
            )

    def _pid(self, process: str) -> int:
        if process not in self._pids:
            pid = self._pids[process] = next(self._output.pids)
            place = min(self._pids.values()) * _PLACES_A_RANK + len(self._pids)
            self._output.metadata("process_name", pid, name=process)
            self._output.metadata("process_labels", pid, labels=self._label)
            self._output.metadata("process_sort_index", pid, sort_index=place)
        return self._pids[process]

    def _in_extent(self, time_ns: np.ndarray) -> np.ndarray:
        return (time_ns >= self._extent_ns[0]) & (time_ns <= self._extent_ns[1])

    def _times(self, time_ns: np.ndarray) -> pa.Array:
        return microseconds(time_ns - self._zero_ns)


def _planes_after_their_group(track: Track) -> tuple[int, str]:
    is_communication = track.kind in (TrackKind.COLLECTIVES, TrackKind.PLANE)
    return (TrackKind.COLLECTIVES, track.group or "") if is_communication else (track.kind, "")


def _thread_name(track: Track) -> str:
    if track.kind is TrackKind.COLLECTIVES:
        return f"Group {track.group} Communication" if track.group else "Communication"
    if track.kind is TrackKind.OVERLAP and track.name:
        return _VENDOR_NAMES.get(track.name, track.name)
    if track.kind is TrackKind.PIPE:
        return f"{track.name} waits" if track.number else track.name or "Pipe"
    if track.number is None:
        return track.name or _PROCESSES.get(track.kind, "Events")
    word = {TrackKind.STREAM: "Stream", TrackKind.PLANE: "Plane"}.get(track.kind, "Thread")
    return f"{word} {track.number}"


def _prefixed(levels: Text, names: Text) -> Text:
    """Names CANN calls as the vendor does, such as `AscendCL@aclrtMemcpy`."""
    prefixes = levels.map(lambda level: _CALL_PREFIXES.get(level, level.capitalize()))
    plain = (text.to_arrow().dictionary_decode() for text in (prefixes, names))
    return Text.from_arrow(joined(next(plain), "@", next(plain)))


def _chunks(frame: Frame) -> Iterator[Frame]:
    for first in range(0, len(frame), _CHUNK_ROWS):
        yield frame.take(slice(first, first + _CHUNK_ROWS))
