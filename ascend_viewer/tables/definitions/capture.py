"""What a raw capture holds, and what it lacks."""

from functools import partial

import numpy as np

from ascend_viewer.analysis.scoping import starting_in
from ascend_viewer.columns.frame import Frame, Values
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.messages import wordings
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions import operator_columns as shared
from ascend_viewer.tables.fields import Fields, table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_INVENTORY: Fields = {
    "folder": Column("folder", N_("Folder")),
    "kind": Column("kind", N_("Kind")),
    "aging": Column("aging", N_("Aging")),
    "slices": Column("slices", N_("Slices"), Kind.COUNT),
    "bytes": Column("bytes", N_("Size"), Kind.BYTES),
    "records": Column("records", N_("Records"), Kind.COUNT),
    "used": Column("used", N_("Decoded"), Kind.FLAG),
    "contents": Column("contents", N_("Unread Contents"), is_coded=True),
}
_HEALTH: Fields = {
    "title": Column("check", N_("Check"), is_coded=True),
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


def inventory_table(scope: Scope) -> Table:
    return table_of(scope, _INVENTORY, scope.rank.table("inventory"), _(_ONLY_RAW))


def health_table(scope: Scope) -> Table:
    checks = scope.rank.table("health")
    if len(checks) == 0:
        why = (
            _("The capture holds no device data to check.")
            if scope.rank.process.raw_source
            else _(_ONLY_RAW)
        )
        return Table(tuple(_HEALTH.values()), _no_checks(), why_empty=why)
    gaps = zip(checks["check"].tolist(), checks["count"], strict=True)
    worded = checks.assign(
        title=checks["check"].map(_CHECK_TITLES.get),
        remedy=Text.of(_(wordings()[code].remedy) if count else None for code, count in gaps),
    )
    return table_of(scope, _HEALTH, worded, "")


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
    return table_of(scope, fields, records, why, rows=rows)


def _record_column(field: str, values: Values) -> Column:
    """Fields keep the names that the record has, in every language."""
    if field == "time_ns":
        return Column("time", N_("Time"), Kind.MILLISECONDS, help=shared.START.help)
    if isinstance(values, Text):
        return Column(field, field)
    kind = {"b": Kind.FLAG, "f": Kind.NUMBER}.get(values.dtype.kind, Kind.ID)
    return Column(field, field, Kind.COUNT if field.endswith("bytes") else kind)


TABLES = (
    TableSpec("health", N_("Capture Health"), health_table),
    TableSpec("inventory", N_("Slices"), inventory_table),
)
