"""What a raw capture holds, and what it lacks."""

from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.messages import wordings
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.fields import Fields, table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows

_INVENTORY: Fields = {
    "folder": Column("folder", N_("Folder")),
    "kind": Column("kind", N_("Kind"), is_name=True),
    "aging": Column(
        "aging",
        N_("Aging"),
        help=N_("The profiler deletes the oldest aging slices when its storage is full."),
    ),
    "slices": Column("slices", N_("Slices"), Kind.COUNT, adds_up=True),
    "bytes": Column("bytes", N_("Size"), Kind.BYTES, adds_up=True),
    "records": Column(
        "records",
        N_("Records"),
        Kind.COUNT,
        adds_up=True,
        help=N_("The total size divided by the size of one record."),
    ),
    "used": Column("used", N_("Decoded"), Kind.FLAG),
    "contents": Column("contents", N_("Unread Contents"), is_coded=True),
}
_HEALTH: Fields = {
    "title": Column("check", N_("Check"), is_coded=True),
    "count": Column("count", N_("Count"), Kind.COUNT),
    "total": Column("total", N_("Total Checked"), Kind.COUNT),
    "time_ns": Column("time", N_("Time"), Kind.MICROSECONDS),
    "percent": Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_(
            "The share of the time of all device tasks. For aging, it is the share of the "
            "capture's length."
        ),
    ),
    "remedy": Column("remedy", N_("Remedy")),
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
_ONLY_RAW = N_("This table needs a raw capture. Open the PROF folder that holds the data slices.")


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
        return Table(tuple(_HEALTH.values()), no_rows(tuple(_HEALTH.values())), why_empty=why)
    gaps = zip(checks["check"].tolist(), checks["count"], strict=True)
    worded = checks.assign(
        title=checks["check"].map(_CHECK_TITLES.get),
        remedy=Text.of(_(wordings()[code].remedy) if count else None for code, count in gaps),
    )
    return table_of(scope, _HEALTH, worded, "")


TABLES = (
    TableSpec("health", N_("Capture Health"), health_table),
    TableSpec("inventory", N_("Slices"), inventory_table),
)
