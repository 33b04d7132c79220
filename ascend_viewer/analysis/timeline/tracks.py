"""Which rows of a rank's tables go on which tracks."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.collectives import collective_kinds, listed_collectives
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.pypto.schedule import is_simulated
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.timeline import pypto
from ascend_viewer.analysis.timeline.instructions import colour_keys, pipe_keys
from ascend_viewer.analysis.timeline.kernels import tasks_of_operators
from ascend_viewer.analysis.timeline.lanes import Origin, TrackKind, TrackRole
from ascend_viewer.analysis.timeline.structure import TRACK_NAMES, structure_slices
from ascend_viewer.analysis.timeline.threads import thread_roles
from ascend_viewer.columns.frame import UNKNOWN, Frame, Values, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import USER_LEVEL, Role, empty_table
from ascend_viewer.model.scope import Scope

MANY_STREAMS = 24
"""With more streams than this, they share one track unless the user says otherwise."""

OVERLAP_NAMES = {
    "computing": N_("Computing"),
    "communication": N_("Communication"),
    "not_overlapped": N_("Exposed communication"),
    "free": N_("Idle"),
}
"""The overlap tracks' names, by the attribute of `Overlap` that is also their colour key."""


class TrackSlices(NamedTuple):
    """Slices for the tracks of one kind, in any order."""

    kind: TrackKind
    slices: Frame
    """start_ns, duration_ns, origin, row, name, colour_key, is_communication."""
    keys: Frame
    """Some of group, number and name: slices that agree in these share a track.

    Tracks are sorted by these columns in turn. Further columns may be given just for that order.
    """
    roles: Mapping[Any, str] = {}
    """`Track.role`, by the first column of `keys`."""


@per_rank
def has_many_streams(rank: Rank, *tables: str) -> bool:
    return any(group_rows(rank.table(name)["stream"]).size > MANY_STREAMS for name in tables)


def operator_tracks(rank: Rank, merged: bool) -> Iterator[TrackSlices]:
    """The tracks that need only the operators, which are read before the other tables."""
    yield _streams(rank, empty_table("tasks"), merged)
    yield _collectives(rank)
    yield from _overlap_tracks(rank)


def all_tracks(rank: Rank, merged: bool) -> Iterator[TrackSlices]:
    """Yields every kind of track in order. With `merged`, all streams' kernels share one track."""
    if rank.table("instruction_runs"):
        yield _pipes(rank.table("instruction_runs"))
        return
    if rank.table("pypto_tasks"):
        yield _cores(rank)
        return
    yield _steps(rank)
    yield _structure(rank)
    yield _streams(rank, rank.table("tasks"), merged)
    yield _stated_collectives(rank) if has_only_stated_collectives(rank) else _collectives(rank)
    yield from _overlap_tracks(rank)
    transfers = rank.table("transfers")
    planes = {"group": transfers["group"], "number": transfers["plane"]}
    yield _tracks(TrackKind.PLANE, transfers, Origin.TRANSFER, ~transfers["is_total"], **planes)
    yield from _host_tracks(rank.table("framework_calls"), rank.table("calls"))
    events = rank.table("events")
    threads = {
        "process_order": events["process_order"],
        "group": events["process"],
        "thread_order": events["thread_order"],
        "name": events["thread"],
    }
    yield _tracks(TrackKind.EVENTS, events, Origin.EVENT, np.ones(len(events), bool), **threads)


def has_only_stated_collectives(rank: Rank) -> bool:
    """Whether its collectives are known from the vendor's figures, and not as operators."""
    return bool((listed_collectives(rank)["row"] < 0).any())


def _host_tracks(framework: Frame, calls: Frame) -> Iterator[TrackSlices]:
    is_user, is_python = calls["level"].isin(USER_LEVEL), framework["level"].isin("python")
    roles = thread_roles(framework, calls)
    for kind, table, origin, chosen in (
        (TrackKind.USER, calls, Origin.CALL, is_user),
        (TrackKind.CANN, calls, Origin.CALL, ~is_user),
        (TrackKind.FRAMEWORK, framework, Origin.FRAMEWORK_CALL, ~is_python),
        (TrackKind.PYTHON, framework, Origin.FRAMEWORK_CALL, is_python),
    ):
        yield _tracks(kind, table, origin, chosen, number=table["thread"])._replace(roles=roles)


def _pipes(runs: Frame) -> TrackSlices:
    runs, everything = runs.assign(colour_key=colour_keys(runs)), np.ones(len(runs), bool)
    return _tracks(TrackKind.PIPE, runs, Origin.INSTRUCTION, everything, **pipe_keys(runs))


def _cores(rank: Rank) -> TrackSlices:
    tasks, waits, keys = pypto.task_slices(rank), pypto.wait_slices(rank), pypto.core_keys(rank)
    batches = (
        _tracks(TrackKind.CORE, tasks, Origin.PYPTO_TASK, np.ones(len(tasks), bool), **keys),
        _tracks(TrackKind.CORE, waits, Origin.PYPTO_WAIT, waits["duration_ns"] > 0, **keys),
    )
    kinds = [*keys["group"].labels, None] if is_simulated(rank) else []
    return TrackSlices(
        TrackKind.CORE,
        Frame.concat([batch.slices for batch in batches]),
        Frame.concat([batch.keys for batch in batches]),
        dict.fromkeys(kinds, TrackRole.SIMULATED),
    )


def _collectives(rank: Rank) -> TrackSlices:
    operators = rank.operators.assign(colour_key=types_or_names(rank))
    return _groups(rank, operators, Origin.OPERATOR, operators["role"].isin(Role.COLLECTIVE))


def _stated_collectives(rank: Rank) -> TrackSlices:
    stated = rank.table("collective_times")
    everything = np.ones(len(stated), bool)
    stated = stated.assign(colour_key=collective_kinds(stated["name"]), is_communication=everything)
    return _groups(rank, stated, Origin.COLLECTIVE, everything)


def _groups(rank: Rank, table: Frame, origin: Origin, chosen: np.ndarray) -> TrackSlices:
    tracks = _tracks(TrackKind.COLLECTIVES, table, origin, chosen, group=table["group"])
    return tracks._replace(roles=rank.facts.group_roles or {})


def _streams(rank: Rank, tasks: Frame, merged: bool) -> TrackSlices:
    operators = rank.operators.assign(colour_key=types_or_names(rank))
    task_rows = tasks_of_operators(operators, tasks)
    streams = np.where(
        task_rows >= 0, take_or_unknown(tasks["stream"], task_rows), operators["stream"]
    )
    streams = np.where(known(streams), streams, operators["stream"])
    is_kernel = ~operators["role"].isin(Role.COLLECTIVE)
    kernels = _tracks(TrackKind.STREAM, operators, Origin.OPERATOR, is_kernel, number=streams)

    is_other = np.ones(len(tasks), bool)
    is_other[task_rows[task_rows >= 0]] = False
    tasks = tasks.assign(name=tasks["name"].fill(tasks["kind"]), colour_key=tasks["kind"])
    others = [
        _tracks(TrackKind.STREAM, tasks, origin, is_other & chosen, number=tasks["stream"])
        for origin, chosen in (
            (Origin.TASK, ~tasks["unattributed"]),
            (Origin.UNATTRIBUTED, tasks["unattributed"]),
        )
    ]
    slices = Frame.concat([batch.slices for batch in (kernels, *others)])
    is_control = slices["origin"] == Origin.TASK
    if merged:  # a wait may last as long as many kernels, so it would push them down a lane
        names = Text.coded(is_control.astype(np.int32), ("kernels", "tasks"))
        return TrackSlices(
            TrackKind.STREAM, slices, Frame(name=names), {"kernels": TrackRole.KERNELS}
        )
    keys = Frame.concat([batch.keys for batch in (kernels, *others)])
    roles = dict.fromkeys(np.unique(keys["number"][~is_control]).tolist(), TrackRole.KERNELS)
    return TrackSlices(TrackKind.STREAM, slices, keys, roles)


def _overlap_tracks(rank: Rank) -> Iterator[TrackSlices]:
    overlap = overlap_in(Scope.of_rank(rank))
    for key, name in OVERLAP_NAMES.items():
        spans = getattr(overlap, key)
        table = Frame(
            start_ns=spans.start_ns,
            duration_ns=spans.end_ns - spans.start_ns,
            name=Text.repeat(name, len(spans)),
            colour_key=Text.repeat(key, len(spans)),
        )
        everything = np.ones(len(table), bool)
        yield _tracks(TrackKind.OVERLAP, table, Origin.OVERLAP, everything, name=table["name"])


def _steps(rank: Rank) -> TrackSlices:
    steps = steps_of(rank)
    table = Frame(
        start_ns=steps.start_ns,
        duration_ns=steps.end_ns - steps.start_ns,
        name=Text.of(map(str, steps.numbers.tolist())),
    )
    shown = (steps.start_ns != UNKNOWN) & (steps.is_marked or steps.is_inferred)
    how = Text.repeat("inferred" if steps.is_inferred else None, len(steps))
    return _tracks(TrackKind.STEPS, table, Origin.STEP, shown, name=how)


def _structure(rank: Rank) -> TrackSlices:
    slices = structure_slices(rank)
    keys = {"order": slices["track"], "name": Text.coded(slices["track"], TRACK_NAMES)}
    everything = np.ones(len(slices), bool)
    return _tracks(TrackKind.STRUCTURE, slices, Origin.STRUCTURE, everything, **keys)


def _tracks(
    kind: TrackKind, table: Frame, origin: Origin, chosen: np.ndarray, **keys: Values
) -> TrackSlices:
    slices = table.select("start_ns", "duration_ns", "name").assign(
        colour_key=table["colour_key" if "colour_key" in table else "name"],
        is_communication=(
            table["is_communication"] if "is_communication" in table else np.zeros(len(table), bool)
        ),
        origin=np.full(len(table), origin, np.int8),
        row=np.arange(len(table), dtype=np.int32),
    )
    return TrackSlices(kind, slices.take(chosen), Frame(keys).take(chosen))
