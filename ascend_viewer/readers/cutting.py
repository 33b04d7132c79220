"""Ending the tables of a source that was read only in part at one moment."""

from ascend_viewer.columns.frame import Frame

SURE_SHARE = 0.8
"""The share of what was read that is complete. Threads write late, and tasks end later."""
_TIMES = ("start_ns", "to_ns", "time_ns", "allocated_ns")


def tables_before(until_ns: int | None, tables: dict[str, Frame]) -> dict[str, Frame]:
    """The rows that start before this time. With None, and in a table without times, all stay."""
    if until_ns is None:
        return tables
    return {name: _before(until_ns, rows) for name, rows in tables.items()}


def _before(until_ns: int, rows: Frame) -> Frame:
    time = next((name for name in _TIMES if name in rows), None)
    return rows if time is None else rows.take(rows[time] < until_ns)
