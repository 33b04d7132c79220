"""The critical path, its summary, and the steps that a speed-up would give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.critical.extent import Extent, extent_of, extents_of, step_rows_in
from ascend_viewer.analysis.critical.graph import graph_of
from ascend_viewer.analysis.critical.path import STRETCH_NAMES, Stretch, critical_path
from ascend_viewer.analysis.critical.what_if import (
    Basis,
    CannotTell,
    Speedup,
    basis_of,
    savings_by_step,
)
from ascend_viewer.analysis.operators.columns import since_origin_ns, types_or_names
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import BLOCK, DURATION, OP_TYPE, START, STEP
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows

_KIND = Column(
    "kind",
    N_("Kind"),
    help=N_(
        "Launch is the time from a launch to its task's start. Dispatch is the time that the "
        "device takes between one task and the next. Unknown is a wait whose cause is not recorded."
    ),
    is_coded=True,
)
_PATH_COLUMNS = (
    STEP,
    START,
    DURATION,
    _KIND,
    Column(
        "name",
        N_("Name"),
        help=N_("The task that runs or is about to start, or the call that the host is in."),
        is_name=True,
    ),
    Column("stream", N_("Stream"), Kind.ID),
    OP_TYPE,
)
_SUM_COLUMNS = (
    Column(
        "pathTime",
        N_("On the Path"),
        Kind.MICROSECONDS,
        help=N_("The time for which the step was waiting for this."),
        adds_up=True,
    ),
    Column(
        "totalTime",
        N_("Total Time"),
        Kind.MICROSECONDS,
        help=N_("The time of all these operators, on the path or not."),
    ),
    Column(
        "share", N_("Share"), Kind.PERCENT, help=N_("Its part of the path's time."), adds_up=True
    ),
)
_TYPE_COLUMNS = (_KIND, replace(OP_TYPE, is_name=True), *_SUM_COLUMNS)
_BLOCK_COLUMNS = (replace(BLOCK, is_name=True), *_SUM_COLUMNS)
_WHAT_IF_COLUMNS = (
    STEP,
    Column("measured", N_("Measured"), Kind.MICROSECONDS, adds_up=True),
    Column("predicted", N_("Predicted, at Most"), Kind.MICROSECONDS, adds_up=True),
    Column("predictedLow", N_("Predicted, at Least"), Kind.MICROSECONDS, adds_up=True),
    Column("saving", N_("Saving, at Least"), Kind.MICROSECONDS, adds_up=True),
    Column("basis", N_("Basis"), is_coded=True),
)
_WHY_EMPTY = N_(
    "No operator in the chosen scope has a start time. The critical path comes from a raw "
    "capture, a trace or a database, and in part from op_summary.csv or kernel_details.csv."
)
_BASIS_NOTICES = {
    Basis.DEVICE_ONLY: "path-without-launches",
    Basis.NO_SYNCHRONIZATION: "path-without-synchronization",
}


class _Path(NamedTuple):
    stretches: Frame
    steps: Frame
    notices: list[Notice]


def path_table(scope: Scope, *, first_part: bool = False) -> Table:
    """Lists the critical path. Its data also holds the columns of `critical_path`.

    With `first_part`, here and below, a long scope is cut so that a page need not wait for it.
    """
    if (found := _path_of(scope, first_part)) is None:
        return _empty(_PATH_COLUMNS)
    path = found.stretches
    data = path.assign(
        startTime=since_origin_ns(scope.rank, path["start_ns"]),
        duration=path["duration_ns"],
        kind=Text.coded(path["stretch"], STRETCH_NAMES),
        opType=take_or_unknown(types_or_names(scope.rank), path["operator"]),
    )
    columns = hiding_unknown(_PATH_COLUMNS, data)
    return Table(columns, data, notices=found.notices, why_empty=_(_WHY_EMPTY), scope=scope)


def types_table(scope: Scope, *, first_part: bool = False) -> Table:
    """Sums the path by type. Types off the path have a row too, to show that they gain nothing."""
    if (path := _path_of(scope, first_part)) is None or not path.stretches:
        return _empty(_TYPE_COLUMNS)
    sums = _sums(scope, path, types_or_names(scope.rank), "kind", "name")
    data = sums.assign(kind=Text.coded(sums["kind"], STRETCH_NAMES), opType=sums["name"])
    return Table(
        _TYPE_COLUMNS, data, sort="pathTime", descending=True, notices=path.notices, scope=scope
    )


def blocks_table(scope: Scope, *, first_part: bool = False) -> Table:
    """The path's operators by block. Shares are of the whole path, so they fall short of 100."""
    blocks = structure_of(scope.rank).operators["block"]
    if not blocks.known.any():
        return replace(_empty(_BLOCK_COLUMNS), why_empty=_("No layers were found on this rank."))
    if (path := _path_of(scope, first_part)) is None or not path.stretches:
        return _empty(_BLOCK_COLUMNS)
    sums = _sums(scope, path, blocks, "name")
    data = sums.assign(block=sums["name"]).take(sums["name"].known)
    return Table(
        _BLOCK_COLUMNS, data, sort="pathTime", descending=True, notices=path.notices, scope=scope
    )


def _path_of(scope: Scope, first_part: bool) -> _Path | None:
    def walk() -> _Path | None:
        if not (extents := extents_of(scope, first_only=first_part)):
            return None
        return _Path(
            Frame.concat([critical_path(scope, extent) for extent in extents]),
            Frame.concat([extent.steps for extent in extents]),
            _notices(scope, extents),
        )

    return scope.rank.memo(_path_of).get((*scope.filters.items(), first_part), walk)


def _sums(scope: Scope, path: _Path, names: Text, *keys: str) -> Frame:
    """Sums the path's time and all operators' time by `kind`, by `name`, or by both."""
    operators, stretches = scope.rank.operators, path.stretches
    rows = np.arange(path.steps["first_row"][0], path.steps["stop_row"][-1])
    rows = rows[operators_in(scope)[rows]]
    on_path = Frame(
        kind=stretches["stretch"],
        name=take_or_unknown(names, stretches["operator"]),
        pathTime=stretches["duration_ns"],
    )
    in_all = Frame(
        kind=np.where(operators["is_communication"][rows], Stretch.COMMUNICATION, Stretch.COMPUTE),
        name=names[rows],
        pathTime=np.zeros(len(rows), np.int64),
        totalTime=operators["duration_ns"][rows],
    )
    sums = group_by(Frame.concat([on_path, in_all]), *keys).agg(
        pathTime=("pathTime", "sum"), totalTime=("totalTime", "sum")
    )
    sums = sums.take(np.lexsort((-np.maximum(sums["totalTime"], 0), -sums["pathTime"])))
    return sums.assign(share=100 * sums["pathTime"] / max(sums["pathTime"].sum(), 1))


def basis_in(scope: Scope) -> Basis:
    """Returns what the path rests on, judged by the first part of the scope."""
    return basis_of(graph_of(scope.rank, extent_of(scope, step_rows_in(scope)).rows))


def what_if_table(scope: Scope, speedup: Speedup, *, first_part: bool = False) -> Table:
    """Predicts each step, or raises `CannotTell` if the capture lacks what that needs."""
    if not (extents := extents_of(scope, first_only=first_part)):
        raise CannotTell(_(_WHY_EMPTY))
    data = Frame.concat([_predictions(scope, extent, speedup) for extent in extents])
    notices = [*_notices(scope, extents), *assumptions(scope)]
    return Table(_WHAT_IF_COLUMNS, data, notices=notices, scope=scope)


def _predictions(scope: Scope, extent: Extent, speedup: Speedup) -> Frame:
    steps = savings_by_step(scope, extent, speedup)
    measured_ns = steps["end_ns"] - steps["start_ns"]
    return Frame(
        step=steps["step"],
        measured=measured_ns,
        predicted=measured_ns - steps["low_ns"],
        predictedLow=measured_ns - steps["high_ns"],
        saving=steps["low_ns"],
        basis=Text.repeat(str(basis_of(graph_of(scope.rank, extent.rows))), len(steps)),
    )


def assumptions(scope: Scope) -> list[Notice]:
    """Returns the notices that apply to every prediction for this rank."""
    notices = [Notice.of("prediction-assumes")]
    if scope.rank.operators["is_communication"].any():
        notices.append(Notice.of("prediction-of-collectives"))
    return notices


def _notices(scope: Scope, extents: list[Extent]) -> list[Notice]:
    first, last = extents[0], extents[-1]
    code = _BASIS_NOTICES.get(basis_of(graph_of(scope.rank, last.rows)))
    notices = [Notice.of(code)] if code else []
    if not last.is_whole:
        ends_ns = np.array([first.steps["start_ns"][0], last.steps["end_ns"][-1]])
        start, end = (since_origin_ns(scope.rank, ends_ns) / 1e6).tolist()
        notices.append(Notice.of("path-in-part", start=start, end=end))
    return notices


def _empty(columns: tuple[Column, ...]) -> Table:
    return Table(columns, no_rows(columns), why_empty=_(_WHY_EMPTY))


TABLES = (
    TableSpec("critical-path", N_("Critical Path"), path_table),
    TableSpec("critical-types", N_("Critical Path by Type"), types_table),
    TableSpec("critical-blocks", N_("Critical Path by Block"), blocks_table),
)
