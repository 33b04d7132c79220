"""Framework operators by name: their time on the host, and the device time that they launched."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.host.framework import framework_operators, is_reentrant
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import in_steps, starting_in, time_in_range_ns
from ascend_viewer.analysis.steps.boundaries import host_marks
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_COUNT = Column(
    "count",
    N_("Count"),
    Kind.COUNT,
    help=N_("A call within another of the same name is not counted again."),
    adds_up=True,
)
_TIMES = {
    "host_ns": Column(
        "hostTime",
        N_("Host Total"),
        Kind.MICROSECONDS,
        help=N_("Time on the host, with the operators that it called."),
    ),
    "device_ns": Column(
        "deviceTime",
        N_("Device Total"),
        Kind.MICROSECONDS,
        help=N_("Device time of what it launched, itself or through the operators that it called."),
    ),
    "self_host_ns": Column(
        "selfHostTime",
        N_("Host Self"),
        Kind.MICROSECONDS,
        help=N_("Time on the host, without the operators that it called."),
        adds_up=True,
    ),
    "self_device_ns": Column(
        "selfDeviceTime",
        N_("Device Self"),
        Kind.MICROSECONDS,
        help=N_("Device time of what it launched itself."),
        adds_up=True,
    ),
}


def framework_table(scope: Scope) -> Table:
    calls, notices = framework_operators(scope.rank), []
    reported = Frame() if scope.filters else _reported_if_better(scope, calls)
    if reported:
        calls, notices = reported, [Notice.of("reported-figures", table=_("Framework Operators"))]
    else:
        calls = calls.take(_issued_in(scope, calls["start_ns"]))
        inside_ns = time_in_range_ns(scope, calls["start_ns"], calls["host_ns"])
        calls = calls.assign(
            host_ns=inside_ns, self_host_ns=np.minimum(calls["self_host_ns"], inside_ns)
        )
    groups, is_outermost = group_rows(calls["name"]), ~is_reentrant(calls)
    totals = {name: calls[name] for name in _TIMES if name in calls}
    for name in ("host_ns", "device_ns"):
        totals[name] = np.where(is_outermost, totals[name], UNKNOWN)
    data = Frame(
        {_TIMES[name].key: groups.sum(times_ns) for name, times_ns in totals.items()},
        name=calls["name"][groups.first_rows],
        count=groups.sum(is_outermost),
    )
    if "start_ns" in calls:
        longest = calls.take(groups.argmax(calls["host_ns"]))
        data = data.assign(start_ns=longest["start_ns"], duration_ns=longest["host_ns"])
    return Table(
        (Column("name", N_("Name")), _COUNT, *(_TIMES[name] for name in totals)),
        data,
        sort="deviceTime" if known(data["deviceTime"]).any() else "hostTime",
        descending=True,
        notices=notices,
        why_empty=_why_empty(scope),
    )


def _reported_if_better(scope: Scope, calls: Frame) -> Frame:
    """Returns the vendor's figures if our calls link to no device work, and otherwise nothing."""
    return Frame() if known(calls["device_ns"]).any() else scope.rank.table("reported_framework")


def _issued_in(scope: Scope, start_ns: np.ndarray) -> np.ndarray:
    """Returns a mask of the calls in scope, by the host's own step marks if it has any."""
    marks = host_marks(scope.rank)
    if scope.step is None or not (chosen := in_steps(scope, marks["step"])).any():
        return starting_in(scope, start_ns)
    # An engine samples after its range has ended, so a step lasts until the next mark.
    stop_ns = np.append(marks["start_ns"][1:], end_ns(marks)[-1])
    marked = Intervals.union_of(marks["start_ns"][chosen], stop_ns[chosen])
    return starting_in(replace(scope, step=None), start_ns) & marked.holds(start_ns)


def _why_empty(scope: Scope) -> str:
    if framework_operators(scope.rank):
        return _("No framework operator starts in the chosen step or time range.")
    if scope.rank.table("reported_framework"):
        return _("operator_details.csv has no start times; add trace_view.json to narrow it down.")
    return _(
        "Framework operators come from torch_npu.profiler with ProfilerActivity.CPU: its FRAMEWORK "
        "folder, trace_view.json, database or operator_details.csv."
    )


TABLES = (TableSpec("framework-operators", N_("Framework Operators"), framework_table),)
