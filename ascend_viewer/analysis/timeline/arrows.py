"""The arrows of a slice: the calls that launched it, and the work that it launched."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.host.launches import launches_of, operator_launches
from ascend_viewer.analysis.operators.columns import SAME_START_NS
from ascend_viewer.analysis.pypto.schedule import dependencies_of, schedule_of
from ascend_viewer.analysis.timeline.lanes import TABLES, Origin, Slice, Timeline, Track, TrackKind
from ascend_viewer.analysis.timeline.pypto import slices_of_tasks
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Rank, per_rank

MOST_ARROWS = 24
_MOST_CANDIDATES = 200
_DEVICE_TABLES = ("operators", "tasks")
_CALLERS = (("launch", "call", "calls"), ("origin", "framework_call", "framework_calls"))


class Arrow(NamedTuple):
    kind: str
    """A kind of the `flows` table, or `flag` or `dependency`."""
    source: Slice
    source_ns: int
    target: Slice

    @property
    def target_ns(self) -> int:
        """Where the arrow ends: at the end of the wait that a flag leads to, else at the start."""
        return (
            self.target.end_ns if self.target.origin is Origin.INSTRUCTION else self.target.start_ns
        )


@per_rank
def launches_in(rank: Rank, table: str) -> Frame:
    """`launches_of` the operators or the tasks."""
    if table == "operators":
        return operator_launches(rank)
    return launches_of(rank, rank.table("tasks"))


def arrows_of(rank: Rank, timeline: Timeline, found: Slice) -> list[Arrow]:
    """The first `MOST_ARROWS` arrows that begin or end at a slice."""
    if found.origin is Origin.INSTRUCTION:
        flags = timeline.flags
        return flag_arrows(
            timeline, flags.take((flags["set"] == found.number) | (flags["wait"] == found.number))
        )
    if found.track.kind is TrackKind.CORE:
        return _dependencies(rank, timeline, found.row)
    if TABLES.get(found.origin) in _DEVICE_TABLES:
        arrows = list(_callers(rank, timeline, found))
    elif found.track.kind.is_on_host:
        arrows = list(islice(_launched(rank, timeline, found), MOST_ARROWS))
    else:
        arrows = []
    return [*_other_flows(rank, timeline, found), *arrows][:MOST_ARROWS]


def call_stack(rank: Rank, timeline: Timeline, found: Slice) -> list[str]:
    """The Python frames around a host slice, innermost first; none where none were recorded."""
    if TABLES.get(found.origin) == "framework_calls":
        stacks = rank.table("framework_calls")["stack"]
        for around in reversed(timeline.stack_at(found.track, found.start_ns)):
            if around.lane <= found.lane and (stack := stacks[around.row]):
                return stack.splitlines()
    frames = [
        frame.name
        for track in timeline.tracks
        if track.kind is TrackKind.PYTHON and track.number == found.track.number
        for frame in timeline.stack_at(track, found.start_ns)
        if frame.end_ns >= found.end_ns and (track is not found.track or frame.lane < found.lane)
    ]
    return frames[::-1] if found.track.kind.is_on_host else []


def flag_arrows(timeline: Timeline, links: Frame) -> list[Arrow]:
    """Returns the arrows of some rows of `timeline.flags`."""
    sets, waits = (map(timeline.numbered, links[key].tolist()) for key in ("set", "wait"))
    return [Arrow("flag", one, one.end_ns, wait) for one, wait in zip(sets, waits, strict=True)]


def _dependencies(rank: Rank, timeline: Timeline, row: int) -> list[Arrow]:
    """Returns a PyPTO task's arrows: from its latest predecessors and to its first successors."""
    graph, end_ns = dependencies_of(rank), schedule_of(rank).end_ns
    before = graph.predecessors(row)
    itself, sources, targets = (
        [*map(timeline.numbered, slices_of_tasks(timeline, rows[:MOST_ARROWS]))]
        for rows in (np.array([row]), before[np.argsort(-end_ns[before])], graph.successors(row))
    )
    pairs = [*product(sources, itself), *product(itself, targets)]
    return [Arrow("dependency", source, source.end_ns, target) for source, target in pairs]


def _callers(rank: Rank, timeline: Timeline, work: Slice) -> Iterator[Arrow]:
    launch = launches_in(rank, TABLES[work.origin]).row(work.row)
    for kind, column, table in _CALLERS:
        if launch[column] >= 0 and (caller := _slice_of(rank, timeline, table, launch[column])):
            yield Arrow(kind, caller, launch[f"{kind}_ns"], work)


def _launched(rank: Rank, timeline: Timeline, call: Slice) -> Iterator[Arrow]:
    """The device work that a call, or any call inside it, asked for."""
    seen: set[int] = set()
    for table in _DEVICE_TABLES:
        launches = launches_in(rank, table)
        for kind, _column, _table in _CALLERS:
            time_ns = launches[f"{kind}_ns"]
            inside = _within(call, time_ns) & (launches[f"{kind}_thread"] == call.track.number)
            for row in np.flatnonzero(inside)[:_MOST_CANDIDATES].tolist():
                work = _slice_of(rank, timeline, table, row)
                if work and work.number not in seen:
                    seen.add(work.number)
                    yield Arrow(kind, call, int(time_ns[row]), work)


def _other_flows(rank: Rank, timeline: Timeline, found: Slice) -> Iterator[Arrow]:
    """Queue items, backward operators, and whatever else a trace connects."""
    flows = rank.table("flows")
    touches = np.zeros(len(flows), bool)
    for end in ("from", "to"):
        here = _within(found, flows[f"{end}_ns"])
        if found.track.kind.is_on_host:
            here &= flows[f"{end}_thread"] == found.track.number
        touches |= here
    touches &= ~flows["kind"].isin("launch", "origin")
    for flow in map(flows.row, np.flatnonzero(touches)[:_MOST_CANDIDATES]):
        source = _end_of_flow(timeline, flow["from_ns"], flow["from_thread"], None)
        target = _end_of_flow(timeline, flow["to_ns"], flow["to_thread"], flow["to_stream"])
        if source and target and found.number in (source.number, target.number):
            yield Arrow(flow["kind"] or "", source, flow["from_ns"], target)


def _end_of_flow(
    timeline: Timeline, time_ns: int | None, thread: int | None, stream: int | None
) -> Slice | None:
    """The slice that starts at the moment or, on a thread, the shortest around it."""
    if time_ns is None:
        return None
    if thread is None:
        streams = (track for track in timeline.tracks if track.kind is TrackKind.STREAM)
        tracks = [track for track in streams if track.is_merged or track.number == stream]
        tracks += [track for track in timeline.tracks if track.kind is TrackKind.EVENTS]
        return next(iter(timeline.starting_near(tracks, time_ns, SAME_START_NS)), None)
    tracks = [track for track in timeline.tracks if _is_of_thread(track, thread)]
    # A trace's own threads are known only by name, which need not hold their number.
    tracks = tracks or [track for track in timeline.tracks if track.kind is TrackKind.EVENTS]
    around = [found for track in tracks for found in timeline.stack_at(track, time_ns)]
    return min(around, key=lambda s: (s.start_ns != time_ns, s.duration_ns), default=None)


def _is_of_thread(track: Track, thread: int) -> bool:
    if track.kind is TrackKind.EVENTS:
        return str(thread) in (track.name or "").split()
    return track.kind.is_on_host and track.kind is not TrackKind.PYTHON and track.number == thread


def _within(found: Slice, time_ns: np.ndarray) -> np.ndarray:
    return (time_ns >= found.start_ns) & (time_ns <= found.end_ns)


def _slice_of(rank: Rank, timeline: Timeline, table: str, row: int) -> Slice | None:
    return timeline.slice_of_row(table, row, int(rank.table(table)["start_ns"][row]))
