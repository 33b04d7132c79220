"""What ran besides the operators: host calls, tasks, transfers; and what was fused."""

import numpy as np

from ascend_viewer.analysis.host.api import call_statistics, reported_call_statistics
from ascend_viewer.analysis.operators.statistics import ratio_of
from ascend_viewer.analysis.scoping import of_model, starting_in, time_in_range_ns
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions import operator_columns as shared
from ascend_viewer.tables.fields import Fields, table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_NAME = Column("name", N_("Name"))
_STREAM = Column("stream", N_("Stream"), Kind.ID)
_MODEL = Column("model", N_("Model"), Kind.ID)
_SPAN = {"start_ns": shared.START, "duration_ns": shared.DURATION}
_STATISTICS = {column.key: column for column in shared.STATISTICS}

_API: Fields = {
    "name": _NAME,
    "level": Column(
        "level",
        N_("Level"),
        help=N_(
            "The layer of CANN that the call belongs to. An acl call includes the runtime calls "
            "that it makes."
        ),
    ),
    "count": _STATISTICS["count"],
    "total_ns": _STATISTICS["totalTime"],
    "mean_ns": _STATISTICS["avgTime"],
    "max_ns": _STATISTICS["maxTime"],
    "min_ns": _STATISTICS["minTime"],
    "p50_ns": _STATISTICS["p50"],
    "p95_ns": _STATISTICS["p95"],
    "deviation_ns": _STATISTICS["deviation"],
}
_TASKS: Fields = {
    "name": _NAME,
    "kind": Column("kind", N_("Kind")),
    **_SPAN,
    "stream": _STREAM,
    "task": Column("task", N_("Task"), Kind.ID),
    "context": Column("context", N_("Context"), Kind.ID),
    "batch": Column("batch", N_("Batch"), Kind.ID, hidden=True),
    "model": _MODEL,
    "unattributed": Column(
        "unattributed", N_("Unattributed"), Kind.FLAG, help=N_("No host record names this task.")
    ),
}
_FUSIONS: Fields = {
    "name": _NAME,
    "originals": Column("originals", N_("Original Operators")),
    "model": _MODEL,
    "model_name": Column("modelName", N_("Model Name")),
    "input_bytes": Column("inputBytes", N_("Input"), Kind.BYTES, adds_up=True),
    "output_bytes": Column("outputBytes", N_("Output"), Kind.BYTES, adds_up=True),
    "weight_bytes": Column("weightBytes", N_("Weights"), Kind.BYTES, adds_up=True),
    "workspace_bytes": Column("workspaceBytes", N_("Workspace"), Kind.BYTES, adds_up=True),
    "total_bytes": Column("totalBytes", N_("Total"), Kind.BYTES, adds_up=True),
}
_TRANSFERS: Fields = {
    "name": _NAME,
    "collective": Column("collective", N_("Collective")),
    **_SPAN,
    "source_rank": Column(
        "sourceRank",
        N_("Source Rank"),
        Kind.ID,
        help=N_("The rank's number within the communication group."),
    ),
    "target_rank": Column(
        "targetRank",
        N_("Target Rank"),
        Kind.ID,
        help=N_("The rank's number within the communication group."),
    ),
    "link": Column("link", N_("Link")),
    "transport": Column("transport", N_("Transport"), hidden=True),
    "bytes": Column("bytes", N_("Size"), Kind.BYTES, adds_up=True),
    "bandwidth": Column(
        "bandwidth",
        N_("Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The size divided by the time until the data arrived."),
    ),
    "stream": _STREAM,
    "plane": Column("plane", N_("Plane"), Kind.ID, hidden=True),
    "group": Column("group", N_("Group"), hidden=True),
    "recovered": Column(
        "recovered",
        N_("Recovered"),
        Kind.FLAG,
        hidden=True,
        help=N_(
            "The task was launched from a worker thread, and msprof's export assigns it to no "
            "collective."
        ),
    ),
}


def api_table(scope: Scope) -> Table:
    calls, notices = scope.rank.table("calls"), []
    why = _("There are no host calls here. They come from a raw capture, a trace or a database.")
    if len(calls):
        why = _("No host call starts in the chosen scope. The host may run ahead of the device.")
        calls = calls.select("level", "name", "start_ns", "duration_ns")
        calls = calls.take(starting_in(scope, calls["start_ns"]))
        figures = call_statistics(
            calls, time_in_range_ns(scope, calls["start_ns"], calls["duration_ns"])
        )
    else:
        figures = reported_call_statistics(scope.rank.table("reported_calls"))
        figures = figures.take(slice(0)) if scope.filters else figures
        notices = [Notice.of("reported-figures", table=_("Host API Calls"))] if len(figures) else []
    return table_of(scope, _API, figures, why, sort="totalTime", descending=True, notices=notices)


def tasks_table(scope: Scope) -> Table:
    tasks = scope.rank.table("tasks")
    inside = starting_in(scope, tasks["start_ns"])
    if isinstance(scope.model, int):
        inside &= tasks["model"] == scope.model
    why = _("There are no device tasks here. They come from a raw capture, a trace or a database.")
    return table_of(scope, _TASKS, tasks, why, rows=np.flatnonzero(inside), sort="startTime")


def fusions_table(scope: Scope) -> Table:
    fusions = scope.rank.table("fusions")
    why = _("No fusions are recorded. They are written when a graph-mode model is loaded.")
    return table_of(scope, _FUSIONS, fusions.take(of_model(scope, fusions)), why)


def transfers_table(scope: Scope) -> Table:
    transfers = scope.rank.table("transfers")
    transfers = transfers.take(~transfers["is_total"] & starting_in(scope, transfers["start_ns"]))
    bandwidth = ratio_of(transfers["bytes"], transfers["transit_ns"] * transfers["moves_data"])
    why = _("No communication tasks are recorded. They need collectives, captured at level 1.")
    return table_of(scope, _TRANSFERS, transfers.assign(bandwidth=bandwidth), why, sort="startTime")


TABLES = (
    TableSpec("api", N_("Host API Calls"), api_table, needs_only_its_scope=True),
    TableSpec("tasks", N_("Device Tasks"), tasks_table, needs_only_its_scope=True),
    TableSpec("fusions", N_("Fused Operators"), fusions_table),
    TableSpec(
        "communication-tasks", N_("Communication Tasks"), transfers_table, needs_only_its_scope=True
    ),
)
