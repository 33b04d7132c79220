"""From a trace's files to the model's tables, one reading per device."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, part_of
from ascend_viewer.model.schema import conform
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.series import missing_slice_notices
from ascend_viewer.readers.trace import counters, device, host, kineto, pairs
from ascend_viewer.readers.trace.collect import COUNTER, HALF, SLICE
from ascend_viewer.readers.trace.files import are_iterations, files_to_read
from ascend_viewer.readers.trace.merge import Lines, events_in
from ascend_viewer.readers.trace.trace import (
    FRAMEWORK_LEVELS,
    ON_STREAMS,
    RUNTIME_CALLS,
    ProcessKind,
    Trace,
    TraceProcess,
)

_STREAMING_SHARE = 0.88
_COPIED_ROWS = 2**18
_STEP_TRACE_CATEGORIES = ("Iteration Time", "FP_BP Time", "Iteration Refresh", "Reduce", "GetNext")


class Piece(NamedTuple):
    device: int | None
    """The device that the rows belong to, or None for every device."""
    table: str
    rows: Frame


def read_trace(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    pieces, notices = _read(source, progress)
    if not pieces:
        notices.append(Notice.of("trace-empty", file=source.path))
    return _readings(pieces, notices)


def _read(source: Source, progress: Progress) -> tuple[list[Piece], list[Notice]]:
    files = files_to_read(source.files)
    events, notices = events_in(files, part_of(progress, 0, _STREAMING_SHARE))
    trace = Trace(events)
    skipped = Counter({"trace-unsupported-events": events.unsupported_count})
    _drop_untimed(trace, skipped)
    pieces = _pieces(trace, skipped)
    if are_iterations(files):
        pieces = [_without_duplicates(piece, skipped) for piece in pieces]
    notices += missing_slice_notices(files)
    notices += [Notice.of(code, file=source.path, count=n) for code, n in skipped.items() if n]
    return pieces, notices


def _without_duplicates(piece: Piece, skipped: Counter[str]) -> Piece:
    """Drops repeated rows: an edited copy of one iteration's file may be named like another."""
    keys = piece.rows.without("arguments").columns.values()  # an editor may format these anew
    rows = piece.rows.take(np.sort(group_rows(*keys).first_rows))
    if piece.table == "operators":
        skipped["rows-duplicated"] += len(piece.rows) - len(rows)
    return piece._replace(rows=rows)


def _readings(pieces: list[Piece], notices: list[Notice]) -> list[Reading]:
    devices: list[int | None] = [*sorted({p.device for p in pieces if p.device is not None})]
    return [
        Reading(
            _tables([piece for piece in pieces if piece.device in (number, None)]),
            Facts(device=number),
            list(notices),
        )
        for number in devices or [None]
    ]


def _drop_untimed(trace: Trace, skipped: Counter[str]) -> None:
    for (shape, pid), frame in list(trace.frames.items()):
        timed = known(frame["start_ns"])
        if shape == SLICE:
            timed &= frame["duration_ns"] >= 0
        if trace.processes[pid].kind is not ProcessKind.OVERLAP:
            skipped["untimed-records"] += int(np.count_nonzero(~timed))
        trace.frames[shape, pid] = frame.take(timed)


def _pieces(trace: Trace, skipped: Counter[str]) -> list[Piece]:
    parts = []
    with ThreadPoolExecutor(1) as pool:
        # Pairing needs no Python objects, so it runs beside the decoding of arguments.
        pairing = pool.submit(pairs.flows_of, trace)
        for process, slices in trace.of_shape(SLICE):
            parts += [(process, *table) for table in _slice_tables(trace, process, slices)]
    flows, skipped["trace-one-ended-flows"] = pairing.result()
    parts += [(process, "flows", arrows) for process, arrows in flows]
    if halves := [frame for _process, frame in trace.of_shape(HALF)]:
        # All together, because a slice with a global id may end in another process.
        slices, unmatched_count = pairs.slices_from_halves(trace, _stacked(halves))
        skipped["trace-unmatched-halves"] = unmatched_count
        pids = Text.of(repr(track.pid) for track in trace.tracks)[slices["track"]]
        for own in map(slices.take, group_rows(pids).rows()):
            process = trace.processes[trace.tracks[own["track"][0]].pid]
            parts.append((process, "events", _events(trace, own)))
    samples = [(process, counters.samples_of(rows)) for process, rows in trace.of_shape(COUNTER)]
    samples = counters.with_distinct_series([(process, rows) for process, rows in samples if rows])
    parts += [(process, "samples", rows) for process, rows in samples]
    return [
        Piece(_device_of(process, table), table, rows) for process, table, rows in parts if rows
    ]


def _device_of(process: TraceProcess, table: str) -> int | None:
    is_hosts = process.shares_host and table not in ("operators", "tasks", "flows")
    return None if is_hosts else process.device


def _slice_tables(
    trace: Trace, process: TraceProcess, slices: Frame
) -> Iterator[tuple[str, Frame]]:
    def in_categories(*categories: str) -> np.ndarray:
        return trace.categories.isin(*categories)[slices["track"]]

    if process.kind is ProcessKind.OVERLAP:
        return
    is_iteration = in_categories("Iteration Time")
    yield "steps", device.iterations_of(trace, slices.take(is_iteration))
    is_own = trace.phases.isin("X")[slices["track"]] & ~in_categories(*_STEP_TRACE_CATEGORIES)
    if process.kind is ProcessKind.FRAMEWORK:
        is_own &= in_categories(*FRAMEWORK_LEVELS)
    elif process.kind is ProcessKind.OTHER:
        is_own[:] = False
    elif process.kind is ProcessKind.KINETO:
        is_own &= in_categories(*ON_STREAMS, *RUNTIME_CALLS, *FRAMEWORK_LEVELS)
    yield "events", _events(trace, slices.take(~is_own & ~is_iteration))
    own = slices.take(is_own)
    if process.kind is ProcessKind.HARDWARE:
        tasks = device.tasks_of(trace, own)
        yield "tasks", tasks
        yield "operators", device.kernels_among(tasks, trace.categories[own["track"]])
    elif process.kind is ProcessKind.COMMUNICATION:
        yield from device.communication_of(trace, own).items()
    elif process.kind is ProcessKind.CANN:
        yield "calls", host.calls_of(trace, own)
    elif process.kind is ProcessKind.KINETO:
        tasks = own.take(trace.categories.isin(*ON_STREAMS)[own["track"]])
        yield from kineto.device_tables(trace, tasks)
        yield from kineto.host_tables(trace, own)
        if tasks and not trace.categories.isin(*pairs.KINETO_LAUNCHES).any():
            yield "flows", kineto.launches_by_correlation(trace, tasks)
    else:
        yield "framework_calls", host.framework_calls_of(trace, own)


def _events(trace: Trace, slices: Frame) -> Frame:
    labels = trace.track_labels.take(slices["track"]).columns if slices else {}
    return slices.select("start_ns", "duration_ns", "name", "arguments").assign(**labels)


def _tables(pieces: list[Piece]) -> dict[str, Frame]:
    parts = defaultdict(list)
    for _device, table, rows in pieces:
        parts[table].append(rows)
    tables = {table: _stacked(frames) for table, frames in parts.items()}
    if "steps" in tables:
        steps = conform("steps", tables["steps"])
        tables["steps"] = steps.take(
            group_rows(steps["step"], steps["model"], steps["on_host"]).first_rows
        )
    return tables


def _stacked(frames: list[Frame]) -> Frame:
    """One table that holds only the strings it uses."""
    plain = Frame.concat([f.select(*(name for name in f if name != "arguments")) for f in frames])
    columns = {name: c.compact() if isinstance(c, Text) else c for name, c in plain.columns.items()}
    if "arguments" in frames[0]:
        columns["arguments"] = _stacked_arguments([frame["arguments"] for frame in frames])
    return Frame(columns)


def _stacked_arguments(parts: list[Text]) -> Text:
    """As `Text.concat`, but without hashing, and without a copy of a part that stands alone."""
    if len(parts) == 1 and 2 * len(parts[0]) >= len(parts[0].values):
        return parts[0]
    lines = Lines()
    for part in parts:
        for first in range(0, len(part), _COPIED_ROWS):
            codes = part.codes[first : first + _COPIED_ROWS]
            block = part.values.take(arrow.to_arrow(codes, codes != NO_TEXT))
            _validity, offsets, text = (buffer or b"" for buffer in block.buffers())
            offsets = np.frombuffer(offsets, np.int64, len(block) + 1)
            lines.append(np.frombuffer(text, np.uint8, offsets[-1]), np.diff(offsets))
    return lines.finished(shortest=1)
