"""The critical path, its summary, and the steps that a speed-up would give."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.critical.extent import Extent, extent_of, steps_in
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
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import DURATION, OP_TYPE, START, STEP
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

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
_TYPE_COLUMNS = (
    _KIND,
    replace(OP_TYPE, is_name=True),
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
        help=N_("The time of all operators of this type, on the path or not."),
    ),
    Column(
        "share", N_("Share"), Kind.PERCENT, help=N_("Its part of the path's time."), adds_up=True
    ),
)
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


def path_table(scope: Scope) -> Table:
    """Its data also holds the columns of `critical_path`."""
    extent = extent_of(scope, steps_in(scope))
    if not extent.steps:
        return _empty(_PATH_COLUMNS)
    path = critical_path(scope, extent)
    data = path.assign(
        startTime=since_origin_ns(scope.rank, path["start_ns"]),
        duration=path["duration_ns"],
        kind=Text.coded(path["stretch"], STRETCH_NAMES),
        opType=take_or_unknown(types_or_names(scope.rank), path["operator"]),
    )
    columns = hiding_unknown(_PATH_COLUMNS, data)
    notices = _notices(scope, extent)
    return Table(columns, data, notices=notices, why_empty=_(_WHY_EMPTY), scope=scope)


def types_table(scope: Scope) -> Table:
    return summary_of(path_table(scope))


def summary_of(path: Table) -> Table:
    """Types that are not on the path have a row too: making them faster gains nothing."""
    if not path or (scope := path.scope) is None:
        return _empty(_TYPE_COLUMNS)
    operators, types = scope.rank.operators, types_or_names(scope.rank)
    steps = extent_of(scope, steps_in(scope)).steps
    rows = np.arange(steps["first_row"][0], steps["stop_row"][-1])
    rows = rows[operators_in(scope)[rows]]
    on_path = path.data.select("opType").assign(
        kind=path.data["stretch"], pathTime=path.data["duration"]
    )
    in_all = Frame(
        kind=np.where(operators["is_communication"][rows], Stretch.COMMUNICATION, Stretch.COMPUTE),
        opType=types[rows],
        pathTime=np.zeros(len(rows), np.int64),
        totalTime=operators["duration_ns"][rows],
    )
    sums = group_by(Frame.concat([on_path, in_all]), "kind", "opType").agg(
        pathTime=("pathTime", "sum"), totalTime=("totalTime", "sum")
    )
    sums = sums.take(np.lexsort((-np.maximum(sums["totalTime"], 0), -sums["pathTime"])))
    data = sums.assign(
        kind=Text.coded(sums["kind"], STRETCH_NAMES),
        share=100 * sums["pathTime"] / max(sums["pathTime"].sum(), 1),
    )
    return Table(
        _TYPE_COLUMNS, data, sort="pathTime", descending=True, notices=path.notices, scope=scope
    )


def basis_in(scope: Scope) -> Basis:
    """Of a scope that has a path."""
    return basis_of(graph_of(scope.rank, extent_of(scope, steps_in(scope)).rows))


def what_if_table(scope: Scope, speedup: Speedup) -> Table:
    """Raises `CannotTell` where the capture lacks what the prediction needs."""
    extent = extent_of(scope, steps_in(scope))
    if not extent.steps:
        raise CannotTell(_(_WHY_EMPTY))
    steps = savings_by_step(scope, extent, speedup)
    measured_ns = steps["end_ns"] - steps["start_ns"]
    data = Frame(
        step=steps["step"],
        measured=measured_ns,
        predicted=measured_ns - steps["low_ns"],
        predictedLow=measured_ns - steps["high_ns"],
        saving=steps["low_ns"],
        basis=Text.repeat(str(basis_of(graph_of(scope.rank, extent.rows))), len(steps)),
    )
    notices = [*_notices(scope, extent), *assumptions(scope)]
    return Table(_WHAT_IF_COLUMNS, data, notices=notices, scope=scope)


def assumptions(scope: Scope) -> list[Notice]:
    """Those of every prediction for this rank."""
    notices = [Notice.of("prediction-assumes")]
    if scope.rank.operators["is_communication"].any():
        notices.append(Notice.of("prediction-of-collectives"))
    return notices


def _notices(scope: Scope, extent: Extent) -> list[Notice]:
    code = _BASIS_NOTICES.get(basis_of(graph_of(scope.rank, extent.rows)))
    notices = [Notice.of(code)] if code else []
    if not extent.is_whole:
        ends_ns = np.array([extent.steps["start_ns"][0], extent.steps["end_ns"][-1]])
        start, end = (since_origin_ns(scope.rank, ends_ns) / 1e6).tolist()
        notices.append(Notice.of("path-in-part", start=start, end=end))
    return notices


def _empty(columns: tuple[Column, ...]) -> Table:
    nothing = {c.key: np.zeros(0, np.int64) if c.is_numeric else Text.of([]) for c in columns}
    return Table(columns, Frame(nothing), why_empty=_(_WHY_EMPTY))


TABLES = (
    TableSpec("critical-path", N_("Critical Path"), path_table),
    TableSpec("critical-types", N_("Critical Path by Type"), types_table),
)
