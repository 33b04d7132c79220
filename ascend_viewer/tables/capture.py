"""What ran besides the operators, and what a raw capture holds."""

from functools import partial
from typing import Any

import numpy as np

from ascend_viewer.analysis.api import call_statistics, reported_call_statistics
from ascend_viewer.analysis.operators import since_origin_ns
from ascend_viewer.analysis.scoping import is_narrowed, of_model, starting_in
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.frame import Frame, Values, known
from ascend_viewer.model.notices import Notice, wordings
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.text import Text
from ascend_viewer.tables import operator_columns as shared
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

Fields = dict[str, Column]
"""Columns, by the model's name for their values."""

_NAME = Column("name", N_("Name"))
_STREAM = Column("stream", N_("Stream"), Kind.ID)
_MODEL = Column("model", N_("Model"), Kind.ID)
_SPAN = {"start_ns": shared.START, "duration_ns": shared.DURATION}
_STATISTICS = {column.key: column for column in shared.STATISTICS}

_API: Fields = {
    "name": _NAME,
    "level": Column("level", N_("Level")),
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
        "unattributed", N_("Unattributed"), Kind.FLAG, help=N_("No host record says what it is.")
    ),
}
_FUSIONS: Fields = {
    "name": _NAME,
    "originals": Column("originals", N_("Original Operators")),
    "model": _MODEL,
    "model_name": Column("modelName", N_("Model Name")),
    "input_bytes": Column("inputBytes", N_("Input"), Kind.BYTES),
    "output_bytes": Column("outputBytes", N_("Output"), Kind.BYTES),
    "weight_bytes": Column("weightBytes", N_("Weights"), Kind.BYTES),
    "workspace_bytes": Column("workspaceBytes", N_("Workspace"), Kind.BYTES),
    "total_bytes": Column("totalBytes", N_("Total"), Kind.BYTES),
}
_TRANSFERS: Fields = {
    "name": _NAME,
    "collective": Column("collective", N_("Collective")),
    **_SPAN,
    "source_rank": Column("sourceRank", N_("Source Rank"), Kind.ID, help=N_("Within the group.")),
    "target_rank": Column("targetRank", N_("Target Rank"), Kind.ID, help=N_("Within the group.")),
    "link": Column("link", N_("Link")),
    "transport": Column("transport", N_("Transport")),
    "bytes": Column("bytes", N_("Size"), Kind.BYTES),
    "bandwidth": Column("bandwidth", N_("Bandwidth"), Kind.NUMBER, unit="GB/s"),
    "stream": _STREAM,
    "plane": Column("plane", N_("Plane"), Kind.ID, hidden=True),
    "group": Column("group", N_("Group"), hidden=True),
    "recovered": Column(
        "recovered",
        N_("Recovered"),
        Kind.FLAG,
        help=N_("Launched from a worker thread; the vendor's export ties it to no collective."),
    ),
}
_INVENTORY: Fields = {
    "folder": Column("folder", N_("Folder")),
    "kind": Column("kind", N_("Kind")),
    "aging": Column("aging", N_("Aging")),
    "slices": Column("slices", N_("Slices"), Kind.COUNT),
    "bytes": Column("bytes", N_("Size"), Kind.BYTES),
    "records": Column("records", N_("Records"), Kind.COUNT),
    "used": Column("used", N_("Decoded"), Kind.FLAG),
}
_HEALTH: Fields = {
    "title": Column("check", N_("Check")),
    "count": Column("count", N_("Count"), Kind.COUNT),
    "total": Column("total", N_("Out Of"), Kind.COUNT),
    "time_ns": Column("time", N_("Time"), Kind.MICROSECONDS),
    "percent": Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("Of the time of all device tasks; for aging, of the capture's length."),
    ),
    "remedy": Column("remedy", N_("What Closes the Gap")),
    "check": Column("code", N_("Code"), hidden=True),
}
_CHECK_TITLES = {
    "raw-host-tasks-unmatched": N_("Launched tasks that the device never logs"),
    "raw-device-tasks-unmatched": N_("Device tasks with no host record"),
    "raw-kernels-undescribed": N_("Kernels that lost their description"),
    "raw-shapes-missing": N_("Operators without shapes"),
    "raw-counters-missing": N_("Operators without counters"),
    "raw-counter-records-unmatched": N_("Counter records with no task"),
    "raw-aged": N_("Slices lost to aging"),
}
_ONLY_RAW = N_("Only a raw capture has this: open the PROF folder with its slices.")


def api_table(scope: Scope) -> Table:
    calls, notices = scope.rank.table("calls"), []
    if len(calls):
        calls = calls.select("level", "name", "duration_ns").take(
            starting_in(scope, calls["start_ns"])
        )
        figures = call_statistics(calls)
    else:
        figures = reported_call_statistics(scope.rank.table("reported_calls"))
        figures = figures.take(slice(0)) if is_narrowed(scope) else figures
        notices = [Notice.of("reported-figures")] if len(figures) else []
    why = _("There are no host calls here. They come from a raw capture, a trace or a database.")
    return _table(scope, _API, figures, why, sort="totalTime", descending=True, notices=notices)


def tasks_table(scope: Scope) -> Table:
    tasks = scope.rank.table("tasks")
    inside = starting_in(scope, tasks["start_ns"])
    if isinstance(scope.model, int):
        inside &= tasks["model"] == scope.model
    why = _("There are no device tasks here. They come from a raw capture, a trace or a database.")
    return _table(scope, _TASKS, tasks, why, rows=np.flatnonzero(inside), sort="startTime")


def fusions_table(scope: Scope) -> Table:
    fusions = scope.rank.table("fusions")
    why = _("No fusions are recorded. They are written when a graph-mode model is loaded.")
    return _table(scope, _FUSIONS, fusions.take(of_model(scope, fusions)), why)


def transfers_table(scope: Scope) -> Table:
    transfers = scope.rank.table("transfers")
    transfers = transfers.take(~transfers["is_total"] & starting_in(scope, transfers["start_ns"]))
    size, transit_ns = transfers["bytes"], transfers["transit_ns"]
    time_ns = np.where(known(transit_ns), transit_ns, transfers["duration_ns"])
    unknown = np.full(len(transfers), np.nan)
    bandwidth = np.divide(size, time_ns, out=unknown, where=(size > 0) & (time_ns > 0))
    why = _("No communication tasks are recorded. They need collectives, captured at level 1.")
    return _table(scope, _TRANSFERS, transfers.assign(bandwidth=bandwidth), why, sort="startTime")


def inventory_table(scope: Scope) -> Table:
    return _table(scope, _INVENTORY, scope.rank.table("inventory"), _(_ONLY_RAW))


def health_table(scope: Scope) -> Table:
    checks = scope.rank.table("health")
    if len(checks) == 0:
        is_raw = scope.rank.offers("health")
        why = _("The capture holds no device data to check.") if is_raw else _(_ONLY_RAW)
        return Table(tuple(_HEALTH.values()), _no_checks(), why_empty=why)
    gaps = zip(checks["check"].tolist(), checks["count"], strict=True)
    worded = checks.assign(
        title=checks["check"].map(lambda code: _(_CHECK_TITLES[code])),
        remedy=Text.of(_(wordings()[code].remedy) if count else None for code, count in gaps),
    )
    return _table(scope, _HEALTH, worded, "")


def _no_checks() -> Frame:
    return Frame(
        {
            column.key: np.zeros(0, np.int64) if column.is_numeric else Text.of([])
            for column in _HEALTH.values()
        }
    )


def records_table(kind: str) -> TableSpec:
    name = RECORDS_PREFIX + kind
    return TableSpec(name, kind, partial(_records, name=name))


def _records(scope: Scope, name: str) -> Table:
    records = scope.rank.table(name)
    fields = {field: _record_column(field, records[field]) for field in records}
    why = _("The capture holds no whole record of this kind in the chosen step or time range.")
    rows = np.flatnonzero(starting_in(scope, records["time_ns"])) if len(records) else None
    return _table(scope, fields, records, why, rows=rows)


def _record_column(field: str, values: Values) -> Column:
    """Fields keep the names that the record has, in every language."""
    if field == "time_ns":
        return Column("time", N_("Time"), Kind.MILLISECONDS, help=shared.START.help)
    if isinstance(values, Text):
        return Column(field, field)
    kind = {"b": Kind.FLAG, "f": Kind.NUMBER}.get(values.dtype.kind, Kind.ID)
    return Column(field, field, Kind.COUNT if field.endswith("bytes") else kind)


def _table(scope: Scope, fields: Fields, frame: Frame, why_empty: str, **details: Any) -> Table:
    """Moments become times after the rank's origin."""
    data = {
        column.key: since_origin_ns(scope.rank, frame[name])
        if column.kind is Kind.MILLISECONDS and len(frame)
        else frame[name]
        for name, column in fields.items()
    }
    return Table(tuple(fields.values()), Frame(data), why_empty=why_empty, **details)


TABLES = (
    TableSpec("api", N_("Host API Calls"), api_table),
    TableSpec("tasks", N_("Device Tasks"), tasks_table),
    TableSpec("fusions", N_("Fused Operators"), fusions_table),
    TableSpec("communication-tasks", N_("Communication Tasks"), transfers_table),
    TableSpec("health", N_("Capture Health"), health_table),
    TableSpec("inventory", N_("Slices"), inventory_table),
)
